/* FOREL (Zagoruiko): a ball drifts to the mean of the free rows inside it until it settles, takes
 * them as a cluster, and starts again elsewhere.
 *
 * The free rows are kept in order of their widest column, so a move reads only the slab that the
 * ball spans: O(n d) time at most. Memory is O(n d).
 */
#include <float.h>
#include <inttypes.h>
#include <string.h>

#include "classical/means.h"
#include "classical/point.h"
#include "classical/rows.h"
#include "core/labels.h"
#include "core/memory.h"
#include "core/random.h"
#include "core/sort.h"
#include "scaling/columns.h"
#include "veche/classical.h"

enum {
    MOST_MOVES = 1000,    /* of one ball; only rounding can make it cycle */
    HALVINGS = 14,        /* of the range of radii, */
    MOST_HALVINGS = 40,   /* and while the count is still missed */
    SURVEY_RADII = 100,   /* tried in search of a count, */
    SURVEY_CLUSTERS = 50, /* which is at most this */
};

static const double SURVEY_SHRINKAGE = 0.9;

typedef struct {
    int64_t *labels;
    double *centers, radius, distances;
    int64_t n_clusters;
} outcome;

typedef struct {
    veche_call *call;
    veche_matrix x; /* in the order of the widest column, as are the labels */
    const double *data;
    int64_t axis, *sorted; /* that column, and where each row was */
    veche_random random;
    outcome now, best;

    /* The free rows, and some taken ones that are hidden. */
    int64_t *pool, n_free;
    veche_strips packed;

    /* The ball. Masks have a bit per row of the pool, and are zero outside begin and end. */
    double *center, *sum;
    uint8_t *inside, *was_inside;
    int64_t begin, end;
} forel;

veche_forel_options veche_default_forel_options(int64_t n_clusters) {
    return (veche_forel_options){.n_clusters = n_clusters, .radius = -1, .n_init = 3};
}

/* Keeps those of the pool's first `count` rows that are free. */
static bool repack(forel *f, int64_t count) {
    int64_t n_free = 0;
    for (int64_t i = 0; i < count; i++) {
        const int64_t row = f->pool[n_free] = f->pool[i];
        n_free += f->now.labels[row] < 0;
    }
    f->n_free = n_free;
    veche_free(f->call, f->packed.data);
    return veche_pack_exactly(f->call, &f->x, f->pool, n_free, &f->packed);
}

