#include "linalg/cholesky.h"

#include <math.h>
#include <string.h>

#include "linalg/vectors.h"

enum { STEPS_PER_POLL = 8 };

static bool goes_on(veche_call *call, int64_t step) {
    return !call || (step + 1) % STEPS_PER_POLL != 0 || veche_poll(call, 0);
}

int64_t veche_cholesky(veche_call *call, double *a, int64_t d, double tolerance) {
    int64_t rank = 0;
    for (int64_t j = 0; j < d && goes_on(call, j); j++) {
        double *pivot_row = a + j * d;
        const double noise = tolerance * pivot_row[j];
        const double unexplained = pivot_row[j] - veche_dot(pivot_row, pivot_row, j);
        if (!(unexplained >= -noise))
            return -1;
        const double pivot = unexplained > noise ? sqrt(unexplained) : 0;
        pivot_row[j] = pivot;
        rank += pivot > 0;
        for (int64_t i = j + 1; i < d; i++) {
            double *row = a + i * d;
            const double shared = row[j] - veche_dot(row, pivot_row, j);
            /* In a semidefinite matrix, what has no variance left has no covariance either. */
            if (pivot == 0 && shared * shared > 4 * noise * row[i])
                return -1;
            row[j] = pivot > 0 ? shared / pivot : 0;
            pivot_row[i] = 0;
        }
    }
    return rank;
}

void veche_invert_lower(veche_call *call, const double *lower, int64_t d, double *inverse) {
    memset(inverse, 0, (size_t)(d * d) * sizeof *inverse);
    for (int64_t i = 0; i < d && goes_on(call, i); i++) {
        const double pivot = lower[i * d + i];
        if (pivot == 0)
            continue;
        double *row = inverse + i * d;
        row[i] = 1 / pivot;
        for (int64_t k = 0; k < i; k++) {
            const double factor = lower[i * d + k] / pivot;
            for (int64_t j = 0; j <= k; j++)
                row[j] -= factor * inverse[k * d + j];
        }
    }
}
