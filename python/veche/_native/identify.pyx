from cpython.mem cimport PyMem_Calloc, PyMem_Free
from libc.stdint cimport int64_t

from veche._native.core cimport (
    VECHE_FLOAT64,
    Call,
    borrow,
    doubles,
    doubles_out,
    integers,
    integers_out,
    matrix,
    start,
    veche_context,
    veche_matrix,
    veche_status,
    view_matrix,
)
from veche._native.fit cimport veche_blocks, view_blocks
from cpython.buffer cimport (
    PyBUF_C_CONTIGUOUS, PyBUF_FORMAT, PyBUF_WRITABLE, PyBuffer_Release, PyObject_GetBuffer
)

import numpy as np

cdef object empty = np.empty, ndarray = np.ndarray


cdef extern from "veche/identify.h" nogil:
    ctypedef bint c_bool "bool"

    ctypedef struct veche_lstsq_options:
        c_bool is_complex
        const double *weights
        double ridge
        double rcond

    ctypedef struct veche_lstsq_result:
        double *coef
        double *residual
        int64_t *rank
        double *condition

    ctypedef struct veche_lstsq_stream:
        int64_t n_terms
        int64_t n_targets
        c_bool is_complex
        int64_t n_rows
        double *state

    ctypedef struct veche_polynomials:
        int64_t n_clusters
        int64_t n_terms
        int64_t n_inputs
        int64_t n_outputs
        c_bool is_complex
        const int64_t *exponents
        double *shift
        double *scale
        double *coef

    ctypedef struct veche_polynomial_report:
        int64_t *n_rows
        c_bool *is_global
        int64_t *rank
        double *condition
        double *residual
        double *bounds
        double *null_space

    ctypedef struct veche_equation:
        veche_polynomials polynomials
        const int64_t *columns
        const int64_t *lags
        const int64_t *targets
        const double *mean
        const double *spread
        const double *centers
        const double *bounds

    ctypedef struct veche_steps:
        int64_t n_steps
        int64_t n_variables
        const double *past
        double *now
        int64_t *clusters
        int64_t *flags

    veche_status veche_lstsq(
        veche_context *, const veche_matrix *, const veche_matrix *, int64_t,
        const veche_lstsq_options *, const veche_lstsq_result *
    )
    veche_status veche_pinv(veche_context *, const veche_matrix *, int64_t, bint, double, double *)
    int64_t veche_lstsq_stream_size(const veche_lstsq_stream *)
    veche_status veche_lstsq_add(
        veche_context *, const veche_matrix *, const veche_matrix *, const double *,
        veche_lstsq_stream *
    )
    veche_status veche_lstsq_merge(
        veche_context *, const veche_lstsq_stream *, veche_lstsq_stream *
    )
    veche_status veche_lstsq_solve(
        veche_context *, const veche_lstsq_stream *, double, double, const veche_lstsq_result *
    )
    veche_status veche_polynomials_fit(
        veche_context *, const veche_matrix *, const veche_matrix *, const int64_t *,
        const double *, double, const veche_polynomials *, const veche_polynomial_report *
    )
    veche_status veche_polynomials_fit_blocks(
        veche_context *, const veche_blocks *, double, const veche_polynomials *,
        const veche_polynomial_report *
    )
    veche_status veche_polynomials_predict(
        veche_context *, const veche_polynomials *, const veche_matrix *, const int64_t *, double *
    )
    veche_status veche_run_equations(
        veche_context *, const veche_equation *, int64_t, const veche_steps *
    )


cdef veche_lstsq_result as_result(outputs, int64_t count, int64_t cols, int64_t m) except *:
    coef, rank, condition, residual = outputs
    return veche_lstsq_result(
        doubles_out(coef, count * cols * m),
        doubles_out(residual, count * m),
        integers_out(rank, count),
        doubles_out(condition, count),
    )


cdef bint view_vector(array, veche_matrix *result) noexcept:
    """False unless the array is a contiguous, aligned vector of float64."""
    cdef Py_buffer view
    try:
        PyObject_GetBuffer(array, &view, PyBUF_C_CONTIGUOUS | PyBUF_FORMAT)
    except (BufferError, ValueError):
        return False
    cdef bint fits = view.ndim == 1 and view.format[0] == b"d"
    if fits:
        result[0] = veche_matrix(view.buf, view.shape[0], 1, VECHE_FLOAT64)
    PyBuffer_Release(&view)
    return fits


