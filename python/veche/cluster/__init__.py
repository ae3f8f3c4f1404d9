"""Clustering methods. Each is ``f(X, n_clusters, ...)`` and returns a `Partition`."""

from veche.cluster._density_peaks import PeakPartition, density_peaks
from veche.cluster._fuzzy import (
    FuzzyPartition,
    UnascertainedPartition,
    fuzzy_cmeans,
    unascertained_means,
)
from veche.cluster._hierarchical import agglomerative, genie
from veche.cluster._kmeans import kmeans
from veche.cluster._kmedoids import kmedoids
from veche.cluster._mixture import MixturePartition, gaussian_mixture
from veche.cluster._partition import Partition
from veche.cluster._spectral import spectral

__all__ = [
    "FuzzyPartition",
    "MixturePartition",
    "Partition",
    "PeakPartition",
    "UnascertainedPartition",
    "agglomerative",
    "density_peaks",
    "fuzzy_cmeans",
    "gaussian_mixture",
    "genie",
    "kmeans",
    "kmedoids",
    "spectral",
    "unascertained_means",
]
