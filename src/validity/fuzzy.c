/* Indices of a fuzzy partition: Xie and Beni (1991), Kwon (1998), Tang, Sun and Sun (2005), and the
 * fuzzy simplified silhouette (Campello and Hruschka, 2006). One pass gives all four, in O(ncd)
 * time; the memberships need not be stored. Gaps are left out of the distances, as in the fit. */
#include "validity/fuzzy.h"

#include <inttypes.h>
#include <string.h>

#include "cluster/alternate.h"
#include "cluster/soft/model.h"
#include "core/memory.h"
#include "scaling/columns.h"
#include "validity/ratios.h"
#include "veche/validity.h"

enum { ROWS = VECHE_PANEL_ROWS };

static const veche_formula SQUARES = {.fold = VECHE_FOLD_SQUARES};

typedef struct {
    veche_rows rows;
    veche_geometry geometry;
    veche_fuzzy_score_options options;
} fuzzy_job;

veche_fuzzy_score_options veche_default_fuzzy_score_options(void) {
    return (veche_fuzzy_score_options){.fit_m = 2, .m = 2, .alpha = 1};
}

static void add_rows(void *state, veche_chunk chunk, double *sums) {
    const fuzzy_job *job = state;
    const veche_panel_kernels *kernels = veche_panel_kernels_float64();
    const veche_fuzzy_score_options options = job->options;
    const int64_t k = job->geometry.k;
    double *squares = chunk.scratch, *u = squares + k * ROWS, weights[ROWS];
    for (int64_t begin = chunk.begin; begin < chunk.end; begin += ROWS) {
        const int64_t count = veche_min(chunk.end - begin, ROWS);
        const veche_panel panel = veche_pack_panel(&job->rows, begin, count, weights, u + k * ROWS);
        kernels->distances(&panel, &job->geometry, squares);
        for (int64_t i = 0; options.memberships && i < panel.n_rows; i++) {
            const int64_t row = veche_source_row(&job->rows, begin + veche_min(i, count - 1));
            for (int64_t c = 0; c < k; c++)
                u[c * ROWS + i] = options.memberships[row * k + c];
        }
        if (!options.memberships)
            kernels->fuzzify(&panel, k, options.fit_m, 0, false,
                             memcpy(u, squares, (size_t)(k * ROWS) * sizeof *u));
        veche_fuzzy_kernels_float64()->add_rows(&panel, k, squares, u, options.m, options.alpha,
                                                sums);
    }
}

static bool sum_rows(veche_call *call, fuzzy_job *job, double *sums) {
    const int64_t d = job->rows.cols, scratch = 2 * job->geometry.k * ROWS + veche_panel_scratch(d);
    const veche_method method = {.state = job,
                                 .n_statistics = VECHE_FUZZY_SUMS,
                                 .row_ns = 2 * veche_placing_ns(&job->geometry, d),
                                 .scratch_size = scratch * (int64_t)sizeof(double),
                                 .accumulate = add_rows};
    return veche_sweep_rows(call, job->rows.count, &method, sums);
}

/* Squared distances: the least and the mean between centers, and the mean to the data's mean. */
typedef struct {
    double least, mean, from_middle;
} center_gaps;

static bool measure_centers(veche_call *call, const veche_rows *rows, const veche_matrix *centers,
                            center_gaps *gaps) {
    const int64_t c = centers->rows;
    double *squares = veche_alloc(call, c, sizeof *squares);
    const veche_column *columns = veche_summarize_columns(call, &rows->x);
    veche_strips packed;
    if (!squares || !columns || !veche_pack(call, centers, NULL, c, &packed))
        return false;
    *gaps = (center_gaps){.least = INFINITY};
    for (int64_t k = 0; k < c && veche_poll(call, 0); k++) {
        veche_distance_block(&SQUARES, centers, &packed,
                             &(veche_block){k, k + 1, 0, c, squares, c, false});
        for (int64_t other = 0; other < k; other++) {
            gaps->least = fmin(gaps->least, squares[other]);
            gaps->mean += squares[other] / (double)veche_pair_count(c);
        }
        for (int64_t j = 0; j < centers->cols; j++) {
            const double gap = veche_at(centers, k, j) - columns[j].mean * rows->scale;
            gaps->from_middle +=
                columns[j].least <= columns[j].greatest ? gap * gap / (double)c : 0;
        }
    }
    return true;
}

