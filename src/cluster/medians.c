/* Lloyd's algorithm with medians (Bradley, Mangasarian and Street, 1997).
 *
 * Medians do not merge, so a sweep only counts, and the update selects in the columns of the
 * clusters that changed. O(nkd) time a step, O(n) memory.
 */
#include <math.h>

#include "cluster/lloyd.h"
#include "cluster/median.h"
#include "core/labels.h"
#include "core/memory.h"

/* The statistics of a cluster. */
enum { SIZE, N_MOVED, N_STATISTICS };

static bool start(veche_call *call, void *argument) {
    (void)call;
    veche_lloyd *lloyd = argument;
    veche_start_centers(lloyd);
    for (int64_t i = 0; i < lloyd->assigner.rows->count; i++)
        lloyd->labels[i] = -1;
    return true;
}

static void accumulate(void *argument, veche_chunk chunk, double *statistics) {
    const veche_lloyd *lloyd = argument;
    for (int64_t begin = chunk.begin; begin < chunk.end; begin += VECHE_ROW_STEP) {
        const int32_t *nearest = veche_assign_step(&lloyd->assigner, begin, chunk.scratch);
        for (int64_t i = begin; i < veche_min(begin + VECHE_ROW_STEP, chunk.end); i++) {
            const int64_t old = lloyd->labels[i], new = nearest[i - begin];
            statistics[new * N_STATISTICS + SIZE]++;
            if (old != new) {
                statistics[new * N_STATISTICS + N_MOVED]++;
                statistics[(old < 0 ? new : old) * N_STATISTICS + N_MOVED]++;
                lloyd->labels[i] = (int32_t)new;
            }
        }
    }
}

typedef struct {
    const veche_rows *rows;
    veche_groups groups;
    const double *statistics; /* NULL: every cluster has changed */
    double *medians;          /* k x cols; NaN where the center stays */
} median_job;

static void median_chunk(void *argument, veche_chunk chunk) {
    const median_job *job = argument;
    const veche_rows rows = *job->rows;
    for (int64_t at = chunk.begin; at < chunk.end; at++) {
        const int64_t c = at / rows.cols, j = at % rows.cols;
        const int64_t *members = job->groups.rows + job->groups.starts[c];
        const bool changed = !job->statistics || job->statistics[c * N_STATISTICS + N_MOVED] > 0;
        const int64_t size = changed ? job->groups.starts[c + 1] - job->groups.starts[c] : 0;
        double *values = chunk.scratch, *weights = values + size + VECHE_MEDIAN_SLACK, total = 0;
        int64_t n = 0;
        for (int64_t i = 0; i < size; i++) {
            const double value = veche_at(&rows.x, veche_source_row(&rows, members[i]), j);
            if (isnan(value))
                continue;
            values[n] = rows.scale * value;
            total += weights[n++] = veche_row_weight(&rows, members[i]);
        }
        job->medians[at] =
            n > 0 ? veche_median_kernels_float64()->select(values, weights, n, total) : NAN;
    }
}

static bool objective(veche_call *call, void *argument, const double *statistics, double *sum) {
    (void)statistics;
    const veche_lloyd *lloyd = argument;
    double *distances = veche_own_distances(call, lloyd);
    if (!distances)
        return false;
    *sum = 0;
    for (int64_t i = 0; i < lloyd->assigner.rows->count; i++)
        *sum += veche_row_weight(lloyd->assigner.rows, i) * distances[i];
    veche_free(call, distances);
    return true;
}

/* In the call's memory; NULL on failure. */
static double *find_medians(veche_call *call, const veche_lloyd *lloyd, const double *statistics) {
    const veche_rows *rows = lloyd->assigner.rows;
    const int64_t k = lloyd->assigner.k;
    median_job job = {rows, .statistics = statistics,
                      .medians = veche_alloc(call, k * rows->cols, sizeof(double))};
    int64_t *labels = veche_alloc(call, rows->count, sizeof *labels), largest = 0;
    if (!labels)
        return NULL;
    for (int64_t i = 0; i < rows->count; i++)
        labels[i] = lloyd->labels[i];
    if (!veche_poll(call, 0) || !veche_group_rows(call, labels, rows->count, k, &job.groups) ||
        !veche_poll(call, 0))
        return NULL;
    for (int64_t c = 0; c < k; c++)
        largest = veche_max(largest, job.groups.starts[c + 1] - job.groups.starts[c]);
    veche_loop loop = veche_loop_of(k * rows->cols, 5 * (double)rows->count / (double)k);
    if (largest <
        1 << 18) /* a chunk takes the columns of a cache line, unless that delays a cancel */
        loop.grain = veche_max(loop.grain, veche_min(rows->cols, 8));
    loop.scratch_size = 2 * (largest + VECHE_MEDIAN_SLACK) * (int64_t)sizeof(double);
    return veche_parallel(call, loop, median_chunk, &job) ? job.medians : NULL;
}

static bool update(veche_call *call, void *argument, const double *statistics, double *change) {
    veche_lloyd *lloyd = argument;
    const veche_rows *rows = lloyd->assigner.rows;
    const int64_t mark = veche_mark(call), k = lloyd->assigner.k;
    bool has_empty = false, filled = false;
    double sum, squares = 0;
    for (int64_t c = 0; c < k; c++)
        has_empty |= statistics[c * N_STATISTICS + SIZE] == 0;
    if (!objective(call, lloyd, statistics, &sum) ||
        (has_empty && !veche_fill_empty_clusters(call, lloyd, &filled)))
        return false;
    const double *medians = find_medians(call, lloyd, filled ? NULL : statistics);
    if (!medians)
        return false;
    for (int64_t at = 0; at < k * rows->cols; at++)
        if (!isnan(medians[at]))
            squares += veche_move_center(lloyd, at, medians[at]);
    veche_set_centers(&lloyd->assigner, lloyd->centers);
    const double deviation = sum / (rows->total_weight * (double)rows->cols);
    *change = filled ? INFINITY : squares > 0 ? squares / (deviation * deviation) : 0;
    veche_release(call, mark);
    return true;
}

bool veche_medians_method(veche_call *call, veche_lloyd *lloyd, veche_method *method) {
    *method = (veche_method){.state = lloyd,
                             .model = lloyd->centers,
                             .width = lloyd->assigner.rows->cols,
                             .n_statistics = lloyd->assigner.k * N_STATISTICS,
                             .row_ns = lloyd->assigner.row_ns + 1,
                             .scratch_size = lloyd->assigner.scratch_size,
                             .cityblock = true,
                             .start = start,
                             .accumulate = accumulate,
                             .update = update,
                             .objective = objective};
    return call->status == VECHE_OK;
}
