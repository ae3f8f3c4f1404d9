/* Whole distance matrices: O(n m d) time, and at most one packed copy of the targets.
 *
 * Packing pays only if the strips are full and are read many times. So a few queries meet the
 * targets a slab at a time, and a few very long rows are not packed at all.
 */
#include <stdatomic.h>

#include "core/memory.h"
#include "distance/space.h"

enum {
    FEW_QUERIES = 16,
    PART_BYTES = 128 << 10, /* of targets, which stay in the second-level cache */
    SLAB_BYTES = 12 << 10,  /* of packed targets, in the first */
    FEW_PAIRS = 64,
    LONG_ROW = 4096
};

typedef struct {
    const veche_space *space;
    bool upper;
    void *out;
} long_rows_job;

static void store_long_rows(void *argument, veche_chunk chunk) {
    const long_rows_job *job = argument;
    const veche_matrix *queries = &job->space->queries, *targets = &job->space->targets;
    for (int64_t pair = chunk.begin; pair < chunk.end; pair++) {
        const int64_t i = pair / targets->rows, j = pair % targets->rows;
        if (job->upper && j <= i)
            continue;
        const double distance = veche_tile_kernels_for(targets->dtype)
                                    ->along_rows(&job->space->formula, veche_row(queries, i),
                                                 veche_row(targets, j), targets->cols);
        const int64_t place = job->upper ? veche_condensed_row(targets->rows, i) + j : pair;
        veche_set(job->out, targets->dtype, place, distance);
    }
}

typedef struct {
    const veche_space *space; /* NULL: each part makes its own, from the request */
    veche_space_request request;
    int64_t slab_rows;
    char *out;
    _Atomic bool refused;
} parts_job;

static void store_slabs(const parts_job *job, const veche_space *part, veche_chunk chunk) {
    const veche_tile_kernels *kernels = veche_tile_kernels_for(part->targets.dtype);
    for (int64_t begin = 0; begin < part->targets.rows; begin += job->slab_rows) {
        const int64_t count = veche_min(job->slab_rows, part->targets.rows - begin);
        const veche_matrix slab = veche_row_range(&part->targets, begin, begin + count);
        const veche_strips packed = {chunk.scratch, count, slab.cols, kernels->lanes, slab.dtype};
        char *values = job->out + (size_t)(chunk.begin + begin) * veche_dtype_size(slab.dtype);
        kernels->pack(&slab, NULL, &packed, 0, veche_ceil_div(count, kernels->lanes));
        kernels->fill(&part->formula, &part->queries, &packed,
                      &(veche_block){0, part->queries.rows, 0, count, values,
                                     job->request.targets->rows, false});
    }
}

static bool is_part_ordinary(const parts_job *job, veche_chunk chunk) {
    const veche_matrix *targets = job->request.targets;
    for (int64_t i = 0; i < job->request.queries->rows; i++) {
        const size_t first = (size_t)(i * targets->rows + chunk.begin);
        if (!veche_tile_kernels_for(targets->dtype)
                 ->are_ordinary(job->out + first * veche_dtype_size(targets->dtype),
                                chunk.end - chunk.begin))
            return false;
    }
    return true;
}

static void store_part(void *argument, veche_chunk chunk) {
    parts_job *job = argument;
    const veche_matrix targets = veche_row_range(job->request.targets, chunk.begin, chunk.end);
    if (job->space) {
        veche_space part = *job->space;
        part.targets = targets;
        store_slabs(job, &part, chunk);
        return;
    }
    veche_call own = veche_begin_alone();
    veche_space_request request = job->request;
    request.targets = &targets;
    veche_space part;
    if (veche_make_space(&own, request, &part))
        store_slabs(job, &part, chunk);
    /* Unit rows, whose formula has a cap, have been looked at by now. */
    if (own.status == VECHE_OK && request.trusted && part.formula.cap == 0 &&
        !is_part_ordinary(job, chunk)) {
        request.trusted = false;
        if (veche_make_space(&own, request, &part) && part.formula.extreme)
            store_slabs(job, &part, chunk);
    }
    if (veche_end(&own) != VECHE_OK)
        job->refused = true;
}

