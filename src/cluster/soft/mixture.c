/* Gaussian mixtures by EM (Dempster, Laird and Rubin, 1977), with BIC and ICL.
 *
 * One sweep does both halves of a step, so the posteriors are never stored. A step takes O(nkd^2)
 * time, or O(nkd) with diagonal or tied covariances; the memory is one copy of the rows.
 */
#include "cluster/soft/mixture.h"

#include <math.h>
#include <string.h>

#include "core/labels.h"
#include "core/memory.h"

static const double COLLAPSE_HANDICAP = 1; /* in log-likelihood per row */

/* Every other start measures the columns by their plain deviations,
 * which suits those with long tails. NULL stands for the scales of z. */
static double *start_scales(veche_call *call, const veche_mixture_fit *fit) {
    const int64_t k = fit->soft.fit.k, d = fit->soft.fit.rows.cols;
    if (fit->soft.n_started % 2 == 0 || fit->covariance == VECHE_COVARIANCE_SPHERICAL)
        return NULL;
    double *scales = veche_alloc(call, k * d, sizeof *scales);
    for (int64_t i = 0; scales && i < k * d; i++)
        scales[i] = 1 / sqrt(fmax(fit->columns.variances[i % d], 1));
    return scales;
}

static bool read_given_parameters(veche_call *call, const veche_mixture_fit *fit) {
    const int64_t k = fit->soft.fit.k;
    if (!veche_check_weights(call, fit->init_weights, k, "init_weights"))
        return false;
    double total = 0;
    for (int64_t c = 0; fit->init_weights && c < k; c++)
        total += fit->init_weights[c];
    for (int64_t c = 0; fit->init_weights && c < k; c++)
        *veche_component_weight(fit, c) = fit->init_weights[c] / total;
    return !fit->init_covariances || veche_read_covariances(call, fit, fit->init_covariances);
}

static bool resume(veche_call *call, void *state) {
    veche_mixture_fit *fit = state;
    fit->last_objective = INFINITY;
    return veche_install_components(call, fit);
}

/* The components start as the clusters of a crisp partition: random posteriors would put them all
 * on the grand mean, where the likelihood is too flat to leave. */
bool veche_start_mixture(veche_call *call, void *state) {
    veche_mixture_fit *fit = state;
    const int64_t mark = veche_mark(call);
    veche_soft crisp = fit->soft;
    veche_geometry *geometry = &crisp.model.geometry;
    crisp.masses = crisp.labels ? VECHE_BY_LABEL : VECHE_BY_NEAREST;
    geometry->whiteners = NULL;
    geometry->scales = start_scales(call, fit);
    memset(geometry->penalties, 0, (size_t)(geometry->k * crisp.fit.rows.cols) * sizeof(double));
    veche_install_centers(&crisp);
    const bool has_centers = crisp.fit.options.init && !crisp.labels;
    if (!has_centers && !veche_settle_centers(call, &crisp))
        return false;
    const double *statistics = veche_soft_sweep(call, &crisp);
    if (!statistics)
        return false;
    veche_estimate_spreads(fit, statistics);
    if (!has_centers || !(fit->init_weights || fit->init_covariances))
        veche_move_centers(&fit->soft, statistics);
    veche_release(call, mark);
    return read_given_parameters(call, fit) && resume(call, fit);
}

static bool update(veche_call *call, void *state, const double *statistics, double *change) {
    veche_mixture_fit *fit = state;
    *change = fabs(statistics[0] - fit->last_objective) / fit->soft.fit.rows.total_weight;
    fit->last_objective = statistics[0];
    if (fit->soft.fit.options.tol > 0 && *change <= veche_likelihood_noise(fit))
        *change = 0;
    if (*change == 0)
        return true;
    veche_estimate_spreads(fit, statistics);
    veche_move_centers(&fit->soft, statistics);
    return veche_install_components(call, fit);
}

/* A component that shrinks onto a few rows makes any start the likeliest, so it costs the start a
 * handicap. A large group that is truly flat gains more than that. */
static bool rank_start(veche_call *call, void *state, const double *statistics, double *rank) {
    veche_mixture_fit *fit = state;
    const int64_t mark = veche_mark(call), k = fit->soft.fit.k;
    bool *collapsed = veche_alloc(call, k + fit->soft.fit.rows.cols, sizeof *collapsed);
    if (!collapsed || !veche_find_flat(call, fit, collapsed, collapsed + k))
        return false;
    *rank = statistics[0];
    if (memchr(collapsed, true, (size_t)k))
        *rank += COLLAPSE_HANDICAP * fit->soft.fit.rows.total_weight;
    fit->soft.n_started++;
    veche_release(call, mark);
    return true;
}

static double count_parameters(veche_covariance covariance, double k, double d) {
    const double spreads[] = {[VECHE_COVARIANCE_FULL] = k * d * (d + 1) / 2,
                              [VECHE_COVARIANCE_TIED] = d * (d + 1) / 2,
                              [VECHE_COVARIANCE_DIAG] = k * d,
                              [VECHE_COVARIANCE_SPHERICAL] = k};
    return k - 1 + k * d + spreads[covariance];
}

