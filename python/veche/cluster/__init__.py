"""Clustering methods. Each is ``f(X, n_clusters, ...)`` and returns a `Partition`."""

from veche.cluster._cover import CoverPartition, ball_cover
from veche.cluster._density_peaks import PeakPartition, density_peaks
from veche.cluster._dynamic import DynamicPartition, dynamic
from veche.cluster._exact import ExactPartition, count_partitions, exact
from veche.cluster._forel import ForelPartition, forel
from veche.cluster._fuzzy import (
    FuzzyPartition,
    UnascertainedPartition,
    fuzzy_cmeans,
    unascertained_means,
)
from veche.cluster._growth import k_etalons, sequential
from veche.cluster._hierarchical import agglomerative, genie
from veche.cluster._kmeans import kmeans
from veche.cluster._kmedoids import kmedoids
from veche.cluster._linked import AbsorptionPartition, krab, mutual_absorption
from veche.cluster._mixture import MixturePartition, gaussian_mixture
from veche.cluster._partition import Partition
from veche.cluster._spectral import spectral

__all__ = [
    "AbsorptionPartition",
    "CoverPartition",
    "DynamicPartition",
    "ExactPartition",
    "ForelPartition",
    "FuzzyPartition",
    "MixturePartition",
    "Partition",
    "PeakPartition",
    "UnascertainedPartition",
    "agglomerative",
    "ball_cover",
    "count_partitions",
    "density_peaks",
    "dynamic",
    "exact",
    "forel",
    "fuzzy_cmeans",
    "gaussian_mixture",
    "genie",
    "k_etalons",
    "kmeans",
    "kmedoids",
    "krab",
    "mutual_absorption",
    "sequential",
    "spectral",
    "unascertained_means",
]
