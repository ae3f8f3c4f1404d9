/* The parts of a Gaussian mixture's fit. */
#ifndef VECHE_CLUSTER_SOFT_MIXTURE_H
#define VECHE_CLUSTER_SOFT_MIXTURE_H

#include "cluster/soft/soft.h"

/* Per column, in the units of z. */
typedef struct {
    double *variances; /* of all the rows */
    double *floors;    /* added to each component's variance */
} veche_mixture_columns;

/* Sets the rows' offsets and factors, so that each column has its own scale or, for a spherical
 * mixture, all have one. */
bool veche_scale_for_mixture(veche_call *call, const veche_mixture_options *options,
                             veche_rows *rows, veche_mixture_columns *columns);

typedef struct {
    veche_soft soft;
    veche_covariance covariance;
    veche_mixture_columns columns;
    const double *init_weights, *init_covariances; /* as in veche_mixture_options */
    double last_objective;
    double *origin, *scatter; /* if tied: a point, and the rows' d x d scatter about it */
} veche_mixture_fit;

/* A component's record is its mean, its weight, and its variances or the lower triangle of its
 * covariance, before the floors are added. */
static inline double *veche_component_weight(const veche_mixture_fit *fit, int64_t c) {
    return veche_soft_record(&fit->soft, c) + fit->soft.fit.rows.cols;
}

static inline double *veche_component_spread(const veche_mixture_fit *fit, int64_t c) {
    return veche_component_weight(fit, c) + 1;
}

/* The `start` of the alternating loop, for a veche_mixture_fit. */
bool veche_start_mixture(veche_call *call, void *state);

/* The `gather` of the loop, for a tied mixture. */
bool veche_sweep_tied(veche_call *call, void *state, double *statistics);

/* Sets each record's weight and spread from the moments about its mean. */
void veche_estimate_spreads(const veche_mixture_fit *fit, const double *statistics);

/* The weighted mean of the components' covariances. `pooled` may be the first of them. */
void veche_pool_covariances(const veche_mixture_fit *fit, double *pooled);

/* Builds the model from the records. */
bool veche_install_components(veche_call *call, const veche_mixture_fit *fit);

/* How far rounding can move the log-likelihood of a row: far, if a covariance is nearly singular.
 */
double veche_likelihood_noise(const veche_mixture_fit *fit);

/* Needs the model in the units of z. `collapsed` follows the order of the records. */
bool veche_find_flat(veche_call *call, const veche_mixture_fit *fit, bool *collapsed,
                     bool *redundant);

/* With the floors, in the caller's units and in the shape of the covariance type. */
void veche_write_covariances(const veche_mixture_fit *fit, double *covariances);

/* The reverse, into the records. Fails unless the covariances are finite and positive definite. */
bool veche_read_covariances(veche_call *call, const veche_mixture_fit *fit,
                            const double *covariances);

/* veche_gaussian_mixture, within another call. */
bool veche_fit_mixture(veche_call *call, const veche_matrix *x,
                       const veche_mixture_options *mixture_options,
                       const veche_fit_options *options, veche_fit_result *result, double *model,
                       veche_mixture_result *mixture);

#endif
