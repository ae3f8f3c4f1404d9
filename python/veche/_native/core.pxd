from cpython.buffer cimport (
    PyBUF_C_CONTIGUOUS, PyBUF_FORMAT, PyBUF_WRITABLE, PyBuffer_Release, PyObject_GetBuffer
)
from libc.stdint cimport int64_t


cdef extern from "veche/core.h" nogil:
    ctypedef enum veche_status:
        VECHE_OK
        VECHE_OUT_OF_MEMORY

    ctypedef enum veche_dtype:
        VECHE_FLOAT64
        VECHE_FLOAT32

    ctypedef struct veche_matrix:
        const void *data
        int64_t rows
        int64_t cols
        veche_dtype dtype

    ctypedef struct veche_context:
        int n_threads
        int (*progress)(void *, double) noexcept nogil
        void *progress_data
        char message[320]


cdef class Call:
    cdef veche_context context
    cdef object progress
    cdef object interruption
    cdef int finish(self, veche_status status) except -1


cdef Call start(object n_threads, object progress)


# These borrow a contiguous NumPy array's memory, so the caller must keep the array alive. They
# cost a fraction of what a typed memoryview does. None gives NULL, and a `count` other than -1 is
# the number of items that the array must have.

cdef inline void *borrow(object array, bytes formats, int64_t count, int flags) except? NULL:
    cdef Py_buffer view
    if array is None:
        return NULL
    PyObject_GetBuffer(array, &view, PyBUF_C_CONTIGUOUS | PyBUF_FORMAT | flags)
    cdef const char *allowed = formats
    while allowed[0] and allowed[0] != view.format[0]:
        allowed += 1
    cdef bint fits = allowed[0] != 0 and (count == -1 or view.len == count * view.itemsize)
    PyBuffer_Release(&view)
    if not fits:
        raise TypeError(f"an array of {array.size} {array.dtype} is not what the C library takes")
    return view.buf


cdef inline const double *doubles(object array, int64_t count) except? NULL:
    return <const double *>borrow(array, b"d", count, 0)


cdef inline double *doubles_out(object array, int64_t count) except? NULL:
    return <double *>borrow(array, b"d", count, PyBUF_WRITABLE)


cdef inline const int64_t *integers(object array, int64_t count) except? NULL:
    return <const int64_t *>borrow(array, b"lq" if sizeof(long) == 8 else b"q", count, 0)


cdef inline int64_t *integers_out(object array, int64_t count) except? NULL:
    return <int64_t *>borrow(array, b"lq" if sizeof(long) == 8 else b"q", count, PyBUF_WRITABLE)


cdef inline void *reals_out(object array, int64_t count, veche_dtype dtype) except? NULL:
    return borrow(array, b"f" if dtype == VECHE_FLOAT32 else b"d", count, PyBUF_WRITABLE)


cdef inline bint view_matrix(object array, veche_matrix *result) noexcept:
    """False unless the array is a contiguous, aligned matrix of float64 or float32."""
    cdef Py_buffer view
    try:
        PyObject_GetBuffer(array, &view, PyBUF_C_CONTIGUOUS | PyBUF_FORMAT)
    except (BufferError, ValueError):
        return False
    cdef char kind = view.format[0]
    cdef bint fits = view.ndim == 2 and (kind == b"d" or kind == b"f")
    if fits:
        result.data, result.rows, result.cols = view.buf, view.shape[0], view.shape[1]
        result.dtype = VECHE_FLOAT32 if kind == b"f" else VECHE_FLOAT64
    PyBuffer_Release(&view)
    return fits


cdef inline veche_matrix matrix(object array) except *:
    cdef veche_matrix result
    if not view_matrix(array, &result):
        raise TypeError("the C library takes contiguous 2-D arrays of float64 or float32")
    return result
