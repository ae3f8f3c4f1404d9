/* Plays every scenario against one kind of fault:
 *
 *     test_faults memory|cancel|arguments|fuzz|threads [all|SCENARIO [ROUND]]
 *
 * Each round after 0 takes new seeds, for a longer search. Run it under the sanitizers. */
#include <inttypes.h>
#include <pthread.h>
#include <signal.h>
#include <sys/time.h>
#include <unistd.h>

#include "../check.h"
#include "core/random.h"
#include "system.h"
#include "trial.h"

enum { SEVERAL_THREADS = 3 };
static const uint64_t GARBLINGS[N_SIZES] = {[TINY] = 20, [SMALL] = 20, [MODEST] = 4, [LARGE] = 1};

/* A small call that polls this often, or any that computes this long, would never have ended. */
enum { ENDLESS_POLLS = 200000, ENDLESS_SECONDS = 60 };

static trial plan;
static outcome seen;
static int n_faults;

/* NOLINTBEGIN(bugprone-signal-handler): the process is lost anyway. */
static void report(const char *fault) {
    fprintf(stderr,
            "%s: %s, seed %" PRIu64 ", garbler %" PRIu64 ", %d threads, %" PRId64 " x %" PRId64
            " in %" PRId64 " clusters, given {%s}: %s: %s\n",
            fault, plan.scenario->name, plan.seed, plan.garbler, plan.n_threads, seen.scene.n,
            seen.scene.d, seen.scene.k, seen.spoiled, veche_status_name(seen.status),
            seen.context.message);
    n_faults++;
}

static void report_death(int number) {
    report(number == SIGPROF ? "hung" : "crashed");
    _exit(1);
}
/* NOLINTEND(bugprone-signal-handler) */

#define EXPECT(condition) ((condition) ? (void)0 : report("not " #condition))

/* Runs the plan, and checks what holds whatever happens. */
static void run(chance_kind kind, int64_t chance) {
    setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_sec = ENDLESS_SECONDS}, NULL);
    plan_failure(kind, chance);
    run_trial(plan, &seen);
    EXPECT(resources_held() == 0);
    EXPECT((seen.status == VECHE_OK) == (seen.context.message[0] == '\0'));
    EXPECT(seen.status != VECHE_OK || !seen.stray_index);
    if (kind == POLLS)
        EXPECT(has_failed() == (seen.status == VECHE_CANCELLED));
}

static bool repeats(const outcome *first, const outcome *second) {
    return second->status == first->status &&
           (first->status != VECHE_OK || second->digest == first->digest);
}

/* Fails each new place in turn, and then a chance at random. A call may do without a thread, but
 * must then give the same result. */
static void interrupt(chance_kind kind, veche_status expected) {
    plan.n_threads = veche_scramble(plan.seed) % 2 ? SEVERAL_THREADS : 1;
    outcome survivor = {.status = expected};
    do {
        run(kind, NEW_PLACE);
        EXPECT(seen.status == expected || survivor.status == expected || repeats(&survivor, &seen));
        survivor = seen.status == expected ? survivor : seen;
    } while (has_failed());
    if (chances_seen() == 0)
        return;
    run(kind, (int64_t)(veche_scramble(~plan.seed) % (uint64_t)chances_seen()));
    EXPECT(seen.status == expected || repeats(&survivor, &seen));
}

static void test_memory(void) {
    interrupt(REQUESTS, VECHE_OUT_OF_MEMORY);
}

static void test_cancel(void) {
    interrupt(POLLS, VECHE_CANCELLED);
}

/* A huge count of starts or steps is a fair request, so it only has to be open to cancelling. */
static void test_arguments(void) {
    if (size_of(plan) > SMALL)
        return;
    run(POLLS, NO_CHANCE);
    const int64_t n_spoilers = seen.status == VECHE_OK ? seen.n_spoilers : 0;
    const int64_t patience = chances_seen() + 10;
    for (plan.spoiler = 1; plan.spoiler <= n_spoilers; plan.spoiler++) {
        run(POLLS, patience);
        EXPECT(!seen.must_refuse || seen.status == VECHE_INVALID_INPUT ||
               seen.status == VECHE_OUT_OF_MEMORY);
    }
}

static void test_fuzz(void) {
    const uint64_t n_garblings = GARBLINGS[size_of(plan)];
    for (plan.garbler = 1; plan.garbler <= n_garblings; plan.garbler++) {
        run(POLLS, ENDLESS_POLLS);
        EXPECT(seen.status != VECHE_CANCELLED);
    }
}

static void *run_alone(void *result) {
    run_trial((trial){.scenario = plan.scenario, .seed = plan.seed, .n_threads = 1}, result);
    return NULL;
}

/* Two calls at once, each with its own context, give the same bits with a team and without. */
static void test_threads(void) {
    outcome alone;
    pthread_t thread;
    plan.n_threads = SEVERAL_THREADS;
    CHECK(pthread_create(&thread, NULL, run_alone, &alone) == 0);
    run_trial(plan, &seen);
    CHECK(pthread_join(thread, NULL) == 0);
    EXPECT(repeats(&alone, &seen) && resources_held() == 0);
}

static const struct {
    const char *name;
    void (*test)(void);
} TESTS[] = {{"memory", test_memory},
             {"cancel", test_cancel},
             {"arguments", test_arguments},
             {"fuzz", test_fuzz},
             {"threads", test_threads}};

int main(int argc, char **argv) {
    void (*test)(void) = NULL;
    for (size_t i = 0; argc > 1 && i < sizeof TESTS / sizeof *TESTS; i++)
        test = strcmp(argv[1], TESTS[i].name) == 0 ? TESTS[i].test : test;
    CHECK(test != NULL);
    signal(SIGPROF, report_death);
    signal(SIGABRT, report_death);
    const scenario *tables[] = {DISTANCE_SCENARIOS, FIT_SCENARIOS, MODEL_SCENARIOS};
    int64_t n_trials = 0;
    for (size_t i = 0; i < sizeof tables / sizeof *tables; i++) {
        for (const scenario *row = tables[i]; row->name; row++) {
            if (argc > 2 && strcmp(argv[2], "all") != 0 && strcmp(argv[2], row->name) != 0)
                continue;
            const uint64_t first = argc > 3 ? strtoull(argv[3], NULL, 10) * row->n_seeds : 0;
            for (uint64_t seed = first; seed < first + row->n_seeds; seed++, n_trials++) {
                plan = (trial){.scenario = row, .seed = seed, .n_threads = 1};
                test();
            }
        }
    }
    CHECK(n_trials > 0);
    return n_faults > 0;
}
