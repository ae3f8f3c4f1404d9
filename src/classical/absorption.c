/* Mutual absorption: each row has a ball that reaches its m-th neighbor, and two rows are linked
 * when each lies in the other's ball. Clusters are the connected components.
 *
 * Links only appear as m grows, so one search for neighbors serves every m. After that search,
 * O(n m) time and memory.
 */
#include <math.h>
#include <string.h>

#include "classical/rows.h"
#include "core/labels.h"
#include "core/sets.h"
#include "core/sort.h"
#include "distance/nearest.h"
#include "veche/classical.h"

enum { MOST_DEFAULT_NEIGHBORS = 30, ROOM_FOR_TIES = 32 };

typedef struct {
    veche_call *call;
    veche_space space; /* of the distinct rows */
    veche_neighbors neighbors;
    veche_sets sets;
    int64_t n, n_sets;
    double *keys; /* these three are scratch, with an item per row */
    int64_t *order, *roots;
} graph;

veche_absorption_options veche_default_absorption_options(int64_t n_clusters) {
    return (veche_absorption_options){.n_clusters = n_clusters};
}

/* The distance from a row to its m-th neighbor, counting from 1. */
static double radius(const graph *g, int64_t row, int64_t m) {
    return veche_get(g->neighbors.distances, g->space.targets.dtype, row * g->neighbors.k + m - 1);
}

static bool list_neighbors(graph *g, int64_t count) {
    count = veche_min(count, g->n - 1);
    const int64_t size = veche_product(g->n, count);
    veche_free(g->call, g->neighbors.distances);
    veche_free(g->call, g->neighbors.indices);
    if (!veche_fits(g->call, 16 * (double)size, "lower n_neighbors"))
        return false;
    g->neighbors = (veche_neighbors){
        count, true, veche_alloc(g->call, size, veche_dtype_size(g->space.targets.dtype)),
        veche_alloc(g->call, size, sizeof(int64_t))};
    return g->neighbors.indices && veche_find_neighbors(g->call, &g->space, g->neighbors);
}

/* A ball also holds the rows that tie with its m-th neighbor. */
static bool list_balls(graph *g, int64_t m) {
    if (!list_neighbors(g, m + 1))
        return false;
    for (int64_t i = 0; g->neighbors.k < g->n - 1 && i < g->n; i++)
        if (radius(g, i, m) == radius(g, i, m + 1))
            return list_neighbors(g, m + ROOM_FOR_TIES);
    return true;
}

/* Adds the links that are new at m, shortest first, for as long as over k sets remain. Such a link
 * lies on the rim of a ball that has just grown. */
static bool add_links(graph *g, int64_t m, int64_t k) {
    for (int64_t i = 0; i < g->n; i++)
        g->keys[i] = radius(g, i, m);
    if (!veche_argsort(g->call, g->keys, g->n, g->order))
        return false;
    for (int64_t at = 0; at < g->n; at++) {
        const int64_t i = g->order[at];
        if (m > 1 && radius(g, i, m - 1) == g->keys[i])
            continue;
        for (int64_t p = m; p <= g->neighbors.k && radius(g, i, p) == g->keys[i]; p++) {
            const int64_t j = g->neighbors.indices[i * g->neighbors.k + p - 1];
            const int64_t a = veche_find_root(g->sets, i), b = veche_find_root(g->sets, j);
            if (g->keys[i] <= g->keys[j] && a != b && g->n_sets > k) {
                veche_join_roots(g->sets, a, b);
                g->n_sets--;
            }
        }
    }
    return true;
}

/* Labels the rows of the k largest sets, and the others -1, if the smallest of those sets has at
 * least *smallest rows. Returns whether it did. */
static bool label_largest(graph *g, int64_t k, int64_t *smallest, int64_t *labels) {
    for (int64_t i = 0, count = 0; i < g->n; i++)
        if (g->sets.parent[i] < 0) {
            g->roots[count] = i;
            g->keys[count++] = -(double)veche_set_size(g->sets, i);
        }
    if (!veche_argsort(g->call, g->keys, g->n_sets, g->order) ||
        -g->keys[g->order[k - 1]] < (double)*smallest)
        return false;
    *smallest = (int64_t)-g->keys[g->order[k - 1]];
    for (int64_t c = 0; c < g->n_sets; c++)
        labels[g->roots[g->order[c]]] = c < k ? c : -1;
    for (int64_t i = 0; i < g->n; i++)
        labels[i] = labels[veche_find_root(g->sets, i)];
    return true;
}