def lstsq_plain(A, b, double ridge, n_threads, progress):
    """Solve a real matrix for a vector, or return None if either needs converting."""
    cdef veche_matrix c_a, c_b
    if type(A) is not ndarray or type(b) is not ndarray:
        return None
    if not view_matrix(A, &c_a) or not view_vector(b, &c_b):
        return None
    cdef Call call = start(n_threads, progress)
    cdef veche_lstsq_options options = veche_lstsq_options(False, NULL, ridge, 0)
    cdef double residual = 0, condition = 0
    cdef int64_t rank = 0
    coef = empty(c_a.cols)
    cdef veche_lstsq_result result = veche_lstsq_result(
        doubles_out(coef, -1), &residual, &rank, &condition
    )
    with nogil:
        status = veche_lstsq(&call.context, &c_a, &c_b, 1, &options, &result)
    call.finish(status)
    return coef, rank, condition, residual


def lstsq(
    A, B, int64_t n_problems, bint is_complex, weights, double ridge, double rcond, outputs,
    n_threads, progress
):
    cdef Call call = start(n_threads, progress)
    cdef veche_matrix a = matrix(A), b = matrix(B)
    cdef veche_lstsq_options options = veche_lstsq_options(
        is_complex, doubles(weights, a.rows), ridge, rcond
    )
    cdef veche_lstsq_result result = as_result(outputs, n_problems, a.cols, b.cols >> is_complex)
    with nogil:
        status = veche_lstsq(&call.context, &a, &b, n_problems, &options, &result)
    call.finish(status)


def pinv(A, int64_t n_problems, bint is_complex, double rcond, inverse, n_threads, progress):
    cdef Call call = start(n_threads, progress)
    cdef veche_matrix a = matrix(A)
    cdef double *out = doubles_out(inverse, a.rows * a.cols)
    with nogil:
        status = veche_pinv(&call.context, &a, n_problems, is_complex, rcond, out)
    call.finish(status)


def stream_size(int64_t n_terms, int64_t n_targets, bint is_complex):
    cdef veche_lstsq_stream stream = veche_lstsq_stream(n_terms, n_targets, is_complex, 0, NULL)
    return veche_lstsq_stream_size(&stream)


cdef veche_lstsq_stream as_stream(fields) except *:
    n_terms, n_targets, is_complex, n_rows, state = fields
    cdef double *c_state = doubles_out(state, stream_size(n_terms, n_targets, is_complex))
    return veche_lstsq_stream(n_terms, n_targets, is_complex, n_rows, c_state)


def add(fields, A, B, weights, n_threads):
    cdef Call call = start(n_threads, None)
    cdef veche_lstsq_stream stream = as_stream(fields)
    cdef veche_matrix a = matrix(A), b = matrix(B)
    cdef const double *c_weights = doubles(weights, a.rows)
    with nogil:
        status = veche_lstsq_add(&call.context, &a, &b, c_weights, &stream)
    call.finish(status)


def merge(fields, other_fields):
    cdef Call call = start(None, None)
    cdef veche_lstsq_stream stream = as_stream(fields), other = as_stream(other_fields)
    with nogil:
        status = veche_lstsq_merge(&call.context, &other, &stream)
    call.finish(status)


def solve(fields, double ridge, double rcond, outputs):
    cdef Call call = start(None, None)
    cdef veche_lstsq_stream stream = as_stream(fields)
    cdef int64_t cols = stream.n_terms * (2 if stream.is_complex else 1)
    cdef veche_lstsq_result result = as_result(outputs, 1, cols, stream.n_targets)
    with nogil:
        status = veche_lstsq_solve(&call.context, &stream, ridge, rcond, &result)
    call.finish(status)


