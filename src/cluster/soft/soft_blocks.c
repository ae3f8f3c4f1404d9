#include "cluster/soft/soft_blocks.h"

#include <math.h>
#include <string.h>

#include "core/memory.h"

enum { SETTINGS, CENTERS, SCALES, PENALTIES, WHITENERS, BIASES }; /* the parts of a request */
enum { MASSES, ORDER, FUZZIFIER, OFFSET, N_SETTINGS };
enum { OBJECTIVE, ENTROPY, CENSUS }; /* the reply of VECHE_ASK_PLACEMENT */

static double *ask(veche_call *call, const veche_soft *soft, veche_question question,
                   int64_t n_sums, int64_t n_least) {
    const veche_soft_model *model = &soft->model;
    const veche_geometry *geometry = &model->geometry;
    const int64_t k = geometry->k, d = soft->fit.rows.cols;
    const double settings[] = {soft->masses, soft->order, model->m, model->offset};
    const veche_request request = {question, n_sums, n_least,
                                   .parts = {[SETTINGS] = {settings, N_SETTINGS},
                                             [CENTERS] = {geometry->centers, k * d},
                                             [SCALES] = {geometry->scales, k * d},
                                             [PENALTIES] = {geometry->penalties, k * d},
                                             [WHITENERS] = {geometry->whiteners, k * d * d},
                                             [BIASES] = {model->biases, k}}};
    return veche_ask_rows(call, &soft->fit.rows, request);
}

/* As much of the asker's state as a sweep reads, over the slab's rows. */
static veche_soft soft_of(const veche_request *request, const veche_slab *slab) {
    const veche_part *parts = request->parts;
    const double *settings = parts[SETTINGS].data;
    const int64_t k = parts[CENTERS].size / request->cols;
    return (veche_soft){
        .fit = {.rows = veche_rows_of(request, slab), .k = k},
        .model = {{k, (double *)parts[CENTERS].data, (double *)parts[SCALES].data,
                   (double *)parts[PENALTIES].data, (double *)parts[WHITENERS].data},
                  .biases = (double *)parts[BIASES].data,
                  .m = settings[FUZZIFIER],
                  .offset = settings[OFFSET]},
        .masses = (veche_masses)settings[MASSES],
        .order = (veche_moment_order)settings[ORDER]};
}

bool veche_ask_moments(veche_call *call, void *state, double *statistics) {
    const veche_soft *soft = state;
    const int64_t size = 1 + soft->fit.k * veche_moments_size(soft->order, soft->fit.rows.cols);
    double *reply = ask(call, soft, VECHE_ASK_MOMENTS, size, 0);
    if (!reply)
        return false;
    memcpy(statistics, reply, (size_t)size * sizeof *reply);
    veche_free(call, reply);
    return true;
}

bool veche_answer_moments(veche_call *call, const veche_request *request, const veche_slab *slab,
                          double *reply) {
    veche_soft soft = soft_of(request, slab);
    const double *statistics =
        veche_pack_rows(call, &soft.fit.rows, &soft.strips) ? veche_soft_sweep(call, &soft) : NULL;
    if (statistics)
        memcpy(reply, statistics, (size_t)request->n_sums * sizeof *reply);
    return statistics != NULL;
}

/* They are the moments of one cluster around the sample's mean, which is near enough to the true
 * one that no digits cancel. */
bool veche_ask_column_moments(veche_call *call, const veche_rows *rows, double *means,
                              double *deviations) {
    veche_soft whole = {.fit = {.rows = *rows, .k = 1},
                        .model.geometry = {.k = 1, .centers = means},
                        .masses = VECHE_BY_NEAREST,
                        .order = VECHE_VARIANCES};
    whole.fit.rows.dtype = VECHE_FLOAT64;
    const double *statistics = veche_soft_sweep(call, &whole);
    if (!statistics)
        return false;
    const veche_moments moments = veche_soft_moments(&whole, statistics, 0);
    for (int64_t j = 0; j < rows->cols; j++) {
        const double shift = moments.sums[j] / *moments.mass;
        means[j] += shift;
        deviations[j] = sqrt(fmax(moments.squares[j] / *moments.mass - shift * shift, 0));
    }
    return true;
}

const double *veche_ask_placement(veche_call *call, const veche_soft *soft,
                                  veche_placement_totals *totals) {
    const double *reply = ask(call, soft, VECHE_ASK_PLACEMENT, CENSUS + soft->fit.k, soft->fit.k);
    if (reply && totals)
        *totals = (veche_placement_totals){reply[OBJECTIVE], reply[ENTROPY]};
    return reply ? reply + CENSUS : NULL;
}

bool veche_answer_placement(veche_call *call, const veche_request *request, const veche_slab *slab,
                            double *reply) {
    veche_soft_model model = soft_of(request, slab).model;
    const int64_t k = model.geometry.k, n = slab->block.x.rows;
    veche_placement_totals totals = {0};
    const veche_placement placement = {.labels = veche_alloc(call, n, sizeof(int64_t)),
                                       .totals = model.biases ? &totals : NULL};
    model.numbers = veche_alloc(call, k, sizeof(double));
    for (int64_t c = 0; model.numbers && c < k; c++)
        model.numbers[c] = (double)c;
    if (!model.numbers || !veche_place_rows(call, &slab->block.x, false, &model, placement))
        return false;
    reply[OBJECTIVE] = totals.objective;
    reply[ENTROPY] = totals.entropy;
    for (int64_t i = 0; i < n; i++)
        veche_count_row(reply + CENSUS, k, placement.labels[i], slab->block.first_row + i);
    return true;
}
