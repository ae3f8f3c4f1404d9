from libc.stdint cimport int64_t, uint64_t

from veche._native.core cimport (
    Call, doubles, doubles_out, integers, integers_out, matrix, reals_out, start,
    veche_context, veche_matrix, veche_status
)
from veche._native.fit cimport record_fit, veche_fit_options, veche_fit_result, view_fit
from veche._native.metric cimport MetricView, veche_metric, view_metric


cdef extern from "veche/classical.h" nogil:
    ctypedef struct veche_forel_options:
        int64_t n_clusters
        double radius
        int64_t n_init
        uint64_t seed

    ctypedef struct veche_forel_result:
        int64_t n_clusters
        double objective
        double radius

    ctypedef struct veche_krab_options:
        int64_t n_clusters
        bint use_lambda "lambda"
        const veche_metric *metric

    ctypedef struct veche_krab_result:
        int64_t n_clusters
        double objective

    ctypedef struct veche_cover_options:
        int64_t n_clusters
        int64_t n_init
        int64_t sample_size
        const veche_metric *metric
        uint64_t seed

    ctypedef struct veche_covers:
        int64_t *labels
        int64_t *centers
        double *radii

    ctypedef struct veche_cover_result:
        int64_t n_clusters
        int64_t best

    ctypedef struct veche_absorption_options:
        int64_t n_clusters
        int64_t n_neighbors
        const veche_metric *metric

    ctypedef struct veche_absorption_result:
        int64_t n_clusters
        int64_t n_neighbors

    veche_status veche_forel(
        veche_context *, const veche_matrix *, const veche_forel_options *, int64_t *, void *,
        veche_forel_result *
    )
    veche_status veche_krab(
        veche_context *, const veche_matrix *, const veche_krab_options *, int64_t *,
        veche_krab_result *
    )
    veche_status veche_ball_cover(
        veche_context *, const veche_matrix *, const veche_cover_options *, veche_covers,
        veche_cover_result *
    )
    veche_status veche_ball_predict(
        veche_context *, const veche_matrix *, const veche_matrix *, const double *,
        const veche_metric *, int64_t *
    )
    veche_status veche_k_etalons(
        veche_context *, const veche_matrix *, bint, const veche_fit_options *, veche_fit_result *
    )
    veche_status veche_sequential(
        veche_context *, const veche_matrix *, const veche_fit_options *, veche_fit_result *
    )
    veche_status veche_dynamic(
        veche_context *, const veche_matrix *, int64_t, const veche_fit_options *,
        veche_fit_result *, int64_t *
    )
    veche_status veche_dynamic_predict(
        veche_context *, const veche_matrix *, const veche_matrix *, const int64_t *, int64_t *
    )
    veche_status veche_dynamic_gaussians(
        veche_context *, const veche_matrix *, const veche_fit_options *, veche_fit_result *,
        double *
    )
    veche_status veche_mutual_absorption(
        veche_context *, const veche_matrix *, const veche_absorption_options *, int64_t *,
        veche_absorption_result *
    )


def forel(X, k, radius, n_init, seed, labels, centers, n_threads, progress):
    cdef Call call = start(n_threads, progress)
    cdef veche_matrix x = matrix(X)
    cdef veche_forel_options options = veche_forel_options(k, radius, n_init, seed)
    cdef int64_t *c_labels = integers_out(labels, x.rows)
    cdef void *c_centers = reals_out(centers, x.rows * x.cols, x.dtype)
    cdef veche_forel_result result
    with nogil:
        status = veche_forel(&call.context, &x, &options, c_labels, c_centers, &result)
    call.finish(status)
    return result.n_clusters, result.objective, result.radius


def krab(X, metric, k, use_lambda, labels, n_threads, progress):
    cdef Call call = start(n_threads, progress)
    cdef veche_matrix x = matrix(X)
    cdef MetricView view
    cdef veche_krab_options options = veche_krab_options(
        k, use_lambda, view_metric(metric, x.cols, &view)
    )
    cdef int64_t *c_labels = integers_out(labels, x.rows)
    cdef veche_krab_result result
    with nogil:
        status = veche_krab(&call.context, &x, &options, c_labels, &result)
    call.finish(status)
    return result.n_clusters, result.objective


