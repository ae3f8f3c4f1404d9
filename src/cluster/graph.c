#include "cluster/graph.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "core/duplicates.h"
#include "core/sort.h"
#include "distance/nearest.h"
#include "hierarchy/spanning_tree.h"
#include "hierarchy/tree.h"

/* These keep the products of two weights, or of two distances, within range. */
static const double LEAST_WEIGHT = 1e-100, GREATEST_DISTANCE = 1e100;

veche_graph_options veche_default_graph_options(int64_t n_clusters) {
    return (veche_graph_options){.n_clusters = n_clusters, .gamma = 3};
}

static bool make_space(veche_call *call, const veche_matrix *x, const veche_graph_options *options,
                       veche_space *space) {
    veche_extent extent;
    veche_matrix scaled;
    if (!veche_check_matrix(call, x, "X", VECHE_ALLOW_GAPS, &extent) ||
        !veche_check_n_clusters(call, options->n_clusters, x->rows) ||
        !veche_check_weights(call, options->sample_weight, x->rows, "sample_weight"))
        return false;
    if (options->n_neighbors < 0)
        return veche_invalid(call, "n_neighbors is %" PRId64 ", below 0", options->n_neighbors);
    const veche_metric *metric = options->metric;
    const double scale = metric && metric->reference ? 1 : veche_safe_scale(extent, x->dtype);
    return veche_convert(call, x, x->dtype, scale, &scaled) &&
           veche_make_space(call, (veche_space_request){&scaled, "X", .metric = metric}, space);
}

static bool label_weightless(veche_call *call, const veche_matrix *x, const int64_t *rows,
                             int64_t count, veche_graph *graph) {
    veche_space space = graph->nodes;
    void *distances = veche_alloc(call, count, veche_dtype_size(x->dtype));
    int64_t *nearest = veche_alloc(call, count, sizeof *nearest);
    if (!nearest || !veche_take_rows(call, x, rows, count, &space.queries) ||
        !veche_find_neighbors(call, &space, (veche_neighbors){1, false, distances, nearest}))
        return false;
    for (int64_t i = 0; i < count; i++)
        graph->node_of_row[rows[i]] = nearest[i];
    return true;
}

/* Copies of a row would be all of each other's neighbors, and cut themselves off. */
static bool find_nodes(veche_call *call, const veche_space *space, const double *sample_weight,
                       veche_graph *graph) {
    const veche_matrix *x = &space->targets;
    int64_t *rows = veche_alloc(call, x->rows, sizeof *rows); /* the weightless ones last */
    double *given = veche_alloc(call, sample_weight ? x->rows : 0, sizeof *given);
    int64_t count = 0, end = x->rows;
    graph->node_of_row = veche_alloc(call, x->rows, sizeof(int64_t));
    if (!graph->node_of_row)
        return false;
    for (int64_t i = 0; i < x->rows; i++)
        rows[!sample_weight || sample_weight[i] > 0 ? count++ : --end] = i;
    for (int64_t i = 0; sample_weight && i < count; i++)
        given[i] = sample_weight[rows[i]];
    veche_matrix weighty = *x;
    veche_distinct distinct;
    if ((count < x->rows && !veche_take_rows(call, x, rows, count, &weighty)) ||
        !veche_merge_duplicates(call, &weighty, sample_weight ? given : NULL, &distinct))
        return false;
    graph->nodes = *space;
    graph->nodes.queries = graph->nodes.targets = distinct.x;
    graph->n = distinct.x.rows;
    double *weights = graph->weights = distinct.weights;
    for (int64_t i = 0; i < count; i++)
        graph->node_of_row[rows[i]] = distinct.group[i];
    for (int64_t i = 0; i < graph->n; i++)
        graph->heaviest = fmax(graph->heaviest, weights[i]);
    for (int64_t i = 0; i < graph->n; i++)
        weights[i] = fmax(weights[i] / graph->heaviest, LEAST_WEIGHT);
    return count == x->rows || label_weightless(call, x, rows + count, x->rows - count, graph);
}

