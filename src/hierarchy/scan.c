#include "hierarchy/scan.h"

#include <math.h>

#include "core/memory.h"

enum { ROWS_PER_CHUNK = 64 };

static bool make_neighbors(veche_call *call, int64_t n, veche_neighbors *neighbors) {
    neighbors->distance = veche_alloc_zeroed(call, n + VECHE_SPARE, sizeof(double));
    neighbors->index = veche_alloc_zeroed(call, n + VECHE_SPARE, sizeof(int64_t));
    return neighbors->index != NULL;
}

bool veche_make_scan(veche_call *call, int64_t n, bool later_only, veche_scan *scan) {
    scan->n_workers = later_only ? 0 : n > VECHE_CACHED_ROWS ? veche_thread_count(call) : 1;
    scan->earlier = veche_alloc(call, scan->n_workers, sizeof *scan->earlier);
    for (int worker = 0; scan->earlier && worker < scan->n_workers; worker++)
        make_neighbors(call, n, &scan->earlier[worker]);
    return make_neighbors(call, n, &scan->nearest);
}

veche_loop veche_start_scan(const veche_scan *scan, int64_t n) {
    for (int worker = 0; worker < scan->n_workers; worker++)
        for (int64_t j = 0; j < n; j++)
            scan->earlier[worker].distance[j] = INFINITY;
    return (veche_loop){n, n > VECHE_CACHED_ROWS ? ROWS_PER_CHUNK : n, 0.15 * (double)n, 0};
}

void veche_finish_scan(const veche_scan *scan, int64_t n) {
    for (int worker = 0; worker < scan->n_workers; worker++)
        for (int64_t j = 0; j < n; j++) {
            const veche_neighbor earlier = veche_neighbor_of(scan->earlier[worker], j);
            if (veche_is_nearer(earlier, veche_neighbor_of(scan->nearest, j)))
                veche_set_neighbor(scan->nearest, j, earlier);
        }
}
