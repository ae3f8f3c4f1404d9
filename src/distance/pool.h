/* The k nearest of many candidates, for large k. For kernel files only.
 *
 * Candidates gather in no order and are thinned to the nearest k whenever they have doubled, so
 * each costs constant time, where a heap takes log k. Thinning is a quicksort that passes over the
 * runs which hold no wanted place.
 */
#ifndef VECHE_DISTANCE_POOL_H
#define VECHE_DISTANCE_POOL_H

#include "core/random.h"
#include "distance/kd_walk.h"

enum { SHORT_RUN = 16, MOST_PENDING = 64 };

/* No row comes twice. The arrays have room for a vector beyond their last member. */
typedef struct {
    real *distances;
    lane_int *rows;
} members;

typedef struct {
    members all;
    int64_t size;
    real limit; /* the k-th distance at the last thinning; NaN before the first */
} pool;

typedef struct {
    int64_t begin, end;
} run;

INLINE neighbor member_at(members from, int64_t i) {
    return (neighbor){vec_splat(from.distances[i]), ivec_splat(from.rows[i])};
}

/* Lanes from `end` on come before nothing. */
INLINE neighbor load_members(members from, int64_t i, int64_t end) {
    return (neighbor){vec_load_up_to(from.distances + i, end - i, NAN), ivec_load(from.rows + i)};
}

/* Stores the lanes whose bit is set, and then anything, up to `end`. Returns the next place. */
INLINE int64_t append(members to, int64_t i, int64_t end, neighbor lanes, unsigned bits) {
    vec_store_up_to(to.distances + i, vec_compress(lanes.distance, bits), end - i);
    vec_store_up_to((real *)to.rows + i, vec_compress((vec)lanes.row, bits), end - i);
    return i + __builtin_popcount(bits);
}

/* Moves the members that come before the pivot to the front, and returns where they end. */
INLINE int64_t partition(members all, run span, neighbor pivot, members spare) {
    int64_t front = span.begin, n_spared = 0;
    for (int64_t i = span.begin; i < span.end; i += LANES) {
        const neighbor lanes = load_members(all, i, span.end);
        const unsigned before = mask_bits(comes_before(lanes, pivot));
        const unsigned present = vec_at_most(lanes.distance, vec_splat(INFINITY));
        front = append(all, front, span.end, lanes, before);
        n_spared = append(spare, n_spared, INT64_MAX, lanes, present & ~before);
    }
    memcpy(all.distances + front, spare.distances, (size_t)n_spared * sizeof(real));
    memcpy(all.rows + front, spare.rows, (size_t)n_spared * sizeof(lane_int));
    return front;
}

/* Each member goes to its rank, which is counted with no branch. */
INLINE void sort_short_run(members all, run span) {
    real distances[SHORT_RUN];
    lane_int rows[SHORT_RUN], ranks[SHORT_RUN];
    for (int64_t i = span.begin; i < span.end; i += LANES) {
        const neighbor lanes = load_members(all, i, span.end);
        ivec rank = {0};
        for (int64_t other = span.begin; other < span.end; other++)
            rank -= comes_before(member_at(all, other), lanes);
        vec_store(distances + (i - span.begin), lanes.distance);
        ivec_store(rows + (i - span.begin), lanes.row);
        ivec_store(ranks + (i - span.begin), rank);
    }
    for (int64_t i = 0; i < span.end - span.begin; i++) {
        all.distances[span.begin + ranks[i]] = distances[i];
        all.rows[span.begin + ranks[i]] = rows[i];
    }
}

/* Keeps the nearest k of at least k members, in order from place `first_wanted` on. */
static void thin_pool(pool *self, int64_t k, int64_t first_wanted, members spare) {
    run pending[MOST_PENDING];
    pending[0] = (run){0, self->size};
    for (uint64_t n_pending = 1, turn = 1; n_pending > 0; turn++) {
        const run span = pending[--n_pending];
        const int64_t length = span.end - span.begin;
        if (span.end <= first_wanted || span.begin >= k)
            continue;
        if (length <= SHORT_RUN) {
            sort_short_run(self->all, span);
            continue;
        }
        const int64_t chosen = span.begin + (int64_t)(veche_scramble(turn) % (uint64_t)length);
        const int64_t middle = partition(self->all, span, member_at(self->all, chosen), spare);
        const run sides[2] = {{span.begin, middle}, {middle, span.end}};
        const int shorter = 2 * (middle - span.begin) > length; /* goes first, to bound the stack */
        pending[n_pending++] = sides[!shorter];
        pending[n_pending++] = sides[shorter];
    }
    self->size = k;
    self->limit = self->all.distances[k - 1];
}

#endif
