/* Both functions find a row of the result by taking multiples of the earlier rows from it. A block
 * of rows takes those before the block in one product, and then each row the few that are left. */
#include "linalg/cholesky.h"

#include <math.h>
#include <string.h>

#include "linalg/product.h"
#include "linalg/vectors.h"

enum { BLOCK = VECHE_PRODUCT_ROWS };

static bool goes_on(veche_call *call, int64_t first) {
    return !call || first == 0 || veche_poll(call, 0);
}

/* Rows `first` to `end` of L', in the upper triangle. They are also copied to the lower one. */
static bool factor_block(double *a, int64_t d, int64_t first, int64_t end, double tolerance) {
    double variances[BLOCK];
    for (int64_t j = first; j < end; j++) {
        variances[j - first] = a[j * d + j];
        for (int64_t i = j + 1; i < d; i++)
            a[j * d + i] = a[i * d + j];
    }
    if (first > 0)
        veche_product_kernels_float64()->subtract(
            &(veche_matrix_product){a + first * d + first, a + first * d, a + first, d, end - first,
                                    first, d - first, .lower = false});
    for (int64_t j = first; j < end; j++) {
        double *row = a + j * d;
        for (int64_t t = first; t < j; t++)
            veche_add_multiple(row + j, -a[t * d + j], a + t * d + j, d - j);
        const double noise = tolerance * variances[j - first];
        if (!(row[j] >= -noise))
            return false;
        const double pivot = row[j] = row[j] > noise ? sqrt(row[j]) : 0;
        for (int64_t i = j + 1; i < d; i++) {
            /* In a semidefinite matrix, what has no variance left has no covariance either. */
            if (pivot == 0 &&
                row[i] * row[i] > 4 * noise * (i < end ? variances[i - first] : a[i * d + i]))
                return false;
            a[i * d + j] = row[i] = pivot > 0 ? row[i] / pivot : 0;
        }
    }
    return true;
}

int64_t veche_cholesky(veche_call *call, double *a, int64_t d, double tolerance) {
    for (int64_t first = 0; first < d; first += BLOCK)
        if (!goes_on(call, first) ||
            !factor_block(a, d, first, veche_min(first + BLOCK, d), tolerance))
            return -1;
    int64_t rank = 0;
    for (int64_t j = 0; j < d; j++) {
        rank += a[j * d + j] > 0;
        memset(a + j * d + j + 1, 0, (size_t)(d - j - 1) * sizeof *a);
    }
    return rank;
}

void veche_invert_lower(veche_call *call, const double *lower, int64_t d, double *inverse) {
    memset(inverse, 0, (size_t)(d * d) * sizeof *inverse);
    for (int64_t first = 0; first < d && goes_on(call, first); first += BLOCK) {
        const int64_t end = veche_min(first + BLOCK, d);
        if (first > 0)
            veche_product_kernels_float64()->subtract(
                &(veche_matrix_product){inverse + first * d, lower + first * d, inverse, d,
                                        end - first, first, first, .lower = true});
        for (int64_t i = first; i < end; i++) {
            double *row = inverse + i * d;
            for (int64_t t = first; t < i; t++)
                veche_add_multiple(row, -lower[i * d + t], inverse + t * d, t + 1);
            row[i] = lower[i * d + i] > 0 ? 1 / lower[i * d + i] : 0;
            for (int64_t j = 0; j < i; j++)
                row[j] *= row[i];
        }
    }
}
