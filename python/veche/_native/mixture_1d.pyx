cimport cython
from libc.stdint cimport int64_t, uint64_t
from libc.string cimport memcpy

from veche._native.core cimport (
    Call, doubles, doubles_out, integers_out, start, veche_context, veche_status
)

import numpy as np


cdef extern from "veche/mixture_1d.h" nogil:
    ctypedef enum veche_density_kind:
        VECHE_DENSITY_CUSTOM

    ctypedef enum veche_mixture_1d_method:
        pass

    ctypedef int (*veche_density_fn)(
        void *, const double *, int64_t, const double *, int64_t, double *
    ) noexcept nogil

    ctypedef struct veche_density:
        veche_density_kind kind
        int64_t n_parameters
        const double *bounds
        veche_density_fn evaluate
        void *data

    ctypedef struct veche_mixture_1d_options:
        veche_density density
        veche_mixture_1d_method method
        int64_t max_iter
        double prior
        uint64_t seed

    ctypedef struct veche_mixture_1d_result:
        double *weights
        double *parameters
        int64_t n_components
        double objective
        int64_t n_iter
        bint converged
        bint identified

    veche_status veche_mixture_1d(
        veche_context *, const double *, int64_t, int64_t, const veche_mixture_1d_options *,
        int64_t *, veche_mixture_1d_result *
    )
    veche_status veche_mixture_1d_predict(
        veche_context *, const double *, int64_t, const veche_density *,
        const veche_mixture_1d_result *, int64_t *, double *
    )


@cython.final
cdef class Density:
    """A built-in kind of density by its number, or a Python function with its bounds."""

    cdef veche_density native
    cdef object function
    cdef Call call

    def __cinit__(self, Call call, density, bounds):
        self.call = call
        self.function = density
        if bounds is None:
            self.native = veche_density(<veche_density_kind><int>density, 2, NULL, NULL, NULL)
        else:
            self.native = veche_density(
                VECHE_DENSITY_CUSTOM, len(bounds), doubles(bounds, 2 * len(bounds)),
                <veche_density_fn>evaluate, <void *>self
            )


cdef copy_of(const double *values, int64_t rows, int64_t cols):
    array = np.empty((rows, cols))
    memcpy(doubles_out(array, -1), values, rows * cols * sizeof(double))
    return array


cdef int evaluate(
    void *data, const double *parameters, int64_t k, const double *x, int64_t n, double *densities
) noexcept with gil:
    cdef Density density = <Density>data
    try:
        columns = copy_of(parameters, k, density.native.n_parameters).T[:, :, None]
        values = np.empty((k, n))
        values[:] = density.function(copy_of(x, 1, n), *columns)
        memcpy(densities, doubles(values, k * n), k * n * sizeof(double))
    except BaseException as interruption:
        density.call.interruption = interruption
        return 1
    return 0


def fit(
    x, density, bounds, int method, int64_t max_iter, double prior, uint64_t seed, labels, weights,
    parameters, n_threads, progress
):
    cdef Call call = start(n_threads, progress)
    cdef Density family = Density(call, density, bounds)
    cdef int64_t n = len(x), k = len(weights)
    cdef const double *values = doubles(x, n)
    cdef int64_t *c_labels = integers_out(labels, n)
    cdef veche_mixture_1d_options options = veche_mixture_1d_options(
        family.native, <veche_mixture_1d_method>method, max_iter, prior, seed
    )
    cdef veche_mixture_1d_result result
    result.weights = doubles_out(weights, k)
    result.parameters = doubles_out(parameters, k * family.native.n_parameters)
    with nogil:
        status = veche_mixture_1d(&call.context, values, n, k, &options, c_labels, &result)
    call.finish(status)
    return result.n_components, result.objective, result.n_iter, result.converged, result.identified


def predict(x, density, bounds, weights, parameters, labels, memberships):
    cdef Call call = start(None, None)
    cdef Density family = Density(call, density, bounds)
    cdef int64_t n = len(x), k = len(weights)
    cdef const double *values = doubles(x, n)
    cdef int64_t *c_labels = integers_out(labels, n)
    cdef double *c_memberships = doubles_out(memberships, n * k)
    cdef veche_mixture_1d_result mixture
    mixture.weights = <double *>doubles(weights, k)
    mixture.parameters = <double *>doubles(parameters, k * family.native.n_parameters)
    mixture.n_components = k
    with nogil:
        status = veche_mixture_1d_predict(
            &call.context, values, n, &family.native, &mixture, c_labels, c_memberships
        )
    call.finish(status)
