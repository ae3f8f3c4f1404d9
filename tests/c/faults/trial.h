/* A scenario calls the library with arguments that it gets from this file. Each run of it is a
 * trial, whose seed draws the shape and the options, and which may spoil one argument or garble the
 * data. */
#ifndef VECHE_TESTS_TRIAL_H
#define VECHE_TESTS_TRIAL_H

#include <stddef.h>

#include "veche.h"

typedef struct {
    veche_context *context;
    int64_t n, d, k; /* rows, columns and clusters */
    veche_dtype dtype;
} scene;

typedef struct {
    const char *name;
    veche_status (*play)(scene);
    int n_seeds;
    int64_t n, d, k; /* one shape; or with d = 0, shapes of up to n rows */
} scenario;

/* The seeds are enough to reach the options that matter, and the rows the paths for large input.
 * A path that few shapes reach gets a shape of its own. */
#define SCENARIO(play, n_seeds, most_rows) {#play, play, n_seeds, most_rows, 0, 0}
#define SHAPED(play, n_seeds, n, d, k) {#play "_" #n "x" #d, play, n_seeds, n, d, k}

/* Between them they call every public function. Each ends with an entry that has no name. */
extern const scenario DISTANCE_SCENARIOS[], FIT_SCENARIOS[], MODEL_SCENARIOS[];

typedef struct {
    const scenario *scenario;
    uint64_t seed;
    int n_threads;
    int64_t spoiler;  /* the bad argument to pass, from 1; or 0 */
    uint64_t garbler; /* the seed of the damage to arrays; or 0 */
} trial;

typedef struct {
    scene scene;
    veche_context context;
    veche_status status;
    uint64_t digest;    /* of the outputs */
    int64_t n_spoilers; /* that the scenario offered */
    char spoiled[200];  /* the argument, and its value */
    bool must_refuse;   /* no function could accept that value */
    bool stray_index;   /* an output of INDICES is out of range */
} outcome;

/* The seeds take turns at the sizes, unless the scenario has one shape. */
typedef enum { TINY, SMALL, MODEST, LARGE, N_SIZES } scene_size;
scene_size size_of(trial plan);

void run_trial(trial plan, outcome *result);

/* Draws. */
int64_t pick(int64_t count);
int64_t turn(void); /* counts the seeds of this size */
#define ONE_OF(...) (double[]){__VA_ARGS__}[pick(sizeof((double[]){__VA_ARGS__}) / sizeof(double))]
#define MAYBE(pointer) (pick(2) ? (pointer) : NULL)

/* Arguments that can be spoiled. A SIZE counts what an array holds, and a COUNT anything else. */
#define NEEDED(...) pointer_argument(__VA_ARGS__, #__VA_ARGS__)
#define SIZE(value) integer_argument(value, true, #value)
#define COUNT(value) integer_argument(value, false, #value)
#define ENUM(value, last) enum_argument((int)(value), last, #last)
#define ANY(last) ENUM(pick((last) + 1), last)
#define EACH(last) ENUM(turn() % ((last) + 1), last)
#define REAL(value) real_argument(value, #value)
void *pointer_argument(const void *pointer, const char *text);
int64_t integer_argument(int64_t value, bool is_size, const char *text);
int enum_argument(int value, int last, const char *text);
double real_argument(double value, const char *text);

/* Memory that lasts for the trial, of just the size asked for. */
#define NEW(type, ...) ((type *)copy_of(&(type){__VA_ARGS__}, sizeof(type)))
#define ROOM(count, type) ((type *)room(count, sizeof(type)))
#define OUT(count, type) ((type *)NEEDED(output(count, sizeof(type), 0)))
#define MAYBE_OUT(count, type) ((type *)MAYBE(output(count, sizeof(type), 0)))
#define INDICES(count, bound) ((int64_t *)NEEDED(output(count, sizeof(int64_t), bound)))
#define RESULT(type) NEEDED(ROOM(1, type))
void *copy_of(const void *value, size_t bytes);
void *room(int64_t count, size_t size); /* zeroed */
void *output(int64_t count, size_t size, int64_t bound);

/* Inputs, which can be garbled. */
double *garbled_numbers(double *values, int64_t count);
int64_t *garbled_integers(int64_t *values, int64_t count);
double *numbers(int64_t count, double low, double high);
int64_t *integers(int64_t count, int64_t bound); /* i mod bound */
double *points(int64_t rows, int64_t cols);      /* in groups, on a grid, with gaps or at random */

/* A view of the values in the trial's dtype. Its fields can be spoiled. */
veche_matrix view(const double *values, int64_t rows, int64_t cols);

#endif
