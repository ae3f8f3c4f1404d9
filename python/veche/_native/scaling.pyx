from veche._native.core cimport (
    Call, doubles, doubles_out, matrix, reals_out, start, veche_context, veche_matrix, veche_status
)


cdef extern from "veche/scaling.h" nogil:
    ctypedef enum veche_scaling:
        pass

    veche_status veche_scaling_fit(
        veche_context *, const veche_matrix *, veche_scaling, double *, double *
    )
    veche_status veche_scaling_transform(
        veche_context *, const veche_matrix *, const double *, const double *, void *
    )
    veche_status veche_scaling_inverse(
        veche_context *, const veche_matrix *, const double *, const double *, void *
    )


def fit(X, int method, offsets, scales, n_threads):
    cdef Call call = start(n_threads, None)
    cdef veche_matrix x = matrix(X)
    cdef double *c_offsets = doubles_out(offsets, x.cols)
    cdef double *c_scales = doubles_out(scales, x.cols)
    with nogil:
        status = veche_scaling_fit(&call.context, &x, <veche_scaling>method, c_offsets, c_scales)
    call.finish(status)


def apply(X, offsets, scales, bint inverse, out, n_threads):
    cdef Call call = start(n_threads, None)
    cdef veche_matrix x = matrix(X)
    cdef const double *c_offsets = doubles(offsets, x.cols)
    cdef const double *c_scales = doubles(scales, x.cols)
    cdef void *result = reals_out(out, x.rows * x.cols, x.dtype)
    with nogil:
        if inverse:
            status = veche_scaling_inverse(&call.context, &x, c_offsets, c_scales, result)
        else:
            status = veche_scaling_transform(&call.context, &x, c_offsets, c_scales, result)
    call.finish(status)
