/* Silhouette widths (Rousseeuw, 1987), in O(n^2 d) time and O(nd) memory at any number of clusters.
 *
 * With the rows sorted by cluster, a row that meets all the others in order needs only a running
 * sum. The pairs are cut into square tiles, taken one antidiagonal at a time. The tiles of an
 * antidiagonal share no rows, so they run in parallel, and each block of rows meets the blocks in
 * rising order, whether it lies along a tile's rows or its columns. So a distance is computed once
 * and serves both of its rows, and every sum has one order at any thread count.
 */
#include "core/memory.h"
#include "distance/clusters.h"
#include "distance/runs.h"
#include "validity/ratios.h"
#include "veche/validity.h"

enum {
    SIDE = 192, /* of a tile */
    BAND = 24   /* its rows computed at a time, which the first-level cache holds */
};

typedef struct {
    const veche_clusters *clusters;
    veche_strips scored; /* the tiles' columns; their rows are all the sorted rows */
    bool symmetric;      /* the two are the same, so the tiles below the diagonal are skipped */
    const veche_step *steps;
    veche_tally tally;
    int64_t antidiagonal, first_line;
} sweep;

static void run_tiles(void *argument, veche_chunk chunk) {
    const sweep *job = argument;
    const veche_runs_kernels *kernels = veche_runs_kernels_float64();
    const veche_matrix *x = &job->clusters->x;
    for (int64_t tile = chunk.begin; tile < chunk.end; tile++) {
        const int64_t top = (job->first_line + tile) * SIDE, left = job->antidiagonal * SIDE - top;
        const int64_t bottom = veche_min(top + SIDE, x->rows);
        const int64_t right = veche_min(left + SIDE, job->scored.rows);
        for (int64_t row = top; row < bottom; row += BAND) {
            const veche_block band = {
                row, veche_min(row + BAND, bottom), left, right, chunk.scratch, SIDE, false};
            veche_distance_block(&job->clusters->formula, x, &job->scored, &band);
            kernels->meet_rows(&band, job->steps, &job->tally);
            if (job->symmetric && top < left)
                kernels->meet_columns(&band, job->steps, &job->tally);
        }
    }
}

static bool run_antidiagonals(veche_call *call, sweep *job) {
    const int64_t lines = veche_ceil_div(job->clusters->x.rows, SIDE);
    const int64_t columns = veche_ceil_div(job->scored.rows, SIDE), total = lines + columns - 1;
    const double tile_ns = veche_pair_ns(&job->clusters->formula, &job->scored) * SIDE * SIDE;
    for (int64_t s = 0; s < total; s++) {
        job->antidiagonal = s;
        job->first_line = veche_max(s - columns + 1, 0);
        const int64_t last_line = job->symmetric ? s / 2 : veche_min(s, lines - 1);
        veche_loop loop = veche_loop_of(last_line - job->first_line + 1, tile_ns);
        loop.scratch_size = (int64_t)sizeof(double) * BAND * SIDE;
        veche_stage(call, (double)s / (double)total, (double)(s + 1) / (double)total);
        if (!veche_parallel(call, loop, run_tiles, job) || !veche_poll(call, 1))
            return false;
    }
    return true;
}

static veche_step *make_steps(veche_call *call, const veche_clusters *clusters) {
    veche_step *steps = veche_alloc(call, clusters->x.rows, sizeof *steps);
    const int64_t *starts = clusters->groups.starts;
    for (int64_t c = 0; steps && c < clusters->k; c++) {
        for (int64_t i = starts[c]; i < starts[c + 1]; i++)
            steps[i] = (veche_step){(double)c, 0};
        steps[starts[c + 1] - 1].closing = 1 / (double)(starts[c + 1] - starts[c]);
    }
    return steps;
}

/* Scores the listed sorted rows, or all of them if there is no list. */
static double *score(veche_call *call, const veche_clusters *clusters, const int64_t *listed,
                     int64_t count) {
    sweep job = {clusters, .symmetric = !listed, .steps = make_steps(call, clusters)};
    const int64_t padded = veche_round_up(count, SIDE);
    double *memory = veche_alloc_zeroed(call, 4 * padded, sizeof *memory);
    if (!job.steps || !memory || !veche_pack(call, &clusters->x, listed, count, &job.scored))
        return NULL;
    const veche_tally tally = {memory, memory + padded, memory + 2 * padded, memory + 3 * padded};
    for (int64_t i = 0; i < count; i++) {
        tally.cluster[i] = job.steps[listed ? listed[i] : i].cluster;
        tally.nearest[i] = INFINITY;
    }
    job.tally = tally;
    if (!run_antidiagonals(call, &job))
        return NULL;
    double *widths = tally.open;
    for (int64_t i = 0; i < count; i++) {
        const int64_t mates = veche_cluster_size(&clusters->groups, (int64_t)tally.cluster[i]) - 1;
        if (!isfinite(tally.own[i] + tally.nearest[i])) {
            veche_record(call, VECHE_INVALID_INPUT, "a distance is infinite; rescale X");
            return NULL;
        }
        widths[i] =
            mates ? veche_silhouette_width(tally.own[i] / (double)mates, tally.nearest[i]) : 0;
    }
    return widths;
}

static bool silhouette(veche_call *call, veche_labeled input, const int64_t *rows, int64_t n_rows,
                       double *widths) {
    veche_clusters clusters;
    if (!veche_check_pointer(call, widths, "widths") ||
        !veche_sort_clusters(call, input, &clusters) || !veche_check_several(call, clusters.k) ||
        (rows && !veche_check_rows(call, rows, n_rows, input.x->rows)))
        return false;
    const int64_t n = input.x->rows, count = rows ? n_rows : n;
    int64_t *place = veche_alloc_zeroed(call, n, sizeof *place); /* among the sorted rows */
    int64_t *listed = veche_alloc(call, rows ? count : 0, sizeof *listed);
    if (!listed)
        return false;
    for (int64_t at = 0; at < clusters.x.rows; at++)
        place[clusters.groups.rows[at]] = at;
    for (int64_t i = 0; rows && i < count; i++)
        listed[i] = place[rows[i]];
    const double *scores = rows ? score(call, &clusters, listed, count)
                                : score(call, &clusters, NULL, clusters.x.rows);
    for (int64_t i = 0; scores && i < count; i++)
        widths[i] = input.labels[rows ? rows[i] : i] < 0 ? NAN : scores[rows ? i : place[i]];
    return scores != NULL;
}

veche_status veche_silhouette_samples(veche_context *context, const veche_matrix *x,
                                      const veche_metric *metric, const int64_t *labels,
                                      const int64_t *rows, int64_t n_rows, double *widths) {
    veche_call call = veche_begin(context);
    silhouette(&call, (veche_labeled){x, labels, metric, .rescale = true}, rows, n_rows, widths);
    return veche_end(&call);
}
