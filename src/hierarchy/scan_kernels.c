/* The least of a run of distances, and where it is. */
#include "core/vector.h"
#include "hierarchy/scan.h"

/* Per lane, the least so far and the start of the vector that held it. */
typedef struct {
    vec least;
    ivec where;
} lane_minima;

INLINE lane_minima take(lane_minima minima, vec distances, int64_t at) {
    return (lane_minima){vec_min(distances, minima.least),
                         ivec_select(distances < minima.least, ivec_splat(at), minima.where)};
}

INLINE veche_neighbor first_least(lane_minima minima) {
    const double least = vec_least(minima.least);
    const vec places = __builtin_convertvector(minima.where + ivec_iota(), vec);
    const vec tied = vec_select(minima.least == least, places, vec_splat(INFINITY));
    return (veche_neighbor){least, (int64_t)vec_least(tied)};
}

/* A worker meets its rows in rising order, so the first of equals stays. */
INLINE void offer(veche_neighbors earlier, int64_t j, vec distances, int64_t i) {
    const vec known = vec_load(earlier.distance + j);
    const ivec nearer = distances < known;
    if (__builtin_expect(mask_bits(nearer), 0)) {
        vec_store(earlier.distance + j, vec_min(distances, known));
        ivec_store(earlier.index + j,
                   ivec_select(nearer, ivec_splat(i), ivec_load(earlier.index + j)));
    }
}

INLINE veche_neighbor scan_as(veche_neighbors earlier, const double *later, int64_t i, int64_t n,
                              const int64_t *groups) {
    const ivec own_group = ivec_splat(groups ? groups[i] : 0);
    lane_minima minima = {vec_splat(INFINITY), ivec_splat(0)};
    for (int64_t j = i + 1; j < n; j += LANES, later += LANES) {
        vec distances = vec_load_up_to(later, n - j, INFINITY);
        if (groups)
            distances =
                vec_select(ivec_load(groups + j) == own_group, vec_splat(INFINITY), distances);
        offer(earlier, j, distances, i);
        minima = take(minima, distances, j);
    }
    return first_least(minima);
}

static void row(const veche_scan *scan, int worker, const double *later, int64_t i, int64_t n,
                const int64_t *groups) {
    const veche_neighbors earlier = scan->earlier[worker];
    veche_set_neighbor(scan->nearest, i,
                       groups ? scan_as(earlier, later, i, n, groups)
                              : scan_as(earlier, later, i, n, NULL));
}

static veche_neighbor least(const double *distances, const double *sizes, int64_t count) {
    lane_minima minima = {vec_splat(INFINITY), ivec_splat(0)};
    for (int64_t j = 0; j < count; j += LANES) {
        vec values = vec_load_up_to(distances + j, count - j, INFINITY);
        if (sizes)
            values = vec_select(vec_load_up_to(sizes + j, count - j, 0) > 0, values,
                                vec_splat(INFINITY));
        minima = take(minima, values, j);
    }
    return first_least(minima);
}

const veche_scan_kernels VECHE_KERNEL_TABLE(scan) = {row, least};
