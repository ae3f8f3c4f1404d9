#include "core/call.h"
#include "core/vector.h"
#include "linalg/table.h"

enum { TILE = VECTOR_REGISTERS / 4, TILE_COLS = TILE * LANES, BAND = 3, LANCZOS_STEPS = 24 };

static void normalize(veche_table table, int64_t n_rows, int64_t n_cols, double *lengths) {
    for (int64_t j = 0; j < n_cols; j += LANES) {
        double *const first = table.data + j, *const end = first + n_rows * table.stride;
        vec largest = vec_splat(DBL_MIN), squares = {0};
        for (const double *at = first; at < end; at += table.stride)
            largest = vec_max_abs(largest, vec_load(at));
        const vec shrink = 1 / largest;
        for (const double *at = first; at < end; at += table.stride)
            squares += (shrink * vec_load(at)) * (shrink * vec_load(at));
        const vec length = largest * vec_sqrt(squares);
        const vec divisor = vec_select(length >= DBL_MIN, length, vec_splat(1));
        const vec scale = 1 / divisor;
        for (double *at = first; at < end; at += table.stride)
            vec_store(at, scale * vec_load(at));
        vec_store(lengths + j, divisor);
    }
}

/* Adds sign * factors[i * step] times row i to n_vectors sums. */
INLINE void combine(const double *factors, int64_t step, double sign, const double *rows,
                    int64_t stride, int64_t n_rows, int n_vectors, vec sums[TILE]) {
    for (int64_t i = 0; i < n_rows; i++) {
        const double factor = sign * factors[i * step];
        UNROLL
        for (int64_t k = 0; k < n_vectors; k++)
            sums[k] += factor * vec_load(rows + i * stride + k * LANES);
    }
}

INLINE void subtract_tile(const double *factors, int64_t step, veche_table table, int64_t n_rows,
                          int64_t col, int n_vectors, double *row) {
    vec sums[TILE];
    UNROLL
    for (int64_t k = 0; k < n_vectors; k++)
        sums[k] = vec_load(row + col + k * LANES);
    combine(factors, step, -1, table.data + col, table.stride, n_rows, n_vectors, sums);
    UNROLL
    for (int64_t k = 0; k < n_vectors; k++)
        vec_store(row + col + k * LANES, sums[k]);
}

static inline void subtract(const double *factors, int64_t step, veche_table table, int64_t n_rows,
                            veche_range cols, double *row) {
    int64_t col = cols.begin;
    for (; col + TILE_COLS <= cols.end; col += TILE_COLS)
        subtract_tile(factors, step, table, n_rows, col, TILE, row);
    for (; col < cols.end; col += LANES)
        subtract_tile(factors, step, table, n_rows, col, 1, row);
}

/* `subtract` for BAND rows of the triangle at once, which loads the solved rows a third as often.
 */
INLINE void subtract_band(veche_table upper, int64_t n, veche_table sides, int64_t first,
                          int64_t col) {
    vec sums[BAND][TILE] = {0};
    for (int64_t i = first + BAND; i < n; i++) {
        UNROLL
        for (int64_t k = 0; k < TILE; k++) {
            const vec solved = vec_load(veche_table_row(sides, i) + col + k * LANES);
            UNROLL
            for (int r = 0; r < BAND; r++)
                sums[r][k] += veche_table_row(upper, first + r)[i] * solved;
        }
    }
    UNROLL
    for (int r = 0; r < BAND; r++) {
        double *row = veche_table_row(sides, first + r) + col;
        UNROLL
        for (int64_t k = 0; k < TILE; k++)
            vec_store(row + k * LANES, vec_load(row + k * LANES) - sums[r][k]);
    }
}

/* Solves for `rows`, from which any later ones have been subtracted. */
static void solve_rows(veche_table upper, veche_range rows, veche_table sides, veche_range cols,
                       double noise) {
    for (int64_t i = rows.end - 1; i >= rows.begin; i--) {
        const double *diagonal = veche_table_row(upper, i) + i;
        double *row = veche_table_row(sides, i);
        subtract(diagonal + 1, 1, (veche_table){row + sides.stride, sides.stride}, rows.end - 1 - i,
                 cols, row);
        for (int64_t j = cols.begin; j < cols.end; j += LANES) {
            const vec numerators = vec_load(row + j);
            vec_store(row + j, vec_keep(~(vec_abs(numerators) <= noise), numerators) / *diagonal);
        }
    }
}

