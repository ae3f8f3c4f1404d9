"""Veche's methods as scikit-learn estimators. Each calls the function that its page names.

Every estimator takes ``n_threads``, and ``verbose`` for a progress bar. A metric's own arguments go
in ``metric_params``. The fields of the function's result are attributes that end in an underscore.
Methods that come from scikit-learn unchanged, such as ``fit_predict``, are not listed here.
"""

from veche.estimators._centers import FuzzyCMeans, KEtalons, KMeans, KMedoids, UnascertainedMeans
from veche.estimators._classical import (
    BallCover,
    DynamicClustering,
    ExactClustering,
    Forel,
    SequentialClustering,
)
from veche.estimators._classifiers import (
    EnsembleClassifier,
    EtalonClassifier,
    RuleClassifier,
    SplittingEtalonClassifier,
)
from veche.estimators._committee import CommitteeClustering
from veche.estimators._graph import DensityPeaks, Krab, MutualAbsorption, SpectralClustering
from veche.estimators._hierarchical import AgglomerativeClustering, Genie
from veche.estimators._mixture import GaussianMixture
from veche.estimators._regression import LocalRegression

__all__ = [
    "AgglomerativeClustering",
    "BallCover",
    "CommitteeClustering",
    "DensityPeaks",
    "DynamicClustering",
    "EnsembleClassifier",
    "EtalonClassifier",
    "ExactClustering",
    "Forel",
    "FuzzyCMeans",
    "GaussianMixture",
    "Genie",
    "KEtalons",
    "KMeans",
    "KMedoids",
    "Krab",
    "LocalRegression",
    "MutualAbsorption",
    "RuleClassifier",
    "SequentialClustering",
    "SpectralClustering",
    "SplittingEtalonClassifier",
    "UnascertainedMeans",
]
