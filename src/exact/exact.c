/* Exact partitions: checks the input, orders the distinct rows, and picks an algorithm. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "classical/rows.h"
#include "cluster/kmeans.h"
#include "core/labels.h"
#include "core/memory.h"
#include "core/sort.h"
#include "distance/clusters.h"
#include "exact/problem.h"

enum { MOST_BRANCH_ROWS = 5000, MOST_SUBSET_ROWS = 24, QUICK_SUBSET_ROWS = 20, KMEANS_STARTS = 10 };

veche_exact_options veche_default_exact_options(int64_t n_clusters) {
    return (veche_exact_options){.n_clusters = n_clusters, .budget = 5e9};
}

static bool check_options(veche_call *call, const veche_matrix *x,
                          const veche_exact_options *options) {
    const veche_metric *metric = options->metric;
    const bool squares = options->objective == VECHE_EXACT_SQUARES;
    if ((unsigned)options->objective > VECHE_EXACT_DIAMETER ||
        (unsigned)options->algorithm > VECHE_EXACT_SUBSETS)
        return veche_invalid(call, "the objective or the algorithm is unknown");
    if (squares && metric && (metric->kind != VECHE_EUCLIDEAN || metric->weights))
        return veche_invalid(call, "the sum of squares is Euclidean; for another metric, choose "
                                   "the objective pairs or diameter");
    if (options->algorithm == VECHE_EXACT_RUNS && !(squares && x->cols == 1))
        return veche_invalid(call, "the algorithm runs needs one column and the objective squares; "
                                   "leave it at auto");
    if (!(options->budget >= 0))
        return veche_invalid(call, "budget is %g; it must be at least 0", options->budget);
    return veche_check_n_clusters(call, options->n_clusters, x->rows);
}

static bool check_size(veche_call *call, veche_exact_algorithm algorithm, int64_t n) {
    const int most = algorithm == VECHE_EXACT_SUBSETS ? MOST_SUBSET_ROWS : MOST_BRANCH_ROWS;
    if (algorithm == VECHE_EXACT_RUNS || n <= most)
        return true;
    return veche_invalid(call,
                         "X has %" PRId64 " distinct rows, and %s takes at most %d; use kmeans or "
                         "kmedoids, or pass a sample",
                         n, algorithm == VECHE_EXACT_SUBSETS ? "subsets" : "an exact search", most);
}

static bool run_algorithm(veche_call *call, const veche_exact_problem *problem,
                          const veche_exact_options *options, int64_t *labels,
                          veche_exact_result *result) {
    if (options->algorithm == VECHE_EXACT_RUNS)
        return veche_best_runs(call, problem, labels);
    if (options->algorithm == VECHE_EXACT_SUBSETS)
        return veche_best_subsets(call, problem, labels);
    if (options->algorithm == VECHE_EXACT_BRANCH || problem->n > QUICK_SUBSET_ROWS)
        return veche_branch_and_bound(call, problem, options->budget, labels, result);
    /* The search may take as long as the subsets surely would, which at most doubles the time. */
    if (!veche_branch_and_bound(call, problem, pow(3, (double)problem->n - 1), labels, result))
        return false;
    const bool proved = result->optimal;
    result->optimal = true;
    return proved || veche_best_subsets(call, problem, labels);
}

/* Labels the distinct rows, which outnumber the clusters. */
static bool solve(veche_call *call, const veche_formula *formula, const veche_distinct *distinct,
                  const veche_exact_options *options, int64_t *labels, veche_exact_result *result) {
    const int64_t n = distinct->x.rows;
    int64_t *order = veche_alloc(call, n, sizeof *order);
    int64_t *ordered_labels = veche_alloc(call, n, sizeof *ordered_labels);
    double *weights = veche_alloc(call, n, sizeof *weights);
    veche_matrix ordered;
    if (!weights ||
        !(options->algorithm == VECHE_EXACT_RUNS
              ? veche_argsort(call, distinct->x.data, n, order)
              : veche_farthest_first(call, formula, &distinct->x, n, order)) ||
        !veche_take_rows(call, &distinct->x, order, n, &ordered))
        return false;
    for (int64_t i = 0; i < n; i++)
        weights[i] = distinct->weights[order[i]];

    const bool measured = options->objective != VECHE_EXACT_SQUARES || n <= MOST_SUBSET_ROWS;
    const double *distances = measured ? veche_distance_matrix(call, formula, &ordered) : NULL;
    const veche_exact_problem problem = {.objective = options->objective,
                                         .n = n,
                                         .d = ordered.cols,
                                         .k = options->n_clusters,
                                         .rows = ordered.data,
                                         .weights = weights,
                                         .distances = distances};
    if (call->status != VECHE_OK || !run_algorithm(call, &problem, options, ordered_labels, result))
        return false;
    for (int64_t i = 0; i < n; i++)
        labels[order[i]] = ordered_labels[i];
    return true;
}

/* The sum of squares of x under these labels, which must use each of 0, 1, ... */
static bool score_squares(veche_call *call, const veche_matrix *x, const int64_t *labels,
                          veche_moments *moments, double *objective) {
    veche_clusters clusters;
    if (!veche_sort_clusters(call, (veche_labeled){x, labels, NULL, false}, &clusters) ||
        !veche_center_clusters(call, &clusters, moments))
        return false;
    *objective = 0;
    for (int64_t c = 0; c < clusters.k; c++)
        *objective += moments->squares[c];
    return true;
}