cdef veche_polynomials as_model(arrays) except *:
    exponents, shift, scale, coef = arrays
    cdef int64_t k = len(scale), t = exponents.shape[0], q = exponents.shape[1]
    cdef int64_t parts = 2 if shift.shape[1] > q else 1, m = coef.shape[2] // parts
    return veche_polynomials(
        k, t, q, m, parts == 2,
        integers(exponents, t * q),
        <double *>doubles(shift, k * q * parts),
        <double *>doubles(scale, k * q),
        <double *>doubles(coef, k * t * m * parts),
    )


cdef veche_polynomial_report as_report(arrays, veche_polynomials model) except *:
    cdef int64_t k = model.n_clusters, n_unknowns = model.n_terms * (2 if model.is_complex else 1)
    n_rows, is_global, rank, condition, residual, bounds, null_space = arrays
    return veche_polynomial_report(
        integers_out(n_rows, k),
        <c_bool *>borrow(is_global, b"?", k, PyBUF_WRITABLE),
        integers_out(rank, k),
        doubles_out(condition, k),
        doubles_out(residual, k * model.n_outputs),
        doubles_out(bounds, k * 2 * bounds.shape[2]),
        doubles_out(null_space, -1 if model.n_inputs == 0 else k * n_unknowns * n_unknowns),
    )


def fit(arrays, figures, X, Y, labels, weights, double ridge, n_threads, progress):
    cdef Call call = start(n_threads, progress)
    cdef veche_polynomials model = as_model(arrays)
    cdef veche_polynomial_report report = as_report(figures, model)
    cdef veche_matrix x = matrix(X), y = matrix(Y)
    cdef const int64_t *c_labels = integers(labels, x.rows)
    cdef const double *c_weights = doubles(weights, x.rows)
    with nogil:
        status = veche_polynomials_fit(
            &call.context, &x, &y, c_labels, c_weights, ridge, &model, &report
        )
    call.finish(status)


def fit_blocks(arrays, figures, blocks, double ridge, progress):
    cdef Call call = start(None, progress)
    cdef veche_polynomials model = as_model(arrays)
    cdef veche_polynomial_report report = as_report(figures, model)
    cdef const veche_blocks *c_blocks = view_blocks(blocks)
    with nogil:
        status = veche_polynomials_fit_blocks(&call.context, c_blocks, ridge, &model, &report)
    call.finish(status)


def predict(arrays, X, labels, values, n_threads):
    cdef Call call = start(n_threads, None)
    cdef veche_polynomials model = as_model(arrays)
    cdef veche_matrix x = matrix(X)
    cdef const int64_t *c_labels = integers(labels, x.rows)
    cdef double *y = doubles_out(values, x.rows * model.n_outputs * (2 if model.is_complex else 1))
    with nogil:
        status = veche_polynomials_predict(&call.context, &model, &x, c_labels, y)
    call.finish(status)


cdef veche_equation as_equation(arrays) except *:
    polynomials, columns, lags, targets, mean, spread, centers, bounds = arrays
    cdef veche_polynomials model = as_model(polynomials)
    cdef int64_t q = model.n_inputs, width = q * (2 if model.is_complex else 1)
    return veche_equation(
        model,
        integers(columns, q),
        integers(lags, q),
        integers(targets, model.n_outputs),
        doubles(mean, width),
        doubles(spread, q),
        doubles(centers, model.n_clusters * width),
        doubles(bounds, model.n_clusters * 2 * width),
    )


def run(list equations, past, now, clusters, flags):
    cdef Call call = start(None, None)
    cdef int64_t count = len(equations), n = clusters.shape[0], cols = clusters.shape[1]
    cdef int64_t size = n * cols * (2 if as_equation(equations[0]).polynomials.is_complex else 1)
    cdef veche_steps steps = veche_steps(
        n, cols, doubles(past, size), doubles_out(now, size),
        integers_out(clusters, n * cols), integers_out(flags, n),
    )
    cdef veche_equation *c_equations = <veche_equation *>PyMem_Calloc(count, sizeof(veche_equation))
    if c_equations == NULL:
        raise MemoryError
    try:
        for i in range(count):
            c_equations[i] = as_equation(equations[i])
        with nogil:
            status = veche_run_equations(&call.context, c_equations, count, &steps)
    finally:
        PyMem_Free(c_equations)
    call.finish(status)
