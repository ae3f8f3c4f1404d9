"""The estimators on a graph of nearest neighbors."""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass
from typing import Any

from veche import cluster
from veche._inputs import as_choice
from veche._typing import RandomState
from veche.estimators._clusterer import Clusterer


@dataclass(eq=False, repr=False)
class SpectralClustering(Clusterer):
    """Spectral clustering. The parameters are those of `veche.cluster.spectral`.

    The only `affinity` is a locally scaled graph of neighbors, so `gamma` has no units, unlike
    that of scikit-learn's class.

    Examples
    --------
    >>> SpectralClustering(2).fit_predict([[0], [1], [2], [10], [11], [12]])
    array([0, 0, 0, 1, 1, 1])
    """

    n_clusters: int = 8
    _: KW_ONLY
    affinity: str = "nearest_neighbors"
    n_neighbors: int | None = None
    gamma: float = 3.0
    metric: str = "euclidean"
    metric_params: dict[str, Any] | None = None
    random_state: RandomState = 0

    _function = cluster.spectral

    def _arguments(self) -> dict[str, Any]:
        arguments = super()._arguments()
        as_choice(arguments.pop("affinity"), "affinity", ("nearest_neighbors",))
        return arguments


@dataclass(eq=False, repr=False)
class DensityPeaks(Clusterer):
    """Clusters around peaks of density. The parameters are those of `veche.cluster.density_peaks`.

    Examples
    --------
    >>> DensityPeaks(2).fit_predict([[0], [1], [2], [10], [11], [12]])
    array([0, 0, 0, 1, 1, 1])
    """

    n_clusters: int = 2
    _: KW_ONLY
    n_neighbors: int | None = None
    metric: str = "euclidean"
    metric_params: dict[str, Any] | None = None

    _function = cluster.density_peaks


@dataclass(eq=False, repr=False)
class Krab(Clusterer):
    """Cuts of the minimum spanning tree. The parameters are those of `veche.cluster.krab`.

    Examples
    --------
    >>> Krab(2).fit_predict([[0], [1], [2], [10], [11], [12]])
    array([0, 0, 0, 1, 1, 1])
    """

    n_clusters: int = 2
    _: KW_ONLY
    criterion: str = "lambda"
    metric: str = "euclidean"
    metric_params: dict[str, Any] | None = None

    _function = cluster.krab


@dataclass(eq=False, repr=False)
class MutualAbsorption(Clusterer):
    """Linked mutual neighbors. The parameters are those of `veche.cluster.mutual_absorption`.

    Examples
    --------
    >>> MutualAbsorption(n_neighbors=1).fit([[0], [1], [2], [10], [11], [20]]).n_clusters_
    3
    """

    n_clusters: int | None = None
    _: KW_ONLY
    n_neighbors: int | None = None
    metric: str = "euclidean"
    metric_params: dict[str, Any] | None = None

    _function = cluster.mutual_absorption
