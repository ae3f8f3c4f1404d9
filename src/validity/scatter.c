/* Indices of the scatter about the clusters' means, in O(nd) memory:
 *   Calinski and Harabasz (1974), and the trace, in O(nd) time;
 *   Davies and Bouldin (1979), in O(nd + k^2 d);
 *   the determinant and the invariant criteria (Friedman and Rubin, 1967), in O(nd^2 + d^3).
 */
#include <float.h>
#include <inttypes.h>

#include "core/memory.h"
#include "distance/clusters.h"
#include "linalg/cholesky.h"
#include "validity/ratios.h"
#include "veche/validity.h"

enum { BLOCK_ROWS = 512 };

/* A column follows from the earlier ones if they leave less than this share of its scatter. */
static const double SINGULAR = 1e-12;

static double sum_of_squares(const double *values, int64_t count) {
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int64_t i = 0; i < count; i++)
        sum += values[i] * values[i];
    return sum;
}

static double trace_within(const veche_clusters *clusters, const veche_moments *moments) {
    double trace = 0;
    for (int64_t c = 0; c < clusters->k; c++)
        trace += moments->squares[c];
    return trace;
}

/* Turns the means into rows whose scatter about 0 is the scatter between the clusters. */
static veche_matrix weigh_means(const veche_clusters *clusters, double *means) {
    const int64_t k = clusters->k, d = clusters->x.cols;
    for (int64_t j = 0; j < d; j++) {
        const double first = means[j];
        double sum = 0;
        for (int64_t c = 0; c < k; c++)
            sum += (means[c * d + j] -= first) * (double)veche_cluster_size(&clusters->groups, c);
        for (int64_t c = 0; c < k; c++)
            means[c * d + j] = (means[c * d + j] - sum / (double)clusters->x.rows) *
                               sqrt((double)veche_cluster_size(&clusters->groups, c));
    }
    return (veche_matrix){means, k, d, VECHE_FLOAT64};
}

static bool calinski_harabasz(veche_call *call, const veche_clusters *clusters,
                              const veche_moments *moments, double *score) {
    const int64_t n = clusters->x.rows, k = clusters->k;
    const veche_matrix means = weigh_means(clusters, moments->means);
    const double between = sum_of_squares(means.data, k * means.cols);
    const double within = trace_within(clusters, moments);
    *score = between / within * (double)(n - k) / (double)(k - 1);
    return between + within > 0 || veche_invalid(call, "all the rows are equal");
}

typedef struct {
    const double *spreads;
    double *worst;
} rival_job;

static void find_rivals(void *argument, const veche_block *block, veche_chunk chunk) {
    const rival_job job = *(const rival_job *)argument;
    const double *gaps = block->values;
    for (int64_t a = chunk.begin; a < chunk.end; a++, gaps += block->stride) {
        double worst = job.worst[a];
        for (int64_t b = block->col_begin; b < block->col_end; b++) {
            const double ratio =
                veche_spread_over_gap(job.spreads[a] + job.spreads[b], gaps[b - block->col_begin]);
            worst = b != a && ratio > worst ? ratio : worst;
        }
        job.worst[a] = worst;
    }
}

static bool davies_bouldin(veche_call *call, const veche_clusters *clusters,
                           const veche_moments *moments, double *score) {
    const int64_t k = clusters->k, d = clusters->x.cols, *starts = clusters->groups.starts;
    const veche_matrix means = {moments->means, k, d, VECHE_FLOAT64};
    double *spreads = veche_alloc_zeroed(call, k, sizeof *spreads);
    double *worst = veche_alloc_zeroed(call, k, sizeof *worst);
    veche_strips packed;
    if (!worst || !veche_pack(call, &means, NULL, k, &packed))
        return false;
    for (int64_t c = 0; c < k; c++) {
        for (int64_t i = starts[c]; i < starts[c + 1]; i++)
            spreads[c] += sqrt(sum_of_squares(veche_row(&clusters->x, i), d));
        spreads[c] /= (double)(starts[c + 1] - starts[c]);
    }
    const veche_pairs pairs = {&clusters->formula, &means, &packed, false};
    if (!veche_reduce_tiles(call, pairs, veche_tile_loop(pairs), find_rivals,
                            &(rival_job){spreads, worst}))
        return false;
    *score = 0;
    for (int64_t c = 0; c < k; c++)
        *score += worst[c] / (double)k;
    return true;
}

/* Adds x'x to `sum`. The tile engine multiplies the columns, a block of rows at a time. */
static bool add_scatter(veche_call *call, const veche_matrix *x, double *sum) {
    static const veche_formula products = {.fold = VECHE_FOLD_PRODUCTS};
    const int64_t d = x->cols, mark = veche_mark(call);
    double *transposed = veche_alloc(call, d * BLOCK_ROWS, sizeof *transposed);
    double *part = veche_alloc(call, d * d, sizeof *part);
    if (!part)
        return false;
    for (int64_t first = 0; first < x->rows; first += BLOCK_ROWS) {
        const int64_t count = veche_min(BLOCK_ROWS, x->rows - first);
        const double *rows = veche_row(x, first);
        for (int64_t j = 0; j < d; j++)
            for (int64_t i = 0; i < count; i++)
                transposed[j * count + i] = rows[i * d + j];
        const veche_matrix columns = {transposed, d, count, VECHE_FLOAT64};
        veche_strips packed;
        if (!veche_pack(call, &columns, NULL, d, &packed) ||
            !veche_store_tiles(call, (veche_pairs){&products, &columns, &packed, false}, part) ||
            !veche_poll(call, 0))
            return false;
        for (int64_t at = 0; at < d * d; at++)
            sum[at] += part[at];
        veche_free(call, packed.data);
    }
    veche_release(call, mark);
    return true;
}

