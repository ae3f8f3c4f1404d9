/* What k-means asks of blocks. They keep no labels, and find them anew from lloyd's centers and
 * lloyd's rows that were moved to empty clusters. */
#ifndef VECHE_CLUSTER_LLOYD_BLOCKS_H
#define VECHE_CLUSTER_LLOYD_BLOCKS_H

#include "cluster/blocks.h"
#include "cluster/lloyd.h"
#include "cluster/means.h"

/* Tallies every row afresh. */
bool veche_ask_tallies(veche_call *call, const veche_lloyd *lloyd, const veche_tally_layout *layout,
                       double *tallies);

/* These return NULL on failure. The second is veche_list_farthest. */
double *veche_ask_census(veche_call *call, const veche_lloyd *lloyd);
double *veche_ask_farthest(veche_call *call, const veche_lloyd *lloyd);

veche_answerer veche_answer_tallies, veche_answer_census, veche_answer_farthest;
veche_merger veche_merge_farthest;

#endif
