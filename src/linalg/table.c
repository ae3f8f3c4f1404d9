#include "linalg/table.h"

#include <string.h>

#include "core/memory.h"
#include "core/team.h"

enum { CHUNK_COLS = 64, CLEAR_GRAIN = 1 << 18 };

static const double CELL_NS = 0.1; /* of one multiplication and addition in a row operation */

static void clear_chunk(void *values, veche_chunk chunk) {
    memset((double *)values + chunk.begin, 0, (size_t)(chunk.end - chunk.begin) * sizeof(double));
}

double *veche_new_zeros(veche_call *call, int64_t count) {
    if (count <= CLEAR_GRAIN)
        return veche_alloc_zeroed(call, count, sizeof(double));
    double *values = veche_alloc(call, count, sizeof *values);
    const veche_loop loop = {count, CLEAR_GRAIN, 0.5, 0};
    return veche_parallel(call, loop, clear_chunk, values) ? values : NULL;
}

veche_table veche_new_table(veche_call *call, int64_t n_rows, int64_t n_cols) {
    /* A stride that is a large power of two would crowd a column into few of the cache's sets. */
    const int64_t stride =
        veche_padded(veche_padded(n_cols) % 64 ? n_cols : n_cols + VECHE_TABLE_STEP);
    return (veche_table){veche_new_zeros(call, veche_product(n_rows, stride)), stride};
}

void veche_copy_table(veche_table from, int64_t n_rows, int64_t n_cols, veche_table to) {
    for (int64_t i = 0; i < n_rows; i++)
        memcpy(veche_table_row(to, i), veche_table_row(from, i), (size_t)n_cols * sizeof(double));
}

veche_table veche_clone_table(veche_call *call, veche_table from, int64_t n_rows, int64_t n_cols) {
    const veche_table table = veche_new_table(call, n_rows, n_cols);
    if (table.data)
        veche_copy_table(from, n_rows, n_cols, table);
    return table;
}

static void divide_chunk(void *argument, veche_chunk chunk) {
    const veche_division *job = argument;
    const int64_t n = job->sides_are_upper ? veche_min(job->n, chunk.end) : job->n;
    veche_table_kernels_float64()->substitute(job->upper, n, job->sides,
                                              (veche_range){chunk.begin, chunk.end}, job->noise);
}

bool veche_divide(veche_call *call, veche_division job) {
    const double col_ns = (double)(job.n * job.n) * CELL_NS;
    return veche_parallel(call, (veche_loop){veche_padded(job.n_cols), CHUNK_COLS, col_ns, 0},
                          divide_chunk, &job);
}

static void subtract_chunk(void *argument, veche_chunk chunk) {
    veche_table_kernels_float64()->subtract_product(argument,
                                                    (veche_range){chunk.begin, chunk.end});
}

bool veche_subtract_product(veche_call *call, veche_table_product job) {
    const double row_ns = (double)(job.n_inner * veche_padded(job.n_cols)) * CELL_NS;
    return veche_parallel(call, (veche_loop){job.n_rows, 8 * (int64_t)VECHE_BAND, row_ns, 0},
                          subtract_chunk, &job);
}

static void reflect_chunk(void *argument, veche_chunk chunk) {
    const veche_reflection *job = argument;
    veche_table_kernels_float64()->reflect(job->table, job->n_rows, job->v, job->factor,
                                           (veche_range){chunk.begin, chunk.end}, job->squares);
}

bool veche_reflect_table(veche_call *call, veche_reflection job) {
    const veche_loop loop = {job.n_cols, CHUNK_COLS, (double)job.n_rows * 2 * CELL_NS, 0};
    return veche_parallel(call, loop, reflect_chunk, &job);
}

veche_table veche_invert_upper(veche_call *call, veche_table upper, int64_t n) {
    const veche_table inverse = veche_new_table(call, n, n);
    for (int64_t j = 0; inverse.data && j < n; j++)
        veche_table_row(inverse, j)[j] = 1;
    const veche_division division = {upper, inverse, n, n, .sides_are_upper = true};
    return veche_divide(call, division) ? inverse : (veche_table){0};
}
