#include "cluster/soft/model.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "cluster/alternate.h"
#include "core/memory.h"
#include "veche/soft.h"

/* The array opens with these; then come the centers, factors, penalties, biases and numbers. */
enum { CLUSTERS, COLUMNS, CORRELATED, FUZZIFIER, OFFSET, HEADER_SIZE };

enum { ROWS = VECHE_PANEL_ROWS };

int64_t veche_soft_model_size(int64_t n_clusters, int64_t cols, bool correlated) {
    const double d = (double)cols, per_cluster = (correlated ? d * d : d) + 2 * d + 2;
    return (int64_t)fmin(HEADER_SIZE + fmax((double)n_clusters * per_cluster, 0), 0x1p62);
}

static veche_soft_model view(double *array) {
    const int64_t k = (int64_t)array[CLUSTERS], d = (int64_t)array[COLUMNS];
    const bool correlated = array[CORRELATED] != 0;
    double *centers = array + HEADER_SIZE, *factors = centers + k * d;
    double *penalties = factors + k * d * (correlated ? d : 1), *biases = penalties + k * d;
    return (veche_soft_model){
        {k, centers, correlated ? NULL : factors, penalties, correlated ? factors : NULL},
        array[FUZZIFIER] == 0 ? biases : NULL,
        biases + k,
        array[FUZZIFIER],
        array[OFFSET]};
}

veche_soft_model veche_new_soft_model(double *array, int64_t k, int64_t d, bool correlated,
                                      double m, double offset) {
    const double header[HEADER_SIZE] = {(double)k, (double)d, correlated, m, offset};
    memset(array, 0, (size_t)veche_soft_model_size(k, d, correlated) * sizeof *array);
    memcpy(array, header, sizeof header);
    const veche_soft_model model = view(array);
    for (int64_t i = 0; model.geometry.scales && i < k * d; i++)
        model.geometry.scales[i] = 1;
    for (int64_t c = 0; c < k; c++)
        model.numbers[c] = (double)c;
    return model;
}

typedef struct {
    veche_rows rows;
    const veche_soft_model *model;
    veche_placement out;
} place_job;

/* Adds the panel's objective and entropy to `totals`. */
static void place_panel(const place_job *job, const veche_panel *panel, int64_t begin,
                        int64_t count, double *table, double totals[2]) {
    const veche_panel_kernels *kernels = veche_panel_kernels_float64();
    const veche_soft_model *model = job->model;
    const veche_placement out = job->out;
    const int64_t k = model->geometry.k;
    kernels->distances(panel, &model->geometry, table);
    if (out.labels) {
        int64_t nearest[ROWS];
        kernels->label(table, panel->n_rows, k, model->biases, nearest);
        for (int64_t i = 0; i < count; i++)
            out.labels[begin + i] = !panel->has_gaps || veche_has_value(&job->rows.x, begin + i)
                                        ? (int64_t)model->numbers[nearest[i]]
                                        : -1;
    }
    double log_densities[ROWS];
    if (model->biases && (out.memberships || out.log_densities || out.totals))
        totals[0] += kernels->posteriors(panel, k, model->biases, table, log_densities);
    else if (out.memberships)
        kernels->fuzzify(panel, k, model->m, model->offset, false, table);
    if (model->biases && out.log_densities)
        memcpy(out.log_densities + begin, log_densities, (size_t)count * sizeof(double));
    for (int64_t c = 0; out.memberships && c < k; c++) {
        double *column = out.memberships + begin * k + (int64_t)model->numbers[c];
        for (int64_t i = 0; i < count; i++)
            column[i * k] = table[c * ROWS + i];
    }
    if (out.totals)
        totals[1] += kernels->entropy(panel, k, table);
}

