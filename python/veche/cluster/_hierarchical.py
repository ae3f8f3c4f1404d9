"""Flat clusters cut from a hierarchy."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from veche._inputs import as_count
from veche._typing import Floats, Integers, Progress
from veche.cluster._partition import Partition
from veche.distance._metric import MetricLike
from veche.hierarchy._build import link, method_code
from veche.hierarchy._objects import Objects, as_objects
from veche.hierarchy._tree import cut

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


class TreePartition(Partition):
    """A `Partition` that keeps its whole hierarchy.

    Attributes
    ----------
    linkage : ndarray of shape (n - 1, 4)
        The linkage matrix, which `veche.hierarchy.cut` can cut elsewhere.
    """

    def __init__(self, method: str, labels: Integers, linkage: Floats, objects: Objects) -> None:
        super().__init__(method, labels, int(labels.max()) + 1)
        self.linkage = linkage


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
    n_clusters = as_count(n_clusters, "n_clusters")
    code = method_code(method, metric)
    objects = as_objects(X, metric, kwargs)
    Z = link(objects, code, beta, sample_weight, n_threads, progress)
    return TreePartition("agglomerative", cut(Z, n_clusters), Z, objects)
