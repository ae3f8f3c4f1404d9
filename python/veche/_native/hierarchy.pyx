from libc.math cimport sqrt
from libc.stdint cimport int64_t

from veche._native.core cimport (
    Call, doubles, doubles_out, integers_out, start, veche_context, veche_status, view_matrix
)
from veche._native.metric cimport MetricView, view_metric
from veche._native.objects cimport (
    VECHE_OBJECT_CONDENSED, VECHE_OBJECT_ROWS, veche_objects, view_objects
)

import numpy as np


cdef extern from "veche/hierarchy.h" nogil:
    ctypedef enum veche_linkage_method:
        pass

    ctypedef struct veche_linkage_options:
        veche_linkage_method method
        double beta
        const double *sample_weight

    veche_status veche_linkage(
        veche_context *, const veche_objects *, const veche_linkage_options *, double *
    )
    veche_status veche_divisive(veche_context *, const veche_objects *, double *)
    veche_status veche_genie(veche_context *, const veche_objects *, double, double *)
    veche_status veche_order_leaves(veche_context *, const veche_objects *, double *)
    veche_status veche_check_linkage(veche_context *, const double *, int64_t)
    veche_status veche_cut(veche_context *, const double *, int64_t, int64_t, int64_t *)
    veche_status veche_cut_at_height(veche_context *, const double *, int64_t, double, int64_t *)


cdef object ndarray = np.ndarray, empty = np.empty


cdef link(Call call, const veche_objects *source, int method, double beta, weights, int64_t n):
    cdef veche_linkage_options options = veche_linkage_options(
        <veche_linkage_method>method, beta, doubles(weights, n)
    )
    Z = empty((n - 1, 4))
    cdef double *tree = doubles_out(Z, -1)
    with nogil:
        status = veche_linkage(&call.context, source, &options, tree)
    call.finish(status)
    return Z


def linkage(objects, int method, double beta, sample_weight, n_threads, progress):
    cdef MetricView view
    cdef veche_objects source = view_objects(objects, &view)
    return link(start(n_threads, progress), &source, method, beta, sample_weight, objects.n)


def plain_linkage(y, int method, metric, double beta, n_threads, progress):
    """The linkage of an array that needs no conversion and is not square; None for other input.

    With few objects the general route would spend much of its time in Python.
    """
    cdef MetricView view
    cdef veche_objects source
    cdef int64_t n
    if type(y) is not ndarray:
        return None
    cdef bint condensed = y.ndim == 1
    if not view_matrix(y[None] if condensed else y, &source.values):
        return None
    if condensed:
        n = <int64_t>sqrt(2.0 * source.values.cols) + 1
        source.form, source.metric = VECHE_OBJECT_CONDENSED, NULL
    else:
        n = source.values.rows
        if n == 0 or n == source.values.cols:
            return None
        source.form = VECHE_OBJECT_ROWS
        source.metric = view_metric(metric, source.values.cols, &view)
    return link(start(n_threads, progress), &source, method, beta, None, n)


def divisive(objects, Z, n_threads, progress):
    cdef Call call = start(n_threads, progress)
    cdef MetricView view
    cdef veche_objects source = view_objects(objects, &view)
    cdef double *tree = doubles_out(Z, 4 * (objects.n - 1))
    with nogil:
        status = veche_divisive(&call.context, &source, tree)
    call.finish(status)


def genie(objects, double gini_threshold, Z, n_threads, progress):
    cdef Call call = start(n_threads, progress)
    cdef MetricView view
    cdef veche_objects source = view_objects(objects, &view)
    cdef double *tree = doubles_out(Z, 4 * (objects.n - 1))
    with nogil:
        status = veche_genie(&call.context, &source, gini_threshold, tree)
    call.finish(status)


def order_leaves(objects, Z, n_threads, progress):
    cdef Call call = start(n_threads, progress)
    cdef MetricView view
    cdef veche_objects source = view_objects(objects, &view)
    cdef double *tree = doubles_out(Z, 4 * (objects.n - 1))
    with nogil:
        status = veche_order_leaves(&call.context, &source, tree)
    call.finish(status)


def check(Z):
    cdef Call call = start(None, None)
    cdef int64_t n = len(Z) + 1
    cdef const double *tree = doubles(Z, 4 * (n - 1))
    with nogil:
        status = veche_check_linkage(&call.context, tree, n)
    call.finish(status)


def cut(Z, int64_t n_clusters, labels):
    cdef Call call = start(None, None)
    cdef int64_t n = len(Z) + 1
    cdef const double *tree = doubles(Z, 4 * (n - 1))
    cdef int64_t *out = integers_out(labels, n)
    with nogil:
        status = veche_cut(&call.context, tree, n, n_clusters, out)
    call.finish(status)


def cut_at_height(Z, double height, labels):
    cdef Call call = start(None, None)
    cdef int64_t n = len(Z) + 1
    cdef const double *tree = doubles(Z, 4 * (n - 1))
    cdef int64_t *out = integers_out(labels, n)
    with nogil:
        status = veche_cut_at_height(&call.context, tree, n, height, out)
    call.finish(status)
