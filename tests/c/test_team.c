#include <stdatomic.h>
#ifndef _WIN32
#include <sys/wait.h>
#include <unistd.h>
#endif

#include "check.h"
#include "core/machine.h"
#include "core/team.h"
#include "core/thread.h"

enum { ITEMS = 1000, GRAIN = 7 };

static void pause_for(double seconds) {
    for (const double end = veche_seconds() + seconds; veche_seconds() < end;)
        veche_thread_yield();
}

static void count_visits(void *job, veche_chunk chunk) {
    int *visits = job;
    CHECK(chunk.begin == chunk.index * GRAIN && (uintptr_t)chunk.scratch % 64 == 0);
    memset(chunk.scratch, chunk.worker, 100);
    for (int64_t i = chunk.begin; i < chunk.end; i++)
        visits[i]++;
}

static void test_every_item_is_visited_once(int n_threads) {
    enum { LOOPS = 300 };
    int visits[ITEMS] = {0};
    veche_context context = {.n_threads = n_threads};
    veche_call call = veche_begin(&context);
    for (int i = 0; i < LOOPS; i++) {
        CHECK(veche_parallel(&call, (veche_loop){ITEMS, GRAIN, 1e4, 100}, count_visits, visits));
        if (i % 100 == 0)
            pause_for(2e-3); /* lets the workers fall asleep */
    }
    CHECK((call.team != NULL) == (n_threads > 1));
    CHECK_OK(veche_end(&call));
    for (int i = 0; i < ITEMS; i++)
        CHECK(visits[i] == LOOPS);
}

static void test_small_loops_start_no_threads(void) {
    int visits[ITEMS] = {0};
    veche_context context = {.n_threads = 4};
    veche_call call = veche_begin(&context);
    CHECK(veche_parallel(&call, (veche_loop){ITEMS, GRAIN, 10, 100}, count_visits, visits));
    CHECK(call.team == NULL);
    CHECK_OK(veche_end(&call));
}

static void nap(void *job, veche_chunk chunk) {
    *(_Atomic int64_t *)job += chunk.end - chunk.begin;
    pause_for(1e-3);
}

static _Thread_local char this_thread; /* its address differs from thread to thread */

static int cancel(void *caller, double fraction) {
    CHECK(caller == &this_thread && fraction > 0 && fraction < 1);
    return 1;
}

static void test_cancel(int n_threads) {
    veche_context context = {
        .n_threads = n_threads, .progress = cancel, .progress_data = &this_thread};
    veche_call call = veche_begin(&context);
    _Atomic int64_t done = 0;
    CHECK(!veche_parallel(&call, (veche_loop){100000, 1, 1e6, 0}, nap, (void *)&done));
    CHECK(veche_end(&call) == VECHE_CANCELLED && done < 100000);
}

static void test_works_after_fork(void) {
#ifndef _WIN32
    const pid_t child = fork();
    if (child == 0) {
        test_every_item_is_visited_once(2);
        _exit(0);
    }
    int status = -1;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
#endif
}

int main(void) {
    for (int n_threads = 1; n_threads <= 7; n_threads += 2) {
        test_every_item_is_visited_once(n_threads);
        test_cancel(n_threads);
    }
    test_small_loops_start_no_threads();
    test_works_after_fork();
    CHECK(veche_default_threads() >= 1 && isfinite(veche_memory_limit()));
    putenv("OMP_NUM_THREADS=1");
    CHECK(veche_default_threads() == 1);
    return 0;
}
