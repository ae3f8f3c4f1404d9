"""Exact distances between rows, with SciPy's names and arguments."""

from veche.distance._nearest import Neighbors, nearest
from veche.distance._pairwise import cdist, pdist
from veche.distance._similarity import similarity

__all__ = [
    "Neighbors",
    "cdist",
    "nearest",
    "pdist",
    "similarity",
]
