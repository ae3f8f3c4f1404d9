/* The shortest least-squares solution of a triangle, or of a system with few rows.
 * For k rows and p unknowns it takes O(k^2 p) time and O(k p) memory. */
#ifndef VECHE_LINALG_SOLVE_H
#define VECHE_LINALG_SOLVE_H

#include "core/matrix.h"
#include "linalg/qr.h"
#include "linalg/table.h"

typedef struct {
    double rcond; /* what the other columns may leave of a dependent one, at unit length */
    double ridge;
    veche_range spared; /* unknowns that the ridge leaves alone; only in a triangle */
    double *null_space; /* receives n_unknowns - rank rows that span a triangle's; or NULL */
} veche_solve_options;

typedef struct {
    veche_table coef; /* n_unknowns x n_targets, in the call's memory */
    int64_t rank;
    double condition;
} veche_solution;

double veche_default_rcond(int64_t n_rows, int64_t n_terms);

bool veche_check_ridge(veche_call *call, double ridge);

static inline veche_extent veche_system_extent(const veche_system *system) {
    return veche_matrix_kernels_for(VECHE_FLOAT64)
        ->measure(system->data, system->n_rows * veche_system_width(system));
}

/* False if an entry is NaN, or so large that the solver would overflow. */
static inline bool veche_is_solvable(const veche_system *system) {
    const veche_extent extent = veche_system_extent(system);
    return !extent.has_gaps && extent.largest < 1e305;
}

bool veche_solve(veche_call *call, const veche_system *system, const veche_solve_options *options,
                 veche_solution *solution);

/* Each target's sum of squared errors under any coefficients. */
bool veche_residuals(veche_call *call, const veche_system *system, veche_table coef, double *sums);

/* Copies the coefficients to a plain n_terms x n_targets array, joining complex parts. */
void veche_store_coef(veche_table coef, int64_t n_terms, int64_t n_targets, bool is_complex,
                      double *out);

#endif
