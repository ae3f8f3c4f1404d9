#include "cluster/rows.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "core/memory.h"
#include "core/random.h"
#include "scaling/columns.h"

enum { ROWS_PER_POLL = 1 << 12, ORDINARY_WEIGHT_EXPONENT = 24 };

bool veche_has_value(const veche_matrix *x, int64_t i) {
    for (int64_t j = 0; j < x->cols; j++)
        if (!isnan(veche_at(x, i, j)))
            return true;
    return false;
}

/* A huge row that does not count must not set the scale of those that do. */
static void measure_kept(veche_rows *rows) {
    double largest = 0;
    for (int64_t i = 0; i < rows->count; i++)
        for (int64_t j = 0; j < rows->cols; j++) {
            const double magnitude = fabs(veche_at(&rows->x, rows->kept[i], j));
            largest = magnitude > largest ? magnitude : largest;
        }
    rows->extent.largest = largest;
}

static bool keep_rows(veche_call *call, const double *weights, veche_rows *rows) {
    const veche_matrix *x = &rows->x;
    int64_t *kept = veche_alloc(call, x->rows, sizeof *kept);
    if (!kept)
        return false;
    rows->count = 0;
    for (int64_t i = 0; i < x->rows; i++)
        if ((!weights || weights[i] > 0) && (!rows->extent.has_gaps || veche_has_value(x, i)))
            kept[rows->count++] = i;
    if (rows->count < x->rows) {
        rows->kept = kept;
        measure_kept(rows);
    } else {
        veche_free(call, kept);
    }
    rows->total_weight = (double)rows->count;
    return true;
}

static bool keep_weights(veche_call *call, const double *weights, veche_rows *rows) {
    double *kept =
        veche_alloc_zeroed(call, veche_round_up(rows->count, VECHE_ROW_STEP), sizeof *kept);
    if (!kept)
        return false;
    double heaviest = DBL_MIN;
    for (int64_t i = 0; i < rows->count; i++) {
        kept[i] = weights[veche_source_row(rows, i)];
        heaviest = kept[i] > heaviest ? kept[i] : heaviest;
    }
    if (fabs(logb(heaviest)) > ORDINARY_WEIGHT_EXPONENT)
        rows->weight_scale = ldexp(1, -ilogb(heaviest));
    rows->total_weight = 0;
    for (int64_t i = 0; i < rows->count; i++) {
        kept[i] = kept[i] * rows->weight_scale > DBL_MIN ? kept[i] * rows->weight_scale : DBL_MIN;
        rows->total_weight += kept[i];
    }
    rows->weights = kept;
    return true;
}

bool veche_view_rows(veche_call *call, const veche_matrix *x, const double *weights, int flags,
                     veche_rows *rows) {
    veche_extent extent;
    if (!veche_check_matrix(call, x, "X", flags, &extent) ||
        !veche_check_weights(call, weights, x->rows, "sample_weight"))
        return false;
    *rows = (veche_rows){.x = *x,
                         .extent = extent,
                         .count = x->rows,
                         .cols = x->cols,
                         .dtype = x->dtype,
                         .scale = 1,
                         .weight_scale = 1,
                         .total_weight = (double)x->rows};
    if ((weights || extent.has_gaps) && !keep_rows(call, weights, rows))
        return false;
    return !weights || keep_weights(call, weights, rows);
}

void veche_scale_rows(veche_rows *rows, veche_extent extent) {
    if (veche_safe_scale(extent, rows->dtype) != 1)
        rows->dtype = VECHE_FLOAT64;
    rows->scale = veche_safe_scale(extent, rows->dtype);
}

typedef struct {
    const veche_rows *rows;
    double *inverse_lengths;
} length_job;

double veche_length(const void *row, veche_dtype dtype, int64_t d) {
    double squares = 0, length = 0;
#pragma omp simd reduction(+ : squares)
    for (int64_t j = 0; j < d; j++)
        squares += veche_get(row, dtype, j) * veche_get(row, dtype, j);
    if (squares >= DBL_MIN / DBL_EPSILON && isfinite(squares))
        return sqrt(squares);
    for (int64_t j = 0; j < d; j++)
        length = hypot(length, veche_get(row, dtype, j));
    return length;
}

static void length_chunk(void *argument, veche_chunk chunk) {
    const length_job *job = argument;
    const veche_matrix x = job->rows->x;
    for (int64_t i = chunk.begin; i < chunk.end; i++)
        job->inverse_lengths[i] =
            1 / veche_length(veche_row(&x, veche_source_row(job->rows, i)), x.dtype, x.cols);
}

bool veche_normalize_rows(veche_call *call, veche_rows *rows) {
    length_job job = {rows, veche_alloc(call, rows->count, sizeof(double))};
    const veche_loop loop = veche_loop_of(rows->count, 4 + 0.3 * (double)rows->cols);
    if (!veche_parallel(call, loop, length_chunk, &job))
        return false;
    for (int64_t i = 0; i < rows->count; i++)
        if (isinf(job.inverse_lengths[i]) || job.inverse_lengths[i] == 0)
            return veche_invalid(call,
                                 "row %" PRId64
                                 " of X is all zeros, or its length is out of range, "
                                 "so it has no cosine distance; drop it or use another metric",
                                 veche_source_row(rows, i));
    rows->row_factors = job.inverse_lengths;
    return true;
}

/* With constant dtypes, this becomes vector code. */
static inline void multiply(const void *restrict x, veche_dtype from, double scale, int64_t d,
                            void *restrict z, veche_dtype to) {
    for (int64_t j = 0; j < d; j++)
        veche_set(z, to, j, veche_get(x, from, j) * scale);
}

