#include "core/vector.h"
#include "linalg/refine.h"

enum { STRIDE = VECHE_QR_STRIDE, MOST_VECTORS = VECHE_QR_ROWS / LANES };

typedef struct {
    vec high, low;
} wide_vec;

/* The product of two high parts of 26 bits is exact, whether or not the compiler fuses it. */
INLINE wide_vec split(vec value) {
    const vec high = vec_keep(ivec_splat(-(INT64_C(1) << 27)), value);
    return (wide_vec){high, value - high};
}

INLINE wide_vec two_sum(vec a, vec b) {
    const vec high = a + b, taken = high - a;
    return (wide_vec){high, (a - (high - taken)) + (b - taken)};
}

INLINE void add_product(wide_vec *sum, vec a, wide_vec split_b) {
    const wide_vec split_a = split(a), next = two_sum(sum->high, split_a.high * split_b.high);
    sum->high = next.high;
    sum->low += next.low + (split_a.low * split_b.high + a * split_b.low);
}

static void add_gradient(const double *block, int64_t height, int64_t n_cols, const double *b,
                         const double *x, int64_t step, veche_wide *sums) {
    const int64_t n_vectors = height / LANES;
    wide_vec errors[MOST_VECTORS];
    for (int64_t i = 0; i < n_vectors; i++)
        errors[i] = (wide_vec){.high = vec_load(b + i * LANES)};
    for (int64_t j = 0; j < n_cols; j++) {
        const wide_vec factor = split(vec_splat(-x[j * step]));
        for (int64_t i = 0; i < n_vectors; i++)
            add_product(errors + i, vec_load(block + j * STRIDE + i * LANES), factor);
    }
    for (int64_t i = 0; i < n_vectors; i++) {
        const wide_vec error = two_sum(errors[i].high, errors[i].low);
        errors[i] = split(error.high);
        errors[i].low += error.low;
    }
    for (int64_t j = 0; j < n_cols; j++) {
        wide_vec sum = {0};
        for (int64_t i = 0; i < n_vectors; i++)
            add_product(&sum, vec_load(block + j * STRIDE + i * LANES), errors[i]);
        for (int lane = 0; lane < LANES; lane++)
            veche_add_wide(sums + j, (veche_wide){sum.high[lane], sum.low[lane]});
    }
}

const veche_refine_kernels VECHE_KERNEL_TABLE(refine) = {add_gradient};
