from libc.stdint cimport int64_t

from veche._native.core cimport (
    Call, integers_out, matrix, reals_out, start, veche_context, veche_matrix, veche_status
)
from veche._native.metric cimport MetricView, veche_metric, view_metric


cdef extern from "veche/exact.h" nogil:
    ctypedef enum veche_exact_objective:
        pass

    ctypedef enum veche_exact_algorithm:
        pass

    ctypedef struct veche_exact_options:
        veche_exact_objective objective
        veche_exact_algorithm algorithm
        const veche_metric *metric
        double budget

    ctypedef struct veche_exact_result:
        int64_t n_clusters
        double objective
        double lower_bound
        bint optimal

    veche_exact_options veche_default_exact_options(int64_t)
    veche_status veche_exact(
        veche_context *, const veche_matrix *, const veche_exact_options *, int64_t *, void *,
        veche_exact_result *
    )


def exact(
    X, metric, int64_t k, int objective, int algorithm, double budget, labels, centers, n_threads,
    progress
):
    cdef Call call = start(n_threads, progress)
    cdef veche_matrix x = matrix(X)
    cdef MetricView view
    cdef veche_exact_options options = veche_default_exact_options(k)
    options.objective = <veche_exact_objective>objective
    options.algorithm = <veche_exact_algorithm>algorithm
    options.metric = view_metric(metric, x.cols, &view)
    options.budget = budget
    cdef int64_t *c_labels = integers_out(labels, x.rows)
    cdef void *c_centers = reals_out(centers, min(k, x.rows) * x.cols, x.dtype)
    cdef veche_exact_result result
    with nogil:
        status = veche_exact(&call.context, &x, &options, c_labels, c_centers, &result)
    call.finish(status)
    return result.n_clusters, result.objective, result.lower_bound, result.optimal
