"""Exact nearest neighbors."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from veche._inputs import allocate, as_count
from veche._native import nearest as native
from veche._typing import Integers, Progress, Reals
from veche.distance._metric import Metric, prepare
from veche.distance._pairwise import common_dtype

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

_REMEDY = "ask for fewer neighbors, or pass the queries in parts"


class Neighbors(NamedTuple):
    """Each query's nearest rows, nearest first, as two arrays of shape (m, n_neighbors)."""

    distances: Reals
    indices: Integers


def nearest(
    X: ArrayLike,
    n_neighbors: int,
    queries: ArrayLike | None = None,
    *,
    metric: str = "euclidean",
    n_threads: int | None = None,
    progress: Progress = None,
    **kwargs: Any,
) -> Neighbors:
    """Find the rows nearest to each query, exactly and in linear memory.

    Parameters
    ----------
    X : array-like of shape (n, d)
        The rows to search. Variances, covariances and ranges are estimated from these alone.
    n_neighbors : int
        How many to find for each query.
    queries : array-like of shape (m, d), optional
        By default the rows of `X`, and then no row is its own neighbor.
    metric : str, default "euclidean"
        Any metric of `pdist` that is not passed on to SciPy.
    n_threads, progress, **kwargs
        As in `pdist`.

    Returns
    -------
    distances : ndarray of shape (m, n_neighbors)
        In rising order; float32 if both tables are.
    indices : ndarray of shape (m, n_neighbors)
        The rows of `X` at those distances. Among equally near rows the lowest comes first.

    Examples
    --------
    >>> distances, indices = nearest([[0], [1], [3], [7]], 2, [[2.5]])
    >>> distances, indices
    (array([[0.5, 1.5]]), array([[2, 1]]))
    """
    count = as_count(n_neighbors, "n_neighbors")
    rows, prepared = prepare(X, metric, kwargs)
    coded = None if queries is None else prepared.rows(queries, "queries")
    return find_neighbors(rows, prepared, count, coded, n_threads, progress)


def find_neighbors(
    rows: Reals,
    metric: Metric,
    n_neighbors: int,
    queries: Reals | None = None,
    n_threads: int | None = None,
    progress: Progress = None,
) -> Neighbors:
    """Return `nearest` for rows and a metric that `prepare` has made."""
    if queries is not None:
        queries, rows = common_dtype(queries, rows)
    # C refuses too many neighbors, which must not look like a lack of memory first.
    shape = (len(rows if queries is None else queries), n_neighbors * (n_neighbors <= len(rows)))
    found = Neighbors(
        allocate(shape, rows.dtype, _REMEDY), allocate(shape, np.dtype(np.int64), _REMEDY)
    )
    native.nearest(rows, queries, metric, n_neighbors, *found, n_threads, progress)
    return found
