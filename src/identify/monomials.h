/* Products of a block's columns. */
#ifndef VECHE_IDENTIFY_MONOMIALS_H
#define VECHE_IDENTIFY_MONOMIALS_H

#include "linalg/householder.h"
#include "linalg/table.h"
#include "veche/identify.h"

/* Term t is the product of the inputs factors[starts[t]], ..., factors[starts[t + 1] - 1]. */
typedef struct {
    int64_t n_terms;
    bool is_complex; /* then each input and each term is two columns */
    int64_t *starts, *factors;
} veche_monomials;

bool veche_list_factors(veche_call *call, const veche_polynomials *model, veche_monomials *list);

/* Marks the inputs whose shift would bring in a term that the model lacks. NULL on failure. */
bool *veche_find_unshiftable(veche_call *call, const veche_monomials *list, int64_t n_inputs);

/* The real unknowns of the constant term, if there is one. */
veche_range veche_constant_unknowns(const veche_monomials *list);

typedef struct {
    /* The inputs must be set up to the next multiple of VECHE_HEIGHT_STEP rows. */
    void (*multiply)(const veche_monomials *monomials, const double *inputs, int64_t n_rows,
                     double *terms);
} veche_monomial_kernels;

VECHE_DECLARE_FLOAT64_KERNELS(monomial)

#endif
