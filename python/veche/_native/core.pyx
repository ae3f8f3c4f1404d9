"""The context of a call: threads, progress, Ctrl-C, and statuses as exceptions."""

cimport cython
from cpython.buffer cimport PyBUF_STRIDES
from cpython.exc cimport PyErr_CheckSignals
from cpython.number cimport PyIndex_Check


cdef extern from "veche/core.h" nogil:
    ctypedef struct veche_column_view:
        const void *data
        int64_t step

    const char *veche_version()
    const char *veche_cpu_name()
    int veche_default_threads()
    veche_status veche_check_memory(veche_context *, double, const char *)
    veche_status veche_join_columns(
        veche_context *, const veche_column_view *, int64_t, int64_t, veche_dtype, void *
    )


@cython.final
@cython.no_gc
cdef class Call:
    cdef int finish(self, veche_status status) except -1:
        if self.interruption is not None:
            interruption, self.interruption = self.interruption, None
            raise interruption
        if status != VECHE_OK:
            kind = MemoryError if status == VECHE_OUT_OF_MEMORY else ValueError
            raise kind(self.context.message.decode())
        if self.progress is not None:
            self.progress(1.0)
        return 0


cdef int poll(void *data, double fraction) noexcept with gil:
    cdef Call call = <Call>data
    try:
        PyErr_CheckSignals()
        if call.progress is not None:
            call.progress(fraction)
    except BaseException as interruption:
        call.interruption = interruption
        return 1
    return 0


cdef Call start(object n_threads, object progress):
    cdef Call call = Call.__new__(Call)
    if n_threads is not None:
        if not PyIndex_Check(n_threads):
            raise TypeError(f"n_threads must be a whole number or None, not {n_threads!r}")
        if n_threads < 1 and n_threads != -1:
            raise ValueError(f"n_threads is {n_threads}; pass at least 1, or None for every CPU")
        call.context.n_threads = max(0, min(n_threads, 1 << 16))
    if progress is not None and progress is not False:
        from veche._progress import as_callback
        call.progress = as_callback(progress)
    call.context.progress = <int (*)(void *, double) noexcept nogil>poll
    call.context.progress_data = <void *>call
    return call


def version():
    return veche_version().decode()


def cpu_name():
    return veche_cpu_name().decode()


def default_threads():
    return veche_default_threads()


def check_memory(double n_bytes, str remedy):
    cdef Call call = start(None, None)
    encoded = remedy.encode()
    call.finish(veche_check_memory(&call.context, n_bytes, encoded))


def join_columns(list columns, out):
    cdef Call call = start(None, None)
    cdef veche_matrix x = matrix(out)
    cdef void *result = reals_out(out, x.rows * len(columns), x.dtype)
    cdef bytearray room = bytearray(len(columns) * sizeof(veche_column_view))
    cdef veche_column_view *views = <veche_column_view *><char *>room
    cdef Py_buffer view
    if x.rows * x.cols == 0:
        return
    dtype, shape = out.dtype, (x.rows,)
    for j in range(x.cols):
        if columns[j].dtype != dtype or columns[j].shape != shape:
            raise TypeError(f"column {j} is not an array of {x.rows} {dtype}")
        PyObject_GetBuffer(columns[j], &view, PyBUF_STRIDES)
        views[j] = veche_column_view(view.buf, view.strides[0])
        PyBuffer_Release(&view)
    with nogil:
        status = veche_join_columns(&call.context, views, x.rows, x.cols, x.dtype, result)
    call.finish(status)
