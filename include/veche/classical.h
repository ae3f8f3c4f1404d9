/* Classical clustering methods of the Russian and French schools.
 *
 * Each writes one label per row, numbered by first appearance unless the caller chose the start. It
 * finds fewer clusters than were asked for if there are fewer distinct rows. A NULL metric is
 * Euclidean. Unless a method says otherwise, a new row takes the label of the nearest row fitted,
 * which veche_nearest finds.
 */
#ifndef VECHE_CLASSICAL_H
#define VECHE_CLASSICAL_H

#include "cluster.h"

/* FOREL: balls of one radius drift to the means of the free rows, and take them in turn. Give a
 * count, a radius or neither; with neither, the count is the one that the most radii agree on. */
typedef struct {
    int64_t n_clusters; /* 0: not given */
    double radius;      /* negative: not given */
    int64_t n_init;     /* random orders tried at each radius */
    uint64_t seed;
} veche_forel_options;

typedef struct {
    int64_t n_clusters; /* the nearest to the count that any pass gave */
    double objective;   /* the sum of the distances from rows to their centers */
    double radius;
} veche_forel_result;

VECHE_API veche_forel_options veche_default_forel_options(int64_t n_clusters);

/* `centers` may be NULL. The count is not known ahead, so it needs the size and dtype of x. */
VECHE_API veche_status veche_forel(veche_context *context, const veche_matrix *x,
                                   const veche_forel_options *options, int64_t *labels,
                                   void *centers, veche_forel_result *result);

/* KRAB: cuts of the minimum spanning tree. */
typedef struct {
    int64_t n_clusters;
    bool lambda; /* the criterion of lambda-KRAB, or the plain one */
    const veche_metric *metric;
} veche_krab_options;

typedef struct {
    int64_t n_clusters;
    double objective; /* minus the logarithm of the criterion */
} veche_krab_result;

VECHE_API veche_krab_options veche_default_krab_options(int64_t n_clusters);

VECHE_API veche_status veche_krab(veche_context *context, const veche_matrix *x,
                                  const veche_krab_options *options, int64_t *labels,
                                  veche_krab_result *result);

/* Balls, centered on rows, that cover every row with a locally least sum of squared radii. */
typedef struct {
    int64_t n_clusters;
    int64_t n_init;
    int64_t sample_size; /* rows that the search works on; at least 4 per ball are taken */
    const veche_metric *metric;
    uint64_t seed;
} veche_cover_options;

/* The caller's arrays for the local optimum of every start. */
typedef struct {
    int64_t *labels;  /* n_init x rows: the ball with the least ratio of distance to radius */
    int64_t *centers; /* n_init x n_clusters row numbers */
    double *radii;    /* n_init x n_clusters */
} veche_covers;

typedef struct {
    int64_t n_clusters; /* the balls of each start */
    int64_t best;       /* the start with the least sum */
} veche_cover_result;

VECHE_API veche_cover_options veche_default_cover_options(int64_t n_clusters);

VECHE_API veche_status veche_ball_cover(veche_context *context, const veche_matrix *x,
                                        const veche_cover_options *options, veche_covers covers,
                                        veche_cover_result *result);

/* Labels new rows in the same way. The centers have x's dtype, and a radius each. */
VECHE_API veche_status veche_ball_predict(veche_context *context, const veche_matrix *x,
                                          const veche_matrix *centers, const double *radii,
                                          const veche_metric *metric, int64_t *labels);

/* The next three are Euclidean, and take no sample_weight. */

/* Each row in turn moves its nearest etalon, a running mean; then each takes the label of the
 * nearest. Without init, the etalons are the first distinct rows or, if `spread`, are chosen by
 * k-means++. The objective is the sum of squared distances to them. Place new rows with
 * veche_nearest_center. */
VECHE_API veche_status veche_k_etalons(veche_context *context, const veche_matrix *x, bool spread,
                                       const veche_fit_options *options, veche_fit_result *result);

/* Clusters start as the rows nearest to init or, without it, to the centers of veche_kmeans under
 * these options. Each step attaches the free row with the least mean squared distance to some
 * cluster. The objective is the sum of squares. */
VECHE_API veche_status veche_sequential(veche_context *context, const veche_matrix *x,
                                        const veche_fit_options *options, veche_fit_result *result);

/* Diday's dynamic clusters, each of which is represented by its n_typical most typical rows. The
 * objective is the sum of each row's mean distance to those of its cluster. `kernels` gets
 * n_clusters x n_typical row numbers, the most typical first, with -1 where a cluster had too few.
 * The centers are the first of them. (With means for kernels, the method is veche_kmeans.) */
VECHE_API veche_status veche_dynamic(veche_context *context, const veche_matrix *x,
                                     int64_t n_typical, const veche_fit_options *options,
                                     veche_fit_result *result, int64_t *kernels);

/* Labels new rows in the same way. `typical` holds the rows of one kernel after another, and
 * `clusters` the label of each. A tie goes to the earlier kernel, so list them by rising
 * result->starts. */
VECHE_API veche_status veche_dynamic_predict(veche_context *context, const veche_matrix *x,
                                             const veche_matrix *typical, const int64_t *clusters,
                                             int64_t *labels);

/* Dynamic clusters with a Gaussian for each kernel. The objective is the sum of each row's negative
 * log density in its cluster. `model` is NULL, or room for veche_soft_model_size(n_clusters, cols,
 * true) numbers that veche_soft_predict reads. */
VECHE_API veche_status veche_dynamic_gaussians(veche_context *context, const veche_matrix *x,
                                               const veche_fit_options *options,
                                               veche_fit_result *result, double *model);

/* Mutual absorption: links two rows if each is among the other's nearest. Equal rows count once. */
typedef struct {
    int64_t n_clusters;  /* 0: as many as there are connected components */
    int64_t n_neighbors; /* with a count, the most to try; 0: the root of the rows, up to 30 */
    const veche_metric *metric;
} veche_absorption_options;

typedef struct {
    int64_t n_clusters, n_neighbors;
} veche_absorption_result;

VECHE_API veche_absorption_options veche_default_absorption_options(int64_t n_clusters);

VECHE_API veche_status veche_mutual_absorption(veche_context *context, const veche_matrix *x,
                                               const veche_absorption_options *options,
                                               int64_t *labels, veche_absorption_result *result);

#endif
