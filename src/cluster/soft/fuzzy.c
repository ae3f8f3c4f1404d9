/* Fuzzy c-means (Dunn, 1973; Bezdek, 1981), with gaps left out of the distances.
 *
 * It minimizes J, the sum of membership^m x squared distance. A step takes O(nkd) time. The
 * memberships are never stored, so the memory is one copy of the rows.
 *
 * Where J has a long, flat valley, plain steps take thousands of passes. So a fit that is slow to
 * settle gathers momentum, which is dropped whenever a step turns against it (Nesterov's scheme,
 * restarted as by O'Donoghue and Candes, 2015). The fixed points are the same.
 */
#include <math.h>
#include <string.h>

#include "cluster/soft/soft.h"
#include "core/memory.h"

enum { PLAIN_STEPS = 30 };

/* J is below this only because the kernel keeps a distance from being exactly 0. */
static const double NO_OBJECTIVE = 1e-270;

typedef struct {
    veche_soft soft;
    double *before, *last_means; /* the centers that were swept, and the previous step's means */
    int64_t streak;              /* the steps since momentum was dropped; negative before any */
} fuzzy_fit;

static bool resume(veche_call *call, void *state) {
    (void)call;
    fuzzy_fit *fit = state;
    fit->streak = -PLAIN_STEPS;
    veche_install_centers(&fit->soft);
    return true;
}

static bool start(veche_call *call, void *state) {
    const veche_soft *soft = state;
    return resume(call, state) && (soft->fit.options.init || veche_settle_centers(call, soft));
}

/* Takes the centers, which a plain step has just moved to their means, further. */
static void overshoot(fuzzy_fit *fit) {
    const int64_t size = fit->soft.fit.k * fit->soft.fit.rows.cols;
    double *centers = fit->soft.method.model, agreement = 0;
    for (int64_t i = 0; i < size; i++)
        agreement += (centers[i] - fit->before[i]) * (centers[i] - fit->last_means[i]);
    fit->streak = fit->streak > 0 && !(agreement > 0) ? 0 : fit->streak + 1;
    const double share = fit->streak > 0 ? (double)fit->streak / (double)(fit->streak + 3) : 0;
    for (int64_t i = 0; i < size; i++) {
        const double mean = centers[i];
        centers[i] += share * (mean - fit->last_means[i]);
        fit->last_means[i] = mean;
    }
    veche_install_centers(&fit->soft);
}

/* A move is measured against the clusters' radius. Against the spread of all the rows, one far
 * group or outlier would stop the other centers early. */
static bool update(veche_call *call, void *state, const double *statistics, double *change) {
    (void)call;
    fuzzy_fit *fit = state;
    const veche_soft *soft = &fit->soft;
    memcpy(fit->before, soft->method.model,
           (size_t)(soft->fit.k * soft->fit.rows.cols) * sizeof(double));
    const double move = veche_move_centers(soft, statistics), tol = soft->fit.options.tol;
    *change = move > 0 ? move / veche_soft_radius(soft, statistics) : 0;
    if (tol > 0 && *change > tol)
        overshoot(fit);
    return true;
}

static bool run(veche_call *call, fuzzy_fit *fit, double m, double *model, int64_t *n_merged) {
    veche_soft *soft = &fit->soft;
    if (!(m > 1) || isinf(m))
        return veche_invalid(call, "m is %g; it must be finite and above 1 (for 1, use k-means)",
                             m);
    soft->method = (veche_method){
        .width = soft->fit.rows.cols, .start = start, .resume = resume, .update = update};
    fit->before = veche_alloc(call, soft->fit.k * soft->fit.rows.cols, sizeof(double));
    fit->last_means = veche_alloc_zeroed(call, soft->fit.k * soft->fit.rows.cols, sizeof(double));
    if (!veche_open_soft(call, soft, model, m, 0))
        return false;
    double *scales = soft->model.geometry.scales;
    soft->model.geometry.scales = NULL; /* all 1, until the model is in the caller's units */
    if (!veche_alternate(call, &soft->fit, &soft->method))
        return false;
    soft->model.geometry.scales = scales;
    veche_install_centers(soft);
    if (!veche_count_merged(call, soft, n_merged))
        return false;
    const veche_rows *rows = &soft->fit.rows;
    double *J = &soft->fit.result->objective;
    *J = *J < NO_OBJECTIVE ? 0 : *J / rows->scale / rows->scale / rows->weight_scale;
    return veche_close_soft(call, soft, NULL);
}

veche_status veche_fuzzy_cmeans(veche_context *context, const veche_matrix *x, double m,
                                const veche_fit_options *options, veche_fit_result *result,
                                double *model, int64_t *n_merged) {
    veche_call call = veche_begin(context);
    fuzzy_fit fit = {.soft = {.masses = VECHE_BY_RAISED_MEMBERSHIP, .order = VECHE_MEANS}};
    if (veche_open_fit(&call, x, options, result, VECHE_ALLOW_GAPS | VECHE_ALLOW_BLOCKS,
                       &fit.soft.fit))
        run(&call, &fit, m, model, n_merged);
    return veche_end(&call);
}
