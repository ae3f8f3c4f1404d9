/* A mixture's covariances: estimating them, factoring them for the kernels, and reporting them. */
#include <math.h>
#include <string.h>

#include "cluster/soft/mixture.h"
#include "core/memory.h"
#include "linalg/cholesky.h"

enum { MOST_ATTEMPTS = 24 };

static const double LONGEST_TASK_NS = 50e6;
static const double LOG_2_PI = 1.8378770664093453;
static const double NO_WEIGHT_BIAS = 1e301; /* beyond any distance, yet finite */

/* Shares of a variance: what rounding may hide of it, and the most that is left of a redundant
 * column's once the earlier columns are known. */
static const double ROUNDING = 1e-15, REDUNDANT = 1e-10;

static bool is_correlated(const veche_mixture_fit *fit) {
    return fit->soft.order == VECHE_COVARIANCES;
}

/* A column of which the component has seen no value keeps the variance of all the rows. */
static void estimate_variances(const veche_mixture_fit *fit, veche_moments moments,
                               double *variances) {
    const int64_t d = fit->soft.fit.rows.cols;
    double all_squares = 0, all_present = 0;
    for (int64_t j = 0; j < d; j++) {
        const double present = moments.present[j], sum = moments.sums[j];
        const double squares = present > 0 ? moments.squares[j] - sum / present * sum : 0;
        variances[j] = present > 0 ? fmax(squares, 0) / present : fit->columns.variances[j];
        all_squares += variances[j] * present;
        all_present += present;
    }
    for (int64_t j = 0; fit->covariance == VECHE_COVARIANCE_SPHERICAL && j < d; j++)
        variances[j] = all_present > 0 ? all_squares / all_present : 0;
}

static void estimate_covariance(veche_moments moments, int64_t d, double *covariance) {
    const double inverse = *moments.mass > 0 ? 1 / *moments.mass : 0;
    for (int64_t i = 0; i < d; i++)
        for (int64_t j = 0; j <= i; j++)
            covariance[i * d + j] =
                (moments.squares[i * d + j] - moments.sums[i] * inverse * moments.sums[j]) *
                inverse;
}

void veche_pool_covariances(const veche_mixture_fit *fit, double *pooled) {
    const int64_t d = fit->soft.fit.rows.cols;
    for (int64_t c = 0; c < fit->soft.fit.k; c++) {
        const double weight = *veche_component_weight(fit, c),
                     *own = veche_component_spread(fit, c);
        for (int64_t i = 0; i < d * d; i++)
            pooled[i] = (c > 0 ? pooled[i] : 0) + weight * own[i];
    }
}

void veche_estimate_spreads(const veche_mixture_fit *fit, const double *statistics) {
    const int64_t k = fit->soft.fit.k, d = fit->soft.fit.rows.cols;
    double total = 0;
    for (int64_t c = 0; c < k; c++)
        total += *veche_soft_moments(&fit->soft, statistics, c).mass;
    for (int64_t c = 0; c < k; c++) {
        const veche_moments moments = veche_soft_moments(&fit->soft, statistics, c);
        *veche_component_weight(fit, c) = total > 0 ? *moments.mass / total : 1 / (double)k;
        if (is_correlated(fit))
            estimate_covariance(moments, d, veche_component_spread(fit, c));
        else
            estimate_variances(fit, moments, veche_component_spread(fit, c));
    }
    if (fit->covariance != VECHE_COVARIANCE_TIED)
        return;
    veche_pool_covariances(fit, veche_component_spread(fit, 0));
    for (int64_t c = 1; c < k; c++)
        memcpy(veche_component_spread(fit, c), veche_component_spread(fit, 0),
               (size_t)(d * d) * sizeof(double));
}

/* The inverse Cholesky factor of covariance + floors. Where rounding has outweighed the floors,
 * the diagonal is raised until the factor exists. */
static void whiten(veche_call *call, const veche_mixture_fit *fit, int64_t c, double *lower) {
    const int64_t d = fit->soft.fit.rows.cols;
    const double *covariance = veche_component_spread(fit, c), *floors = fit->columns.floors;
    for (int attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
        const double raise = attempt == 0 ? 0 : ROUNDING * pow(100, attempt - 1);
        memcpy(lower, covariance, (size_t)(d * d) * sizeof *lower);
        for (int64_t j = 0; j < d; j++)
            lower[j * d + j] = (fabs(lower[j * d + j]) + floors[j]) * (1 + raise);
        if (veche_cholesky(call, lower, d, ROUNDING) == d)
            break;
        if (call && call->status != VECHE_OK)
            return;
    }
    veche_invert_lower(call, lower, d, fit->soft.model.geometry.whiteners + c * d * d);
}

