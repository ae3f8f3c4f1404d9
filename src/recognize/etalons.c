/* The nearest class mean. The fit takes O(nd) time, and a prediction O(kd) a row; neither copies
 * the rows unless the metric transforms them. */
#include <inttypes.h>
#include <math.h>
#include <stdatomic.h>

#include "cluster/assign.h"
#include "cluster/means.h"
#include "core/memory.h"
#include "distance/space.h"
#include "recognize/classes.h"
#include "veche/recognize.h"

enum { MOST_CHUNKS = 256, CHUNK_ROWS_PER_CLASS = 16 };

bool veche_check_classes(veche_call *call, const int64_t *labels, int64_t n, int64_t n_classes) {
    if (n_classes < 1 || n_classes > veche_min(n, INT32_MAX))
        return veche_invalid(call,
                             "n_classes is %" PRId64 "; it must be between 1 and the number of "
                             "rows, %" PRId64,
                             n_classes, n);
    bool *seen = veche_alloc_zeroed(call, n_classes, sizeof *seen);
    if (!seen || !veche_check_pointer(call, labels, "labels"))
        return false;
    for (int64_t i = 0; i < n; i++) {
        if (labels[i] < 0 || labels[i] >= n_classes)
            return veche_invalid(call,
                                 "labels has %" PRId64 " at row %" PRId64
                                 "; a class must be from 0 to %" PRId64,
                                 labels[i], i, n_classes - 1);
        seen[labels[i]] = true;
    }
    for (int64_t c = 0; c < n_classes; c++)
        if (!seen[c])
            return veche_invalid(call, "class %" PRId64 " has no row", c);
    return true;
}

typedef struct {
    veche_tally_layout layout;
    int64_t k;
    int32_t *labels; /* of the rows that have a value */
    double *tallies; /* k for each chunk; in the end, the first k are the totals */
} tally_job;

static void tally_chunk(void *argument, veche_chunk chunk) {
    const tally_job *job = argument;
    veche_means_kernels_for(job->layout.rows->dtype)
        ->enter_rows(&job->layout, job->labels, chunk.begin, chunk.end, chunk.scratch,
                     job->tallies + chunk.index * job->k * job->layout.stride);
}

/* Sums start from a class's first value in each column, so that an offset costs no digits. */
static bool set_anchors(veche_call *call, const tally_job *job) {
    const veche_rows *rows = job->layout.rows;
    const int64_t d = rows->cols;
    int64_t unset = job->k * d;
    for (int64_t at = 0; at < unset; at++)
        job->layout.anchors[at] = NAN;
    for (int64_t i = 0; i < rows->count && unset > 0; i++) {
        double *anchor = job->layout.anchors + job->labels[i] * d;
        if (!rows->extent.has_gaps && !isnan(anchor[0]))
            continue;
        for (int64_t j = 0; j < d; j++)
            if (isnan(anchor[j])) {
                anchor[j] = veche_at(&rows->x, veche_source_row(rows, i), j) * rows->scale;
                unset -= !isnan(anchor[j]);
            }
        if (!veche_poll(call, 0))
            return false;
    }
    return true;
}

static bool tally_classes(veche_call *call, const int64_t *labels, tally_job *job) {
    const veche_rows *rows = job->layout.rows;
    const int64_t d = rows->cols, size = job->k * job->layout.stride;
    veche_loop loop = veche_loop_of(rows->count, 3 + 0.5 * (double)d);
    loop.grain =
        veche_max(veche_max(loop.grain, rows->count / MOST_CHUNKS), CHUNK_ROWS_PER_CLASS * job->k);
    loop.scratch_size = d * (int64_t)sizeof(double);
    const int64_t n_chunks = veche_max(veche_chunk_count(loop), 1);
    job->labels = veche_alloc(call, rows->count, sizeof *job->labels);
    job->tallies = veche_alloc_zeroed(call, veche_product(n_chunks, size), sizeof(double));
    if (!job->tallies)
        return false;
    for (int64_t i = 0; i < rows->count; i++)
        job->labels[i] = (int32_t)labels[veche_source_row(rows, i)];
    if (!set_anchors(call, job) || !veche_parallel(call, loop, tally_chunk, job))
        return false;
    for (int64_t chunk = 1; chunk < n_chunks; chunk++)
        for (int64_t at = 0; at < size; at++)
            job->tallies[at] += job->tallies[chunk * size + at];
    return true;
}

