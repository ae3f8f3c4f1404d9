/* Each linkage method's formula, written once. For kernels only. */
#ifndef VECHE_HIERARCHY_FORMULAS_H
#define VECHE_HIERARCHY_FORMULAS_H

#include "core/vector.h"
#include "hierarchy/update.h"

typedef struct {
    vec size, height;
} cluster;

/* Twice the sum of the distances within a cluster whose mean distance is `mean`. */
INLINE vec pair_total(vec size, vec mean) {
    return size * (size - 1) * mean;
}

/* The distance from cluster k to the union of a and b, given those between the three. */
INLINE vec updated(veche_linkage_method method, double beta, cluster a, cluster b, cluster k,
                   vec ab, vec ak, vec bk) {
    const vec size = a.size + b.size, all = size + k.size;
    /* Rounding must not bring a union closer than both its parts, or a chain could loop. */
    const vec nearer = vec_min(ak, bk);
    switch (method) {
    case VECHE_LINKAGE_SINGLE:
        return nearer;
    case VECHE_LINKAGE_COMPLETE:
        return vec_max(ak, bk);
    case VECHE_LINKAGE_AVERAGE:
        return vec_max(nearer, (a.size * ak + b.size * bk) / size);
    case VECHE_LINKAGE_WEIGHTED:
        return (ak + bk) / 2;
    case VECHE_LINKAGE_CENTROID:
        return (a.size * ak + b.size * bk - a.size * b.size * ab / size) / size;
    case VECHE_LINKAGE_MEDIAN:
        return (ak + bk) / 2 - ab / 4;
    case VECHE_LINKAGE_WARD:
        return vec_max(nearer,
                       ((a.size + k.size) * ak + (b.size + k.size) * bk - k.size * ab) / all);
    case VECHE_LINKAGE_FLEXIBLE:
        return ab + (1 - beta) / 2 * ((ak - ab) + (bk - ab));
    case VECHE_LINKAGE_WITHIN: {
        const vec unions = pair_total(a.size + k.size, ak) + pair_total(b.size + k.size, bk) +
                           pair_total(size, ab);
        const vec parts = pair_total(a.size, a.height) + pair_total(b.size, b.height) +
                          pair_total(k.size, k.height);
        return vec_max(vec_splat(0), (unions - parts) / (all * (all - 1)));
    }
    }
    return nearer;
}

INLINE cluster splat_cluster(veche_traits traits) {
    return (cluster){vec_splat(*traits.size), vec_splat(*traits.height)};
}

INLINE cluster load_cluster(veche_traits traits, int64_t k) {
    return (cluster){vec_load(traits.size + k), vec_load(traits.height + k)};
}

#endif
