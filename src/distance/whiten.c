/* Mahalanobis distance as Euclidean distance after z = M (x - mean) / deviation. The work is done
 * in float64, on centered columns, so that neither offsets nor units cost accuracy. */
#include <inttypes.h>
#include <math.h>

#include "core/memory.h"
#include "distance/transform.h"
#include "linalg/cholesky.h"
#include "scaling/columns.h"

enum { ROWS_PER_POLL = 256 };

/* The share of a column's variance below which what is left is taken for rounding error. */
static const double REDUNDANT = 1e-12;

static const veche_formula PRODUCTS = {.fold = VECHE_FOLD_PRODUCTS};

/* a b', for float64 matrices with equally many columns. */
static bool multiply(veche_call *call, const veche_matrix *a, const veche_matrix *b, double *out) {
    return veche_store_distances(call, &PRODUCTS, a, b, false, out);
}

/* x in standard units, or its transpose. */
static double *standardized(veche_call *call, const veche_matrix *x, const veche_column *columns,
                            bool transpose) {
    double *z = veche_alloc(call, x->rows * x->cols, sizeof *z);
    for (int64_t i = 0; z && i < x->rows && (i % ROWS_PER_POLL || veche_poll(call, 0)); i++)
        for (int64_t j = 0; j < x->cols; j++) {
            const double unit = columns[j].deviation > 0 ? columns[j].deviation : 1;
            z[transpose ? j * x->rows + i : i * x->cols + j] =
                (veche_at(x, i, j) - columns[j].mean) / unit;
        }
    return z;
}

/* M = L^-1, where L L' is the covariance. */
static bool estimate_map(veche_call *call, const veche_matrix *reference,
                         const veche_column *columns, double *factor, double *map) {
    const int64_t n = reference->rows, d = reference->cols;
    if (n <= d)
        return veche_invalid(call,
                             "the covariance of %" PRId64 " columns cannot be estimated from "
                             "%" PRId64 " rows; pass VI",
                             d, n);
    double *by_column = standardized(call, reference, columns, true);
    const veche_matrix transposed = {by_column, d, n, VECHE_FLOAT64};
    if (!by_column || !multiply(call, &transposed, &transposed, factor))
        return false;
    veche_free(call, by_column);
    for (int64_t i = 0; i < d * d; i++)
        factor[i] /= (double)(n - 1);
    if (veche_cholesky(call, factor, d, REDUNDANT) < 0)
        return veche_invalid(call, "the covariance is too close to singular; pass VI");
    veche_invert_lower(call, factor, d, map);
    return true;
}

/* M = L', where L L' is the inverse covariance; only its symmetric part enters a distance. */
static bool given_map(veche_call *call, const double *inverse_covariance, int64_t d,
                      const veche_column *columns, double *factor, double *map) {
    const veche_matrix given = {inverse_covariance, d, d, VECHE_FLOAT64};
    if (!veche_check_matrix(call, &given, "VI", 0, NULL))
        return false;
    for (int64_t i = 0; i < d; i++)
        for (int64_t j = 0; j < d; j++)
            factor[i * d + j] = veche_at(&given, i, j) / 2 + veche_at(&given, j, i) / 2;
    if (veche_cholesky(call, factor, d, REDUNDANT) < 0)
        return veche_invalid(call, "VI is not positive semidefinite, so it gives no distances; "
                                   "pass the pseudoinverse of a singular covariance");
    for (int64_t i = 0; i < d; i++)
        for (int64_t j = 0; j < d; j++)
            map[i * d + j] =
                factor[j * d + i] * (columns[j].deviation > 0 ? columns[j].deviation : 1);
    return true;
}

typedef struct {
    const double *map;
    const veche_column *columns;
    veche_extent *extent;
} whitening;

static bool apply_map(veche_call *call, void *rule, const char *name, veche_matrix *x) {
    (void)name;
    const whitening *by = rule;
    const int64_t n = x->rows, d = x->cols;
    double *mapped = veche_alloc(call, n * d, sizeof *mapped);
    double *z = standardized(call, x, by->columns, false);
    if (!z || !multiply(call, &(veche_matrix){z, n, d, VECHE_FLOAT64},
                        &(veche_matrix){by->map, d, d, VECHE_FLOAT64}, mapped))
        return false;
    veche_free(call, z);
    veche_extent found;
    if (!veche_convert(call, &(veche_matrix){mapped, n, d, VECHE_FLOAT64}, x->dtype, 1, x) ||
        !veche_check_matrix(call, x, "the whitened data", 0, &found))
        return false;
    by->extent->largest = fmax(by->extent->largest, found.largest);
    by->extent->smallest = fmin(by->extent->smallest, found.smallest);
    return true;
}

bool veche_whiten(veche_call *call, const double *inverse_covariance, const veche_matrix *reference,
                  veche_space *space) {
    const int64_t d = reference->cols;
    double *factor = veche_alloc(call, veche_product(d, d), sizeof *factor);
    double *map = veche_alloc(call, veche_product(d, d), sizeof *map);
    const veche_column *columns = veche_summarize_columns(call, reference);
    if (!columns ||
        !(inverse_covariance ? given_map(call, inverse_covariance, d, columns, factor, map)
                             : estimate_map(call, reference, columns, factor, map)))
        return false;
    space->extent = (veche_extent){.smallest = INFINITY};
    return veche_transform_space(call, apply_map, &(whitening){map, columns, &space->extent},
                                 space);
}