/* Moves the anchors to the means, and leaves the squares about those in the tallies. */
static void finish_column(const tally_job *job, int64_t j) {
    const veche_rows *rows = job->layout.rows;
    const int64_t d = rows->cols;
    double *means = job->layout.anchors + j, overall = 0, n_known = 0;
    for (int64_t c = 0; c < job->k; c++) {
        veche_tally *tally = (veche_tally *)(job->tallies + c * job->layout.stride);
        const double count = rows->extent.has_gaps ? tally->sums[d + j] : tally->count;
        if (count == 0)
            continue;
        means[c * d] += tally->sums[j] / count;
        tally->squares -= tally->sums[j] / count * tally->sums[j];
        n_known += count;
        overall += (means[c * d] - overall) * (count / n_known);
    }
    for (int64_t c = 0; c < job->k; c++)
        means[c * d] = (isnan(means[c * d]) ? overall : means[c * d]) / rows->scale;
}

static void fit(veche_call *call, veche_rows *rows, const int64_t *labels, int64_t k,
                double *etalons, double *spreads) {
    const int64_t d = rows->cols, head = sizeof(veche_tally) / sizeof(double);
    tally_job job = {{rows, etalons, head + (rows->extent.has_gaps ? 2 * d : d)}, .k = k};
    veche_scale_rows(rows, rows->extent);
    if (!tally_classes(call, labels, &job))
        return;
    for (int64_t j = 0; j < d; j++)
        finish_column(&job, j);
    for (int64_t c = 0; c < k; c++) {
        const veche_tally *tally = (veche_tally *)(job.tallies + c * job.layout.stride);
        spreads[c] = sqrt(fmax(tally->squares, 0) / fmax(tally->count, 1)) / rows->scale;
    }
}

veche_status veche_etalons_fit(veche_context *context, const veche_matrix *x, const int64_t *labels,
                               int64_t n_classes, double *etalons, double *spreads) {
    veche_call call = veche_begin(context);
    veche_rows rows;
    if (veche_view_rows(&call, x, NULL, VECHE_ALLOW_GAPS, &rows) &&
        veche_check_classes(&call, labels, x->rows, n_classes) &&
        veche_check_pointer(&call, etalons, "etalons") &&
        veche_check_pointer(&call, spreads, "spreads"))
        fit(&call, &rows, labels, n_classes, etalons, spreads);
    return veche_end(&call);
}

typedef struct {
    veche_dtype dtype;
    const double *spreads;
    bool squared; /* the distances are */
    int64_t *labels;
} choice_job;

/* The scratch keeps each row's least distance from one block to the next. */
static void choose_nearest(void *argument, const veche_block *block, veche_chunk chunk) {
    const choice_job job = *(const choice_job *)argument;
    double *leasts = chunk.scratch;
    for (int64_t i = chunk.begin, row = 0; i < chunk.end; i++, row++) {
        double least = block->col_begin ? leasts[row] : NAN;
        int64_t nearest = block->col_begin ? job.labels[i] : -1;
        for (int64_t c = block->col_begin, at = row * block->stride; c < block->col_end; c++) {
            double distance = veche_get(block->values, job.dtype, at++);
            if (job.spreads)
                distance = job.squared ? distance + job.spreads[c] * job.spreads[c]
                                       : hypot(distance, job.spreads[c]);
            const bool nearer = (distance < least) | (isnan(least) & !isnan(distance));
            nearest = nearer ? c : nearest;
            least = nearer ? distance : least;
        }
        leasts[row] = least;
        job.labels[i] = nearest;
    }
}

static bool predict_by_tiles(veche_call *call, veche_space_request request, choice_job job) {
    veche_space space;
    veche_strips packed;
    if (!veche_make_space(call, request, &space) ||
        !veche_pack(call, &space.targets, NULL, space.targets.rows, &packed))
        return false;
    /* Squares are in the order of their roots, but only roots survive extreme magnitudes. */
    if (space.formula.fold == VECHE_FOLD_SQUARES)
        space.formula.root = space.formula.extreme;
    job.squared = !space.formula.root;
    job.dtype = space.targets.dtype;
    const veche_pairs pairs = {&space.formula, &space.queries, &packed, false};
    veche_loop loop = veche_tile_loop(pairs);
    loop.scratch_size = loop.grain * (int64_t)sizeof(double);
    return veche_reduce_tiles(call, pairs, loop, choose_nearest, &job);
}

