/* Linkage from a distance matrix, which is overwritten. The options must be sound. */
#ifndef VECHE_HIERARCHY_AGGLOMERATE_H
#define VECHE_HIERARCHY_AGGLOMERATE_H

#include "hierarchy/merge.h"
#include "hierarchy/triangle.h"

/* Writes the n - 1 merges in their final order. */
bool veche_agglomerate(veche_call *call, const veche_triangle *triangle,
                       const veche_linkage_options *options, veche_merge *merges);

#endif
