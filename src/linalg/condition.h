/* The condition of an upper triangle U, by Lanczos's method on U'U and on its inverse. It takes
 * O(n^2) time and O(n) memory. The triangle needs no padding. */
#ifndef VECHE_LINALG_CONDITION_H
#define VECHE_LINALG_CONDITION_H

#include "linalg/table.h"

/* In the 2-norm, estimated from below. Both are infinite or NaN for a singular triangle. */
typedef struct {
    double number, inverse_norm;
} veche_condition;

bool veche_find_condition(veche_call *call, veche_table upper, int64_t n,
                          veche_condition *condition);

typedef struct {
    /* Replaces x by y = (U'U)^-1 x, and returns x'y. */
    double (*solve_normal)(veche_table upper, int64_t n, double *x);
    /* The norm of U or of its inverse. `scratch` holds 3 n values. */
    double (*norm)(veche_table upper, int64_t n, bool inverted, double *scratch);
} veche_condition_kernels;

VECHE_DECLARE_FLOAT64_KERNELS(condition)

#endif
