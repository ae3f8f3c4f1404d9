from libc.stdint cimport int64_t

from veche._native.core cimport (
    Call, integers, integers_out, matrix, start, veche_context, veche_matrix, veche_status
)
from veche._native.fit cimport record_fit, veche_fit_options, veche_fit_result, view_fit
from veche._native.metric cimport veche_metric_kind


cdef extern from "veche/cluster.h" nogil:
    veche_status veche_kmeans(
        veche_context *, const veche_matrix *, veche_metric_kind, const veche_fit_options *,
        veche_fit_result *
    )
    veche_status veche_nearest_center(
        veche_context *, const veche_matrix *, veche_metric_kind, const veche_matrix *,
        const int64_t *, int64_t *
    )


def kmeans(X, int kind, fit, n_threads, progress):
    cdef Call call = start(n_threads, progress)
    cdef veche_matrix x = matrix(X)
    cdef veche_fit_options options
    cdef veche_fit_result result
    view_fit(fit, &x, &options, &result)
    with nogil:
        status = veche_kmeans(&call.context, &x, <veche_metric_kind>kind, &options, &result)
    call.finish(status)
    record_fit(fit, &result)


def nearest_center(X, int kind, centers, starts, labels, n_threads):
    cdef Call call = start(n_threads, None)
    cdef veche_matrix x = matrix(X), c_centers = matrix(centers)
    cdef const int64_t *c_starts = integers(starts, c_centers.rows)
    cdef int64_t *c_labels = integers_out(labels, x.rows)
    with nogil:
        status = veche_nearest_center(
            &call.context, &x, <veche_metric_kind>kind, &c_centers, c_starts, c_labels
        )
    call.finish(status)
