/* The parts of veche_mixture_1d. Each fit fills the weights and parameters of
 * mixture->n_components components. Those of a Gaussian or a uniform are its center and its
 * standard deviation or half width, on the sample's scale. */
#ifndef VECHE_COMMITTEE_MIXTURE_1D_FITS_H
#define VECHE_COMMITTEE_MIXTURE_1D_FITS_H

#include "committee/mixture_1d/sample.h"
#include "core/cpu.h"
#include "veche/mixture_1d.h"

bool veche_fit_genetic(veche_call *call, const veche_sample *sample,
                       const veche_mixture_1d_options *options, veche_mixture_1d_result *mixture);

/* Leaves mixture->converged false, and the components unset, if the jumps cannot be paired. */
bool veche_fit_uniforms(veche_call *call, const veche_sample *sample,
                        veche_mixture_1d_result *mixture);

static inline int64_t veche_parameter_count(const veche_density *density) {
    return density->kind == VECHE_DENSITY_CUSTOM ? density->n_parameters : 2;
}

bool veche_check_density(veche_call *call, const veche_density *density);

/* The uniform component, given by its two ends, that lies nearest to x. */
int64_t veche_nearest_interval(const veche_mixture_1d_result *mixture, double x);

/* veche_mixture_1d_predict, which also gives the negative log-likelihood. */
bool veche_place_values(veche_call *call, const double *x, int64_t n, const veche_density *density,
                        const veche_mixture_1d_result *mixture, int64_t *labels,
                        double *memberships, double *objective);

/* Calls a custom density, and fails if it cancels or gives a value that no density can have. */
bool veche_evaluate_density(veche_call *call, const veche_density *density,
                            const double *parameters, int64_t n_components, const double *x,
                            int64_t n, double *densities);

enum { VECHE_EDGE_PADDING = 8 };

typedef struct {
    /* The distribution function of a Gaussian or uniform mixture, to within 1e-7. Both arrays
     * are padded to a multiple of VECHE_EDGE_PADDING. */
    void (*distribution)(veche_density_kind kind, const double *weights, const double *parameters,
                         int64_t n_components, const double *edges, int64_t n_edges,
                         double *shares);
} veche_genetic_kernels;

VECHE_DECLARE_FLOAT64_KERNELS(genetic)

#endif
