from libc.stdint cimport int64_t

from veche._native.core cimport (
    Call, doubles, integers, integers_out, start, veche_context, veche_status
)

from numpy import empty, int64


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


cdef object new_array = empty
cdef object INDEX = int64(0).dtype


def solve(cost, bint is_integer, bint maximize, n_threads, progress):
    cdef Call call = start(n_threads, progress)
    cdef tuple shape = cost.shape
    cdef bint is_batch = len(shape) == 3
    cdef veche_costs costs
    costs.n_problems = shape[0] if is_batch else 1
    costs.rows = shape[is_batch]
    costs.cols = shape[is_batch + 1]
    costs.is_integer = is_integer
    if is_integer:
        costs.data = integers(cost, -1)
    else:
        costs.data = doubles(cost, -1)
    cdef object n_pairs = min(costs.rows, costs.cols)
    pairs = (shape[0], n_pairs) if is_batch else n_pairs
    rows, cols = new_array(pairs, INDEX), new_array(pairs, INDEX)
    cdef int64_t *c_rows = integers_out(rows, -1)
    cdef int64_t *c_cols = integers_out(cols, -1)
    with nogil:
        status = veche_linear_sum_assignment(&call.context, &costs, maximize, c_rows, c_cols)
    call.finish(status)
    return rows, cols
