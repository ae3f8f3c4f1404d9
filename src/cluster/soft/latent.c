/* Latent classes by EM: the Gaussian mixture's panels, with categories and priors added to their
 * distances. A step takes O(nk(d^2 + q)) time for q categorical columns.
 */
#include "veche/latent.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "cluster/soft/mixture.h"
#include "core/labels.h"
#include "core/memory.h"

enum { ROWS = VECHE_PANEL_ROWS, TRIAL_STEPS = 3 };

typedef struct {
    veche_mixture_fit gaussian;
    const veche_categories *categories;
    int64_t n_levels;
    int64_t *first_level;   /* per column, and one past the last */
    double *overall_shares; /* per level */
    double *level_costs;    /* levels x k: -2 ln share */
    double *prior_costs;    /* NULL, or k x rows: -2 ln prior */
    double *pooled;         /* d x d of scratch */
    int64_t counts_at;      /* the statistics: objective, moments, levels x k counts, entropy */
    const int64_t *start;   /* if set, a sweep takes these labels for the posteriors */
    int64_t *labels;        /* if set, a sweep writes them, and finds the entropy */
} latent_fit;

static void add_costs(const latent_fit *fit, int64_t begin, int64_t count, double *restrict row,
                      double *table) {
    const int64_t k = fit->gaussian.soft.fit.k, n = fit->gaussian.soft.fit.rows.count;
    const int64_t q = fit->categories->n_columns;
    for (int64_t c = 0; fit->prior_costs && c < k; c++)
        for (int64_t i = 0; i < count; i++)
            table[c * ROWS + i] += fit->prior_costs[c * n + begin + i];
    for (int64_t i = 0; q > 0 && i < count; i++) {
        const int32_t *codes = fit->categories->codes + (begin + i) * q;
        memset(row, 0, (size_t)k * sizeof *row);
        for (int64_t j = 0; j < q; j++)
            for (int64_t c = 0; codes[j] >= 0 && c < k; c++)
                row[c] += fit->level_costs[(fit->first_level[j] + codes[j]) * k + c];
        for (int64_t c = 0; c < k; c++)
            table[c * ROWS + i] += row[c];
    }
}

static void count_levels(const latent_fit *fit, int64_t begin, int64_t count, double *restrict row,
                         const double *table, double *restrict counts) {
    const int64_t k = fit->gaussian.soft.fit.k, q = fit->categories->n_columns;
    for (int64_t i = 0; q > 0 && i < count; i++) {
        const int32_t *codes = fit->categories->codes + (begin + i) * q;
        for (int64_t c = 0; c < k; c++)
            row[c] = table[c * ROWS + i];
        for (int64_t j = 0; j < q; j++)
            for (int64_t c = 0; codes[j] >= 0 && c < k; c++)
                counts[(fit->first_level[j] + codes[j]) * k + c] += row[c];
    }
}

static void accumulate(void *state, veche_chunk chunk, double *statistics) {
    const latent_fit *fit = state;
    const veche_soft *soft = &fit->gaussian.soft;
    const veche_panel_kernels *kernels = veche_panel_kernels_float64();
    const int64_t k = soft->fit.k, d = soft->fit.rows.cols;
    double *table = chunk.scratch, *scratch = table + k * ROWS,
           *counts = statistics + fit->counts_at;
    for (int64_t begin = chunk.begin; begin < chunk.end; begin += ROWS) {
        const int64_t count = veche_min(chunk.end - begin, ROWS);
        double weights[ROWS], log_densities[ROWS];
        for (int64_t i = 0; i < ROWS; i++)
            weights[i] = i < count;
        const veche_panel panel = {(const double *)soft->strips.data + begin * d, weights,
                                   veche_round_up(count, VECHE_ROW_STEP), d, false};
        if (fit->start) {
            memset(table, 0, (size_t)(k * ROWS) * sizeof *table);
            for (int64_t i = 0; i < count; i++)
                if (fit->start[begin + i] >= 0)
                    table[fit->start[begin + i] * ROWS + i] = 1;
        } else {
            kernels->distances(&panel, &soft->model.geometry, table);
            add_costs(fit, begin, count, scratch, table);
            if (fit->labels) {
                int64_t likeliest[ROWS];
                kernels->label(table, panel.n_rows, k, soft->model.biases, likeliest);
                memcpy(fit->labels + begin, likeliest, (size_t)count * sizeof *likeliest);
            }
            statistics[0] +=
                kernels->posteriors(&panel, k, soft->model.biases, table, log_densities);
        }
        if (fit->labels) {
            counts[fit->n_levels * k] += kernels->entropy(&panel, k, table);
            continue;
        }
        count_levels(fit, begin, count, scratch, table, counts);
        veche_moment_kernels_float64()->add_moments(
            &panel, &soft->model.geometry, VECHE_COVARIANCES, table, scratch, statistics + 1);
    }
}

