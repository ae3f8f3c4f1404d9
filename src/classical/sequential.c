/* Sequential growth: classes start as single rows, and each step attaches the free row with the
 * least mean squared distance to some class. That is the class's variance plus the squared distance
 * to its mean.
 *
 * A step moves one mean a little. So each class keeps a shortlist of about sqrt(n) rows, and reads
 * all rows again only when a row beyond the list could have come nearest. The result is that of the
 * definition, typically in O(n^1.5 d + n k) time and O(n d) memory.
 */
#include <string.h>

#include "classical/means.h"
#include "classical/point.h"
#include "classical/rows.h"
#include "cluster/kmeans.h"
#include "core/memory.h"
#include "core/sort.h"
#include "veche/classical.h"

typedef struct {
    veche_running_mean members;
    double squares; /* of its rows about the mean */
    /* The free rows that were nearest to `origin`. The others are at least `horizon` from it. */
    int64_t *shortlist;
    veche_strips packed;
    double *origin, horizon;
    int64_t offer; /* the nearest free row, unless another class has taken it since */
    double price;
} group;

typedef struct {
    veche_call *call;
    veche_distinct rows;
    veche_strips packed; /* with the attached rows hidden */
    int64_t *labels, n_free, length;
    const double *point;
    double *squares;     /* from the point to each row */
    int64_t *candidates; /* these and the keys have twice the length of a shortlist */
    double *keys;
} growth;

static const double *row_of(const growth *g, int64_t row) {
    return veche_row(&g->rows.x, row);
}

static void measure_chunk(void *argument, veche_chunk chunk) {
    const growth *g = argument;
    veche_point_kernels_float64()->measure(g->point, &g->packed, chunk.begin, chunk.end,
                                           g->squares);
}

/* Cuts the candidates down to a shortlist, and lowers the limit to the nearest one left out. */
static int64_t keep_nearest(const growth *g, int64_t count, double *limit) {
    if (count <= g->length)
        return count;
    for (int64_t i = 0; i < count; i++)
        g->keys[i] = g->squares[g->candidates[i]];
    *limit = veche_select(g->keys, count, g->length);
    int64_t room_for_ties = g->length, kept = 0;
    for (int64_t i = 0; i < count; i++)
        room_for_ties -= g->keys[i] < *limit;
    for (int64_t i = 0; i < count; i++) {
        const double square = g->squares[g->candidates[i]];
        g->candidates[kept] = g->candidates[i];
        kept += square < *limit || (square == *limit && room_for_ties-- > 0);
    }
    return kept;
}

static bool draw_shortlist(growth *g, group *c) {
    const int64_t n = g->rows.x.rows, d = g->rows.x.cols;
    const veche_loop loop = veche_loop_of(veche_ceil_div(n, g->packed.lanes), 1 + 0.6 * (double)d);
    g->point = memcpy(c->origin, c->members.mean, (size_t)d * sizeof *c->origin);
    if (!veche_parallel(g->call, loop, measure_chunk, g))
        return false;
    double limit = INFINITY;
    int64_t count = 0;
    for (int64_t i = 0; i < n; i++)
        if (g->squares[i] < limit) {
            g->candidates[count++] = i;
            if (count == 2 * g->length)
                count = keep_nearest(g, count, &limit);
        }
    count = keep_nearest(g, count, &limit);
    c->horizon = sqrt(limit);
    memcpy(c->shortlist, g->candidates, (size_t)count * sizeof *c->shortlist);
    veche_free(g->call, c->packed.data);
    return veche_pack_exactly(g->call, &g->rows.x, c->shortlist, count, &c->packed);
}

/* The squared distance to the nearest free row of the shortlist, which becomes the offer. */
static double read_shortlist(const growth *g, group *c) {
    for (double least;; veche_hide_row(&c->packed, c->offer)) {
        c->offer = veche_point_kernels_float64()->nearest(c->members.mean, &c->packed, &least);
        if (isinf(least) || g->labels[c->shortlist[c->offer]] < 0)
            return least;
    }
}

static bool renew_offer(growth *g, group *c) {
    if (c->packed.data)
        veche_hide_row(&c->packed, c->offer);
    double least = read_shortlist(g, c);
    const double drift = sqrt(veche_squared_gap(c->members.mean, c->origin, g->rows.x.cols));
    if (!(sqrt(least) + drift < c->horizon)) {
        if (!draw_shortlist(g, c))
            return false;
        least = read_shortlist(g, c);
    }
    c->price = c->squares / c->members.mass + least;
    return true;
}

/* A row's copies come with it, as they would in the very next steps. */
static void attach(growth *g, group *classes, int64_t label, int64_t row) {
    group *c = &classes[label];
    const double copies = g->rows.weights[row], mass = c->members.mass;
    const double gap = veche_squared_gap(row_of(g, row), c->members.mean, g->rows.x.cols);
    c->squares += gap * copies * mass / (copies + mass);
    veche_add_to_mean(&c->members, row_of(g, row), g->rows.x.cols, copies);
    g->labels[row] = label;
    g->n_free--;
    veche_hide_row(&g->packed, row);
}

