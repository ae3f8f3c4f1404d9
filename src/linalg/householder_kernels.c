/* A panel of reflections meets a tile of columns in two passes: one for all their dot products, and
 * one for the update. The couplings turn the first into the second. */
#include "core/vector.h"
#include "linalg/householder.h"

enum { STRIDE = VECHE_QR_STRIDE, PANEL = VECHE_PANEL, TILE = VECTOR_REGISTERS / 8, CHAINS = 4 };

static void transpose(const double *rows, int64_t n_rows, int64_t n_cols, double *block) {
    if (n_cols == 1) {
        memcpy(block, rows, (size_t)n_rows * sizeof *rows);
        return;
    }
    int64_t i = 0;
    for (; i + LANES <= n_rows; i += LANES)
        for (int64_t j = 0; j < n_cols; j += LANES) {
            vec square[LANES];
            UNROLL
            for (int k = 0; k < LANES; k++)
                square[k] = vec_load_up_to(rows + (i + k) * n_cols + j, n_cols - j, 0);
            vec_transpose(square);
            UNROLL
            for (int k = 0; k < LANES; k++)
                if (j + k < n_cols)
                    vec_store(block + (j + k) * STRIDE + i, square[k]);
        }
    for (; i < n_rows; i++)
        for (int64_t j = 0; j < n_cols; j++)
            block[j * STRIDE + i] = rows[i * n_cols + j];
}

static void weigh(const double *weights, int64_t height, int64_t n_cols, double *block) {
    for (int64_t i = 0; i < height; i += LANES) {
        const vec roots = vec_sqrt(vec_load_up_to(weights + i, height - i, 0));
        for (double *at = block + i; at < block + n_cols * STRIDE; at += STRIDE)
            vec_store(at, roots * vec_load(at));
    }
}

INLINE double dot(const double *a, const double *b, int64_t height) {
    vec sums[CHAINS] = {0};
    for (int64_t i = 0; i < height; i += (int64_t)CHAINS * LANES) {
        UNROLL
        for (int64_t k = 0; k < CHAINS; k++)
            sums[k] += vec_load(a + i + k * LANES) * vec_load(b + i + k * LANES);
    }
    return vec_sum((sums[0] + sums[1]) + (sums[2] + sums[3]));
}

INLINE bool is_safe(double sum_of_squares) {
    return sum_of_squares > 1e-280 && sum_of_squares < 1e280;
}

static double length(const double *column, int64_t height) {
    const double squares = dot(column, column, height);
    if (is_safe(squares) || isnan(squares))
        return sqrt(squares);
    const double scale = squares > 1 ? 0x1p-600 : 0x1p600;
    vec sum = {0};
    for (int64_t i = 0; i < height; i += LANES) {
        const vec scaled = scale * vec_load(column + i);
        sum += scaled * scaled;
    }
    return sqrt(vec_sum(sum)) / scale;
}

/* The products of n_vectors columns with n_cols others. */
INLINE void dot_tile(const double *vectors, int n_vectors, const double *cols, int n_cols,
                     int64_t height, double dots[PANEL][TILE]) {
    /* A small tile has too few sums to hide the latency of an addition, so it splits them. */
    const int n_chains = n_vectors * n_cols >= 8 ? 1 : n_vectors * n_cols >= 3 ? 2 : CHAINS;
    vec sums[CHAINS][PANEL][TILE] = {0};
    for (int64_t i = 0; i < height; i += (int64_t)n_chains * LANES) {
        UNROLL
        for (int64_t chain = 0; chain < n_chains; chain++) {
            UNROLL
            for (int64_t k = 0; k < n_vectors; k++) {
                const vec v = vec_load(vectors + k * STRIDE + i + chain * LANES);
                UNROLL
                for (int64_t c = 0; c < n_cols; c++)
                    sums[chain][k][c] += v * vec_load(cols + c * STRIDE + i + chain * LANES);
            }
        }
    }
    UNROLL
    for (int k = 0; k < n_vectors; k++) {
        UNROLL
        for (int c = 0; c < n_cols; c++) {
            UNROLL
            for (int chain = 1; chain < n_chains; chain++)
                sums[0][k][c] += sums[chain][k][c];
            dots[k][c] = vec_sum(sums[0][k][c]);
        }
    }
}

