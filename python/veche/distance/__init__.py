"""Exact distances between rows, with SciPy's names and arguments."""

from veche.distance._pairwise import cdist, pdist

__all__ = [
    "cdist",
    "pdist",
]