static bool check_options(veche_call *call, veche_fuzzy_score_options options, int64_t n,
                          int64_t c) {
    if (!options.memberships && !(options.fit_m > 1 && isfinite(options.fit_m)))
        return veche_invalid(call, "m is %g; it must be finite and above 1", options.fit_m);
    if (!(options.m >= 1 && isfinite(options.m)))
        return veche_invalid(call, "m is %g; it must be finite and at least 1", options.m);
    if (!(options.alpha >= 0 && isfinite(options.alpha)))
        return veche_invalid(call, "alpha is %g; it must be finite and at least 0", options.alpha);
    for (int64_t at = 0; options.memberships && at < n * c; at++)
        if (!(options.memberships[at] >= 0 && options.memberships[at] <= 1 + 1e-6))
            return veche_invalid(call, "row %" PRId64 " has the membership %g, outside [0, 1]",
                                 at / c, options.memberships[at]);
    return true;
}

static bool score_fuzzy(veche_call *call, const veche_matrix *x, const veche_matrix *centers,
                        veche_fuzzy_score_options options, veche_fuzzy_scores *scores) {
    fuzzy_job job = {.options = options};
    veche_rows *rows = &job.rows;
    veche_extent extent;
    if (!veche_check_pointer(call, scores, "scores") ||
        !veche_view_rows(call, x, NULL, VECHE_ALLOW_GAPS, rows) ||
        !veche_check_matrix(call, centers, "centers", 0, &extent) ||
        !veche_check_several(call, centers->rows) ||
        !check_options(call, options, x->rows, centers->rows))
        return false;
    if (centers->cols != x->cols)
        return veche_invalid(call, "the centers have %" PRId64 " columns and X has %" PRId64,
                             centers->cols, x->cols);
    if (rows->count == 0)
        return veche_invalid(call, "X has nothing but gaps (NaN)");
    extent.largest = fmax(extent.largest, rows->extent.largest);
    rows->dtype = VECHE_FLOAT64;
    veche_scale_rows(rows, extent);
    veche_matrix scaled;
    center_gaps gaps;
    if (!veche_convert(call, centers, VECHE_FLOAT64, rows->scale, &scaled) ||
        !measure_centers(call, rows, &scaled, &gaps))
        return false;
    job.geometry = (veche_geometry){.k = scaled.rows, .centers = (double *)scaled.data};
    double sums[VECHE_FUZZY_SUMS];
    if (!sum_rows(call, &job, sums))
        return false;
    const double J = sums[VECHE_FUZZY_OBJECTIVE], weights = sums[VECHE_FUZZY_WEIGHTS];
    const double softening = rows->scale * rows->scale / (double)scaled.rows; /* 1 / c, unscaled */
    *scores = (veche_fuzzy_scores){
        .xie_beni = veche_spread_over_gap(J / (double)rows->count, gaps.least),
        .kwon = veche_spread_over_gap(J + gaps.from_middle, gaps.least),
        .tang_sun_sun = veche_spread_over_gap(J + gaps.mean, gaps.least + softening),
        .silhouette = weights > 0 ? sums[VECHE_FUZZY_WIDTHS] / weights : 0};
    return true;
}

veche_status veche_score_fuzzy(veche_context *context, const veche_matrix *x,
                               const veche_matrix *centers,
                               const veche_fuzzy_score_options *options,
                               veche_fuzzy_scores *scores) {
    veche_call call = veche_begin(context);
    score_fuzzy(&call, x, centers, options ? *options : veche_default_fuzzy_score_options(),
                scores);
    return veche_end(&call);
}
