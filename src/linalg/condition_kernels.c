#include "core/vector.h"
#include "linalg/condition.h"
#include "linalg/vectors.h"

enum { MOST_STEPS = 24, STEPS_PER_CHECK = 4, SHORT_ROW = 16 };

static const double SETTLED = 1.005; /* the growth of the squared norm between two checks */

/* A batch of small problems has only short rows, for which setting up vectors costs too much. */
INLINE double dot(const double *a, const double *b, int64_t length) {
    if (length >= SHORT_ROW)
        return veche_dot(a, b, length);
    double sum = 0;
    for (int64_t i = length - 1; i >= 0; i--)
        sum += a[i] * b[i];
    return sum;
}

static double solve_normal(veche_table upper, int64_t n, double *x) {
    double energy = 0;
    for (int64_t i = 0; i < n; i++) {
        const double *row = veche_table_row(upper, i), value = x[i] *= 1 / row[i];
        veche_add_multiple(x + i + 1, -value, row + i + 1, n - i - 1);
        energy += value * value;
    }
    for (int64_t i = n - 1; i >= 0; i--) {
        const double *row = veche_table_row(upper, i);
        x[i] = (x[i] - dot(row + i + 1, x + i + 1, n - i - 1)) * (1 / row[i]);
    }
    return energy;
}

/* Sets y = U'U x, and returns x'y. */
static double multiply_normal(veche_table upper, int64_t n, const double *x, double *y) {
    double energy = 0;
    memset(y, 0, (size_t)n * sizeof *y);
    for (int64_t i = 0; i < n; i++) {
        const double *row = veche_table_row(upper, i) + i, value = dot(row, x + i, n - i);
        veche_add_multiple(y + i, value, row, n - i);
        energy += value * value;
    }
    return energy;
}

/* Laguerre's method on the characteristic polynomial, which converges from any upper bound. */
static double greatest_eigenvalue(const double *diagonal, const double *beside, int n) {
    double bound = 0;
    for (int i = 0; i < n; i++) {
        const double reach = diagonal[i] + beside[i] + (i + 1 < n ? beside[i + 1] : 0);
        bound = reach < bound ? bound : reach;
    }
    const double unit = 1 / bound; /* keeps the polynomial within range */
    double x = 1, step = 1;
    while (step > 1e-3) {
        double value[2] = {1, 0}, slope[2] = {0, 0}, bend[2] = {0, 0}; /* the last two minors' */
        for (int i = 0; i < n; i++) {
            const double a = x - unit * diagonal[i], b = unit * beside[i] * unit * beside[i];
            const double next[] = {a * value[0] - b * value[1],
                                   a * slope[0] - b * slope[1] + value[0],
                                   a * bend[0] - b * bend[1] + 2 * slope[0]};
            value[1] = value[0], slope[1] = slope[0], bend[1] = bend[0];
            value[0] = next[0], slope[0] = next[1], bend[0] = next[2];
        }
        if (!(value[0] > 0 && slope[0] > 0))
            break;
        const double g = slope[0] / value[0], spread = (n - 1) * g * g - n * bend[0] / value[0];
        step = n / (g + sqrt(spread > 0 ? (n - 1) * spread : 0));
        x -= step;
    }
    return x * bound;
}

static double norm(veche_table upper, int64_t n, bool inverted, double *scratch) {
    double *now = scratch, *before = now + n, *next = before + n;
    for (int64_t j = 0; j < n; j++) { /* a start that no ordinary matrix is orthogonal to */
        const uint32_t hash = (uint32_t)(j + 1) * (uint32_t)(j + 1) * 2654435769U;
        next[j] = hash * 0x1p-32 - 0.35;
        now[j] = 0;
    }
    double diagonal[MOST_STEPS], beside[MOST_STEPS];
    double length = sqrt(dot(next, next, n)), checked = 0;
    int steps = 0;
    do {
        for (int64_t j = 0; j < n; j++) {
            before[j] = now[j];
            now[j] = next[j] *= 1 / length;
        }
        const double energy =
            inverted ? solve_normal(upper, n, next) : multiply_normal(upper, n, now, next);
        for (int64_t j = 0; j < n; j++)
            next[j] -= energy * now[j] + length * before[j];
        beside[steps] = steps ? length : 0;
        diagonal[steps++] = energy;
        length = sqrt(dot(next, next, n));
        if (n > MOST_STEPS && steps % STEPS_PER_CHECK == 0) {
            const double estimate = greatest_eigenvalue(diagonal, beside, steps);
            if (estimate < SETTLED * checked)
                break;
            checked = estimate;
        }
    } while (steps < veche_min(n, MOST_STEPS) && length > 1e-8 * diagonal[0]);
    return sqrt(greatest_eigenvalue(diagonal, beside, steps));
}

const veche_condition_kernels VECHE_KERNEL_TABLE(condition) = {solve_normal, norm};
