/* The k nearest neighbors: about O((n + m) log n) time in few columns, O(n m d) at worst. */
#include "distance/nearest.h"

#include <inttypes.h>
#include <string.h>

#include "core/memory.h"
#include "distance/search.h"
#include "distance/shortlist.h"
#include "veche/nearest.h"

typedef struct {
    veche_search search;
    veche_neighbors out;
    const int32_t *slots; /* of the queries to search for */
} neighbors_job;

static void find_chunk(void *argument, veche_chunk chunk) {
    const neighbors_job *job = argument;
    const veche_search *search = &job->search;
    const veche_neighbors out = job->out;
    const veche_dtype dtype = search->targets.matrix->dtype;
    veche_batch batch;
    int64_t places[VECHE_MOST_BATCH];
    for (int64_t begin = chunk.begin; begin < chunk.end; begin += search->batch) {
        const int64_t count = batch.count = veche_min(search->batch, chunk.end - begin);
        for (int64_t q = 0; q < count; q++) {
            batch.slots[q] = job->slots[begin + q];
            batch.limits[q] = INFINITY;
            places[q] = search->queries.tree.rows[batch.slots[q]] * out.k;
            __builtin_prefetch((char *)out.distances + (size_t)places[q] * veche_dtype_size(dtype));
            __builtin_prefetch(out.indices + places[q]);
        }
        veche_search_batch(search, &batch, chunk.scratch);
        for (int64_t q = 0; q < count; q++)
            for (int64_t i = 0; i < out.k; i++) {
                const double distance = veche_true_distance(search, batch.distances[q * out.k + i]);
                veche_set(out.distances, dtype, places[q] + i, distance);
                out.indices[places[q] + i] = batch.rows[q * out.k + i];
            }
    }
}

static bool find_doubtful(veche_call *call, const veche_space *space, veche_neighbors neighbors,
                          const bool *doubtful) {
    int32_t *slots = veche_alloc(call, space->queries.rows, sizeof *slots);
    neighbors_job job = {.out = neighbors, .slots = slots};
    if (!slots || !veche_make_search(call, space, neighbors.k, &job.search))
        return false;
    job.search.labels = neighbors.skip_self ? job.search.targets.tree.rows : NULL;
    int64_t count = 0;
    for (int64_t slot = 0; slot < space->queries.rows; slot++) {
        slots[count] = (int32_t)slot;
        count += doubtful[job.search.queries.tree.rows[slot]];
    }
    return veche_parallel(call, veche_search_loop(&job.search, count), find_chunk, &job);
}

bool veche_find_neighbors(veche_call *call, const veche_space *space, veche_neighbors neighbors) {
    const int64_t mark = veche_mark(call), m = space->queries.rows;
    bool *doubtful = veche_alloc(call, m, sizeof *doubtful);
    const size_t size = veche_dtype_size(space->targets.dtype);
    if (!doubtful || !veche_touch(call, neighbors.distances, m * neighbors.k, size) ||
        !veche_touch(call, neighbors.indices, m * neighbors.k, sizeof *neighbors.indices))
        return false;
    memset(doubtful, true, (size_t)m * sizeof *doubtful);
    const bool done = (!veche_suits_shortlist(space, neighbors.k) ||
                       veche_shortlist_neighbors(call, space, neighbors, doubtful)) &&
                      (!memchr(doubtful, true, (size_t)m * sizeof *doubtful) ||
                       find_doubtful(call, space, neighbors, doubtful));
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
