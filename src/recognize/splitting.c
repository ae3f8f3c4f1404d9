/* Fitting splitting etalons, a level at a time. A level takes O(nkd) time, and there is a float64
 * copy of float32 rows.
 *
 * The method as taught never ends if one overlap holds all of a node's rows, as with XOR. Such a
 * node parts its rows between two that are far apart, so that every child is smaller than its
 * parent. A large node does so at the median, and as soon as an overlap holds nearly all its rows:
 * overlapping classes would otherwise shed a few rows a level, in O(n^2) time.
 */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "core/labels.h"
#include "core/matrix.h"
#include "core/memory.h"
#include "core/sort.h"
#include "core/team.h"
#include "recognize/classes.h"
#include "recognize/spheres.h"

enum { LARGE_NODE = 1000, LEAST_SHED = 8 /* a large node must shed one row in so many */ };
enum { CELLS_PER_POLL = 1 << 16 };

static const double LARGEST_VALUE = 1e280; /* no sum of differences overflows */

/* A node's rows are order[begin], ..., order[end - 1], sorted by class. */
typedef struct {
    int64_t begin, end;
} span;

typedef struct {
    veche_call *call;
    veche_splitting *model;
    veche_matrix x;
    const int64_t *labels;
    int64_t *order;
    double *keys;     /* per place in the order: the row's signature */
    int64_t *guesses; /* the same: the class of its nearest center */
    span *spans;      /* per node */
    int64_t node_room, sphere_room, branch_room;
    int64_t node; /* the one in hand */
} grower;

static const double *row_at(const grower *g, int64_t at) {
    return veche_row(&g->x, g->order[at]);
}

static int64_t class_at(const grower *g, int64_t at) {
    return g->labels[g->order[at]];
}

static int64_t end_of_class(const grower *g, int64_t at, int64_t end) {
    const int64_t c = class_at(g, at);
    while (at < end && class_at(g, at) == c)
        at++;
    return at;
}

/* Once the call has failed, the array stays as it is. */
static void *resized(veche_call *call, void *array, int64_t count, size_t size) {
    if (!veche_fits(call, (double)count * (double)size, "limit the levels or the accuracy"))
        return array;
    void *larger = realloc(array, (size_t)count * size);
    if (!larger)
        veche_record(call, VECHE_OUT_OF_MEMORY, "the model does not fit in memory");
    return larger ? larger : array;
}

/* Makes room for any one node's spheres, branches and children, at least doubling what grows. */
static bool make_room(grower *g, int64_t n_rows) {
    veche_splitting *m = g->model;
    if (m->n_nodes + n_rows > g->node_room) {
        g->node_room = 2 * m->n_nodes + n_rows;
        m->nodes = resized(g->call, m->nodes, g->node_room, sizeof *m->nodes);
        g->spans = resized(g->call, g->spans, g->node_room, sizeof *g->spans);
    }
    if (m->n_branches + n_rows > g->branch_room) {
        g->branch_room = 2 * m->n_branches + n_rows;
        m->branches = resized(g->call, m->branches, g->branch_room, sizeof *m->branches);
    }
    if (m->n_spheres + m->n_classes > g->sphere_room) {
        g->sphere_room = 2 * m->n_spheres + m->n_classes;
        m->centers = resized(g->call, m->centers, g->sphere_room, (size_t)m->cols * sizeof(double));
        m->radii = resized(g->call, m->radii, g->sphere_room, sizeof *m->radii);
        m->classes = resized(g->call, m->classes, g->sphere_room, sizeof *m->classes);
    }
    return g->call->status == VECHE_OK;
}

static int64_t add_node(grower *g, span rows) {
    g->spans[g->model->n_nodes] = rows;
    return g->model->n_nodes++;
}

static bool keep_polling(const grower *g, int64_t at) {
    return at * g->x.cols % CELLS_PER_POLL >= g->x.cols || veche_poll(g->call, 0);
}

/* Sums are taken from the first row, so that the mean of equal rows is exact. */
static void find_mean(const grower *g, span rows, double *restrict mean) {
    const int64_t d = g->x.cols;
    const double *first = row_at(g, rows.begin);
    memset(mean, 0, (size_t)d * sizeof *mean);
    for (int64_t at = rows.begin + 1; at < rows.end && keep_polling(g, at); at++) {
        const double *row = row_at(g, at);
        for (int64_t j = 0; j < d; j++)
            mean[j] += row[j] - first[j];
    }
    for (int64_t j = 0; j < d; j++)
        mean[j] = first[j] + mean[j] / (double)(rows.end - rows.begin);
}

static int64_t find_farthest(const grower *g, span rows, const double *point, double *greatest) {
    int64_t farthest = rows.begin;
    *greatest = 0;
    for (int64_t at = rows.begin; at < rows.end && keep_polling(g, at); at++) {
        const double distance = veche_sphere_distance(row_at(g, at), point, g->x.cols);
        farthest = distance > *greatest ? at : farthest;
        *greatest = distance > *greatest ? distance : *greatest;
    }
    return farthest;
}

