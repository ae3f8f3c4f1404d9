/* One step of iterative refinement for an ill-conditioned least-squares solution, by the corrected
 * seminormal equations (Bjorck 1987) with sums of about 80 bits. It takes one more pass over the
 * equations, and wins back the digits that rounding in the triangle cost. */
#ifndef VECHE_LINALG_REFINE_H
#define VECHE_LINALG_REFINE_H

#include "linalg/solve.h"

/* Improves a solution that was found without a ridge, if the pass is worth its time. */
bool veche_refine(veche_call *call, const veche_equations *equations, const veche_system *triangle,
                  const veche_solution *solution);

/* The number high + low. */
typedef struct {
    double high, low;
} veche_wide;

typedef struct {
    /* Adds A'(b - A x) to `sums`, for the first n_cols columns of a block. x[j * step] is read. */
    void (*add_gradient)(const double *block, int64_t height, int64_t n_cols, const double *b,
                         const double *x, int64_t step, veche_wide *sums);
} veche_refine_kernels;

VECHE_DECLARE_FLOAT64_KERNELS(refine)

/* Keeps the rounding error of the addition (Knuth's two-sum). */
static inline void veche_add_wide(veche_wide *sum, veche_wide value) {
    const double high = sum->high + value.high, taken = high - sum->high;
    sum->low += (sum->high - (high - taken)) + (value.high - taken) + value.low;
    sum->high = high;
}

#endif
