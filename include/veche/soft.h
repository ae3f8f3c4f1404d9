/* Clusterings in which a row belongs to every cluster in part.
 *
 * Fuzzy c-means and mixtures compare their starts at a tol of 1e-3, and take only the best further.
 *
 * The fits compute in float64. Each can leave a `model`: an array of veche_soft_model_size numbers
 * that veche_soft_predict reads, and that may be copied or stored. Pass NULL to go without.
 */
#ifndef VECHE_SOFT_H
#define VECHE_SOFT_H

#include "cluster.h"

/* `correlated` is true for a mixture with full or tied covariances. */
VECHE_API int64_t veche_soft_model_size(int64_t n_clusters, int64_t cols, bool correlated);

/* Fuzzy c-means with the fuzzifier m > 1. NaN is a gap. The fit stops once no center moves more
 * than tol times the clusters' radius. `n_merged`, which may be NULL, receives the number of
 * centers that ended on top of an earlier one. */
VECHE_API veche_status veche_fuzzy_cmeans(veche_context *context, const veche_matrix *x, double m,
                                          const veche_fit_options *options,
                                          veche_fit_result *result, double *model,
                                          int64_t *n_merged);

/* The rows that move a center of unascertained means: those nearest to it, or all. */
typedef enum { VECHE_MASS_OWN = 0, VECHE_MASS_ALL } veche_mass;

/* Unascertained means, on columns scaled to [0, 1]; tol bounds a center's move on that scale.
 * `feature_weights` has room for x->cols, or is NULL. `n_merged` is as above. */
VECHE_API veche_status veche_unascertained_means(veche_context *context, const veche_matrix *x,
                                                 veche_mass mass, const veche_fit_options *options,
                                                 veche_fit_result *result, double *model,
                                                 double *feature_weights, int64_t *n_merged);

/* With the shape of the covariances, for k components in d columns. */
typedef enum {
    VECHE_COVARIANCE_FULL = 0, /* k x d x d */
    VECHE_COVARIANCE_TIED,     /* d x d */
    VECHE_COVARIANCE_DIAG,     /* k x d; NaN in x is a gap */
    VECHE_COVARIANCE_SPHERICAL /* k; NaN in x is a gap */
} veche_covariance;

/* A zeroed struct holds the defaults. */
typedef struct {
    veche_covariance covariance;
    const double *reg_covar;    /* added to each column's variance; NULL: 1e-6 of its own scale */
    const int64_t *init_labels; /* a partition to start from, in place of centers; or NULL */
    /* To start from in place of those of the starting clusters, shaped as in the result; or NULL.
     * With either, starting centers are the first means as they stand. */
    const double *init_weights, *init_covariances;
} veche_mixture_options;

/* The caller sets the pointers, any of which may be NULL. */
typedef struct {
    double *weights;
    double *covariances;
    bool *collapsed; /* per component: only the regularization keeps it from being flat */
    bool *redundant; /* per column: constant, or a linear function of earlier ones */
    double bic, icl; /* lower is better */
} veche_mixture_result;

/* A Gaussian mixture by EM. The objective is the negative log-likelihood, and tol bounds its change
 * per unit of weight. With max_iter = 0 the result is the start. */
VECHE_API veche_status veche_gaussian_mixture(veche_context *context, const veche_matrix *x,
                                              const veche_mixture_options *mixture_options,
                                              const veche_fit_options *options,
                                              veche_fit_result *result, double *model,
                                              veche_mixture_result *mixture);

/* Places rows by a model of `size` numbers; any output may be NULL. Per row there is one label,
 * one membership for each cluster found, and under a mixture one log density. */
VECHE_API veche_status veche_soft_predict(veche_context *context, const veche_matrix *x,
                                          const double *model, int64_t size, int64_t *labels,
                                          double *memberships, double *log_densities);

#endif
