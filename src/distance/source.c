#include "distance/source.h"

#include <inttypes.h>
#include <math.h>

#include "core/memory.h"

enum { MEASURE_GRAIN = 1 << 16, MIRROR_BLOCK = 64 };

/* The share of the largest distance that rounding may explain, in float32 too. */
static const double ROUNDING = 1e-6;

typedef struct {
    const veche_matrix *values;
    double *results; /* per chunk */
} check_job;

/* The greatest of the results that a task leaves for each chunk. */
static bool greatest_result(veche_call *call, veche_loop loop, veche_task *task,
                            const veche_matrix *values, double *greatest) {
    check_job job = {values, veche_alloc(call, veche_chunk_count(loop), sizeof(double))};
    if (!veche_parallel(call, loop, task, &job))
        return false;
    *greatest = 0;
    for (int64_t c = 0; c < veche_chunk_count(loop); c++)
        *greatest = fmax(*greatest, job.results[c]);
    veche_free(call, job.results);
    return true;
}

static void measure_chunk(void *argument, veche_chunk chunk) {
    const check_job *job = argument;
    job->results[chunk.index] = veche_source_kernels_for(job->values->dtype)
                                    ->largest(job->values->data, chunk.begin, chunk.end);
}

bool veche_largest_distance(veche_call *call, const veche_matrix *values, double *largest) {
    const veche_loop loop = {values->rows * values->cols, MEASURE_GRAIN, 0.1, 0};
    return greatest_result(call, loop, measure_chunk, values, largest);
}

static bool refuse_distance(veche_call *call, const veche_source *source) {
    const veche_matrix *given = &source->distances;
    for (int64_t i = 0; i < source->n && veche_poll(call, 0); i++)
        for (int64_t j = source->form == VECHE_OBJECT_SQUARE ? 0 : i + 1; j < source->n; j++) {
            const double value =
                veche_get(given->data, given->dtype, veche_row_offset(source, i) + j);
            if (!(value >= 0 && isfinite(value)))
                return veche_invalid(call,
                                     "the distance between objects %" PRId64 " and %" PRId64
                                     " is %g; it must be finite and not negative",
                                     i, j, value);
        }
    return false;
}

/* How far a cell is from what a distance matrix would hold, given the rest. */
static double flaw(const veche_matrix *square, int64_t i, int64_t j) {
    return fabs(veche_at(square, i, j) - (i == j ? 0 : veche_at(square, j, i)));
}

static void mirror_chunk(void *argument, veche_chunk chunk) {
    const check_job *job = argument;
    job->results[chunk.index] = veche_source_kernels_for(job->values->dtype)
                                    ->worst_flaw(job->values, chunk.begin, chunk.end);
}

static bool check_symmetry(veche_call *call, const veche_source *source) {
    const veche_matrix *square = &source->distances;
    const double tolerance = ROUNDING * source->largest;
    const veche_loop loop = {source->n, MIRROR_BLOCK, 0.5 * (double)source->n, 0};
    double worst;
    if (!greatest_result(call, loop, mirror_chunk, square, &worst))
        return false;
    for (int64_t i = 0; worst > tolerance && i < source->n && veche_poll(call, 0); i++) {
        if (flaw(square, i, i) > tolerance)
            return veche_invalid(call, "object %" PRId64 " is at %g from itself; it must be at 0",
                                 i, veche_at(square, i, i));
        for (int64_t j = i + 1; j < source->n; j++)
            if (flaw(square, i, j) > tolerance)
                return veche_invalid(call,
                                     "the distances are not symmetric: (%" PRId64 ", %" PRId64
                                     ") is %.9g and its mirror %.9g; pass (D + D.T) / 2",
                                     i, j, veche_at(square, i, j), veche_at(square, j, i));
    }
    return call->status == VECHE_OK;
}

static bool count_objects(veche_call *call, const veche_matrix *values, veche_source *source) {
    if (source->form == VECHE_OBJECT_CONDENSED && values->rows == 1 && values->cols == 0) {
        source->n = 1;
        return true;
    }
    if (!veche_check_shape(call, values, "the distance matrix", 0))
        return false;
    if (source->form == VECHE_OBJECT_SQUARE) {
        source->n = values->rows;
        return values->rows == values->cols ||
               veche_invalid(call,
                             "precomputed distances must be square, not %" PRId64 " x %" PRId64,
                             values->rows, values->cols);
    }
    const int64_t count = values->rows * values->cols;
    source->n = (int64_t)ceil(sqrt(2 * (double)count));
    return veche_pair_count(source->n) == count ||
           veche_invalid(call,
                         "no condensed matrix has %" PRId64 " distances, which is not n (n - 1) / "
                         "2; if these are objects with one feature, pass them as a column",
                         count);
}

static bool open_rows(veche_call *call, const veche_objects *objects, veche_source *source) {
    veche_matrix rows;
    source->n = objects->values.rows;
    return veche_check_shape(call, &objects->values, "X", 0) &&
           veche_convert(call, &objects->values, VECHE_FLOAT64, 1, &rows) &&
           veche_make_space(call, (veche_space_request){&rows, "X", .metric = objects->metric},
                            &source->space);
}

bool veche_open_source(veche_call *call, const veche_objects *objects, veche_source *source) {
    if (!veche_check_pointer(call, objects, "objects"))
        return false;
    if ((unsigned)objects->form > VECHE_OBJECT_SQUARE)
        return veche_invalid(call, "the form of the objects is unknown");
    *source = (veche_source){.form = objects->form, .distances = objects->values};
    if (objects->form == VECHE_OBJECT_ROWS)
        return open_rows(call, objects, source);
    if (!count_objects(call, &objects->values, source) ||
        !veche_largest_distance(call, &objects->values, &source->largest))
        return false;
    if (isinf(source->largest))
        return refuse_distance(call, source);
    return objects->form == VECHE_OBJECT_CONDENSED || check_symmetry(call, source);
}
