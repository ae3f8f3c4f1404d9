"""Covering the rows by balls of different radii."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from veche._inputs import FLOAT64, allocate, as_count, as_seed
from veche._native import classical as native
from veche._native import distance
from veche._typing import Booleans, Floats, Integers, Progress, RandomState, Reals
from veche.cluster._centers import warn_of_shortfalls
from veche.cluster._partition import Model, Partition, naming_columns
from veche.distance._metric import Metric, prepare
from veche.distance._pairwise import common_dtype

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

_INT64 = np.dtype(np.int64)


class _Balls(Model):
    def __init__(
        self, rows: Reals, metric: Metric, labels: Integers, centers: Reals, radii: Floats
    ) -> None:
        self.rows = rows
        self.metric = metric.scaled_by(rows)
        self.labels = labels
        self.centers = centers
        self.radii = radii

    def predict(self, X: ArrayLike, n_threads: int | None) -> Integers:
        queries, centers = common_dtype(self.metric.rows(X), self.centers)
        labels = np.empty(len(queries), np.int64)
        native.ball_predict(queries, centers, self.radii, self.metric, labels, n_threads)
        return labels

    def cover(self) -> Booleans:
        distances = allocate((len(self.rows), len(self.radii)), self.rows.dtype, "use the labels")
        distance.cdist(self.rows, self.centers, self.metric, distances, None, None)
        inside: Booleans = distances <= self.radii
        inside[np.arange(len(inside)), self.labels] = True  # whatever the rounding on the rim
        return inside

    def training_memberships(self) -> Floats:
        inside = self.cover()
        shares: Floats = inside / inside.sum(axis=1, keepdims=True)
        return shares


class CoverPartition(Partition):
    """Balls that may overlap, and the `Partition` that follows from them.

    A row's label is the ball with the least ratio of distance to radius. Its ``memberships``, with
    which it votes on a committee, are equal shares of all the balls that hold it.

    Attributes
    ----------
    center_indices : ndarray of shape (n_clusters,)
        The rows that are the centers.
    radii : ndarray of shape (n_clusters,)
        The radii, whose squares add up to the objective.
    local_optima : list of CoverPartition
        The result of every start, ready for `veche.committee.consensus`. Their own lists are empty.
    """

    _model: _Balls

    def __init__(
        self, rows: Reals, metric: Metric, labels: Integers, center_indices: Integers, radii: Floats
    ) -> None:
        centers = rows[center_indices]
        super().__init__(
            "ball_cover",
            labels,
            len(radii),
            centers=centers,
            objective=sum(radius * radius for radius in radii.tolist()),
            model=_Balls(rows, metric, labels, centers, radii),
        )
        self.center_indices = center_indices
        self.radii = radii
        self.local_optima: list[CoverPartition] = []

    @cached_property
    def cover(self) -> Booleans:
        """Whether each ball holds each row, as an n x k array made when first asked for."""
        return self._model.cover()


@naming_columns
def ball_cover(
    X: ArrayLike,
    n_clusters: int,
    *,
    metric: str = "euclidean",
    n_init: int = 10,
    sample_size: int = 512,
    random_state: RandomState = 0,
    n_threads: int | None = None,
    progress: Progress = None,
    **kwargs: Any,
) -> CoverPartition:
    """Cover every row by balls, centered on rows, with a small sum of squared radii.

    Parameters
    ----------
    X : array-like of shape (n, d)
        The rows. An outlier may take a ball of radius 0 for itself.
    n_clusters : int
        The number of balls.
    metric : str, default "euclidean"
        A metric of `veche.distance.pdist` that has a kernel.
    n_init : int, default 10
        The starts of the local search.
    sample_size : int, default 512
        The search works on this many rows, or 4 per ball if that is more, and its cost grows with
        their square. The balls then grow to hold the other rows.
    random_state, n_threads, progress
        As in `kmeans`.
    **kwargs
        The metric's parameters, as in `veche.distance.pdist`.

    Returns
    -------
    Partition
        The best cover, with the fields ``radii``, ``center_indices``, ``cover`` and
        ``local_optima``.

    Examples
    --------
    >>> fit = ball_cover([[0], [1], [2], [6], [9], [12]], 2)
    >>> fit.centers.tolist(), fit.radii.tolist(), fit.objective
    ([[1.0], [9.0]], [1.0, 3.0], 10.0)
    """
    k, n_init = as_count(n_clusters, "n_clusters"), as_count(n_init, "n_init")
    sample_size, seed = as_count(sample_size, "sample_size"), as_seed(random_state)
    rows, measure = prepare(X, metric, kwargs)
    labels = allocate((n_init, len(rows)), _INT64, "lower n_init")
    centers = allocate((n_init, min(k, len(rows))), _INT64, "lower n_init")
    radii = np.empty(centers.shape, FLOAT64)
    n_found, best = native.ball_cover(
        rows, measure, k, sample_size, seed, labels, centers, radii, n_threads, progress
    )
    warn_of_shortfalls("ball_cover", k, n_found)
    starts = list(zip(labels, centers[:, :n_found], radii[:, :n_found], strict=True))
    result = CoverPartition(rows, measure, *starts[best])
    result.local_optima = [CoverPartition(rows, measure, *start) for start in starts]
    return result
