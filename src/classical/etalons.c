/* k-etalons, or MacQueen's k-means (1967): one pass in which each row moves the nearest of k
 * running means. O(n k d) time.
 */
#include <string.h>

#include "classical/means.h"
#include "classical/point.h"
#include "cluster/kmeans.h"
#include "core/memory.h"
#include "veche/classical.h"

enum { CELLS_PER_POLL = 1 << 20 };

typedef struct {
    veche_running_mean *members;
    veche_strips packed; /* the means, of which those not yet started are hidden */
    int64_t count;
} etalons;

static void add_row(const etalons *e, int64_t c, const double *row) {
    veche_add_to_mean(&e->members[c], row, e->packed.cols, 1);
    double *cell = veche_packed_cell(&e->packed, c, 0);
    for (int64_t j = 0; j < e->packed.cols; j++)
        cell[j * e->packed.lanes] = e->members[c].mean[j];
}

static bool pass_over(veche_call *call, const veche_matrix *wide, etalons *e) {
    const veche_point_kernels *kernels = veche_point_kernels_float64();
    const int64_t k = e->packed.rows, rows_per_poll = CELLS_PER_POLL / (k * wide->cols) + 1;
    for (int64_t i = 0; i < wide->rows; i++) {
        double least;
        const int64_t nearest = kernels->nearest(veche_row(wide, i), &e->packed, &least);
        add_row(e, least > 0 && e->count < k ? e->count++ : nearest, veche_row(wide, i));
        if (i % rows_per_poll == 0 && !veche_poll(call, (double)i / (double)wide->rows))
            return false;
    }
    return true;
}

static bool k_etalons(veche_call *call, const veche_matrix *x, bool spread,
                      const veche_fit_options *options, veche_fit_result *result) {
    veche_fit fit;
    veche_matrix wide;
    if (!veche_open_wide_fit(call, x, options, result, &fit, &wide))
        return false;
    const int64_t k = fit.k, d = x->cols;
    const bool started = spread || options->init;
    etalons e = {.members = veche_alloc(call, k, sizeof *e.members)};
    double *starts = veche_alloc(call, k * d, sizeof *starts);
    double *sums = veche_alloc_zeroed(call, k * d, sizeof *sums);
    double *means = veche_alloc_zeroed(call, k * d, sizeof *means);
    const veche_matrix centers = {means, k, d, VECHE_FLOAT64};
    if (!veche_pack_exactly(call, &centers, NULL, k, &e.packed) ||
        (started &&
         !veche_place_centers(call, &fit, &(veche_method){.model = starts, .width = d}, 0)))
        return false;
    for (int64_t c = 0; c < k; c++) {
        e.members[c] = (veche_running_mean){.sum = sums + c * d, .mean = means + c * d};
        veche_hide_row(&e.packed, c);
        if (started)
            add_row(&e, e.count++, starts + c * d);
    }
    veche_stage(call, 0, 0.9);
    if (!pass_over(call, &wide, &e))
        return false;

    /* The labels must belong to the centers returned, which may be rounded. */
    for (int64_t i = 0; x->dtype == VECHE_FLOAT32 && i < k * d; i++)
        means[i] = (float)means[i];
    if (!veche_label_by_centers(call, &wide, VECHE_EUCLIDEAN,
                                &(veche_matrix){means, e.count, d, VECHE_FLOAT64}, NULL,
                                result->labels))
        return false;
    double squares = 0;
    for (int64_t i = 0; i < x->rows; i++)
        squares += veche_squared_gap(veche_row(&wide, i), means + result->labels[i] * d, d);
    result->objective = squares / fit.rows.scale / fit.rows.scale;
    return veche_close_fit(call, &fit, &(veche_method){.model = means, .width = d}, true);
}

veche_status veche_k_etalons(veche_context *context, const veche_matrix *x, bool spread,
                             const veche_fit_options *options, veche_fit_result *result) {
    veche_call call = veche_begin(context);
    k_etalons(&call, x, spread, options, result);
    return veche_end(&call);
}
