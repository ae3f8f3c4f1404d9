/* Density peaks on a neighbor graph, in O(nm) time and memory after the search for neighbors.
 *
 * Nodes are visited from the densest down. Each climbs to its densest neighbor or starts a peak, as
 * in the mode seeking of Chazal, Guibas, Oudot and Skraba (2013). Where two groups meet they merge,
 * and the merge has a mass: the lesser of their sums of log density above the meeting point. The
 * climbs and merges span each piece of the graph; undoing the heaviest leaves the clusters.
 */
#include <math.h>

#include "cluster/graph.h"
#include "core/sort.h"
#include "hierarchy/tree.h"

enum { DENSITY_NEIGHBORS = 30, LINKED_NEIGHBORS = 10 };

typedef struct {
    double depth;          /* minus the log density, per dimension */
    int64_t rank;          /* 0 for the densest */
    int64_t peak;          /* where its climb ends */
    double weight, depths; /* at the root of a group: the sums of weight and of weight * depth */
} node;

typedef struct {
    node *nodes;
    int64_t *order;
    veche_sets groups;
    veche_merge *steps; /* the climbs from the front, and the merges from the back */
    int64_t n_steps, n_climbs, n_merges;
} landscape;

static bool rank_by_density(veche_call *call, const veche_graph *graph, landscape *land) {
    const int64_t n = graph->n, m = graph->m;
    double *depths = veche_alloc(call, n, sizeof *depths);
    land->order = veche_alloc(call, n, sizeof(int64_t));
    land->nodes = veche_alloc(call, n, sizeof(node));
    if (!land->nodes)
        return false;
    for (int64_t i = 0; i < n; i++) {
        double squares = 0, weight = graph->weights[i];
        for (int64_t at = i * m; at < (i + 1) * m; at++) {
            squares += graph->distances[at] * graph->distances[at];
            weight += graph->weights[graph->neighbors[at]];
        }
        const double radius = fmax(sqrt(squares / (double)veche_max(m, 1)), VECHE_LEAST_SCALE);
        depths[i] = log(radius) - log(weight) / (double)graph->nodes.targets.cols;
        if (!veche_poll_at(call, i))
            return false;
    }
    if (!veche_argsort(call, depths, n, land->order))
        return false;
    for (int64_t rank = 0; rank < n; rank++) {
        const int64_t i = land->order[rank];
        land->nodes[i] =
            (node){depths[i], rank, i, graph->weights[i], graph->weights[i] * depths[i]};
    }
    return true;
}

static int64_t join_groups(landscape *land, int64_t a, int64_t b) {
    const int64_t root = veche_join_roots(land->groups, a, b);
    land->nodes[root].weight = land->nodes[a].weight + land->nodes[b].weight;
    land->nodes[root].depths = land->nodes[a].depths + land->nodes[b].depths;
    return root;
}

static double mass_above(const node *group, double depth) {
    return fmax(group->weight * depth - group->depths, 0);
}

static void visit(const veche_graph *graph, landscape *land, int64_t i) {
    node *nodes = land->nodes;
    const int64_t n_links = veche_link_count(graph, i);
    veche_link up = {i, 0};
    for (int64_t which = 0; which < n_links; which++) {
        const veche_link link = veche_link_of(graph, i, which);
        up = nodes[link.node].rank < nodes[up.node].rank ? link : up;
    }
    if (up.node == i)
        return;
    nodes[i].peak = nodes[up.node].peak;
    land->steps[land->n_climbs++] = (veche_merge){i, up.node, up.distance};
    int64_t root = join_groups(land, veche_find_root(land->groups, up.node), i);
    for (int64_t which = 0; which < n_links; which++) {
        const int64_t j = veche_link_of(graph, i, which).node;
        const int64_t other =
            nodes[j].rank < nodes[i].rank ? veche_find_root(land->groups, j) : root;
        if (other == root)
            continue;
        const double mass = fmin(mass_above(&nodes[root], nodes[i].depth),
                                 mass_above(&nodes[other], nodes[i].depth));
        land->steps[land->n_steps - ++land->n_merges] = (veche_merge){i, j, mass};
        root = join_groups(land, root, other);
    }
}

/* Climbs are undone only if the peaks are too few. They get negative heights, below every mass, in
 * order of their length times the weight of the lighter side within their peak's basin. */
static bool weigh_climbs(veche_call *call, const veche_graph *graph, const landscape *land) {
    double *below = veche_alloc(call, graph->n, sizeof *below);
    if (!below)
        return false;
    for (int64_t i = 0; i < graph->n; i++)
        below[i] = graph->weights[i];
    for (int64_t s = land->n_climbs - 1; s >= 0; s--)
        below[land->steps[s].b] += below[land->steps[s].a];
    for (veche_merge *climb = land->steps; climb < land->steps + land->n_climbs; climb++) {
        const double rest = below[land->nodes[climb->a].peak] - below[climb->a];
        climb->height = -1 / (climb->height * fmin(below[climb->a], rest));
    }
    return true;
}

static bool report_masses(veche_call *call, const veche_graph *graph, const landscape *land,
                          double *masses) {
    const int64_t count = land->n_merges;
    veche_merge *merges = land->steps + land->n_climbs;
    if (!veche_sort_merges(call, merges, count))
        return false;
    for (int64_t i = 1; i < graph->n_pieces; i++)
        *masses++ = INFINITY;
    for (int64_t i = count - 1; i >= 0; i--)
        *masses++ = merges[i].height * graph->heaviest;
    return true;
}

static bool density_peaks(veche_call *call, const veche_matrix *x,
                          const veche_graph_options *options, veche_peaks_result *result) {
    veche_graph graph;
    landscape land = {0};
    if (!veche_check_pointer(call, options, "options") ||
        !veche_check_pointer(call, result, "result") ||
        !veche_check_pointer(call, result->labels, "labels") ||
        !veche_make_graph(call, x, options, DENSITY_NEIGHBORS, &graph) ||
        !rank_by_density(call, &graph, &land) ||
        !veche_link_graph(call, &graph, LINKED_NEIGHBORS, options->n_clusters))
        return false;
    land.n_steps = graph.n - graph.n_pieces;
    land.steps = veche_alloc(call, land.n_steps, sizeof(veche_merge));
    if (!land.steps || !veche_make_sets(call, graph.n, &land.groups))
        return false;
    for (int64_t rank = 0; rank < graph.n; rank++) {
        visit(&graph, &land, land.order[rank]);
        if (!veche_poll_at(call, rank))
            return false;
    }
    if (result->masses && !report_masses(call, &graph, &land, result->masses))
        return false;

    veche_sets clusters = graph.pieces;
    const int64_t n_kept = veche_max(graph.n - options->n_clusters, 0);
    if (graph.n_pieces < options->n_clusters &&
        !(weigh_climbs(call, &graph, &land) && veche_poll(call, 0) &&
          veche_make_sets(call, graph.n, &clusters) &&
          veche_unite_lowest(call, land.steps, land.n_steps, n_kept, clusters)))
        return false;
    for (int64_t i = 0; i < x->rows; i++)
        result->labels[i] = veche_find_root(clusters, graph.node_of_row[i]);
    result->n_clusters = veche_renumber(result->labels, x->rows, graph.n, land.order);
    result->n_peaks = graph.n - land.n_climbs;
    return true;
}

veche_status veche_density_peaks(veche_context *context, const veche_matrix *x,
                                 const veche_graph_options *options, veche_peaks_result *result) {
    veche_call call = veche_begin(context);
    density_peaks(&call, x, options, result);
    return veche_end(&call);
}
