#include "core/team.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "core/machine.h"
#include "core/memory.h"
#include "core/thread.h"

enum { MOST_THREADS = 256, SPINS_PER_CHECK = 64 };

/* Untouched bytes between the workers' scratch. A strided loop makes the CPU prefetch far past the
 * end of its own, and taking those lines from a neighbor can cost all that the second thread gives.
 */
enum { SCRATCH_GAP = 32 << 10 };

static const double START_NS = 150e3;      /* work that repays starting and joining the threads */
static const double SHARE_NS = 3e3;        /* work that repays handing it to a running team */
static const double IDLE_SECONDS = 300e-6; /* a worker spins this long, and then sleeps */

typedef struct {
    veche_loop loop;
    veche_task *task;
    void *job;
    int64_t n_chunks;
    char *scratch;
} shared_loop;

typedef struct {
    struct veche_team *team;
    int number;
    veche_thread thread;
} worker;

/* A worker reads `current` only after it has claimed a chunk, and the caller replaces `current`
 * only after every claimed chunk is finished. So no loop waits for a worker that took no part. */
typedef struct veche_team {
    shared_loop current;
    _Atomic int64_t unclaimed, unfinished;
    _Atomic int sleepers;
    _Atomic bool stopping;
    veche_monitor monitor;
    int n_workers;
    worker workers[];
} team;

static void run_chunk(const shared_loop *shared, int64_t index, int worker_number) {
    const veche_loop *loop = &shared->loop;
    const int64_t begin = index * loop->grain;
    const int64_t end = begin + veche_min(loop->grain, loop->count - begin);
    char *scratch = shared->scratch ? shared->scratch + worker_number * loop->scratch_size : NULL;
    shared->task(shared->job, (veche_chunk){index, begin, end, worker_number, scratch});
}

/* Claims and runs one chunk. Returns the number that were left, 0 if there was none. */
static int64_t take_chunk(team *self, int worker_number) {
    int64_t left = self->unclaimed;
    while (left > 0 && !atomic_compare_exchange_weak(&self->unclaimed, &left, left - 1))
        continue;
    if (left > 0) {
        run_chunk(&self->current, self->current.n_chunks - left, worker_number);
        self->unfinished--;
    }
    return left;
}

/* One turn of a busy wait. It yields now and then, for machines with more threads than CPUs. */
static void spin(int64_t turn) {
    if (turn % SPINS_PER_CHECK == 0)
        veche_thread_yield();
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
}

static bool is_idle(team *self) {
    return self->unclaimed == 0 && !self->stopping;
}

static void wait_for_work(team *self) {
    const double deadline = veche_seconds() + IDLE_SECONDS;
    for (int64_t turn = 1; is_idle(self); turn++) {
        spin(turn);
        if (turn % SPINS_PER_CHECK == 0 && veche_seconds() > deadline) {
            veche_monitor_lock(&self->monitor);
            self->sleepers++;
            if (is_idle(self))
                veche_monitor_wait(&self->monitor);
            self->sleepers--;
            veche_monitor_unlock(&self->monitor);
            return;
        }
    }
}

static void wake_sleepers(team *self) {
    if (self->sleepers == 0)
        return;
    veche_monitor_lock(&self->monitor);
    veche_monitor_wake_all(&self->monitor);
    veche_monitor_unlock(&self->monitor);
}

static void work(void *argument) {
    const worker *me = argument;
    while (!me->team->stopping)
        if (take_chunk(me->team, me->number) == 0)
            wait_for_work(me->team);
}

/* Grows the team to `wanted` workers. If the system refuses, the call goes on with fewer. */
static void recruit(veche_call *call, int64_t wanted) {
    team *self = call->team;
    if (!self) {
        self = call->team = calloc(1, sizeof(team) + (size_t)call->n_threads * sizeof(worker));
        if (!self)
            return;
        veche_monitor_init(&self->monitor);
    }
    while (self->n_workers < wanted) {
        worker *recruited = &self->workers[self->n_workers];
        *recruited = (worker){.team = self, .number = self->n_workers + 1};
        if (!veche_thread_start(&recruited->thread, work, recruited))
            return;
        self->n_workers++;
    }
}

void veche_team_stop(veche_call *call) {
    team *self = call->team;
    if (!self)
        return;
    self->stopping = true;
    wake_sleepers(self);
    for (int i = 0; i < self->n_workers; i++)
        veche_thread_join(&self->workers[i].thread);
    veche_monitor_destroy(&self->monitor);
    free(self);
    call->team = NULL;
}

int veche_thread_count(veche_call *call) {
    if (call->n_threads == 0) {
        const int requested = call->context ? call->context->n_threads : 0;
        call->n_threads =
            (int)veche_min(requested > 0 ? requested : veche_default_threads(), MOST_THREADS);
    }
    return call->n_threads;
}

/* Many short loops add up to a reason for threads, as one long loop is. */
static bool use_team(veche_call *call, double loop_ns, int64_t n_chunks) {
    if (n_chunks < 2 || loop_ns < SHARE_NS)
        return false;
    call->serial_time += loop_ns;
    if (call->serial_time < START_NS || veche_thread_count(call) == 1)
        return false;
    const double affordable = call->serial_time / START_NS;
    const int64_t useful = veche_min(call->n_threads, n_chunks) - 1;
    recruit(call, affordable < (double)useful ? (int64_t)affordable : useful);
    return call->team != NULL;
}

static void run_on_team(veche_call *call, const shared_loop *shared) {
    team *self = call->team;
    self->current = *shared;
    self->unfinished = shared->n_chunks;
    self->unclaimed = shared->n_chunks;
    wake_sleepers(self);
    for (int64_t left; (left = take_chunk(self, 0)) > 0;)
        if (!veche_poll(call, 1 - (double)left / (double)shared->n_chunks))
            self->unfinished -= atomic_exchange(&self->unclaimed, 0);
    for (int64_t turn = 1; self->unfinished > 0; turn++)
        spin(turn);
}

static void run_alone(veche_call *call, const shared_loop *shared, double loop_ns) {
    for (int64_t index = 0; index < shared->n_chunks; index++) {
        run_chunk(shared, index, 0);
        if (loop_ns >= SHARE_NS && !veche_poll(call, (double)index / (double)shared->n_chunks))
            return;
    }
}

bool veche_parallel(veche_call *call, veche_loop loop, veche_task *task, void *job) {
    if (call->status != VECHE_OK)
        return false;
    loop.scratch_size = veche_round_up(loop.scratch_size, 64);
    shared_loop shared = {loop, task, job, veche_chunk_count(loop), NULL};
    const double loop_ns = (double)loop.count * loop.item_ns;
    const bool threaded = use_team(call, loop_ns, shared.n_chunks);
    if (loop.scratch_size > 0) {
        const int n_threads = threaded ? call->team->n_workers + 1 : 1;
        shared.loop.scratch_size += threaded ? SCRATCH_GAP : 0;
        shared.scratch = veche_alloc(call, n_threads, (size_t)shared.loop.scratch_size);
        if (!shared.scratch)
            return false;
    }
    if (threaded)
        run_on_team(call, &shared);
    else
        run_alone(call, &shared, loop_ns);
    veche_free(call, shared.scratch);
    return call->status == VECHE_OK;
}