static void locate_chunk(void *argument, veche_chunk chunk) {
    const grower *g = argument;
    const int64_t first = g->spans[g->node].begin;
    for (int64_t at = first + chunk.begin; at < first + chunk.end; at++) {
        const veche_place place = veche_locate(g->model, g->model->nodes + g->node, row_at(g, at));
        g->keys[at] = (double)place.signature;
        g->guesses[at] = g->model->classes[place.nearest];
    }
}

/* Gives the node a sphere for each class, and counts the rows that the nearest center misses. */
static bool cover(grower *g, int64_t *n_missed) {
    veche_splitting *m = g->model;
    const span all = g->spans[g->node];
    if (!make_room(g, 0))
        return false;
    veche_split_node *node = m->nodes + g->node;
    *node = (veche_split_node){VECHE_SPLIT_NO_MORE, .first_sphere = m->n_spheres,
                               .first_branch = m->n_branches};
    for (span rows = {all.begin, all.begin}; rows.end < all.end; node->n_spheres++) {
        rows = (span){rows.end, end_of_class(g, rows.end, all.end)};
        double *center = m->centers + m->n_spheres * m->cols;
        find_mean(g, rows, center);
        find_farthest(g, rows, center, m->radii + m->n_spheres);
        m->classes[m->n_spheres++] = class_at(g, rows.begin);
    }
    const double row_ns = (double)node->n_spheres * (4 + 0.4 * (double)m->cols);
    if (!veche_parallel(g->call, veche_loop_of(all.end - all.begin, row_ns), locate_chunk, g))
        return false;
    for (int64_t at = all.begin; at < all.end; at++)
        *n_missed += g->guesses[at] != class_at(g, at);
    return true;
}

/* The sort is stable, so each run of equal keys is still sorted by class. */
static bool sort_by_key(grower *g, span rows) {
    const int64_t mark = veche_mark(g->call), n = rows.end - rows.begin;
    int64_t *moved = veche_alloc(g->call, n, sizeof *moved);
    double *keys = veche_alloc(g->call, n, sizeof *keys);
    if (!keys || !veche_argsort(g->call, g->keys + rows.begin, n, moved))
        return false;
    for (int64_t i = 0; i < n; i++) {
        keys[i] = g->keys[rows.begin + moved[i]];
        moved[i] = g->order[rows.begin + moved[i]];
    }
    memcpy(g->keys + rows.begin, keys, (size_t)n * sizeof *keys);
    memcpy(g->order + rows.begin, moved, (size_t)n * sizeof *moved);
    veche_release(g->call, mark);
    return true;
}

/* A part of one class needs a node only below poles, which refuse no row: its sphere does. */
static bool add_branches(grower *g, veche_split_kind kind) {
    veche_splitting *m = g->model;
    const span all = g->spans[g->node];
    if (!make_room(g, all.end - all.begin) || !sort_by_key(g, all))
        return false;
    veche_split_node *node = m->nodes + g->node;
    node->kind = kind;
    for (span part = {all.begin, all.begin}; part.end < all.end; node->n_branches++) {
        part.begin = part.end;
        while (part.end < all.end && g->keys[part.end] == g->keys[part.begin])
            part.end++;
        const int64_t c = class_at(g, part.begin);
        const bool settled = kind == VECHE_SPLIT_BY_SPHERES && c == class_at(g, part.end - 1);
        m->branches[m->n_branches++] = (veche_split_branch){(int64_t)g->keys[part.begin],
                                                            settled ? -1 - c : add_node(g, part)};
    }
    return true;
}

/* For rows that all coincide: one sphere, of the class that has most of them. */
static void side_with_majority(grower *g, veche_split_node *node, span all) {
    int64_t most = 0;
    for (int64_t at = all.begin, end; at < all.end; at = end) {
        end = end_of_class(g, at, all.end);
        if (end - at > most) {
            most = end - at;
            g->model->classes[node->first_sphere] = class_at(g, at);
        }
    }
    node->n_spheres = 1;
    g->model->n_errors += all.end - all.begin - most;
}

/* The poles take the place of the node's first two spheres. */
static bool part_by_poles(grower *g) {
    veche_splitting *m = g->model;
    veche_split_node *node = m->nodes + g->node;
    const span all = g->spans[g->node];
    const int64_t n = all.end - all.begin, d = m->cols;
    double *poles = m->centers + node->first_sphere * d, apart, lead = 0;
    find_mean(g, all, poles);
    memcpy(poles, row_at(g, find_farthest(g, all, poles, &apart)), (size_t)d * sizeof *poles);
    memcpy(poles + d, row_at(g, find_farthest(g, all, poles, &apart)), (size_t)d * sizeof *poles);
    if (apart == 0) {
        side_with_majority(g, node, all);
        return true;
    }
    double *leans = veche_alloc(g->call, n, sizeof *leans), *keys = g->keys + all.begin;
    if (!leans)
        return false;
    for (int64_t i = 0; i < n; i++) {
        if (!keep_polling(g, i))
            return false;
        leans[i] = keys[i] = veche_lean(m, node, row_at(g, all.begin + i));
    }
    if (n > LARGE_NODE) {
        const double median = veche_select(leans, n, n / 2);
        lead = median < apart ? median : 0; /* or the second pole would have no row */
    }
    veche_free(g->call, leans);
    for (int64_t i = 0; i < n; i++)
        keys[i] = keys[i] > lead;
    node->n_spheres = 2;
    m->radii[node->first_sphere] = lead;
    return add_branches(g, VECHE_SPLIT_BY_POLES);
}

