/* Silhouette widths and Dunn's index from given distances, in one pass and O(n) memory. */
#include <inttypes.h>

#include "core/memory.h"
#include "distance/clusters.h"
#include "distance/runs.h"
#include "validity/ratios.h"
#include "veche/validity.h"

/* A row's distance to itself may be a rounding error, of at most this share of its greatest. */
static const double DIAGONAL_TOLERANCE = 1e-5;

typedef struct {
    double width, diameter, separation;
    bool sound;
} line_summary;

typedef struct {
    const veche_matrix *distances;
    const int64_t *labels, *rows;
    veche_groups groups;
    int64_t k;
    line_summary *lines;
} scan;

static line_summary summarize_line(const scan *job, int64_t line, int64_t row) {
    const void *values = veche_row(job->distances, line);
    const veche_dtype dtype = job->distances->dtype;
    const int64_t *members = job->groups.rows, *starts = job->groups.starts;
    const double self = veche_get(values, dtype, row);
    veche_run own = VECHE_EMPTY_RUN, others = VECHE_EMPTY_RUN;
    double mates = 0, nearest = INFINITY;
    for (int64_t c = 0; c < job->k; c++) {
        veche_run run = VECHE_EMPTY_RUN;
        for (int64_t at = starts[c]; at < starts[c + 1]; at++) {
            const double value = members[at] == row ? 0 : veche_get(values, dtype, members[at]);
            run = veche_join_runs(run, (veche_run){value, value, value});
        }
        const double size = (double)(starts[c + 1] - starts[c]);
        if (job->labels[members[starts[c]]] == job->labels[row]) {
            own = run;
            mates = size - 1;
        } else {
            others = veche_join_runs(others, run);
            nearest = run.sum / size < nearest ? run.sum / size : nearest;
        }
    }
    const veche_run all = veche_join_runs(own, others);
    return (line_summary){mates > 0 ? veche_silhouette_width(own.sum / mates, nearest) : 0,
                          own.greatest, others.least,
                          isfinite(all.sum) && all.least >= 0 &&
                              fabs(self) <= DIAGONAL_TOLERANCE * all.greatest};
}

static void summarize_lines(void *argument, veche_chunk chunk) {
    const scan *job = argument;
    for (int64_t line = chunk.begin; line < chunk.end; line++) {
        const int64_t row = job->rows ? job->rows[line] : line;
        job->lines[line] = job->labels[row] < 0 ? (line_summary){NAN, 0, INFINITY, true}
                                                : summarize_line(job, line, row);
    }
}

static bool refuse_line(veche_call *call, const scan *job, int64_t line) {
    const int64_t row = job->rows ? job->rows[line] : line;
    for (int64_t step = 1; step <= job->distances->cols; step++) {
        const int64_t col = (row + step) % job->distances->cols; /* the diagonal comes last */
        const double value = veche_at(job->distances, line, col);
        if (job->labels[col] >= 0 && (col == row ? value != 0 : !(value >= 0) || isinf(value)))
            return veche_invalid(call,
                                 "the distance from row %" PRId64 " to row %" PRId64 " is %g; it "
                                 "must be %s",
                                 row, col, value, col == row ? "0" : "finite and not negative");
    }
    return veche_invalid(call, "the distances from row %" PRId64 " overflow; rescale them", row);
}

static bool scan_lines(veche_call *call, scan *job) {
    if (!veche_check_shape(call, job->distances, "X", 0))
        return false;
    const int64_t m = job->distances->rows, n = job->distances->cols;
    if (!job->rows && m != n)
        return veche_invalid(call, "X is %" PRId64 " x %" PRId64 "; distances must be square", m,
                             n);
    if ((job->rows && !veche_check_rows(call, job->rows, m, n)) ||
        !veche_group_labels(call, job->labels, n, &job->groups, &job->k) ||
        !veche_check_several(call, job->k))
        return false;
    job->lines = veche_alloc(call, m, sizeof *job->lines);
    if (!job->lines || !veche_parallel(call, veche_loop_of(m, (double)n), summarize_lines, job))
        return false;
    for (int64_t line = 0; line < m; line++)
        if (!job->lines[line].sound)
            return refuse_line(call, job, line);
    return true;
}

veche_status veche_silhouette_precomputed(veche_context *context, const veche_matrix *distances,
                                          const int64_t *labels, const int64_t *rows,
                                          double *widths) {
    veche_call call = veche_begin(context);
    scan job = {distances, labels, .rows = rows};
    if (veche_check_pointer(&call, widths, "widths") && scan_lines(&call, &job))
        for (int64_t line = 0; line < distances->rows; line++)
            widths[line] = job.lines[line].width;
    return veche_end(&call);
}

veche_status veche_dunn_precomputed(veche_context *context, const veche_matrix *distances,
                                    const int64_t *labels, const int64_t *rows,
                                    veche_dunn_extremes *seen, double *score) {
    veche_call call = veche_begin(context);
    scan job = {distances, labels, .rows = rows};
    veche_dunn_extremes none = {0, INFINITY};
    seen = seen ? seen : &none;
    if (veche_check_pointer(&call, score, "score") && scan_lines(&call, &job) &&
        veche_check_spread(&call, job.k, job.groups.starts[job.k])) {
        for (int64_t line = 0; line < distances->rows; line++) {
            seen->diameter = fmax(seen->diameter, job.lines[line].diameter);
            seen->separation = fmin(seen->separation, job.lines[line].separation);
        }
        *score = 1 / veche_spread_over_gap(seen->diameter, seen->separation);
    }
    return veche_end(&call);
}
