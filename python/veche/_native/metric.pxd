from libc.stdint cimport int64_t

from veche._native.core cimport borrow, doubles, matrix, veche_matrix


cdef extern from "veche/distance.h" nogil:
    ctypedef enum veche_metric_kind:
        pass

    ctypedef struct veche_metric:
        veche_metric_kind kind
        double p
        const double *weights
        const double *variances
        const double *inverse_covariance
        const void *categorical
        const veche_matrix *reference


ctypedef struct MetricView:
    veche_metric metric
    veche_matrix reference


cdef inline const veche_metric *view_metric(object metric, int64_t d, MetricView *view) except NULL:
    """Borrow a `veche.distance._metric.Metric` for rows of d columns, using `view` as storage."""
    kind, p, weights, variances, inverse_covariance, categorical, reference = metric.parameters
    view.metric.kind = <veche_metric_kind><int>kind
    view.metric.p = p
    view.metric.weights = doubles(weights, d)
    view.metric.variances = doubles(variances, d)
    view.metric.inverse_covariance = doubles(inverse_covariance, d * d)
    view.metric.categorical = borrow(categorical, b"?", d, 0)
    view.metric.reference = NULL
    if reference is not None:
        view.reference = matrix(reference)
        view.metric.reference = &view.reference
    return &view.metric
