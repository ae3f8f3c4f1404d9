"""Distances from rows to clusters, and between clusters."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from veche._inputs import FLOAT64, allocate, as_choice, as_labels, as_matrix
from veche._native import cluster_distance as native
from veche._typing import Floats, Progress
from veche.distance._metric import prepare

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from veche.cluster import Partition

_METHODS = ("single", "complete", "average", "within", "centroid", "ward")


def to_clusters(
    queries: ArrayLike, X: ArrayLike, labels: ArrayLike | Partition, *, n_threads: int | None = None
) -> Floats:
    """Compute the mean squared Euclidean distance from each query to the rows of each cluster.

    It equals the squared distance to the cluster's mean plus the cluster's variance, so of two
    equally far clusters the tighter is nearer, and the cost does not grow with their sizes.

    Parameters
    ----------
    queries : array-like of shape (m, d)
        The rows to place.
    X : array-like of shape (n, d)
        The clustered rows.
    labels : array-like of shape (n,), or Partition
        Labels of any type. Unassigned rows (-1, None or NaN) are left out.
    n_threads : int, optional
        By default, every CPU that the process may use.

    Returns
    -------
    ndarray of shape (m, k)
        A column for each label that occurs, in sorted order.

    Examples
    --------
    >>> to_clusters([[4]], [[0], [2], [7]], [0, 0, 1])
    array([[10.,  9.]])
    """
    queries, X = as_matrix(queries, "queries"), as_matrix(X)
    codes, names = as_labels(labels, length=len(X))
    out = allocate((len(queries), len(names)), FLOAT64, "pass the queries in batches")
    native.to_clusters(queries, X, codes, len(names), out, n_threads)
    return out


def between_clusters(
    X: ArrayLike,
    labels: ArrayLike | Partition,
    method: str = "average",
    *,
    metric: str = "euclidean",
    n_threads: int | None = None,
    progress: Progress = None,
    **kwargs: Any,
) -> Floats:
    """Compute the height at which a linkage method would merge each two clusters.

    Parameters
    ----------
    X, labels, n_threads
        As in `to_clusters`.
    method : {"single", "complete", "average", "within", "centroid", "ward"}, default "average"
        The least, greatest or mean distance across the two clusters; the mean distance over all
        the pairs of their union; the distance between their means; or the root of twice the
        growth in the sum of squares. The last two are Euclidean only.
    metric, progress, **kwargs
        As in `pdist`, for the metrics that it does not pass on to SciPy.

    Returns
    -------
    ndarray of shape (k, k)
        Symmetric, with a zero diagonal, in the sorted order of the labels that occur.

    Examples
    --------
    >>> between_clusters([[0], [1], [3], [7]], [0, 0, 1, 1], "complete")
    array([[0., 7.],
           [7., 0.]])
    """
    choice = as_choice(method, "method", _METHODS)
    rows, prepared = prepare(X, metric, kwargs)
    codes, names = as_labels(labels, length=len(rows))
    k = len(names)
    out = allocate((k, k), FLOAT64, "use fewer clusters")
    native.between_clusters(rows, prepared, codes, k, choice, out, n_threads, progress)
    return out
