#include "linalg/refine.h"

#include "core/matrix.h"
#include "core/memory.h"
#include "core/team.h"
#include "linalg/condition.h"

enum { MOST_TARGETS = 16, MOST_SUMS = 16 };

/* Below the first there is little to win, and above the second a step need not help. */
static const double LEAST_CONDITION = 1e3, GREATEST_CONDITION = 1e13;

typedef struct {
    const veche_equations *equations;
    veche_table coef;
    int64_t n_unknowns, first_row;
    veche_wide *sums; /* for each chunk of a turn, target and unknown */
} gradient_job;

static void gradient_chunk(void *argument, veche_chunk chunk) {
    const gradient_job *job = argument;
    const int64_t p = job->n_unknowns, m = job->equations->n_targets;
    const int64_t block_rows = veche_block_rows(job->equations);
    double *block = chunk.scratch;
    for (int64_t i = chunk.begin; i < chunk.end; i += block_rows) {
        const int64_t height = veche_load_block(job->equations, job->first_row + i,
                                                veche_min(block_rows, chunk.end - i), block);
        for (int64_t j = 0; j < m; j++)
            veche_refine_kernels_float64()->add_gradient(
                block, height, p, block + (p + j) * VECHE_QR_STRIDE, job->coef.data + j,
                job->coef.stride, job->sums + (chunk.index * m + j) * p);
    }
}

/* A'(b - A x) for one target after another; NULL on failure. */
static veche_wide *find_gradients(veche_call *call, gradient_job job) {
    const int64_t n = job.equations->n_rows, size = job.n_unknowns * job.equations->n_targets;
    const int64_t grain = veche_block_rows(job.equations) * (1 + 256 / size);
    const int64_t n_sums = veche_min(veche_ceil_div(n, grain), MOST_SUMS);
    job.sums = veche_alloc_zeroed(call, n_sums * size, sizeof *job.sums);
    for (; job.first_row < n; job.first_row += n_sums * grain) {
        const veche_loop loop = {veche_min(n - job.first_row, n_sums * grain), grain,
                                 0.7 * (double)size, veche_block_bytes(job.equations)};
        if (!veche_parallel(call, loop, gradient_chunk, &job))
            return NULL;
    }
    for (int64_t i = size; i < n_sums * size; i++)
        veche_add_wide(job.sums + i % size, job.sums[i]);
    return job.sums;
}

bool veche_refine(veche_call *call, const veche_equations *equations, const veche_system *triangle,
                  const veche_solution *solution) {
    const int64_t p = triangle->n_unknowns, m = triangle->n_targets;
    if (solution->condition < LEAST_CONDITION || solution->condition > GREATEST_CONDITION ||
        m > MOST_TARGETS)
        return true;
    const veche_extent extent = veche_system_extent(triangle);
    if (extent.largest > 1e100 || extent.smallest < 1e-100) /* products would leave the range */
        return true;
    double *step = veche_alloc(call, p, sizeof *step);
    const veche_wide *gradients =
        find_gradients(call, (gradient_job){equations, solution->coef, p, 0, NULL});
    for (int64_t j = 0; gradients && j < m; j++) {
        for (int64_t i = 0; i < p; i++)
            step[i] = gradients[j * p + i].high + gradients[j * p + i].low;
        veche_condition_kernels_float64()->solve_normal(veche_table_of(triangle), p, step);
        for (int64_t i = 0; i < p; i++)
            veche_table_row(solution->coef, i)[j] += step[i];
    }
    return gradients != NULL;
}
