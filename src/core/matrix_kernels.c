#include "core/matrix.h"
#include "core/vector.h"

enum { ABREAST = 4 }; /* vectors measured apart, which hides the latency of a minimum */

typedef struct {
    vec largest, below_smallest;
    ivec gaps; /* negative once a NaN is met */
} lane_extent;

/* The float just below a magnitude is NaN for zero, which thus stays out of the minimum. */
INLINE void include(lane_extent *extent, vec values) {
    const vec magnitude = vec_abs(values);
    extent->gaps |= (ivec)vec_splat(INFINITY) - (ivec)magnitude;
    extent->largest = vec_max_known(magnitude, extent->largest);
    extent->below_smallest = vec_min_known((vec)((ivec)magnitude - 1), extent->below_smallest);
}

static veche_extent measure(const void *data, int64_t count) {
    const real *values = data;
    lane_extent parts[ABREAST], all = {.below_smallest = vec_splat(REAL_MAX)};
    UNROLL
    for (int v = 0; v < ABREAST; v++)
        parts[v] = all;
    int64_t i = 0;
    for (; i + (int64_t)ABREAST * LANES <= count; i += (int64_t)ABREAST * LANES) {
        UNROLL
        for (int64_t v = 0; v < ABREAST; v++)
            include(&parts[v], vec_load(values + i + v * LANES));
    }
    for (; i < count; i += LANES)
        include(&all, vec_load_up_to(values + i, count - i, 0));
    UNROLL
    for (int v = 0; v < ABREAST; v++)
        all = (lane_extent){vec_max(all.largest, parts[v].largest),
                            vec_min(all.below_smallest, parts[v].below_smallest),
                            all.gaps | parts[v].gaps};
    return (veche_extent){vec_greatest(all.largest), vec_least((vec)((ivec)all.below_smallest + 1)),
                          mask_bits(all.gaps < 0) != 0};
}

const veche_matrix_kernels VECHE_KERNEL_TABLE(matrix) = {measure};