/* The first row of the pool that is not below the ball or, if `past`, that is above it. */
static int64_t slab_edge(const forel *f, bool past) {
    int64_t low = 0, high = f->packed.rows;
    while (low < high) {
        const int64_t middle = (low + high) / 2;
        const double gap = f->data[f->pool[middle] * f->x.cols + f->axis] - f->center[f->axis];
        if (gap * gap > f->now.radius * f->now.radius ? gap < 0 : past)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void mark_chunk(void *argument, veche_chunk chunk) {
    const forel *f = argument;
    veche_point_kernels_float64()->mark_within(f->center, &f->packed, f->begin + chunk.begin,
                                               f->begin + chunk.end, f->now.radius * f->now.radius,
                                               f->inside);
}

/* Finds the rows in the ball. Its strips only ever widen, so that the rows that left are seen. */
static bool mark_ball(forel *f) {
    f->begin = veche_min(f->begin, slab_edge(f, false) / f->packed.lanes);
    f->end = veche_max(f->end, veche_ceil_div(slab_edge(f, true), f->packed.lanes));
    const veche_loop loop = veche_loop_of(f->end - f->begin, 1 + 0.6 * (double)f->x.cols);
    return veche_parallel(f->call, loop, mark_chunk, f);
}

/* Moves the ball until its rows stay the same. They are summed about the start, to keep digits. */
static bool settle(forel *f, const double *start) {
    const int64_t d = f->x.cols;
    memset(f->sum, 0, (size_t)d * sizeof *f->sum);
    f->begin = INT64_MAX;
    f->end = 0;
    double count = 0;
    bool changed = true;
    for (int move = 0; changed && (move < MOST_MOVES || count == 0); move++) {
        for (int64_t j = 0; j < d; j++)
            f->center[j] = start[j] + (count > 0 ? f->sum[j] / count : 0);
        if (!mark_ball(f))
            return false;
        changed = false;
        for (int64_t s = f->begin; s < f->end; s++) {
            for (unsigned lanes = f->inside[s] ^ f->was_inside[s]; lanes; lanes &= lanes - 1) {
                const int lane = __builtin_ctz(lanes);
                const double *row = f->data + f->pool[s * f->packed.lanes + lane] * d;
                const double sign = f->inside[s] >> lane & 1 ? 1 : -1;
                for (int64_t j = 0; j < d; j++)
                    f->sum[j] += sign * (row[j] - start[j]);
                count += sign;
                changed = true;
            }
            f->was_inside[s] = f->inside[s];
        }
    }
    return true;
}

static void take_ball(forel *f) {
    const int64_t d = f->x.cols;
    for (int64_t s = f->begin; s < f->end; s++) {
        for (unsigned lanes = f->inside[s]; lanes; lanes &= lanes - 1) {
            const int64_t at = s * f->packed.lanes + __builtin_ctz(lanes), row = f->pool[at];
            f->now.labels[row] = f->now.n_clusters;
            f->now.distances += sqrt(veche_squared_gap(f->data + row * d, f->center, d));
            veche_hide_row(&f->packed, at);
            f->n_free--;
        }
        f->was_inside[s] = 0;
    }
    f->now.n_clusters++;
}

/* One pass from random starts. It gives up, with rows still free, at most + 1 clusters. */
static bool run(forel *f, double radius, int64_t most) {
    const int64_t n = f->x.rows, d = f->x.cols;
    f->now = (outcome){f->now.labels, f->now.centers, .radius = radius};
    memset(f->now.labels, -1, (size_t)n * sizeof *f->now.labels);
    for (int64_t i = 0; i < n; i++)
        f->pool[i] = i;
    if (!veche_poll(f->call, 0) || !repack(f, n))
        return false;
    while (f->n_free > 0) {
        if (f->now.n_clusters == most) {
            f->now.n_clusters++;
            break;
        }
        if (f->n_free < f->packed.rows / 2 && !repack(f, f->packed.rows))
            return false;
        int64_t start;
        do /* about half of the pool is free, at the least */
            start = f->pool[veche_random_below(&f->random, f->packed.rows)];
        while (f->now.labels[start] >= 0);
        f->center = f->now.centers + f->now.n_clusters * d;
        if (!settle(f, f->data + start * d))
            return false;
        take_ball(f);
    }
    return true;
}

/* Keeps the last pass if it is nearer the count wanted (0: any), or as near and tighter. */
static void keep_if_better(forel *f, int64_t k) {
    const int64_t miss = k ? imaxabs(f->now.n_clusters - k) : 0;
    const int64_t best_miss = k ? imaxabs(f->best.n_clusters - k) : 0;
    if (f->n_free > 0 || miss > best_miss ||
        (miss == best_miss && f->now.distances >= f->best.distances))
        return;
    const outcome former = f->best;
    f->best = f->now;
    f->now = former;
}

static bool fit_radius(forel *f, double radius, int64_t n_init) {
    for (int64_t i = 0; i < n_init; i++) {
        veche_stage(f->call, (double)i / (double)n_init, (double)i / (double)n_init);
        if (!run(f, radius, f->x.rows))
            return false;
        keep_if_better(f, 0);
    }
    return true;
}

/* If plain halving has not met the scale of the clusters, as when one row lies very far out, the
 * search goes on among the exponents. */
static double next_radius(double low, double high, int step) {
    if (low == 0)
        return ldexp(high, step < HALVINGS ? -1 : 8 * (HALVINGS - 1 - step));
    return high > 2 * low ? sqrt(low) * sqrt(high) : (low + high) / 2;
}

/* Bisects the radius. The count is not monotone in it, so every pass competes. */
static bool fit_count(forel *f, int64_t k, double high, int64_t n_init) {
    if (!fit_radius(f, high, 1))
        return false;
    double low = 0;
    for (int step = 0; step < (f->best.n_clusters == k ? HALVINGS : MOST_HALVINGS); step++) {
        const double radius = next_radius(low, high, step);
        const double done = (double)step / (step + HALVINGS / 2.0);
        bool enough = false;
        veche_stage(f->call, done, done);
        for (int64_t i = 0; i < n_init; i++) {
            if (!run(f, radius, k + imaxabs(f->best.n_clusters - k)))
                return false;
            enough |= f->now.n_clusters <= k;
            keep_if_better(f, k);
        }
        *(enough ? &high : &low) = radius;
    }
    return true;
}

/* The count above 1 that the most radii give, as the radius shrinks by equal factors. */
static int64_t steadiest_count(forel *f, double radius) {
    const int64_t most = veche_min(SURVEY_CLUSTERS, (int64_t)ceil(sqrt((double)f->x.rows)));
    int votes[SURVEY_CLUSTERS + 1] = {0};
    int64_t steadiest = 1;
    for (int step = 0; step < SURVEY_RADII; step++) {
        radius *= SURVEY_SHRINKAGE;
        if (!run(f, radius, most) || f->n_free > 0)
            break;
        const int64_t count = f->now.n_clusters;
        if (count > 1 && ++votes[count] > votes[steadiest])
            steadiest = count;
    }
    return steadiest;
}

/* Sorts the rows, and finds a radius that holds them all from any one of them. */
static bool prepare(forel *f, double *widest) {
    const int64_t n = f->x.rows, d = f->x.cols;
    const veche_column *columns = veche_summarize_columns(f->call, &f->x);
    double *keys = veche_alloc(f->call, n, sizeof *keys);
    f->sorted = veche_alloc(f->call, n, sizeof *f->sorted);
    f->pool = veche_alloc(f->call, n, sizeof *f->pool);
    f->sum = veche_alloc(f->call, d, sizeof *f->sum);
    f->inside = veche_alloc(f->call, n, sizeof *f->inside);
    f->was_inside = veche_alloc_zeroed(f->call, n, sizeof *f->was_inside);
    for (int i = 0; i < 2; i++)
        *(i ? &f->best : &f->now) =
            (outcome){veche_alloc(f->call, n, sizeof(int64_t)),
                      veche_alloc(f->call, n * d, sizeof(double)), .distances = INFINITY};
    if (!f->best.centers)
        return false;
    for (int64_t j = 0; j < d; j++) {
        f->sum[j] = columns[j].mean;
        f->axis = columns[j].deviation > columns[f->axis].deviation ? j : f->axis;
    }
    double farthest = 0;
    for (int64_t i = 0; i < n; i++) {
        farthest = fmax(farthest, veche_squared_gap(veche_row(&f->x, i), f->sum, d));
        keys[i] = veche_at(&f->x, i, f->axis);
    }
    *widest = 2 * sqrt(farthest) * (1 + FLT_EPSILON);
    const veche_matrix unsorted = f->x;
    if (!veche_argsort(f->call, keys, n, f->sorted) ||
        !veche_take_rows(f->call, &unsorted, f->sorted, n, &f->x))
        return false;
    f->data = f->x.data;
    return true;
}

static bool fit(veche_call *call, const veche_matrix *x, const veche_forel_options *options,
                int64_t *labels, void *centers, veche_forel_result *result) {
    forel f = {call, .random = veche_random_stream(options->seed, 0)};
    veche_extent extent;
    if (!veche_check_matrix(call, x, "X", 0, &extent) ||
        (options->n_clusters != 0 && !veche_check_n_clusters(call, options->n_clusters, x->rows)))
        return false;
    if (options->n_init < 1 || isnan(options->radius))
        return veche_invalid(call, "n_init must be at least 1, and radius a number");
    if (options->n_clusters != 0 && options->radius >= 0)
        return veche_invalid(call, "n_clusters and radius are both given; pass only one");
    const double scale = veche_safe_scale(extent, VECHE_FLOAT64);
    double widest;
    if (!veche_convert(call, x, VECHE_FLOAT64, scale, &f.x) || !prepare(&f, &widest))
        return false;
    if (options->radius >= 0)
        fit_radius(&f, options->radius * scale, options->n_init);
    else
        fit_count(&f, options->n_clusters ? options->n_clusters : steadiest_count(&f, widest),
                  widest, options->n_init);
    if (call->status != VECHE_OK)
        return false;

    const outcome best = f.best;
    for (int64_t i = 0; i < x->rows; i++)
        labels[f.sorted[i]] = best.labels[i];
    veche_renumber(labels, x->rows, best.n_clusters, f.pool);
    for (int64_t c = 0, d = x->cols; centers && c < best.n_clusters; c++)
        for (int64_t j = 0; j < d; j++)
            veche_set(centers, x->dtype, f.pool[c] * d + j, best.centers[c * d + j] / scale);
    *result = (veche_forel_result){best.n_clusters, best.distances / scale, best.radius / scale};
    return true;
}

veche_status veche_forel(veche_context *context, const veche_matrix *x,
                         const veche_forel_options *options, int64_t *labels, void *centers,
                         veche_forel_result *result) {
    veche_call call = veche_begin(context);
    if (veche_check_outputs(&call, options, labels, result))
        fit(&call, x, options, labels, centers, result);
    return veche_end(&call);
}
