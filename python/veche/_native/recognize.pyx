import numpy as np

from libc.stdint cimport int64_t
from libc.string cimport memcpy

from veche._native.core cimport (
    Call, PyBUF_WRITABLE, borrow, doubles, doubles_out, integers, integers_out, matrix, start,
    veche_context, veche_matrix, veche_status
)
from veche._native.metric cimport MetricView, veche_metric, view_metric


cdef extern from "veche/recognize.h" nogil:
    ctypedef struct veche_splitting:
        int64_t cols, n_classes, n_nodes, n_spheres, n_branches, n_levels, n_errors
        void *nodes
        double *centers
        double *radii
        int64_t *classes
        void *branches

    ctypedef struct veche_splitting_options:
        int64_t max_levels
        double accuracy

    ctypedef struct veche_forest:
        int64_t n_classes, n_trees, n_nodes
        const int64_t *roots
        const void *nodes

    veche_status veche_etalons_fit(
        veche_context *, const veche_matrix *, const int64_t *, int64_t, double *, double *
    )
    veche_status veche_etalons_predict(
        veche_context *, const veche_matrix *, const veche_matrix *, const double *,
        const veche_metric *, int64_t *
    )
    veche_status veche_splitting_fit(
        veche_context *, const veche_matrix *, const int64_t *, int64_t,
        const veche_splitting_options *, veche_splitting *
    )
    void veche_splitting_free(veche_splitting *)
    veche_status veche_splitting_predict(
        veche_context *, const veche_matrix *, const veche_splitting *, bint, int64_t *
    )
    veche_status veche_forest_votes(
        veche_context *, const veche_matrix *, const veche_forest *, int64_t *
    )


cdef enum:  # the fields of the C structs
    NODE_FIELDS = 5
    BRANCH_FIELDS = 2
    TREE_FIELDS = 4


def fit_etalons(X, labels, int64_t k, n_threads):
    cdef Call call = start(n_threads, None)
    cdef veche_matrix x = matrix(X)
    cdef const int64_t *c_labels = integers(labels, x.rows)
    etalons, spreads = np.empty((k, x.cols)), np.empty(k)
    cdef double *c_etalons = doubles_out(etalons, -1)
    cdef double *c_spreads = doubles_out(spreads, -1)
    with nogil:
        status = veche_etalons_fit(&call.context, &x, c_labels, k, c_etalons, c_spreads)
    call.finish(status)
    return etalons, spreads


def nearest_etalon(X, etalons, spreads, metric, n_threads):
    cdef Call call = start(n_threads, None)
    cdef veche_matrix x = matrix(X), c_etalons = matrix(etalons)
    cdef const double *c_spreads = doubles(spreads, c_etalons.rows)
    cdef MetricView view
    cdef const veche_metric *c_metric = view_metric(metric, c_etalons.cols, &view)
    labels = np.empty(x.rows, np.int64)
    cdef int64_t *c_labels = integers_out(labels, -1)
    with nogil:
        status = veche_etalons_predict(&call.context, &x, &c_etalons, c_spreads, c_metric, c_labels)
    call.finish(status)
    return labels


cdef object copied(const void *data, shape, dtype):
    array = np.empty(shape, dtype)
    if array.size:
        memcpy(borrow(array, b"dlq", -1, PyBUF_WRITABLE), data, array.nbytes)
    return array


def fit_splitting(X, labels, int64_t k, int64_t max_levels, double accuracy, n_threads, progress):
    cdef Call call = start(n_threads, progress)
    cdef veche_matrix x = matrix(X)
    cdef const int64_t *c_labels = integers(labels, x.rows)
    cdef veche_splitting_options options = veche_splitting_options(max_levels, accuracy)
    cdef veche_splitting model
    with nogil:
        status = veche_splitting_fit(&call.context, &x, c_labels, k, &options, &model)
    try:
        call.finish(status)
        return (
            copied(model.nodes, (model.n_nodes, NODE_FIELDS), np.int64),
            copied(model.centers, (model.n_spheres, model.cols), np.float64),
            copied(model.radii, model.n_spheres, np.float64),
            copied(model.classes, model.n_spheres, np.int64),
            copied(model.branches, (model.n_branches, BRANCH_FIELDS), np.int64),
            model.n_levels,
            model.n_errors,
        )
    finally:
        veche_splitting_free(&model)


def predict_splitting(X, spheres, int64_t k, bint reject, n_threads):
    cdef Call call = start(n_threads, None)
    cdef veche_matrix x = matrix(X)
    cdef veche_splitting model
    model.n_classes, model.n_nodes = k, len(spheres.nodes)
    model.n_spheres, model.cols = spheres.centers.shape
    model.n_branches = len(spheres.branches)
    model.nodes = <void *>integers(spheres.nodes, model.n_nodes * NODE_FIELDS)
    model.centers = <double *>doubles(spheres.centers, -1)
    model.radii = <double *>doubles(spheres.radii, model.n_spheres)
    model.classes = <int64_t *>integers(spheres.classes, model.n_spheres)
    model.branches = <void *>integers(spheres.branches, model.n_branches * BRANCH_FIELDS)
    labels = np.empty(x.rows, np.int64)
    cdef int64_t *c_labels = integers_out(labels, -1)
    with nogil:
        status = veche_splitting_predict(&call.context, &x, &model, reject, c_labels)
    call.finish(status)
    return labels


def forest_votes(X, roots, nodes, int64_t k, n_threads):
    cdef Call call = start(n_threads, None)
    cdef veche_matrix x = matrix(X)
    cdef veche_forest forest
    forest.n_classes, forest.n_trees, forest.n_nodes = k, len(roots), len(nodes)
    forest.roots = integers(roots, forest.n_trees)
    forest.nodes = borrow(nodes, b"i", forest.n_nodes * TREE_FIELDS, 0)
    votes = np.empty((x.rows, k), np.int64)
    cdef int64_t *c_votes = integers_out(votes, -1)
    with nogil:
        status = veche_forest_votes(&call.context, &x, &forest, c_votes)
    call.finish(status)
    return votes
