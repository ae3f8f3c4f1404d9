#include "distance/engine.h"

#include <math.h>

#include "core/memory.h"

enum {
    ROW_STEP = 12,            /* whole tiles at every CPU level */
    COL_STEP = 64,            /* the same, for columns */
    TARGET_BYTES = 256 << 10, /* of packed targets, kept in the second-level cache */
    REDUCE_ROWS = 48,         /* this and the next make a block that the cache holds too */
    REDUCE_COLS = 512,
    STORE_ROWS = 96,       /* enough to repay reading all the targets */
    STORE_BYTES = 6 << 20, /* threads that fault in the same huge page clear it twice */
    FEWEST_CHUNKS = 16
};

static const double LONGEST_CHUNK_NS = 10e6, SHORTEST_CHUNK_NS = 20e3;
static const double EXTREME_SLOWDOWN = 20; /* if every distance must be computed again with care */

typedef struct {
    const veche_matrix *x;
    const int64_t *rows;
    const veche_strips *strips;
} pack_job;

static void pack_chunk(void *argument, veche_chunk chunk) {
    const pack_job *job = argument;
    veche_tile_kernels_for(job->x->dtype)
        ->pack(job->x, job->rows, job->strips, chunk.begin, chunk.end);
}

bool veche_pack(veche_call *call, const veche_matrix *x, const int64_t *rows, int64_t count,
                veche_strips *strips) {
    const int64_t lanes = veche_tile_kernels_for(x->dtype)->lanes;
    const int64_t n_strips = veche_ceil_div(count, lanes), strip_size = lanes * x->cols;
    void *data = veche_alloc(call, veche_product(n_strips, strip_size), veche_dtype_size(x->dtype));
    *strips = (veche_strips){data, count, x->cols, lanes, x->dtype};
    pack_job job = {x, rows, strips};
    return veche_parallel(call, veche_loop_of(n_strips, 0.5 * (double)strip_size), pack_chunk,
                          &job);
}

double veche_pair_ns(const veche_formula *formula, const veche_strips *targets) {
    const double column_ns = formula->fold <= VECHE_FOLD_PRODUCTS ? 0.16
                             : formula->fold == VECHE_FOLD_POWERS ? 6
                                                                  : 0.8;
    return (3 + column_ns * (double)targets->cols) / (double)targets->lanes;
}

static int64_t cached_targets(const veche_strips *targets) {
    const int64_t row_bytes = targets->cols * (int64_t)veche_dtype_size(targets->dtype);
    return veche_max(TARGET_BYTES / row_bytes / COL_STEP, 1) * COL_STEP;
}

/* Chunks of about `wanted` queries, within the limits set by sharing and by cancelling. */
static veche_loop loop_over_queries(veche_pairs pairs, int64_t wanted) {
    const int64_t width = veche_round_up(veche_max(pairs.targets->rows, 1), pairs.targets->lanes);
    const double row_ns = veche_pair_ns(pairs.formula, pairs.targets) * (double)width;
    int64_t grain = veche_min(wanted, pairs.queries->rows / FEWEST_CHUNKS);
    grain = veche_min(grain, (int64_t)(LONGEST_CHUNK_NS / row_ns));
    grain = veche_max(grain, (int64_t)(SHORTEST_CHUNK_NS / row_ns) + 1);
    return (veche_loop){pairs.queries->rows, veche_round_up(grain, ROW_STEP),
                        pairs.upper ? row_ns / 2 : row_ns, 0};
}

static int64_t first_target(veche_pairs pairs, int64_t row) {
    return pairs.upper ? row / COL_STEP * COL_STEP : 0;
}

typedef struct {
    veche_pairs pairs;
    char *out;
    int64_t height, width, n_across; /* of the parts into which the matrix is cut */
} store_job;

