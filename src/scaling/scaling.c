#include "veche/scaling.h"

#include <inttypes.h>
#include <math.h>

#include "core/memory.h"
#include "core/sort.h"
#include "core/team.h"
#include "scaling/columns.h"

/* Interpolates between the two nearest ranks, as NumPy and R do by default. */
static double quantile(const double *values, const int64_t *order, int64_t n, double level) {
    const double rank = level * (double)(n - 1), above = rank - floor(rank);
    const double low = values[order[(int64_t)rank]], high = values[order[(int64_t)ceil(rank)]];
    return low + above * (high - low);
}

static bool fit_robust(veche_call *call, const veche_matrix *x, int64_t col, double *offset,
                       double *scale) {
    const int64_t mark = veche_mark(call);
    double *values = veche_alloc(call, x->rows, sizeof *values);
    int64_t *order = veche_alloc(call, x->rows, sizeof *order), n = 0;
    if (!order)
        return false;
    for (int64_t i = 0; i < x->rows; i++) {
        values[n] = veche_at(x, i, col);
        n += !isnan(values[n]);
    }
    if (!veche_argsort(call, values, n, order))
        return false;
    const double spread = quantile(values, order, n, 0.75) - quantile(values, order, n, 0.25);
    *offset = quantile(values, order, n, 0.5);
    *scale = spread > 0 ? spread : values[order[n - 1]] - values[order[0]];
    veche_release(call, mark);
    return veche_poll(call, (double)col / (double)x->cols);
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
        scales[j] = method == VECHE_SCALE_RANGE ? range : column->deviation;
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
