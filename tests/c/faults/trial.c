#include "trial.h"

#include <float.h>
#include <inttypes.h>
#include <pthread.h>

#include "../check.h"
#include "core/random.h"
#include "system.h"

enum { MOST_BLOCKS = 256 };

typedef enum { GROUPS, NOISE, GRID, REPEATS, GAPS, CHAIN, FAR, N_PATTERNS } pattern;

typedef struct {
    void *data;
    size_t output_bytes; /* 0 for an input */
    int64_t bound;       /* of an output of indices, or 0 */
} block;

static _Thread_local struct {
    trial plan;
    outcome *result;
    veche_random draws, damage;
    pattern pattern;
    block blocks[MOST_BLOCKS];
    int n_blocks;
} now;

static const double HOSTILE[] = {
    NAN, INFINITY, -INFINITY, DBL_MAX, -DBL_MAX, 1e308, 1e154, FLT_MAX, 1e19,   1e9,
    0,   -0.0,     -1,        0.5,     1,        1e-20, 1e-40, 1e-160,  1e-300, DBL_TRUE_MIN};

#define LENGTH(array) ((int64_t)(sizeof(array) / sizeof *(array)))

int64_t pick(int64_t count) {
    return veche_random_below(&now.draws, count);
}

static int64_t roll(int64_t count) {
    return veche_random_below(&now.damage, count);
}

/* Offers one bad value, and says whether this trial takes it. */
static bool spoils(const char *text, double value, bool must_refuse) {
    if (++now.result->n_spoilers != now.plan.spoiler)
        return false;
    snprintf(now.result->spoiled, sizeof now.result->spoiled, "%g for %s", value, text);
    now.result->must_refuse = must_refuse;
    return true;
}

void *pointer_argument(const void *pointer, const char *text) {
    return spoils(text, 0, true) ? NULL : (void *)pointer;
}

int64_t integer_argument(int64_t value, bool is_size, const char *text) {
    static const int64_t BAD[] = {-1, INT64_MIN, 0, INT64_C(1) << 61, INT64_MAX};
    for (int i = 0; i < LENGTH(BAD); i++)
        if (spoils(text, (double)BAD[i], BAD[i] < 0 || (is_size && BAD[i] > 0)))
            value = BAD[i];
    return value;
}

int enum_argument(int value, int last, const char *text) {
    return spoils(text, -1, true) ? -1 : spoils(text, last + 1, true) ? last + 1 : value;
}

double real_argument(double value, const char *text) {
    for (int i = 0; i < LENGTH(HOSTILE); i++)
        if (spoils(text, HOSTILE[i], isnan(HOSTILE[i])))
            value = HOSTILE[i];
    return value;
}

/* NOLINTBEGIN(bugprone-reserved-identifier): the trial's own memory must not fail. */
void *__real_calloc(size_t count, size_t size);
void __real_free(void *block);

void *room(int64_t count, size_t size) {
    void *data = __real_calloc((size_t)count, size);
    CHECK(data && now.n_blocks < MOST_BLOCKS);
    now.blocks[now.n_blocks++] = (block){.data = data};
    return data;
}

static void collect(const block *done, outcome *result) {
    for (size_t i = 0; i < done->output_bytes; i += sizeof(int64_t)) {
        int64_t word = 0;
        const size_t left = done->output_bytes - i;
        memcpy(&word, (char *)done->data + i, left < sizeof word ? left : sizeof word);
        result->digest = veche_scramble(result->digest + (uint64_t)word);
        result->stray_index |= done->bound > 0 && (word < -1 || word >= done->bound);
    }
    __real_free(done->data);
}
/* NOLINTEND(bugprone-reserved-identifier) */

void *copy_of(const void *value, size_t bytes) {
    return memcpy(room(1, bytes), value, bytes);
}

void *output(int64_t count, size_t size, int64_t bound) {
    void *data = room(count, size);
    now.blocks[now.n_blocks - 1] = (block){data, (size_t)count * size, bound};
    return data;
}

static bool garbles(int64_t count) {
    return now.plan.garbler != 0 && count > 0 && roll(3) == 0;
}

/* Changes one cell, a few at even steps such as a column's, or all. */
double *garbled_numbers(double *values, int64_t count) {
    for (bool again = garbles(count); again; again = garbles(count)) {
        const int64_t step = (int64_t[]){count, now.result->scene.d, 1 + roll(count), 1}[roll(4)];
        const int64_t change = roll(5);
        const double bad = HOSTILE[roll(LENGTH(HOSTILE))];
        for (int64_t i = roll(step); i < count; i += step)
            values[i] = (double[]){bad, values[i] + bad, values[i] / 64 * bad, roll(2) ? bad : -bad,
                                   values[roll(count)]}[change];
    }
    return values;
}

