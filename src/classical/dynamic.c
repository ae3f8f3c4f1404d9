/* Diday's dynamic clusters (1971), with a few typical rows for each kernel. A row costs its mean
 * distance to them, and a refit takes the members with the least summed distance to the cluster.
 *
 * In a large cluster only some members are tried, most of them near the present kernel, which then
 * descends over several steps. That keeps a step at O(n k q d) time for q typical rows.
 */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "classical/means.h"
#include "classical/rows.h"
#include "core/labels.h"
#include "core/memory.h"
#include "core/sort.h"
#include "distance/runs.h"
#include "veche/classical.h"

enum { PAIRS_PER_REFIT = 1 << 20, FEWEST_CANDIDATES = 64 };

static const double LEAST_GAIN = 1e-12; /* relative, so that rounding cannot cause a cycle */
static const veche_formula EUCLIDEAN = {VECHE_FOLD_SQUARES, true, .p = 2};

/* A record of the model is a center, then q row numbers with -1 for none. While the first is -1 the
 * center is only a start, and stands in for the rows. */
typedef struct {
    veche_matrix x;
    int64_t k, q, width;
    double *model;
    double *points; /* those of all the kernels, and the same packed */
    veche_strips packed;
    int64_t *starts; /* kernel c is the points from starts[c] up to starts[c + 1] */
    int64_t *labels;
    double *costs;
} state;

static double *rows_of(const state *s, int64_t c) {
    return s->model + c * s->width + s->x.cols;
}

static void set_kernel(const state *s, int64_t c, const int64_t *rows, int64_t count) {
    memcpy(s->model + c * s->width, veche_row(&s->x, rows[0]), (size_t)s->x.cols * sizeof(double));
    for (int64_t i = 0; i < s->q; i++)
        rows_of(s, c)[i] = i < count ? (double)rows[i] : -1;
}

static bool pack_kernels(veche_call *call, state *s) {
    const int64_t d = s->x.cols;
    int64_t count = 0;
    for (int64_t c = 0; c < s->k; c++) {
        for (int64_t i = 0; i == 0 || (i < s->q && rows_of(s, c)[i] >= 0); i++)
            memcpy(s->points + count++ * d,
                   i == 0 ? s->model + c * s->width : veche_row(&s->x, (int64_t)rows_of(s, c)[i]),
                   (size_t)d * sizeof *s->points);
        s->starts[c + 1] = count;
    }
    veche_free(call, s->packed.data);
    return veche_pack(call, &(veche_matrix){s->points, count, d, VECHE_FLOAT64}, NULL, count,
                      &s->packed);
}

static bool start(veche_call *call, void *argument) {
    state *s = argument;
    for (int64_t c = 0; c < s->k; c++)
        rows_of(s, c)[0] = -1;
    return pack_kernels(call, s);
}

static void assign_rows(void *argument, veche_chunk chunk, double *total) {
    const state *s = argument;
    const int64_t width = s->packed.rows;
    for (int64_t begin = chunk.begin; begin < chunk.end; begin += VECHE_ROW_STEP) {
        const int64_t end = veche_min(begin + VECHE_ROW_STEP, chunk.end);
        veche_distance_block(&EUCLIDEAN, &s->x, &s->packed,
                             &(veche_block){begin, end, 0, width, chunk.scratch, width, false});
        const double *distances = chunk.scratch;
        for (int64_t i = begin; i < end; i++, distances += width) {
            double least = INFINITY;
            int64_t label = 0;
            for (int64_t c = 0; c < s->k; c++) {
                double cost = 0;
                for (int64_t at = s->starts[c]; at < s->starts[c + 1]; at++)
                    cost += distances[at];
                cost /= (double)(s->starts[c + 1] - s->starts[c]);
                label = cost < least ? c : label;
                least = cost < least ? cost : least;
            }
            s->labels[i] = label;
            *total += s->costs[i] = least;
        }
    }
}

