from libc.stdint cimport int64_t

from veche._native.core cimport (
    Call, integers_out, matrix, reals_out, start, veche_context, veche_matrix, veche_status
)
from veche._native.metric cimport MetricView, veche_metric, view_metric


cdef extern from "veche/nearest.h" nogil:
    veche_status veche_nearest(
        veche_context *, const veche_matrix *, const veche_matrix *, const veche_metric *,
        int64_t, void *, int64_t *
    )


def nearest(X, queries, metric, int64_t k, distances, indices, n_threads, progress):
    cdef Call call = start(n_threads, progress)
    cdef veche_matrix x = matrix(X), asked = matrix(X if queries is None else queries)
    cdef const veche_matrix *c_queries = NULL if queries is None else &asked
    cdef MetricView view
    cdef const veche_metric *c_metric = view_metric(metric, x.cols, &view)
    cdef int64_t count = asked.rows * k if k <= x.rows else 0
    cdef void *c_distances = reals_out(distances, count, x.dtype)
    cdef int64_t *c_indices = integers_out(indices, count)
    with nogil:
        status = veche_nearest(&call.context, &x, c_queries, c_metric, k, c_distances, c_indices)
    call.finish(status)
