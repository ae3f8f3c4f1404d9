/* The least of a run of distances, and where it is. */
#include "core/vector.h"
#include "hierarchy/scan.h"

/* So far ahead, a prefetch hides the latency of memory. */
enum { AHEAD = 512 };

/* Per lane, the least so far, its index, and the index of the next distance. */
typedef struct {
    vec least, where, next;
} lane_minima;

INLINE lane_minima no_minima(int64_t first) {
    const vec lanes = __builtin_convertvector(ivec_iota(), vec);
    return (lane_minima){vec_splat(INFINITY), vec_splat(0), (double)first + lanes};
}

INLINE lane_minima take(lane_minima minima, vec distances) {
    return (lane_minima){vec_min(distances, minima.least),
                         vec_max(minima.where, vec_keep(distances < minima.least, minima.next)),
                         minima.next + (double)LANES};
}

INLINE veche_neighbor first_least(lane_minima minima) {
    const double least = vec_least(minima.least);
    const vec tied = vec_select(minima.least == least, minima.where, vec_splat(INFINITY));
    return (veche_neighbor){least, (int64_t)vec_least(tied)};
}

/* A worker meets its rows in rising order, so the first of equals stays. */
INLINE void offer_row(veche_neighbors earlier, int64_t j, vec distances, int64_t i) {
    const vec known = vec_load(earlier.distance + j);
    if (__builtin_expect(vec_at_most(known, distances) != (1U << LANES) - 1, 0)) {
        const ivec nearer = distances < known;
        vec_store(earlier.distance + j, vec_min(distances, known));
        ivec_store(earlier.index + j,
                   ivec_select(nearer, ivec_splat(i), ivec_load(earlier.index + j)));
    }
}

INLINE veche_neighbor scan_as(const veche_neighbors *earlier, const double *later, int64_t i,
                              int64_t n, const double *groups) {
    const vec own_group = vec_splat(groups ? groups[i] : 0);
    lane_minima minima = no_minima(i + 1);
    for (int64_t j = i + 1; j < n; j += LANES, later += LANES) {
        __builtin_prefetch(later + AHEAD);
        vec distances = vec_load_up_to(later, n - j, INFINITY);
        if (groups)
            distances =
                vec_select(vec_load(groups + j) == own_group, vec_splat(INFINITY), distances);
        if (earlier)
            offer_row(*earlier, j, distances, i);
        minima = take(minima, distances);
    }
    return first_least(minima);
}

static void row(const veche_scan *scan, int worker, const double *later, int64_t i, int64_t n,
                const double *groups) {
    if (scan->n_workers == 0) {
        veche_set_neighbor(scan->nearest, i, scan_as(NULL, later, i, n, NULL));
        return;
    }
    const veche_neighbors earlier = scan->earlier[worker];
    veche_set_neighbor(scan->nearest, i,
                       groups ? scan_as(&earlier, later, i, n, groups)
                              : scan_as(&earlier, later, i, n, NULL));
}

static veche_neighbor least(const double *distances, const double *sizes, int64_t count) {
    lane_minima minima = no_minima(0);
    for (int64_t j = 0; j < count; j += LANES) {
        const ivec present = vec_load_up_to(sizes + j, count - j, 0) > 0;
        minima = take(minima, vec_select(present, vec_load_up_to(distances + j, count - j, 0),
                                         vec_splat(INFINITY)));
    }
    return first_least(minima);
}

static bool offer(veche_neighbors known, int64_t first, const double *distances, int64_t count,
                  int64_t i) {
    bool taken = false;
    for (int64_t k = 0; k < count; k += LANES) {
        unsigned lanes = vec_at_most(vec_load_up_to(distances + k, count - k, NAN),
                                     vec_load_up_to(known.distance + first + k, count - k, 0));
        for (; lanes; lanes &= lanes - 1) {
            const int64_t at = k + __builtin_ctz(lanes);
            const veche_neighbor offered = {distances[at], i};
            if (veche_is_nearer(offered, veche_neighbor_of(known, first + at))) {
                veche_set_neighbor(known, first + at, offered);
                taken = true;
            }
        }
    }
    return taken;
}

const veche_scan_kernels VECHE_KERNEL_TABLE(scan) = {row, least, offer};
