#include "linalg/eigen.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "core/memory.h"
#include "core/sort.h"

enum { MOST_SWEEPS = 60 }; /* convergence is quadratic, and takes about 10 */

static void rotate_rows(double *restrict p, double *restrict q, int64_t n, double cosine,
                        double sine) {
    for (int64_t j = 0; j < n; j++) {
        const double first = p[j], second = q[j];
        p[j] = cosine * first - sine * second;
        q[j] = sine * first + cosine * second;
    }
}

/* Makes a[p][q] zero, by the smaller of the two angles that do. */
static void annihilate(double *a, double *basis, int64_t n, int64_t p, int64_t q) {
    const double pp = a[p * n + p], qq = a[q * n + q], pq = a[p * n + q];
    const double ratio = (qq - pp) / (2 * pq);
    const double tangent = copysign(1, ratio) / (fabs(ratio) + sqrt(ratio * ratio + 1));
    const double cosine = 1 / sqrt(tangent * tangent + 1), sine = tangent * cosine;
    rotate_rows(basis + p * n, basis + q * n, n, cosine, sine);
    rotate_rows(a + p * n, a + q * n, n, cosine, sine);
    a[p * n + p] = pp - tangent * pq;
    a[q * n + q] = qq + tangent * pq;
    a[p * n + q] = a[q * n + p] = 0;
    for (int64_t j = 0; j < n; j++) {
        a[j * n + p] = a[p * n + j];
        a[j * n + q] = a[q * n + j];
    }
}

bool veche_symmetric_eigen(veche_call *call, double *matrix, int64_t n, double *values,
                           double *vectors) {
    const int64_t mark = veche_mark(call);
    double *basis = veche_alloc_zeroed(call, n * n, sizeof *basis);
    int64_t *order = veche_alloc(call, n, sizeof *order);
    if (!order)
        return false;
    double negligible = 0;
    for (int64_t at = 0; at < n * n; at++)
        negligible = fmax(negligible, DBL_EPSILON * fabs(matrix[at]));
    for (int64_t i = 0; i < n; i++)
        basis[i * n + i] = 1;

    bool rotated = true;
    for (int sweep = 0; rotated && sweep < MOST_SWEEPS; sweep++) {
        rotated = false;
        for (int64_t p = 0; p < n && veche_poll(call, 0); p++)
            for (int64_t q = p + 1; q < n; q++)
                if (fabs(matrix[p * n + q]) > negligible) {
                    annihilate(matrix, basis, n, p, q);
                    rotated = true;
                }
    }
    for (int64_t i = 0; i < n; i++)
        values[i] = -matrix[i * n + i];
    if (call->status != VECHE_OK || !veche_argsort(call, values, n, order))
        return false;
    for (int64_t i = 0; i < n; i++) {
        values[i] = matrix[order[i] * (n + 1)];
        memcpy(vectors + i * n, basis + order[i] * n, (size_t)n * sizeof *vectors);
    }
    veche_release(call, mark);
    return true;
}
