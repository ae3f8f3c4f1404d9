/* Finding every object's nearest neighbor in one pass over a triangle, row by row.
 *
 * A row gives its own object's nearest later neighbor, and offers itself to each later object as
 * the nearest earlier one. No column is ever walked. Among equals the lowest index wins.
 */
#ifndef VECHE_HIERARCHY_SCAN_H
#define VECHE_HIERARCHY_SCAN_H

#include "core/matrix.h"
#include "core/team.h"

/* Kernels touch whole vectors of the per-object arrays, which need this many spare items. */
enum { VECHE_SPARE = 8 };

/* A triangle of so many rows stays in cache, and a second thread would only pull it away. */
enum { VECHE_CACHED_ROWS = 1600 };

/* Asks for a cache line, as far as the second-level cache. */
static inline void veche_prefetch(const void *address) {
    __builtin_prefetch(address, 0, 2);
}

typedef struct {
    double distance; /* infinite if there is no neighbor */
    int64_t index;
} veche_neighbor;

static inline bool veche_is_nearer(veche_neighbor x, veche_neighbor y) {
    return x.distance < y.distance || (x.distance == y.distance && x.index < y.index);
}

/* A neighbor per object. */
typedef struct {
    double *distance;
    int64_t *index;
} veche_neighbors;

static inline veche_neighbor veche_neighbor_of(veche_neighbors all, int64_t i) {
    return (veche_neighbor){all.distance[i], all.index[i]};
}

static inline void veche_set_neighbor(veche_neighbors all, int64_t i, veche_neighbor neighbor) {
    all.distance[i] = neighbor.distance;
    all.index[i] = neighbor.index;
}

typedef struct {
    veche_neighbors nearest;  /* among later objects, until veche_finish_scan */
    veche_neighbors *earlier; /* per worker */
    int n_workers;            /* 0 if earlier neighbors are not wanted */
} veche_scan;

bool veche_make_scan(veche_call *call, int64_t n, bool later_only, veche_scan *scan);

/* Prepares a pass over n rows, and returns the loop whose task must scan each of them. */
veche_loop veche_start_scan(const veche_scan *scan, int64_t n);

/* Takes the earlier neighbors into scan->nearest. */
void veche_finish_scan(const veche_scan *scan, int64_t n);

typedef struct {
    /* Scans row i, whose distance to object j is later[j - i - 1]. With groups, only an object of
     * another group is a neighbor. */
    void (*row)(const veche_scan *scan, int worker, const double *later, int64_t i, int64_t n,
                const double *groups);
    /* The least of `count` distances, passing over those whose size is 0. */
    veche_neighbor (*least)(const double *distances, const double *sizes, int64_t count);
    /* Makes object i the neighbor of each of `count` objects from `first` on to which it is nearer,
     * and tells whether there was any. */
    bool (*offer)(veche_neighbors known, int64_t first, const double *distances, int64_t count,
                  int64_t i);
} veche_scan_kernels;

VECHE_DECLARE_FLOAT64_KERNELS(scan)

#endif
