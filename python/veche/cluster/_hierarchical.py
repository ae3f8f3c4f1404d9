"""Flat clusters cut from a hierarchy."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from veche._inputs import as_array, as_count, as_number
from veche._native import hierarchy as native
from veche._typing import Floats, Integers, Progress
from veche._warnings import warn
from veche.cluster._nearest_row import NearestForeignRow, NearestRow
from veche.cluster._partition import Model, Partition, naming_columns
from veche.distance._metric import MetricLike
from veche.distance._objects import Objects, as_objects
from veche.hierarchy._build import link, method_code
from veche.hierarchy._tree import cut, cut_by_count

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


class TreePartition(Partition):
    """A `Partition` that keeps its whole hierarchy.

    Attributes
    ----------
    linkage : ndarray of shape (n - 1, 4)
        The linkage matrix, which `veche.hierarchy.cut` can cut elsewhere.
    """

    def __init__(self, method: str, labels: Integers, linkage: Floats, model: Model) -> None:
        super().__init__(method, labels, int(labels.max()) + 1, model=model)
        self.linkage = linkage


@naming_columns
def agglomerative(
    X: ArrayLike,
    n_clusters: int,
    *,
    method: str = "ward",
    metric: MetricLike = "euclidean",
    sample_weight: ArrayLike | None = None,
    beta: float = -0.25,
    n_threads: int | None = None,
    progress: Progress = None,
    **kwargs: Any,
) -> TreePartition:
    """Merge the closest two clusters until `n_clusters` are left.

    Parameters
    ----------
    X : array-like of shape (n, d)
        The rows; or, with ``metric="precomputed"``, their distances, square or condensed.
    n_clusters : int
        The number of clusters.
    method : str, default "ward"
        A method of `veche.hierarchy.linkage`.
    metric, sample_weight, beta, n_threads, progress, **kwargs
        As in `veche.hierarchy.linkage`.

    Returns
    -------
    Partition
        With the field ``linkage``, the whole hierarchy.

    Examples
    --------
    >>> agglomerative([[0], [1], [10], [12]], 2).labels
    array([0, 0, 1, 1])
    """
    code = method_code(method, metric)
    objects = as_objects(X, metric, kwargs)
    n_clusters = _checked(n_clusters, objects)
    Z = link(objects, code, beta, sample_weight, n_threads, progress)
    labels = cut(Z, n_clusters)
    return TreePartition("agglomerative", labels, Z, _model(X, objects, labels, metric, kwargs))


@naming_columns
def genie(
    X: ArrayLike,
    n_clusters: int,
    *,
    gini_threshold: float = 0.3,
    metric: MetricLike = "euclidean",
    n_threads: int | None = None,
    progress: Progress = None,
    **kwargs: Any,
) -> TreePartition:
    """Merge along the minimum spanning tree, without letting the cluster sizes grow too unequal.

    Like single linkage it follows any shape, but outliers do not end up as clusters of their own.

    Parameters
    ----------
    X : array-like of shape (n, d)
        The rows; or, with ``metric="precomputed"``, their distances, square or condensed.
    n_clusters : int
        The number of clusters.
    gini_threshold : float, default 0.3
        While the Gini index of the sizes is above this, a merge must involve a smallest cluster.
        Lower values give more equal sizes, and 1 gives single linkage.
    metric, n_threads, progress, **kwargs
        As in `veche.hierarchy.linkage`.

    Returns
    -------
    Partition
        With the field ``linkage``, the whole hierarchy. Its heights are the lengths of the edges,
        and need not rise.

    Examples
    --------
    >>> genie([[0], [1], [2], [3], [10], [11], [12], [13], [30]], 2).labels
    array([0, 0, 0, 0, 1, 1, 1, 1, 1])
    """
    threshold = as_number(gini_threshold, "gini_threshold")
    objects = as_objects(X, metric, kwargs)
    n_clusters = _checked(n_clusters, objects)
    Z = np.empty((objects.n - 1, 4))
    native.genie(objects, threshold, Z, n_threads, progress)
    if n_clusters > 1 and Z[1 - n_clusters, 2] == 0:
        warn(
            f"X has fewer than {n_clusters} distinct rows, so equal rows are in different clusters"
        )
    labels = cut_by_count(Z, n_clusters)
    return TreePartition("genie", labels, Z, _model(X, objects, labels, metric, kwargs))


def _model(
    X: ArrayLike, objects: Objects, labels: Integers, metric: MetricLike, keywords: dict[str, Any]
) -> Model:
    if objects.metric is not None:
        return NearestRow(objects.values, labels, objects.metric)
    if metric == "precomputed":
        return Model()
    return NearestForeignRow(as_array(X, "X"), labels, metric, keywords)


def _checked(n_clusters: int, objects: Objects) -> int:
    """Refuse too many clusters now, and not once the whole hierarchy has been built."""
    count = as_count(n_clusters, "n_clusters")
    if count > objects.n:
        raise ValueError(
            f"n_clusters is {count}; it must be between 1 and the number of rows, {objects.n}"
        )
    return count
