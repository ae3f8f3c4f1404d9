/* veche_mixture_1d: chooses the fit, and returns its components in the variable's own units. */
#include <inttypes.h>
#include <math.h>

#include "cluster/soft/mixture.h"
#include "committee/mixture_1d/fits.h"
#include "core/labels.h"
#include "core/matrix.h"
#include "core/memory.h"
#include "core/sort.h"

enum { EM_STARTS = 3, EM_STEPS = 2000 };

static const double EM_TOL = 1e-6;

veche_mixture_1d_options veche_default_mixture_1d_options(void) {
    return (veche_mixture_1d_options){.density.kind = VECHE_DENSITY_GAUSSIAN};
}

static bool check_options(veche_call *call, const veche_mixture_1d_options *options) {
    const veche_density_kind kind = options->density.kind;
    if (options->method < VECHE_MIXTURE_1D_AUTO || options->method > VECHE_MIXTURE_1D_POLYNOMIAL)
        return veche_invalid(call, "method is %d, which is unknown", options->method);
    if (options->method == VECHE_MIXTURE_1D_EM && kind != VECHE_DENSITY_GAUSSIAN)
        return veche_invalid(call, "method em fits only Gaussian components; use genetic");
    if (options->method == VECHE_MIXTURE_1D_POLYNOMIAL && kind != VECHE_DENSITY_UNIFORM)
        return veche_invalid(call, "method polynomial fits only uniform components; use genetic");
    if (options->max_iter < 0)
        return veche_invalid(call, "max_iter is %" PRId64 "; it cannot be negative",
                             options->max_iter);
    if (!(options->prior >= 0) || isinf(options->prior))
        return veche_invalid(call, "prior is %g; it must be finite and at least 0", options->prior);
    return veche_check_density(call, &options->density);
}

/* That of rounding to the median gap between values. A component narrower than that describes one
 * value or a chance clump, and not a group. */
static double least_variance(const veche_sample *sample, double *gaps) {
    const int64_t n_gaps = sample->n_distinct - 1;
    for (int64_t i = 0; i < n_gaps; i++)
        gaps[i] = sample->values[i + 1] - sample->values[i];
    const double gap = n_gaps > 0 ? veche_select(gaps, n_gaps, (n_gaps - 1) / 2) : sample->step;
    return gap * gap / 12;
}

/* EM sees each distinct value once, with its count as its weight. */
static bool fit_by_em(veche_call *call, const veche_sample *sample,
                      const veche_mixture_1d_options *options, veche_mixture_1d_result *mixture) {
    const int64_t m = sample->n_distinct, k = mixture->n_components;
    double *counts = veche_alloc(call, m, sizeof *counts);
    double *means = veche_alloc(call, 2 * k, sizeof *means);
    veche_fit_result result = {.labels = veche_alloc(call, m, sizeof(int64_t)), .centers = means};
    if (!result.labels)
        return false;
    const double floor = least_variance(sample, counts);
    for (int64_t i = 0; i < m; i++)
        counts[i] = sample->below[i + 1] - sample->below[i];
    const veche_matrix column = {sample->values, m, 1, VECHE_FLOAT64};
    const veche_mixture_options diagonal = {.covariance = VECHE_COVARIANCE_DIAG,
                                            .reg_covar = &floor};
    const veche_fit_options fit = {.n_clusters = k,
                                   .n_init = EM_STARTS,
                                   .max_iter = options->max_iter > 0 ? options->max_iter : EM_STEPS,
                                   .tol = EM_TOL,
                                   .sample_weight = counts,
                                   .seed = options->seed};
    veche_mixture_result fitted = {.weights = mixture->weights, .covariances = means + k};
    if (!veche_fit_mixture(call, &column, &diagonal, &fit, &result, NULL, &fitted))
        return false;
    for (int64_t c = 0; c < result.n_clusters; c++) {
        mixture->parameters[2 * c] = means[c];
        mixture->parameters[2 * c + 1] = sqrt(fitted.covariances[c]);
    }
    mixture->n_components = result.n_clusters;
    mixture->n_iter = result.n_iter;
    mixture->converged = result.converged;
    return true;
}

