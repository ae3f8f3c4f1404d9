#include "core/vector_math.h"
#include "validity/fuzzy.h"

INLINE vec power(vec base, double exponent) {
    if (exponent == 1 || exponent == 2)
        return exponent == 1 ? base : base * base;
    return exponent == 0 ? vec_splat(1) : vec_pow(base, exponent);
}

static void add_rows(const veche_panel *panel, int64_t k, const double *squares,
                     const double *memberships, double m, double alpha, double *sums) {
    vec objective = {0}, widths = {0}, weights = {0};
    for (int64_t row = 0; row < panel->n_rows; row += LANES) {
        /* The two greatest memberships; the squares to the first's center and to the next nearest.
         */
        vec top = vec_splat(-1), runner_up = {0}, own = vec_splat(INFINITY), other = own, sum = {0};
        for (int64_t at = row; at < k * VECHE_PANEL_ROWS; at += VECHE_PANEL_ROWS) {
            const vec u = vec_load(memberships + at), square = vec_load(squares + at);
            const ivec leads = u > top;
            sum += power(u, m) * square;
            other = vec_min(other, vec_select(leads, own, square));
            own = vec_select(leads, square, own);
            runner_up = vec_max(runner_up, vec_min(u, top));
            top = vec_max(top, u);
        }
        const vec a = vec_sqrt(own), b = vec_sqrt(other), counts = vec_load(panel->weights + row);
        const vec weight = counts * power(top - runner_up, alpha);
        objective += counts * sum;
        widths += vec_keep(a != b, weight * (b - a) / vec_max(a, b));
        weights += weight;
    }
    sums[VECHE_FUZZY_OBJECTIVE] += vec_sum(objective);
    sums[VECHE_FUZZY_WIDTHS] += vec_sum(widths);
    sums[VECHE_FUZZY_WEIGHTS] += vec_sum(weights);
}

const veche_fuzzy_kernels VECHE_KERNEL_TABLE(fuzzy) = {add_rows};
