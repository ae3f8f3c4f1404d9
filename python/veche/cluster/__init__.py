"""Clustering methods. Each is ``f(X, n_clusters, ...)`` and returns a `Partition`."""

from veche.cluster._hierarchical import agglomerative, genie
from veche.cluster._kmeans import kmeans
from veche.cluster._partition import Partition

__all__ = [
    "Partition",
    "agglomerative",
    "genie",
    "kmeans",
]
