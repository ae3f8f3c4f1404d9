/* The minimum spanning tree of a distance matrix, which is only read. */
#ifndef VECHE_HIERARCHY_MATRIX_TREE_H
#define VECHE_HIERARCHY_MATRIX_TREE_H

#include "hierarchy/merge.h"
#include "hierarchy/triangle.h"

/* Writes the n - 1 edges, each with a < b. Among equal edges, the lowest (a, b) is preferred. */
bool veche_matrix_tree(veche_call *call, const veche_triangle *triangle, veche_merge *edges);

#endif
