/* Agglomeration by the fastest route for the input. */
#ifndef VECHE_HIERARCHY_LINKAGE_H
#define VECHE_HIERARCHY_LINKAGE_H

#include "hierarchy/merge.h"
#include "hierarchy/triangle.h"

/* Writes the n - 1 merges in their final order, for n > 1 and sound options. Those of single
 * linkage are the edges of a minimum spanning tree. */
bool veche_find_merges(veche_call *call, const veche_source *source,
                       const veche_linkage_options *options, veche_merge *merges);

#endif