static bool fit_components(veche_call *call, const veche_sample *sample,
                           const veche_mixture_1d_options *options,
                           veche_mixture_1d_result *mixture) {
    const veche_density_kind kind = options->density.kind;
    if (options->method == VECHE_MIXTURE_1D_GENETIC || kind == VECHE_DENSITY_CUSTOM)
        return veche_fit_genetic(call, sample, options, mixture);
    if (kind == VECHE_DENSITY_GAUSSIAN)
        return fit_by_em(call, sample, options, mixture);
    return veche_fit_uniforms(call, sample, mixture) &&
           (mixture->converged || veche_fit_genetic(call, sample, options, mixture));
}

static void unscale_gaussians(const veche_sample *sample, const veche_mixture_1d_result *mixture) {
    for (int64_t c = 0; c < mixture->n_components; c++) {
        double *parameters = mixture->parameters + 2 * c;
        parameters[0] = veche_sample_unscale(sample, parameters[0]);
        parameters[1] *= 2;
        parameters[1] *= sample->half_range;
    }
}

/* An interval fitted to a histogram may miss a few values, which would then be impossible. */
static void unscale_uniforms(const veche_sample *sample, const double *x, int64_t n,
                             const veche_mixture_1d_result *mixture) {
    for (int64_t c = 0; c < mixture->n_components; c++) {
        double *ends = mixture->parameters + 2 * c;
        const double center = ends[0], half_width = ends[1];
        ends[0] = veche_sample_unscale(sample, center - half_width);
        ends[1] =
            fmax(veche_sample_unscale(sample, center + half_width), nextafter(ends[0], INFINITY));
    }
    for (int64_t i = 0; i < n; i++) {
        double *ends = mixture->parameters + 2 * veche_nearest_interval(mixture, x[i]);
        ends[0] = x[i] < ends[0] ? x[i] : ends[0];
        ends[1] = x[i] > ends[1] ? x[i] : ends[1];
    }
}

static bool fit(veche_call *call, const double *x, int64_t n, int64_t n_components,
                const veche_mixture_1d_options *options, int64_t *labels,
                veche_mixture_1d_result *result) {
    const veche_density *density = &options->density;
    veche_sample sample;
    if (!veche_sort_sample(call, x, n, &sample))
        return false;
    *result = (veche_mixture_1d_result){.weights = result->weights,
                                        .parameters = result->parameters,
                                        .n_components = veche_min(n_components, sample.n_distinct)};
    veche_stage(call, 0, 0.9);
    if (!fit_components(call, &sample, options, result))
        return false;
    if (density->kind == VECHE_DENSITY_GAUSSIAN)
        unscale_gaussians(&sample, result);
    if (density->kind == VECHE_DENSITY_UNIFORM)
        unscale_uniforms(&sample, x, n, result);

    veche_stage(call, 0.9, 1);
    const int64_t k = result->n_components;
    int64_t *new_number = veche_alloc(call, k, sizeof *new_number);
    if (!new_number ||
        !veche_place_values(call, x, n, density, result, labels, NULL, &result->objective))
        return false;
    veche_renumber_all(labels, n, k, new_number);
    return veche_move_rows(call, result->weights, k, 1, new_number) &&
           veche_move_rows(call, result->parameters, k, veche_parameter_count(density), new_number);
}

veche_status veche_mixture_1d(veche_context *context, const double *x, int64_t n,
                              int64_t n_components, const veche_mixture_1d_options *options,
                              int64_t *labels, veche_mixture_1d_result *result) {
    veche_call call = veche_begin(context);
    const veche_matrix column = {x, n, 1, VECHE_FLOAT64};
    const veche_mixture_1d_options chosen = options ? *options : veche_default_mixture_1d_options();
    if (veche_check_matrix(&call, &column, "x", VECHE_ALLOW_GAPS, NULL) &&
        veche_check_n_clusters(&call, n_components, n) && check_options(&call, &chosen) &&
        veche_check_pointer(&call, labels, "labels") &&
        veche_check_pointer(&call, result, "result") &&
        veche_check_pointer(&call, result->weights, "weights") &&
        veche_check_pointer(&call, result->parameters, "parameters"))
        fit(&call, x, n, n_components, &chosen, labels, result);
    return veche_end(&call);
}
