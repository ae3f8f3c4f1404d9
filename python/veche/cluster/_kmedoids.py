"""k-medoids."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from veche._inputs import as_array, as_count
from veche._native import kmeans as native
from veche._typing import Integers, Progress, RandomState
from veche.cluster._centers import Fit
from veche.cluster._nearest_row import NearestForeignRow, NearestRow
from veche.cluster._partition import Model, Partition, naming_columns
from veche.distance._metric import MetricLike
from veche.distance._objects import as_objects

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


class MedoidPartition(Partition):
    """A `Partition` whose centers are some of its objects.

    Attributes
    ----------
    medoids : ndarray of shape (n_clusters,)
        The index of the object at the center of each cluster.
    """

    medoids: Integers


@naming_columns
def kmedoids(
    X: ArrayLike,
    n_clusters: int,
    *,
    metric: MetricLike = "euclidean",
    init: ArrayLike = "k-means++",
    n_init: int = 1,
    max_iter: int = 100,
    sample_weight: ArrayLike | None = None,
    random_state: RandomState = 0,
    n_threads: int | None = None,
    progress: Progress = None,
    **kwargs: Any,
) -> MedoidPartition:
    """Choose the k objects that leave the least sum of distances to the nearest, by FasterPAM.

    Parameters
    ----------
    X : array-like of shape (n, d)
        The rows; or, with ``metric="precomputed"``, their distances, square or condensed.
    n_clusters : int
        The number of clusters.
    metric : str or callable
        Any metric of `veche.distance.pdist`, or "precomputed".
    init : "k-means++", or array-like of shape (n_clusters,) or (n_clusters, d)
        By default k-means++, improved by swaps. Or the indices of the objects to start from, or
        centers, each of which stands for its nearest row. Given starts keep their order.
    n_init : int
        The starts to try, keeping the best. A given `init` makes one start.
    max_iter : int
        The most passes over the objects from one start. A pass takes n^2 distances.
    sample_weight : array-like of shape (n,), optional
        How many times each object counts. One of weight 0 is labeled, but is never a medoid.
    random_state : int, Generator or None
        The seed of the starts.
    n_threads : int, optional
        By default, every CPU that the process may use. The result does not depend on it.
    progress : bool or callable, optional
        True for a bar, or a function of the share done.
    **kwargs
        The metric's own arguments.

    Returns
    -------
    Partition
        With the field ``medoids``, their indices. `centers` holds their rows, unless the distances
        were given or the metric is Gower's or one that SciPy computes.

    Warns
    -----
    ConvergenceWarning
        If the fit stopped at `max_iter`.
    DegenerateWarning
        If there are fewer than `n_clusters` distinct objects.

    Examples
    --------
    >>> fit = kmedoids([[0], [1], [3], [10], [11], [19]], 2)
    >>> fit.labels.tolist(), fit.medoids.tolist(), fit.objective
    ([0, 0, 0, 1, 1, 1], [1, 4], 12.0)
    """
    objects = as_objects(X, metric, kwargs)

    def nearest_of(indices: Integers, labels: Integers) -> Model:
        if objects.metric is not None:
            rows = objects.values
            return NearestRow(rows[indices], labels, objects.metric.scaled_by(rows))
        if metric == "precomputed":
            return Model()
        return NearestForeignRow(as_array(X, "X")[indices], labels, metric, kwargs)

    if init is not None and not isinstance(init, str):
        k, shape = as_count(n_clusters, "n_clusters"), as_array(init, "init").shape
        if metric != "precomputed" and shape == (k, *np.shape(X)[1:]):
            init = nearest_of(np.arange(objects.n), np.arange(objects.n)).predict(init, n_threads)
        elif shape != (k,):
            raise ValueError(
                f"init has the shape {shape}; pass {k} indices or, with rows for X, {k} centers"
            )
        init = np.reshape(init, (k, 1))
    fit = Fit(
        np.empty((objects.n, 1)),  # a center is an index
        n_clusters,
        init=init,
        n_init=n_init,
        max_iter=max_iter,
        sample_weight=sample_weight,
        random_state=random_state,
    )
    room = np.empty_like(fit.starts)
    native.kmedoids(objects, fit, room, n_threads, progress)
    medoids = room[: len(fit.starts)]

    order = np.argsort(medoids)  # the earliest medoid wins a tie
    partition = fit.partition(MedoidPartition, "kmedoids", nearest_of(medoids[order], order))
    partition.medoids = medoids
    plain_rows = objects.metric is not None and objects.metric.coder is None
    partition.centers = objects.values[medoids] if plain_rows else None
    return partition
