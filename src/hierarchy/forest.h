/* The clusters that are left while a distance matrix is merged, and the ways to merge them.
 *
 * Clusters keep the order of their last objects, so a union takes the place of its later part.
 * An absorbed cluster stays in the matrix, with size 0, until the next sweep drops it.
 */
#ifndef VECHE_HIERARCHY_FOREST_H
#define VECHE_HIERARCHY_FOREST_H

#include "hierarchy/merge.h"
#include "hierarchy/triangle.h"
#include "hierarchy/update.h"

typedef struct {
    const veche_linkage_options *options;
    veche_triangle matrix;
    veche_traits traits;
    int64_t *last_object;
    veche_scan scan;
    veche_merge *merges; /* between last objects; heights are as the matrix holds them */
    int64_t n_merges;
} veche_forest;

/* Notes a merge of the clusters at a < b, whose distances have been updated. */
static inline void veche_note_merge(veche_forest *forest, veche_merge pair) {
    forest->merges[forest->n_merges++] =
        (veche_merge){forest->last_object[pair.a], forest->last_object[pair.b], pair.height};
    forest->traits.size[pair.b] += forest->traits.size[pair.a];
    forest->traits.height[pair.b] = pair.height;
    forest->traits.size[pair.a] = 0;
}

/* One pass over the matrix. It makes the merges, which are disjoint and in rising order of b, drops
 * every absorbed cluster, and scans what is left. */
bool veche_sweep(veche_call *call, veche_forest *forest, const veche_merge *pairs, int64_t n_pairs);

/* Each makes `count` merges, one at a time. The first follows a finished scan and needs a reducible
 * method; the second follows an unfinished scan and always merges the closest pair of all. */
bool veche_merge_by_chain(veche_call *call, veche_forest *forest, int64_t count);
bool veche_merge_closest(veche_call *call, veche_forest *forest, int64_t count);

#endif
