/* What fuzzy c-means and mixtures ask of blocks. */
#ifndef VECHE_CLUSTER_SOFT_SOFT_BLOCKS_H
#define VECHE_CLUSTER_SOFT_SOFT_BLOCKS_H

#include "cluster/blocks.h"
#include "cluster/soft/soft.h"

/* The `gather` of the alternating loop, for a veche_soft. */
bool veche_ask_moments(veche_call *call, void *state, double *statistics);

/* veche_row_moments of all the blocks. It comes in with those of the sample. */
bool veche_ask_column_moments(veche_call *call, const veche_rows *rows, double *means,
                              double *deviations);

/* Places every row by a model in the caller's units. Returns their census, or NULL. `totals` may be
 * NULL. */
const double *veche_ask_placement(veche_call *call, const veche_soft *soft,
                                  veche_placement_totals *totals);

veche_answerer veche_answer_moments, veche_answer_placement;

#endif
