#include "system.h"

#include <execinfo.h>
#include <pthread.h>
#include <stdatomic.h>

#include "../check.h"
#include "core/random.h"

enum { MOST_FRAMES = 24, MOST_PLACES = 1 << 16 };

static chance_kind planned_kind;
static int64_t planned_chance = NO_CHANCE;
static _Atomic int64_t n_chances, n_held, n_ticks, n_failures;
static _Atomic uint64_t failed_places[MOST_PLACES];

/* Relaxed, or it would order the threads and hide their races from the sanitizer. */
static int64_t add(_Atomic int64_t *counter, int64_t step) {
    return atomic_fetch_add_explicit(counter, step, memory_order_relaxed);
}

void plan_failure(chance_kind kind, int64_t chance) {
    planned_kind = kind;
    planned_chance = chance;
    n_chances = n_failures = 0;
}

bool has_failed(void) {
    return add(&n_failures, 0) > 0;
}

int64_t chances_seen(void) {
    return n_chances;
}

int64_t resources_held(void) {
    return n_held;
}

static bool is_new_place(void) {
    void *frames[MOST_FRAMES];
    uint64_t place = 0;
    for (int i = backtrace(frames, MOST_FRAMES) - 1; i >= 0; i--)
        place = veche_scramble(place + (uintptr_t)frames[i]);
    for (uint64_t probe = 0; probe < MOST_PLACES; probe++) {
        uint64_t found = 0;
        if (atomic_compare_exchange_strong(&failed_places[(place + probe) % MOST_PLACES], &found,
                                           place) ||
            found == place)
            return found == 0;
    }
    abort();
}

static bool fails(chance_kind kind) {
    if (kind != planned_kind || has_failed())
        return false;
    const int64_t chance = add(&n_chances, 1);
    if (planned_chance == NEW_PLACE ? is_new_place() : chance == planned_chance)
        return add(&n_failures, 1) >= 0;
    return false;
}

int cancel_as_planned(void *data, double fraction) {
    CHECK(pthread_equal(*(pthread_t *)data, pthread_self()) && fraction >= 0 && fraction <= 1);
    CHECK(planned_kind != POLLS || !has_failed());
    return fails(POLLS);
}

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names. */
void *__real_malloc(size_t bytes);
void *__real_realloc(void *block, size_t bytes);
void __real_free(void *block);
int __real_pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                          void *(*start)(void *), void *argument);
int __real_pthread_join(pthread_t thread, void **result);

/* No two blocks start with the same bytes, so a result that depends on them will not repeat. */
void *__wrap_malloc(size_t bytes) {
    void *block = fails(REQUESTS) ? NULL : __real_malloc(bytes);
    add(&n_held, block != NULL);
    return block ? memset(block, (int)veche_scramble((uint64_t)add(&n_ticks, 1)), bytes) : NULL;
}

void *__wrap_calloc(size_t count, size_t size) {
    void *block = __wrap_malloc(count * size);
    return block ? memset(block, 0, count * size) : NULL;
}

void *__wrap_realloc(void *block, size_t bytes) {
    if (!block)
        return __wrap_malloc(bytes);
    return fails(REQUESTS) ? NULL : __real_realloc(block, bytes);
}

void __wrap_free(void *block) {
    add(&n_held, -(block != NULL));
    __real_free(block);
}

int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                          void *(*start)(void *), void *argument) {
    const int error = fails(REQUESTS) || __real_pthread_create(thread, attributes, start, argument);
    add(&n_held, !error);
    return error;
}

int __wrap_pthread_join(pthread_t thread, void **result) {
    add(&n_held, -1);
    return __real_pthread_join(thread, result);
}

double __wrap_veche_seconds(void) {
    return (double)add(&n_ticks, 1) + 1;
}

/* Small, so that no trial can fill a real machine. */
double __wrap_veche_memory_limit(void) {
    return 200e6;
}
/* NOLINTEND(bugprone-reserved-identifier) */
