"""Hierarchies of clusters, as SciPy's linkage matrix."""

from veche.hierarchy._build import divisive, linkage
from veche.hierarchy._tree import cut, to_newick

__all__ = ["cut", "divisive", "linkage", "to_newick"]
