/* The Lance-Williams formulas (1967), applied to runs of distances. */
#ifndef VECHE_HIERARCHY_UPDATE_H
#define VECHE_HIERARCHY_UPDATE_H

#include "hierarchy/scan.h"
#include "veche/hierarchy.h"

static inline bool veche_acts_on_squares(veche_linkage_method method) {
    return method == VECHE_LINKAGE_CENTROID || method == VECHE_LINKAGE_MEDIAN ||
           method == VECHE_LINKAGE_WARD;
}

/* Whether a union is never closer to a third cluster than both its parts were, and its distance
 * does not depend on the order of merging. Reciprocal nearest neighbors may then merge at once. */
static inline bool veche_is_reducible(veche_linkage_method method) {
    return method <= VECHE_LINKAGE_WEIGHTED || method == VECHE_LINKAGE_WARD;
}

/* The sizes of some clusters, and the heights at which they were made. */
typedef struct {
    double *size, *height;
} veche_traits;

static inline veche_traits veche_traits_from(veche_traits traits, int64_t first) {
    return (veche_traits){traits.size + first, traits.height + first};
}

/* Merges of clusters a and b: one, or an array of them for `fold`. */
typedef struct {
    veche_traits a, b;
    const double *distance;
} veche_unions;

/* The arrays of traits and of unions must have VECHE_SPARE items to spare. */
typedef struct {
    /* Turns the distances from one object to `count` others, times `scale`, into those between
     * clusters of copies of them. */
    void (*start)(const veche_linkage_options *options, double scale, double size,
                  const double *sizes, double *distances, int64_t count);
    /* One union against many clusters: to_b[k] becomes the distance from the union to cluster k. */
    void (*merge)(const veche_linkage_options *options, veche_unions one, veche_traits many,
                  const double *to_a, double *to_b, int64_t count);
    /* Many unions against one cluster, for a reducible method. */
    void (*fold)(const veche_linkage_options *options, veche_unions many, veche_traits one,
                 const double *to_a, double *to_b, int64_t count);
    /* Closes up the values that stay: bit t of stays[k] speaks for value k + t. Meanwhile as many
     * values at `ahead` are brought into the cache. */
    void (*compact)(double *values, const uint8_t *stays, int64_t count, const double *ahead);
} veche_update_kernels;

VECHE_DECLARE_FLOAT64_KERNELS(update)

#endif
