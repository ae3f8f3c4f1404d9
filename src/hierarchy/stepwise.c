/* Merging one pair at a time, after Muellner (2011), "Modern hierarchical, agglomerative clustering
 * algorithms": the nearest-neighbor chain, in O(n^2) time, and his generic algorithm, which is as
 * fast in practice and O(n^3) at worst.
 *
 * Both remember each cluster's neighbor. No cluster is nearer than the one remembered, so if that
 * one is still at its remembered distance, it is the nearest and there is no need to look.
 */
#include <math.h>
#include <string.h>

#include "core/memory.h"
#include "hierarchy/forest.h"

enum {
    BLOCK = 512,
    SHARED_CLUSTERS = 3200 /* with fewer, one merge is too short to share among threads */
};

/* A column costs a cache miss for each distance. */
static const double COLUMN_NS = 2;

/* The distances from cluster i to begin <= k < end, and infinity for its own. */
static void gather(const veche_triangle *matrix, int64_t i, int64_t begin, int64_t end,
                   double *distances) {
    const double *cells = matrix->cells;
    const int64_t *offset = matrix->offset;
    /* More prefetches than loads can be in flight. */
    for (int64_t k = begin; matrix->n > VECHE_CACHED_ROWS && k < veche_min(i, end); k++)
        veche_prefetch(&cells[offset[k] + i]);
    for (int64_t k = begin; k < veche_min(i, end); k++)
        distances[k - begin] = cells[offset[k] + i];
    if (begin <= i && i < end)
        distances[i - begin] = INFINITY;
    const int64_t k = veche_max(i + 1, begin);
    if (k < end)
        memcpy(distances + (k - begin), &cells[offset[i] + k], (size_t)(end - k) * sizeof *cells);
}

static void scatter(const veche_triangle *matrix, int64_t i, int64_t begin, int64_t end,
                    const double *distances) {
    double *cells = matrix->cells;
    const int64_t *offset = matrix->offset;
    for (int64_t k = begin; k < veche_min(i, end); k++)
        cells[offset[k] + i] = distances[k - begin];
    const int64_t k = veche_max(i + 1, begin);
    if (k < end)
        memcpy(&cells[offset[i] + k], distances + (k - begin), (size_t)(end - k) * sizeof *cells);
}

/* The least of some distances to the clusters begin <= k < end, passing over those absorbed. */
static veche_neighbor least(const veche_forest *forest, const double *distances, int64_t begin,
                            int64_t end) {
    const veche_neighbor found =
        veche_scan_kernels_float64()->least(distances, forest->traits.size + begin, end - begin);
    return (veche_neighbor){found.distance, found.index + begin};
}

static bool knows_nearest(const veche_forest *forest, int64_t i) {
    const veche_neighbor known = veche_neighbor_of(forest->scan.nearest, i);
    return forest->traits.size[known.index] > 0 &&
           forest->matrix.cells[veche_cell(&forest->matrix, i, known.index)] == known.distance;
}

typedef struct {
    veche_forest *forest;
    veche_merge pair;
    veche_neighbor *block_least;
} step_job;

static bool make_job(veche_call *call, veche_forest *forest, step_job *job) {
    const int64_t n_blocks = veche_ceil_div(forest->matrix.n, BLOCK);
    *job = (step_job){forest, .block_least = veche_alloc(call, n_blocks, sizeof(veche_neighbor))};
    return job->block_least != NULL;
}

static bool run_blocks(veche_call *call, veche_task *task, step_job *job) {
    const int64_t n = job->forest->matrix.n;
    return veche_parallel(call, (veche_loop){n, BLOCK, n > SHARED_CLUSTERS ? COLUMN_NS : 0, 0},
                          task, job);
}

static veche_neighbor least_of_blocks(const step_job *job) {
    veche_neighbor best = job->block_least[0];
    for (int64_t block = 1; block * BLOCK < job->forest->matrix.n; block++)
        if (job->block_least[block].distance < best.distance)
            best = job->block_least[block];
    return best;
}

/* Updates a block of the union's distances. to_b gets a copy, with infinity for its own parts. */
static void merge_block(const step_job *job, veche_chunk block, double *to_b) {
    const veche_forest *forest = job->forest;
    const veche_merge *pair = &job->pair;
    const veche_unions one = {veche_traits_from(forest->traits, pair->a),
                              veche_traits_from(forest->traits, pair->b), &pair->height};
    double to_a[BLOCK];
    gather(&forest->matrix, pair->a, block.begin, block.end, to_a);
    gather(&forest->matrix, pair->b, block.begin, block.end, to_b);
    veche_update_kernels_float64()->merge(forest->options, one,
                                          veche_traits_from(forest->traits, block.begin), to_a,
                                          to_b, block.end - block.begin);
    /* Two threads may be reading the cell between the parts, so it is left alone. */
    const int64_t before = veche_min(veche_max(pair->a, block.begin), block.end);
    const int64_t after = veche_min(veche_max(pair->a + 1, block.begin), block.end);
    scatter(&forest->matrix, pair->b, block.begin, before, to_b);
    scatter(&forest->matrix, pair->b, after, block.end, to_b + (after - block.begin));
    if (before < after)
        to_b[pair->a - block.begin] = INFINITY;
    if (block.begin <= pair->b && pair->b < block.end)
        to_b[pair->b - block.begin] = INFINITY;
}