/* A class's record is the Gaussian component's, and then its shares of the levels. */
static double *level_shares(const latent_fit *fit, int64_t c) {
    const int64_t d = fit->gaussian.soft.fit.rows.cols;
    return veche_component_spread(&fit->gaussian, c) + d * d;
}

static void shrink_covariances(const veche_mixture_fit *gaussian, double *pooled) {
    const int64_t k = gaussian->soft.fit.k, d = gaussian->soft.fit.rows.cols;
    const double pull = (double)d / (double)gaussian->soft.fit.rows.count;
    veche_pool_covariances(gaussian, pooled);
    for (int64_t c = 0; c < k; c++) {
        const double share = pull / (*veche_component_weight(gaussian, c) + pull);
        double *own = veche_component_spread(gaussian, c);
        for (int64_t i = 0; i < d * d; i++)
            own[i] += (pooled[i] - own[i]) * share;
    }
}

static void estimate(const latent_fit *fit, const double *statistics) {
    const int64_t k = fit->gaussian.soft.fit.k, *first = fit->first_level;
    const double *counts = statistics + fit->counts_at;
    veche_estimate_spreads(&fit->gaussian, statistics);
    if (fit->gaussian.covariance != VECHE_COVARIANCE_TIED)
        shrink_covariances(&fit->gaussian, fit->pooled);
    veche_move_centers(&fit->gaussian.soft, statistics);
    for (int64_t c = 0; c < k; c++)
        for (int64_t j = 0; j < fit->categories->n_columns; j++) {
            double total = 1;
            for (int64_t level = first[j]; level < first[j + 1]; level++)
                total += counts[level * k + c];
            for (int64_t level = first[j]; level < first[j + 1]; level++)
                level_shares(fit, c)[level] =
                    (counts[level * k + c] + fit->overall_shares[level]) / total;
        }
}

/* Builds the model from the records, and sweeps the rows with it. */
static bool sweep(veche_call *call, const latent_fit *fit, double *statistics) {
    const veche_soft *soft = &fit->gaussian.soft;
    const int64_t k = soft->fit.k;
    if (!veche_install_components(call, &fit->gaussian))
        return false;
    for (int64_t c = 0; c < k; c++) {
        const double weight = *veche_component_weight(&fit->gaussian, c);
        if (fit->prior_costs && weight > 0)
            soft->model.biases[c] += 2 * log(weight);
        for (int64_t level = 0; level < fit->n_levels; level++)
            fit->level_costs[level * k + c] = -2 * log(level_shares(fit, c)[level]);
    }
    return veche_sweep_rows(call, soft->fit.rows.count, &soft->method, statistics);
}

/* Takes steps from the last sweep's statistics, until the likelihood settles. */
static bool improve(veche_call *call, const latent_fit *fit, int64_t n_steps, double tol,
                    double *statistics) {
    for (int64_t step = 0; step < n_steps; step++) {
        const double before = statistics[0];
        estimate(fit, statistics);
        if (!veche_poll(call, 0) || !sweep(call, fit, statistics))
            return false;
        if (fabs(statistics[0] - before) <= tol * (double)fit->gaussian.soft.fit.rows.count)
            break;
    }
    return true;
}

