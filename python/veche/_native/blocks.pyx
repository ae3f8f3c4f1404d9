from cpython.pycapsule cimport PyCapsule_New
from libc.stdint cimport int64_t
from libc.string cimport memcpy

from veche._native.core cimport (
    Call, doubles, doubles_out, integers, matrix, start, VECHE_FLOAT64, veche_context,
    veche_matrix, veche_status
)

import numpy as np


cdef extern from "veche/blocks.h" nogil:
    ctypedef int (*veche_ask_fn)(void *, const double *, int64_t, double *, int64_t) noexcept

    ctypedef struct veche_blocks:
        veche_ask_fn ask
        void *data

    ctypedef struct veche_table_block:
        int64_t first_row
        veche_matrix x
        veche_matrix y
        const int64_t *labels

    veche_status veche_answer(
        veche_context *, const double *, int64_t, const veche_table_block *, double *, int64_t
    )
    veche_status veche_merge_replies(
        veche_context *, const double *, int64_t, const double *, double *, int64_t
    )


cdef class Asker:
    """Lends C a veche_blocks, as a capsule, within a `with` block. It raises what `ask` raised."""

    cdef veche_blocks blocks
    cdef object ask
    cdef object error

    def __init__(self, ask):
        self.ask = ask
        self.blocks = veche_blocks(<veche_ask_fn>relay, <void *>self)

    def __enter__(self):
        return PyCapsule_New(&self.blocks, b"veche_blocks", NULL)

    def __exit__(self, kind, value, traceback):
        error, self.error = self.error, None
        if error is not None:
            raise error from None


cdef int relay(
    void *data, const double *request, int64_t request_size, double *reply, int64_t reply_size
) noexcept with gil:
    cdef Asker asker = <Asker>data
    try:
        numbers = np.empty(request_size)
        memcpy(doubles_out(numbers, request_size), request, request_size * sizeof(double))
        merged = asker.ask(numbers, reply_size)
        memcpy(reply, doubles(merged, reply_size), reply_size * sizeof(double))
    except BaseException as error:
        asker.error = error
        return 1
    return 0


def answer(request, int64_t first_row, X, Y, labels, reply):
    cdef Call call = start(1, None)
    cdef veche_matrix x = matrix(X), y = veche_matrix(NULL, 0, 0, VECHE_FLOAT64)
    if Y is not None:
        y = matrix(Y)
    cdef veche_table_block block = veche_table_block(first_row, x, y, integers(labels, x.rows))
    cdef int64_t request_size = len(request), size = len(reply)
    cdef const double *c_request = doubles(request, request_size)
    cdef double *c_reply = doubles_out(reply, size)
    with nogil:
        status = veche_answer(&call.context, c_request, request_size, &block, c_reply, size)
    call.finish(status)


def merge(request, later, reply):
    cdef Call call = start(1, None)
    cdef int64_t request_size = len(request), size = len(reply)
    cdef const double *c_request = doubles(request, request_size)
    cdef const double *c_later = doubles(later, size)
    cdef double *c_reply = doubles_out(reply, size)
    with nogil:
        status = veche_merge_replies(&call.context, c_request, request_size, c_later, c_reply, size)
    call.finish(status)
