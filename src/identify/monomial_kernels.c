#include "core/vector.h"
#include "identify/monomials.h"

enum { STRIDE = VECHE_QR_STRIDE, TILE = 4 };

INLINE void multiply_tile(const int64_t *factor, const int64_t *end, bool is_complex,
                          const double *inputs, double *term) {
    vec re[TILE], im[TILE] = {0};
    UNROLL
    for (int k = 0; k < TILE; k++)
        re[k] = vec_splat(1);
    for (; factor < end; factor++) {
        const double *input = inputs + *factor * (is_complex ? 2 : 1) * STRIDE;
        UNROLL
        for (int64_t k = 0; k < TILE; k++) {
            const vec a = re[k], b = im[k], c = vec_load(input + k * LANES);
            if (is_complex) {
                const vec d = vec_load(input + STRIDE + k * LANES);
                re[k] = a * c - b * d;
                im[k] = a * d + b * c;
            } else {
                re[k] = a * c;
            }
        }
    }
    UNROLL
    for (int64_t k = 0; k < TILE; k++) {
        vec_store(term + k * LANES, re[k]);
        if (is_complex)
            vec_store(term + STRIDE + k * LANES, im[k]);
    }
}

static void multiply(const veche_monomials *monomials, const double *inputs, int64_t n_rows,
                     double *terms) {
    for (int64_t t = 0; t < monomials->n_terms; t++) {
        const int64_t *first = monomials->factors + monomials->starts[t];
        const int64_t *end = monomials->factors + monomials->starts[t + 1];
        for (int64_t i = 0; i < n_rows; i += (int64_t)TILE * LANES)
            if (monomials->is_complex)
                multiply_tile(first, end, true, inputs + i, terms + 2 * t * STRIDE + i);
            else
                multiply_tile(first, end, false, inputs + i, terms + t * STRIDE + i);
    }
}

const veche_monomial_kernels VECHE_KERNEL_TABLE(monomial) = {multiply};
