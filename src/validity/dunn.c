/* Dunn's index (1974), in O(n^2 d) time and O(nd) memory at any number of clusters. */
#include "core/memory.h"
#include "distance/clusters.h"
#include "distance/runs.h"
#include "validity/ratios.h"
#include "veche/validity.h"

typedef struct {
    int64_t cluster_end;
    double diameter, separation; /* as far as the later rows go */
} reach;

static void extend_reach(void *reaches, const veche_block *block, veche_chunk chunk) {
    const veche_runs_kernels *kernels = veche_runs_kernels_float64();
    const int64_t begin = block->col_begin, width = block->col_end - begin;
    const double *values = block->values;
    for (int64_t i = chunk.begin; i < chunk.end; i++, values += block->stride) {
        reach *row = (reach *)reaches + i;
        const int64_t self = veche_max(i - begin, 0);
        const int64_t end = veche_min(veche_max(row->cluster_end - begin, 0), width);
        if (self < end)
            row->diameter =
                fmax(row->diameter, kernels->summarize(values + self, end - self).greatest);
        if (end < width)
            row->separation =
                fmin(row->separation, kernels->summarize(values + end, width - end).least);
    }
}

static bool dunn(veche_call *call, veche_labeled input, double *score) {
    veche_clusters clusters;
    veche_strips packed;
    if (!veche_check_pointer(call, score, "score") ||
        !veche_sort_clusters(call, input, &clusters) ||
        !veche_check_spread(call, clusters.k, clusters.x.rows))
        return false;
    const int64_t n = clusters.x.rows, *starts = clusters.groups.starts;
    reach *reaches = veche_alloc(call, n, sizeof *reaches);
    if (!reaches || !veche_pack(call, &clusters.x, NULL, n, &packed))
        return false;
    for (int64_t i = 0, c = 0; i < n; i++) {
        c += i == starts[c + 1];
        reaches[i] = (reach){starts[c + 1], 0, INFINITY};
    }
    const veche_pairs pairs = {&clusters.formula, &clusters.x, &packed, .upper = true};
    if (!veche_reduce_tiles(call, pairs, veche_tile_loop(pairs), extend_reach, reaches))
        return false;
    double diameter = 0, separation = INFINITY;
    for (int64_t i = 0; i < n; i++) {
        diameter = fmax(diameter, reaches[i].diameter);
        separation = fmin(separation, reaches[i].separation);
    }
    *score = 1 / veche_spread_over_gap(diameter, separation);
    return !isnan(*score) || veche_invalid(call, "a distance is infinite; rescale X");
}

veche_status veche_dunn(veche_context *context, const veche_matrix *x, const veche_metric *metric,
                        const int64_t *labels, double *score) {
    veche_call call = veche_begin(context);
    dunn(&call, (veche_labeled){x, labels, metric, .rescale = true}, score);
    return veche_end(&call);
}
