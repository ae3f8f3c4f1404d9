/* The k nearest neighbors: about O((n + m) log n) time in few columns, O(n m d) at worst. */
#include "distance/nearest.h"

#include <inttypes.h>

#include "core/memory.h"
#include "distance/search.h"
#include "veche/nearest.h"

typedef struct {
    veche_search search;
    veche_neighbors out;
} neighbors_job;

static void find_chunk(void *argument, veche_chunk chunk) {
    const neighbors_job *job = argument;
    const veche_search *search = &job->search;
    const veche_neighbors out = job->out;
    const veche_dtype dtype = search->targets.matrix->dtype;
    veche_batch batch;
    for (int64_t begin = chunk.begin; begin < chunk.end; begin += search->batch) {
        for (int64_t slot = begin; slot < veche_min(begin + search->batch, chunk.end); slot++) {
            const int64_t to = search->queries.tree.rows[slot] * out.k; /* far from the last one */
            __builtin_prefetch((char *)out.distances + (size_t)to * veche_dtype_size(dtype), 1);
            __builtin_prefetch(out.indices + to, 1);
        }
        veche_search_run(search, begin, chunk.end, &batch, chunk.scratch);
        for (int64_t q = 0; q < batch.count; q++) {
            const int64_t to = search->queries.tree.rows[begin + q] * out.k;
            for (int64_t i = 0; i < out.k; i++) {
                const double distance = veche_true_distance(search, batch.distances[q * out.k + i]);
                veche_set(out.distances, dtype, to + i, distance);
                out.indices[to + i] = batch.rows[q * out.k + i];
            }
        }
    }
}

bool veche_find_neighbors(veche_call *call, const veche_space *space, veche_neighbors neighbors) {
    const int64_t mark = veche_mark(call);
    neighbors_job job = {.out = neighbors};
    if (!veche_make_search(call, space, neighbors.k, &job.search))
        return false;
    job.search.labels = neighbors.skip_self ? job.search.targets.tree.rows : NULL;
    const veche_loop loop = veche_search_loop(&job.search, space->queries.rows);
    const bool done = veche_parallel(call, loop, find_chunk, &job);
    veche_release(call, mark);
    return done;
}

static bool check_count(veche_call *call, int64_t k, int64_t n, bool skip_self) {
    if (k < 1)
        return veche_invalid(call, "n_neighbors is %" PRId64 "; it must be at least 1", k);
    return k <= n - skip_self ||
           veche_invalid(call, "n_neighbors is %" PRId64 ", but X has only %" PRId64 " %srows", k,
                         n - skip_self, skip_self ? "other " : "");
}

veche_status veche_nearest(veche_context *context, const veche_matrix *x,
                           const veche_matrix *queries, const veche_metric *metric,
                           int64_t n_neighbors, void *distances, int64_t *indices) {
    veche_call call = veche_begin(context);
    const bool no_queries = queries && queries->rows == 0;
    const veche_space_request request = {x, "X", queries, "queries", metric, .lenient = no_queries};
    const veche_neighbors out = {n_neighbors, !queries, distances, indices};
    veche_space space;
    if (veche_make_space(&call, request, &space) &&
        check_count(&call, n_neighbors, x->rows, out.skip_self) && !no_queries &&
        veche_check_pointer(&call, distances, "distances") &&
        veche_check_pointer(&call, indices, "indices"))
        veche_find_neighbors(&call, &space, out);
    return veche_end(&call);
}
