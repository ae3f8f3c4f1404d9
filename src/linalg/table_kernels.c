#include "core/call.h"
#include "core/vector.h"
#include "linalg/table.h"

enum { TILE = VECTOR_REGISTERS / 4, TILE_COLS = TILE * LANES, BAND = VECHE_BAND };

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

/* `subtract` for a tile of BAND rows at once, which loads the right factor a third as often. */
INLINE void subtract_band(veche_table_product p, int64_t row, int64_t col) {
    const int64_t down = p.transposed ? 1 : p.left.stride, along = p.transposed ? p.left.stride : 1;
    vec sums[BAND][TILE] = {0};
    for (int64_t i = 0; i < p.n_inner; i++) {
        UNROLL
        for (int64_t k = 0; k < TILE; k++) {
            const vec right = vec_load(veche_table_row(p.right, i) + col + k * LANES);
            UNROLL
            for (int r = 0; r < BAND; r++)
                sums[r][k] += p.left.data[(row + r) * down + i * along] * right;
        }
    }
    UNROLL
    for (int r = 0; r < BAND; r++) {
        double *to = veche_table_row(p.result, row + r) + col;
        UNROLL
        for (int64_t k = 0; k < TILE; k++)
            vec_store(to + k * LANES, vec_load(to + k * LANES) - sums[r][k]);
    }
}

static void subtract_product(const veche_table_product *product, veche_range rows) {
    const veche_table_product p = *product;
    const int64_t down = p.transposed ? 1 : p.left.stride, along = p.transposed ? p.left.stride : 1;
    for (int64_t col = 0; col < p.n_cols; col += TILE_COLS) {
        const veche_range cols = {col, veche_min(col + TILE_COLS, veche_padded(p.n_cols))};
        int64_t i = rows.begin;
        for (; cols.end - col == TILE_COLS && i + BAND <= rows.end; i += BAND)
            subtract_band(p, i, col);
        for (; i < rows.end; i++)
            subtract(p.left.data + i * down, along, p.right, p.n_inner, cols,
                     veche_table_row(p.result, i));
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
            const int64_t solved = first + BAND;
            const veche_table_product later = {sides, veche_from_col(upper, solved),
                                               veche_from_row(sides, solved),
                                               .n_inner = n - solved};
            subtract_band(later, first, tile.begin);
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

const veche_table_kernels VECHE_KERNEL_TABLE(table) = {normalize, subtract, subtract_product,
                                                       substitute, reflect};
