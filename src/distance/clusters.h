/* Labeled rows, sorted so that each cluster is one run of them, and the clusters' moments.
 * O(nd) time, and a float64 copy of the rows. */
#ifndef VECHE_DISTANCE_CLUSTERS_H
#define VECHE_DISTANCE_CLUSTERS_H

#include "core/labels.h"
#include "distance/space.h"

/* Checks the labels and groups the rows by them, skipping the labels that no row has. */
bool veche_group_labels(veche_call *call, const int64_t *labels, int64_t n, veche_groups *groups,
                        int64_t *n_clusters);

typedef struct {
    const veche_matrix *x;
    const int64_t *labels;
    const veche_metric *metric;
    bool rescale; /* bring extreme magnitudes into a safe range */
} veche_labeled;

typedef struct {
    int64_t k;
    veche_groups groups;
    veche_matrix x; /* row i is the caller's groups.rows[i], as the metric transforms it */
    veche_formula formula;
    double scale; /* the power of two that the rows were multiplied by */
} veche_clusters;

/* Unassigned rows are dropped before anything is checked or estimated, so they may have gaps. */
bool veche_sort_clusters(veche_call *call, veche_labeled input, veche_clusters *clusters);

static inline int64_t veche_cluster_size(const veche_groups *groups, int64_t c) {
    return groups->starts[c + 1] - groups->starts[c];
}

typedef struct {
    /* The point of the rows' bounding box that is nearest to 0. The means are measured from it, so
     * that a far offset costs them no digits. */
    double *origin;
    double *means;   /* k x d */
    double *squares; /* per cluster, the sum of squared distances to its mean */
} veche_moments;

/* Also replaces each of clusters->x's rows by its difference from its cluster's mean. */
bool veche_center_clusters(veche_call *call, veche_clusters *clusters, veche_moments *moments);

#endif
