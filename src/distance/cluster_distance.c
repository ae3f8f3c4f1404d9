/* Distances to and between clusters. Those that follow from the means cost O(nd) and then O(d) a
 * result; the others look at every pair once, in O(n^2 d) time and O(nd) memory. */
#include "veche/cluster_distance.h"

#include <inttypes.h>
#include <math.h>

#include "core/memory.h"
#include "distance/clusters.h"
#include "distance/runs.h"

static bool sort_clusters(veche_call *call, veche_labeled input, int64_t n_clusters,
                          veche_clusters *clusters) {
    if (!veche_sort_clusters(call, input, clusters) ||
        !veche_check_labels(call, input.labels, input.x->rows, n_clusters))
        return false;
    return clusters->k == n_clusters ||
           veche_invalid(call, "n_clusters is %" PRId64 ", but only %" PRId64 " labels have a row",
                         n_clusters, clusters->k);
}

/* The mean squared distance to a cluster is its variance plus the squared distance to its mean. */
static bool to_clusters(veche_call *call, const veche_matrix *queries, veche_clusters *clusters,
                        double *out) {
    const int64_t m = queries->rows, d = clusters->x.cols, k = clusters->k;
    if (queries->cols != d)
        return veche_invalid(call, "queries has %" PRId64 " columns and X has %" PRId64,
                             queries->cols, d);
    double *shifted = veche_alloc(call, m * d, sizeof *shifted);
    double *variances = veche_alloc(call, k, sizeof *variances);
    veche_moments moments;
    if (!variances || !veche_center_clusters(call, clusters, &moments))
        return false;
    const double unit = 1 / clusters->scale;
    for (int64_t c = 0; c < k; c++) {
        variances[c] =
            moments.squares[c] / (double)veche_cluster_size(&clusters->groups, c) * unit * unit;
        for (int64_t j = 0; j < d; j++)
            moments.means[c * d + j] *= unit;
    }
    for (int64_t i = 0; i < m; i++)
        for (int64_t j = 0; j < d; j++)
            shifted[i * d + j] = veche_at(queries, i, j) - moments.origin[j] * unit;
    if (!veche_store_distances(call, &(veche_formula){.fold = VECHE_FOLD_SQUARES},
                               &(veche_matrix){shifted, m, d, VECHE_FLOAT64},
                               &(veche_matrix){moments.means, k, d, VECHE_FLOAT64}, false, out))
        return false;
    for (int64_t i = 0; i < m; i++)
        for (int64_t c = 0; c < k; c++)
            out[i * k + c] += variances[c];
    return true;
}

veche_status veche_to_clusters(veche_context *context, const veche_matrix *queries,
                               const veche_matrix *x, const int64_t *labels, int64_t n_clusters,
                               double *out) {
    veche_call call = veche_begin(context);
    veche_clusters clusters;
    if (veche_check_matrix(&call, queries, "queries", VECHE_ALLOW_NO_ROWS, NULL) &&
        sort_clusters(&call, (veche_labeled){x, labels, .rescale = true}, n_clusters, &clusters) &&
        queries->rows > 0 && veche_check_pointer(&call, out, "out"))
        to_clusters(&call, queries, &clusters, out);
    return veche_end(&call);
}

static bool between_means(veche_call *call, veche_clusters *clusters, bool ward, double *out) {
    const int64_t k = clusters->k;
    veche_moments moments;
    if (!veche_center_clusters(call, clusters, &moments))
        return false;
    const veche_matrix means = {moments.means, k, clusters->x.cols, VECHE_FLOAT64};
    if (!veche_store_distances(call, &clusters->formula, &means, &means, false, out))
        return false;
    for (int64_t a = 0; a < k && veche_poll(call, 1); a++)
        for (int64_t b = 0; b < k; b++) {
            const double n_a = (double)veche_cluster_size(&clusters->groups, a);
            const double n_b = (double)veche_cluster_size(&clusters->groups, b);
            const double factor = ward ? sqrt(2 * n_a * n_b / (n_a + n_b)) : 1;
            out[a * k + b] = out[a * k + b] * factor / clusters->scale;
        }
    return true;
}

