"""Exact distances between rows, with SciPy's names and arguments."""

from veche.distance._clusters import between_clusters, to_clusters
from veche.distance._nearest import Neighbors, nearest
from veche.distance._pairwise import cdist, pdist
from veche.distance._similarity import similarity

__all__ = [
    "Neighbors",
    "between_clusters",
    "cdist",
    "nearest",
    "pdist",
    "similarity",
    "to_clusters",
]
