/* Checks the values of a distance matrix. */
#include "core/vector.h"
#include "distance/source.h"

enum { AHEAD = 4096 / sizeof(real) };

INLINE vec or_infinite(vec distances) {
    return vec_select(distances >= 0, distances, vec_splat(INFINITY));
}

static double largest(const void *data, int64_t begin, int64_t end) {
    const real *values = data;
    vec most = vec_splat(0);
    int64_t i = begin;
    for (; i + LANES <= end; i += LANES) {
        __builtin_prefetch(values + i + AHEAD);
        most = vec_max(most, or_infinite(vec_load(values + i)));
    }
    return vec_greatest(vec_max(most, or_infinite(vec_load_first(values + i, end - i, 0))));
}

/* Tiles at the edges are moved back to fit, since a cell may be compared twice. */
static double worst_flaw(const veche_matrix *square, int64_t begin, int64_t end) {
    const real *cells = square->data;
    const int64_t n = square->rows;
    vec flaws = vec_splat(0);
    for (int64_t i = begin; i < end; i++) {
        flaws = vec_max(flaws, vec_splat(cells[i * n + i]));
        for (int64_t j = i; n < LANES && j < n; j++)
            flaws = vec_max_abs(flaws, vec_splat(cells[i * n + j] - cells[j * n + i]));
    }
    for (int64_t col = begin; n >= LANES && col < n; col += LANES)
        for (int64_t row = begin; row < end; row += LANES) {
            const int64_t i = veche_min(row, n - LANES), j = veche_min(col, n - LANES);
            const int64_t ahead = veche_min(j + 2 * (int64_t)LANES, n - LANES);
            vec mirror[LANES];
            UNROLL
            for (int64_t r = 0; r < LANES; r++) {
                __builtin_prefetch(cells + (ahead + r) * n + i);
                __builtin_prefetch(cells + (i + r) * n + ahead);
                mirror[r] = vec_load(cells + (j + r) * n + i);
            }
            vec_transpose(mirror);
            UNROLL
            for (int64_t r = 0; r < LANES; r++)
                flaws = vec_max_abs(flaws, vec_load(cells + (i + r) * n + j) - mirror[r]);
        }
    return vec_greatest(flaws);
}

const veche_source_kernels VECHE_KERNEL_TABLE(source) = {largest, worst_flaw};
