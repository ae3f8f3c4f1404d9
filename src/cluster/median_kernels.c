#include "cluster/median.h"
#include "core/random.h"
#include "core/vector.h"

/* Keeps the values on one side of the pivot, and counts them. */
static int64_t keep_side(double *values, double *weights, int64_t n, double pivot, bool lower) {
    int64_t kept = 0;
    for (int64_t i = 0; i < n; i += LANES) {
        const vec value = vec_load(values + i), weight = vec_load(weights + i);
        const unsigned wanted = mask_bits(lower ? value < pivot : value > pivot);
        vec_store(values + kept, vec_compress(value, wanted));
        vec_store(weights + kept, vec_compress(weight, wanted));
        kept += __builtin_popcount(wanted);
    }
    return kept;
}

static double select_median(double *values, double *weights, int64_t n, double total) {
    double wanted = total / 2, next_above = INFINITY;
    double pivot = NAN;
    for (uint64_t round = 1; n > 0 && wanted > 0; round++) {
        pivot = values[veche_scramble(round) % (uint64_t)n];
        vec_store(values + n, vec_splat(NAN)); /* which is on neither side */
        vec less = vec_splat(0), at_most = less;
        for (int64_t i = 0; i < n; i += LANES) {
            less += vec_keep(vec_load(values + i) < pivot, vec_load(weights + i));
            at_most += vec_keep(vec_load(values + i) <= pivot, vec_load(weights + i));
        }
        const bool lower = vec_sum(less) >= wanted;
        if (!lower && vec_sum(at_most) > wanted)
            return pivot;
        n = keep_side(values, weights, n, pivot, lower);
        if (lower)
            next_above = pivot;
        else
            wanted -= vec_sum(at_most);
    }
    for (int64_t i = 0; i < n; i++)
        next_above = fmin(next_above, values[i]);
    return isinf(next_above) ? pivot : (pivot + next_above) / 2;
}

const veche_median_kernels VECHE_KERNEL_TABLE(median) = {select_median};
