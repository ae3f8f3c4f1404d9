#include "distance/screen.h"

#include <float.h>
#include <math.h>

#include "core/memory.h"
#include "core/sort.h"

static const double BULK = 0.9;      /* the share of the sample that is taken to hold no outlier */
static const double HEADROOM = 1.15; /* beyond the farthest of the sample, for the rows not in it */
static const double REACH = 16;      /* times the bulk's radius, beyond which a row is an outlier */

/* Moves the origin to the mean of the first `count` rows of `order`, and sorts all by distance. */
static bool center_on(veche_call *call, const veche_matrix *sample, int64_t count, int64_t *order,
                      double *origin, double *squares) {
    for (int64_t j = 0; j < sample->cols; j++)
        origin[j] = 0;
    for (int64_t i = 0; i < count; i++)
        for (int64_t j = 0; j < sample->cols; j++)
            origin[j] += veche_at(sample, order[i], j) * (1 / (double)sample->rows);
    for (int64_t j = 0; j < sample->cols; j++)
        origin[j] *= (double)sample->rows / (double)count;
    for (int64_t i = 0; i < sample->rows; i++) {
        double sum = 0;
#pragma omp simd reduction(+ : sum)
        for (int64_t j = 0; j < sample->cols; j++)
            sum += (veche_at(sample, i, j) - origin[j]) * (veche_at(sample, i, j) - origin[j]);
        squares[i] = isnan(sum) ? INFINITY : sum;
    }
    return veche_argsort(call, squares, sample->rows, order);
}

bool veche_fit_grid(veche_call *call, const veche_matrix *sample, veche_grid *grid) {
    const int64_t n = sample->rows, d = sample->cols, n_bulk = (int64_t)ceil(BULK * (double)n);
    void *origin = veche_alloc(call, d, veche_dtype_size(sample->dtype));
    const int64_t mark = veche_mark(call);
    double *mean = veche_alloc(call, d, sizeof *mean);
    double *squares = veche_alloc(call, n, sizeof *squares);
    int64_t *order = veche_alloc(call, n, sizeof *order);
    if (!order)
        return false;
    for (int64_t i = 0; i < n; i++)
        order[i] = i;
    if (!center_on(call, sample, n, order, mean, squares) ||
        !center_on(call, sample, n_bulk, order, mean, squares))
        return false;
    for (int64_t j = 0; j < d; j++)
        veche_set(origin, sample->dtype, j, mean[j]);

    const bool single = sample->dtype == VECHE_FLOAT32;
    const double bulk = sqrt(squares[order[n_bulk - 1]]);
    const double radius =
        fmin(HEADROOM * sqrt(squares[order[n - 1]]), bulk > 0 ? REACH * bulk : INFINITY);
    /* A finer grid would tell apart distances whose squares underflow, and so tie when measured. */
    const double scale = fmin(VECHE_GRID_RADIUS / radius, single ? 0x1p40 : 0x1p400);
    /* The second term is for floating point, in placing points and in the measured distances. */
    const double margin = 2 * sqrt((double)d) + 2.0 * VECHE_GRID_RADIUS * (double)(d + 8) *
                                                    (single ? FLT_EPSILON : DBL_EPSILON);
    *grid = (veche_grid){d, veche_ceil_div(d, 2), origin, sample->dtype, scale, margin};
    veche_release(call, mark);
    return true;
}

bool veche_make_grid_targets(veche_call *call, const veche_grid *grid, int64_t count,
                             veche_grid_targets *targets) {
    const int64_t padded = veche_round_up(count, VECHE_SCREEN_TARGETS);
    *targets = (veche_grid_targets){.count = count};
    targets->negated = veche_alloc_zeroed(call, padded * grid->n_pairs, sizeof(int32_t));
    targets->half_squares = veche_alloc(call, padded, sizeof(int32_t));
    targets->outside = veche_alloc(call, count, sizeof(int64_t));
    if (!targets->outside)
        return false;
    for (int64_t t = count; t < padded; t++)
        targets->half_squares[t] = INT32_MAX;
    return true;
}
