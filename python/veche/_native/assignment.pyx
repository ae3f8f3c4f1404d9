"""A small problem takes less time than a Python call, so the public function is compiled."""

from cpython.buffer cimport (
    PyBUF_STRIDES, PyBUF_WRITABLE, PyBuffer_IsContiguous, PyBuffer_Release, PyObject_GetBuffer
)
from libc.stdint cimport int64_t

from veche._native.core cimport Call, start, veche_context, veche_status

import numpy as np

from veche._inputs import FLOAT64, as_array, as_cells, as_reals, may_be_rounded


cdef extern from "veche/assignment.h" nogil:
    ctypedef struct veche_costs:
        const void *data
        int64_t n_problems
        int64_t rows
        int64_t cols
        bint is_integer

    veche_status veche_linear_sum_assignment(
        veche_context *, const veche_costs *, bint, int64_t *, int64_t *
    )


cdef object ndarray = np.ndarray, empty = np.empty
cdef object float64 = FLOAT64, int64 = np.dtype(np.int64)


cdef bint view_costs(cost, veche_costs *costs, int *ndim) except -1:
    """False unless this is a contiguous, aligned array of float64 or int64."""
    cdef Py_buffer view
    if type(cost) is not ndarray:
        return False
    dtype = cost.dtype
    if dtype is not float64 and dtype is not int64:
        return False
    PyObject_GetBuffer(cost, &view, PyBUF_STRIDES)
    cdef bint fits = PyBuffer_IsContiguous(&view, b"C") and <size_t>view.buf % 8 == 0
    ndim[0] = view.ndim
    if 2 <= view.ndim <= 3:
        costs[0] = veche_costs(
            view.buf,
            view.shape[0] if view.ndim == 3 else 1,
            view.shape[view.ndim - 2],
            view.shape[view.ndim - 1],
            dtype is int64,
        )
    PyBuffer_Release(&view)
    return fits


cdef int64_t *memory_of(array) except? NULL:
    cdef Py_buffer view
    PyObject_GetBuffer(array, &view, PyBUF_WRITABLE)
    PyBuffer_Release(&view)
    return <int64_t *>view.buf


cdef object lowered_integers(cells):
    """Return Python integers less their least, if uint64 can hold that, and otherwise `cells`."""
    if cells.size == 0 or not all([hasattr(cell, "__index__") for cell in cells.flat]):
        return cells
    whole = np.frompyfunc(int, 1, 1)(np.atleast_1d(cells))
    whole -= whole.min()
    return whole.astype(np.uint64).reshape(cells.shape) if whole.max() >> 64 == 0 else cells


cdef object as_costs(values):
    """Return contiguous int64 for integers, and otherwise float64."""
    if type(values) is ndarray and values.dtype.char in "fdbhil":  # no range to lose
        return values.astype(float64 if values.dtype.kind == "f" else int64, "C")
    cost = as_array(values, "cost_matrix")
    if cost.dtype.kind == "O" or (not isinstance(values, ndarray) and may_be_rounded(cost)):
        cost = lowered_integers(as_cells(values))
    if cost.dtype.kind not in "iu" or (hasattr(values, "filled") and values.mask.any()):
        return as_reals(values, "cost_matrix", float64).view(float64)
    if cost.dtype.kind == "u" and cost.dtype.itemsize == 8:
        cost = cost ^ np.uint64(1 << 63)  # lowers every cost alike, into the range of int64
    return np.require(cost, int64, ["C", "A"]).view(int64)


def linear_sum_assignment(cost_matrix, bint maximize=False, *, n_threads=None, progress=None):
    """Pair rows with columns, each at most once, at the least total cost.

    Parameters
    ----------
    cost_matrix : array-like of shape (n, m) or (n_problems, n, m)
        The cost of each pair. ``inf`` (``-inf`` when maximizing) forbids a pair. Integers are
        solved exactly if they differ by less than 2**64. A 3-D array is a batch of problems.
    maximize : bool, default False
        Seek the greatest total instead.
    n_threads : int, optional
        The threads that share a batch. By default, every CPU that the process may use.
    progress : bool or callable, optional
        True shows a bar; a callable receives the share of the work done.

    Returns
    -------
    rows, cols : ndarray of shape (min(n, m),) or (n_problems, min(n, m))
        The pairs, in rising order of row.

    Raises
    ------
    ValueError
        If a cost is NaN or masked, or if every assignment has a forbidden pair.

    Examples
    --------
    >>> linear_sum_assignment([[4, 1, 3], [2, 0, 5], [3, 2, 2]])
    (array([0, 1, 2]), array([1, 0, 2]))
    """
    cdef Call call = start(n_threads, progress)
    cdef veche_costs costs
    cdef int ndim = 0
    cost = cost_matrix
    if not view_costs(cost, &costs, &ndim):
        cost = as_costs(cost)
        view_costs(cost, &costs, &ndim)
    if not 2 <= ndim <= 3:
        raise ValueError(
            f"cost_matrix must be a matrix (2-D) or a batch of them (3-D), not {ndim}-D"
        )

    cdef object shape = min(costs.rows, costs.cols)
    rows = empty((costs.n_problems, shape) if ndim == 3 else shape, int64)
    cols = empty((costs.n_problems, shape) if ndim == 3 else shape, int64)
    cdef int64_t *c_rows = memory_of(rows)
    cdef int64_t *c_cols = memory_of(cols)
    if costs.n_problems * costs.rows * costs.cols < 1000:  # not worth releasing the GIL
        status = veche_linear_sum_assignment(&call.context, &costs, maximize, c_rows, c_cols)
    else:
        with nogil:
            status = veche_linear_sum_assignment(&call.context, &costs, maximize, c_rows, c_cols)
    call.finish(status)
    return rows, cols