static void substitute(veche_table upper, int64_t n, veche_table sides, veche_range cols,
                       double noise) {
    for (; cols.begin + TILE_COLS <= cols.end; cols.begin += TILE_COLS) {
        const veche_range tile = {cols.begin, cols.begin + TILE_COLS};
        solve_rows(upper, (veche_range){n - n % BAND, n}, sides, tile, noise);
        for (int64_t first = n - n % BAND - BAND; first >= 0; first -= BAND) {
            subtract_band(upper, n, sides, first, tile.begin);
            solve_rows(upper, (veche_range){first, first + BAND}, sides, tile, noise);
        }
    }
    solve_rows(upper, (veche_range){0, n}, sides, cols, noise);
}

INLINE void reflect_tile(veche_table table, int64_t n_rows, const double *v, double factor,
                         int64_t col, int n_vectors, double *squares) {
    vec steps[TILE] = {0}, sums[TILE] = {0};
    combine(v, 1, factor, table.data + col, table.stride, n_rows, n_vectors, steps);
    for (int64_t i = 0; i < n_rows; i++) {
        double *row = veche_table_row(table, i) + col;
        const double entry = v[i];
        UNROLL
        for (int64_t k = 0; k < n_vectors; k++) {
            const vec values = vec_load(row + k * LANES) - entry * steps[k];
            vec_store(row + k * LANES, values);
            if (i > 0)
                sums[k] += values * values;
        }
    }
    UNROLL
    for (int64_t k = 0; k < n_vectors; k++)
        vec_store(squares + col + k * LANES, sums[k]);
}

static void reflect(veche_table table, int64_t n_rows, const double *v, double factor,
                    veche_range cols, double *squares) {
    int64_t col = cols.begin;
    for (; col + TILE_COLS <= cols.end; col += TILE_COLS)
        reflect_tile(table, n_rows, v, factor, col, TILE, squares);
    for (; col < cols.end; col += LANES)
        reflect_tile(table, n_rows, v, factor, col, 1, squares);
}

INLINE double dot(const double *a, const double *b, int64_t begin, int64_t end) {
    vec sum = {0};
    for (int64_t j = begin; j < end; j += LANES)
        sum += vec_load(a + j) * vec_load(b + j);
    return vec_sum(sum);
}

/* to = keep * to + factor * from */
INLINE void blend(double *to, double keep, double factor, const double *from, int64_t begin,
                  int64_t end) {
    for (int64_t j = begin; j < end; j += LANES)
        vec_store(to + j, keep * vec_load(to + j) + factor * vec_load(from + j));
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

/* Lanczos's method on U'U. */
static double norm(veche_table upper, int64_t n, double *scratch) {
    const int64_t end = veche_round_up(n, LANES);
    double *now = scratch, *other = scratch + end;
    for (int64_t j = 0; j < end; j++) { /* a start that no ordinary matrix is orthogonal to */
        const uint32_t hash = (uint32_t)(j + 1) * (uint32_t)(j + 1) * 2654435769U;
        now[j] = j < n ? hash * 0x1p-32 - 0.35 : 0;
        other[j] = 0;
    }
    double diagonal[LANCZOS_STEPS], beside[LANCZOS_STEPS];
    double length = sqrt(dot(now, now, 0, end));
    int steps = 0;
    do {
        beside[steps] = steps ? length : 0;
        blend(now, 1 / length, 0, now, 0, end);
        blend(other, -length, 0, other, 0, end);
        double energy = 0;
        for (int64_t i = 0; i < n; i++) {
            const double *row = veche_table_row(upper, i);
            const double product = dot(row, now, i - i % LANES, end);
            blend(other, 1, product, row, i - i % LANES, end);
            energy += product * product;
        }
        blend(other, 1, -energy, now, 0, end);
        diagonal[steps++] = energy;
        length = sqrt(dot(other, other, 0, end));
        double *const next = other;
        other = now, now = next;
    } while (steps < veche_min(n, LANCZOS_STEPS) && length > 1e-8 * diagonal[0]);
    return sqrt(greatest_eigenvalue(diagonal, beside, steps));
}

const veche_table_kernels VECHE_KERNEL_TABLE(table) = {normalize, subtract, substitute, reflect,
                                                       norm};