typedef struct {
    veche_assigner assigner;
    int64_t *labels;
    atomic_bool is_odd; /* some value is not finite, or is too large to square */
} pass_job;

static bool is_ordinary(const veche_matrix *x) {
    const veche_extent extent =
        veche_matrix_kernels_for(x->dtype)->measure(x->data, x->rows * x->cols);
    return !extent.has_gaps && isfinite(extent.largest) && veche_safe_scale(extent, x->dtype) == 1;
}

static void assign_chunk(void *argument, veche_chunk chunk) {
    pass_job *job = argument;
    const veche_rows *rows = job->assigner.rows;
    int32_t nearest[VECHE_ROW_STEP];
    for (int64_t begin = chunk.begin; begin < chunk.end && !job->is_odd; begin += VECHE_ROW_STEP) {
        const veche_matrix step =
            veche_row_range(&rows->x, begin, veche_min(begin + VECHE_ROW_STEP, chunk.end));
        if (!is_ordinary(&step))
            job->is_odd = true;
        const veche_strips strips = veche_pack_step(rows, begin, NULL, chunk.scratch);
        veche_assign_kernels_for(rows->dtype)->measure(&job->assigner, strips.data, nearest, NULL);
        for (int64_t i = 0; i < step.rows; i++)
            job->labels[begin + i] = nearest[i];
    }
}

/* With few classes the time goes in reading the rows, so they are checked while they are in the
 * cache. False if they need the care, or the message, that the tiles give. */
static bool predict_in_one_pass(veche_call *call, const veche_matrix *x,
                                const veche_matrix *etalons, bool cityblock, int64_t *labels) {
    if (x->cols != etalons->cols || x->dtype != etalons->dtype || !is_ordinary(etalons))
        return false;
    const veche_rows rows = {*x, .count = x->rows, .cols = x->cols, .dtype = x->dtype, .scale = 1};
    pass_job job = {{&rows, cityblock, etalons->rows, .centers = (void *)etalons->data},
                    .labels = labels};
    veche_loop loop = veche_loop_of(x->rows, 0.03 * (double)((etalons->rows + 16) * (x->cols + 4)));
    loop.grain = veche_round_up(loop.grain, VECHE_ROW_STEP);
    loop.scratch_size = veche_step_bytes(&rows);
    return veche_parallel(call, loop, assign_chunk, &job) && !job.is_odd;
}

static bool predict(veche_call *call, const veche_matrix *x, const veche_matrix *etalons,
                    const double *spreads, const veche_metric *metric, int64_t *labels) {
    const veche_metric_kind kind = metric ? metric->kind : VECHE_EUCLIDEAN;
    const bool plain =
        !spreads && (unsigned)kind <= VECHE_CITYBLOCK && !(metric && metric->weights);
    if (plain && predict_in_one_pass(call, x, etalons, kind == VECHE_CITYBLOCK, labels))
        return true;
    if (spreads && kind != VECHE_EUCLIDEAN)
        return veche_invalid(call, "the mean squared distance needs the Euclidean metric");
    for (int64_t c = 0; spreads && c < etalons->rows; c++)
        if (!(spreads[c] >= 0))
            return veche_invalid(call, "class %" PRId64 " has the spread %g", c, spreads[c]);
    const veche_space_request request = {etalons, "etalons", x, "X", metric, .lenient = true};
    return predict_by_tiles(call, request, (choice_job){.spreads = spreads, .labels = labels});
}

veche_status veche_etalons_predict(veche_context *context, const veche_matrix *x,
                                   const veche_matrix *etalons, const double *spreads,
                                   const veche_metric *metric, int64_t *labels) {
    veche_call call = veche_begin(context);
    if (veche_check_shape(&call, x, "X", VECHE_ALLOW_NO_ROWS) &&
        veche_check_shape(&call, etalons, "etalons", 0) && x->rows > 0 &&
        veche_check_pointer(&call, labels, "labels"))
        predict(&call, x, etalons, spreads, metric, labels);
    return veche_end(&call);
}
