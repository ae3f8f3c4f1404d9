/* What the three exact algorithms solve.
 *
 * Under each objective some best partition keeps equal rows together, so the rows here are distinct
 * and weighted by their copies. There are more of them than clusters.
 */
#ifndef VECHE_EXACT_PROBLEM_H
#define VECHE_EXACT_PROBLEM_H

#include "core/call.h"
#include "veche/exact.h"

typedef struct {
    veche_exact_objective objective;
    int64_t n, d, k;
    const double *rows, *weights;
    const double *distances; /* n x n, and squared for the sum of squares; if the solver needs it */
} veche_exact_problem;

/* The rows must be one column, in rising order. */
bool veche_best_runs(veche_call *call, const veche_exact_problem *problem, int64_t *labels);

/* Needs the distances. */
bool veche_best_subsets(veche_call *call, const veche_exact_problem *problem, int64_t *labels);

/* The rows should be in farthest-first order. Needs the distances, except for the sum of squares.
 * Sets result->optimal and, if that is false, result->lower_bound. */
bool veche_branch_and_bound(veche_call *call, const veche_exact_problem *problem, double budget,
                            int64_t *labels, veche_exact_result *result);

#endif
