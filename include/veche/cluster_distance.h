/* Distances from rows to clusters, and between clusters, in linear memory besides the result.
 *
 * `labels` has an entry per row of x: -1 to leave the row out, or else a number below n_clusters.
 * Every cluster needs a row.
 */
#ifndef VECHE_CLUSTER_DISTANCE_H
#define VECHE_CLUSTER_DISTANCE_H

#include "distance.h"

/* The linkages that depend on the two sets of rows alone, and not on how they were merged. */
typedef enum {
    VECHE_BETWEEN_SINGLE = 0, /* the least distance across */
    VECHE_BETWEEN_COMPLETE,   /* the greatest */
    VECHE_BETWEEN_AVERAGE,    /* the mean */
    VECHE_BETWEEN_WITHIN,     /* the mean over all the pairs of the union */
    VECHE_BETWEEN_CENTROID,   /* between the means; this and the next are Euclidean only */
    VECHE_BETWEEN_WARD        /* the root of twice the growth in the sum of squares */
} veche_between;

/* The mean squared Euclidean distance from each query to the rows of each cluster.
 * `out` is queries->rows x n_clusters. */
VECHE_API veche_status veche_to_clusters(veche_context *context, const veche_matrix *queries,
                                         const veche_matrix *x, const int64_t *labels,
                                         int64_t n_clusters, double *out);

/* `out` is n_clusters x n_clusters, symmetric, with zeros on its diagonal. */
VECHE_API veche_status veche_between_clusters(veche_context *context, const veche_matrix *x,
                                              const veche_metric *metric, const int64_t *labels,
                                              int64_t n_clusters, veche_between method,
                                              double *out);

#endif