static bool run(veche_call *call, latent_fit *fit, const veche_latent_options *options,
                veche_latent_result *result) {
    const veche_soft *soft = &fit->gaussian.soft;
    const veche_method *method = &soft->method;
    const int64_t n = soft->fit.rows.count;
    const size_t model_bytes = (size_t)(soft->fit.k * method->width) * sizeof(double);
    double *statistics = veche_alloc(call, method->n_statistics, sizeof *statistics);
    double *best = veche_alloc_zeroed(call, 1, model_bytes), least = INFINITY;
    for (int64_t s = 0; best && s < options->n_starts; s++) {
        memset(method->model, 0, model_bytes);
        veche_install_centers(soft);
        fit->start = options->starts + s * n;
        if (!veche_sweep_rows(call, n, method, statistics))
            return false;
        fit->start = NULL;
        statistics[0] = INFINITY;
        if (!improve(call, fit, TRIAL_STEPS, options->tol, statistics))
            return false;
        if (statistics[0] < least) {
            least = statistics[0];
            memcpy(best, method->model, model_bytes);
        }
    }
    if (!best)
        return false;
    memcpy(method->model, best, model_bytes);
    if (!sweep(call, fit, statistics) ||
        !improve(call, fit, options->max_iter, options->tol, statistics))
        return false;
    fit->labels = result->labels;
    if (!sweep(call, fit, statistics))
        return false;
    result->log_likelihood = -statistics[0];
    result->entropy = statistics[method->n_statistics - 1];
    return true;
}

static void write_classes(latent_fit *fit, const veche_latent_result *result) {
    veche_mixture_fit *gaussian = &fit->gaussian;
    const int64_t d = gaussian->soft.fit.rows.cols;
    gaussian->covariance = VECHE_COVARIANCE_FULL; /* tied classes each get a copy */
    veche_write_covariances(gaussian, result->covariances);
    for (int64_t c = 0; c < gaussian->soft.fit.k; c++) {
        memcpy(result->means + c * d, veche_soft_record(&gaussian->soft, c),
               (size_t)d * sizeof(double));
        for (int64_t level = 0; level < fit->n_levels; level++)
            result->level_shares[c * fit->n_levels + level] = level_shares(fit, c)[level];
    }
}

static bool read_categories(veche_call *call, int64_t n, latent_fit *fit) {
    const veche_categories *given = fit->categories;
    const int64_t q = given->n_columns;
    if (!veche_check_length(call, q, "n_levels"))
        return false;
    int64_t *first = fit->first_level = veche_alloc_zeroed(call, q + 1, sizeof *first);
    if (q > 0 && (!given->codes || !given->n_levels))
        return veche_invalid(call, "categories needs codes and n_levels for its columns");
    if (!first)
        return false;
    for (int64_t j = 0; j < q; j++) {
        if (given->n_levels[j] < 1 || given->n_levels[j] > INT32_MAX)
            return veche_invalid(call, "n_levels is out of range for column %" PRId64, j);
        fit->n_levels = first[j + 1] = first[j] + given->n_levels[j];
    }
    double *shares = fit->overall_shares = veche_alloc(call, fit->n_levels, sizeof *shares);
    for (int64_t j = 0; shares && j < q; j++) {
        /* A level that no row has keeps a trace, so that its cost is finite. */
        for (int64_t level = first[j]; level < first[j + 1]; level++)
            shares[level] = 1 / (double)given->n_levels[j];
        double total = 1;
        for (int64_t i = 0; i < n; i++) {
            const int32_t code = given->codes[i * q + j];
            if (code >= given->n_levels[j])
                return veche_invalid(
                    call, "the code at row %" PRId64 ", column %" PRId64 " is not below n_levels",
                    i, j);
            if (code >= 0) {
                shares[first[j] + code]++;
                total++;
            }
        }
        for (int64_t level = first[j]; level < first[j + 1]; level++)
            shares[level] /= total;
    }
    return shares != NULL;
}

