from libc.stdint cimport int64_t

from veche._native.core cimport Call, integers, start, veche_context, veche_status

ctypedef veche_status (*Comparison)(
    veche_context *, const int64_t *, const int64_t *, int64_t, double *
) noexcept nogil


cdef extern from "veche/validity.h" nogil:
    veche_status veche_adjusted_rand(
        veche_context *, const int64_t *, const int64_t *, int64_t, double *
    )
    veche_status veche_normalized_mutual_info(
        veche_context *, const int64_t *, const int64_t *, int64_t, double *
    )


cdef object compare(Comparison index, a, b):
    cdef Call call = start(None, None)
    cdef int64_t n = len(a)
    cdef const int64_t *c_a = integers(a, n)
    cdef const int64_t *c_b = integers(b, n)
    cdef double score = 0
    with nogil:
        status = index(&call.context, c_a, c_b, n, &score)
    call.finish(status)
    return score


def adjusted_rand(a, b):
    return compare(veche_adjusted_rand, a, b)


def normalized_mutual_info(a, b):
    return compare(veche_normalized_mutual_info, a, b)
