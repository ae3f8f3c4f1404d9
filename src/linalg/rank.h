/* Sorts a system's columns, at unit length, into independent and dependent ones, and leaves the
 * first as a triangle. With pivots (Businger and Golub 1965) k rows take O(k^2 p) time. */
#ifndef VECHE_LINALG_RANK_H
#define VECHE_LINALG_RANK_H

#include "linalg/condition.h"
#include "linalg/qr.h"
#include "linalg/table.h"

typedef struct {
    veche_table terms, targets; /* side by side in one table */
    int64_t n_rows, n_unknowns, n_targets, rank;
    double *lengths;           /* of the columns, in their present order */
    int64_t *order;            /* the unknown that each column stands for */
    veche_condition condition; /* of the triangle that veche_factor_in_order left */
} veche_factors;

bool veche_start_factors(veche_call *call, const veche_system *system, veche_factors *f);

/* For a triangle: keeps each column of which the earlier ones leave more than rcond, which takes
 * little time. Leaves the rank at 0 unless the condition confirms the choice. It may also give up
 * so on a choice that drops a column and cannot be plain. */
bool veche_factor_in_order(veche_call *call, veche_factors *f, double rcond);

/* Whether that choice is so well conditioned, even in the columns' own units, that pivots would
 * gain nothing. */
bool veche_is_plain(const veche_factors *f);

bool veche_factor_with_pivots(veche_call *call, veche_factors *f, double rcond);

/* Each dependent column as a combination of the independent ones, in their own units: a table of
 * `rank` rows, whose data are NULL on failure. */
veche_table veche_find_links(veche_call *call, const veche_factors *f, double rcond);

#endif