/* Applies one reflection, or a whole panel, to a tile of columns. */
INLINE void reflect_tile(const veche_stack *stack, int64_t first, int n_vectors, int64_t col,
                         int n_cols, bool undo) {
    const double *vectors = stack->vectors + first * STRIDE;
    const double *couplings = stack->couplings + first * PANEL + first % PANEL;
    double *cols = stack->block + col * STRIDE;
    const int64_t height = stack->height;
    double steps[PANEL][TILE];
    dot_tile(vectors, n_vectors, cols, n_cols, height, steps);
    UNROLL
    for (int turn = 0; turn < n_vectors; turn++) {
        const int k = undo ? n_vectors - 1 - turn : turn;
        double *top = stack->top + (first + k) * stack->width + col;
        UNROLL
        for (int c = 0; c < n_cols; c++) {
            double step = steps[k][c] + top[c];
            UNROLL
            for (int l = 0; l < n_vectors; l++)
                if (undo ? l > k : l < k)
                    step -= couplings[undo ? l * PANEL + k : k * PANEL + l] * steps[l][c];
            steps[k][c] = step * couplings[k * PANEL + k];
            top[c] -= steps[k][c];
        }
    }
    for (int64_t i = 0; i < height; i += LANES) {
        vec v[PANEL];
        UNROLL
        for (int64_t k = 0; k < n_vectors; k++)
            v[k] = vec_load(vectors + k * STRIDE + i);
        UNROLL
        for (int64_t c = 0; c < n_cols; c++) {
            vec values = vec_load(cols + c * STRIDE + i);
            UNROLL
            for (int k = 0; k < n_vectors; k++)
                values -= steps[k][c] * v[k];
            vec_store(cols + c * STRIDE + i, values);
        }
    }
}

INLINE void reflect_cols(const veche_stack *stack, int64_t first, int n_vectors, veche_range cols,
                         bool undo) {
    int64_t col = cols.begin;
    for (; col + TILE <= cols.end; col += TILE)
        reflect_tile(stack, first, n_vectors, col, TILE, undo);
    UNROLL
    for (int n_cols = 1; n_cols < TILE; n_cols++)
        if (cols.end - col == n_cols)
            reflect_tile(stack, first, n_vectors, col, n_cols, undo);
}

static void reflect_one(const veche_stack *stack, int64_t j, veche_range cols) {
    reflect_cols(stack, j, 1, cols, false);
}

static void reflect(const veche_stack *stack, veche_range reflections, veche_range cols,
                    bool undo) {
    const int64_t singles = reflections.end - reflections.end % PANEL;
    if (undo) {
        for (int64_t j = reflections.end - 1; j >= singles; j--)
            reflect_one(stack, j, cols);
        for (int64_t j = singles - PANEL; j >= reflections.begin; j -= PANEL)
            reflect_cols(stack, j, PANEL, cols, true);
    } else {
        for (int64_t j = reflections.begin; j < singles; j += PANEL)
            reflect_cols(stack, j, PANEL, cols, false);
        for (int64_t j = singles; j < reflections.end; j++)
            reflect_one(stack, j, cols);
    }
}

/* Turns column j into a vector whose entry in the top is 1 and whose others are smaller, so that
 * no product with it overflows. Returns the reflection's factor. */
INLINE double make_reflection(const veche_stack *stack, int64_t j) {
    double *column = stack->block + j * STRIDE, *diagonal = stack->top + j * stack->width + j;
    const int64_t height = stack->height;
    const double old = *diagonal, squares = old * old + dot(column, column, height);
    const double norm = is_safe(squares) ? sqrt(squares) : hypot(old, length(column, height));
    if (norm < DBL_MIN)
        return 0;
    const double folded = -copysign(norm, old), scale = 1 / (old - folded);
    for (int64_t i = 0; i < height; i += LANES)
        vec_store(column + i, scale * vec_load(column + i));
    *diagonal = folded;
    return (folded - old) / folded;
}

static void factor(const veche_stack *stack, veche_range reflections, int64_t end) {
    for (int64_t j = reflections.begin; j < reflections.end; j++) {
        const int64_t first = j - j % PANEL;
        const bool in_whole_panel = first + PANEL <= reflections.end;
        double *couplings = stack->couplings + j * PANEL;
        if (stack->promotes)
            veche_promote(stack, (veche_range){reflections.begin, j + 1}, j);
        couplings[j - first] = make_reflection(stack, j);
        if (stack->promotes) /* the vector's 1 belongs to the row that stands in */
            stack->block[j * STRIDE + stack->height - 1 - (j - reflections.begin)] = 1;
        reflect_one(stack, j, (veche_range){j + 1, in_whole_panel ? first + PANEL : end});
        for (int64_t l = first; in_whole_panel && l < j; l++)
            couplings[l - first] =
                dot(stack->block + l * STRIDE, stack->block + j * STRIDE, stack->height);
        if (j + 1 == first + PANEL)
            reflect(stack, (veche_range){first, j + 1}, (veche_range){j + 1, end}, false);
    }
}

const veche_householder_kernels VECHE_KERNEL_TABLE(householder) = {transpose, weigh, length, factor,
                                                                   reflect};
