from libc.stdint cimport int64_t

from veche._native.core cimport (
    Call, doubles, doubles_out, integers_out, matrix, start, veche_context, veche_matrix,
    veche_status
)
from veche._native.metric cimport MetricView, veche_metric, view_metric


cdef extern from "veche/graph.h" nogil:
    enum:
        VECHE_SPECTRAL_NEIGHBORS

    ctypedef struct veche_graph_options:
        int64_t n_neighbors
        const veche_metric *metric
        const double *sample_weight
        double gamma

    ctypedef struct veche_peaks_result:
        int64_t *labels
        double *masses
        int64_t n_clusters
        int64_t n_peaks

    ctypedef struct veche_affinities:
        int64_t *node_of_row
        int64_t *piece
        int64_t *level
        double *weights
        double *root_degrees
        int64_t *starts
        int64_t *columns
        double *values
        int64_t n_nodes
        int64_t n_pieces

    veche_graph_options veche_default_graph_options(int64_t)
    veche_status veche_density_peaks(
        veche_context *, const veche_matrix *, const veche_graph_options *, veche_peaks_result *
    )
    veche_status veche_spectral_affinities(
        veche_context *, const veche_matrix *, const veche_graph_options *, veche_affinities *
    )


SPECTRAL_NEIGHBORS = VECHE_SPECTRAL_NEIGHBORS


cdef veche_graph_options view_options(request, veche_matrix x, MetricView *view) except *:
    cdef veche_graph_options options = veche_default_graph_options(request.n_clusters)
    options.n_neighbors = request.n_neighbors
    options.metric = view_metric(request.metric, x.cols, view)
    options.sample_weight = doubles(request.sample_weight, x.rows)
    return options


def density_peaks(request, labels, masses, n_threads, progress):
    cdef Call call = start(n_threads, progress)
    cdef veche_matrix x = matrix(request.rows)
    cdef MetricView view
    cdef veche_graph_options options = view_options(request, x, &view)
    cdef veche_peaks_result result
    result.labels = integers_out(labels, x.rows)
    result.masses = doubles_out(masses, x.rows)
    with nogil:
        status = veche_density_peaks(&call.context, &x, &options, &result)
    call.finish(status)
    return result.n_clusters, result.n_peaks


def affinities(request, double gamma, graph, n_threads, progress):
    cdef Call call = start(n_threads, progress)
    cdef veche_matrix x = matrix(request.rows)
    cdef MetricView view
    cdef veche_graph_options options = view_options(request, x, &view)
    options.gamma = gamma
    cdef int64_t room = 2 * x.rows * min(request.n_neighbors or SPECTRAL_NEIGHBORS, x.rows)
    cdef veche_affinities result
    result.node_of_row = integers_out(graph.node_of_row, x.rows)
    result.piece = integers_out(graph.piece, x.rows)
    result.level = integers_out(graph.level, x.rows)
    result.weights = doubles_out(graph.weights, x.rows)
    result.root_degrees = doubles_out(graph.root_degrees, x.rows)
    result.starts = integers_out(graph.starts, x.rows + 1)
    result.columns = integers_out(graph.columns, room)
    result.values = doubles_out(graph.values, room)
    with nogil:
        status = veche_spectral_affinities(&call.context, &x, &options, &result)
    call.finish(status)
    return result.n_nodes, result.n_pieces
