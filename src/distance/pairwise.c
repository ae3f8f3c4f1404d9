/* Whole distance matrices: O(n m d) time, and one packed copy of the targets. */
#include "distance/space.h"

enum {
    FEW_QUERIES = 16, /* with fewer, a packed copy of all targets costs more than the distances */
    SLAB_BYTES = 16 << 10 /* so the targets are packed this much at a time, in the cache */
};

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
    const veche_space *space;
    char *out;
} slab_job;

static void store_slab(void *argument, veche_chunk chunk) {
    const slab_job *job = argument;
    const veche_space *space = job->space;
    const veche_matrix slab = veche_row_range(&space->targets, chunk.begin, chunk.end);
    const veche_tile_kernels *kernels = veche_tile_kernels_for(slab.dtype);
    const veche_strips packed = {chunk.scratch, slab.rows, slab.cols, kernels->lanes, slab.dtype};
    kernels->pack(&slab, NULL, &packed, 0, veche_ceil_div(slab.rows, kernels->lanes));
    char *values = job->out + (size_t)chunk.begin * veche_dtype_size(slab.dtype);
    const veche_block block = {0,      space->queries.rows, 0,    slab.rows,
                               values, space->targets.rows, false};
    veche_distance_block(&space->formula, &space->queries, &packed, &block);
}

static bool store_by_slabs(veche_call *call, const veche_space *space, void *out) {
    const veche_matrix *targets = &space->targets;
    const int64_t lanes = veche_tile_kernels_for(targets->dtype)->lanes;
    const int64_t row_bytes = targets->cols * (int64_t)veche_dtype_size(targets->dtype);
    const int64_t rows = veche_round_up(SLAB_BYTES / row_bytes + 1, 4 * lanes);
    const veche_strips shape = {.cols = targets->cols, .lanes = lanes};
    const double row_ns = 0.2 * (double)targets->cols +
                          (double)space->queries.rows * veche_pair_ns(&space->formula, &shape);
    const int64_t scratch_size = veche_min(rows, veche_round_up(targets->rows, lanes)) * row_bytes;
    return veche_parallel(call, (veche_loop){targets->rows, rows, row_ns, scratch_size}, store_slab,
                          &(slab_job){space, out});
}

static bool store_all(veche_call *call, const veche_space *space, void *out) {
    if (space->queries.rows < FEW_QUERIES)
        return store_by_slabs(call, space, out);
    veche_strips packed;
    return veche_pack(call, &space->targets, NULL, space->targets.rows, &packed) &&
           veche_store_tiles(call, (veche_pairs){&space->formula, &space->queries, &packed, false},
                             out);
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