def ball_cover(X, metric, k, sample_size, seed, labels, centers, radii, n_threads, progress):
    cdef Call call = start(n_threads, progress)
    cdef veche_matrix x = matrix(X)
    cdef MetricView view
    cdef veche_cover_options options = veche_cover_options(
        k, len(labels), sample_size, view_metric(metric, x.cols, &view), seed
    )
    cdef int64_t n_balls = options.n_init * min(options.n_clusters, x.rows)
    cdef veche_covers covers = veche_covers(
        integers_out(labels, options.n_init * x.rows),
        integers_out(centers, n_balls),
        doubles_out(radii, n_balls),
    )
    cdef veche_cover_result result
    with nogil:
        status = veche_ball_cover(&call.context, &x, &options, covers, &result)
    call.finish(status)
    return result.n_clusters, result.best


def ball_predict(X, centers, radii, metric, labels, n_threads):
    cdef Call call = start(n_threads, None)
    cdef veche_matrix x = matrix(X), c_centers = matrix(centers)
    cdef MetricView view
    cdef const veche_metric *c_metric = view_metric(metric, c_centers.cols, &view)
    cdef const double *c_radii = doubles(radii, c_centers.rows)
    cdef int64_t *c_labels = integers_out(labels, x.rows)
    with nogil:
        status = veche_ball_predict(&call.context, &x, &c_centers, c_radii, c_metric, c_labels)
    call.finish(status)


def k_etalons(X, bint spread, fit, n_threads, progress):
    cdef Call call = start(n_threads, progress)
    cdef veche_matrix x = matrix(X)
    cdef veche_fit_options options
    cdef veche_fit_result result
    view_fit(fit, &x, &options, &result)
    with nogil:
        status = veche_k_etalons(&call.context, &x, spread, &options, &result)
    call.finish(status)
    record_fit(fit, &result)


def sequential(X, fit, n_threads, progress):
    cdef Call call = start(n_threads, progress)
    cdef veche_matrix x = matrix(X)
    cdef veche_fit_options options
    cdef veche_fit_result result
    view_fit(fit, &x, &options, &result)
    with nogil:
        status = veche_sequential(&call.context, &x, &options, &result)
    call.finish(status)
    record_fit(fit, &result)


def dynamic(X, int64_t n_typical, fit, kernels, n_threads, progress):
    cdef Call call = start(n_threads, progress)
    cdef veche_matrix x = matrix(X)
    cdef veche_fit_options options
    cdef veche_fit_result result
    view_fit(fit, &x, &options, &result)
    cdef int64_t *c_kernels = integers_out(kernels, min(options.n_clusters, x.rows) * n_typical)
    with nogil:
        status = veche_dynamic(&call.context, &x, n_typical, &options, &result, c_kernels)
    call.finish(status)
    record_fit(fit, &result)


def dynamic_predict(X, typical, clusters, labels, n_threads):
    cdef Call call = start(n_threads, None)
    cdef veche_matrix x = matrix(X), c_typical = matrix(typical)
    cdef const int64_t *c_clusters = integers(clusters, c_typical.rows)
    cdef int64_t *c_labels = integers_out(labels, x.rows)
    with nogil:
        status = veche_dynamic_predict(&call.context, &x, &c_typical, c_clusters, c_labels)
    call.finish(status)


def dynamic_gaussians(X, fit, model, n_threads, progress):
    cdef Call call = start(n_threads, progress)
    cdef veche_matrix x = matrix(X)
    cdef veche_fit_options options
    cdef veche_fit_result result
    view_fit(fit, &x, &options, &result)
    cdef double *c_model = doubles_out(model, -1)
    with nogil:
        status = veche_dynamic_gaussians(&call.context, &x, &options, &result, c_model)
    call.finish(status)
    record_fit(fit, &result)


def mutual_absorption(X, metric, k, n_neighbors, labels, n_threads, progress):
    cdef Call call = start(n_threads, progress)
    cdef veche_matrix x = matrix(X)
    cdef MetricView view
    cdef veche_absorption_options options = veche_absorption_options(
        k, n_neighbors, view_metric(metric, x.cols, &view)
    )
    cdef int64_t *c_labels = integers_out(labels, x.rows)
    cdef veche_absorption_result result
    with nogil:
        status = veche_mutual_absorption(&call.context, &x, &options, c_labels, &result)
    call.finish(status)
    return result.n_clusters, result.n_neighbors
