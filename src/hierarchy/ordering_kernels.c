/* The (min, +) product, on tiles that stay in registers. */
#include "core/vector.h"
#include "hierarchy/ordering.h"

enum {
    ROWS = 4,
    VECTORS = VECTOR_REGISTERS == 32 ? 4 : 2,
    DEPTH = 96 /* so many rows of a tile's right factor stay in the first-level cache */
};

/* Takes the terms begin <= p < end into a tile whose vectors have `lanes` columns each. Spare rows
 * repeat the last one. */
INLINE void multiply_tile(const veche_min_plus *product, int64_t row, int64_t col, int64_t begin,
                          int64_t end, int vectors, int64_t lanes) {
    const double *left[ROWS];
    double *result[ROWS];
    vec least[ROWS][VECTORS];
    UNROLL
    for (int r = 0; r < ROWS; r++) {
        const int64_t i = veche_min(row + r, product->rows - 1);
        left[r] = veche_window_at(product->left, i, 0).data;
        result[r] = veche_window_at(product->result, i, col).data;
        UNROLL
        for (int64_t v = 0; v < vectors; v++)
            least[r][v] =
                begin == 0 ? vec_splat(INFINITY) : vec_load_up_to(result[r] + v * LANES, lanes, 0);
    }
    for (int64_t p = begin; p < end; p++) {
        UNROLL
        for (int64_t v = 0; v < vectors; v++) {
            const vec right =
                vec_load_up_to(veche_window_at(product->right, p, col).data + v * LANES, lanes, 0);
            UNROLL
            for (int r = 0; r < ROWS; r++)
                least[r][v] = vec_min(least[r][v], left[r][p] + right);
        }
    }
    UNROLL
    for (int r = 0; r < ROWS; r++) {
        UNROLL
        for (int64_t v = 0; v < vectors; v++)
            vec_store_up_to(result[r] + v * LANES, least[r][v], lanes);
    }
}

static void multiply(const veche_min_plus *shared) {
    const veche_min_plus product = *shared;
    const int64_t width = (int64_t)VECTORS * LANES;
    for (int64_t begin = 0; begin < product.depth; begin += DEPTH) {
        const int64_t end = veche_min(begin + DEPTH, product.depth);
        int64_t col = 0;
        for (; col + width <= product.cols; col += width)
            for (int64_t row = 0; row < product.rows; row += ROWS)
                multiply_tile(&product, row, col, begin, end, VECTORS, LANES);
        for (; col < product.cols; col += LANES)
            for (int64_t row = 0; row < product.rows; row += ROWS)
                multiply_tile(&product, row, col, begin, end, 1, product.cols - col);
    }
}

const veche_ordering_kernels VECHE_KERNEL_TABLE(ordering) = {multiply};
