#include "cluster/lloyd.h"

#include <float.h>
#include <math.h>

#include "cluster/lloyd_blocks.h"
#include "core/memory.h"
#include "core/sort.h"

void veche_start_centers(veche_lloyd *lloyd) {
    for (int64_t at = 0; at < lloyd->assigner.k * lloyd->assigner.rows->cols; at++)
        veche_move_center(lloyd, at, lloyd->centers[at]);
    veche_set_centers(&lloyd->assigner, lloyd->centers);
}

typedef struct {
    const veche_lloyd *lloyd;
    double *distances;
} distance_job;

static void distance_chunk(void *argument, veche_chunk chunk) {
    const distance_job *job = argument;
    const veche_assigner *assigner = &job->lloyd->assigner;
    const veche_assign_kernels *kernels = veche_assign_kernels_for(assigner->rows->dtype);
    for (int64_t i = chunk.begin; i < chunk.end; i++)
        job->distances[i] = kernels->distance(
            assigner, veche_read_row(assigner->rows, i, chunk.scratch), job->lloyd->labels[i]);
}

double *veche_own_distances(veche_call *call, const veche_lloyd *lloyd) {
    const veche_rows *rows = lloyd->assigner.rows;
    distance_job job = {lloyd, veche_alloc(call, rows->count, sizeof(double))};
    veche_loop loop = veche_loop_of(rows->count, 3 + 0.2 * (double)rows->cols);
    loop.scratch_size = rows->cols * (int64_t)sizeof(double);
    return veche_parallel(call, loop, distance_chunk, &job) ? job.distances : NULL;
}

double *veche_list_farthest(veche_call *call, const veche_lloyd *lloyd, int64_t first_row) {
    const int64_t n = lloyd->assigner.rows->count, k = lloyd->assigner.k;
    double *sizes = veche_alloc_zeroed(call, k * (1 + VECHE_FAR_ROW_SIZE), sizeof *sizes);
    int64_t *order = veche_alloc(call, n, sizeof *order);
    double *keys = veche_own_distances(call, lloyd);
    if (!keys)
        return NULL;
    for (int64_t i = 0; i < n; i++) {
        sizes[lloyd->labels[i]]++;
        keys[i] = -keys[i];
    }
    if (!veche_argsort(call, keys, n, order))
        return NULL;
    veche_far_row *farthest = (veche_far_row *)(sizes + k);
    for (int64_t rank = 0; rank < k; rank++) {
        const int64_t i = order[veche_min(rank, n - 1)];
        farthest[rank] = (veche_far_row){rank < n ? keys[i] : INFINITY, (double)(first_row + i),
                                         lloyd->labels[i]};
    }
    return sizes;
}

/* The k farthest rows are enough: each either fills a cluster, or is the last one of its own. */
bool veche_fill_empty_clusters(veche_call *call, veche_lloyd *lloyd, bool *filled) {
    const veche_rows *rows = lloyd->assigner.rows;
    const int64_t mark = veche_mark(call), k = lloyd->assigner.k;
    /* Normalizing a unit row again moves it a little. */
    const double rounding = 16 * (rows->dtype == VECHE_FLOAT32 ? FLT_EPSILON : DBL_EPSILON);
    const double negligible = lloyd->spherical ? rounding * rounding : 0;
    double *sizes =
        rows->blocks ? veche_ask_farthest(call, lloyd) : veche_list_farthest(call, lloyd, 0);
    if (!sizes)
        return false;

    *filled = false;
    for (int64_t rank = 0, empty = 0; rank < k; rank++) {
        while (empty < k && sizes[empty] > 0)
            empty++;
        veche_far_row candidate = ((veche_far_row *)(sizes + k))[rank];
        if (empty == k || -candidate.negated_distance <= negligible)
            break;
        if (sizes[(int64_t)candidate.label] <= 1)
            continue;
        sizes[(int64_t)candidate.label]--;
        sizes[empty]++;
        candidate.label = (double)empty;
        if (rows->blocks)
            lloyd->moved[lloyd->n_moved++] = candidate;
        else
            lloyd->labels[(int64_t)candidate.row] = (int32_t)empty;
        *filled = true;
    }
    veche_release(call, mark);
    return true;
}
