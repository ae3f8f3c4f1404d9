/* One assignment problem, solved in the caller's workspace. */
#ifndef VECHE_ASSIGNMENT_MATCH_H
#define VECHE_ASSIGNMENT_MATCH_H

#include "core/call.h"

typedef enum {
    VECHE_MATCHED = 0,
    VECHE_MATCH_INFEASIBLE, /* forbidden pairs leave no complete assignment */
    VECHE_MATCH_BAD_COST,   /* NaN, or an infinity that would be chosen */
    VECHE_MATCH_CANCELLED
} veche_match_outcome;

/* The bytes of workspace for a problem of this shape. */
int64_t veche_match_bytes(int64_t rows, int64_t cols);

/* Fills col_of_row, with -1 for the rows left over when rows > cols. Both sizes are at least 1.
 *
 * `call` lends its threads and is polled. Inside a task pass NULL, and keep to a few hundred rows.
 * With finite costs and no call, the outcome is always VECHE_MATCHED. */
veche_match_outcome veche_match(veche_call *call, const double *cost, int64_t rows, int64_t cols,
                                bool maximize, void *workspace, int64_t *col_of_row);

/* The same for integers, exactly. It needs 8 * rows * cols more bytes of workspace, which
 * it touches only if a cost is beyond 2^32 in magnitude. */
veche_match_outcome veche_match_integers(veche_call *call, const int64_t *cost, int64_t rows,
                                         int64_t cols, bool maximize, void *workspace,
                                         int64_t *col_of_row);

#endif
