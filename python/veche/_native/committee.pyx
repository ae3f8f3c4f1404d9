from cpython.buffer cimport PyBUF_RECORDS_RO, PyBuffer_Release, PyObject_GetBuffer
from cpython.mem cimport PyMem_Calloc, PyMem_Free
from libc.stdint cimport int64_t, uint64_t

from veche._native.core cimport (
    Call, doubles, doubles_out, integers, integers_out, start, veche_context, veche_status
)


cdef extern from "veche/committee.h" nogil:
    ctypedef struct veche_member:
        const void *labels
        int label_size
        int64_t stride
        const double *memberships
        int64_t n_clusters

    ctypedef struct veche_committee:
        const veche_member *members
        int64_t n_members
        int64_t n_rows
        const double *weights

    ctypedef struct veche_consensus_options:
        int method
        int64_t n_clusters
        int64_t n_init
        int64_t max_iter
        uint64_t seed
        int functional
        int step
        bint weigh_clusters

    ctypedef struct veche_consensus_result:
        int64_t *labels
        double *support
        int64_t *runner_up
        double *stability
        double *agreement
        double *linkage
        int method
        int64_t n_clusters
        double objective
        int64_t n_iter
        bint converged

    veche_status veche_consensus(
        veche_context *, const veche_committee *, const veche_consensus_options *,
        veche_consensus_result *
    )
    veche_status veche_vote_shares(
        veche_context *, const veche_committee *, const int64_t *, int64_t, double *
    )
    veche_status veche_align(veche_context *, const int64_t *, const int64_t *, int64_t, int64_t *)


cdef class Committee:
    """Borrows its members: vectors of signed integers, or contiguous float64 matrices."""

    cdef veche_committee view
    cdef object borrowed

    def __cinit__(self, list members, weights):
        cdef veche_member *views = <veche_member *>PyMem_Calloc(len(members), sizeof(veche_member))
        cdef Py_buffer labels
        if views == NULL:
            raise MemoryError
        self.borrowed = members, weights
        self.view.members = views
        self.view.n_members = len(members)
        self.view.n_rows = len(members[0])
        self.view.weights = doubles(weights, len(members))
        for t in range(self.view.n_members):
            if members[t].ndim == 2:
                views[t].n_clusters = members[t].shape[1]
                views[t].memberships = doubles(members[t], self.view.n_rows * views[t].n_clusters)
                continue
            PyObject_GetBuffer(members[t], &labels, PyBUF_RECORDS_RO)
            views[t].labels = labels.buf
            views[t].label_size = labels.itemsize
            views[t].stride = labels.strides[0] // labels.itemsize
            PyBuffer_Release(&labels)

    def __dealloc__(self):
        PyMem_Free(<void *>self.view.members)

    def consensus(
        self, veche_consensus_options options, labels, support, runner_up, stability, agreement,
        linkage, n_threads, progress
    ):
        cdef Call call = start(n_threads, progress)
        cdef int64_t n = self.view.n_rows
        cdef veche_consensus_result result
        result.labels = integers_out(labels, n)
        result.support = doubles_out(support, n)
        result.runner_up = integers_out(runner_up, n)
        result.stability = doubles_out(stability, n)
        result.agreement = doubles_out(agreement, self.view.n_members)
        result.linkage = doubles_out(linkage, 4 * (n - 1))
        with nogil:
            status = veche_consensus(&call.context, &self.view, &options, &result)
        call.finish(status)
        return result.method, result.n_clusters, result.objective, result.n_iter, result.converged

    def vote_shares(self, labels, int64_t n_clusters, shares, n_threads):
        cdef Call call = start(n_threads, None)
        cdef const int64_t *c_labels = integers(labels, self.view.n_rows)
        cdef double *c_shares = doubles_out(shares, self.view.n_rows * n_clusters)
        with nogil:
            status = veche_vote_shares(&call.context, &self.view, c_labels, n_clusters, c_shares)
        call.finish(status)


def align(labels, reference, aligned):
    cdef Call call = start(None, None)
    cdef int64_t n = len(labels)
    cdef const int64_t *c_labels = integers(labels, n)
    cdef const int64_t *c_reference = integers(reference, n)
    cdef int64_t *c_aligned = integers_out(aligned, n)
    with nogil:
        status = veche_align(&call.context, c_labels, c_reference, n, c_aligned)
    call.finish(status)
