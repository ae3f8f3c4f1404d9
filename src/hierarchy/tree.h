/* The linkage matrix: writing it from a list of merges, checking it and cutting it. */
#ifndef VECHE_HIERARCHY_TREE_H
#define VECHE_HIERARCHY_TREE_H

#include "core/call.h"
#include "hierarchy/merge.h"

/* A row of the linkage matrix. Cast the matrix to an array of these. */
typedef struct {
    double child[2], height, size;
} veche_node;

/* Orders merges by height, keeping the order of equal ones. */
bool veche_sort_merges(veche_call *call, veche_merge *merges, int64_t count);

/* The same, but equal ones go by a and then by b. */
bool veche_sort_edges(veche_call *call, veche_merge *edges, int64_t count);

/* Writes the linkage matrix of n - 1 merges that are in order. Fails if a height has overflowed. */
bool veche_write_tree(veche_call *call, const veche_merge *merges, int64_t n, double *linkage);

bool veche_check_tree(veche_call *call, const double *linkage, int64_t n);

/* veche_cut, for a sound matrix and 1 <= n_clusters <= n. */
bool veche_cut_tree(veche_call *call, const double *linkage, int64_t n, int64_t n_clusters,
                    int64_t *labels);

#endif
