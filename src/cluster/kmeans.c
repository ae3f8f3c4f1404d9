/* The public calls of k-means. The algorithm is in means.c, medians.c and assign.c. */
#include "cluster/kmeans.h"

#include <inttypes.h>

#include "cluster/lloyd.h"
#include "cluster/lloyd_blocks.h"
#include "core/memory.h"
#include "core/sort.h"

static bool check_metric(veche_call *call, veche_metric_kind metric) {
    return metric == VECHE_EUCLIDEAN || metric == VECHE_SQEUCLIDEAN || metric == VECHE_COSINE ||
           metric == VECHE_CITYBLOCK ||
           veche_invalid(
               call, "metric must be Euclidean, cosine or city-block; use k-medoids for others");
}

typedef struct {
    const veche_assigner *assigner;
    const int32_t *known;  /* the labels of the kept rows, or NULL to find them */
    const int64_t *number; /* what each label is written as, or NULL for itself */
    int64_t *labels;
} label_job;

static void label_chunk(void *argument, veche_chunk chunk) {
    const label_job job = *(const label_job *)argument;
    const veche_rows rows = *job.assigner->rows;
    for (int64_t begin = chunk.begin; begin < chunk.end; begin += VECHE_ROW_STEP) {
        const int32_t *nearest =
            job.known ? job.known + begin : veche_assign_step(job.assigner, begin, chunk.scratch);
        for (int64_t i = 0; i < veche_min(VECHE_ROW_STEP, chunk.end - begin); i++)
            job.labels[veche_source_row(&rows, begin + i)] =
                job.number ? job.number[nearest[i]] : nearest[i];
    }
}

static bool write_labels(veche_call *call, label_job job) {
    const veche_rows *rows = job.assigner->rows;
    for (int64_t i = 0; rows->kept && i < rows->x.rows; i++)
        job.labels[i] = -1;
    veche_loop loop = veche_loop_of(rows->count, job.known ? 0.5 : job.assigner->row_ns);
    loop.grain = veche_round_up(loop.grain, VECHE_ROW_STEP);
    loop.scratch_size = job.assigner->scratch_size;
    return veche_parallel(call, loop, label_chunk, &job);
}

/* Labels the rows of x by the centers listed in `order`, of which the earliest wins a tie. */
static bool place_rows(veche_call *call, const veche_matrix *x, veche_metric_kind metric,
                       const veche_matrix *centers, const int64_t *order, int64_t k,
                       int64_t *labels) {
    const int flags = VECHE_ALLOW_NO_ROWS | (metric == VECHE_COSINE ? 0 : VECHE_ALLOW_GAPS);
    const int64_t d = centers->cols;
    veche_rows rows;
    veche_extent extent;
    if (!veche_check_matrix(call, centers, "centers", 0, &extent) ||
        !veche_view_rows(call, x, NULL, flags, &rows))
        return false;
    if (x->cols != d)
        return veche_invalid(call, "X has %" PRId64 " columns, but the centers have %" PRId64,
                             x->cols, d);
    /* The centers set the scale, so that one huge row cannot make the others' distances vanish. */
    if (metric != VECHE_COSINE) {
        veche_scale_rows(&rows, rows.extent);
        veche_scale_rows(&rows, extent);
    } else if (!veche_normalize_rows(call, &rows)) {
        return false;
    }
    veche_assigner assigner;
    double *scaled = veche_alloc(call, k * d, sizeof *scaled);
    if (!scaled || !veche_make_assigner(call, &rows, k, metric == VECHE_CITYBLOCK, &assigner))
        return false;
    for (int64_t at = 0; at < k * d; at++)
        scaled[at] = rows.scale * veche_at(centers, order[at / d], at % d);
    veche_set_centers(&assigner, scaled);
    return write_labels(call, (label_job){&assigner, NULL, order, labels});
}