/* Whether one mixed overlap holds all the rows, or nearly all of a large node's. The only one that
 * can is found by the majority vote of Boyer and Moore (1991). */
static bool is_stuck(const grower *g, span all) {
    double signature = 0;
    for (int64_t at = all.begin, lead = 0; at < all.end; at++) {
        signature = lead == 0 ? g->keys[at] : signature;
        lead += g->keys[at] == signature ? 1 : -1;
    }
    const int64_t n = all.end - all.begin;
    int64_t shed = n, first = all.end, last = all.begin;
    for (int64_t at = all.begin; at < all.end; at++)
        if (g->keys[at] == signature) {
            shed--;
            first = veche_min(first, at);
            last = at;
        }
    return shed <= (n > LARGE_NODE ? n / LEAST_SHED : 0) && class_at(g, first) != class_at(g, last);
}

static bool split(grower *g) {
    veche_split_node *node = g->model->nodes + g->node;
    node->first_branch = g->model->n_branches;
    if (node->n_spheres == 1)
        return true;
    return is_stuck(g, g->spans[g->node]) ? part_by_poles(g)
                                          : add_branches(g, VECHE_SPLIT_BY_SPHERES);
}

static void grow(grower *g, const veche_splitting_options *options) {
    veche_splitting *m = g->model;
    const double n = (double)g->x.rows;
    for (int64_t first = 0, end; first < m->n_nodes; first = end) {
        int64_t n_missed = m->n_errors, n_open = 0;
        end = m->n_nodes;
        for (int64_t node = first; node < end; node++)
            n_open += g->spans[node].end - g->spans[node].begin;
        veche_stage(g->call, 1 - (double)n_open / n, 1 - (double)n_open / n);
        for (g->node = first; g->node < end; g->node++)
            if (!veche_poll(g->call, 0) || !cover(g, &n_missed))
                return;
        if (++m->n_levels == options->max_levels ||
            (options->accuracy < 1 && (n - (double)n_missed) / n >= options->accuracy)) {
            m->n_errors = n_missed;
            return;
        }
        for (g->node = first; g->node < end; g->node++)
            if (!veche_poll(g->call, 0) || !split(g))
                return;
    }
}

static bool check_fit(veche_call *call, const veche_matrix *x,
                      const veche_splitting_options *options) {
    veche_extent extent;
    if (!veche_check_pointer(call, options, "options") ||
        !veche_check_matrix(call, x, "X", 0, &extent))
        return false;
    if (options->max_levels < 1)
        return veche_invalid(call, "max_levels is %" PRId64 "; it must be at least 1",
                             options->max_levels);
    if (!(options->accuracy >= 0 && options->accuracy <= 1))
        return veche_invalid(call, "accuracy is %g; it must be from 0 to 1", options->accuracy);
    return extent.largest <= LARGEST_VALUE ||
           veche_invalid(call, "X has values as large as %g; rescale it", extent.largest);
}

veche_splitting_options veche_default_splitting_options(void) {
    return (veche_splitting_options){.max_levels = INT64_MAX, .accuracy = 1};
}

veche_status veche_splitting_fit(veche_context *context, const veche_matrix *x,
                                 const int64_t *labels, int64_t n_classes,
                                 const veche_splitting_options *options, veche_splitting *model) {
    veche_call call = veche_begin(context);
    veche_splitting grown = {.n_classes = n_classes};
    grower g = {&call, &grown, .labels = labels};
    veche_groups groups;
    if (veche_check_pointer(&call, model, "model") && check_fit(&call, x, options) &&
        veche_check_classes(&call, labels, x->rows, n_classes) &&
        veche_convert(&call, x, VECHE_FLOAT64, 1, &g.x) &&
        veche_group_rows(&call, labels, x->rows, n_classes, &groups)) {
        grown.cols = x->cols;
        g.order = groups.rows;
        g.keys = veche_alloc(&call, x->rows, sizeof *g.keys);
        g.guesses = veche_alloc(&call, x->rows, sizeof *g.guesses);
        if (make_room(&g, 1)) {
            add_node(&g, (span){0, x->rows});
            grow(&g, options);
        }
    }
    free(g.spans);
    if (call.status != VECHE_OK)
        veche_splitting_free(&grown);
    if (model)
        *model = grown;
    return veche_end(&call);
}

void veche_splitting_free(veche_splitting *model) {
    if (!model)
        return;
    free(model->nodes);
    free(model->centers);
    free(model->radii);
    free(model->classes);
    free(model->branches);
    *model = (veche_splitting){0};
}