static void summarize_rows(void *runs, const veche_block *block, veche_chunk chunk) {
    const veche_runs_kernels *kernels = veche_runs_kernels_float64();
    const double *values = block->values;
    for (int64_t i = chunk.begin; i < chunk.end; i++, values += block->stride) {
        veche_run *run = (veche_run *)runs + i;
        const veche_run part = kernels->summarize(values, block->col_end - block->col_begin);
        *run = block->col_begin == 0 ? part : veche_join_runs(*run, part);
    }
}

/* Summarizes the distances to cluster c from each sorted row, starting at `first`. */
static bool summarize_cluster(veche_call *call, const veche_clusters *clusters, int64_t c,
                              int64_t first, veche_run *runs) {
    const veche_matrix *x = &clusters->x;
    const veche_matrix queries = veche_row_range(x, first, x->rows);
    const veche_matrix members =
        veche_row_range(x, clusters->groups.starts[c], clusters->groups.starts[c + 1]);
    veche_strips packed;
    if (!veche_pack(call, &members, NULL, members.rows, &packed))
        return false;
    const veche_pairs pairs = {&clusters->formula, &queries, &packed, false};
    veche_reduce_tiles(call, pairs, veche_tile_loop(pairs), summarize_rows, runs + first);
    veche_free(call, packed.data);
    return veche_poll(call, 1);
}

/* Clusters are taken last to first, so that the sums inside the later ones are known in time. */
static bool between_rows(veche_call *call, const veche_clusters *clusters, veche_between method,
                         double *out) {
    const int64_t k = clusters->k, n = clusters->x.rows, *starts = clusters->groups.starts;
    const int64_t skip = method != VECHE_BETWEEN_WITHIN;
    veche_run *runs = veche_alloc(call, n, sizeof *runs);
    double *inside = veche_alloc(call, k, sizeof *inside);
    if (!inside)
        return false;
    for (int64_t a = k - 1; a >= 0; a--) {
        veche_stage(call, pow(1 - (double)starts[a + 1] / (double)n, 2),
                    pow(1 - (double)starts[a] / (double)n, 2));
        if (a + skip < k && !summarize_cluster(call, clusters, a, starts[a + skip], runs))
            return false;
        out[a * k + a] = 0;
        for (int64_t b = a + skip; b < k; b++) {
            veche_run run = VECHE_EMPTY_RUN;
            for (int64_t i = starts[b]; i < starts[b + 1]; i++)
                run = veche_join_runs(run, runs[i]);
            const int64_t n_a = starts[a + 1] - starts[a], n_b = starts[b + 1] - starts[b];
            double distance = method == VECHE_BETWEEN_SINGLE ? run.least : run.greatest;
            if (b == a) {
                inside[a] = run.sum / 2;
                continue;
            }
            if (method == VECHE_BETWEEN_AVERAGE)
                distance = run.sum / ((double)n_a * (double)n_b);
            else if (method == VECHE_BETWEEN_WITHIN)
                distance = (run.sum + inside[a] + inside[b]) / (double)veche_pair_count(n_a + n_b);
            out[a * k + b] = out[b * k + a] = distance;
        }
    }
    return true;
}

static bool between_clusters(veche_call *call, veche_labeled input, int64_t n_clusters,
                             veche_between method, double *out) {
    const bool of_means = method >= VECHE_BETWEEN_CENTROID;
    const veche_metric *metric = input.metric;
    if ((unsigned)method > VECHE_BETWEEN_WARD)
        return veche_invalid(call, "the method is unknown");
    if (of_means && metric && (metric->kind != VECHE_EUCLIDEAN || metric->weights))
        return veche_invalid(call, "centroid and ward need the plain Euclidean metric");
    input.rescale = of_means;
    veche_clusters clusters;
    if (!veche_check_pointer(call, out, "out") ||
        !sort_clusters(call, input, n_clusters, &clusters))
        return false;
    return of_means ? between_means(call, &clusters, method == VECHE_BETWEEN_WARD, out)
                    : between_rows(call, &clusters, method, out);
}

veche_status veche_between_clusters(veche_context *context, const veche_matrix *x,
                                    const veche_metric *metric, const int64_t *labels,
                                    int64_t n_clusters, veche_between method, double *out) {
    veche_call call = veche_begin(context);
    between_clusters(&call, (veche_labeled){x, labels, .metric = metric}, n_clusters, method, out);
    return veche_end(&call);
}
