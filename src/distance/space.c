#include "distance/space.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>

#include "core/memory.h"
#include "distance/transform.h"
#include "scaling/columns.h"

enum { MOST_MULTIPLIED_POWER = 8 };

veche_metric veche_default_metric(veche_metric_kind kind) {
    return (veche_metric){.kind = kind, .p = 2};
}

static double largest_of(veche_dtype dtype) {
    return dtype == VECHE_FLOAT32 ? FLT_MAX : DBL_MAX;
}

static double smallest_of(veche_dtype dtype) {
    return dtype == VECHE_FLOAT32 ? FLT_MIN : DBL_MIN;
}

static bool check_metric(veche_call *call, const veche_metric *metric, int64_t d) {
    if ((unsigned)metric->kind > VECHE_GOWER)
        return veche_invalid(call, "the metric is unknown");
    if (metric->kind == VECHE_MINKOWSKI && !(metric->p > 0))
        return veche_invalid(call, "p is %g; it must be above 0", metric->p);
    if (metric->weights && (metric->kind == VECHE_SEUCLIDEAN || metric->kind == VECHE_MAHALANOBIS))
        return veche_invalid(call, "seuclidean and mahalanobis take no weights");
    return veche_check_weights(call, metric->weights, d, "w");
}

static bool check_alike(veche_call *call, const veche_matrix *x, const char *name,
                        const veche_space_request *request, int flags, veche_extent *extent) {
    if (!veche_check_matrix(call, x, name, flags, extent))
        return false;
    if (x->cols != request->targets->cols)
        return veche_invalid(call, "%s has %" PRId64 " columns and %s has %" PRId64, name, x->cols,
                             request->targets_name, request->targets->cols);
    return true;
}

static bool check_rows(veche_call *call, const veche_space_request *request, veche_space *space) {
    const veche_metric *metric = request->metric;
    const int gaps = metric->kind >= VECHE_NAN_EUCLIDEAN ? VECHE_ALLOW_GAPS : 0;
    const int flags = gaps | (request->lenient ? VECHE_ALLOW_NO_ROWS : 0);
    space->extent = (veche_extent){1, 1, false};
    if (!request->trusted &&
        !veche_check_matrix(call, request->targets, request->targets_name, flags, &space->extent))
        return false;
    space->queries = space->targets = *request->targets;
    if (metric->reference &&
        !check_alike(call, metric->reference, "reference", request, gaps, NULL))
        return false;
    if (!request->queries)
        return true;
    veche_extent extent;
    if (!check_alike(call, request->queries, request->queries_name, request, flags, &extent))
        return false;
    if (request->queries->dtype != request->targets->dtype)
        return veche_invalid(call, "%s and %s differ in dtype", request->queries_name,
                             request->targets_name);
    space->queries = *request->queries;
    space->extent = (veche_extent){fmax(extent.largest, space->extent.largest),
                                   fmin(extent.smallest, space->extent.smallest),
                                   extent.has_gaps || space->extent.has_gaps};
    return true;
}

static veche_formula minkowski_formula(double p) {
    if (p == 1 || isinf(p))
        return (veche_formula){.fold = p == 1 ? VECHE_FOLD_ABSOLUTE : VECHE_FOLD_MAXIMUM};
    const bool whole = p == floor(p) && p <= MOST_MULTIPLIED_POWER;
    const veche_fold fold = p == 2  ? VECHE_FOLD_SQUARES
                            : whole ? VECHE_FOLD_WHOLE_POWERS
                                    : VECHE_FOLD_POWERS;
    return (veche_formula){.fold = fold, .root = true, .p = p};
}

static veche_formula formula_of(const veche_metric *metric, int64_t d) {
    double total_weight = metric->weights ? 0 : (double)d;
    for (int64_t j = 0; metric->weights && j < d; j++)
        total_weight += metric->weights[j];
    switch (metric->kind) {
    case VECHE_SQEUCLIDEAN:
        return (veche_formula){.fold = VECHE_FOLD_SQUARES, .p = 2};
    case VECHE_CITYBLOCK:
        return minkowski_formula(1);
    case VECHE_CHEBYSHEV:
        return minkowski_formula(INFINITY);
    case VECHE_MINKOWSKI:
        return minkowski_formula(metric->p);
    case VECHE_COSINE: /* 1 - cos is half the squared distance between the unit rows */
    case VECHE_CORRELATION:
        return (veche_formula){.fold = VECHE_FOLD_SQUARES, .divisor = 2, .cap = 2};
    case VECHE_CANBERRA:
        return (veche_formula){.fold = VECHE_FOLD_CANBERRA};
    case VECHE_BRAYCURTIS:
        return (veche_formula){.fold = VECHE_FOLD_BRAYCURTIS};
    case VECHE_HAMMING:
        return (veche_formula){.fold = VECHE_FOLD_MISMATCHES, .divisor = total_weight, .cap = 1};
    case VECHE_JACCARD:
        return (veche_formula){.fold = VECHE_FOLD_JACCARD};
    case VECHE_NAN_EUCLIDEAN:
        return (veche_formula){VECHE_FOLD_GAPPED_SQUARES, true, .p = 2,
                               .divisor = 1 / total_weight};
    case VECHE_GOWER:
        return (veche_formula){.fold = VECHE_FOLD_GOWER};
    default:
        return minkowski_formula(2);
    }
}

