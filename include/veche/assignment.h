/* The linear assignment problem: pair rows with columns, each at most once, at the least cost. */
#ifndef VECHE_ASSIGNMENT_H
#define VECHE_ASSIGNMENT_H

#include "core.h"

/* n_problems matrices of rows x cols costs, one after another. */
typedef struct {
    const void *data;
    int64_t n_problems;
    int64_t rows;
    int64_t cols;
    bool is_integer; /* int64_t, solved exactly at any magnitude; otherwise double */
} veche_costs;

/* Fills min(rows, cols) pairs for each problem, in rising order of row.
 *
 * An infinite cost (negative, when maximizing) forbids a pair. NaN, the opposite infinity and a
 * problem that has no complete assignment are invalid input. */
VECHE_API veche_status veche_linear_sum_assignment(veche_context *context, const veche_costs *costs,
                                                   bool maximize, int64_t *rows, int64_t *cols);

#endif