static void whiten_chunk(void *argument, veche_chunk chunk) {
    for (int64_t c = chunk.begin; c < chunk.end; c++)
        whiten(NULL, argument, c, chunk.scratch);
}

/* A task cannot be cancelled, so large matrices are factored by the calling thread. */
static bool whiten_in_turn(veche_call *call, const veche_mixture_fit *fit, int64_t count) {
    const int64_t d = fit->soft.fit.rows.cols;
    double *lower = veche_alloc(call, d * d, sizeof *lower);
    for (int64_t c = 0; lower && c < count && veche_poll(call, 0); c++)
        whiten(call, fit, c, lower);
    veche_free(call, lower);
    return call->status == VECHE_OK;
}

static bool install_whiteners(veche_call *call, const veche_mixture_fit *fit) {
    const int64_t k = fit->soft.fit.k, d = fit->soft.fit.rows.cols;
    const int64_t n_distinct = fit->covariance == VECHE_COVARIANCE_TIED ? 1 : k;
    veche_loop loop = veche_loop_of(n_distinct, 0.2 * pow((double)d, 3));
    loop.scratch_size = d * d * (int64_t)sizeof(double);
    if (!(loop.item_ns > LONGEST_TASK_NS ? whiten_in_turn(call, fit, n_distinct)
                                         : veche_parallel(call, loop, whiten_chunk, (void *)fit)))
        return false;
    double *whiteners = fit->soft.model.geometry.whiteners;
    for (int64_t c = n_distinct; c < k; c++)
        memcpy(whiteners + c * d * d, whiteners, (size_t)loop.scratch_size);
    return true;
}

/* A bias covers every column, and the penalty of a column that a row lacks takes its part back. */
bool veche_install_components(veche_call *call, const veche_mixture_fit *fit) {
    const veche_soft_model *model = &fit->soft.model;
    const veche_geometry *geometry = &model->geometry;
    const int64_t d = fit->soft.fit.rows.cols;
    veche_install_centers(&fit->soft);
    if (is_correlated(fit) && !install_whiteners(call, fit))
        return false;
    for (int64_t c = 0; c < geometry->k; c++) {
        const double weight = *veche_component_weight(fit, c);
        model->biases[c] = weight > 0 ? -2 * log(weight) : NO_WEIGHT_BIAS;
        for (int64_t j = 0, at = c * d; j < d; j++, at++) {
            if (!is_correlated(fit))
                geometry->scales[at] =
                    1 / sqrt(veche_component_spread(fit, c)[j] + fit->columns.floors[j]);
            const double scale =
                is_correlated(fit) ? geometry->whiteners[at * d + j] : geometry->scales[at];
            geometry->penalties[at] = 2 * log(scale) - LOG_2_PI;
            model->biases[c] -= geometry->penalties[at];
        }
    }
    return true;
}

double veche_likelihood_noise(const veche_mixture_fit *fit) {
    const int64_t d = fit->soft.fit.rows.cols;
    double noise = 0;
    for (int64_t c = 0; is_correlated(fit) && c < fit->soft.fit.k; c++)
        for (int64_t at = 0; at < d * d; at += d + 1) {
            const double scale = fit->soft.model.geometry.whiteners[c * d * d + at];
            noise += *veche_component_weight(fit, c) * veche_component_spread(fit, c)[at] * scale *
                     scale;
        }
    return ROUNDING * noise;
}

/* Whether the floors supply most of the component's variance in column j, given the earlier ones.
 */
static bool is_floored(const veche_mixture_fit *fit, int64_t c, int64_t j) {
    const int64_t d = fit->soft.fit.rows.cols;
    if (!is_correlated(fit))
        return veche_component_spread(fit, c)[j] < fit->columns.floors[j];
    const double *row = fit->soft.model.geometry.whiteners + (c * d + j) * d;
    double share = 0;
    for (int64_t i = 0; i <= j; i++)
        share += row[i] * row[i] * fit->columns.floors[i];
    return share > 0.5;
}

