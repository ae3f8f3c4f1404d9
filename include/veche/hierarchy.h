/* Hierarchies of n objects, as SciPy's linkage matrix: n - 1 rows of four numbers.
 *
 * Row s joins the clusters linkage[s][0] < linkage[s][1] at the height linkage[s][2], and makes
 * cluster n + s, which holds linkage[s][3] objects. Clusters below n are the objects themselves.
 * Everything is computed in float64, whatever the input's dtype.
 */
#ifndef VECHE_HIERARCHY_H
#define VECHE_HIERARCHY_H

#include "distance.h"

/* Centroid, median and Ward take distances to be Euclidean, and refuse rows under other metrics. */
typedef enum {
    VECHE_LINKAGE_SINGLE = 0,
    VECHE_LINKAGE_COMPLETE,
    VECHE_LINKAGE_AVERAGE,
    VECHE_LINKAGE_WEIGHTED,
    VECHE_LINKAGE_CENTROID,
    VECHE_LINKAGE_MEDIAN,
    VECHE_LINKAGE_WARD,
    VECHE_LINKAGE_FLEXIBLE,
    VECHE_LINKAGE_WITHIN /* the mean distance over all pairs of the union */
} veche_linkage_method;

typedef struct {
    veche_linkage_method method;
    double beta; /* flexible: at least -1 and below 1 */
    /* NULL, or a weight above 0 per object; at least 1 for flexible and within. An object of weight
     * w stands for w copies that have merged already. */
    const double *sample_weight;
} veche_linkage_options;

VECHE_API veche_linkage_options veche_default_linkage_options(veche_linkage_method method);

/* Merges the closest two clusters until one is left. NULL options mean single linkage. */
VECHE_API veche_status veche_linkage(veche_context *context, const veche_objects *objects,
                                     const veche_linkage_options *options, double *linkage);

/* DIANA: splits every cluster by a splinter group. Heights are diameters. */
VECHE_API veche_status veche_divisive(veche_context *context, const veche_objects *objects,
                                      double *linkage);

/* Genie: single linkage, except that while the Gini index of the cluster sizes is above the
 * threshold (0 to 1; 0.3 is usual), a merge must involve a smallest cluster. Heights can fall. */
VECHE_API veche_status veche_genie(veche_context *context, const veche_objects *objects,
                                   double gini_threshold, double *linkage);

/* Swaps children in place, so that the distances between successive leaves have the least sum. */
VECHE_API veche_status veche_order_leaves(veche_context *context, const veche_objects *objects,
                                          double *linkage);

/* Fails unless the matrix is a tree over n objects, with true sizes and finite heights of at least
 * 0. Every function that reads a linkage matrix does this first. */
VECHE_API veche_status veche_check_linkage(veche_context *context, const double *linkage,
                                           int64_t n);

/* Undoes the last n_clusters - 1 merges. The n labels are numbered by first appearance. */
VECHE_API veche_status veche_cut(veche_context *context, const double *linkage, int64_t n,
                                 int64_t n_clusters, int64_t *labels);

/* The largest clusters within which no merge is higher than `height`. */
VECHE_API veche_status veche_cut_at_height(veche_context *context, const double *linkage, int64_t n,
                                           double height, int64_t *labels);

#endif