/* Gives the formula the weights in the rows' dtype, or ones if its fold needs some. */
static bool set_weights(veche_call *call, const double *weights, veche_space *space) {
    const veche_dtype dtype = space->targets.dtype;
    if (!weights && space->formula.fold <= VECHE_FOLD_PRODUCTS)
        return true;
    void *converted = veche_alloc(call, space->targets.cols, veche_dtype_size(dtype));
    if (!converted)
        return false;
    for (int64_t j = 0, d = space->targets.cols; !weights && j < d; j++)
        veche_set(converted, dtype, j, 1);
    for (int64_t j = 0; weights && j < space->targets.cols; j++) {
        double weight = weights[j];
        if (space->formula.fold == VECHE_FOLD_MAXIMUM) /* the limit of w^(1/p) */
            weight = weight > 0;
        if (weight > largest_of(dtype) || (weight > 0 && weight < smallest_of(dtype)))
            return veche_invalid(call,
                                 "column %" PRId64 " has the weight %g, which the rows' float "
                                 "type cannot hold; rescale the column",
                                 j, weight);
        veche_set(converted, dtype, j, weight);
    }
    space->formula.weights = converted;
    return true;
}

bool veche_is_extreme(const veche_space *space) {
    const veche_extent extent = space->extent;
    const veche_formula *formula = &space->formula;
    const veche_dtype dtype = space->targets.dtype;
    if (formula->p == 0)
        return false;
    double lightest = 1, heaviest = 1;
    for (int64_t j = 0; formula->weights && j < space->targets.cols; j++) {
        const double weight = veche_get(formula->weights, dtype, j);
        lightest = weight > 0 && weight < lightest ? weight : lightest;
        heaviest = weight > heaviest ? weight : heaviest;
    }
    const double epsilon = dtype == VECHE_FLOAT32 ? FLT_EPSILON : DBL_EPSILON;
    const double narrowest = extent.smallest * epsilon / 2, widest = 2 * extent.largest;
    const bool square = formula->p == 2;
    const double least = lightest * (square ? narrowest * narrowest : pow(narrowest, formula->p));
    const double most = heaviest * (square ? widest * widest : pow(widest, formula->p));
    return least < smallest_of(dtype) || 4 * most * (double)space->targets.cols > largest_of(dtype);
}

/* Weighs each column by its inverse variance. A constant column has nothing to tell apart. */
static bool standardize(veche_call *call, const veche_metric *metric, const veche_matrix *reference,
                        veche_space *space) {
    const int64_t d = reference->cols, n = reference->rows;
    double *weights = veche_alloc(call, d, sizeof *weights);
    if (!weights)
        return false;
    if (metric->variances) {
        for (int64_t j = 0; j < d; j++) {
            if (!(metric->variances[j] > 0))
                return veche_invalid(call,
                                     "V has %g for column %" PRId64 "; a variance must be above 0",
                                     metric->variances[j], j);
            weights[j] = 1 / metric->variances[j];
        }
        return set_weights(call, weights, space);
    }
    if (n < 2)
        return veche_invalid(call, "variances cannot be estimated from one row; pass V");
    const veche_column *columns = veche_summarize_columns(call, reference);
    const double scale = veche_safe_scale(space->extent, space->targets.dtype);
    if (!columns || !veche_rescale_space(call, scale, space))
        return false;
    for (int64_t j = 0; j < d; j++) {
        const double deviation = columns[j].deviation * scale;
        weights[j] = deviation > 0 ? (double)(n - 1) / (double)n / deviation / deviation : 0;
    }
    return set_weights(call, weights, space);
}

