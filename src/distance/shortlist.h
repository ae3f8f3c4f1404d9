/* Nearest neighbors of float64 rows in many columns, at the speed of float32.
 *
 * A float32 search proposes a few more neighbors than are wanted, and their distances are computed
 * again in float64. If rounding could not bring any row beyond the last proposal in among the first
 * k, the answer is the exact one. The other queries are marked as doubtful.
 */
#ifndef VECHE_DISTANCE_SHORTLIST_H
#define VECHE_DISTANCE_SHORTLIST_H

#include "distance/nearest.h"

bool veche_suits_shortlist(const veche_space *space, int64_t k);

/* Fills the neighbors of every query but those for which it sets `doubtful`. */
bool veche_shortlist_neighbors(veche_call *call, const veche_space *space,
                               veche_neighbors neighbors, bool *doubtful);

#endif
