/* Products of a block's columns. */
#ifndef VECHE_IDENTIFY_MONOMIALS_H
#define VECHE_IDENTIFY_MONOMIALS_H

#include "linalg/householder.h"

/* Term t is the product of the inputs factors[starts[t]], ..., factors[starts[t + 1] - 1]. */
typedef struct {
    int64_t n_terms;
    bool is_complex; /* then each input and each term is two columns */
    int64_t *starts, *factors;
} veche_monomials;

typedef struct {
    /* The inputs must be set up to the next multiple of VECHE_HEIGHT_STEP rows. */
    void (*multiply)(const veche_monomials *monomials, const double *inputs, int64_t n_rows,
                     double *terms);
} veche_monomial_kernels;

VECHE_DECLARE_FLOAT64_KERNELS(monomial)

#endif
