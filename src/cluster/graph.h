/* The nearest-neighbor graph of the distinct rows. A search for m neighbors, and O(nm) memory. */
#ifndef VECHE_CLUSTER_GRAPH_H
#define VECHE_CLUSTER_GRAPH_H

#include "core/labels.h"
#include "core/sets.h"
#include "distance/space.h"
#include "hierarchy/merge.h"
#include "veche/graph.h"

typedef struct {
    int64_t n, m; /* nodes, and neighbors of each; m is 0 for a single node */
    veche_space nodes;
    int64_t *node_of_row;
    double *weights; /* above 0, and relative to the heaviest */
    double heaviest;
    int64_t *neighbors; /* n x m, nearest first */
    double *distances;  /* n x m, in units of the median distance to neighbor m */

    /* Set by veche_link_graph. */
    veche_groups arrivals; /* per node, the places in `neighbors` that name it */
    veche_sets pieces;
    int64_t n_pieces; /* before any were joined */
} veche_graph;

/* No local scale is taken to be less than this, so near copies do not make a density infinite. */
#define VECHE_LEAST_SCALE 1e-3

/* For serial loops over the nodes; false once the call is cancelled. */
static inline bool veche_poll_at(veche_call *call, int64_t node) {
    return node % 1024 != 0 || veche_poll(call, 0);
}

/* Checks the input, and finds the nodes and their neighbors. */
bool veche_make_graph(veche_call *call, const veche_matrix *x, const veche_graph_options *options,
                      int64_t default_neighbors, veche_graph *graph);

/* Keeps at most m neighbors, makes the links two-way, and finds the connected pieces, which it
 * joins if there are more than `most_pieces`. */
bool veche_link_graph(veche_call *call, veche_graph *graph, int64_t m, int64_t most_pieces);

/* A node's links are those that it made and those made to it, so a mutual link appears twice. */
static inline int64_t veche_link_count(const veche_graph *graph, int64_t node) {
    return graph->m + graph->arrivals.starts[node + 1] - graph->arrivals.starts[node];
}

typedef struct {
    int64_t node;
    double distance;
} veche_link;

static inline veche_link veche_link_of(const veche_graph *graph, int64_t node, int64_t which) {
    const int64_t m = graph->m;
    if (which < m)
        return (veche_link){graph->neighbors[node * m + which], graph->distances[node * m + which]};
    const int64_t place = graph->arrivals.rows[graph->arrivals.starts[node] + which - m];
    return (veche_link){place / m, graph->distances[place]};
}

/* Sorts the merges, and makes the `n_kept` lowest. */
bool veche_unite_lowest(veche_call *call, veche_merge *merges, int64_t count, int64_t n_kept,
                        veche_sets sets);

#endif
