from cpython.pycapsule cimport PyCapsule_GetPointer
from libc.stdint cimport int64_t, uint64_t

from veche._native.core cimport doubles, integers_out, reals_out, veche_matrix


cdef extern from "veche/cluster.h" nogil:
    ctypedef struct veche_blocks:
        pass

    ctypedef struct veche_fit_options:
        int64_t n_clusters
        const double *init
        int64_t n_init
        int64_t max_iter
        double tol
        const double *sample_weight
        uint64_t seed
        const veche_blocks *blocks

    ctypedef struct veche_fit_result:
        int64_t *labels
        void *centers
        int64_t *starts
        int64_t n_clusters
        double objective
        int64_t n_iter
        bint converged
        int64_t *sizes


cdef inline const veche_blocks *view_blocks(object capsule) except? NULL:
    if capsule is None:
        return NULL
    return <veche_blocks *>PyCapsule_GetPointer(capsule, b"veche_blocks")


# `fit` is a veche.cluster._centers.Fit, whose arrays these borrow.

cdef inline int view_fit(
    object fit, const veche_matrix *x, veche_fit_options *options, veche_fit_result *result
) except -1:
    cdef int64_t k = fit.n_clusters
    options.n_clusters = k
    options.init = doubles(fit.init, k * x.cols)
    options.n_init = fit.n_init
    options.max_iter = fit.max_iter
    options.tol = fit.tol
    options.sample_weight = doubles(fit.sample_weight, x.rows)
    options.seed = fit.seed
    options.blocks = view_blocks(fit.blocks)
    k = min(k, x.rows)  # C refuses more
    result.labels = integers_out(fit.labels, x.rows)
    result.centers = reals_out(fit.centers, k * x.cols, x.dtype)
    result.starts = integers_out(fit.starts, k)
    result.sizes = integers_out(fit.sizes, k)
    return 0


cdef inline int record_fit(object fit, const veche_fit_result *result) except -1:
    fit.record(result.n_clusters, result.objective, result.n_iter, result.converged)
    return 0
