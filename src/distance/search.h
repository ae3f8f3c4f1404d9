/* Exact searches for the nearest targets of a space, a batch of queries at a time.
 *
 * Where the metric lets boxes bound distances, the search walks a k-d tree; otherwise the tile
 * engine passes over all the targets. Both give the distances of veche_cdist, and order equal ones
 * by row.
 */
#ifndef VECHE_DISTANCE_SEARCH_H
#define VECHE_DISTANCE_SEARCH_H

#include <math.h>

#include "distance/kd_tree.h"
#include "distance/space.h"

enum { VECHE_MOST_BATCH = 64, VECHE_NO_ROW = INT32_MAX };

/* Rows in the order of their slots. Without a tree, slot i is row i of `matrix`. */
typedef struct {
    const veche_matrix *matrix;
    veche_kd_tree tree; /* if it has no nodes, only `n` and `rows` are set */
} veche_slots;

typedef struct {
    veche_formula formula;
    veche_slots targets, queries;
    int exponent;  /* distances come multiplied by 2 to this power, so that none leaves the range */
    int64_t batch; /* the most queries in one */
    int64_t k;
    /* NULL, or if the queries are the targets a label per slot. A query then passes over the
     * targets, and the nodes, that have its own. */
    const int32_t *labels;
} veche_search;

/* Prepares a search for k neighbors, which may be lowered afterward. */
bool veche_make_search(veche_call *call, const veche_space *space, int64_t k, veche_search *search);

static inline double veche_true_distance(const veche_search *search, double found) {
    return search->exponent ? ldexp(found, -search->exponent) : found;
}

typedef struct {
    int64_t count;
    int32_t slots[VECHE_MOST_BATCH]; /* of the queries; near ones make the walk short */
    double limits[VECHE_MOST_BATCH]; /* farther targets are not wanted; infinite if k > 32 */
    /* The results, count x k and nearest first, within the scratch. Places that stay empty hold the
     * limit and VECHE_NO_ROW. */
    double *distances;
    int32_t *rows;
} veche_batch;

/* A loop over `count` queries whose chunks have the scratch that a batch needs. */
veche_loop veche_search_loop(const veche_search *search, int64_t count);

typedef struct {
    int64_t narrow_batch, wide_batch;
    int64_t (*scratch_size)(const veche_search *search);
    void (*find)(const veche_search *search, veche_batch *batch, void *scratch);
} veche_search_kernels;

VECHE_DECLARE_KERNELS(search)

static inline void veche_search_batch(const veche_search *search, veche_batch *batch,
                                      void *scratch) {
    veche_search_kernels_for(search->targets.matrix->dtype)->find(search, batch, scratch);
}

/* One batch of the slots from `begin`, and below `end`, with no limits. */
static inline void veche_search_run(const veche_search *search, int64_t begin, int64_t end,
                                    veche_batch *batch, void *scratch) {
    batch->count = veche_min(search->batch, end - begin);
    for (int64_t q = 0; q < batch->count; q++) {
        batch->slots[q] = (int32_t)(begin + q);
        batch->limits[q] = INFINITY;
    }
    veche_search_batch(search, batch, scratch);
}

#endif
