/* The affinities of spectral clustering, scaled locally after Zelnik-Manor and Perona (2004), in
 * O(nm) time and memory after the search for neighbors. */
#include <math.h>

#include "cluster/graph.h"

/* Keeps a far outlier attached to its neighbors. */
static const double LEAST_AFFINITY = 1e-8;

/* Breadth-first order keeps neighbors close in memory, and its levels show the eigensolver whether
 * the graph is thin. `order` is also the queue. */
static bool number_nodes(veche_call *call, const veche_graph *graph, int64_t *order,
                         int64_t *number, veche_affinities *out) {
    for (int64_t i = 0; i < graph->n; i++)
        number[i] = -1;
    int64_t count = 0;
    for (int64_t first = 0; first < graph->n; first++) {
        if (number[first] >= 0)
            continue;
        out->level[count] = 0;
        number[first] = count;
        order[count++] = first;
        for (int64_t at = number[first]; at < count; at++) {
            for (int64_t which = 0; which < veche_link_count(graph, order[at]); which++) {
                const int64_t j = veche_link_of(graph, order[at], which).node;
                if (number[j] < 0) {
                    out->level[count] = out->level[at] + 1;
                    number[j] = count;
                    order[count++] = j;
                }
            }
            if (!veche_poll_at(call, at))
                return false;
        }
    }
    return true;
}

static bool fill_matrix(veche_call *call, const veche_graph *graph, double gamma,
                        const int64_t *order, const int64_t *number, veche_affinities *out) {
    const int64_t n = graph->n, m = graph->m;
    double *scales = veche_alloc(call, n, sizeof *scales);
    int64_t *last_entry = veche_alloc(call, n, sizeof *last_entry); /* of each column */
    if (!last_entry)
        return false;
    for (int64_t i = 0; i < n; i++) {
        scales[i] = fmax(graph->distances[order[i] * m + m / 2], VECHE_LEAST_SCALE);
        out->weights[i] = graph->weights[order[i]];
        last_entry[i] = -1;
    }
    int64_t count = out->starts[0] = 0;
    for (int64_t i = 0; i < n; out->starts[++i] = count) {
        for (int64_t which = 0; which < veche_link_count(graph, order[i]); which++) {
            const veche_link link = veche_link_of(graph, order[i], which);
            const int64_t j = number[link.node];
            if (last_entry[j] >= out->starts[i]) { /* a mutual link counts twice */
                out->values[last_entry[j]] *= 2;
                continue;
            }
            const double squared = link.distance * link.distance / (scales[i] * scales[j]);
            out->columns[count] = j;
            out->values[count] =
                (exp(-gamma * squared) + LEAST_AFFINITY) * (out->weights[i] * out->weights[j]);
            last_entry[j] = count++;
        }
        double degree = 0;
        for (int64_t at = out->starts[i]; at < count; at++)
            degree += out->values[at];
        out->root_degrees[i] = sqrt(degree);
        if (!veche_poll_at(call, i))
            return false;
    }
    for (int64_t i = 0; i < n; i++)
        for (int64_t at = out->starts[i]; at < out->starts[i + 1]; at++)
            out->values[at] /= out->root_degrees[i] * out->root_degrees[out->columns[at]];
    return true;
}

static bool affinities(veche_call *call, const veche_matrix *x, const veche_graph_options *options,
                       veche_affinities *out) {
    if (!out || !out->node_of_row || !out->piece || !out->level || !out->weights ||
        !out->root_degrees || !out->starts || !out->columns || !out->values)
        return veche_invalid(call, "the result, or one of its arrays, is a null pointer");
    if (!veche_check_pointer(call, options, "options"))
        return false;
    if (!(options->gamma > 0 && isfinite(options->gamma)))
        return veche_invalid(call, "gamma is %g; it must be finite and above 0", options->gamma);
    veche_graph graph;
    if (!veche_make_graph(call, x, options, VECHE_SPECTRAL_NEIGHBORS, &graph) ||
        !veche_link_graph(call, &graph, graph.m, options->n_clusters))
        return false;
    int64_t *order = veche_alloc(call, graph.n, sizeof *order);
    int64_t *number = veche_alloc(call, graph.n, sizeof *number);
    if (!number || !number_nodes(call, &graph, order, number, out) ||
        (graph.n_pieces < veche_min(options->n_clusters, graph.n) &&
         !fill_matrix(call, &graph, options->gamma, order, number, out)))
        return false;
    for (int64_t i = 0; i < x->rows; i++)
        out->node_of_row[i] = number[graph.node_of_row[i]];
    for (int64_t i = 0; i < graph.n; i++)
        out->piece[i] = veche_find_root(graph.pieces, order[i]);
    out->n_nodes = graph.n;
    out->n_pieces = veche_renumber(out->piece, graph.n, graph.n, number);
    return true;
}

veche_status veche_spectral_affinities(veche_context *context, const veche_matrix *x,
                                       const veche_graph_options *options,
                                       veche_affinities *result) {
    veche_call call = veche_begin(context);
    affinities(&call, x, options, result);
    return veche_end(&call);
}
