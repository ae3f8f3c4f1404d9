from libc.stdint cimport int64_t

from veche._native.core cimport (
    VECHE_FLOAT32, Call, matrix, reals_out, start, veche_context, veche_matrix, veche_status,
    view_matrix
)
from veche._native.metric cimport MetricView, veche_metric, view_metric

import numpy as np


cdef extern from "veche/distance.h" nogil:
    veche_status veche_pdist(veche_context *, const veche_matrix *, const veche_metric *, void *)
    veche_status veche_cdist(
        veche_context *, const veche_matrix *, const veche_matrix *, const veche_metric *, void *
    )


cdef object ndarray = np.ndarray, empty = np.empty
cdef object float32 = np.dtype(np.float32), float64 = np.dtype(np.float64)
cdef int64_t SMALL_ROWS = 1000


cdef fill(Call call, const veche_matrix *queries, const veche_matrix *targets, metric, out):
    """pdist if `queries` is NULL, and otherwise cdist."""
    cdef MetricView view
    cdef const veche_metric *c_metric = view_metric(metric, targets.cols, &view)
    cdef int64_t n = targets.rows
    cdef int64_t count = queries.rows * n if queries else n * (n - 1) // 2
    cdef void *distances = reals_out(out, count, targets.dtype)
    with nogil:
        if queries:
            status = veche_cdist(&call.context, queries, targets, c_metric, distances)
        else:
            status = veche_pdist(&call.context, targets, c_metric, distances)
    call.finish(status)
    return out


def pdist(X, metric, out, n_threads, progress):
    cdef veche_matrix x = matrix(X)
    fill(start(n_threads, progress), NULL, &x, metric, out)


def cdist(XA, XB, metric, out, n_threads, progress):
    cdef veche_matrix queries = matrix(XA), targets = matrix(XB)
    fill(start(n_threads, progress), &queries, &targets, metric, out)


def small_cdist(XA, XB, metric, n_threads, progress):
    """The distances between small arrays that need no conversion; None for any other input.

    At this size the general route would spend more time in Python than in C.
    """
    cdef veche_matrix queries, targets
    if not (type(XA) is ndarray and view_matrix(XA, &queries)
            and type(XB) is ndarray and view_matrix(XB, &targets)):
        return None
    if queries.dtype != targets.dtype or max(queries.rows, targets.rows) > SMALL_ROWS:
        return None
    dtype = float32 if targets.dtype == VECHE_FLOAT32 else float64
    out = empty((queries.rows, targets.rows), dtype)
    return fill(start(n_threads, progress), &queries, &targets, metric, out)
