/* Mixtures of one variable, from which a committee gets one member per feature. */
#ifndef VECHE_MIXTURE_1D_H
#define VECHE_MIXTURE_1D_H

#include "core.h"

typedef enum {
    VECHE_DENSITY_GAUSSIAN = 0, /* parameters: mean, standard deviation */
    VECHE_DENSITY_UNIFORM,      /* parameters: lower end, upper end */
    VECHE_DENSITY_CUSTOM
} veche_density_kind;

/* Given n_components x n_parameters parameters, writes the n_components x n densities at x.
 * It runs on the calling thread, and a non-zero return cancels the call. */
typedef int (*veche_density_fn)(void *data, const double *parameters, int64_t n_components,
                                const double *x, int64_t n, double *densities);

/* The family of the components. Only a custom one needs more than its kind. */
typedef struct {
    veche_density_kind kind;
    int64_t n_parameters;
    const double *bounds; /* n_parameters x 2: the least and greatest value to try */
    veche_density_fn evaluate;
    void *data;
} veche_density;

typedef enum {
    VECHE_MIXTURE_1D_AUTO = 0,  /* EM for Gaussians, polynomial for uniforms, else genetic */
    VECHE_MIXTURE_1D_EM,        /* Gaussian components only */
    VECHE_MIXTURE_1D_GENETIC,   /* any density */
    VECHE_MIXTURE_1D_POLYNOMIAL /* uniform components only */
} veche_mixture_1d_method;

typedef struct {
    veche_density density;
    veche_mixture_1d_method method;
    int64_t max_iter; /* steps of EM, or generations; 0 chooses */
    /* Draws a genetic fit toward equal weights and widths, about as hard as prior / 2 rows in each
     * component would. */
    double prior;
    uint64_t seed;
} veche_mixture_1d_options;

/* Gaussian components, by EM. */
VECHE_API veche_mixture_1d_options veche_default_mixture_1d_options(void);

/* The caller sets the two pointers, with room for the components asked for. */
typedef struct {
    double *weights;
    double *parameters;   /* a row per component */
    int64_t n_components; /* fewer than were asked for if x has fewer distinct values */
    double objective;     /* the negative log-likelihood */
    int64_t n_iter;
    bool converged;
    bool identified; /* the polynomial method found just one mixture that fits */
} veche_mixture_1d_result;

/* Fits n values, of which NaN are left out, and labels them as veche_mixture_1d_predict does.
 * Components are numbered by first appearance, and those that win no value come last. Where the
 * polynomial method cannot pair the jumps of the density, the genetic algorithm stands in. */
VECHE_API veche_status veche_mixture_1d(veche_context *context, const double *x, int64_t n,
                                        int64_t n_components,
                                        const veche_mixture_1d_options *options, int64_t *labels,
                                        veche_mixture_1d_result *result);

/* Writes each value's likeliest component, and its n_components posterior probabilities; either
 * output may be NULL. A value outside all uniform components joins the nearest. A gap, or a value
 * where a custom mixture has no density, gets the label -1 and the weights as its posteriors. */
VECHE_API veche_status veche_mixture_1d_predict(veche_context *context, const double *x, int64_t n,
                                                const veche_density *density,
                                                const veche_mixture_1d_result *mixture,
                                                int64_t *labels, double *memberships);

#endif
