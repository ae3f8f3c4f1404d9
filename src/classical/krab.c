/* KRAB (Zagoruiko): cuts the minimum spanning tree where an edge is long, is much longer than its
 * neighbors, and leaves parts of like size. After the tree, O(n k) time and O(n) memory.
 */
#include <float.h>
#include <math.h>

#include "classical/rows.h"
#include "core/labels.h"
#include "core/memory.h"
#include "core/sort.h"
#include "hierarchy/spanning_tree.h"
#include "veche/classical.h"

enum { ROWS_PER_POLL = 1 << 14 };

static const double SHORTEST_NEIGHBOR = 1e-3; /* as a share of the median edge */

/* A row and the edge to its parent. Children come before their parents; the root is last. */
typedef struct {
    int64_t row, parent;
    double length; /* as a share of the longest edge */
    double jump;   /* the length over that of the shortest adjacent edge */
    double merit;  /* the fourth root of its factor in the criterion, which could underflow */
    bool cut;
    int64_t below, part; /* the rows in its subtree and in its part, given the cuts so far */
} node;

typedef struct {
    node *nodes;
    int64_t n, n_cuts;
    bool lambda;
    double total_length, greatest_jump;
} tree;

veche_krab_options veche_default_krab_options(int64_t n_clusters) {
    return (veche_krab_options){.n_clusters = n_clusters, .lambda = true};
}

/* Peels the leaves. A leaf's one remaining edge is the exclusive or of all that it has not lost. */
static bool root_tree(veche_call *call, const veche_merge *edges, tree *t) {
    struct {
        int64_t degree, edges, place;
    } *rows = veche_alloc_zeroed(call, t->n, sizeof *rows);
    t->nodes = veche_alloc(call, t->n, sizeof *t->nodes);
    if (!t->nodes)
        return false;
    double longest = 0;
    for (int64_t e = 0; e < t->n - 1; e++) {
        rows[edges[e].a].degree++;
        rows[edges[e].b].degree++;
        rows[edges[e].a].edges ^= e;
        rows[edges[e].b].edges ^= e;
        longest = fmax(longest, edges[e].height);
        if (e % ROWS_PER_POLL == 0 && !veche_poll(call, 1))
            return false;
    }
    if (isinf(longest))
        return veche_invalid(call, "the distances overflow; divide X by a constant");
    int64_t count = 0;
    for (int64_t i = 1; i < t->n; i++)
        for (int64_t row = i; row != 0 && rows[row].degree == 1;) {
            const veche_merge edge = edges[rows[row].edges];
            const int64_t parent = edge.a + edge.b - row;
            rows[row].degree = 0;
            rows[row].place = count;
            rows[parent].degree--;
            rows[parent].edges ^= rows[row].edges;
            t->nodes[count++] = (node){row, parent, .length = longest ? edge.height / longest : 0};
            row = parent;
            if (count % ROWS_PER_POLL == 0 && !veche_poll(call, 1))
                return false;
        }
    rows[0].place = count;
    t->nodes[count] = (node){.cut = true};
    for (int64_t i = 0; i < count; i++)
        t->nodes[i].parent = rows[t->nodes[i].parent].place;
    return veche_poll(call, 1);
}

/* Rows at distance 0 count as one point: otherwise every edge beside a duplicate is a jump. */
static bool measure_jumps(veche_call *call, tree *t) {
    node *nodes = t->nodes;
    int64_t *point = veche_alloc(call, t->n, sizeof *point);
    double (*shortest)[2] = veche_alloc(call, t->n, sizeof *shortest); /* of a point's edges */
    double *lengths = veche_alloc(call, t->n, sizeof *lengths);
    int64_t count = 0;
    if (!lengths)
        return false;
    for (int64_t i = t->n - 1; i >= 0; i--) {
        const double length = nodes[i].length;
        point[i] = length == 0 && i < t->n - 1 ? point[nodes[i].parent] : i;
        shortest[i][0] = length > 0 ? length : INFINITY;
        shortest[i][1] = INFINITY;
        if (length > 0) {
            double *two = shortest[point[nodes[i].parent]];
            two[1] = fmin(two[1], fmax(two[0], length));
            two[0] = fmin(two[0], length);
            lengths[count++] = length;
        }
        t->total_length += length;
        if (i % ROWS_PER_POLL == 0 && !veche_poll(call, 1))
            return false;
    }
    const double least = count ? SHORTEST_NEIGHBOR * veche_select(lengths, count, count / 2) : 0;
    for (int64_t i = 0; i < t->n - 1; i++) {
        const double length = nodes[i].length;
        if (length == 0)
            continue;
        const double *here = shortest[i], *there = shortest[point[nodes[i].parent]];
        const double adjacent = fmin(here[here[0] == length], there[there[0] == length]);
        nodes[i].jump = isinf(adjacent) ? 1 : length / fmax(adjacent, fmax(least, DBL_MIN));
        t->greatest_jump = fmax(t->greatest_jump, nodes[i].jump);
    }
    return veche_poll(call, 1);
}

