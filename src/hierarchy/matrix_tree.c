/* Boruvka's algorithm (1926): in each pass every component takes its shortest edge to another.
 *
 * That is at most log2 n passes over the matrix where Prim's algorithm makes one, but these run
 * along the rows, and Prim's walks a column at each step. Linear memory.
 */
#include "hierarchy/matrix_tree.h"

#include <math.h>

#include "core/sets.h"
#include "hierarchy/few.h"

typedef struct {
    const veche_triangle *triangle;
    veche_scan scan;
    double *component; /* its root, as a float because not every CPU compares 64-bit integers */
} tree_job;

static void scan_chunk(void *argument, veche_chunk chunk) {
    const tree_job *job = argument;
    for (int64_t i = chunk.begin; i < chunk.end; i++)
        veche_scan_kernels_float64()->row(&job->scan, chunk.worker, veche_later(job->triangle, i),
                                          i, job->triangle->n, job->component);
}

static bool precedes(veche_merge x, veche_merge y) {
    return x.height != y.height ? x.height < y.height : x.a != y.a ? x.a < y.a : x.b < y.b;
}

static void find_shortest(const tree_job *job, veche_merge *shortest) {
    for (int64_t i = 0; i < job->triangle->n; i++)
        shortest[i] = (veche_merge){.height = INFINITY};
    for (int64_t i = 0; i < job->triangle->n; i++) {
        const veche_neighbor j = veche_neighbor_of(job->scan.nearest, i);
        const veche_merge edge = {veche_min(i, j.index), veche_max(i, j.index), j.distance};
        veche_merge *known = &shortest[(int64_t)job->component[i]];
        if (precedes(edge, *known))
            *known = edge;
    }
}

static bool span_many(veche_call *call, const veche_triangle *triangle, veche_merge *edges) {
    const int64_t n = triangle->n, mark = veche_mark(call);
    tree_job job = {triangle,
                    .component = veche_alloc_zeroed(call, n + VECHE_SPARE, sizeof(double))};
    veche_merge *shortest = veche_alloc(call, n, sizeof *shortest);
    veche_sets sets;
    if (!veche_make_sets(call, n, &sets) || !veche_make_scan(call, n, false, &job.scan))
        return false;
    for (int64_t n_edges = 0; n_edges < n - 1;) {
        const double done = 1 - log2((double)(n - n_edges)) / log2((double)n);
        veche_stage(call, done, done);
        for (int64_t i = 0; i < n; i++)
            job.component[i] = (double)veche_find_root(sets, i);
        if (!veche_parallel(call, veche_start_scan(&job.scan, n), scan_chunk, &job))
            return false;
        veche_finish_scan(&job.scan, n);
        find_shortest(&job, shortest);
        for (int64_t i = 0; i < n; i++) {
            if (job.component[i] != (double)i)
                continue;
            const int64_t a = veche_find_root(sets, shortest[i].a);
            const int64_t b = veche_find_root(sets, shortest[i].b);
            if (a != b) {
                veche_join_roots(sets, a, b);
                edges[n_edges++] = shortest[i];
            }
        }
    }
    veche_release(call, mark);
    return true;
}

bool veche_matrix_tree(veche_call *call, const veche_triangle *triangle, veche_merge *edges) {
    if (!veche_are_few(triangle->n))
        return span_many(call, triangle, edges);
    double *square = veche_alloc_square(call, triangle->n);
    if (!square)
        return false;
    veche_few_kernels_float64()->span(triangle, square, edges);
    veche_free(call, square);
    return true;
}