/* The records are renumbered on the way, and `collapsed` with them. */
static bool finish(veche_call *call, veche_mixture_fit *fit, veche_mixture_result *mixture) {
    veche_soft *soft = &fit->soft;
    const int64_t k = soft->fit.k, d = soft->fit.rows.cols;
    bool *collapsed = veche_alloc(call, k, sizeof *collapsed);
    bool *redundant = mixture->redundant ? mixture->redundant : veche_alloc(call, d, sizeof(bool));
    veche_placement_totals totals;
    if (!collapsed || !redundant || !veche_install_components(call, fit) ||
        !veche_find_flat(call, fit, collapsed, redundant) || !veche_close_soft(call, soft, &totals))
        return false;
    for (int64_t c = 0; c < k; c++) {
        if (mixture->weights)
            mixture->weights[c] = *veche_component_weight(fit, c);
        if (mixture->collapsed)
            mixture->collapsed[(int64_t)soft->model.numbers[c]] = collapsed[c];
    }
    if (mixture->covariances)
        veche_write_covariances(fit, mixture->covariances);
    const double log_n = log(soft->fit.rows.total_weight) - log(soft->fit.rows.weight_scale);
    soft->fit.result->objective = totals.objective;
    mixture->bic =
        2 * totals.objective + count_parameters(fit->covariance, (double)k, (double)d) * log_n;
    mixture->icl = mixture->bic + 2 * totals.entropy;
    return true;
}

/* The loop takes starting centers as a sign that the caller numbered the clusters. Any inside the
 * data will do, since the labels move them at once. */
static bool start_from_labels(veche_call *call, const int64_t *labels, veche_soft *soft) {
    const veche_rows *rows = &soft->fit.rows;
    const int64_t k = soft->fit.options.n_clusters, d = rows->cols;
    if (soft->fit.options.init)
        return veche_invalid(call, "give starting centers or starting labels, but not both");
    double *centers = veche_alloc(call, k * d, sizeof *centers);
    if (!centers || !veche_check_labels(call, labels, rows->x.rows, k))
        return false;
    for (int64_t i = 0; i < k * d; i++)
        centers[i] = rows->offsets[i % d] / rows->scale;
    soft->fit.options.init = centers;
    soft->fit.k = k;
    soft->labels = labels;
    return true;
}

bool veche_fit_mixture(veche_call *call, const veche_matrix *x,
                       const veche_mixture_options *mixture_options,
                       const veche_fit_options *options, veche_fit_result *result, double *model,
                       veche_mixture_result *mixture) {
    const veche_covariance covariance = mixture_options->covariance;
    if (covariance < VECHE_COVARIANCE_FULL || covariance > VECHE_COVARIANCE_SPHERICAL)
        return veche_invalid(call, "the covariance type is %d, which is unknown", covariance);
    const bool correlated = covariance <= VECHE_COVARIANCE_TIED;
    veche_mixture_fit fit = {.soft.masses = VECHE_BY_POSTERIOR,
                             .soft.order = correlated ? VECHE_COVARIANCES : VECHE_VARIANCES,
                             .covariance = covariance,
                             .init_weights = mixture_options->init_weights,
                             .init_covariances = mixture_options->init_covariances};
    veche_soft *soft = &fit.soft;
    veche_rows *rows = &soft->fit.rows;
    if (!veche_check_pointer(call, options, "options"))
        return false;
    veche_fit_options checked = *options; /* only a mixture's start is a result in itself */
    checked.max_iter += checked.max_iter == 0;
    const int flags = VECHE_ALLOW_GAPS | (mixture_options->init_labels ? 0 : VECHE_ALLOW_BLOCKS);
    if (!veche_open_fit(call, x, &checked, result, flags, &soft->fit))
        return false;
    soft->fit.options.max_iter = options->max_iter;
    if (correlated && rows->extent.has_gaps)
        return veche_refuse_gaps(call, x);
    const int64_t d = x->cols;
    soft->method = (veche_method){.width = d + 1 + (correlated ? veche_product(d, d) : d),
                                  .start = veche_start_mixture,
                                  .resume = resume,
                                  .update = update};
    if (!veche_scale_for_mixture(call, mixture_options, rows, &fit.columns) ||
        (mixture_options->init_labels &&
         !start_from_labels(call, mixture_options->init_labels, soft)) ||
        !veche_open_soft(call, soft, model, 0, 0))
        return false;
    if (options->n_init > 1)
        soft->method.objective = rank_start;
    if (covariance == VECHE_COVARIANCE_TIED)
        soft->method.gather = veche_sweep_tied;
    return veche_alternate(call, &soft->fit, &soft->method) && finish(call, &fit, mixture);
}

veche_status veche_gaussian_mixture(veche_context *context, const veche_matrix *x,
                                    const veche_mixture_options *mixture_options,
                                    const veche_fit_options *options, veche_fit_result *result,
                                    double *model, veche_mixture_result *mixture) {
    veche_call call = veche_begin(context);
    const veche_mixture_options defaults = {0};
    veche_mixture_result unwanted = {0};
    veche_fit_mixture(&call, x, mixture_options ? mixture_options : &defaults, options, result,
                      model, mixture ? mixture : &unwanted);
    return veche_end(&call);
}