static bool find_neighbors(veche_call *call, veche_graph *graph) {
    const int64_t n = graph->n, m = graph->m, size = veche_product(n, m);
    const veche_dtype dtype = graph->nodes.targets.dtype;
    veche_fits(call, 32 * (double)size, "use fewer neighbors");
    graph->neighbors = veche_alloc(call, size, sizeof(int64_t));
    double *distances = graph->distances = veche_alloc(call, size, sizeof *distances);
    double *farthest = veche_alloc(call, n, sizeof *farthest);
    void *found = veche_alloc(call, size, veche_dtype_size(dtype));
    if (!found || m == 0)
        return found != NULL;
    veche_stage(call, 0, 0.8);
    if (!veche_find_neighbors(call, &graph->nodes,
                              (veche_neighbors){m, true, found, graph->neighbors}))
        return false;
    veche_stage(call, 0.8, 0.8);
    for (int64_t i = 0; i < n; i++)
        farthest[i] = veche_get(found, dtype, i * m + m - 1);
    const double median = veche_select(farthest, n, n / 2), unit = median > 0 ? median : 1;
    for (int64_t i = 0; i < n && veche_poll_at(call, i); i++)
        for (int64_t at = i * m; at < (i + 1) * m; at++) {
            const double distance = veche_get(found, dtype, at) / unit;
            distances[at] = distance < GREATEST_DISTANCE ? distance : GREATEST_DISTANCE;
        }
    veche_free(call, found);
    return veche_poll(call, 0);
}

bool veche_make_graph(veche_call *call, const veche_matrix *x, const veche_graph_options *options,
                      int64_t default_neighbors, veche_graph *graph) {
    veche_space space;
    *graph = (veche_graph){0};
    if (!make_space(call, x, options, &space) ||
        !find_nodes(call, &space, options->sample_weight, graph))
        return false;
    const int64_t half_a_cluster = veche_ceil_div(graph->n, 2 * options->n_clusters);
    const int64_t usual = veche_min(default_neighbors, half_a_cluster);
    graph->m = veche_min(options->n_neighbors ? options->n_neighbors : usual, graph->n - 1);
    return find_neighbors(call, graph);
}

bool veche_unite_lowest(veche_call *call, veche_merge *merges, int64_t count, int64_t n_kept,
                        veche_sets sets) {
    if (!veche_sort_merges(call, merges, count))
        return false;
    for (int64_t i = 0; i < n_kept; i++)
        veche_unite(sets, merges[i].a, merges[i].b);
    return true;
}

/* Single linkage of the pieces. A merge costs its gap times the weight of its lighter side, so that
 * neither a stray clump nor a crack in a long cluster uses up a cluster. */
static bool join_pieces(veche_call *call, veche_graph *graph, int64_t wanted) {
    const int64_t n = graph->n;
    veche_merge *tree = veche_alloc(call, n - 1, sizeof *tree);
    veche_merge *bridges = veche_alloc(call, graph->n_pieces - 1, sizeof *bridges);
    double *weight = veche_alloc_zeroed(call, n, sizeof *weight);
    veche_sets joined;
    if (!weight || !veche_make_sets(call, n, &joined) ||
        !veche_spanning_tree(call, &graph->nodes, tree) || !veche_sort_edges(call, tree, n - 1))
        return false;
    memcpy(joined.parent, graph->pieces.parent, (size_t)n * sizeof *joined.parent);
    for (int64_t i = 0; i < n; i++)
        weight[veche_find_root(joined, i)] += graph->weights[i];
    int64_t count = 0;
    for (int64_t i = 0; i < n - 1; i++) {
        const veche_merge edge = tree[i];
        const int64_t a = veche_find_root(joined, edge.a), b = veche_find_root(joined, edge.b);
        if (a == b)
            continue;
        bridges[count++] = (veche_merge){edge.a, edge.b, edge.height * fmin(weight[a], weight[b])};
        weight[veche_join_roots(joined, a, b)] = weight[a] + weight[b];
    }
    return veche_unite_lowest(call, bridges, count, graph->n_pieces - wanted, graph->pieces);
}

bool veche_link_graph(veche_call *call, veche_graph *graph, int64_t m, int64_t most_pieces) {
    const int64_t n = graph->n;
    m = veche_min(m, graph->m);
    if (!veche_make_sets(call, n, &graph->pieces))
        return false;
    for (int64_t i = 0; i < n; i++) {
        for (int64_t j = 0; j < m; j++) {
            graph->neighbors[i * m + j] = graph->neighbors[i * graph->m + j];
            graph->distances[i * m + j] = graph->distances[i * graph->m + j];
            veche_unite(graph->pieces, i, graph->neighbors[i * m + j]);
        }
        if (!veche_poll_at(call, i))
            return false;
    }
    graph->m = m;
    for (int64_t i = 0; i < n; i++)
        graph->n_pieces += veche_find_root(graph->pieces, i) == i;
    return veche_group_rows(call, graph->neighbors, n * m, n, &graph->arrivals) &&
           veche_poll(call, 0) &&
           (graph->n_pieces <= most_pieces || join_pieces(call, graph, most_pieces));
}
