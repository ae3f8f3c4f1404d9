#include "veche/scaling.h"

#include <inttypes.h>
#include <math.h>

#include "core/memory.h"
#include "core/sort.h"
#include "core/team.h"
#include "scaling/columns.h"

/* Interpolates between the two nearest ranks, as NumPy and R do by default. */
static double quantile(double *values, int64_t n, double level) {
    const double rank = level * (double)(n - 1), above = rank - floor(rank);
    const double low = veche_select(values, n, (int64_t)rank);
    return above > 0 ? low + above * (veche_select(values, n, (int64_t)rank + 1) - low) : low;
}

/* Replaces the scale only if the quartiles differ. */
static bool fit_robust(veche_call *call, const veche_matrix *x, int64_t col, double *offset,
                       double *scale) {
    double *values = veche_alloc(call, x->rows, sizeof *values), quartiles[3];
    if (!values || !veche_touch(call, values, x->rows, sizeof *values))
        return false;
    int64_t n = 0;
    for (int64_t i = 0; i < x->rows; i++) {
        values[n] = veche_at(x, i, col);
        n += !isnan(values[n]);
    }
    for (int q = 0; q < 3; q++) {
        if (!veche_poll(call, (double)col / (double)x->cols))
            return false;
        quartiles[q] = quantile(values, n, (q + 1) / 4.0);
    }
    *offset = quartiles[1];
    *scale = quartiles[2] > quartiles[0] ? quartiles[2] - quartiles[0] : *scale;
    veche_free(call, values);
    return true;
}

static bool fit(veche_call *call, const veche_matrix *x, veche_scaling method, double *offsets,
                double *scales) {
    if ((unsigned)method > VECHE_SCALE_ROBUST)
        return veche_invalid(call, "the scaling method is unknown");
    const veche_column *columns = veche_summarize_columns(call, x);
    if (!columns)
        return false;
    for (int64_t j = 0; j < x->cols; j++) {
        const veche_column *column = &columns[j];
        const double range = column->greatest - column->least;
        if (column->count == 0)
            return veche_invalid(call, "X has only gaps in column %" PRId64 "; drop it", j);
        if (isinf(range))
            return veche_invalid(call, "the range of column %" PRId64 " of X overflows", j);
        offsets[j] = method == VECHE_SCALE_RANGE ? column->least : column->mean;
        scales[j] = method == VECHE_SCALE_STANDARD ? column->deviation : range;
        if (method == VECHE_SCALE_ROBUST && !fit_robust(call, x, j, &offsets[j], &scales[j]))
            return false;
        if (scales[j] == 0)
            scales[j] = 1;
    }
    return true;
}

veche_status veche_scaling_fit(veche_context *context, const veche_matrix *x, veche_scaling method,
                               double *offsets, double *scales) {
    veche_call call = veche_begin(context);
    if (veche_check_matrix(&call, x, "X", VECHE_ALLOW_GAPS, NULL) &&
        veche_check_pointer(&call, offsets, "offsets") &&
        veche_check_pointer(&call, scales, "scales"))
        fit(&call, x, method, offsets, scales);
    return veche_end(&call);
}

typedef struct {
    const veche_matrix *x;
    const double *offsets, *scales;
    bool inverse;
    void *out;
} apply_job;

static void apply_chunk(void *argument, veche_chunk chunk) {
    const apply_job job = *(const apply_job *)argument;
    const veche_matrix x = *job.x;
    for (int64_t i = chunk.begin; i < chunk.end; i++)
        for (int64_t j = 0; j < x.cols; j++) {
            const double value = veche_at(&x, i, j);
            veche_set(job.out, x.dtype, i * x.cols + j,
                      job.inverse ? value * job.scales[j] + job.offsets[j]
                                  : (value - job.offsets[j]) / job.scales[j]);
        }
}

static bool check_constants(veche_call *call, const apply_job *job) {
    if (!veche_check_pointer(call, job->offsets, "offsets") ||
        !veche_check_pointer(call, job->scales, "scales"))
        return false;
    for (int64_t j = 0; j < job->x->cols; j++)
        if (!isfinite(job->offsets[j]) || !isfinite(job->scales[j]) || job->scales[j] == 0)
            return veche_invalid(call,
                                 "column %" PRId64 " has the offset %g and the scale %g; both "
                                 "must be finite, and the scale not zero",
                                 j, job->offsets[j], job->scales[j]);
    return true;
}

static veche_status apply(veche_context *context, apply_job job) {
    veche_call call = veche_begin(context);
    if (veche_check_matrix(&call, job.x, "X", VECHE_ALLOW_GAPS | VECHE_ALLOW_NO_ROWS, NULL) &&
        check_constants(&call, &job) && job.x->rows > 0 &&
        veche_check_pointer(&call, job.out, "out"))
        veche_parallel(&call, veche_loop_of(job.x->rows, (double)job.x->cols), apply_chunk, &job);
    return veche_end(&call);
}

veche_status veche_scaling_transform(veche_context *context, const veche_matrix *x,
                                     const double *offsets, const double *scales, void *out) {
    return apply(context, (apply_job){x, offsets, scales, false, out});
}

veche_status veche_scaling_inverse(veche_context *context, const veche_matrix *z,
                                   const double *offsets, const double *scales, void *out) {
    return apply(context, (apply_job){z, offsets, scales, true, out});
}
