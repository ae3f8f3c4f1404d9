/* The clusters of a linkage in progress, as centers in a k-d tree that follows their merges.
 *
 * Joining two clusters costs |a - b|^2 / (a's share + b's share), the square of the height. A share
 * is 1 / (2 weight) for Ward and 1/2 otherwise. A center is a rounded part, which the tree holds
 * and searches screen by, plus the residue that rounding left. Every cost that decides anything
 * uses both, so it is as accurate far from the origin as near it.
 *
 * Clusters are named as in a linkage matrix: rows first, and then merges as they are made.
 */
#ifndef VECHE_HIERARCHY_CENTER_SET_H
#define VECHE_HIERARCHY_CENTER_SET_H

#include "distance/kd_tree.h"
#include "hierarchy/merge.h"

typedef enum { VECHE_CENTERS_WARD, VECHE_CENTERS_CENTROID, VECHE_CENTERS_MEDIAN } veche_center_rule;

enum { VECHE_NO_CLUSTER = INT32_MAX, VECHE_NO_SLOT = -1 };

typedef struct {
    double weight;
    double own_cost; /* of the merge that made it */
    double cost;     /* of joining its partner */
    int32_t partner; /* the cheapest to join at its last search, and the oldest among equals */
    int32_t member;  /* one of its rows */
} veche_cluster;

typedef struct {
    veche_center_rule rule;
    veche_kd_tree tree; /* its `rows` are the clusters' names; an empty slot has NaN in column 0 */
    double *residues;   /* laid out as the tree's columns */
    veche_cluster *clusters;
    double *shares;       /* per slot, like `clusters` */
    double *node_shares;  /* at least the greatest in the node; NaN once it is empty */
    int32_t *node_counts; /* of the slots in use */
    int32_t *slot_of;     /* per name; VECHE_NO_SLOT once merged */
    int64_t n_rows, n_clusters;
    double length_unit, root_weight_unit; /* powers of two that keep costs within range */
    int64_t slots_met;                    /* by the last single search */
    char *scratch;                        /* for each part of a single search */
    veche_merge *merges;
    veche_span stage;
} veche_centers;

bool veche_make_centers(veche_call *call, const veche_matrix *x, const double *weights,
                        veche_center_rule rule, veche_merge *merges, veche_centers *set);

static inline veche_cluster *veche_cluster_named(const veche_centers *set, int32_t name) {
    return &set->clusters[set->slot_of[name]];
}

static inline bool veche_is_unmerged(const veche_centers *set, int32_t name) {
    return name != VECHE_NO_CLUSTER && set->slot_of[name] != VECHE_NO_SLOT;
}

/* Finds a partner for every cluster that has none left and whose last cost is at most `ceiling`, in
 * parallel. Except under Ward's rule, a merge made after the cluster that searches counts at double
 * its cost; centroid.c says why. */
bool veche_renew_partners(veche_call *call, veche_centers *set, double ceiling);

/* The same for one cluster. */
bool veche_renew_partner(veche_call *call, veche_centers *set, int32_t name);

/* Merges a cluster with its partner, records that, and returns the new name. */
int32_t veche_merge_with_partner(veche_centers *set, int32_t name);

/* Reports progress, and once enough slots are empty rebuilds the tree, which moves the clusters. */
bool veche_tidy_centers(veche_call *call, veche_centers *set);

/* What a search of some of the slots found. */
typedef struct {
    double cost;
    int32_t partner;
    int64_t slots_met;
} veche_partial_partner;

typedef struct {
    int64_t narrow_batch, wide_batch;
    int64_t (*scratch_size)(int64_t d);
    /* For at most `batch` slots, which is one of the two sizes above. */
    void (*find_partners)(const veche_centers *set, const int32_t *slots, int64_t count,
                          int64_t batch, void *scratch);
    /* For one slot, among one of n_parts equal parts of each leaf. */
    veche_partial_partner (*find_partner)(const veche_centers *set, int32_t slot, int64_t part,
                                          int64_t n_parts, void *scratch);
} veche_center_kernels;

VECHE_DECLARE_FLOAT64_KERNELS(center)

#endif