static void place_chunk(void *state, veche_chunk chunk, double *totals) {
    const place_job *job = state;
    double *table = (double *)chunk.scratch + veche_panel_scratch(job->rows.cols), weights[ROWS];
    for (int64_t begin = chunk.begin; begin < chunk.end; begin += ROWS) {
        const int64_t count = veche_min(chunk.end - begin, ROWS);
        const veche_panel panel =
            veche_pack_panel(&job->rows, begin, count, weights, chunk.scratch);
        if (job->out.weights)
            memcpy(weights, job->out.weights + begin, (size_t)count * sizeof *weights);
        place_panel(job, &panel, begin, count, table, totals);
    }
}

bool veche_place_rows(veche_call *call, const veche_matrix *x, bool has_gaps,
                      const veche_soft_model *model, veche_placement placement) {
    place_job job = {{.x = *x,
                      .extent.has_gaps = has_gaps,
                      .count = x->rows,
                      .cols = x->cols,
                      .dtype = VECHE_FLOAT64,
                      .scale = 1},
                     model,
                     placement};
    const int64_t scratch = veche_panel_scratch(x->cols) + ROWS * model->geometry.k;
    const veche_method method = {.state = &job,
                                 .n_statistics = 2,
                                 .row_ns = veche_placing_ns(&model->geometry, x->cols) +
                                           0.3 * (double)x->cols,
                                 .scratch_size = scratch * (int64_t)sizeof(double),
                                 .accumulate = place_chunk};
    double totals[2];
    if (!veche_sweep_rows(call, x->rows, &method, totals))
        return false;
    if (placement.totals)
        *placement.totals = (veche_placement_totals){totals[0], totals[1]};
    return true;
}

bool veche_refuse_gaps(veche_call *call, const veche_matrix *x) {
    int64_t cell = 0;
    while (!isnan(veche_get(x->data, x->dtype, cell)))
        cell++;
    return veche_invalid(call,
                         "X has a gap (NaN) at row %" PRId64 ", column %" PRId64
                         "; fill it, or fit a mixture with diag or spherical covariances",
                         cell / x->cols, cell % x->cols);
}

/* A stored model may be damaged, and what is checked here decides which memory is touched. */
static bool is_model(const double *array, int64_t size) {
    if (size < HEADER_SIZE || size > VECHE_LONGEST ||
        !(array[CLUSTERS] >= 1 && array[CLUSTERS] <= (double)size) ||
        !(array[COLUMNS] >= 1 && array[COLUMNS] <= (double)size) ||
        veche_soft_model_size((int64_t)array[CLUSTERS], (int64_t)array[COLUMNS],
                              array[CORRELATED] != 0) > size)
        return false;
    const veche_soft_model model = view((double *)array);
    for (int64_t c = 0; c < model.geometry.k; c++)
        if (!(model.numbers[c] >= 0 && model.numbers[c] < (double)model.geometry.k))
            return false;
    return true;
}

static bool predict(veche_call *call, const veche_matrix *x, const double *array, int64_t size,
                    veche_placement placement) {
    if (!array || !is_model(array, size))
        return veche_invalid(call, "model is not one that a soft fit wrote");
    const veche_soft_model model = view((double *)array);
    veche_extent extent;
    if (!veche_check_matrix(call, x, "X", VECHE_ALLOW_GAPS | VECHE_ALLOW_NO_ROWS, &extent))
        return false;
    if (extent.has_gaps && model.geometry.whiteners)
        return veche_refuse_gaps(call, x);
    if (x->cols != (int64_t)array[COLUMNS])
        return veche_invalid(call, "X has %" PRId64 " columns, but the fit had %.0f", x->cols,
                             array[COLUMNS]);
    if (placement.log_densities && !model.biases)
        return veche_invalid(call, "only a mixture has log densities; pass NULL");
    return x->rows == 0 || veche_place_rows(call, x, extent.has_gaps, &model, placement);
}

veche_status veche_soft_predict(veche_context *context, const veche_matrix *x, const double *model,
                                int64_t size, int64_t *labels, double *memberships,
                                double *log_densities) {
    veche_call call = veche_begin(context);
    predict(&call, x, model, size,
            (veche_placement){labels, memberships, log_densities, NULL, NULL});
    return veche_end(&call);
}