/* A search that was cut short has seen few of the rows, so k-means may well do better. */
static bool try_kmeans(veche_call *call, const veche_matrix *x, int64_t k, int64_t *labels) {
    veche_fit_options options = veche_default_fit_options(k);
    options.n_init = KMEANS_STARTS;
    options.tol = 0;
    veche_fit_result rival = {.labels = veche_alloc(call, x->rows, sizeof *labels)};
    veche_moments moments;
    double objective;
    if (!score_squares(call, x, labels, &moments, &objective) ||
        !veche_fit_kmeans(call, x, VECHE_EUCLIDEAN, &options, &rival))
        return false;
    if (rival.n_clusters == k && rival.objective < objective)
        memcpy(labels, rival.labels, (size_t)x->rows * sizeof *labels);
    return true;
}

static bool score_pairs(veche_call *call, const veche_formula *formula,
                        const veche_distinct *distinct, const int64_t *labels, bool greatest,
                        double *objective) {
    const int64_t n = distinct->x.rows;
    const double *distances = veche_distance_matrix(call, formula, &distinct->x);
    for (int64_t i = 0; distances && i < n; i++)
        for (int64_t j = 0; j < i; j++) {
            const double distance = labels[i] == labels[j] ? distances[i * n + j] : 0;
            const double pairs = distinct->weights[i] * distinct->weights[j];
            *objective = greatest ? fmax(*objective, distance) : *objective + pairs * distance;
        }
    return distances != NULL;
}

/* Labels the distinct rows, and then all. */
static bool label_rows(veche_call *call, const veche_space *space, veche_exact_options options,
                       int64_t *labels, veche_exact_result *result) {
    const bool squares = options.objective == VECHE_EXACT_SQUARES;
    if (options.algorithm == VECHE_EXACT_AUTO && squares && space->targets.cols == 1)
        options.algorithm = VECHE_EXACT_RUNS;
    veche_distinct distinct;
    if (!veche_merge_duplicates(call, &space->targets, NULL, &distinct))
        return false;
    const int64_t n = distinct.x.rows, k = veche_min(options.n_clusters, n);
    const bool trivial = k == 1 || k == n;
    int64_t *few_labels = veche_alloc_zeroed(call, n, sizeof *few_labels);
    int64_t *new_number = veche_alloc(call, k, sizeof *new_number);
    if (!new_number || !((squares && trivial) || check_size(call, options.algorithm, n)))
        return false;
    *result = (veche_exact_result){.n_clusters = k, .optimal = true};
    for (int64_t i = 0; k == n && i < n; i++)
        few_labels[i] = i;
    const int64_t mark = veche_mark(call);
    if (!trivial && !solve(call, &space->formula, &distinct, &options, few_labels, result))
        return false;
    veche_release(call, mark);
    veche_renumber(few_labels, n, k, new_number);
    for (int64_t i = 0; i < space->targets.rows; i++)
        labels[i] = few_labels[distinct.group[i]];
    return squares || score_pairs(call, &space->formula, &distinct, few_labels,
                                  options.objective == VECHE_EXACT_DIAMETER, &result->objective);
}

static bool fit(veche_call *call, const veche_matrix *x, const veche_exact_options *options,
                int64_t *labels, void *centers, veche_exact_result *result) {
    const bool squares = options->objective == VECHE_EXACT_SQUARES;
    veche_extent extent;
    if (!veche_check_matrix(call, x, "X", squares ? 0 : VECHE_ALLOW_GAPS, &extent) ||
        !check_options(call, x, options))
        return false;
    const double scale = squares ? veche_safe_scale(extent, VECHE_FLOAT64) : 1;
    const veche_metric squared = veche_default_metric(VECHE_SQEUCLIDEAN);
    veche_matrix wide;
    const veche_space_request request = {&wide, "X",
                                         .metric = squares ? &squared : options->metric};
    veche_space space;
    if (!veche_convert(call, x, VECHE_FLOAT64, scale, &wide) ||
        !veche_make_space(call, request, &space) ||
        !label_rows(call, &space, *options, labels, result))
        return false;
    if (squares) {
        veche_moments moments;
        if ((!result->optimal && !try_kmeans(call, &wide, result->n_clusters, labels)) ||
            !score_squares(call, &wide, labels, &moments, &result->objective))
            return false;
        for (int64_t i = 0; centers && i < result->n_clusters * x->cols; i++)
            veche_set(centers, x->dtype, i,
                      (moments.origin[i % x->cols] + moments.means[i]) / scale);
    }
    const double bound = result->optimal ? INFINITY : result->lower_bound;
    result->lower_bound = fmin(bound, result->objective) / scale / scale;
    result->objective = result->objective / scale / scale;
    return true;
}

veche_status veche_exact(veche_context *context, const veche_matrix *x,
                         const veche_exact_options *options, int64_t *labels, void *centers,
                         veche_exact_result *result) {
    veche_call call = veche_begin(context);
    if (veche_check_outputs(&call, options, labels, result))
        fit(&call, x, options, labels, centers, result);
    return veche_end(&call);
}
