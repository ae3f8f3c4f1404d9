#include "cluster/soft/soft.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "cluster/soft/soft_blocks.h"
#include "core/memory.h"

enum { ROWS = VECHE_PANEL_ROWS, SETTLING_STEPS = 10 };

/* Centers are merged if they are closer than this share of the clusters' radius. */
static const double MERGED_SHARE = 0.02;

static const double LOG_GREATEST_UNIT = 680; /* beyond it, a model's factors could overflow */

/* Leaves each row's mass in the cluster of its label alone. */
static void concentrate(const veche_panel *panel, int64_t k, const int64_t *labels,
                        const double *masses, double *table) {
    memset(table, 0, (size_t)(k * ROWS) * sizeof *table);
    for (int64_t i = 0; i < panel->n_rows; i++)
        if (labels[i] >= 0)
            table[labels[i] * ROWS + i] = masses[i];
}

/* Fills the table with the masses of the rows from `begin` on, and returns their objective. */
static double weigh(const veche_soft *soft, const veche_panel *panel, int64_t begin,
                    double *table) {
    const veche_panel_kernels *kernels = veche_panel_kernels_float64();
    const veche_rows *rows = &soft->fit.rows;
    const veche_soft_model *model = &soft->model;
    const int64_t k = model->geometry.k;
    int64_t labels[ROWS];
    double per_row[ROWS], objective = 0;
    if (soft->masses != VECHE_BY_LABEL)
        kernels->distances(panel, &model->geometry, table);
    switch (soft->masses) {
    case VECHE_BY_LABEL:
        for (int64_t i = 0; i < panel->n_rows; i++)
            labels[i] =
                begin + i < rows->count ? soft->labels[veche_source_row(rows, begin + i)] : -1;
        concentrate(panel, k, labels, panel->weights, table);
        return 0;
    case VECHE_BY_NEAREST:
        kernels->label(table, panel->n_rows, k, NULL, labels);
        concentrate(panel, k, labels, panel->weights, table);
        return 0;
    case VECHE_BY_LIKELIEST:
        kernels->label(table, panel->n_rows, k, model->biases, labels);
        for (int64_t i = 0; i < veche_min(panel->n_rows, rows->count - begin); i++) {
            soft->costs[begin + i] = (table[labels[i] * ROWS + i] + model->biases[labels[i]]) / 2;
            objective += panel->weights[i] * soft->costs[begin + i];
        }
        concentrate(panel, k, labels, panel->weights, table);
        return objective;
    case VECHE_BY_NEAREST_MEMBERSHIP:
        kernels->label(table, panel->n_rows, k, NULL, labels);
        objective = kernels->fuzzify(panel, k, model->m, model->offset, false, table);
        for (int64_t i = 0; i < panel->n_rows; i++)
            per_row[i] = table[labels[i] * ROWS + i];
        concentrate(panel, k, labels, per_row, table);
        return objective;
    case VECHE_BY_POSTERIOR:
        return kernels->posteriors(panel, k, model->biases, table, per_row);
    default:
        return kernels->fuzzify(panel, k, model->m, model->offset,
                                soft->masses == VECHE_BY_RAISED_MEMBERSHIP, table);
    }
}

static void accumulate(void *state, veche_chunk chunk, double *statistics) {
    const veche_soft *soft = state;
    const veche_rows *rows = &soft->fit.rows;
    double *table = chunk.scratch, *scratch = table + soft->fit.k * ROWS, weights[ROWS];
    for (int64_t begin = chunk.begin; begin < chunk.end; begin += ROWS) {
        const int64_t count = veche_min(chunk.end - begin, ROWS);
        const veche_panel panel = {(const double *)soft->strips.data + begin * rows->cols,
                                   rows->weights ? rows->weights + begin : weights,
                                   veche_round_up(count, VECHE_ROW_STEP), rows->cols,
                                   rows->extent.has_gaps};
        if (begin == chunk.begin || count < ROWS)
            for (int64_t i = 0; i < panel.n_rows; i++)
                weights[i] = i < count;
        statistics[0] += weigh(soft, &panel, begin, table);
        veche_moment_kernels_float64()->add_moments(&panel, &soft->model.geometry, soft->order,
                                                    table, scratch, statistics + 1);
    }
}

