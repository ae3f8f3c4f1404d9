#include "linalg/eigen.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "core/memory.h"
#include "core/sort.h"
#include "linalg/vectors.h"

enum { MOST_STEPS = 60 }; /* for one value; convergence is cubic, and takes about 2 */

/* The matrix as seen in the rows of `basis`. */
typedef struct {
    int64_t n;
    double *diagonal, *beside; /* beside[i] joins i and i + 1 */
    double *basis;
    double negligible;
} tridiagonal;

/* Applies I - v v' to the rows and columns from `first` on. `work` has room for n. */
static void reflect(double *a, const tridiagonal *t, int64_t first, const double *v, double *work) {
    const int64_t n = t->n, length = n - first;
    double *corner = a + first * n + first, *rows = t->basis + first * n;
    for (int64_t i = 0; i < length; i++)
        work[i] = veche_dot(corner + i * n, v, length);
    veche_add_multiple(work, -veche_dot(work, v, length) / 2, v, length);
    for (int64_t i = 0; i < length; i++) {
        veche_add_multiple(corner + i * n, -v[i], work, length);
        veche_add_multiple(corner + i * n, -work[i], v, length);
    }
    memset(work, 0, (size_t)n * sizeof *work);
    for (int64_t i = 0; i < length; i++)
        veche_add_multiple(work, v[i], rows + i * n, n);
    for (int64_t i = 0; i < length; i++)
        veche_add_multiple(rows + i * n, -v[i], work, n);
}

/* Clears row i beyond its first entry right of the diagonal. */
static void reduce_row(double *a, const tridiagonal *t, int64_t i, double *work) {
    const int64_t length = t->n - i - 1;
    double *v = a + i * t->n + i + 1;
    const double norm = sqrt(veche_dot(v, v, length));
    t->diagonal[i] = a[i * t->n + i];
    t->beside[i] = 0;
    if (norm <= t->negligible)
        return;
    t->beside[i] = -copysign(norm, v[0]);
    v[0] -= t->beside[i];
    const double factor = 1 / sqrt(norm * fabs(v[0]));
    for (int64_t j = 0; j < length; j++)
        v[j] *= factor;
    reflect(a, t, i + 1, v, work);
}

/* One implicit QR step on first, ..., last, with Wilkinson's shift. */
static void chase_bulge(const tridiagonal *t, int64_t first, int64_t last) {
    double *d = t->diagonal, *e = t->beside;
    const double half = (d[last - 1] - d[last]) / 2, end = e[last - 1];
    const double shift = d[last] - end * end / (half + copysign(hypot(half, end), half));
    double kept = d[first] - shift, bulge = e[first];
    for (int64_t i = first; i < last && bulge != 0; i++) {
        const double length = hypot(kept, bulge), c = kept / length, s = bulge / length;
        const double mixed = s * (d[i + 1] - d[i]) + 2 * c * e[i];
        if (i > first)
            e[i - 1] = length;
        d[i] += s * mixed;
        d[i + 1] -= s * mixed;
        kept = e[i] = c * mixed - e[i];
        if (i + 1 < last) {
            bulge = s * e[i + 1];
            e[i + 1] *= c;
        }
        double *restrict upper = t->basis + i * t->n, *restrict lower = upper + t->n;
        for (int64_t j = 0; j < t->n; j++) {
            const double above = upper[j], below = lower[j];
            upper[j] = c * above + s * below;
            lower[j] = c * below - s * above;
        }
    }
}

bool veche_symmetric_eigen(veche_call *call, double *matrix, int64_t n, double *values,
                           double *vectors) {
    const int64_t mark = veche_mark(call);
    tridiagonal t = {n, .diagonal = veche_alloc(call, n, sizeof(double))};
    t.beside = veche_alloc(call, n, sizeof(double));
    t.basis = veche_alloc_zeroed(call, n * n, sizeof(double));
    int64_t *order = veche_alloc(call, n, sizeof *order);
    if (!order)
        return false;
    t.negligible = DBL_EPSILON * sqrt(veche_dot(matrix, matrix, n * n));
    for (int64_t i = 0; i < n; i++)
        t.basis[i * n + i] = 1;
    for (int64_t i = 0; i < n; i++) {
        reduce_row(matrix, &t, i, values);
        if (!veche_poll(call, 0))
            return false;
    }
    for (int64_t last = n - 1; last > 0; last--)
        for (int step = 0; step < MOST_STEPS && fabs(t.beside[last - 1]) > t.negligible; step++) {
            int64_t first = last - 1;
            while (first > 0 && fabs(t.beside[first - 1]) > t.negligible)
                first--;
            chase_bulge(&t, first, last);
            if (!veche_poll(call, 0))
                return false;
        }

    for (int64_t i = 0; i < n; i++)
        values[i] = -t.diagonal[i];
    if (!veche_argsort(call, values, n, order))
        return false;
    for (int64_t i = 0; i < n; i++) {
        values[i] = t.diagonal[order[i]];
        memcpy(vectors + i * n, t.basis + order[i] * n, (size_t)n * sizeof *vectors);
    }
    veche_release(call, mark);
    return true;
}
