"""Indices that judge a clustering, and the sweep that uses them to choose a number of clusters.

Each index has the attribute ``higher_is_better``, and raises ValueError where it is undefined.
"""

from veche.validity._agreement import adjusted_rand, matched_accuracy, normalized_mutual_info
from veche.validity._fuzzy import fuzzy_silhouette, kwon, tang_sun_sun, xie_beni
from veche.validity._pairwise import dunn, silhouette, silhouette_samples
from veche.validity._scatter import calinski_harabasz, davies_bouldin, scatter
from veche.validity._sweep import Sweep, sweep

__all__ = [
    "Sweep",
    "adjusted_rand",
    "calinski_harabasz",
    "davies_bouldin",
    "dunn",
    "fuzzy_silhouette",
    "kwon",
    "matched_accuracy",
    "normalized_mutual_info",
    "scatter",
    "silhouette",
    "silhouette_samples",
    "sweep",
    "tang_sun_sun",
    "xie_beni",
]
