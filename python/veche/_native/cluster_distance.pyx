from libc.stdint cimport int64_t

from veche._native.core cimport (
    Call, doubles_out, integers, matrix, start, veche_context, veche_matrix, veche_status
)
from veche._native.metric cimport MetricView, veche_metric, view_metric


cdef extern from "veche/cluster_distance.h" nogil:
    ctypedef enum veche_between:
        pass

    veche_status veche_to_clusters(
        veche_context *, const veche_matrix *, const veche_matrix *, const int64_t *, int64_t,
        double *
    )
    veche_status veche_between_clusters(
        veche_context *, const veche_matrix *, const veche_metric *, const int64_t *, int64_t,
        veche_between, double *
    )


def to_clusters(queries, X, labels, int64_t k, out, n_threads):
    cdef Call call = start(n_threads, None)
    cdef veche_matrix c_queries = matrix(queries), x = matrix(X)
    cdef const int64_t *c_labels = integers(labels, x.rows)
    cdef double *distances = doubles_out(out, c_queries.rows * k)
    with nogil:
        status = veche_to_clusters(&call.context, &c_queries, &x, c_labels, k, distances)
    call.finish(status)


def between_clusters(X, metric, labels, int64_t k, int method, out, n_threads, progress):
    cdef Call call = start(n_threads, progress)
    cdef veche_matrix x = matrix(X)
    cdef MetricView view
    cdef const veche_metric *c_metric = view_metric(metric, x.cols, &view)
    cdef const int64_t *c_labels = integers(labels, x.rows)
    cdef double *distances = doubles_out(out, k * k)
    with nogil:
        status = veche_between_clusters(
            &call.context, &x, c_metric, c_labels, k, <veche_between>method, distances
        )
    call.finish(status)