/* The Cholesky factor of the covariance of all the rows, which is within plus between. */
static double *factor_total(veche_call *call, const veche_mixture_fit *fit) {
    const int64_t k = fit->soft.fit.k, d = fit->soft.fit.rows.cols;
    double *mean = veche_alloc_zeroed(call, d, sizeof *mean);
    double *total = veche_alloc(call, d * d, sizeof *total);
    if (!total)
        return NULL;
    veche_pool_covariances(fit, total);
    const double *centers = fit->soft.model.geometry.centers;
    for (int64_t i = 0; i < k * d; i++)
        mean[i % d] += *veche_component_weight(fit, i / d) * centers[i];
    for (int64_t c = 0; c < k; c++, centers += d)
        for (int64_t i = 0; i < d; i++)
            for (int64_t j = 0; j <= i; j++)
                total[i * d + j] += *veche_component_weight(fit, c) * (centers[i] - mean[i]) *
                                    (centers[j] - mean[j]);
    veche_cholesky(call, total, d, REDUNDANT);
    return total;
}

/* A column that adds nothing to the others is flat in every component, and collapses none. */
bool veche_find_flat(veche_call *call, const veche_mixture_fit *fit, bool *collapsed,
                     bool *redundant) {
    const int64_t k = fit->soft.fit.k, d = fit->soft.fit.rows.cols;
    const double *total = is_correlated(fit) ? factor_total(call, fit) : NULL;
    if (call->status != VECHE_OK)
        return false;
    for (int64_t c = 0; c < k; c++)
        collapsed[c] = *veche_component_weight(fit, c) == 0;
    for (int64_t j = 0; j < d; j++) {
        redundant[j] = fit->columns.variances[j] == 0 ||
                       (total && total[j * d + j] == 0 && is_floored(fit, 0, j));
        for (int64_t c = 0; c < k && !redundant[j]; c++)
            collapsed[c] |= is_floored(fit, c, j);
    }
    return true;
}

/* What 1 in the caller's column j is in z. */
static double unit_of(const veche_rows *rows, int64_t j) {
    return rows->factors ? rows->factors[j] * rows->scale : rows->scale;
}

void veche_write_covariances(const veche_mixture_fit *fit, double *covariances) {
    const veche_rows *rows = &fit->soft.fit.rows;
    const int64_t d = rows->cols,
                  k = fit->covariance == VECHE_COVARIANCE_TIED ? 1 : fit->soft.fit.k;
    const int64_t n_columns = fit->covariance == VECHE_COVARIANCE_SPHERICAL ? 1 : d;
    const bool correlated = is_correlated(fit);
    for (int64_t c = 0; c < k; c++)
        for (int64_t i = 0; i < n_columns; i++)
            for (int64_t j = correlated ? 0 : i; j < (correlated ? d : i + 1); j++) {
                const int64_t high = veche_max(i, j), low = veche_min(i, j);
                const double z = veche_component_spread(fit, c)[correlated ? high * d + low : i] +
                                 (i == j ? fit->columns.floors[j] : 0);
                *covariances++ = z / unit_of(rows, high) / unit_of(rows, low);
            }
}

bool veche_read_covariances(veche_call *call, const veche_mixture_fit *fit,
                            const double *covariances) {
    const veche_rows *rows = &fit->soft.fit.rows;
    const bool correlated = is_correlated(fit),
               spherical = fit->covariance == VECHE_COVARIANCE_SPHERICAL;
    const int64_t d = rows->cols, size = correlated ? d * d : d;
    const int64_t stride = fit->covariance == VECHE_COVARIANCE_TIED ? 0 : spherical ? 1 : size;
    double *factor = veche_alloc(call, size, sizeof *factor);
    for (int64_t c = 0; factor && c < fit->soft.fit.k; c++, covariances += stride) {
        bool valid = true;
        for (int64_t at = 0; at < size; at++) {
            const int64_t i = correlated ? at / d : at, j = at % d;
            const double z = covariances[spherical ? 0 : at] * unit_of(rows, i) * unit_of(rows, j);
            valid &= isfinite(z) && (i != j || z > 0);
            factor[at] = z;
            veche_component_spread(fit, c)[at] = i == j ? fmax(z - fit->columns.floors[j], 0) : z;
        }
        if (!valid || (correlated && veche_cholesky(call, factor, d, 0) < d))
            return veche_invalid(call, "init_covariances must be finite and positive definite");
    }
    veche_free(call, factor);
    return call->status == VECHE_OK;
}