double veche_soft_radius(const veche_soft *soft, const double *statistics) {
    double mass = 0;
    for (int64_t c = 0; c < soft->fit.k; c++)
        mass += *veche_soft_moments(soft, statistics, c).mass;
    return mass > 0 ? sqrt(fabs(statistics[0]) / mass) : 0;
}

static bool objective(veche_call *call, void *state, const double *statistics, double *value) {
    (void)call;
    veche_soft *soft = state;
    *value = statistics[0];
    if (soft->n_started++ == 0 || *value < soft->fit.result->objective)
        soft->best_radius = veche_soft_radius(soft, statistics);
    return true;
}

static veche_method method_of(const veche_soft *soft) {
    const int64_t k = soft->fit.k, d = soft->fit.rows.cols;
    const int64_t scratch = soft->order == VECHE_COVARIANCES ? veche_moments_scratch(d) : 0;
    veche_method method = soft->method;
    method.state = (void *)soft;
    method.n_statistics = 1 + k * veche_moments_size(soft->order, d);
    method.row_ns = 2 * veche_placing_ns(&soft->model.geometry, d);
    if (soft->order == VECHE_COVARIANCES && !soft->model.geometry.whiteners)
        method.row_ns += 0.03 * (double)(d * d); /* a start places rows cheaply, but sums in full */
    method.scratch_size = (k + scratch) * ROWS * (int64_t)sizeof(double);
    method.accumulate = accumulate;
    method.gather = soft->fit.rows.blocks ? veche_ask_moments : NULL;
    method.objective = objective;
    return method;
}

bool veche_open_soft(veche_call *call, veche_soft *soft, double *array, double m, double offset) {
    const int64_t k = soft->fit.k, d = soft->fit.rows.cols;
    const bool correlated = soft->order == VECHE_COVARIANCES;
    const int64_t size = veche_soft_model_size(k, d, correlated);
    if (!array)
        array = veche_alloc(call, size, sizeof *array);
    soft->method.model =
        veche_alloc_zeroed(call, veche_product(k, soft->method.width), sizeof(double));
    if (!soft->method.model || !veche_touch(call, array, size, sizeof *array))
        return false;
    soft->model = veche_new_soft_model(array, k, d, correlated, m, offset);
    soft->method = method_of(soft);
    soft->fit.rows.dtype = VECHE_FLOAT64;
    return veche_pack_rows(call, &soft->fit.rows, &soft->strips);
}

double *veche_soft_sweep(veche_call *call, const veche_soft *variant) {
    const veche_method method = method_of(variant);
    double *statistics = veche_alloc(call, method.n_statistics, sizeof *statistics);
    return statistics && veche_sweep_rows(call, variant->fit.rows.count, &method, statistics)
               ? statistics
               : NULL;
}

void veche_install_centers(const veche_soft *soft) {
    const int64_t d = soft->fit.rows.cols;
    for (int64_t c = 0; c < soft->fit.k; c++)
        memcpy(soft->model.geometry.centers + c * d, veche_soft_record(soft, c),
               (size_t)d * sizeof(double));
}

double veche_move_centers(const veche_soft *soft, const double *statistics) {
    double longest = 0;
    for (int64_t c = 0; c < soft->fit.k; c++) {
        const veche_moments moments = veche_soft_moments(soft, statistics, c);
        double *center = veche_soft_record(soft, c), squares = 0;
        for (int64_t j = 0; j < soft->fit.rows.cols; j++) {
            const double before = center[j];
            if (moments.present[j] > 0)
                center[j] += moments.sums[j] / moments.present[j];
            squares += (center[j] - before) * (center[j] - before);
        }
        longest = squares > longest ? squares : longest;
    }
    veche_install_centers(soft);
    return sqrt(longest);
}