static bool read_priors(veche_call *call, const double *priors, int64_t n, int64_t k,
                        latent_fit *fit) {
    if (!priors)
        return true;
    if (!veche_check_weights(call, priors, n * k, "priors"))
        return false;
    fit->prior_costs = veche_alloc(call, n * k, sizeof(double));
    for (int64_t i = 0; fit->prior_costs && i < n * k; i++)
        fit->prior_costs[i % k * n + i / k] = -2 * log(priors[i] + 1e-300);
    return fit->prior_costs != NULL;
}

static bool check_options(veche_call *call, const veche_rows *rows,
                          const veche_latent_options *options, const veche_latent_result *result) {
    if (!options || !options->floors || !result || !result->labels || !result->means ||
        !result->covariances)
        return veche_invalid(call, "options, floors, result and its arrays must not be null");
    if (rows->extent.largest > 1e50)
        return veche_invalid(call, "X has huge values; standardize its columns");
    for (int64_t j = 0; j < rows->cols; j++)
        if (!(options->floors[j] > 0 && isfinite(options->floors[j])))
            return veche_invalid(call, "the floor of column %" PRId64 " must be above 0", j);
    if (options->n_starts < 1 || options->max_iter < 0 || !(options->tol >= 0))
        return veche_invalid(call, "n_starts must be at least 1, and max_iter and tol at least 0");
    return veche_check_n_clusters(call, options->n_clusters, rows->count) &&
           veche_check_labels(call, options->starts, veche_product(options->n_starts, rows->count),
                              options->n_clusters);
}

static bool fit_classes(veche_call *call, const veche_matrix *x, const veche_categories *categories,
                        const veche_latent_options *options, veche_latent_result *result) {
    latent_fit fit = {.gaussian.soft.order = VECHE_COVARIANCES, .categories = categories};
    veche_soft *soft = &fit.gaussian.soft;
    if (!veche_view_rows(call, x, NULL, 0, &soft->fit.rows) ||
        !check_options(call, &soft->fit.rows, options, result) ||
        !read_categories(call, x->rows, &fit) ||
        !read_priors(call, options->priors, x->rows, options->n_clusters, &fit) ||
        (fit.n_levels > 0 && !veche_check_pointer(call, result->level_shares, "level_shares")))
        return false;
    const int64_t k = soft->fit.k = options->n_clusters, d = x->cols;
    fit.gaussian.covariance = options->tied ? VECHE_COVARIANCE_TIED : VECHE_COVARIANCE_FULL;
    fit.gaussian.columns.floors = (double *)options->floors;
    fit.level_costs = veche_alloc(call, veche_product(fit.n_levels, k), sizeof(double));
    fit.pooled = veche_alloc(call, veche_product(d, d), sizeof(double));
    soft->method.width = d + 1 + veche_product(d, d) + fit.n_levels;
    if (!veche_open_soft(call, soft, NULL, 0, 0))
        return false;

    fit.counts_at = soft->method.n_statistics;
    soft->method.n_statistics += fit.n_levels * k + 1;
    soft->method.row_ns += (double)(categories->n_columns * (k + 4));
    soft->method.scratch_size += k * (int64_t)sizeof(double);
    soft->method.accumulate = accumulate;
    if (!run(call, &fit, options, result))
        return false;
    write_classes(&fit, result);
    return true;
}

veche_status veche_latent_classes(veche_context *context, const veche_matrix *x,
                                  const veche_categories *categories,
                                  const veche_latent_options *options,
                                  veche_latent_result *result) {
    static const veche_categories none;
    veche_call call = veche_begin(context);
    fit_classes(&call, x, categories ? categories : &none, options, result);
    return veche_end(&call);
}
