/* Checks the values of a distance matrix. */
#include "core/vector.h"
#include "hierarchy/source.h"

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

const veche_source_kernels VECHE_KERNEL_TABLE(source) = {largest};
