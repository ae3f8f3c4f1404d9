from libc.stdint cimport int32_t, int64_t

from veche._native.core cimport (
    Call, borrow, doubles, doubles_out, integers, integers_out, matrix, start, veche_context,
    veche_matrix, veche_status
)


cdef extern from "veche/latent.h" nogil:
    ctypedef struct veche_categories:
        const int32_t *codes
        int64_t n_columns
        const int64_t *n_levels

    ctypedef struct veche_latent_options:
        int64_t n_clusters
        bint tied
        const double *floors
        const int64_t *starts
        int64_t n_starts
        const double *priors
        int64_t max_iter
        double tol

    ctypedef struct veche_latent_result:
        int64_t *labels
        double *means
        double *covariances
        double *level_shares
        double log_likelihood
        double entropy

    veche_status veche_latent_classes(
        veche_context *, const veche_matrix *, const veche_categories *,
        const veche_latent_options *, veche_latent_result *
    )


def fit(rows, starts, priors, bint tied, max_iter, tol, labels, classes, n_threads):
    cdef Call call = start(n_threads, None)
    cdef veche_matrix x = matrix(rows.numbers)
    cdef int64_t n = x.rows, d = x.cols, k = len(classes.means), q = len(rows.n_levels)
    cdef veche_categories categories = veche_categories(
        <const int32_t *>borrow(rows.codes, b"i", n * q, 0), q, integers(rows.n_levels, q)
    )
    cdef veche_latent_options options = veche_latent_options(
        k, tied, doubles(rows.floors, d), integers(starts, len(starts) * n), len(starts),
        doubles(priors, n * k), max_iter, tol
    )
    cdef veche_latent_result result = veche_latent_result(
        integers_out(labels, n), doubles_out(classes.means, k * d),
        doubles_out(classes.covariances, k * d * d),
        doubles_out(classes.level_shares, k * rows.n_levels.sum()), 0, 0
    )
    with nogil:
        status = veche_latent_classes(&call.context, &x, &categories, &options, &result)
    call.finish(status)
    return result.log_likelihood, result.entropy
