"""Plots of clusterings, on matplotlib axes. A cluster has the same color in all of them."""

from veche.plot._colors import colors
from veche.plot._figures import (
    consensus_matrix,
    dendrogram,
    predictions,
    scatter,
    silhouette,
    sweep,
)

__all__ = [
    "colors",
    "consensus_matrix",
    "dendrogram",
    "predictions",
    "scatter",
    "silhouette",
    "sweep",
]
