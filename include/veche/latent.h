/* Latent classes: a mixture over numbers and categories together.
 *
 * Within a class the numbers are Gaussian, and the categories are independent of them and of each
 * other. A class's covariance is drawn toward the pooled one as hard as x->cols rows would draw it,
 * and its shares of the levels toward the overall ones as hard as one row would.
 */
#ifndef VECHE_LATENT_H
#define VECHE_LATENT_H

#include "core.h"

typedef struct {
    const int32_t *codes; /* rows x n_columns; a negative code is a gap */
    int64_t n_columns;
    const int64_t *n_levels; /* per column */
} veche_categories;

typedef struct {
    int64_t n_clusters;
    bool tied;            /* one covariance for all classes */
    const double *floors; /* per column of x: added to each variance, and above 0 */
    /* n_starts x rows labels, of which -1 is left out. Each start gets a few steps of EM, and the
     * likeliest goes on. */
    const int64_t *starts;
    int64_t n_starts;
    const double *priors; /* rows x n_clusters, in place of the classes' weights; or NULL */
    int64_t max_iter;
    double tol; /* on the change in log-likelihood per row */
} veche_latent_options;

/* The caller sets all the pointers; level_shares may be NULL without categories. */
typedef struct {
    int64_t *labels;
    double *means;        /* n_clusters x cols */
    double *covariances;  /* n_clusters x cols x cols, floors included */
    double *level_shares; /* n_clusters x the levels of all columns in turn */
    double log_likelihood;
    double entropy; /* of the posteriors, summed over the rows */
} veche_latent_result;

/* The columns of x should be standardized, and there must be one: zeros will do. */
VECHE_API veche_status veche_latent_classes(veche_context *context, const veche_matrix *x,
                                            const veche_categories *categories,
                                            const veche_latent_options *options,
                                            veche_latent_result *result);

#endif