static bool store_by_parts(veche_call *call, parts_job *job) {
    const veche_matrix *targets = job->request.targets;
    const int64_t lanes = veche_tile_kernels_for(targets->dtype)->lanes;
    const int64_t row_bytes = targets->cols * (int64_t)veche_dtype_size(targets->dtype);
    job->slab_rows = veche_round_up(SLAB_BYTES / row_bytes + 1, 4 * lanes);
    const double row_ns =
        (0.5 + 0.025 * (double)row_bytes) * (1 + 0.25 * (double)job->request.queries->rows);
    const veche_loop loop = {
        targets->rows, veche_round_up(PART_BYTES / row_bytes + 1, job->slab_rows), row_ns,
        veche_min(job->slab_rows, veche_round_up(targets->rows, lanes)) * row_bytes};
    return veche_parallel(call, loop, store_part, job) && !job->refused;
}

static bool are_few_and_long(const veche_matrix *queries, const veche_matrix *targets) {
    return targets->cols > LONG_ROW && veche_product(queries->rows, targets->rows) <= FEW_PAIRS;
}

static bool store(veche_call *call, const veche_space *space, bool upper, void *out) {
    const veche_matrix *queries = &space->queries, *targets = &space->targets;
    if (!veche_check_pointer(call, out, "out"))
        return false;
    if (are_few_and_long(queries, targets) && !space->formula.extreme) {
        const double pair_ns = (upper ? 0.05 : 0.15) * (double)targets->cols;
        return veche_parallel(call, veche_loop_of(queries->rows * targets->rows, pair_ns),
                              store_long_rows, &(long_rows_job){space, upper, out});
    }
    if (queries->rows < FEW_QUERIES && !upper)
        return store_by_parts(
            call, &(parts_job){space, {.targets = targets, .queries = queries}, .out = out});
    return veche_store_distances(call, &space->formula, queries, targets, upper, out);
}

/* Checks and transforms each part of the targets while it is in the cache, so that a few queries
 * read them only once. False if that does not apply or a part is refused; the general route then
 * does the work, or says what is wrong. */
static bool store_in_one_pass(veche_call *call, veche_space_request request, void *out) {
    const veche_metric_kind kind = request.metric ? request.metric->kind : VECHE_EUCLIDEAN;
    if (kind == VECHE_SEUCLIDEAN || kind == VECHE_MAHALANOBIS || kind == VECHE_GOWER || !out ||
        are_few_and_long(request.queries, request.targets))
        return false;
    if (request.targets->rows == 1) /* a column of distances lies in memory as a row does */
        request = (veche_space_request){request.queries, "XA",           request.targets, "XB",
                                        request.metric,  .lenient = true};
    /* A bad value shows in these sums, which are fewer to look at, or when its row is made a unit.
     */
    const bool telling =
        kind <= VECHE_CITYBLOCK || kind == VECHE_COSINE || kind == VECHE_CORRELATION;
    request.trusted = telling && !(request.metric && request.metric->weights) &&
                      2 * request.queries->rows < request.targets->cols;
    return request.queries->rows > 0 && request.queries->rows < FEW_QUERIES &&
           request.targets->rows > 0 &&
           store_by_parts(call, &(parts_job){.request = request, .out = out});
}

veche_status veche_pdist(veche_context *context, const veche_matrix *x, const veche_metric *metric,
                         void *out) {
    veche_call call = veche_begin(context);
    const veche_space_request request = {x, "X", .metric = metric, .lenient = true};
    veche_space space;
    if (veche_make_space(&call, request, &space) && x->rows > 1)
        store(&call, &space, true, out);
    return veche_end(&call);
}

veche_status veche_cdist(veche_context *context, const veche_matrix *queries,
                         const veche_matrix *targets, const veche_metric *metric, void *out) {
    veche_call call = veche_begin(context);
    const veche_space_request request = {targets, "XB", queries, "XA", metric, .lenient = true};
    veche_space space;
    if (veche_check_shape(&call, targets, "XB", VECHE_ALLOW_NO_ROWS) &&
        veche_check_shape(&call, queries, "XA", VECHE_ALLOW_NO_ROWS) &&
        !store_in_one_pass(&call, request, out) && veche_make_space(&call, request, &space) &&
        queries->rows > 0 && targets->rows > 0)
        store(&call, &space, false, out);
    return veche_end(&call);
}
