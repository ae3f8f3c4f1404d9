from libc.math cimport INFINITY
from libc.stdint cimport int64_t

from veche._native.core cimport (
    Call, doubles, doubles_out, integers, matrix, start, veche_context, veche_matrix, veche_status
)
from veche._native.metric cimport MetricView, veche_metric, view_metric

ctypedef veche_status (*Comparison)(
    veche_context *, const int64_t *, const int64_t *, int64_t, double *
) noexcept nogil


cdef extern from "veche/validity.h" nogil:
    ctypedef enum veche_scatter_index:
        pass

    ctypedef struct veche_dunn_extremes:
        double diameter
        double separation

    ctypedef struct veche_fuzzy_scores:
        double xie_beni
        double kwon
        double tang_sun_sun
        double silhouette

    ctypedef struct veche_fuzzy_score_options:
        const double *memberships
        double fit_m
        double m
        double alpha

    veche_status veche_silhouette_samples(
        veche_context *, const veche_matrix *, const veche_metric *, const int64_t *,
        const int64_t *, int64_t, double *
    )
    veche_status veche_silhouette_precomputed(
        veche_context *, const veche_matrix *, const int64_t *, const int64_t *, double *
    )
    veche_status veche_dunn(
        veche_context *, const veche_matrix *, const veche_metric *, const int64_t *, double *
    )
    veche_status veche_dunn_precomputed(
        veche_context *, const veche_matrix *, const int64_t *, const int64_t *,
        veche_dunn_extremes *, double *
    )
    veche_status veche_scatter(
        veche_context *, const veche_matrix *, const int64_t *, veche_scatter_index, double *
    )
    veche_status veche_score_fuzzy(
        veche_context *, const veche_matrix *, const veche_matrix *,
        const veche_fuzzy_score_options *, veche_fuzzy_scores *
    )
    veche_status veche_matched_accuracy(
        veche_context *, const int64_t *, const int64_t *, int64_t, double *
    )
    veche_status veche_adjusted_rand(
        veche_context *, const int64_t *, const int64_t *, int64_t, double *
    )
    veche_status veche_normalized_mutual_info(
        veche_context *, const int64_t *, const int64_t *, int64_t, double *
    )


def silhouette(X, metric, labels, rows, widths, n_threads, progress):
    """With no metric, X holds the distances from `rows`."""
    cdef Call call = start(n_threads, progress)
    cdef veche_matrix x = matrix(X)
    cdef MetricView view
    cdef const veche_metric *c_metric = NULL
    if metric is not None:
        c_metric = view_metric(metric, x.cols, &view)
    cdef int64_t count = len(rows) if c_metric and rows is not None else x.rows
    cdef const int64_t *c_labels = integers(labels, x.rows if c_metric else x.cols)
    cdef const int64_t *c_rows = integers(rows, count)
    cdef double *out = doubles_out(widths, count)
    with nogil:
        if c_metric:
            status = veche_silhouette_samples(
                &call.context, &x, c_metric, c_labels, c_rows, count, out
            )
        else:
            status = veche_silhouette_precomputed(&call.context, &x, c_labels, c_rows, out)
    call.finish(status)


def dunn(X, metric, labels, n_threads, progress):
    """With no metric, X holds the distances."""
    cdef Call call = start(n_threads, progress)
    cdef veche_matrix x = matrix(X)
    cdef MetricView view
    cdef const veche_metric *c_metric = NULL
    if metric is not None:
        c_metric = view_metric(metric, x.cols, &view)
    cdef const int64_t *c_labels = integers(labels, x.rows if c_metric else x.cols)
    cdef double score = 0
    with nogil:
        if c_metric:
            status = veche_dunn(&call.context, &x, c_metric, c_labels, &score)
        else:
            status = veche_dunn_precomputed(&call.context, &x, c_labels, NULL, NULL, &score)
    call.finish(status)
    return score


def dunn_by_lines(batches, labels, n_threads):
    """Each batch is some rows, and the distances from them."""
    cdef Call call = start(n_threads, None)
    cdef veche_dunn_extremes seen = veche_dunn_extremes(0, INFINITY)
    cdef veche_matrix x
    cdef const int64_t *c_labels
    cdef const int64_t *c_rows
    cdef double score = 0
    for rows, lines in batches:
        x = matrix(lines)
        c_labels, c_rows = integers(labels, x.cols), integers(rows, x.rows)
        with nogil:
            status = veche_dunn_precomputed(&call.context, &x, c_labels, c_rows, &seen, &score)
        call.finish(status)
    return score


def scatter(X, labels, int index, n_threads):
    cdef Call call = start(n_threads, None)
    cdef veche_matrix x = matrix(X)
    cdef const int64_t *c_labels = integers(labels, x.rows)
    cdef double score = 0
    with nogil:
        status = veche_scatter(&call.context, &x, c_labels, <veche_scatter_index>index, &score)
    call.finish(status)
    return score


def score_fuzzy(X, centers, memberships, double fit_m, double m, double alpha, n_threads):
    cdef Call call = start(n_threads, None)
    cdef veche_matrix x = matrix(X), c_centers = matrix(centers)
    cdef veche_fuzzy_score_options options = veche_fuzzy_score_options(
        doubles(memberships, x.rows * c_centers.rows), fit_m, m, alpha
    )
    cdef veche_fuzzy_scores scores
    with nogil:
        status = veche_score_fuzzy(&call.context, &x, &c_centers, &options, &scores)
    call.finish(status)
    return scores


cdef object compare(Comparison index, a, b):
    cdef Call call = start(None, None)
    cdef int64_t n = len(a)
    cdef const int64_t *c_a = integers(a, n)
    cdef const int64_t *c_b = integers(b, n)
    cdef double score = 0
    with nogil:
        status = index(&call.context, c_a, c_b, n, &score)
    call.finish(status)
    return score


def adjusted_rand(a, b):
    return compare(veche_adjusted_rand, a, b)


def normalized_mutual_info(a, b):
    return compare(veche_normalized_mutual_info, a, b)


def matched_accuracy(a, b):
    return compare(veche_matched_accuracy, a, b)
