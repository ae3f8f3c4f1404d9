/* Each linkage method's formula, written once. */
#include "core/vector.h"
#include "hierarchy/update.h"

typedef struct {
    vec size, height;
} cluster;

/* Twice the sum of the distances within a cluster whose mean distance is `mean`. */
INLINE vec pair_total(vec size, vec mean) {
    return size * (size - 1) * mean;
}

/* The distance from cluster k to the union of a and b, given those between the three. */
INLINE vec updated(veche_linkage_method method, double beta, cluster a, cluster b, cluster k,
                   vec ab, vec ak, vec bk) {
    const vec size = a.size + b.size, all = size + k.size;
    /* Rounding must not bring a union closer than both its parts, or a chain could loop. */
    const vec nearer = vec_min(ak, bk);
    switch (method) {
    case VECHE_LINKAGE_SINGLE:
        return nearer;
    case VECHE_LINKAGE_COMPLETE:
        return vec_max(ak, bk);
    case VECHE_LINKAGE_AVERAGE:
        return vec_max(nearer, (a.size * ak + b.size * bk) / size);
    case VECHE_LINKAGE_WEIGHTED:
        return (ak + bk) / 2;
    case VECHE_LINKAGE_CENTROID:
        return (a.size * ak + b.size * bk - a.size * b.size * ab / size) / size;
    case VECHE_LINKAGE_MEDIAN:
        return (ak + bk) / 2 - ab / 4;
    case VECHE_LINKAGE_WARD:
        return vec_max(nearer,
                       ((a.size + k.size) * ak + (b.size + k.size) * bk - k.size * ab) / all);
    case VECHE_LINKAGE_FLEXIBLE:
        return ab + (1 - beta) / 2 * ((ak - ab) + (bk - ab));
    case VECHE_LINKAGE_WITHIN: {
        const vec unions = pair_total(a.size + k.size, ak) + pair_total(b.size + k.size, bk) +
                           pair_total(size, ab);
        const vec parts = pair_total(a.size, a.height) + pair_total(b.size, b.height) +
                          pair_total(k.size, k.height);
        return vec_max(vec_splat(0), (unions - parts) / (all * (all - 1)));
    }
    }
    return nearer;
}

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

INLINE cluster splat_cluster(veche_traits traits) {
    return (cluster){vec_splat(*traits.size), vec_splat(*traits.height)};
}

INLINE cluster load_cluster(veche_traits traits, int64_t k) {
    return (cluster){vec_load(traits.size + k), vec_load(traits.height + k)};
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