/* Factors a scatter matrix in place, and returns its first redundant column, or d. */
static int64_t factor(veche_call *call, double *scatter, int64_t d) {
    veche_cholesky(call, scatter, d, SINGULAR);
    int64_t j = 0;
    while (j < d && scatter[j * d + j] > 0)
        j++;
    return j;
}

static double log_determinant(const double *lower, int64_t d) {
    double sum = 0;
    for (int64_t j = 0; j < d; j++)
        sum += 2 * log(lower[j * d + j]);
    return sum;
}

/* With T = L L', tr (T^-1 W) is the sum of v W v' over the rows v of L^-1. */
static bool invariant_trace(veche_call *call, const double *within, const double *lower, int64_t d,
                            double *score) {
    double *inverse = veche_alloc(call, d * d, sizeof *inverse);
    if (!inverse)
        return false;
    veche_invert_lower(call, lower, d, inverse);
    *score = 0;
    for (int64_t row = 0; row < d && veche_poll(call, 0); row++) {
        const double *v = inverse + row * d;
        for (int64_t i = 0; i <= row; i++)
            for (int64_t j = 0; j <= row; j++)
                *score += v[i] * within[i * d + j] * v[j];
    }
    return true;
}

static bool matrix_criterion(veche_call *call, const veche_clusters *clusters,
                             const veche_moments *moments, veche_scatter_index index,
                             double *score) {
    const int64_t n = clusters->x.rows, d = clusters->x.cols;
    if (n - clusters->k < d)
        return veche_invalid(call,
                             "the scatter matrix is singular: %" PRId64 " columns and %" PRId64
                             " clusters need %" PRId64 " rows, and there are %" PRId64,
                             d, clusters->k, d + clusters->k, n);
    double *within = veche_alloc_zeroed(call, d * d, sizeof *within);
    double *total = veche_alloc(call, d * d, sizeof *total);
    if (!total || !add_scatter(call, &clusters->x, within))
        return false;
    for (int64_t at = 0; at < d * d; at++)
        total[at] = within[at];
    const veche_matrix means = weigh_means(clusters, moments->means);
    if (!add_scatter(call, &means, total))
        return false;
    const int64_t redundant = factor(call, total, d);
    if (redundant < d)
        return veche_invalid(call,
                             "the scatter matrix is singular: column %" PRId64 " is constant or a "
                             "linear combination of earlier columns; drop it",
                             redundant);
    if (index == VECHE_SCATTER_INVARIANT_TRACE)
        return invariant_trace(call, within, total, d, score);
    *score = 0;
    if (factor(call, within, d) < d)
        return true;
    const double divisor = index == VECHE_SCATTER_DETERMINANT ? 2 * (double)d * log(clusters->scale)
                                                              : log_determinant(total, d);
    const double logarithm = log_determinant(within, d) - divisor;
    *score = exp(logarithm);
    return (*score >= DBL_MIN && *score <= DBL_MAX) ||
           veche_invalid(call, "the determinant is about 1e%.0f, which float64 cannot hold",
                         logarithm / log(10));
}

static bool scatter(veche_call *call, veche_labeled input, veche_scatter_index index,
                    double *score) {
    if ((unsigned)index > VECHE_SCATTER_INVARIANT_DETERMINANT)
        return veche_invalid(call, "the index is unknown");
    veche_clusters clusters;
    veche_moments moments;
    if (!veche_check_pointer(call, score, "score") ||
        !veche_sort_clusters(call, input, &clusters) ||
        (index <= VECHE_DAVIES_BOULDIN && !veche_check_spread(call, clusters.k, clusters.x.rows)) ||
        !veche_center_clusters(call, &clusters, &moments))
        return false;
    switch (index) {
    case VECHE_CALINSKI_HARABASZ:
        return calinski_harabasz(call, &clusters, &moments, score);
    case VECHE_DAVIES_BOULDIN:
        return davies_bouldin(call, &clusters, &moments, score);
    case VECHE_SCATTER_TRACE:
        *score = trace_within(&clusters, &moments) / clusters.scale / clusters.scale;
        return true;
    default:
        return matrix_criterion(call, &clusters, &moments, index, score);
    }
}

veche_status veche_scatter(veche_context *context, const veche_matrix *x, const int64_t *labels,
                           veche_scatter_index index, double *score) {
    veche_call call = veche_begin(context);
    scatter(&call, (veche_labeled){x, labels, .rescale = true}, index, score);
    return veche_end(&call);
}
