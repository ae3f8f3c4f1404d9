"""Density peaks."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from veche._native import graph as native
from veche._typing import Floats, Progress
from veche.cluster._centers import warn_of_shortfalls
from veche.cluster._graph import GraphRequest
from veche.cluster._partition import Partition, naming_columns

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


class PeakPartition(Partition):
    """A partition by density peaks.

    Attributes
    ----------
    masses : ndarray of shape (number of peaks - 1,)
        The mass of each merge between peaks, heaviest first; infinite between pieces of the graph.
        A sharp drop after the first k - 1 speaks for k clusters.
    """

    masses: Floats


@naming_columns
def density_peaks(
    X: ArrayLike,
    n_clusters: int,
    *,
    n_neighbors: int | None = None,
    metric: str = "euclidean",
    sample_weight: ArrayLike | None = None,
    n_threads: int | None = None,
    progress: Progress = None,
    **kwargs: Any,
) -> PeakPartition:
    """Let each row climb to a peak of density, and merge the slightest peaks until k remain.

    Clusters may have any shape, and may touch where the density dips between them.

    Parameters
    ----------
    X : array-like of shape (n, d)
        The rows.
    n_clusters : int
        The number of clusters. If the peaks are fewer, their slopes are split to make it up.
    n_neighbors : int, optional
        How many distinct rows each density is estimated from. By default 30, or half the mean size
        of a cluster if that is less. Rows climb along links to the nearest 10 of them.
    metric : str, default "euclidean"
        Any metric of `veche.distance.nearest`.
    sample_weight : array-like of shape (n,), optional
        A row of weight w counts as w copies of it.
    n_threads, progress, **kwargs
        As in `veche.distance.pdist`.

    Returns
    -------
    Partition
        With the field ``masses``: the strength of each split, heaviest first.

    Examples
    --------
    >>> density_peaks([[0], [1], [2], [10], [11], [12]], 2).labels
    array([0, 0, 0, 1, 1, 1])
    """
    request = GraphRequest(X, n_clusters, n_neighbors, metric, kwargs, sample_weight)
    labels, masses = np.empty(len(request.rows), np.int64), np.empty(len(request.rows))
    n_found, n_peaks = native.density_peaks(request, labels, masses, n_threads, progress)
    warn_of_shortfalls("density_peaks", n_clusters, n_found)
    partition = PeakPartition("density_peaks", labels, n_found, model=request.model(labels))
    partition.masses = masses[: n_peaks - 1].copy()
    return partition
