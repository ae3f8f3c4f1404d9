/* What the classical and the exact methods share. */
#ifndef VECHE_CLASSICAL_ROWS_H
#define VECHE_CLASSICAL_ROWS_H

#include "core/duplicates.h"
#include "distance/engine.h"

static inline bool veche_check_outputs(veche_call *call, const void *options, const int64_t *labels,
                                       const void *result) {
    return veche_check_pointer(call, options, "options") &&
           veche_check_pointer(call, labels, "labels") &&
           veche_check_pointer(call, result, "result");
}

/* The row at which an empty cluster starts again. Its cost is struck out, for the next one's sake.
 */
int64_t veche_take_costliest(double *costs, int64_t n);

/* All the distances between the rows of x, as an n x n matrix of float64. NULL on failure, which
 * includes distances so large that their sum overflows. */
double *veche_distance_matrix(veche_call *call, const veche_formula *formula,
                              const veche_matrix *x);

/* Lists `count` different rows of x, each the farthest from those before it (Gonzalez, 1985). The
 * first is the farthest from row 0. O(count n d) time. */
bool veche_farthest_first(veche_call *call, const veche_formula *formula, const veche_matrix *x,
                          int64_t count, int64_t *rows);

#endif
