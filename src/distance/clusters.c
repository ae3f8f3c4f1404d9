#include "distance/clusters.h"

#include <math.h>

#include "core/memory.h"
#include "scaling/columns.h"

enum { CELLS_PER_POLL = 1 << 16 };

bool veche_group_labels(veche_call *call, const int64_t *labels, int64_t n, veche_groups *groups,
                        int64_t *n_clusters) {
    int64_t n_labels, k = 0;
    if (!veche_count_labels(call, labels, n, &n_labels) ||
        !veche_group_rows(call, labels, n, n_labels, groups))
        return false;
    for (int64_t label = 0; label < n_labels; label++)
        if (groups->starts[label + 1] > groups->starts[k])
            groups->starts[++k] = groups->starts[label + 1];
    *n_clusters = k;
    return k > 0 || veche_invalid(call, "every row is unassigned");
}

/* Copies the assigned rows, and finds where each of the grouped rows is in the copy. */
static bool drop_unassigned(veche_call *call, const veche_labeled *input, int64_t count,
                            veche_matrix *assigned, const int64_t **grouped) {
    const veche_matrix *x = input->x;
    int64_t *rows = veche_alloc(call, count, sizeof *rows);
    int64_t *place = veche_alloc(call, x->rows, sizeof *place);
    if (!place)
        return false;
    for (int64_t i = 0, kept = 0; i < x->rows; i++)
        if (input->labels[i] >= 0) {
            place[i] = kept;
            rows[kept++] = i;
        }
    if (!veche_take_rows(call, x, rows, count, assigned))
        return false;
    for (int64_t at = 0; at < count; at++)
        rows[at] = place[(*grouped)[at]];
    *grouped = rows;
    return true;
}

bool veche_sort_clusters(veche_call *call, veche_labeled input, veche_clusters *clusters) {
    if (!veche_check_shape(call, input.x, "X", 0) ||
        !veche_group_labels(call, input.labels, input.x->rows, &clusters->groups, &clusters->k))
        return false;
    const int64_t count = clusters->groups.starts[clusters->k], *order = clusters->groups.rows;
    const bool whole = count == input.x->rows;
    const char *name = whole ? "X" : "X (less its unassigned rows)";
    veche_matrix assigned = *input.x, converted;
    veche_extent extent;
    if ((!whole && !drop_unassigned(call, &input, count, &assigned, &order)) ||
        !veche_check_matrix(call, &assigned, name, VECHE_ALLOW_GAPS, &extent))
        return false;
    const bool rescale = input.rescale && !(input.metric && input.metric->reference);
    clusters->scale = rescale ? veche_safe_scale(extent, VECHE_FLOAT64) : 1;
    const veche_space_request request = {&converted, name, .metric = input.metric};
    veche_space space;
    if (!veche_convert(call, &assigned, VECHE_FLOAT64, clusters->scale, &converted) ||
        !veche_make_space(call, request, &space))
        return false;
    clusters->formula = space.formula;
    return veche_take_rows(call, &space.targets, order, count, &clusters->x);
}

/* Centers one cluster and returns its sum of squares. Differences are taken from its first row, so
 * that equal rows have no spread at all. */
static double center(veche_call *call, double *restrict rows, int64_t n, int64_t d,
                     const double *origin, double *restrict mean) {
    for (int64_t i = 1; i < n; i++) {
        for (int64_t j = 0; j < d; j++)
            mean[j] += rows[i * d + j] -= rows[j];
        if (i * d % CELLS_PER_POLL < d && !veche_poll(call, 0))
            return 0;
    }
    for (int64_t j = 0; j < d; j++)
        mean[j] /= (double)n;
    double squares = 0;
    for (int64_t i = 1; i < n; i++) {
#pragma omp simd reduction(+ : squares)
        for (int64_t j = 0; j < d; j++) {
            rows[i * d + j] -= mean[j];
            squares += rows[i * d + j] * rows[i * d + j];
        }
        if (i * d % CELLS_PER_POLL < d && !veche_poll(call, 0))
            return 0;
    }
    for (int64_t j = 0; j < d; j++) {
        const double first = rows[j] - origin[j];
        rows[j] = -mean[j];
        squares += mean[j] * mean[j];
        mean[j] += first;
    }
    return squares;
}

bool veche_center_clusters(veche_call *call, veche_clusters *clusters, veche_moments *moments) {
    const int64_t k = clusters->k, d = clusters->x.cols;
    double *origin = veche_alloc(call, d, sizeof *origin);
    double *means = veche_alloc_zeroed(call, k * d, sizeof *means);
    double *squares = veche_alloc(call, k, sizeof *squares);
    const veche_column *columns = veche_summarize_columns(call, &clusters->x);
    if (!columns)
        return false;
    for (int64_t j = 0; j < d; j++)
        origin[j] = veche_nearest_to_zero(columns[j]);
    for (int64_t c = 0; c < k; c++) {
        double *rows = (double *)clusters->x.data + clusters->groups.starts[c] * d;
        squares[c] =
            center(call, rows, veche_cluster_size(&clusters->groups, c), d, origin, means + c * d);
        if (!veche_poll(call, 0))
            return false;
    }
    *moments = (veche_moments){origin, means, squares};
    return true;
}
