from libc.stdint cimport int64_t

from veche._native.core cimport (
    Call, doubles, doubles_out, integers_out, start, veche_context, veche_status
)
from veche._native.metric cimport MetricView
from veche._native.objects cimport veche_objects, view_objects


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


def linkage(objects, int method, double beta, sample_weight, Z, n_threads, progress):
    cdef Call call = start(n_threads, progress)
    cdef MetricView view
    cdef veche_objects source = view_objects(objects, &view)
    cdef veche_linkage_options options
    options.method = <veche_linkage_method>method
    options.beta = beta
    options.sample_weight = doubles(sample_weight, objects.n)
    cdef double *tree = doubles_out(Z, 4 * (objects.n - 1))
    with nogil:
        status = veche_linkage(&call.context, &source, &options, tree)
    call.finish(status)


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