static bool grow(growth *g, group *classes, int64_t k) {
    const int64_t n = g->rows.x.rows;
    for (int64_t c = 0; c < k && g->n_free > 0; c++)
        if (classes[c].members.mass > 0 && !renew_offer(g, &classes[c]))
            return false;
    while (g->n_free > 0) {
        int64_t c = 0;
        for (int64_t other = 1; other < k; other++)
            c = classes[other].price < classes[c].price ? other : c;
        /* A class whose offer was taken can only have become dearer, so it waits for its turn. */
        const int64_t row = classes[c].shortlist[classes[c].offer];
        if (g->labels[row] < 0)
            attach(g, classes, c, row);
        if ((g->n_free > 0 && !renew_offer(g, &classes[c])) ||
            !veche_poll(g->call, 1 - (double)g->n_free / (double)n))
            return false;
    }
    return true;
}

/* For each starting center, the nearest of the rows that are nearest to it; -1 if there is none. */
static bool choose_seeds(veche_call *call, const veche_fit *fit, const veche_matrix *wide,
                         int64_t *seeds) {
    const int64_t d = wide->cols;
    double *means = veche_alloc(call, fit->options.n_clusters * d, sizeof *means);
    double *least = veche_alloc(call, fit->k, sizeof *least);
    const veche_matrix centers = {means, fit->k, d, VECHE_FLOAT64};
    veche_fit_result start = {.labels = fit->result->labels, .centers = means};
    if (!least)
        return false;
    if (!fit->options.init)
        veche_fit_kmeans(call, wide, VECHE_EUCLIDEAN, &fit->options, &start);
    else if (veche_place_centers(call, fit, &(veche_method){.model = means, .width = d}, 0))
        veche_label_by_centers(call, wide, VECHE_EUCLIDEAN, &centers, NULL, start.labels);
    if (call->status != VECHE_OK)
        return false;
    memset(seeds, -1, (size_t)fit->k * sizeof *seeds);
    for (int64_t i = 0; i < wide->rows; i++) {
        const int64_t c = start.labels[i];
        const double gap = veche_squared_gap(veche_row(wide, i), veche_row(&centers, c), d);
        if (seeds[c] < 0 || gap < least[c]) {
            least[c] = gap;
            seeds[c] = i;
        }
    }
    return true;
}

static bool prepare(growth *g, const veche_matrix *wide, int64_t k) {
    if (!veche_merge_duplicates(g->call, wide, NULL, &g->rows))
        return false;
    const int64_t n = g->n_free = g->rows.x.rows;
    g->length = veche_min(2 * (int64_t)sqrt((double)n), 4 * n / k + 1);
    g->labels = veche_alloc(g->call, n, sizeof *g->labels);
    g->candidates = veche_alloc(g->call, 2 * g->length, sizeof *g->candidates);
    g->keys = veche_alloc(g->call, 2 * g->length, sizeof *g->keys);
    g->squares = veche_alloc(g->call, n + VECHE_ROW_STEP, sizeof *g->squares);
    if (!veche_pack_exactly(g->call, &g->rows.x, NULL, n, &g->packed))
        return false;
    memset(g->labels, -1, (size_t)n * sizeof *g->labels);
    return true;
}

static bool sequential(veche_call *call, const veche_matrix *x, const veche_fit_options *options,
                       veche_fit_result *result) {
    growth g = {.call = call};
    veche_fit fit;
    veche_matrix wide;
    if (!veche_open_wide_fit(call, x, options, result, &fit, &wide) || !prepare(&g, &wide, fit.k))
        return false;
    const int64_t k = fit.k, d = x->cols;
    group *classes = veche_alloc(call, k, sizeof *classes);
    int64_t *seeds = veche_alloc(call, k, sizeof *seeds);
    int64_t *shortlists = veche_alloc(call, k * g.length, sizeof *shortlists);
    double *sums = veche_alloc_zeroed(call, k * d, sizeof *sums);
    double *origins = veche_alloc_zeroed(call, k * d, sizeof *origins);
    double *means = veche_alloc_zeroed(call, k * d, sizeof *means);
    veche_stage(call, 0, 0);
    if (!means || !choose_seeds(call, &fit, &wide, seeds))
        return false;
    for (int64_t c = 0; c < k; c++) {
        classes[c] = (group){.members = {.sum = sums + c * d, .mean = means + c * d},
                             .shortlist = shortlists + c * g.length,
                             .origin = origins + c * d,
                             .price = INFINITY};
        if (seeds[c] >= 0)
            attach(&g, classes, c, g.rows.group[seeds[c]]);
    }
    veche_stage(call, 0, 1);
    if (!grow(&g, classes, k))
        return false;

    result->objective = 0;
    for (int64_t c = 0; c < k; c++)
        result->objective += classes[c].squares / fit.rows.scale / fit.rows.scale;
    for (int64_t i = 0; i < x->rows; i++)
        result->labels[i] = g.labels[g.rows.group[i]];
    return veche_close_fit(call, &fit, &(veche_method){.model = means, .width = d}, true);
}

veche_status veche_sequential(veche_context *context, const veche_matrix *x,
                              const veche_fit_options *options, veche_fit_result *result) {
    veche_call call = veche_begin(context);
    sequential(&call, x, options, result);
    return veche_end(&call);
}
