#include "distance/transform.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdatomic.h>

#include "core/memory.h"

typedef struct {
    veche_matrix from;
    void *to;
    const double *root_weights;
    double total_weight;
    bool center;
    _Atomic int64_t first_flat; /* the first row with no direction */
} unit_job;

static double largest_magnitude(const double *row, int64_t d) {
    double largest = 0;
#pragma omp simd reduction(max : largest)
    for (int64_t j = 0; j < d; j++)
        largest = fabs(row[j]) > largest ? fabs(row[j]) : largest;
    return largest;
}

/* Measures from a value that counts, so that a constant row becomes exactly zero. */
static void center_row(const unit_job *job, double *row, int64_t d) {
    const double *roots = job->root_weights;
    int64_t counted = 0;
    while (roots[counted] == 0)
        counted++;
    const double origin = row[counted];
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int64_t j = 0; j < d; j++)
        sum += roots[j] * roots[j] * (row[j] - origin);
    const double mean = sum / job->total_weight;
    for (int64_t j = 0; j < d; j++)
        row[j] = row[j] - origin - mean;
}

static void bring_near_one(double *row, int64_t d) {
    const veche_extent extent = {.largest = largest_magnitude(row, d)};
    const double scale = veche_safe_scale(extent, VECHE_FLOAT64);
    for (int64_t j = 0; scale != 1 && j < d; j++)
        row[j] *= scale;
}

static void unit_chunk(void *argument, veche_chunk chunk) {
    unit_job *job = argument;
    const veche_matrix from = job->from;
    const int64_t d = from.cols;
    double *row = chunk.scratch;
    for (int64_t i = chunk.begin; i < chunk.end; i++) {
        for (int64_t j = 0; j < d; j++)
            row[j] = job->root_weights[j] > 0 ? veche_at(&from, i, j) : 0;
        bring_near_one(row, d);
        if (job->center)
            center_row(job, row, d);
        double squares = 0;
#pragma omp simd reduction(+ : squares)
        for (int64_t j = 0; j < d; j++) {
            row[j] *= job->root_weights[j];
            squares += row[j] * row[j];
        }
        if (squares == 0) {
            int64_t first = job->first_flat;
            while (i < first && !atomic_compare_exchange_weak(&job->first_flat, &first, i))
                continue;
            return;
        }
        const double length = sqrt(squares);
        for (int64_t j = 0; j < d; j++)
            veche_set(job->to, from.dtype, i * d + j, row[j] / length);
    }
}

static bool make_unit(veche_call *call, unit_job *job, const char *name, veche_matrix *x) {
    job->from = *x;
    job->to = veche_alloc(call, x->rows * x->cols, veche_dtype_size(x->dtype));
    job->first_flat = x->rows;
    veche_loop loop = veche_loop_of(x->rows, 20 + 1.5 * (double)x->cols);
    loop.scratch_size = x->cols * (int64_t)sizeof(double);
    if (!veche_parallel(call, loop, unit_chunk, job))
        return false;
    const int64_t flat = job->first_flat;
    if (flat < x->rows)
        return veche_invalid(call, "row %" PRId64 " of %s is %s; drop it or use another metric",
                             flat, name,
                             job->center ? "constant, so it has no correlation distance"
                                         : "all zeros, so it has no cosine distance");
    x->data = job->to;
    return true;
}

bool veche_to_unit_rows(veche_call *call, const veche_space_request *request, veche_space *space) {
    const double *weights = request->metric->weights;
    const int64_t d = space->targets.cols;
    double *root_weights = veche_alloc(call, d, sizeof *root_weights);
    if (!root_weights)
        return false;
    unit_job job = {.root_weights = root_weights,
                    .center = request->metric->kind == VECHE_CORRELATION};
    const double heaviest = weights ? largest_magnitude(weights, d) : 1;
    for (int64_t j = 0; j < d; j++) {
        root_weights[j] = weights ? sqrt(weights[j] / heaviest) : 1;
        job.total_weight += root_weights[j] * root_weights[j];
    }
    const bool same = veche_same_rows(&space->queries, &space->targets);
    if (!make_unit(call, &job, request->queries_name, &space->queries))
        return false;
    if (same)
        space->targets = space->queries;
    return same || make_unit(call, &job, request->targets_name, &space->targets);
}

static bool make_boolean(veche_call *call, veche_matrix *x) {
    const veche_matrix from = *x;
    void *to = veche_alloc(call, from.rows * from.cols, veche_dtype_size(from.dtype));
    for (int64_t i = 0; to && i < from.rows * from.cols; i++)
        veche_set(to, from.dtype, i, veche_get(from.data, from.dtype, i) != 0);
    x->data = to;
    return to != NULL;
}

bool veche_to_booleans(veche_call *call, veche_space *space) {
    const bool same = veche_same_rows(&space->queries, &space->targets);
    if (!make_boolean(call, &space->queries))
        return false;
    if (same)
        space->targets = space->queries;
    return same || make_boolean(call, &space->targets);
}

bool veche_rescale_space(veche_call *call, double scale, veche_space *space) {
    const veche_matrix queries = space->queries, targets = space->targets;
    space->extent.largest *= scale;
    space->extent.smallest *= scale;
    if (!veche_convert(call, &queries, queries.dtype, scale, &space->queries))
        return false;
    space->targets = space->queries;
    return veche_same_rows(&queries, &targets) ||
           veche_convert(call, &targets, targets.dtype, scale, &space->targets);
}