/* A category, like a constant column, has a range so small that any difference counts in full. */
static bool set_ranges(veche_call *call, const bool *categorical, const veche_matrix *reference,
                       veche_space *space) {
    const veche_dtype dtype = space->targets.dtype;
    void *inverse_ranges = veche_alloc(call, reference->cols, veche_dtype_size(dtype));
    const veche_column *columns = veche_summarize_columns(call, reference);
    if (!columns)
        return false;
    for (int64_t j = 0; j < reference->cols; j++) {
        const double range = columns[j].greatest - columns[j].least;
        const bool graded = range > 0 && !(categorical && categorical[j]);
        if (graded && range > largest_of(dtype))
            return veche_invalid(call, "the range of column %" PRId64 " overflows; rescale it", j);
        veche_set(inverse_ranges, dtype, j, fmin(graded ? 1 / range : INFINITY, largest_of(dtype)));
    }
    space->formula.inverse_ranges = inverse_ranges;
    return true;
}

static bool fit_formula(veche_call *call, const veche_space_request *request, veche_space *space) {
    const veche_metric *metric = request->metric;
    const veche_matrix *reference = metric->reference ? metric->reference : request->targets;
    switch (metric->kind) {
    case VECHE_COSINE:
    case VECHE_CORRELATION:
        return veche_to_unit_rows(call, metric, space);
    case VECHE_SEUCLIDEAN:
        return standardize(call, metric, reference, space);
    case VECHE_MAHALANOBIS:
        return veche_whiten(call, metric->inverse_covariance, reference, space);
    case VECHE_JACCARD:
        return veche_to_booleans(call, space) && set_weights(call, metric->weights, space);
    case VECHE_CANBERRA: /* ratios do not change with the scale, but their sums can overflow */
    case VECHE_BRAYCURTIS: {
        const bool huge = space->extent.largest > largest_of(space->targets.dtype) * 0x1p-32;
        return veche_rescale_space(call, huge ? 0x1p-32 : 1, space) &&
               set_weights(call, metric->weights, space);
    }
    case VECHE_GOWER:
        return set_ranges(call, metric->categorical, reference, space) &&
               set_weights(call, metric->weights, space);
    default:
        return set_weights(call, metric->weights, space);
    }
}

static bool is_known(const veche_matrix *x, int64_t row, int64_t col, const double *weights) {
    return !isnan(veche_at(x, row, col)) && (!weights || weights[col] > 0);
}

static int64_t count_known(const veche_matrix *x, int64_t row, const double *weights) {
    int64_t count = 0;
    for (int64_t j = 0; j < x->cols; j++)
        count += is_known(x, row, j, weights);
    return count;
}

/* Fails if some query and target share no column. Two rows must share one if their known columns
 * outnumber those in use, which spares nearly every pair a look. */
static bool check_overlap(veche_call *call, const double *weights, const veche_space *space) {
    const veche_matrix *queries = &space->queries, *targets = &space->targets;
    int64_t *known = veche_alloc(call, targets->rows, sizeof *known), in_use = 0,
            fewest = INT64_MAX;
    if (!known)
        return false;
    for (int64_t j = 0; j < targets->cols; j++)
        in_use += !weights || weights[j] > 0;
    for (int64_t t = 0; t < targets->rows; t++) {
        known[t] = count_known(targets, t, weights);
        fewest = veche_min(fewest, known[t]);
    }
    for (int64_t q = 0; q < queries->rows; q++) {
        const int64_t missing = in_use - count_known(queries, q, weights);
        if (fewest > missing)
            continue;
        for (int64_t t = 0; t < targets->rows; t++) {
            bool shared = known[t] > missing;
            for (int64_t j = 0; j < targets->cols && !shared; j++)
                shared = is_known(queries, q, j, weights) && is_known(targets, t, j, weights);
            if (!shared)
                return veche_invalid(call,
                                     "row %" PRId64 " of %s and row %" PRId64 " of %s share no "
                                     "column, so they have no distance; fill or drop one",
                                     q, space->queries_name, t, space->targets_name);
        }
        if (!veche_poll(call, 0))
            return false;
    }
    veche_free(call, known);
    return true;
}

bool veche_make_space(veche_call *call, veche_space_request request, veche_space *space) {
    static const veche_metric euclidean = {.kind = VECHE_EUCLIDEAN};
    request.metric = request.metric ? request.metric : &euclidean;
    space->targets_name = request.targets_name;
    space->queries_name = request.queries ? request.queries_name : request.targets_name;
    if (!check_rows(call, &request, space) ||
        !check_metric(call, request.metric, space->targets.cols))
        return false;
    space->formula = formula_of(request.metric, space->targets.cols);
    if (space->queries.rows == 0 || space->targets.rows == 0)
        return true;
    if (!fit_formula(call, &request, space))
        return false;
    space->formula.extreme = veche_is_extreme(space);
    return request.lenient || !space->extent.has_gaps ||
           check_overlap(call, request.metric->weights, space);
}
