/* Fuzzy c-means (Dunn, 1973; Bezdek, 1981), with gaps left out of the distances.
 *
 * It minimizes J, the sum of membership^m x squared distance. A step takes O(nkd) time. The
 * memberships are never stored, so the memory is one copy of the rows.
 */
#include <math.h>

#include "cluster/soft/soft.h"

/* J is below this only because the kernel keeps a distance from being exactly 0. */
static const double NO_OBJECTIVE = 1e-270;

static bool resume(veche_call *call, void *state) {
    (void)call;
    veche_install_centers(state);
    return true;
}

static bool start(veche_call *call, void *state) {
    const veche_soft *soft = state;
    return resume(call, state) && (soft->fit.options.init || veche_settle_centers(call, soft));
}

/* A move is measured against the clusters' radius. Against the spread of all the rows, one far
 * group or outlier would stop the other centers early. */
static bool update(veche_call *call, void *state, const double *statistics, double *change) {
    (void)call;
    const double move = veche_move_centers(state, statistics);
    *change = move > 0 ? move / veche_soft_radius(state, statistics) : 0;
    return true;
}

static bool fit(veche_call *call, veche_soft *soft, double m, double *model, int64_t *n_merged) {
    if (!(m > 1) || isinf(m))
        return veche_invalid(call, "m is %g; it must be finite and above 1 (for 1, use k-means)",
                             m);
    soft->method = (veche_method){
        .width = soft->fit.rows.cols, .start = start, .resume = resume, .update = update};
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
    veche_soft soft = {.masses = VECHE_BY_RAISED_MEMBERSHIP, .order = VECHE_MEANS};
    if (veche_open_fit(&call, x, options, result, VECHE_ALLOW_GAPS | VECHE_ALLOW_BLOCKS, &soft.fit))
        fit(&call, &soft, m, model, n_merged);
    return veche_end(&call);
}