/* Labels the rows of weight 0 too, by the centers that have rows of their own. */
static bool place_all_rows(veche_call *call, const veche_fit *fit, veche_metric_kind metric,
                           const double *model) {
    const veche_rows *rows = &fit->rows;
    int64_t *order = veche_alloc(call, fit->k, sizeof *order), n_used = 0;
    bool *used = veche_alloc_zeroed(call, fit->k, sizeof *used);
    veche_matrix centers = {model, fit->k, rows->cols, VECHE_FLOAT64};
    if (!used || !veche_convert(call, &centers, VECHE_FLOAT64, 1 / rows->scale, &centers))
        return false;
    for (int64_t i = 0; i < rows->count; i++)
        used[fit->result->labels[veche_source_row(rows, i)]] = true;
    for (int64_t c = 0; c < fit->k; c++)
        if (used[c])
            order[n_used++] = c;
    return place_rows(call, &rows->x, metric, &centers, order, n_used, fit->result->labels);
}

bool veche_fit_kmeans(veche_call *call, const veche_matrix *x, veche_metric_kind metric,
                      const veche_fit_options *options, veche_fit_result *result) {
    const bool cityblock = metric == VECHE_CITYBLOCK;
    veche_lloyd lloyd = {.spherical = metric == VECHE_COSINE};
    veche_fit fit;
    const int flags =
        lloyd.spherical ? VECHE_UNIT_ROWS : VECHE_ALLOW_GAPS | (cityblock ? 0 : VECHE_ALLOW_BLOCKS);
    if (!check_metric(call, metric) || !veche_open_fit(call, x, options, result, flags, &fit))
        return false;
    const veche_rows *rows = &fit.rows;
    lloyd.centers = veche_alloc(call, fit.k * rows->cols, sizeof *lloyd.centers);

    const int64_t mark = veche_mark(call);
    veche_method method;
    lloyd.labels =
        veche_alloc(call, veche_round_up(rows->count, VECHE_ROW_STEP), sizeof *lloyd.labels);
    if (!veche_make_assigner(call, rows, fit.k, cityblock, &lloyd.assigner) ||
        !(cityblock ? veche_medians_method : veche_means_method)(call, &lloyd, &method) ||
        !veche_alternate(call, &fit, &method))
        return false;
    const bool labeled = !rows->blocks && (options->init || options->n_init == 1);
    veche_set_centers(&lloyd.assigner, lloyd.centers);
    if (!write_labels(call, (label_job){&lloyd.assigner, labeled ? lloyd.labels : NULL, NULL,
                                        result->labels}))
        return false;
    veche_release(call, mark);
    fit.census = rows->blocks ? veche_ask_census(call, &lloyd) : NULL;

    /* Between unit vectors, the cosine distance is half the squared distance. */
    result->objective /= rows->scale;
    result->objective /= cityblock ? 1 : lloyd.spherical ? 2 : rows->scale;
    result->objective /= rows->weight_scale;
    return (!rows->kept || !rows->weights || place_all_rows(call, &fit, metric, lloyd.centers)) &&
           veche_close_fit(call, &fit, &method, true);
}

veche_status veche_kmeans(veche_context *context, const veche_matrix *x, veche_metric_kind metric,
                          const veche_fit_options *options, veche_fit_result *result) {
    veche_call call = veche_begin(context);
    veche_fit_kmeans(&call, x, metric, options, result);
    return veche_end(&call);
}

bool veche_label_by_centers(veche_call *call, const veche_matrix *x, veche_metric_kind metric,
                            const veche_matrix *centers, const int64_t *starts, int64_t *labels) {
    if (!check_metric(call, metric) || !veche_check_shape(call, centers, "centers", 0) ||
        !veche_check_pointer(call, labels, "labels"))
        return false;
    const int64_t k = centers->rows;
    if (k > INT32_MAX)
        return veche_invalid(call, "centers must have fewer than 2^31 rows");
    double *keys = veche_alloc(call, k, sizeof *keys);
    int64_t *order = veche_alloc(call, k, sizeof *order);
    if (!order)
        return false;
    for (int64_t c = 0; c < k; c++)
        keys[c] = (double)(starts ? starts[c] : c);
    return veche_argsort(call, keys, k, order) &&
           place_rows(call, x, metric, centers, order, k, labels);
}

veche_status veche_nearest_center(veche_context *context, const veche_matrix *x,
                                  veche_metric_kind metric, const veche_matrix *centers,
                                  const int64_t *starts, int64_t *labels) {
    veche_call call = veche_begin(context);
    veche_label_by_centers(&call, x, metric, centers, starts, labels);
    return veche_end(&call);
}
