#include "veche/scaling.h"

#include <inttypes.h>
#include <math.h>

#include "core/memory.h"
#include "core/sort.h"
#include "core/team.h"
#include "scaling/columns.h"

/* A longer column takes too long to go without polling, so it is left to the calling thread. */
enum { MOST_ROWS_IN_TASK = 1 << 22, ROWS_PER_POLL = 1 << 16 };

/* Interpolates between the two nearest ranks, as NumPy and R do by default. */
static double value_at(veche_call *call, double *values, int64_t n, double rank) {
    const int64_t below = (int64_t)rank;
    const double low = veche_select_polling(call, values, n, below);
    if (rank == (double)below)
        return low;
    double high = INFINITY;
#pragma omp simd reduction(min : high)
    for (int64_t i = below + 1; i < n; i++)
        high = values[i] < high ? values[i] : high;
    return low + (rank - (double)below) * (high - low);
}

typedef struct {
    const veche_matrix *x;
    double *offsets, *scales;
} robust_job;

/* Leaves the scale as it is if the quartiles are equal. The call is NULL within a task. */
static void fit_robust(veche_call *call, const robust_job *job, int64_t j, double *values) {
    const veche_matrix x = *job->x;
    int64_t n = 0;
    for (int64_t top = 0; top < x.rows; top += ROWS_PER_POLL) {
        for (int64_t i = top; i < veche_min(top + ROWS_PER_POLL, x.rows); i++) {
            const double value = values[n] = veche_at(&x, i, j);
            n += !isnan(value);
        }
        if (call && !veche_poll(call, (double)j / (double)x.cols))
            return;
    }
    const double last = (double)(n - 1);
    job->offsets[j] = value_at(call, values, n, last / 2);
    /* The values are now parted at the median, so each quartile is in its own half. */
    const int64_t half = n < 4 ? 0 : n / 2;
    const double upper = value_at(call, values + half, n - half, 0.75 * last - (double)half);
    const double spread = upper - value_at(call, values, half > 0 ? half : n, last / 4);
    job->scales[j] = spread > 0 ? spread : job->scales[j];
}

static void robust_chunk(void *job, veche_chunk chunk) {
    for (int64_t j = chunk.begin; j < chunk.end; j++)
        fit_robust(NULL, job, j, chunk.scratch);
}

static bool fit_quartiles(veche_call *call, robust_job job) {
    const veche_matrix *x = job.x;
    if (x->rows <= MOST_ROWS_IN_TASK) {
        veche_loop loop = veche_loop_of(x->cols, 50 + 5 * (double)x->rows);
        loop.scratch_size = x->rows * (int64_t)sizeof(double);
        return veche_parallel(call, loop, robust_chunk, &job);
    }
    double *values = veche_alloc(call, x->rows, sizeof *values);
    for (int64_t j = 0; j < x->cols && call->status == VECHE_OK; j++)
        fit_robust(call, &job, j, values);
    return call->status == VECHE_OK;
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
        if (column->least > column->greatest)
            return veche_invalid(call, "X has only gaps in column %" PRId64 "; drop it", j);
        if (!isfinite(range)) /* the check names an infinite value, if that is the cause */
            return veche_check_matrix(call, x, "X", VECHE_ALLOW_GAPS, NULL) &&
                   veche_invalid(call, "the range of column %" PRId64 " of X overflows", j);
        const double scale = method == VECHE_SCALE_STANDARD ? column->deviation : range;
        offsets[j] = method == VECHE_SCALE_STANDARD ? column->mean : column->least;
        scales[j] = scale > 0 ? scale : 1;
    }
    return method != VECHE_SCALE_ROBUST || fit_quartiles(call, (robust_job){x, offsets, scales});
}

veche_status veche_scaling_fit(veche_context *context, const veche_matrix *x, veche_scaling method,
                               double *offsets, double *scales) {
    veche_call call = veche_begin(context);
    if (veche_check_shape(&call, x, "X", 0) && veche_check_pointer(&call, offsets, "offsets") &&
        veche_check_pointer(&call, scales, "scales"))
        fit(&call, x, method, offsets, scales);
    return veche_end(&call);
}

typedef struct {
    veche_lines lines;
    bool inverse;
    void *out;
} map_job;

static void map_chunk(void *argument, veche_chunk chunk) {
    const map_job *job = argument;
    veche_columns_kernels_float64()->map(&job->lines, job->inverse, chunk.begin, chunk.end,
                                         job->out);
}

static bool set_constants(veche_call *call, const double *offsets, const double *scales,
                          const veche_lines *lines) {
    if (!veche_check_pointer(call, offsets, "offsets") ||
        !veche_check_pointer(call, scales, "scales"))
        return false;
    for (int64_t j = 0; j < lines->x.cols; j++) {
        if (!isfinite(offsets[j]) || !isfinite(scales[j]) || scales[j] == 0)
            return veche_invalid(call,
                                 "column %" PRId64 " has the offset %g and the scale %g; both "
                                 "must be finite, and the scale not zero",
                                 j, offsets[j], scales[j]);
        for (int64_t place = j; place < lines->width; place += lines->x.cols) {
            lines->origins[place] = offsets[j];
            lines->units[place] = scales[j];
        }
    }
    return true;
}

static veche_status apply(veche_context *context, const veche_matrix *x, const double *offsets,
                          const double *scales, map_job job) {
    veche_call call = veche_begin(context);
    if (veche_check_matrix(&call, x, "X", VECHE_ALLOW_GAPS | VECHE_ALLOW_NO_ROWS, NULL) &&
        veche_make_lines(&call, x, true, &job.lines) &&
        set_constants(&call, offsets, scales, &job.lines) && x->rows > 0 &&
        veche_check_pointer(&call, job.out, "out"))
        veche_parallel(&call, veche_loop_of(job.lines.count, 0.25 * (double)job.lines.width),
                       map_chunk, &job);
    return veche_end(&call);
}

veche_status veche_scaling_transform(veche_context *context, const veche_matrix *x,
                                     const double *offsets, const double *scales, void *out) {
    return apply(context, x, offsets, scales, (map_job){.out = out});
}

veche_status veche_scaling_inverse(veche_context *context, const veche_matrix *z,
                                   const double *offsets, const double *scales, void *out) {
    return apply(context, z, offsets, scales, (map_job){.inverse = true, .out = out});
}