/* Each unlabeled row takes the label of the nearest labeled one. */
static bool absorb_rest(graph *g, int64_t *labels) {
    int64_t *kept = g->order, *rest = g->roots, n_kept = 0, n_rest = 0;
    for (int64_t i = 0; i < g->n; i++)
        *(labels[i] >= 0 ? &kept[n_kept++] : &rest[n_rest++]) = i;
    if (n_rest == 0)
        return true;
    veche_space space = g->space;
    const veche_neighbors nearest = {1, false, g->keys, g->neighbors.indices};
    if (!veche_take_rows(g->call, &g->space.targets, kept, n_kept, &space.targets) ||
        !veche_take_rows(g->call, &g->space.targets, rest, n_rest, &space.queries) ||
        !veche_find_neighbors(g->call, &space, nearest))
        return false;
    for (int64_t i = 0; i < n_rest; i++)
        labels[rest[i]] = labels[kept[nearest.indices[i]]];
    return true;
}

/* With a count k, the m is taken at which the k-th largest set is largest. */
static bool connect(graph *g, int64_t most, int64_t k, int64_t *labels,
                    veche_absorption_result *result) {
    veche_stage(g->call, 0, 0.9);
    if (!list_balls(g, most))
        return false;
    veche_stage(g->call, 0.9, 1);
    int64_t smallest = 0;
    for (int64_t m = 1; m <= most && g->n_sets > k; m++) {
        if (!add_links(g, m, k))
            return false;
        const int64_t count = k ? k : g->n_sets;
        if ((k || m == most) && label_largest(g, count, &smallest, labels))
            *result = (veche_absorption_result){count, m};
        if (!veche_poll(g->call, (double)m / (double)most))
            return false;
    }
    return absorb_rest(g, labels);
}

static bool fit(veche_call *call, const veche_matrix *x, const veche_absorption_options *options,
                int64_t *labels, veche_absorption_result *result) {
    graph g = {.call = call};
    veche_distinct distinct;
    const veche_space_request request = {x, "X", .metric = options->metric};
    if (!veche_make_space(call, request, &g.space) ||
        (options->n_clusters != 0 && !veche_check_n_clusters(call, options->n_clusters, x->rows)) ||
        !veche_merge_duplicates(call, &g.space.targets, NULL, &distinct))
        return false;
    if (options->n_neighbors < 0)
        return veche_invalid(call, "n_neighbors is negative; pass 0 for the default");
    g.space.queries = g.space.targets = distinct.x;
    g.n = g.n_sets = distinct.x.rows;
    g.keys = veche_alloc(call, g.n, sizeof *g.keys);
    g.order = veche_alloc(call, g.n, sizeof *g.order);
    g.roots = veche_alloc(call, g.n, sizeof *g.roots);
    int64_t *distinct_labels = veche_alloc(call, g.n, sizeof *distinct_labels);
    if (!veche_make_sets(call, g.n, &g.sets))
        return false;
    for (int64_t i = 0; i < g.n; i++)
        distinct_labels[i] = i;
    *result = (veche_absorption_result){g.n, 0};

    const int64_t usual = veche_min(MOST_DEFAULT_NEIGHBORS, llround(sqrt((double)g.n)));
    const int64_t m = veche_min(options->n_neighbors ? options->n_neighbors : usual, g.n - 1);
    if (g.n > veche_max(options->n_clusters, 1) &&
        !connect(&g, m, options->n_clusters, distinct_labels, result))
        return false;
    for (int64_t i = 0; i < x->rows; i++)
        labels[i] = distinct_labels[distinct.group[i]];
    veche_renumber(labels, x->rows, result->n_clusters, g.order);
    return true;
}

veche_status veche_mutual_absorption(veche_context *context, const veche_matrix *x,
                                     const veche_absorption_options *options, int64_t *labels,
                                     veche_absorption_result *result) {
    veche_call call = veche_begin(context);
    if (veche_check_outputs(&call, options, labels, result))
        fit(&call, x, options, labels, result);
    return veche_end(&call);
}
