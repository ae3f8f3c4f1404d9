/* The scale of each column, in which a mixture is started and regularized.
 *
 * A standard deviation also measures the space between groups: it shrinks the very columns that
 * separate them, and one outlier inflates it. So it is capped by the length that the column's
 * values occupy, which is their number times their median spacing.
 */
#include <float.h>
#include <inttypes.h>
#include <math.h>

#include "cluster/soft/mixture.h"
#include "cluster/soft/soft_blocks.h"
#include "core/memory.h"
#include "core/random.h"
#include "core/sort.h"

enum { MOST_SAMPLED = 512, SPACINGS = 32 };

static const double DEFAULT_FLOOR = 1e-6, LEAST_FLOOR = 1e-14; /* shares of the squared scale */
static const double NORMAL_LENGTH = 3.15;  /* the length that a normal occupies, in deviations */
static const double LEAST_LENGTH = 1e-100; /* of the deviation, so that no square overflows */
/* A column that reg_covar dwarfs takes a larger scale than its own, so that the floor is finite. */
static const double GREATEST_FLOOR_ROOT = 1e140;

typedef struct {
    double median, length; /* the length is infinite if the sample cannot tell it */
} column_sample;

/* `values` is overwritten, and has room for twice `count`. */
static bool summarize(veche_call *call, double *values, int64_t count, int64_t *order,
                      column_sample *sample) {
    *sample = (column_sample){0, INFINITY};
    if (count == 0 || !veche_argsort(call, values, count, order))
        return count == 0;
    double *distinct = values + count;
    int64_t n_distinct = 0;
    for (int64_t i = 0; i < count; i++)
        if (i == 0 || values[order[i]] > distinct[n_distinct - 1])
            distinct[n_distinct++] = values[order[i]];
    sample->median = distinct[n_distinct / 2];
    const int64_t span = 1 + n_distinct / SPACINGS, n_spans = n_distinct - span;
    for (int64_t i = 0; i < n_spans; i++)
        values[i] = distinct[i + span] - distinct[i];
    if (n_spans > 0)
        sample->length =
            veche_select(values, n_spans, n_spans / 2) * (double)n_distinct / (double)span;
    return true;
}

static int64_t sampled_row(int64_t i, int64_t n_rows) {
    return n_rows <= MOST_SAMPLED ? i : (int64_t)(veche_scramble((uint64_t)i) % (uint64_t)n_rows);
}

/* The rows that would be sampled if the blocks were one matrix. */
static bool fetch_sampled(veche_call *call, const veche_rows *rows, veche_rows *sampled) {
    const int64_t n_rows = (int64_t)rows->total_weight, size = veche_min(n_rows, MOST_SAMPLED);
    double places[MOST_SAMPLED];
    for (int64_t i = 0; i < size; i++)
        places[i] = (double)sampled_row(i, n_rows);
    const double *z = veche_fetch_rows(call, rows, places, size);
    *sampled = (veche_rows){.x = {z, size, rows->cols, VECHE_FLOAT64}, .count = size, .scale = 1};
    return z != NULL;
}

static bool sample_column(veche_call *call, const veche_rows *rows, int64_t j,
                          column_sample *sample) {
    const int64_t size = veche_min(rows->count, MOST_SAMPLED);
    double values[2 * MOST_SAMPLED];
    int64_t order[MOST_SAMPLED], count = 0;
    for (int64_t i = 0; i < size; i++) {
        const int64_t row = sampled_row(i, rows->count);
        values[count] = veche_at(&rows->x, veche_source_row(rows, row), j) * rows->scale;
        count += !isnan(values[count]);
    }
    return veche_poll(call, 0) && summarize(call, values, count, order, sample);
}

/* Gives every column the root mean square. */
static void share_scale(double *scales, int64_t d) {
    const double shared = veche_length(scales, VECHE_FLOAT64, d) / sqrt((double)d);
    for (int64_t j = 0; j < d; j++)
        scales[j] = shared;
}

static bool check_floors(veche_call *call, const double *reg_covar, int64_t d) {
    for (int64_t j = 0; reg_covar && j < d; j++)
        if (!(reg_covar[j] >= 0) || isinf(reg_covar[j]))
            return veche_invalid(
                call, "reg_covar is %g for column %" PRId64 "; it must be finite and at least 0",
                reg_covar[j], j);
    return true;
}

bool veche_scale_for_mixture(veche_call *call, const veche_mixture_options *options,
                             veche_rows *rows, veche_mixture_columns *columns) {
    const int64_t d = rows->cols;
    const bool spherical = options->covariance == VECHE_COVARIANCE_SPHERICAL;
    double *offsets = veche_alloc(call, d, sizeof *offsets);
    double *factors = veche_alloc(call, d, sizeof *factors);     /* first the scales */
    double *variances = veche_alloc(call, d, sizeof *variances); /* first their roots */
    double *floors = veche_alloc(call, d, sizeof *floors);       /* likewise */
    if (!floors || !check_floors(call, options->reg_covar, d) ||
        !veche_row_moments(call, rows, offsets, variances))
        return false;
    veche_rows sampled = *rows;
    if (rows->blocks && (!veche_ask_column_moments(call, rows, offsets, variances) ||
                         !fetch_sampled(call, rows, &sampled)))
        return false;
    for (int64_t j = 0; j < d; j++) {
        column_sample sample;
        if (!sample_column(call, &sampled, j, &sample))
            return false;
        const double length = fmax(sample.length, LEAST_LENGTH * variances[j]);
        offsets[j] = isinf(length) ? offsets[j] : sample.median;
        factors[j] = fmin(variances[j], length / NORMAL_LENGTH);
        floors[j] = fmin(variances[j], length);
    }
    if (spherical) {
        share_scale(factors, d);
        share_scale(floors, d);
    }
    double widest = 0;
    for (int64_t j = 0; options->reg_covar && j < d; j++)
        widest = fmax(widest, options->reg_covar[j]);
    for (int64_t j = 0; j < d; j++) {
        if (factors[j] == 0) /* a constant has no scale, and any will do */
            factors[j] = floors[j] = 1;
        const double given = options->reg_covar ? options->reg_covar[j] : 0;
        const double most = GREATEST_FLOOR_ROOT / sqrt(spherical ? widest : given) / rows->scale;
        const double factor = fmin(1 / fmax(factors[j], DBL_MIN), fmax(most, DBL_MIN));
        const double unit = factor * rows->scale;
        factors[j] = factor;
        variances[j] = pow(variances[j] * factor, 2);
        floors[j] = options->reg_covar ? fmax(sqrt(given) * unit, sqrt(LEAST_FLOOR))
                                       : sqrt(DEFAULT_FLOOR) * floors[j] * factor;
    }
    if (spherical)
        share_scale(floors, d);
    for (int64_t j = 0; j < d; j++)
        floors[j] *= floors[j];
    rows->dtype = VECHE_FLOAT64;
    rows->offsets = offsets;
    rows->factors = factors;
    *columns = (veche_mixture_columns){variances, floors};
    return true;
}