bool veche_settle_centers(veche_call *call, const veche_soft *soft) {
    veche_soft crisp = *soft;
    crisp.masses = soft->labels ? VECHE_BY_LABEL : VECHE_BY_NEAREST;
    crisp.order = VECHE_MEANS;
    double first_move = 0;
    for (int step = 0; step < SETTLING_STEPS; step++) {
        double *statistics = veche_soft_sweep(call, &crisp);
        if (!statistics)
            return false;
        const double move = veche_move_centers(&crisp, statistics);
        veche_free(call, statistics);
        first_move = step == 0 ? move : first_move;
        if (move <= 0.01 * first_move)
            break;
    }
    return true;
}

bool veche_count_merged(veche_call *call, const veche_soft *soft, int64_t *n_merged) {
    const veche_geometry *geometry = &soft->model.geometry;
    const int64_t d = soft->fit.rows.cols;
    const double near = pow(MERGED_SHARE * soft->best_radius, 2);
    int64_t count = 0;
    for (int64_t c = 1; n_merged && c < geometry->k; c++) {
        bool merged = false;
        for (int64_t earlier = 0; earlier < c && !merged; earlier++) {
            double squares = 0;
            for (int64_t j = 0; j < d && squares <= near; j++) {
                const double gap =
                    (geometry->centers[c * d + j] - geometry->centers[earlier * d + j]) *
                    (geometry->scales ? geometry->scales[j] : 1);
                squares += gap * gap;
            }
            merged = squares <= near;
        }
        count += merged;
        if (!veche_poll(call, 1))
            return false;
    }
    if (n_merged)
        *n_merged = count;
    return true;
}

static bool to_callers_units(veche_call *call, const veche_soft *soft) {
    const veche_rows *rows = &soft->fit.rows;
    const veche_soft_model *model = &soft->model;
    const veche_geometry *geometry = &model->geometry;
    const int64_t d = rows->cols;
    for (int64_t j = 0; j < d; j++) {
        const double factor = rows->factors ? rows->factors[j] : 1;
        const double offset = rows->factors ? rows->offsets[j] : 0;
        const double log_unit = log(factor) + log(rows->scale);
        if (rows->factors && log_unit > LOG_GREATEST_UNIT)
            return veche_invalid(
                call, "column %" PRId64 " of X varies by less than 1e-295; scale it up", j);
        for (int64_t c = 0; c < geometry->k; c++) {
            const int64_t at = c * d + j;
            geometry->centers[at] = (geometry->centers[at] / factor + offset) / rows->scale;
            if (geometry->scales)
                geometry->scales[at] = geometry->scales[at] * factor * rows->scale;
            for (int64_t i = j; geometry->whiteners && i < d; i++)
                geometry->whiteners[(c * d + i) * d + j] *= factor * rows->scale;
            if (model->biases) {
                model->biases[c] -= 2 * log_unit;
                geometry->penalties[at] += 2 * log_unit;
            }
        }
    }
    return true;
}

static bool take_census(veche_call *call, veche_soft *soft, veche_placement_totals *totals) {
    soft->fit.census = veche_ask_placement(call, soft, totals);
    return soft->fit.census != NULL;
}

bool veche_close_soft(veche_call *call, veche_soft *soft, veche_placement_totals *totals) {
    veche_fit *fit = &soft->fit;
    veche_fit_result *result = fit->result;
    int64_t *callers_starts = result->starts;
    int64_t *starts = callers_starts ? callers_starts : veche_alloc(call, fit->k, sizeof *starts);
    const veche_placement placement = {
        .labels = result->labels, .weights = fit->options.sample_weight, .totals = totals};
    result->starts = starts;
    const bool closed =
        starts && to_callers_units(call, soft) &&
        veche_place_rows(call, &fit->rows.x, fit->rows.extent.has_gaps, &soft->model, placement) &&
        (!fit->rows.blocks || take_census(call, soft, totals)) &&
        veche_close_fit(call, fit, &soft->method, false);
    result->starts = callers_starts;
    for (int64_t c = 0; closed && c < fit->k; c++)
        soft->model.numbers[starts[c]] = (double)c;
    return closed;
}
