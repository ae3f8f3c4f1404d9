#include "committee/mixture_1d/fits.h"
#include "core/vector_math.h"

/* Abramowitz and Stegun (1964), formula 26.2.17. */
INLINE vec normal_below(vec z) {
    const vec t = 1 / (1 + 0.2316419 * vec_abs(z));
    const vec series =
        0.319381530 + t * (-0.356563782 + t * (1.781477937 + t * (-1.821255978 + t * 1.330274429)));
    const vec tail = 0.3989422804014327 * vec_exp(-0.5 * z * z) * t * series;
    return vec_select(z < 0, tail, 1 - tail);
}

INLINE vec uniform_below(vec z) {
    return vec_min(vec_max(0.5 + 0.5 * z, vec_splat(0)), vec_splat(1));
}

static void distribution(veche_density_kind kind, const double *weights, const double *parameters,
                         int64_t n_components, const double *edges, int64_t n_edges,
                         double *shares) {
    memset(shares, 0, (size_t)veche_round_up(n_edges, LANES) * sizeof *shares);
    for (int64_t c = 0; c < n_components; c++) {
        const double center = parameters[2 * c], inverse_width = 1 / parameters[2 * c + 1];
        for (int64_t e = 0; e < n_edges; e += LANES) {
            const vec z = (vec_load(edges + e) - center) * inverse_width;
            const vec below = kind == VECHE_DENSITY_GAUSSIAN ? normal_below(z) : uniform_below(z);
            vec_store(shares + e, vec_load(shares + e) + weights[c] * below);
        }
    }
}

const veche_genetic_kernels VECHE_KERNEL_TABLE(genetic) = {distribution};
