from libc.stdint cimport int64_t

from veche._native.core cimport (
    Call, integers, integers_out, matrix, start, VECHE_FLOAT64, veche_context,
    veche_matrix, veche_status
)
from veche._native.fit cimport record_fit, veche_fit_options, veche_fit_result, view_fit
from veche._native.metric cimport MetricView, veche_metric_kind
from veche._native.objects cimport veche_objects, view_objects


cdef extern from "veche/cluster.h" nogil:
    veche_status veche_kmeans(
        veche_context *, const veche_matrix *, veche_metric_kind, const veche_fit_options *,
        veche_fit_result *
    )
    veche_status veche_nearest_center(
        veche_context *, const veche_matrix *, veche_metric_kind, const veche_matrix *,
        const int64_t *, int64_t *
    )

cdef extern from "veche/kmedoids.h" nogil:
    veche_status veche_kmedoids(
        veche_context *, const veche_objects *, const veche_fit_options *, veche_fit_result *,
        int64_t *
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


def kmedoids(objects, fit, medoids, n_threads, progress):
    cdef Call call = start(n_threads, progress)
    cdef MetricView view
    cdef veche_objects source = view_objects(objects, &view)
    cdef veche_matrix indices = veche_matrix(NULL, objects.n, 1, VECHE_FLOAT64)
    cdef veche_fit_options options
    cdef veche_fit_result result
    view_fit(fit, &indices, &options, &result)
    cdef int64_t *c_medoids = integers_out(medoids, len(fit.starts))
    with nogil:
        status = veche_kmedoids(&call.context, &source, &options, &result, c_medoids)
    call.finish(status)
    record_fit(fit, &result)
