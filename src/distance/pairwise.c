/* Whole distance matrices: O(n m d) time, and one packed copy of the targets. */
#include "distance/space.h"

/* Below this many queries, packing the targets would cost more than the distances do. */
enum { FEW_QUERIES = 16 };

veche_status veche_pdist(veche_context *context, const veche_matrix *x, const veche_metric *metric,
                         void *out) {
    veche_call call = veche_begin(context);
    const veche_space_request request = {x, "X", .metric = metric, .lenient = true};
    veche_space space;
    veche_strips packed;
    if (veche_make_space(&call, request, &space) && x->rows > 1 &&
        veche_check_pointer(&call, out, "out") &&
        veche_pack(&call, &space.targets, NULL, x->rows, &packed))
        veche_store_tiles(&call, (veche_pairs){&space.formula, &space.queries, &packed, true}, out);
    return veche_end(&call);
}

typedef struct {
    void *out;
    int64_t stride;
    veche_dtype dtype;
} transpose_job;

static void store_transposed(void *argument, const veche_block *block, veche_chunk chunk) {
    const transpose_job job = *(const transpose_job *)argument;
    for (int64_t j = block->col_begin; j < block->col_end; j++)
        for (int64_t i = chunk.begin; i < chunk.end; i++) {
            const int64_t from = (i - chunk.begin) * block->stride + j - block->col_begin;
            veche_set(job.out, job.dtype, j * job.stride + i,
                      veche_get(block->values, job.dtype, from));
        }
}

static bool store_all(veche_call *call, const veche_space *space, void *out) {
    const veche_matrix *queries = &space->queries, *targets = &space->targets;
    const bool swap = queries->rows < FEW_QUERIES && targets->rows > FEW_QUERIES * queries->rows;
    const veche_matrix *to_pack = swap ? queries : targets;
    veche_strips packed;
    if (!veche_pack(call, to_pack, NULL, to_pack->rows, &packed))
        return false;
    const veche_pairs pairs = {&space->formula, swap ? targets : queries, &packed, false};
    if (!swap)
        return veche_store_tiles(call, pairs, out);
    transpose_job job = {out, targets->rows, targets->dtype};
    return veche_reduce_tiles(call, pairs, veche_tile_loop(pairs), store_transposed, &job);
}

veche_status veche_cdist(veche_context *context, const veche_matrix *queries,
                         const veche_matrix *targets, const veche_metric *metric, void *out) {
    veche_call call = veche_begin(context);
    const veche_space_request request = {targets, "XB", queries, "XA", metric, .lenient = true};
    veche_space space;
    if (veche_check_pointer(&call, queries, "XA") && veche_make_space(&call, request, &space) &&
        queries->rows > 0 && targets->rows > 0 && veche_check_pointer(&call, out, "out"))
        store_all(&call, &space, out);
    return veche_end(&call);
}
