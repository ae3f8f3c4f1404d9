/* The local search for a cover by balls, on a matrix of distances. */
#ifndef VECHE_CLASSICAL_BALLS_H
#define VECHE_CLASSICAL_BALLS_H

#include "core/call.h"
#include "core/random.h"

/* Chooses k of the n rows as centers, and radii that cover all n with a locally least sum of
 * squares. The distances must lie in (0, 1] off the diagonal, and k <= n. */
bool veche_search_balls(veche_call *call, const double *distances, int64_t n, int64_t k,
                        veche_random random, int64_t *centers, double *radii);

#endif
