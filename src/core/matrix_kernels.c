#include "core/matrix.h"
#include "core/vector.h"

typedef struct {
    vec largest, smallest;
    ivec gaps;
} lane_extent;

INLINE void include(lane_extent *extent, vec values) {
    const vec magnitude = vec_abs(values);
    const ivec counts = magnitude > 0; /* neither zero nor NaN */
    extent->gaps |= ~(magnitude >= 0);
    extent->largest = vec_max(extent->largest, vec_keep(counts, magnitude));
    extent->smallest =
        vec_min(extent->smallest, vec_select(counts, magnitude, vec_splat(INFINITY)));
}

static veche_extent measure(const void *data, int64_t count) {
    const real *values = data;
    lane_extent extent = {.smallest = vec_splat(INFINITY)};
    int64_t i = 0;
    for (; i + LANES <= count; i += LANES)
        include(&extent, vec_load(values + i));
    include(&extent, vec_load_first(values + i, count - i, 0));
    return (veche_extent){vec_greatest(extent.largest), vec_least(extent.smallest),
                          mask_bits(extent.gaps) != 0};
}

const veche_matrix_kernels VECHE_KERNEL_TABLE(matrix) = {measure};