static void count_rows(const tree *t) {
    node *nodes = t->nodes;
    for (int64_t i = 0; i < t->n; i++)
        nodes[i].below = 1;
    for (int64_t i = 0; i < t->n; i++)
        if (!nodes[i].cut)
            nodes[nodes[i].parent].below += nodes[i].below;
    for (int64_t i = t->n - 1; i >= 0; i--)
        nodes[i].part = nodes[i].cut ? nodes[i].below : nodes[nodes[i].parent].part;
}

/* An edge's factor in the criterion. They are multiplied: in a mean, the first few cuts would hide
 * the difference between a gap and any other edge, and the sizes alone would decide the rest. */
static double merit(const tree *t, const node *edge) {
    if (t->lambda)
        return sqrt(edge->jump / t->greatest_jump) * sqrt(sqrt(edge->length));
    const double others = (t->total_length - edge->length) / fmax((double)t->n - 2, 1);
    return sqrt(sqrt(edge->jump) * sqrt(edge->length / fmax(others, DBL_EPSILON)));
}

/* False if only edges of length 0 are left. */
static bool cut_best_edge(tree *t) {
    node *best = NULL;
    double greatest = -1;
    for (node *edge = t->nodes; edge < t->nodes + t->n; edge++) {
        if (edge->cut || edge->length == 0)
            continue;
        const double below = (double)edge->below, gain = below - below * below / (double)edge->part;
        const double criterion = gain * edge->merit;
        if (criterion > greatest) {
            greatest = criterion;
            best = edge;
        }
    }
    if (!best)
        return false;
    best->cut = true;
    t->n_cuts++;
    return true;
}

static bool fit(veche_call *call, const veche_matrix *x, const veche_krab_options *options,
                int64_t *labels, veche_krab_result *result) {
    veche_space space;
    if (!veche_make_space(call, (veche_space_request){x, "X", .metric = options->metric}, &space) ||
        !veche_check_n_clusters(call, options->n_clusters, x->rows))
        return false;
    tree t = {.n = x->rows, .lambda = options->lambda};
    veche_merge *edges = veche_alloc(call, t.n, sizeof *edges);
    int64_t *new_number = veche_alloc(call, options->n_clusters, sizeof *new_number);
    veche_stage(call, 0, 0.9);
    if (!new_number || !veche_spanning_tree(call, &space, edges) || !root_tree(call, edges, &t) ||
        !measure_jumps(call, &t))
        return false;
    for (node *edge = t.nodes; edge < t.nodes + t.n; edge++)
        edge->merit = edge->length > 0 ? merit(&t, edge) : 1;
    veche_stage(call, 0.9, 1);
    do {
        count_rows(&t);
        if (!veche_poll(call, (double)t.n_cuts / (double)options->n_clusters))
            return false;
    } while (t.n_cuts + 1 < options->n_clusters && cut_best_edge(&t));

    const int64_t k = t.n_cuts + 1;
    *result = (veche_krab_result){.n_clusters = k};
    for (int64_t i = t.n - 1, count = 0; i >= 0; i--) {
        const node *at = &t.nodes[i];
        labels[at->row] = at->cut ? count++ : labels[t.nodes[at->parent].row];
        if (at->cut)
            result->objective -= 4 * log((double)k * (double)at->part / (double)t.n * at->merit);
    }
    veche_renumber(labels, t.n, k, new_number);
    return true;
}

veche_status veche_krab(veche_context *context, const veche_matrix *x,
                        const veche_krab_options *options, int64_t *labels,
                        veche_krab_result *result) {
    veche_call call = veche_begin(context);
    if (veche_check_outputs(&call, options, labels, result))
        fit(&call, x, options, labels, result);
    return veche_end(&call);
}
