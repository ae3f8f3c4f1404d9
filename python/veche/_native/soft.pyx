from libc.stdint cimport int64_t

from cpython.buffer cimport PyBUF_WRITABLE

from veche._native.core cimport (
    Call, borrow, doubles, doubles_out, integers, integers_out, matrix, start, veche_context,
    veche_matrix, veche_status
)
from veche._native.fit cimport record_fit, veche_fit_options, veche_fit_result, view_fit


cdef extern from "veche/soft.h" nogil:
    ctypedef bint c_bool "bool"

    ctypedef enum veche_mass:
        pass

    ctypedef enum veche_covariance:
        pass

    ctypedef struct veche_mixture_options:
        veche_covariance covariance
        const double *reg_covar
        const int64_t *init_labels
        const double *init_weights
        const double *init_covariances

    ctypedef struct veche_mixture_result:
        double *weights
        double *covariances
        c_bool *collapsed
        c_bool *redundant
        double bic
        double icl

    int64_t veche_soft_model_size(int64_t, int64_t, bint)
    veche_status veche_fuzzy_cmeans(
        veche_context *, const veche_matrix *, double, const veche_fit_options *,
        veche_fit_result *, double *, int64_t *
    )
    veche_status veche_unascertained_means(
        veche_context *, const veche_matrix *, veche_mass, const veche_fit_options *,
        veche_fit_result *, double *, double *, int64_t *
    )
    veche_status veche_gaussian_mixture(
        veche_context *, const veche_matrix *, const veche_mixture_options *,
        const veche_fit_options *, veche_fit_result *, double *, veche_mixture_result *
    )
    veche_status veche_soft_predict(
        veche_context *, const veche_matrix *, const double *, int64_t, int64_t *, double *,
        double *
    )


def model_size(int64_t n_clusters, int64_t cols, bint correlated):
    return veche_soft_model_size(n_clusters, cols, correlated)


def fuzzy_cmeans(X, double m, fit, model, n_threads, progress):
    cdef Call call = start(n_threads, progress)
    cdef veche_matrix x = matrix(X)
    cdef veche_fit_options options
    cdef veche_fit_result result
    cdef double *c_model = doubles_out(model, -1)
    cdef int64_t n_merged
    view_fit(fit, &x, &options, &result)
    with nogil:
        status = veche_fuzzy_cmeans(&call.context, &x, m, &options, &result, c_model, &n_merged)
    call.finish(status)
    record_fit(fit, &result)
    return n_merged


def unascertained_means(X, int mass, fit, model, feature_weights, n_threads, progress):
    cdef Call call = start(n_threads, progress)
    cdef veche_matrix x = matrix(X)
    cdef veche_fit_options options
    cdef veche_fit_result result
    cdef double *c_model = doubles_out(model, -1)
    cdef double *weights = doubles_out(feature_weights, x.cols)
    cdef int64_t n_merged
    view_fit(fit, &x, &options, &result)
    with nogil:
        status = veche_unascertained_means(
            &call.context, &x, <veche_mass>mass, &options, &result, c_model, weights, &n_merged
        )
    call.finish(status)
    record_fit(fit, &result)
    return n_merged


def gaussian_mixture(
    X, int covariance, reg_covar, init_labels, init_weights, init_covariances, fit, model, weights,
    covariances, collapsed, redundant, n_threads, progress
):
    cdef Call call = start(n_threads, progress)
    cdef veche_matrix x = matrix(X)
    cdef veche_fit_options options
    cdef veche_fit_result result
    cdef double *c_model = doubles_out(model, -1)
    cdef veche_mixture_options choices = veche_mixture_options(
        <veche_covariance>covariance, doubles(reg_covar, x.cols), integers(init_labels, x.rows),
        doubles(init_weights, weights.size), doubles(init_covariances, covariances.size)
    )
    cdef veche_mixture_result mixture
    mixture.weights = doubles_out(weights, -1)
    mixture.covariances = doubles_out(covariances, -1)
    mixture.collapsed = <c_bool *>borrow(collapsed, b"?", len(weights), PyBUF_WRITABLE)
    mixture.redundant = <c_bool *>borrow(redundant, b"?", x.cols, PyBUF_WRITABLE)
    view_fit(fit, &x, &options, &result)
    with nogil:
        status = veche_gaussian_mixture(
            &call.context, &x, &choices, &options, &result, c_model, &mixture
        )
    call.finish(status)
    record_fit(fit, &result)
    return mixture.bic, mixture.icl


def predict(X, model, labels, memberships, log_densities, n_threads):
    cdef Call call = start(n_threads, None)
    cdef veche_matrix x = matrix(X)
    cdef int64_t size = len(model)
    cdef const double *c_model = doubles(model, size)
    cdef int64_t *c_labels = integers_out(labels, x.rows)
    cdef double *c_memberships = doubles_out(memberships, -1)
    cdef double *c_densities = doubles_out(log_densities, x.rows)
    with nogil:
        status = veche_soft_predict(
            &call.context, &x, c_model, size, c_labels, c_memberships, c_densities
        )
    call.finish(status)
