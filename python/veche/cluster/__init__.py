"""Clustering methods. Each is ``f(X, n_clusters, ...)`` and returns a `Partition`."""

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

__all__ = [
    "FuzzyPartition",
    "MixturePartition",
    "Partition",
    "UnascertainedPartition",
    "agglomerative",
    "fuzzy_cmeans",
    "gaussian_mixture",
    "genie",
    "kmeans",
    "kmedoids",
    "unascertained_means",
]
