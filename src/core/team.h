/* Parallel loops on a team of threads that lives for one public call.
 *
 * The team starts at the first loop that is worth it and is joined by veche_end, so nothing is
 * left to break fork or a host application. Chunk bounds depend on the loop alone: a task that
 * keeps one partial result per chunk, to be added in order, gives the same bits at any thread
 * count.
 */
#ifndef VECHE_CORE_TEAM_H
#define VECHE_CORE_TEAM_H

#include "core/call.h"

typedef struct {
    int64_t index;      /* begin / grain */
    int64_t begin, end; /* the items to work on */
    int worker;         /* below veche_thread_count; for results that no order can change */
    void *scratch;      /* the worker's own, aligned to 64 bytes and not initialized */
} veche_chunk;

/* A task cannot fail, and must not touch the call. */
typedef void veche_task(void *job, veche_chunk chunk);

typedef struct {
    int64_t count;        /* items */
    int64_t grain;        /* items in a chunk; keep a chunk under 20 ms, so that cancel is prompt */
    double item_ns;       /* a rough cost of one item; it only decides whether threads are used */
    int64_t scratch_size; /* bytes for each worker */
} veche_loop;

/* Runs the task on every chunk. False if the call was cancelled or had failed. */
bool veche_parallel(veche_call *call, veche_loop loop, veche_task *task, void *job);

/* A loop in chunks of about 20 microseconds. */
static inline veche_loop veche_loop_of(int64_t count, double item_ns) {
    return (veche_loop){count, (int64_t)(20e3 / (item_ns + 0.01)) + 1, item_ns, 0};
}

static inline int64_t veche_chunk_count(veche_loop loop) {
    return veche_ceil_div(loop.count, loop.grain);
}

/* The most workers that a loop of this call can have. */
int veche_thread_count(veche_call *call);

void veche_team_stop(veche_call *call);

#endif
