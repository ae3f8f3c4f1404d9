"""Hierarchies of clusters, as SciPy's linkage matrix."""

from veche.hierarchy._build import linkage
from veche.hierarchy._tree import cut

__all__ = ["cut", "linkage"]
