/* Indices of the scatter about the clusters' means, in O(nd) memory:
 *   Calinski and Harabasz (1974), and the trace, in O(nd) time;
 *   Davies and Bouldin (1979), in O(nd + k^2 d);
 *   the determinant and the invariant criteria (Friedman and Rubin, 1967), in O(nd^2 + d^3).
 */
#include <float.h>
#include <inttypes.h>

#include "cluster/alternate.h"
#include "core/memory.h"
#include "distance/clusters.h"
#include "linalg/cholesky.h"
#include "linalg/product.h"
#include "linalg/vectors.h"
#include "validity/ratios.h"
#include "veche/validity.h"

enum { BLOCK_ROWS = 128 };

/* A column follows from the earlier ones if they leave less than this share of its scatter. */
static const double SINGULAR = 1e-12;

static double sum_of_squares(const double *values, int64_t count) {
    return veche_dot(values, values, count);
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

/* Takes the lower triangle of x'x from `negated`, over rows that stay in the cache meanwhile. */
static void multiply_columns(void *matrix, veche_chunk chunk, double *negated) {
    const veche_matrix *x = matrix;
    const int64_t d = x->cols;
    for (int64_t first = chunk.begin; first < chunk.end; first += BLOCK_ROWS)
        for (int64_t i = 0; i < d; i += VECHE_PRODUCT_ROWS) {
            const double *rows = veche_row(x, first);
            const int64_t end = veche_min(i + VECHE_PRODUCT_ROWS, d);
            veche_product_kernels_float64()->subtract(&(veche_matrix_product){
                negated + i * d, rows + i, rows, d, end - i,
                veche_min(BLOCK_ROWS, chunk.end - first), end, .transposed = true});
        }
}

/* Adds x'x to `sum`. */
static bool add_scatter(veche_call *call, const veche_matrix *x, double *sum) {
    const int64_t d = x->cols;
    const veche_method method = {.state = (void *)x,
                                 .n_statistics = d * d,
                                 .row_ns = 1 + 0.02 * (double)(d * d),
                                 .accumulate = multiply_columns};
    double *negated = veche_alloc(call, d * d, sizeof *negated);
    if (!negated || !veche_sweep_rows(call, x->rows, &method, negated))
        return false;
    for (int64_t i = 0; i < d; i++)
        for (int64_t j = 0; j < d; j++)
            sum[i * d + j] -= negated[veche_max(i, j) * d + veche_min(i, j)];
    veche_free(call, negated);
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
            *score += v[i] * veche_dot(within + i * d, v, row + 1);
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
