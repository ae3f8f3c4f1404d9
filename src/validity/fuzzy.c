/* Indices of a fuzzy partition: Xie and Beni (1991), Kwon (1998), Tang, Sun and Sun (2005), and the
 * fuzzy simplified silhouette (Campello and Hruschka, 2006). One pass gives all four, in O(ncd)
 * time; the memberships need not be stored. */
#include <inttypes.h>

#include "core/memory.h"
#include "distance/engine.h"
#include "scaling/columns.h"
#include "validity/ratios.h"
#include "veche/validity.h"

enum { BAND = 24 }; /* rows whose distances are computed together */

static const veche_formula SQUARES = {.fold = VECHE_FOLD_SQUARES};

typedef struct {
    double objective, widths, weights;
} totals;

typedef struct {
    veche_matrix x;
    veche_strips centers;
    veche_fuzzy_score_options options;
    totals *parts; /* per chunk */
} fuzzy_job;

veche_fuzzy_score_options veche_default_fuzzy_score_options(void) {
    return (veche_fuzzy_score_options){.fit_m = 2, .m = 2, .alpha = 1};
}

static double power(double base, double exponent) {
    return exponent == 1 ? base : exponent == 2 ? base * base : pow(base, exponent);
}

/* A row that lies on some centers belongs to them alone, in equal shares. */
static const double *c_means_memberships(const double *squares, int64_t c, double m, double *u) {
    const double exponent = 1 / (m - 1);
    double least = INFINITY, sum = 0;
    for (int64_t k = 0; k < c; k++)
        least = squares[k] < least ? squares[k] : least;
    for (int64_t k = 0; k < c; k++)
        sum += u[k] = squares[k] > 0 ? power(least / squares[k], exponent) : 1;
    for (int64_t k = 0; k < c; k++)
        u[k] /= sum;
    return u;
}

static void add_row(const fuzzy_job *job, const double *squares, const double *u, totals *sums) {
    const int64_t c = job->centers.rows;
    int64_t top = 0;
    double objective = 0, runner_up = 0, other = INFINITY;
    for (int64_t k = 0; k < c; k++) {
        objective += power(u[k], job->options.m) * squares[k];
        top = u[k] > u[top] ? k : top;
    }
    for (int64_t k = 0; k < c; k++) {
        runner_up = k != top && u[k] > runner_up ? u[k] : runner_up;
        other = k != top && squares[k] < other ? squares[k] : other;
    }
    const double weight = power(u[top] - runner_up, job->options.alpha);
    sums->objective += objective;
    sums->widths += weight * veche_silhouette_width(sqrt(squares[top]), sqrt(other));
    sums->weights += weight;
}

static void add_rows(void *argument, veche_chunk chunk) {
    const fuzzy_job *job = argument;
    const int64_t c = job->centers.rows;
    const double *given = job->options.memberships;
    double *u = chunk.scratch, *squares = u + c;
    totals sums = {0};
    for (int64_t first = chunk.begin; first < chunk.end; first += BAND) {
        const veche_block band = {first, veche_min(first + BAND, chunk.end), 0, c, squares, c,
                                  false};
        veche_distance_block(&SQUARES, &job->x, &job->centers, &band);
        for (int64_t i = first; i < band.row_end; i++) {
            const double *row = squares + (i - first) * c;
            add_row(job, row,
                    given ? given + i * c : c_means_memberships(row, c, job->options.fit_m, u),
                    &sums);
        }
    }
    job->parts[chunk.index] = sums;
}

static bool sum_rows(veche_call *call, fuzzy_job *job, totals *sums) {
    const int64_t c = job->centers.rows;
    veche_loop loop =
        veche_loop_of(job->x.rows, (4 + veche_pair_ns(&SQUARES, &job->centers)) * (double)c);
    loop.grain = veche_round_up(loop.grain, BAND);
    loop.scratch_size = (BAND + 1) * c * (int64_t)sizeof(double);
    job->parts = veche_alloc(call, veche_chunk_count(loop), sizeof *job->parts);
    if (!job->parts || !veche_parallel(call, loop, add_rows, job))
        return false;
    *sums = (totals){0};
    for (const totals *part = job->parts; part < job->parts + veche_chunk_count(loop); part++)
        *sums = (totals){sums->objective + part->objective, sums->widths + part->widths,
                         sums->weights + part->weights};
    return true;
}

/* Squared distances: the least and the mean between centers, and the mean to the data's mean. */
typedef struct {
    double least, mean, from_middle;
} center_gaps;

static bool measure_centers(veche_call *call, const fuzzy_job *job, const veche_matrix *centers,
                            center_gaps *gaps) {
    const int64_t c = centers->rows;
    double *squares = veche_alloc(call, c, sizeof *squares);
    const veche_column *columns = veche_summarize_columns(call, &job->x);
    if (!squares || !columns)
        return false;
    *gaps = (center_gaps){.least = INFINITY};
    for (int64_t k = 0; k < c && veche_poll(call, 0); k++) {
        veche_distance_block(&SQUARES, centers, &job->centers,
                             &(veche_block){k, k + 1, 0, c, squares, c, false});
        for (int64_t other = 0; other < k; other++) {
            gaps->least = fmin(gaps->least, squares[other]);
            gaps->mean += squares[other] / (double)veche_pair_count(c);
        }
        for (int64_t j = 0; j < centers->cols; j++)
            gaps->from_middle += power(veche_at(centers, k, j) - columns[j].mean, 2) / (double)c;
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
    veche_extent extent, of_centers;
    if (!veche_check_pointer(call, scores, "scores") ||
        !veche_check_matrix(call, x, "X", 0, &extent) ||
        !veche_check_matrix(call, centers, "centers", 0, &of_centers) ||
        !veche_check_several(call, centers->rows) ||
        !check_options(call, options, x->rows, centers->rows))
        return false;
    if (centers->cols != x->cols)
        return veche_invalid(call, "the centers have %" PRId64 " columns and X has %" PRId64,
                             centers->cols, x->cols);
    extent.largest = fmax(extent.largest, of_centers.largest);
    const double scale = veche_safe_scale(extent, VECHE_FLOAT64);
    fuzzy_job job = {.options = options};
    veche_matrix scaled;
    center_gaps gaps;
    totals sums;
    if (!veche_convert(call, x, VECHE_FLOAT64, scale, &job.x) ||
        !veche_convert(call, centers, VECHE_FLOAT64, scale, &scaled) ||
        !veche_pack(call, &scaled, NULL, scaled.rows, &job.centers) ||
        !measure_centers(call, &job, &scaled, &gaps) || !sum_rows(call, &job, &sums))
        return false;
    const double softening = scale * scale / (double)scaled.rows; /* 1 / c, in the caller's units */
    *scores = (veche_fuzzy_scores){
        .xie_beni = veche_spread_over_gap(sums.objective / (double)x->rows, gaps.least),
        .kwon = veche_spread_over_gap(sums.objective + gaps.from_middle, gaps.least),
        .tang_sun_sun = veche_spread_over_gap(sums.objective + gaps.mean, gaps.least + softening),
        .silhouette = sums.weights > 0 ? sums.widths / sums.weights : 0};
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