/* The chain. Each block leaves its nearest cluster to pair.b. */

static void search_block(void *argument, veche_chunk block) {
    const step_job *job = argument;
    double distances[BLOCK];
    gather(&job->forest->matrix, job->pair.b, block.begin, block.end, distances);
    job->block_least[block.index] = least(job->forest, distances, block.begin, block.end);
}

static void merge_and_search_block(void *argument, veche_chunk block) {
    const step_job *job = argument;
    double distances[BLOCK];
    merge_block(job, block, distances);
    job->block_least[block.index] = least(job->forest, distances, block.begin, block.end);
}

bool veche_merge_by_chain(veche_call *call, veche_forest *forest, int64_t count) {
    const int64_t mark = veche_mark(call), n = forest->matrix.n, goal = forest->n_merges + count;
    const veche_neighbors nearest = forest->scan.nearest;
    int64_t *chain = veche_alloc(call, n, sizeof *chain), length = 0;
    step_job job;
    if (!make_job(call, forest, &job))
        return false;
    while (forest->n_merges < goal) {
        if (length == 0)
            chain[length++] = job.pair.b; /* the newest union, whose neighbor is known */
        const int64_t tip = chain[length - 1];
        if (!knows_nearest(forest, tip)) {
            job.pair.b = tip;
            if (!run_blocks(call, search_block, &job))
                return false;
            veche_set_neighbor(nearest, tip, least_of_blocks(&job));
        }
        const int64_t next = nearest.index[tip];
        if (length == 1 || next != chain[length - 2]) {
            chain[length++] = next;
            continue;
        }
        job.pair = (veche_merge){veche_min(tip, next), veche_max(tip, next), nearest.distance[tip]};
        if (!run_blocks(call, merge_and_search_block, &job))
            return false;
        veche_note_merge(forest, job.pair);
        veche_set_neighbor(nearest, job.pair.b, least_of_blocks(&job));
        length -= 2;
    }
    veche_release(call, mark);
    return true;
}

/* The closest pair. Clusters remember later neighbors only, so that looking means reading a row.
 * Each block leaves its cluster with the nearest such neighbor, which does the work of a heap. */

static void rank_block(const step_job *job, int64_t block) {
    const int64_t begin = block * BLOCK, end = veche_min(begin + BLOCK, job->forest->matrix.n);
    job->block_least[block] =
        least(job->forest, job->forest->scan.nearest.distance + begin, begin, end);
}

static void merge_and_rank_block(void *argument, veche_chunk block) {
    const step_job *job = argument;
    const veche_neighbors nearest = job->forest->scan.nearest;
    double distances[BLOCK];
    merge_block(job, block, distances);
    const int64_t count = veche_min(block.end, job->pair.b) - block.begin;
    if (veche_scan_kernels_float64()->offer(nearest, block.begin, distances, count, job->pair.b))
        rank_block(job, block.index);
}

static void search_row(const step_job *job, int64_t i) {
    const veche_forest *forest = job->forest;
    veche_set_neighbor(forest->scan.nearest, i,
                       least(forest, veche_later(&forest->matrix, i), i + 1, forest->matrix.n));
    rank_block(job, i / BLOCK);
}

bool veche_merge_closest(veche_call *call, veche_forest *forest, int64_t count) {
    const int64_t goal = forest->n_merges + count;
    step_job job;
    if (!make_job(call, forest, &job))
        return false;
    for (int64_t block = 0; block * BLOCK < forest->matrix.n; block++)
        rank_block(&job, block);
    for (int64_t turn = 1; forest->n_merges < goal; turn++) {
        if (turn % BLOCK == 0 && !veche_poll(call, 0))
            return false;
        const veche_neighbor a = least_of_blocks(&job);
        if (!knows_nearest(forest, a.index)) {
            search_row(&job, a.index);
            continue;
        }
        job.pair = (veche_merge){a.index, forest->scan.nearest.index[a.index], a.distance};
        if (!run_blocks(call, merge_and_rank_block, &job))
            return false;
        veche_note_merge(forest, job.pair);
        forest->scan.nearest.distance[job.pair.a] = -INFINITY; /* so that it takes no offer */
        rank_block(&job, job.pair.a / BLOCK);
        search_row(&job, job.pair.b);
    }
    veche_free(call, job.block_least);
    return true;
}
