/* Dynamic clusters with Gaussian kernels: a mixture's EM, but with equal weights and with each row
 * wholly in its likeliest component. A step takes O(n k d^2) time.
 */
#include <math.h>

#include "classical/rows.h"
#include "cluster/soft/mixture.h"
#include "core/memory.h"
#include "veche/classical.h"

static const double LEAST_GAIN = 1e-12; /* per row; anything less is rounding */

static bool install_equally(veche_call *call, const veche_mixture_fit *fit) {
    for (int64_t c = 0; c < fit->soft.fit.k; c++)
        *veche_component_weight(fit, c) = 1 / (double)fit->soft.fit.k;
    return veche_install_components(call, fit);
}

static bool start(veche_call *call, void *state) {
    return veche_start_mixture(call, state) && install_equally(call, state);
}

static bool update(veche_call *call, void *state, const double *statistics, double *change) {
    veche_mixture_fit *fit = state;
    const veche_soft *soft = &fit->soft;
    const veche_rows *rows = &soft->fit.rows;
    const double gain = (fit->last_objective - statistics[0]) / rows->total_weight;
    fit->last_objective = statistics[0];
    *change = gain > LEAST_GAIN ? gain : 0;
    if (*change == 0)
        return true;
    veche_estimate_spreads(fit, statistics);
    for (int64_t c = 0; c < soft->fit.k; c++)
        if (*veche_soft_moments(soft, statistics, c).mass == 0)
            veche_transform_row(rows, veche_take_costliest(soft->costs, rows->count),
                                veche_soft_record(soft, c));
    veche_move_centers(soft, statistics);
    return install_equally(call, fit);
}

static bool fit_gaussians(veche_call *call, const veche_matrix *x, const veche_fit_options *options,
                          veche_fit_result *result, double *model) {
    veche_mixture_fit fit = {.soft = {.masses = VECHE_BY_LIKELIEST, .order = VECHE_COVARIANCES}};
    veche_soft *soft = &fit.soft;
    veche_rows *rows = &soft->fit.rows;
    if (!veche_open_fit(call, x, options, result, 0, &soft->fit))
        return false;
    const int64_t d = x->cols;
    soft->costs = veche_alloc(call, rows->count, sizeof *soft->costs);
    soft->method =
        (veche_method){.width = d + 1 + veche_product(d, d), .start = start, .update = update};
    if (!veche_scale_for_mixture(call, &(veche_mixture_options){0}, rows, &fit.columns) ||
        !veche_open_soft(call, soft, model, 0, 0) ||
        !veche_alternate(call, &soft->fit, &soft->method) || !install_equally(call, &fit))
        return false;

    /* The costs so far include the weights, and are of densities in the units of z. */
    double excess = log((double)soft->fit.k);
    for (int64_t j = 0; j < d; j++)
        excess += log(rows->factors[j]) + log(rows->scale);
    result->objective = (result->objective - excess * rows->total_weight) / rows->weight_scale;
    return veche_close_soft(call, soft, NULL);
}

veche_status veche_dynamic_gaussians(veche_context *context, const veche_matrix *x,
                                     const veche_fit_options *options, veche_fit_result *result,
                                     double *model) {
    veche_call call = veche_begin(context);
    fit_gaussians(&call, x, options, result, model);
    return veche_end(&call);
}
