/* Plays every scenario against one kind of fault:
 *
 *     test_faults memory|cancel|arguments|fuzz|threads [SCENARIO [FIRST_SEED N_SEEDS]]
 *
 * More seeds than the table's make a longer search. Run it under the sanitizers. */
#include <inttypes.h>
#include <pthread.h>
#include <signal.h>
#include <sys/time.h>
#include <unistd.h>

#include "../check.h"
#include "core/random.h"
#include "system.h"
#include "trial.h"

enum { RANDOM_FAILURES = 2, SEVERAL_THREADS = 3 };
static const uint64_t GARBLINGS[N_SIZES] = {[TINY] = 20, [SMALL] = 20, [MODEST] = 4, [LARGE] = 1};

/* A small call that polls this often, or any that computes this long, would never have ended. */
enum { ENDLESS_POLLS = 200000, ENDLESS_SECONDS = 60 };

static trial plan;
static outcome seen;
static int n_faults;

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
    report(number == SIGPROF ? "hung" : "crashed"); /* NOLINT(bugprone-signal-handler) */
    _exit(1);
}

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

/* Fails each new place in turn, and then some chances at random. A call may do without a thread. */
static void interrupt(chance_kind kind, veche_status expected) {
    plan.n_threads = veche_scramble(plan.seed) % 2 ? SEVERAL_THREADS : 1;
    run(kind, NO_CHANCE);
    const outcome undisturbed = seen;
    const int64_t n_chances = chances_seen();
    do {
        run(kind, NEW_PLACE);
        EXPECT(seen.status == expected || repeats(&undisturbed, &seen));
    } while (has_failed());
    veche_random random = veche_random_stream(plan.seed, 0);
    for (int i = 0; i < RANDOM_FAILURES && i < n_chances; i++) {
        run(kind, veche_random_below(&random, n_chances));
        EXPECT(seen.status == expected || repeats(&undisturbed, &seen));
    }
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

static void *run_beside(void *result) {
    run_trial(plan, result);
    return NULL;
}

/* Two calls at once, each with a context and a team of its own, give the bits of one alone. */
static void test_threads(void) {
    run(REQUESTS, NO_CHANCE);
    outcome alone = seen, beside;
    pthread_t thread;
    plan.n_threads = SEVERAL_THREADS;
    CHECK(pthread_create(&thread, NULL, run_beside, &beside) == 0);
    run_trial(plan, &seen);
    CHECK(pthread_join(thread, NULL) == 0);
    EXPECT(repeats(&alone, &seen) && repeats(&alone, &beside));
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
    for (const scenario *chosen = SCENARIOS; chosen->name; chosen++) {
        if (argc > 2 && strcmp(argv[2], chosen->name) != 0)
            continue;
        const uint64_t first = argc > 4 ? strtoull(argv[3], NULL, 10) : 0;
        const uint64_t n_seeds = argc > 4 ? strtoull(argv[4], NULL, 10) : (uint64_t)chosen->n_seeds;
        for (uint64_t seed = first; seed < first + n_seeds; seed++) {
            plan = (trial){.scenario = chosen, .seed = seed, .n_threads = 1};
            test();
        }
    }
    return n_faults > 0;
}
