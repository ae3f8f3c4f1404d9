#include "core/vector.h"
#include "linalg/product.h"

enum { ROWS = VECHE_PRODUCT_ROWS, WIDE = VECTOR_REGISTERS == 32 ? 4 : 2 };

/* `count` is the lanes in use of each vector. */
INLINE void subtract_tile(veche_matrix_product p, int64_t row, int n_rows, int64_t col,
                          int n_vectors, int64_t count) {
    const int64_t row_step = p.transposed ? 1 : p.stride, term_step = p.transposed ? p.stride : 1;
    vec sums[ROWS][WIDE] = {0};
    for (int64_t t = p.lower ? col : 0; t < p.n_terms; t++) {
        UNROLL
        for (int64_t v = 0; v < n_vectors; v++) {
            const vec term = vec_load_up_to(p.terms + t * p.stride + col + v * LANES, count, 0);
            UNROLL
            for (int i = 0; i < n_rows; i++)
                sums[i][v] += p.factors[(row + i) * row_step + t * term_step] * term;
        }
    }
    UNROLL
    for (int i = 0; i < n_rows; i++) {
        UNROLL
        for (int64_t v = 0; v < n_vectors; v++) {
            double *to = p.to + (row + i) * p.stride + col + v * LANES;
            vec_store_up_to(to, vec_load_up_to(to, count, 0) - sums[i][v], count);
        }
    }
}

INLINE void subtract_rows(veche_matrix_product p, int64_t row, int n_rows) {
    int64_t col = 0;
    for (; col + (int64_t)WIDE * LANES <= p.n_cols; col += (int64_t)WIDE * LANES)
        subtract_tile(p, row, n_rows, col, WIDE, LANES);
    for (; col < p.n_cols; col += LANES)
        subtract_tile(p, row, n_rows, col, 1, p.n_cols - col);
}

static void subtract(const veche_matrix_product *product) {
    int64_t row = 0;
    for (; row + ROWS <= product->n_rows; row += ROWS)
        subtract_rows(*product, row, ROWS);
    for (; row < product->n_rows; row++)
        subtract_rows(*product, row, 1);
}

const veche_product_kernels VECHE_KERNEL_TABLE(product) = {subtract};
