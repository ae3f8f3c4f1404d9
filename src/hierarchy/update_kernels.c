/* The linkage formulas, applied along the rows of a triangle. */
#include "hierarchy/formulas.h"

static void start(const veche_linkage_options *options, double scale, double size,
                  const double *sizes, double *distances, int64_t count) {
    const veche_linkage_method method = options->method;
    const bool weighted = options->sample_weight != NULL;
    for (int64_t k = 0; k < count; k += LANES) {
        vec distance = vec_load_up_to(distances + k, count - k, 0) * scale;
        const vec product = size * vec_load(sizes + k), sum = size + vec_load(sizes + k);
        if (veche_acts_on_squares(method))
            distance *= distance;
        if (weighted && method == VECHE_LINKAGE_WARD)
            distance *= 2 * product / sum;
        if (weighted && method == VECHE_LINKAGE_WITHIN)
            distance *= 2 * product / (sum * (sum - 1));
        if (method == VECHE_LINKAGE_FLEXIBLE)
            distance *= product;
        vec_store_up_to(distances + k, distance, count - k);
    }
}

static void merge(const veche_linkage_options *options, veche_unions one, veche_traits many,
                  const double *to_a, double *to_b, int64_t count) {
    const veche_linkage_options rule = *options;
    const cluster a = splat_cluster(one.a), b = splat_cluster(one.b);
    const vec ab = vec_splat(*one.distance);
    for (int64_t k = 0; k < count; k += LANES)
        vec_store_up_to(to_b + k,
                        updated(rule.method, rule.beta, a, b, load_cluster(many, k), ab,
                                vec_load_up_to(to_a + k, count - k, 0),
                                vec_load_up_to(to_b + k, count - k, 0)),
                        count - k);
}

static void fold(const veche_linkage_options *options, veche_unions many, veche_traits one,
                 const double *to_a, double *to_b, int64_t count) {
    const veche_linkage_options rule = *options;
    const cluster k = splat_cluster(one);
    for (int64_t u = 0; u < count; u += LANES)
        vec_store_up_to(to_b + u,
                        updated(rule.method, rule.beta, load_cluster(many.a, u),
                                load_cluster(many.b, u), k, vec_load(many.distance + u),
                                vec_load_up_to(to_a + u, count - u, 0),
                                vec_load_up_to(to_b + u, count - u, 0)),
                        count - u);
}

static void compact(double *values, const uint8_t *stays, int64_t count, const double *ahead) {
    double *to = values;
    int64_t k = 0;
    for (; LANES > 2 && k + LANES <= count; k += LANES) { /* two lanes do not repay a shuffle */
        veche_prefetch(ahead + k);
        const unsigned kept = stays[k] & ((1U << LANES) - 1);
        vec_store(to, vec_compress(vec_load(values + k), kept));
        to += __builtin_popcount(kept);
    }
    for (; k < count; k++) {
        veche_prefetch(ahead + k);
        *to = values[k];
        to += stays[k] & 1;
    }
}

const veche_update_kernels VECHE_KERNEL_TABLE(update) = {start, merge, fold, compact};
