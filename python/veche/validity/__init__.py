"""Indices that judge a clustering, and the sweep that uses them to choose a number of clusters."""

from veche.validity._agreement import adjusted_rand, normalized_mutual_info

__all__ = [
    "adjusted_rand",
    "normalized_mutual_info",
]
