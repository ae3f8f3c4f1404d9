/* Indices that judge a clustering. They are computed in float64, in linear memory.
 *
 * A label is a number from 0 to n - 1, for n rows; numbers may be skipped. Rows labeled -1 are
 * unassigned, and are left out. An index that the input leaves undefined, as most are for a single
 * cluster, fails with VECHE_INVALID_INPUT and the reason.
 */
#ifndef VECHE_VALIDITY_H
#define VECHE_VALIDITY_H

#include "distance.h"

/* Indices of the distances between rows. Higher is better. */

/* Each row's silhouette width: 0 for a row alone in its cluster, and NaN for an unassigned one.
 * `rows` lists the n_rows to be scored, against all of x; if it is NULL, they are all scored. */
VECHE_API veche_status veche_silhouette_samples(veche_context *context, const veche_matrix *x,
                                                const veche_metric *metric, const int64_t *labels,
                                                const int64_t *rows, int64_t n_rows,
                                                double *widths);

/* The same from a square matrix of distances or, with `rows`, from just those lines of it. */
VECHE_API veche_status veche_silhouette_precomputed(veche_context *context,
                                                    const veche_matrix *distances,
                                                    const int64_t *labels, const int64_t *rows,
                                                    double *widths);

/* The least distance between two clusters, over the greatest distance within one. */
VECHE_API veche_status veche_dunn(veche_context *context, const veche_matrix *x,
                                  const veche_metric *metric, const int64_t *labels, double *score);

/* The greatest distance within a cluster, and the least between two, of those seen so far. */
typedef struct {
    double diameter, separation;
} veche_dunn_extremes;

/* The same from a square matrix of distances; `rows` and `seen` may then be NULL. To take it a few
 * lines at a time, list them in `rows` and pass every call the same `seen`, at first {0, INFINITY}.
 */
VECHE_API veche_status veche_dunn_precomputed(veche_context *context, const veche_matrix *distances,
                                              const int64_t *labels, const int64_t *rows,
                                              veche_dunn_extremes *seen, double *score);

/* Indices of the scatter about the clusters' means: W within the clusters, and T in all. Higher is
 * better for the first, and lower for the rest. */
typedef enum {
    VECHE_CALINSKI_HARABASZ = 0,
    VECHE_DAVIES_BOULDIN,
    VECHE_SCATTER_TRACE,                /* tr W, the sum of squares */
    VECHE_SCATTER_DETERMINANT,          /* det W */
    VECHE_SCATTER_INVARIANT_TRACE,      /* tr (T^-1 W) */
    VECHE_SCATTER_INVARIANT_DETERMINANT /* det W / det T, Wilks's lambda */
} veche_scatter_index;

VECHE_API veche_status veche_scatter(veche_context *context, const veche_matrix *x,
                                     const int64_t *labels, veche_scatter_index index,
                                     double *score);

/* Indices of a fuzzy partition. Higher is better for the silhouette, and lower for the rest. */
typedef struct {
    double xie_beni, kwon, tang_sun_sun, silhouette;
} veche_fuzzy_scores;

typedef struct {
    const double *memberships; /* rows x centers; NULL: those of fuzzy c-means at `fit_m` */
    double fit_m;              /* 2 */
    double m;                  /* 2: the power of the memberships in the sum of squares */
    double alpha;              /* 1: the power of the silhouette's row weights */
} veche_fuzzy_score_options;

VECHE_API veche_fuzzy_score_options veche_default_fuzzy_score_options(void);

/* `options` may be NULL. */
VECHE_API veche_status veche_score_fuzzy(veche_context *context, const veche_matrix *x,
                                         const veche_matrix *centers,
                                         const veche_fuzzy_score_options *options,
                                         veche_fuzzy_scores *scores);

/* Agreement between two labelings of n rows. Higher is better, and equal partitions score 1. */

/* Hubert and Arabie's index, which is 0 on average for unrelated labelings. */
VECHE_API veche_status veche_adjusted_rand(veche_context *context, const int64_t *a,
                                           const int64_t *b, int64_t n, double *score);

/* The mutual information over the arithmetic mean of the two entropies. */
VECHE_API veche_status veche_normalized_mutual_info(veche_context *context, const int64_t *a,
                                                    const int64_t *b, int64_t n, double *score);

/* The share of rows that agree under the best one-to-one matching of the clusters. */
VECHE_API veche_status veche_matched_accuracy(veche_context *context, const int64_t *a,
                                              const int64_t *b, int64_t n, double *score);

#endif
