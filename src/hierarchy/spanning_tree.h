/* The minimum spanning tree of a space's targets, under any metric and in linear memory. */
#ifndef VECHE_HIERARCHY_SPANNING_TREE_H
#define VECHE_HIERARCHY_SPANNING_TREE_H

#include "distance/space.h"
#include "hierarchy/merge.h"

/* Writes the n - 1 edges, each with a < b and in no particular order. Sorted by height, they are
 * the merges of single linkage. A height is infinite if the distance overflows. The choice among
 * equal edges, like their order, is the same at any thread count. Rows may be equal. */
bool veche_spanning_tree(veche_call *call, const veche_space *space, veche_merge *edges);

#endif