static inline void standardize(const void *restrict x, veche_dtype from, double scale,
                               const veche_rows *rows, double *restrict z) {
    for (int64_t j = 0; j < rows->cols; j++)
        z[j] = (veche_get(x, from, j) * scale - rows->offsets[j]) * rows->factors[j];
}

void veche_transform_row(const veche_rows *rows, int64_t i, void *z) {
    const veche_rows view = *rows;
    const void *x = veche_row(&view.x, veche_source_row(&view, i));
    const double scale = view.row_factors ? view.scale * view.row_factors[i] : view.scale;
    if (view.factors && view.x.dtype == VECHE_FLOAT64)
        standardize(x, VECHE_FLOAT64, scale, &view, z);
    else if (view.factors)
        standardize(x, VECHE_FLOAT32, scale, &view, z);
    else if (view.x.dtype == VECHE_FLOAT64)
        multiply(x, VECHE_FLOAT64, scale, view.cols, z, VECHE_FLOAT64);
    else if (view.dtype == VECHE_FLOAT64)
        multiply(x, VECHE_FLOAT32, scale, view.cols, z, VECHE_FLOAT64);
    else
        multiply(x, VECHE_FLOAT32, scale, view.cols, z, VECHE_FLOAT32);
}

veche_strips veche_pack_step(const veche_rows *rows, int64_t begin, void *buffer, void *memory) {
    const veche_tile_kernels *kernels = veche_tile_kernels_for(rows->dtype);
    const int64_t count = veche_min(rows->count - begin, VECHE_ROW_STEP);
    const veche_strips strips = {memory, count, rows->cols, kernels->lanes, rows->dtype};
    veche_matrix source = {buffer, count, rows->cols, rows->dtype};
    if (veche_rows_are_plain(rows) && !rows->kept)
        source.data = veche_row(&rows->x, begin);
    else
        for (int64_t i = 0; i < count; i++)
            veche_transform_row(rows, begin + i, (void *)veche_row(&source, i));
    kernels->pack(&source, NULL, &strips, 0, VECHE_ROW_STEP / kernels->lanes);
    return strips;
}

typedef struct {
    const veche_rows *rows;
    char *memory;
} pack_job;

static void pack_chunk(void *argument, veche_chunk chunk) {
    const pack_job *job = argument;
    for (int64_t step = chunk.begin; step < chunk.end; step++)
        veche_pack_step(job->rows, step * VECHE_ROW_STEP, chunk.scratch,
                        job->memory + step * veche_step_bytes(job->rows));
}

bool veche_pack_rows(veche_call *call, const veche_rows *rows, veche_strips *strips) {
    const int64_t n_steps = veche_ceil_div(rows->count, VECHE_ROW_STEP);
    pack_job job = {rows, veche_alloc(call, n_steps, (size_t)veche_step_bytes(rows))};
    *strips = (veche_strips){job.memory, rows->count, rows->cols,
                             veche_tile_kernels_for(rows->dtype)->lanes, rows->dtype};
    veche_loop loop = veche_loop_of(n_steps, 0.5 * VECHE_ROW_STEP * (double)rows->cols);
    loop.scratch_size = veche_step_bytes(rows);
    return veche_parallel(call, loop, pack_chunk, &job);
}

bool veche_row_moments(veche_call *call, const veche_rows *rows, double *means,
                       double *deviations) {
    const int64_t mark = veche_mark(call);
    double *weights = rows->weights ? veche_alloc_zeroed(call, rows->x.rows, sizeof(double)) : NULL;
    for (int64_t i = 0; weights && i < rows->count; i++)
        weights[veche_source_row(rows, i)] = rows->weights[i];
    const veche_column *columns = veche_summarize_weighted_columns(call, &rows->x, weights);
    for (int64_t j = 0; columns && j < rows->cols; j++) {
        const double factor = rows->factors ? rows->factors[j] : 1;
        means[j] =
            (columns[j].mean * rows->scale - (rows->factors ? rows->offsets[j] : 0)) * factor;
        deviations[j] = columns[j].deviation * rows->scale * factor;
    }
    veche_release(call, mark);
    return columns != NULL;
}

/* Never 0. Both zeros hash alike, as do all gaps. */
static uint64_t hash_row(const veche_rows *rows, const void *z) {
    uint64_t hash = 0, bits;
    for (int64_t j = 0; j < rows->cols; j++) {
        const double value = veche_get(z, rows->dtype, j);
        const double canonical = isnan(value) ? INFINITY : value + 0.0;
        memcpy(&bits, &canonical, sizeof bits);
        hash = veche_scramble(hash + bits + 1);
    }
    return hash ? hash : 1;
}

/* Counts distinct 64-bit hashes. A collision matters only if no other row can stand in. */
int64_t veche_count_distinct(veche_call *call, const veche_rows *rows, int64_t enough) {
    const int64_t mark = veche_mark(call);
    uint64_t n_slots = 1;
    while (n_slots < 2 * (uint64_t)enough)
        n_slots *= 2;
    void *buffer = veche_alloc(call, rows->cols, sizeof(double));
    uint64_t *slots = veche_alloc_zeroed(call, (int64_t)n_slots, sizeof *slots);
    if (!slots)
        return 0;
    int64_t n_distinct = 0;
    for (int64_t i = 0; i < rows->count && n_distinct < enough; i++) {
        const uint64_t hash = hash_row(rows, veche_read_row(rows, i, buffer));
        uint64_t slot = hash & (n_slots - 1);
        while (slots[slot] && slots[slot] != hash)
            slot = (slot + 1) & (n_slots - 1);
        n_distinct += slots[slot] == 0;
        slots[slot] = hash;
        if ((i + 1) % ROWS_PER_POLL == 0 && !veche_poll(call, 0))
            return 0;
    }
    veche_release(call, mark);
    return n_distinct;
}
