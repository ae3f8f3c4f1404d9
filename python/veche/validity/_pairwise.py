"""Indices of the distances between rows: the silhouette and Dunn's."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from veche._inputs import FLOAT64, allocate, as_array, as_count, as_matrix, as_reals, as_seed
from veche._native import validity as native
from veche._progress import as_callback
from veche._typing import Floats, Integers, Progress, RandomState, Reals
from veche.distance import cdist
from veche.distance._metric import Metric, MetricLike, kernel_name, prepare
from veche.validity._index import Labels, Noise, coded, index

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

_BATCH_CELLS = 2**20


@index(higher_is_better=True)
def silhouette(
    X: ArrayLike,
    labels: Labels,
    *,
    metric: MetricLike = "euclidean",
    noise: Noise = "warn",
    sample_size: int | None = None,
    random_state: RandomState = 0,
    n_threads: int | None = None,
    progress: Progress = None,
    **kwargs: Any,
) -> float:
    """Average the silhouette widths of the rows.

    Parameters
    ----------
    X, labels, metric, noise, n_threads, progress, **kwargs
        As in `silhouette_samples`.
    sample_size : int, optional
        Score about this many rows, each still against all of X. Every cluster gives its share of
        them, rounded up, and counts by its true size, so the estimate is unbiased.
    random_state : int, Generator or None, default 0
        Chooses the sample.

    Returns
    -------
    float
        From -1 to 1; higher is better.

    Examples
    --------
    >>> round(silhouette([[0], [1], [5], [6]], [0, 0, 1, 1]), 3)
    0.798
    """
    source = _source(X, metric, kwargs)
    codes = coded(labels, noise, n=source.n)
    if sample_size is None or as_count(sample_size, "sample_size") >= np.sum(codes >= 0):
        return float(_widths(source, codes, None, n_threads, progress)[codes >= 0].mean())
    rows, weights = _stratified_sample(codes, sample_size, random_state)
    return float(np.average(_widths(source, codes, rows, n_threads, progress), weights=weights))


@index(higher_is_better=True)
def silhouette_samples(
    X: ArrayLike,
    labels: Labels,
    *,
    metric: MetricLike = "euclidean",
    noise: Noise = "warn",
    n_threads: int | None = None,
    progress: Progress = None,
    **kwargs: Any,
) -> Floats:
    """Compute each row's silhouette width, ``(b - a) / max(a, b)``, in linear memory.

    a is the row's mean distance to the rest of its cluster, and b its least mean distance to
    another cluster.

    Parameters
    ----------
    X : array-like of shape (n, d)
        The rows; or with ``metric="precomputed"``, a square or condensed matrix of distances.
    labels : array-like of shape (n,), or Partition
        Labels of any type, for at least two clusters. -1, None and NaN mark a row as unassigned.
    metric : str or callable, default "euclidean"
        Any metric of `veche.distance.pdist`, or ``"precomputed"``.
    noise : {"warn", "omit", "cluster", "singletons"}, default "warn"
        What becomes of unassigned rows, as in `adjusted_rand`.
    n_threads, progress, **kwargs
        As in `veche.distance.pdist`.

    Returns
    -------
    ndarray of shape (n,)
        The widths: 0 for a row alone in its cluster, and NaN for a row left out.

    Examples
    --------
    >>> silhouette_samples([[0], [1], [9]], [0, 0, 1]).round(3)
    array([0.889, 0.875, 0.   ])
    """
    source = _source(X, metric, kwargs)
    return _widths(source, coded(labels, noise, n=source.n), None, n_threads, progress)


@index(higher_is_better=True)
def dunn(
    X: ArrayLike,
    labels: Labels,
    *,
    metric: MetricLike = "euclidean",
    noise: Noise = "warn",
    n_threads: int | None = None,
    progress: Progress = None,
    **kwargs: Any,
) -> float:
    """Divide the least distance between two clusters by the greatest distance within one.

    Parameters
    ----------
    X, labels, metric, noise, n_threads, progress, **kwargs
        As in `silhouette_samples`.

    Returns
    -------
    float
        Higher is better. 0 if two clusters share a point, and else infinite if none has a spread.

    Examples
    --------
    >>> dunn([[0], [1], [5], [7]], [0, 0, 1, 1])
    2.0
    """
    source = _source(X, metric, kwargs)
    codes = coded(labels, noise, n=source.n)
    if callable(source.table):
        batches = _batches(source.table, source.n, np.arange(source.n), progress)
        return native.dunn_by_lines(batches, codes, n_threads)
    return native.dunn(source.table, source.metric, codes, n_threads, progress)


class _Source(NamedTuple):
    """Rows with a metric, a square matrix of distances, or a function that makes lines of one."""

    n: int
    table: Reals | Callable[[Integers], Reals]
    metric: Metric | None = None


def _source(X: ArrayLike, metric: MetricLike, keywords: dict[str, Any]) -> _Source:
    if kernel_name(metric) is not None:
        rows, prepared = prepare(X, metric, keywords)
        return _Source(len(rows), rows, prepared)
    if metric != "precomputed":
        cells = np.atleast_1d(as_array(X, "X"))
        return _Source(len(cells), lambda rows: _foreign_lines(cells, rows, metric, keywords))
    if keywords:
        raise TypeError(f"precomputed distances take no argument {next(iter(keywords))!r}")
    distances = as_reals(X, "X")
    if distances.ndim != 1:
        return _Source(as_matrix(distances).shape[1], distances)
    n = math.isqrt(2 * len(distances)) + 1
    if n * (n - 1) // 2 != len(distances):
        raise ValueError(f"X has {len(distances)} distances, which is not n (n - 1) / 2 for any n")
    if n * n <= 4 * _BATCH_CELLS:  # a line at a time would take longer than the index
        square = np.zeros((n, n), distances.dtype)
        upper = ~np.tri(n, dtype=bool)
        square[upper] = square.T[upper] = distances
        return _Source(n, square)
    return _Source(n, lambda rows: _condensed_lines(distances, n, rows))


def _foreign_lines(X: Any, rows: Integers, metric: MetricLike, keywords: dict[str, Any]) -> Reals:
    lines = cdist(X[rows], X, metric, dtype=FLOAT64, **keywords)
    lines[np.arange(len(rows)), rows] = 0  # Russell-Rao, for one, puts a row apart from itself
    return lines


def _condensed_lines(condensed: Reals, n: int, rows: Integers) -> Reals:
    lines = allocate((len(rows), n), condensed.dtype, "pass the rows and their metric")
    i = np.arange(n)
    starts = i * n - (i + 1) * (i + 2) // 2  # the pair (i, j), i < j, is at starts[i] + j
    for line, row in zip(lines, rows, strict=True):
        line[:row] = condensed[starts[:row] + row]
        line[row] = 0
        line[row + 1 :] = condensed[starts[row] + row + 1 : starts[row] + n]
    return lines


def _widths(
    source: _Source,
    codes: Integers,
    rows: Integers | None,
    n_threads: int | None,
    progress: Progress,
) -> Floats:
    n, table, metric = source
    widths = np.empty(n if rows is None else len(rows))
    if not callable(table):
        if metric is None and len(table) != n:
            raise ValueError(f"X has the shape {table.shape}; distances must be square")
        table = table[rows] if metric is None and rows is not None else table
        native.silhouette(table, metric, codes, rows, widths, n_threads, progress)
        return widths
    done = 0
    for batch, lines in _batches(table, n, np.arange(n) if rows is None else rows, progress):
        native.silhouette(lines, None, codes, batch, widths[done:][: len(batch)], n_threads, None)
        done += len(batch)
    return widths


def _batches(
    lines_of: Callable[[Integers], Reals], n: int, rows: Integers, progress: Progress
) -> Iterator[tuple[Integers, Reals]]:
    """Yield a few of the rows at a time, with their lines of the matrix of distances."""
    report = as_callback(progress)
    step = _BATCH_CELLS // (n + 1) + 1
    for begin in range(0, max(len(rows), 1), step):
        batch = rows[begin : begin + step]
        yield batch, lines_of(batch)
        report(min((begin + step) / len(rows), 1.0))


def _stratified_sample(
    codes: Integers, size: int, random_state: RandomState
) -> tuple[Integers, Floats]:
    """Return rows drawn from every cluster, and how many rows each stands for."""
    rows = np.random.default_rng(as_seed(random_state)).permutation(np.flatnonzero(codes >= 0))
    rows = rows[np.argsort(codes[rows], kind="stable")]
    clusters = codes[rows]
    sizes = np.bincount(clusters)
    quotas = np.ceil(sizes * size / len(rows))
    drawn = np.arange(len(rows)) - (np.cumsum(sizes) - sizes)[clusters] < quotas[clusters]
    return rows[drawn], (sizes[clusters] / quotas[clusters])[drawn]
