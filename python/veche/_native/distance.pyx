from veche._native.core cimport (
    Call, matrix, reals_out, start, veche_context, veche_matrix, veche_status
)
from veche._native.metric cimport MetricView, veche_metric, view_metric


cdef extern from "veche/distance.h" nogil:
    veche_status veche_pdist(veche_context *, const veche_matrix *, const veche_metric *, void *)
    veche_status veche_cdist(
        veche_context *, const veche_matrix *, const veche_matrix *, const veche_metric *, void *
    )


def pdist(X, metric, out, n_threads, progress):
    cdef Call call = start(n_threads, progress)
    cdef veche_matrix x = matrix(X)
    cdef MetricView view
    cdef const veche_metric *c_metric = view_metric(metric, x.cols, &view)
    cdef void *distances = reals_out(out, x.rows * (x.rows - 1) // 2, x.dtype)
    with nogil:
        status = veche_pdist(&call.context, &x, c_metric, distances)
    call.finish(status)


def cdist(XA, XB, metric, out, n_threads, progress):
    cdef Call call = start(n_threads, progress)
    cdef veche_matrix queries = matrix(XA), targets = matrix(XB)
    cdef MetricView view
    cdef const veche_metric *c_metric = view_metric(metric, targets.cols, &view)
    cdef void *distances = reals_out(out, queries.rows * targets.rows, targets.dtype)
    with nogil:
        status = veche_cdist(&call.context, &queries, &targets, c_metric, distances)
    call.finish(status)
