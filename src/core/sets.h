/* Disjoint sets (union-find), in nearly constant time per operation and with no recursion. */
#ifndef VECHE_CORE_SETS_H
#define VECHE_CORE_SETS_H

#include "core/memory.h"

/* An item's parent, or minus the set's size at a root. */
typedef struct {
    int64_t *parent;
} veche_sets;

static inline bool veche_make_sets(veche_call *call, int64_t n, veche_sets *sets) {
    sets->parent = veche_alloc(call, n, sizeof *sets->parent);
    for (int64_t i = 0; sets->parent && i < n; i++)
        sets->parent[i] = -1;
    return sets->parent != NULL;
}

/* It shortens the paths that it walks, so only one thread may use it at a time. */
static inline int64_t veche_find_root(veche_sets sets, int64_t item) {
    int64_t *parent = sets.parent;
    while (parent[item] >= 0) {
        if (parent[parent[item]] >= 0)
            parent[item] = parent[parent[item]];
        item = parent[item];
    }
    return item;
}

static inline int64_t veche_set_size(veche_sets sets, int64_t root) {
    return -sets.parent[root];
}

/* Joins the sets of two different roots, and returns the one that remains a root. */
static inline int64_t veche_join_roots(veche_sets sets, int64_t a, int64_t b) {
    const int64_t kept = sets.parent[a] <= sets.parent[b] ? a : b, absorbed = a + b - kept;
    sets.parent[kept] += sets.parent[absorbed];
    sets.parent[absorbed] = kept;
    return kept;
}

/* Puts any two items in one set. */
static inline void veche_unite(veche_sets sets, int64_t a, int64_t b) {
    const int64_t root_a = veche_find_root(sets, a), root_b = veche_find_root(sets, b);
    if (root_a != root_b)
        veche_join_roots(sets, root_a, root_b);
}

#endif
