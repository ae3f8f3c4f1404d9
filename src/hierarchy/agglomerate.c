/* Agglomeration on a distance matrix, in place.
 *
 * Under a reducible method, all reciprocal nearest neighbors merge in one sweep (de Rham, 1980),
 * and the matrix shrinks by a share each time. While such pairs are few, and under the other
 * methods, a third of the clusters merge one pair at a time before the next sweep closes the
 * gaps. The last few merge in a square matrix. Every route obeys one tie rule: of equally close
 * pairs, that with the lowest last objects.
 */
#include "hierarchy/agglomerate.h"

#include <float.h>
#include <math.h>

#include "core/memory.h"
#include "hierarchy/few.h"
#include "hierarchy/tree.h"

enum {
    CLUSTERS_PER_PAIR = 64, /* a sweep costs as much as merging one in so many by the chain */
    LAST_CLUSTERS = 96      /* too few to repay a sweep */
};

/* Under the flexible method, the factor by which `count` merged copies of an object are farther
 * from all else than one is. Nothing else in that method has a size, so this serves as one. */
static double flexible_size(double beta, double count) {
    const double share = (1 - beta) / 2, power = pow(share, count - 1);
    return share == 1 ? count : power + share * (1 - power) / (1 - share);
}

/* Fails if the scale that saves the largest square would turn a small one into 0. */
static bool check_range(veche_call *call, const veche_triangle *triangle, double scale) {
    const double least = sqrt(DBL_MIN) / scale;
    for (int64_t i = 0; i < triangle->n && veche_poll(call, 0); i++)
        for (int64_t j = i + 1; j < triangle->n; j++) {
            const double distance = triangle->cells[triangle->offset[i] + j];
            if (distance > 0 && distance < least)
                return veche_invalid(call,
                                     "the distances %g and %g are too far apart for a method that "
                                     "squares them; cap the largest",
                                     distance, triangle->largest);
        }
    return call->status == VECHE_OK;
}

static bool plant(veche_call *call, veche_forest *forest) {
    const veche_linkage_options *options = forest->options;
    const int64_t n = forest->matrix.n;
    forest->traits.size = veche_alloc_zeroed(call, n + VECHE_SPARE, sizeof(double));
    forest->traits.height = veche_alloc_zeroed(call, n + VECHE_SPARE, sizeof(double));
    forest->last_object = veche_alloc(call, n, sizeof(int64_t));
    if (!forest->last_object ||
        (!veche_are_few(n) &&
         !veche_make_scan(call, n, !veche_is_reducible(options->method), &forest->scan)))
        return false;
    for (int64_t i = 0; i < n; i++) {
        const double weight = options->sample_weight ? options->sample_weight[i] : 1;
        const bool flexible = options->method == VECHE_LINKAGE_FLEXIBLE;
        forest->traits.size[i] = flexible ? flexible_size(options->beta, weight) : weight;
        forest->last_object[i] = i;
    }
    return true;
}

typedef struct {
    const veche_forest *forest;
    double scale;
} start_job;

static void start_chunk(void *argument, veche_chunk chunk) {
    const start_job *job = argument;
    const veche_forest *forest = job->forest;
    const veche_linkage_options *options = forest->options;
    const int64_t n = forest->matrix.n;
    const double *sizes = forest->traits.size;
    const bool changes = job->scale != 1 || veche_acts_on_squares(options->method) ||
                         (options->sample_weight && !veche_is_reducible(options->method));
    for (int64_t i = chunk.begin; i < chunk.end; i++) {
        double *row = veche_later(&forest->matrix, i);
        if (changes)
            veche_update_kernels_float64()->start(options, job->scale, sizes[i], sizes + i + 1, row,
                                                  n - i - 1);
        if (!veche_are_few(n))
            veche_scan_kernels_float64()->row(&forest->scan, chunk.worker, row, i, n, NULL);
    }
}

static int64_t find_reciprocal(const veche_forest *forest, veche_merge *pairs) {
    const veche_neighbors nearest = forest->scan.nearest;
    int64_t count = 0;
    veche_finish_scan(&forest->scan, forest->matrix.n);
    for (int64_t b = 0; b < forest->matrix.n; b++) {
        const int64_t a = nearest.index[b];
        if (a < b && nearest.index[a] == b)
            pairs[count++] = (veche_merge){a, b, nearest.distance[b]};
    }
    return count;
}

/* From one scan to the next. */
static bool run_round(veche_call *call, veche_forest *forest, veche_merge *pairs) {
    const int64_t n = forest->matrix.n;
    const bool reducible = veche_is_reducible(forest->options->method);
    const int64_t n_pairs = reducible ? find_reciprocal(forest, pairs) : 0;
    if (n_pairs * CLUSTERS_PER_PAIR >= n)
        return veche_sweep(call, forest, pairs, n_pairs);
    return (reducible ? veche_merge_by_chain : veche_merge_closest)(call, forest, n / 3) &&
           veche_sweep(call, forest, NULL, 0);
}

bool veche_agglomerate(veche_call *call, const veche_triangle *triangle,
                       const veche_linkage_options *options, veche_merge *merges) {
    const int64_t n = triangle->n, mark = veche_mark(call);
    veche_forest forest = {options, *triangle, .merges = merges};
    const bool squares = veche_acts_on_squares(options->method);
    start_job start = {&forest, veche_triangle_scale(triangle, squares)};
    if (squares && start.scale < 1 && !check_range(call, triangle, start.scale))
        return false;
    veche_merge *pairs = veche_alloc(call, n / 2, sizeof *pairs);
    const double from = call->stage_from, span = call->stage_to - from;
    veche_stage(call, from, from);
    if (!plant(call, &forest) ||
        !veche_parallel(call, veche_start_scan(&forest.scan, n), start_chunk, &start))
        return false;
    while (!veche_are_few(n) && forest.matrix.n > LAST_CLUSTERS) {
        const double left = (double)forest.matrix.n / (double)n;
        const double done = from + span * (1 - left * left);
        veche_stage(call, done, done);
        if (!run_round(call, &forest, pairs))
            return false;
    }
    double *square = veche_alloc_square(call, forest.matrix.n);
    if (!square)
        return false;
    veche_few_kernels_float64()->merge_all(&forest, square);
    veche_release(call, mark);
    if (!veche_are_few(n) && veche_is_reducible(options->method) &&
        !veche_sort_edges(call, merges, n - 1))
        return false;
    for (int64_t s = 0; s < n - 1; s++)
        merges[s].height = (squares ? sqrt(merges[s].height) : merges[s].height) / start.scale;
    return true;
}
