"""Whole distance matrices."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from veche._inputs import FLOAT32, FLOAT64, allocate, as_array
from veche._native import distance as native
from veche._typing import Progress, Reals
from veche.distance import _foreign
from veche.distance._metric import PLAIN, MetricLike, kernel_name, prepare

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, DTypeLike

_REMEDY = "veche.distance.nearest, and single or Ward linkage from the rows, need no such matrix"


def pdist(
    X: ArrayLike,
    metric: MetricLike = "euclidean",
    *,
    out: Reals | None = None,
    dtype: DTypeLike | None = None,
    n_threads: int | None = None,
    progress: Progress = None,
    **kwargs: Any,
) -> Reals:
    """Compute the distance between every two rows.

    Parameters
    ----------
    X : array-like of shape (n, d)
        The rows. Only ``gower`` and ``nan_euclidean`` accept gaps.
    metric : str or callable, default "euclidean"
        ``euclidean``, ``sqeuclidean``, ``cityblock``, ``chebyshev``, ``minkowski``, ``cosine``,
        ``correlation``, ``seuclidean``, ``mahalanobis``, ``canberra``, ``braycurtis``,
        ``hamming``, ``jaccard``, ``nan_euclidean`` or ``gower``. SciPy's other names, and
        functions of two rows, are passed on to SciPy.
    out : ndarray, optional
        A contiguous array for the result, which then has its dtype.
    dtype : {float64, float32}, optional
        The type to compute in. By default float32 for float32 rows, and otherwise float64.
    n_threads : int, optional
        By default, every CPU that the process may use.
    progress : bool or callable, optional
        True shows a bar; a function is called with the share done.
    **kwargs
        ``w`` (a weight per column), ``p`` (minkowski), ``V`` (seuclidean), ``VI`` (mahalanobis),
        ``categorical`` (gower: further columns to treat as categories).

    Returns
    -------
    ndarray of shape (n * (n - 1) // 2,)
        The condensed matrix: the pairs (0, 1), (0, 2), ..., (1, 2), ... in order.

    Examples
    --------
    >>> pdist([[0, 0], [3, 4], [6, 8]])
    array([ 5., 10.,  5.])
    """
    if out is not None or dtype is not None:
        dtype = _requested_dtype(out, dtype)
    if kernel_name(metric) is None:
        return _by_scipy({"X": X}, metric, kwargs, out, dtype)
    rows, prepared = prepare(X, metric, kwargs, "X", dtype)
    n = len(rows)
    result = _output(out, (n * (n - 1) // 2,), rows.dtype, rows)
    native.pdist(rows, prepared, result, n_threads, progress)
    return result


def cdist(
    XA: ArrayLike,
    XB: ArrayLike,
    metric: MetricLike = "euclidean",
    *,
    out: Reals | None = None,
    dtype: DTypeLike | None = None,
    n_threads: int | None = None,
    progress: Progress = None,
    **kwargs: Any,
) -> Reals:
    """Compute the distance from each row of one table to each row of another.

    Parameters
    ----------
    XA : array-like of shape (m, d)
        The queries.
    XB : array-like of shape (n, d)
        The targets. Variances, covariances and ranges are estimated from these alone, so one query
        never changes another's distances.
    metric, out, dtype, n_threads, progress, **kwargs
        As in `pdist`. The default dtype is float32 only if both tables are.

    Returns
    -------
    ndarray of shape (m, n)
        The distances.

    Examples
    --------
    >>> cdist([[0, 0]], [[3, 4], [1, 1]], "cityblock")
    array([[7., 2.]])
    """
    if out is not None or dtype is not None:
        dtype = _requested_dtype(out, dtype)
    elif not kwargs and type(metric) is str and metric in PLAIN:
        small = native.small_cdist(XA, XB, PLAIN[metric], n_threads, progress)
        if small is not None:
            return small
    if kernel_name(metric) is None:
        return _by_scipy({"XA": XA, "XB": XB}, metric, kwargs, out, dtype)
    targets, prepared = prepare(XB, metric, kwargs, "XB", dtype)
    queries = prepared.rows(XA, "XA", dtype)
    if queries.dtype is not targets.dtype:
        queries, targets = common_dtype(queries, targets)
    result = _output(out, (len(queries), len(targets)), targets.dtype, queries, targets)
    native.cdist(queries, targets, prepared, result, n_threads, progress)
    return result


def common_dtype(queries: Reals, targets: Reals) -> tuple[Reals, Reals]:
    """Return both as float64, unless both are float32."""
    dtype = np.result_type(queries, targets)
    return queries.astype(dtype, copy=False), targets.astype(dtype, copy=False)


def _requested_dtype(out: Reals | None, dtype: DTypeLike | None) -> np.dtype[Any]:
    if out is not None and not isinstance(out, np.ndarray):
        raise TypeError(f"out must be a NumPy array, not {type(out).__name__}")
    requested = out.dtype if dtype is None and out is not None else np.dtype(dtype)
    if requested not in (FLOAT64, FLOAT32):
        raise ValueError(f"distances are float64 or float32, not {requested}")
    return requested


def _output(out: Reals | None, shape: tuple[int, ...], dtype: np.dtype[Any], *rows: Any) -> Reals:
    if out is None:
        return allocate(shape, dtype, _REMEDY)
    if out.shape != shape or out.dtype != dtype or not out.flags.carray:
        raise ValueError(f"out must be a writable, C-contiguous {dtype} array of shape {shape}")
    if any(np.may_share_memory(out, table) for table in rows):
        raise ValueError("out overlaps the input; pass a separate array")
    return out


def _by_scipy(
    tables: dict[str, Any], metric: MetricLike, keywords: dict[str, Any], out: Any, dtype: Any
) -> Reals:
    arrays = [as_array(table, name) for name, table in tables.items()]
    if dtype is None:
        dtype = FLOAT32 if all(array.dtype.type is np.float32 for array in arrays) else FLOAT64
    sizes = tuple(len(np.atleast_1d(array)) for array in arrays)
    shape = sizes if len(sizes) == 2 else (sizes[0] * (sizes[0] - 1) // 2,)
    result = _output(out, shape, dtype, *arrays)
    _foreign.fill(tables, metric, keywords, result)
    return result
