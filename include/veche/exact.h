/* The provably best partition into a given number of clusters. */
#ifndef VECHE_EXACT_H
#define VECHE_EXACT_H

#include "distance.h"

typedef enum {
    VECHE_EXACT_SQUARES = 0, /* the sum of squared distances to the means */
    VECHE_EXACT_PAIRS,       /* the sum of distances over the pairs that share a cluster */
    VECHE_EXACT_DIAMETER     /* the greatest such distance */
} veche_exact_objective;

typedef enum {
    VECHE_EXACT_AUTO = 0, /* runs if they apply; else branch, then subsets for up to 20 rows */
    VECHE_EXACT_RUNS,     /* the sum of squares of one column; any number of rows */
    VECHE_EXACT_BRANCH,   /* branch and bound; up to 5000 distinct rows */
    VECHE_EXACT_SUBSETS   /* up to 24 distinct rows */
} veche_exact_algorithm;

typedef struct {
    int64_t n_clusters;
    veche_exact_objective objective;
    veche_exact_algorithm algorithm;
    const veche_metric *metric; /* NULL: Euclidean, the only one for the sum of squares */
    double budget; /* for branch and bound, in operations of about a nanosecond; may be INFINITY */
} veche_exact_options;

VECHE_API veche_exact_options veche_default_exact_options(int64_t n_clusters);

typedef struct {
    int64_t n_clusters; /* fewer than asked for only if there are fewer distinct rows */
    double objective;
    double lower_bound; /* no partition does better; the objective itself if optimal */
    bool optimal;       /* false if the budget ran out first */
} veche_exact_result;

/* Writes a label per row, numbered by first appearance. For the sum of squares, `centers` (or NULL)
 * gets the means: n_clusters x cols, in x's dtype. Place new rows with veche_nearest_center on
 * those, or under another objective by the nearest row fitted (veche_nearest). */
VECHE_API veche_status veche_exact(veche_context *context, const veche_matrix *x,
                                   const veche_exact_options *options, int64_t *labels,
                                   void *centers, veche_exact_result *result);

#endif
