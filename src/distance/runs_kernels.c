/* A tally takes one lane, so the end of a cluster costs a few vector steps and no sum across lanes,
 * however small the clusters are. */
#include "core/vector.h"
#include "distance/runs.h"

/* Vectors of tallies advanced together, which hides the latency of an addition. */
enum { ABREAST = 4 };

static veche_run summarize(const double *values, int64_t count) {
    vec sum = vec_splat(0), least = vec_splat(INFINITY), greatest = sum;
    int64_t i = 0;
    for (; i + LANES <= count; i += LANES) {
        const vec value = vec_load(values + i);
        sum += value;
        least = vec_min(least, value);
        greatest = vec_max(greatest, value);
    }
    const vec rest = vec_load_first(values + i, count - i, 0);
    least = vec_min(least, vec_load_first(values + i, count - i, INFINITY));
    return (veche_run){vec_sum(sum + rest), vec_least(least),
                       vec_greatest(vec_max(greatest, rest))};
}

typedef struct {
    vec cluster, open, own, nearest;
} lanes;

INLINE lanes load_lanes(const veche_tally *tally, int64_t at) {
    return (lanes){vec_load(tally->cluster + at), vec_load(tally->open + at),
                   vec_load(tally->own + at), vec_load(tally->nearest + at)};
}

INLINE void store_lanes(const veche_tally *tally, int64_t at, lanes rows) {
    vec_store(tally->open + at, rows.open);
    vec_store(tally->own + at, rows.own);
    vec_store(tally->nearest + at, rows.nearest);
}

INLINE lanes close_cluster(lanes rows, veche_step step) {
    const ivec is_own = rows.cluster == step.cluster;
    const vec nearer = vec_min(rows.nearest, rows.open * step.closing);
    return (lanes){rows.cluster, vec_splat(0), vec_select(is_own, rows.open, rows.own),
                   vec_select(is_own, rows.nearest, nearer)};
}

INLINE void meet_rows_at(const veche_block *block, const veche_step *steps,
                         const veche_tally *tally, int64_t col, int width) {
    lanes rows[ABREAST];
    UNROLL
    for (int64_t v = 0; v < width; v++)
        rows[v] = load_lanes(tally, col + v * LANES);
    const double *values = (const double *)block->values + (col - block->col_begin);
    for (int64_t i = block->row_begin; i < block->row_end; i++, values += block->stride) {
        UNROLL
        for (int64_t v = 0; v < width; v++)
            rows[v].open += vec_load(values + v * LANES);
        if (steps[i].closing > 0) {
            UNROLL
            for (int v = 0; v < width; v++)
                rows[v] = close_cluster(rows[v], steps[i]);
        }
    }
    UNROLL
    for (int64_t v = 0; v < width; v++)
        store_lanes(tally, col + v * LANES, rows[v]);
}

static void meet_rows(const veche_block *block, const veche_step *steps, const veche_tally *tally) {
    const int64_t wide = (int64_t)ABREAST * LANES;
    int64_t col = block->col_begin;
    for (; col + wide <= block->col_end; col += wide)
        meet_rows_at(block, steps, tally, col, ABREAST);
    for (; col < block->col_end; col += LANES)
        meet_rows_at(block, steps, tally, col, 1);
}

static void meet_columns(const veche_block *block, const veche_step *steps,
                         const veche_tally *tally) {
    for (int64_t row = block->row_begin; row < block->row_end; row += LANES) {
        lanes rows = load_lanes(tally, row);
        const double *values =
            (const double *)block->values + (row - block->row_begin) * block->stride;
        for (int64_t col = block->col_begin; col < block->col_end; col += LANES, values += LANES) {
            vec square[LANES];
            UNROLL
            for (int r = 0; r < LANES; r++)
                square[r] = vec_load(values + r * block->stride);
            vec_transpose(square);
            UNROLL
            for (int j = 0; j < LANES; j++)
                if (col + j < block->col_end) {
                    rows.open += square[j];
                    if (__builtin_expect(steps[col + j].closing > 0, 0))
                        rows = close_cluster(rows, steps[col + j]);
                }
        }
        store_lanes(tally, row, rows);
    }
}

const veche_runs_kernels VECHE_KERNEL_TABLE(runs) = {summarize, meet_rows, meet_columns};