static veche_method assignment(state *s, int64_t n_points) {
    return (veche_method){.state = s,
                          .n_statistics = 1,
                          .row_ns = (double)n_points * (1.5 + 0.05 * (double)s->x.cols),
                          .scratch_size = VECHE_ROW_STEP * n_points * (int64_t)sizeof(double),
                          .accumulate = assign_rows};
}

static void add_distances(void *sums, const veche_block *block, veche_chunk chunk) {
    const double *values = block->values;
    for (int64_t i = chunk.begin; i < chunk.end; i++, values += block->stride)
        ((double *)sums)[i] +=
            veche_runs_kernels_float64()->summarize(values, block->col_end - block->col_begin).sum;
}

/* Lists `count` of the members by rising cost: every one at first, then ever fewer. */
static bool choose_candidates(veche_call *call, const state *s, const int64_t *members,
                              int64_t size, int64_t count, int64_t *candidates) {
    double *costs = veche_alloc(call, size, sizeof *costs);
    int64_t *order = veche_alloc(call, size, sizeof *order);
    if (!order)
        return false;
    for (int64_t i = 0; i < size; i++)
        costs[i] = count < size ? s->costs[members[i]] : 0;
    if (!veche_argsort(call, costs, size, order))
        return false;
    for (int64_t i = 0; i < count; i++) {
        const double skipped = (double)(size - count) * pow((double)i / (double)count, 8);
        candidates[i] = members[order[i + (int64_t)skipped]];
    }
    return true;
}

/* The old kernel stays unless the new one is cheaper, so that the total never rises. */
static bool refit(veche_call *call, const state *s, int64_t c, const int64_t *members, int64_t size,
                  double *change) {
    const int64_t mark = veche_mark(call), q = veche_min(s->q, size);
    const int64_t count = veche_min(size, veche_max(PAIRS_PER_REFIT / size, FEWEST_CANDIDATES + q));
    int64_t *candidates = veche_alloc(call, count, sizeof *candidates);
    int64_t *order = veche_alloc(call, count, sizeof *order);
    double *sums = veche_alloc_zeroed(call, count, sizeof *sums);
    veche_matrix queries;
    veche_strips targets;
    const veche_pairs pairs = {&EUCLIDEAN, &queries, &targets, false};
    if (!choose_candidates(call, s, members, size, count, candidates) ||
        !veche_take_rows(call, &s->x, candidates, count, &queries) ||
        !veche_pack(call, &s->x, members, size, &targets) ||
        !veche_reduce_tiles(call, pairs, veche_tile_loop(pairs), add_distances, sums) ||
        !veche_argsort(call, sums, count, order))
        return false;
    double before = 0, after = 0;
    for (int64_t i = 0; i < size; i++)
        before += s->costs[members[i]];
    for (int64_t i = 0; i < q; i++) {
        after += sums[order[i]] / (double)q;
        order[i] = candidates[order[i]];
    }
    if (rows_of(s, c)[0] < 0 || after < before * (1 - LEAST_GAIN)) {
        set_kernel(s, c, order, q);
        *change = INFINITY;
    }
    veche_release(call, mark);
    return true;
}

static bool update(veche_call *call, void *argument, const double *total, double *change) {
    state *s = argument;
    const int64_t mark = veche_mark(call);
    veche_groups groups;
    *change = 0;
    if (!veche_group_rows(call, s->labels, s->x.rows, s->k, &groups))
        return false;
    for (int64_t c = 0; c < s->k; c++) {
        const int64_t size = groups.starts[c + 1] - groups.starts[c];
        if (size > 0 && !refit(call, s, c, groups.rows + groups.starts[c], size, change))
            return false;
    }
    for (int64_t c = 0; *total > 0 && c < s->k && veche_poll(call, 0); c++)
        if (groups.starts[c + 1] == groups.starts[c]) {
            set_kernel(s, c, &(int64_t){veche_take_costliest(s->costs, s->x.rows)}, 1);
            *change = INFINITY;
        }
    veche_release(call, mark);
    return pack_kernels(call, s);
}

static bool objective(veche_call *call, void *argument, const double *total, double *value) {
    (void)call, (void)argument;
    *value = *total;
    return true;
}

