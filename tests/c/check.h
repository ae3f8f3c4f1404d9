/* The little that the C tests share. A test is a program that exits with 1 at its first failure. */
#ifndef VECHE_TESTS_CHECK_H
#define VECHE_TESTS_CHECK_H

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "veche.h"

static inline void check_at(bool holds, const char *text, const char *file, int line) {
    if (holds)
        return;
    fprintf(stderr, "%s:%d: failed: %s\n", file, line, text);
    exit(1);
}

#define CHECK(condition) check_at(condition, #condition, __FILE__, __LINE__)
#define CHECK_OK(call) CHECK((call) == VECHE_OK)
#define CHECK_NEAR(value, expected, tolerance) CHECK(fabs((value) - (expected)) <= (tolerance))

/* The call must be refused, with `words` in the context's message. */
#define CHECK_REFUSED(context, call, words)                                                        \
    CHECK((call) == VECHE_INVALID_INPUT && strstr((context).message, words) != NULL)

/* n x d numbers, to be freed. Row i lies in a unit cube, at 10 (i mod k) in every column. */
static inline double *make_groups(int64_t n, int64_t d, int64_t k) {
    double *rows = calloc((size_t)(n * d), sizeof *rows);
    CHECK(rows != NULL);
    uint64_t state = 1;
    for (int64_t i = 0; i < n * d; i++) {
        state = state * 6364136223846793005U + 1442695040888963407U;
        rows[i] = (double)(10 * (i / d % k)) + (double)(state >> 11) * 0x1p-53;
    }
    return rows;
}

#endif
