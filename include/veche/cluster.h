/* What the fits that look for k centers share, and k-means. */
#ifndef VECHE_CLUSTER_H
#define VECHE_CLUSTER_H

#include "blocks.h"
#include "distance.h"

typedef struct {
    int64_t n_clusters;
    const double *init; /* n_clusters x cols starting centers, or NULL to have them chosen */
    int64_t n_init;     /* starts to try, keeping the least objective; one if init is given */
    int64_t max_iter;
    double tol;                  /* each method says what it bounds; 0 stops only at no change */
    const double *sample_weight; /* one per row, or NULL; a row of weight 0 is only labeled */
    uint64_t seed;
    /* NULL, or the whole table, for Euclidean veche_kmeans, veche_fuzzy_cmeans and
     * veche_gaussian_mixture. Their x is then a sample of its rows, from which the starts are
     * chosen. The weights and labels are the sample's, and all other results are the whole table's.
     */
    const veche_blocks *blocks;
} veche_fit_options;

/* One start, 300 steps and a tolerance of 1e-4. */
VECHE_API veche_fit_options veche_default_fit_options(int64_t n_clusters);

/* The caller sets the pointers, and the fit sets the rest. Clusters are numbered by first
 * appearance, or in the order of the starting centers if those were given. */
typedef struct {
    int64_t *labels; /* one per row; -1 for a row with nothing but gaps */
    void *centers;   /* room for options.n_clusters x cols, in the rows' dtype; may be NULL */
    /* Room for options.n_clusters, or NULL. The start that each cluster grew from. A row that is
     * equally near to several centers belongs to the one with the least start. */
    int64_t *starts;
    int64_t n_clusters; /* found: fewer than were asked for if the distinct rows are fewer */
    double objective;   /* of these labels and centers; lower is better */
    int64_t n_iter;
    bool converged;
    int64_t *sizes; /* with blocks: room for options.n_clusters counts of rows, or NULL */
} veche_fit_result;

/* Lloyd's algorithm. The metric says what is minimized:
 *   VECHE_EUCLIDEAN or VECHE_SQEUCLIDEAN  squared distances to means;
 *   VECHE_COSINE                          cosine distances to mean directions, of unit length;
 *   VECHE_CITYBLOCK                       absolute differences from medians.
 * NaN is a gap, which adds nothing to a distance or a center; cosine refuses gaps. The fit stops
 * once the squared moves of the centers add up to at most tol times the variance of a column within
 * the clusters. */
VECHE_API veche_status veche_kmeans(veche_context *context, const veche_matrix *x,
                                    veche_metric_kind metric, const veche_fit_options *options,
                                    veche_fit_result *result);

/* Labels each row with its nearest center, by the arithmetic of veche_kmeans. For cosine, the
 * centers must have unit length. A tie goes to the center with the least of `starts`, or if that is
 * NULL, to the first. */
VECHE_API veche_status veche_nearest_center(veche_context *context, const veche_matrix *x,
                                            veche_metric_kind metric, const veche_matrix *centers,
                                            const int64_t *starts, int64_t *labels);

#endif