static void store_part(void *argument, veche_chunk part) {
    const store_job *job = argument;
    const veche_pairs pairs = job->pairs;
    const int64_t n = pairs.targets->rows, step = cached_targets(pairs.targets);
    const int64_t size = (int64_t)veche_dtype_size(pairs.targets->dtype);
    const int64_t top = part.index / job->n_across * job->height;
    const int64_t left = part.index % job->n_across * job->width;
    const int64_t bottom = veche_min(top + job->height, pairs.queries->rows);
    const int64_t right = veche_min(left + job->width, n);
    for (int64_t col = veche_max(left, first_target(pairs, top)); col < right; col += step) {
        char *values = pairs.upper ? job->out : job->out + (top * n + col) * size;
        const veche_block block = {top,    bottom, col,        veche_min(col + step, right),
                                   values, n,      pairs.upper};
        veche_distance_block(pairs.formula, pairs.queries, pairs.targets, &block);
    }
}

bool veche_store_tiles(veche_call *call, veche_pairs pairs, void *out) {
    const int64_t n = veche_max(pairs.targets->rows, 1);
    const int64_t row_bytes =
        n * (int64_t)veche_dtype_size(pairs.targets->dtype) / (pairs.upper ? 2 : 1);
    const veche_loop bands =
        loop_over_queries(pairs, veche_max(STORE_ROWS, STORE_BYTES / row_bytes));
    const double band_ns = (double)veche_min(bands.grain, bands.count) * bands.item_ns;
    /* Where even the lowest band would keep Ctrl-C waiting, it is cut across as well. */
    const double slowdown = pairs.formula->extreme ? EXTREME_SLOWDOWN : 1;
    const int64_t cuts = (int64_t)(band_ns * slowdown / (2 * LONGEST_CHUNK_NS));
    const int64_t width = veche_round_up(veche_ceil_div(n, cuts + 1), COL_STEP);
    store_job job = {pairs, out, bands.grain, width, veche_ceil_div(n, width)};
    const veche_loop parts = {veche_chunk_count(bands) * job.n_across, 1,
                              band_ns / (double)job.n_across, 0};
    return veche_parallel(call, parts, store_part, &job);
}

bool veche_store_distances(veche_call *call, const veche_formula *formula,
                           const veche_matrix *queries, const veche_matrix *targets, bool upper,
                           void *out) {
    veche_strips packed;
    if (!veche_pack(call, targets, NULL, targets->rows, &packed) ||
        !veche_store_tiles(call, (veche_pairs){formula, queries, &packed, upper}, out))
        return false;
    veche_free(call, packed.data);
    return true;
}

veche_loop veche_tile_loop(veche_pairs pairs) {
    return loop_over_queries(pairs, REDUCE_ROWS);
}

typedef struct {
    veche_pairs pairs;
    veche_reducer *reducer;
    void *reducer_job;
    int64_t stride, values_offset;
} reduce_job;

static void reduce_chunk(void *argument, veche_chunk chunk) {
    const reduce_job *job = argument;
    const veche_pairs pairs = job->pairs;
    const int64_t n = pairs.targets->rows;
    char *values = (char *)chunk.scratch + job->values_offset;
    for (int64_t col = first_target(pairs, chunk.begin); col < n; col += job->stride) {
        const int64_t col_end = veche_min(col + job->stride, n);
        const veche_block block = {chunk.begin, chunk.end,   col,  col_end,
                                   values,      job->stride, false};
        veche_distance_block(pairs.formula, pairs.queries, pairs.targets, &block);
        job->reducer(job->reducer_job, &block, chunk);
    }
}

bool veche_reduce_tiles(veche_call *call, veche_pairs pairs, veche_loop loop,
                        veche_reducer *reducer, void *job) {
    const veche_strips *targets = pairs.targets;
    const int64_t stride = veche_min(veche_min(cached_targets(targets), REDUCE_COLS),
                                     veche_round_up(targets->rows, targets->lanes));
    reduce_job whole = {pairs, reducer, job, stride, veche_round_up(loop.scratch_size, 64)};
    const int64_t block_size = veche_min(loop.grain, loop.count) * stride;
    loop.scratch_size =
        whole.values_offset + block_size * (int64_t)veche_dtype_size(targets->dtype);
    return veche_parallel(call, loop, reduce_chunk, &whole);
}