int64_t *garbled_integers(int64_t *values, int64_t count) {
    for (bool again = garbles(count); again; again = garbles(count)) {
        const int64_t step = (int64_t[]){count, 1 + roll(count), 1}[roll(3)], change = roll(10);
        for (int64_t i = roll(step); i < count; i += step)
            values[i] = (int64_t[]){-1,    -2,          0,         count - 1, i,
                                    count, roll(count), INT64_MIN, INT64_MAX, INT32_MAX}[change];
    }
    return values;
}

double *numbers(int64_t count, double low, double high) {
    double *values = ROOM(count, double);
    for (int64_t i = 0; i < count; i++)
        values[i] = low + (high - low) * veche_random_uniform(&now.draws);
    return garbled_numbers(values, count);
}

int64_t *integers(int64_t count, int64_t bound) {
    int64_t *values = ROOM(count, int64_t);
    for (int64_t i = 0; i < count; i++)
        values[i] = i % bound;
    return garbled_integers(values, count);
}

double *points(int64_t rows, int64_t cols) {
    double *values = ROOM(rows * cols, double);
    for (int64_t i = 0; i < rows * cols; i++) {
        const int64_t row = i / cols, group = row % now.result->scene.k;
        const double noise = veche_random_uniform(&now.draws);
        const double grouped = (double)(veche_scramble(group * cols + i % cols) % 40) + noise;
        values[i] = (double[]){[GROUPS] = grouped,
                               [NOISE] = noise,
                               [GRID] = 1 + floor(4 * noise),
                               [REPEATS] = row > 2 ? values[row / 3 * cols + i % cols] : noise,
                               [GAPS] = noise < 0.05 ? NAN : grouped,
                               [CHAIN] = (double)(row * row) + noise,
                               [FAR] = 1e5 + grouped}[now.pattern];
    }
    return garbled_numbers(values, rows * cols);
}

veche_matrix view(const double *values, int64_t rows, int64_t cols) {
    const veche_dtype dtype = now.result->scene.dtype;
    float *singles = dtype == VECHE_FLOAT32 ? ROOM(rows * cols, float) : NULL;
    for (int64_t i = 0; singles && i < rows * cols; i++)
        singles[i] = (float)values[i];
    const void *data = singles ? (const void *)singles : values;
    /* NOLINTNEXTLINE(clang-analyzer-optin.core.EnumCastOutOfRange): that is the test. */
    const veche_dtype claimed = ENUM(dtype, VECHE_FLOAT32);
    return (veche_matrix){rows * cols > 0 ? NEEDED(data) : data, SIZE(rows), SIZE(cols), claimed};
}

scene_size size_of(trial plan) {
    return plan.scenario->d > 0 ? LARGE : (scene_size)(plan.seed % N_SIZES);
}

int64_t turn(void) {
    return (int64_t)now.plan.seed / (now.plan.scenario->d > 0 ? 1 : N_SIZES);
}

static scene draw_scene(trial plan, veche_context *context) {
    const scenario *given = plan.scenario;
    if (given->d > 0)
        return (scene){context, given->n, given->d, given->k, VECHE_FLOAT64};
    const int64_t d = (int64_t)ONE_OF(1, 2, 2, 3, 5, 8, 17, size_of(plan) == SMALL ? 4 : 70);
    const int64_t k = (int64_t)ONE_OF(1, 2, 3, 3, 5, 9, size_of(plan) == SMALL ? 4 : 33);
    const int64_t most[] = {6, 30, 140, d > 17 ? given->n / 3 : given->n};
    const int64_t n =
        most[size_of(plan)] - pick(size_of(plan) == TINY ? 6 : most[size_of(plan)] / 2);
    return (scene){context, n, d, k < n ? k : n, pick(3) ? VECHE_FLOAT64 : VECHE_FLOAT32};
}

void run_trial(trial plan, outcome *result) {
    pthread_t caller = pthread_self();
    *result = (outcome){.context = {plan.n_threads, cancel_as_planned, &caller, ""}};
    now.plan = plan;
    now.result = result;
    now.draws = veche_random_stream(plan.seed, (uint64_t)plan.scenario->n);
    now.damage = veche_random_stream(plan.seed, ~plan.garbler);
    now.pattern = plan.scenario->d > 0 ? (pattern)pick(NOISE + 1) : (pattern)pick(N_PATTERNS);
    result->scene = draw_scene(plan, &result->context);
    result->status = plan.scenario->play(result->scene);
    while (now.n_blocks > 0)
        collect(&now.blocks[--now.n_blocks], result);
}