static bool dynamic(veche_call *call, const veche_matrix *x, int64_t q,
                    const veche_fit_options *options, veche_fit_result *result, int64_t *kernels) {
    veche_fit fit;
    state s = {.q = q};
    if (!veche_open_wide_fit(call, x, options, result, &fit, &s.x) ||
        !veche_check_pointer(call, kernels, "kernels"))
        return false;
    if (q < 1 || q > x->rows)
        return veche_invalid(call, "n_typical must be at least 1, and at most the rows of X");
    s.k = fit.k;
    s.width = x->cols + q;
    s.labels = result->labels;
    const int64_t n_points = veche_product(s.k, q);
    s.model = veche_alloc_zeroed(call, veche_product(s.k, s.width), sizeof *s.model);
    s.points = veche_alloc(call, veche_product(n_points, x->cols), sizeof *s.points);
    s.starts = veche_alloc_zeroed(call, s.k + 1, sizeof *s.starts);
    s.costs = veche_alloc(call, x->rows, sizeof *s.costs);
    if (!s.costs)
        return false;
    veche_method method = assignment(&s, n_points);
    method.model = s.model;
    method.width = s.width;
    method.start = start;
    method.update = update;
    method.objective = objective;
    double total;
    if (!veche_alternate(call, &fit, &method) || !pack_kernels(call, &s) ||
        !veche_sweep_rows(call, x->rows, &method, &total) ||
        !veche_close_fit(call, &fit, &method, true))
        return false;
    result->objective /= fit.rows.scale;
    for (int64_t i = 0; i < result->n_clusters * q; i++)
        kernels[i] = (int64_t)rows_of(&s, i / q)[i % q];
    return true;
}

veche_status veche_dynamic(veche_context *context, const veche_matrix *x, int64_t n_typical,
                           const veche_fit_options *options, veche_fit_result *result,
                           int64_t *kernels) {
    veche_call call = veche_begin(context);
    dynamic(&call, x, n_typical, options, result, kernels);
    return veche_end(&call);
}

static bool predict(veche_call *call, const veche_matrix *x, const veche_matrix *typical,
                    const int64_t *clusters, int64_t *labels) {
    veche_extent extent;
    if (!veche_check_matrix(call, typical, "typical", 0, &extent) ||
        !veche_check_matrix(call, x, "X", VECHE_ALLOW_NO_ROWS, NULL) ||
        !veche_check_pointer(call, clusters, "clusters") ||
        !veche_check_pointer(call, labels, "labels"))
        return false;
    if (x->cols != typical->cols)
        return veche_invalid(call, "X has %" PRId64 " columns, but the fit had %" PRId64, x->cols,
                             typical->cols);
    const int64_t n_points = typical->rows;
    const double scale = veche_safe_scale(extent, VECHE_FLOAT64);
    state s = {.starts = veche_alloc_zeroed(call, n_points + 1, sizeof *s.starts),
               .labels = labels,
               .costs = veche_alloc(call, x->rows, sizeof *s.costs)};
    veche_matrix points;
    if (!s.starts || !s.costs || !veche_convert(call, x, VECHE_FLOAT64, scale, &s.x) ||
        !veche_convert(call, typical, VECHE_FLOAT64, scale, &points) ||
        !veche_pack(call, &points, NULL, n_points, &s.packed))
        return false;
    for (int64_t end = 1; end <= n_points; end++)
        if (end == n_points || clusters[end] != clusters[end - 1])
            s.starts[++s.k] = end;
    const veche_method method = assignment(&s, n_points);
    double total;
    if (!veche_sweep_rows(call, x->rows, &method, &total))
        return false;
    for (int64_t i = 0; i < x->rows; i++)
        labels[i] = clusters[s.starts[labels[i]]];
    return true;
}

veche_status veche_dynamic_predict(veche_context *context, const veche_matrix *x,
                                   const veche_matrix *typical, const int64_t *clusters,
                                   int64_t *labels) {
    veche_call call = veche_begin(context);
    predict(&call, x, typical, clusters, labels);
    return veche_end(&call);
}
