/* Cholesky factors of small symmetric matrices, in O(d^3) time and no memory.
 *
 * Both stop early if the call is cancelled. A task, which may not touch its call, passes NULL.
 */
#ifndef VECHE_LINALG_CHOLESKY_H
#define VECHE_LINALG_CHOLESKY_H

#include "core/call.h"

/* Replaces the d x d matrix a, of which only the lower triangle is read, by the lower triangular L
 * with a = L L'. A column that the earlier ones explain, up to `tolerance` times its diagonal
 * entry, becomes zero. Returns the rank, or -1 if a is not positive semidefinite. */
int64_t veche_cholesky(veche_call *call, double *a, int64_t d, double tolerance);

/* Writes the inverse of that factor. Its dropped columns give rows and columns of zeros. */
void veche_invert_lower(veche_call *call, const double *lower, int64_t d, double *inverse);

#endif
