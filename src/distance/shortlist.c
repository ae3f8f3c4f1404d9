#include "distance/shortlist.h"

#include <float.h>

#include "core/memory.h"
#include "distance/search.h"
#include "distance/transform.h"
#include "scaling/columns.h"

enum {
    SPARE = 2,        /* proposals beyond k */
    MOST_LISTED = 32, /* beyond this, keeping the lists costs more than the distances do */
    TOP_EXPONENT = 40 /* of the float32 rows, whose squares then stay in range */
};

bool veche_suits_shortlist(const veche_space *space, int64_t k) {
    const veche_formula *formula = &space->formula;
    return space->targets.dtype == VECHE_FLOAT64 && formula->fold == VECHE_FOLD_SQUARES &&
           !formula->weights && !formula->extreme && k + SPARE <= MOST_LISTED &&
           space->targets.cols >= 24 && space->queries.rows >= 1000 &&
           space->targets.rows >= 200 * (k + SPARE);
}

typedef struct {
    const veche_space *space;
    const veche_column *columns;
    double scale;
    veche_matrix to_round;
    float *rounded;
    veche_search search; /* of the rounded rows */
    int64_t search_scratch;
    veche_neighbors out;
    bool *doubtful;
} shortlist_job;

static void round_chunk(void *argument, veche_chunk chunk) {
    const shortlist_job *job = argument;
    const int64_t d = job->to_round.cols;
    const double *rows = job->to_round.data;
    for (int64_t i = chunk.begin; i < chunk.end; i++)
        for (int64_t j = 0; j < d; j++)
            job->rounded[i * d + j] =
                (float)((rows[i * d + j] - job->columns[j].mean) * job->scale);
}

static bool round_rows(veche_call *call, void *argument, const char *name, veche_matrix *x) {
    (void)name;
    shortlist_job *job = argument;
    job->to_round = *x;
    job->rounded = veche_alloc(call, x->rows * x->cols, sizeof(float));
    *x = (veche_matrix){job->rounded, x->rows, x->cols, VECHE_FLOAT32};
    return veche_parallel(call, veche_loop_of(x->rows, 0.5 * (double)x->cols), round_chunk, job);
}

/* A lower bound on the true distance to any row whose float32 one is `rounded` or more. Rounding
 * moves a row by at most eps / 2 of its norm, and the sum errs by eps / 2 a term; this allows twice
 * that, and 1e-15 for underflow. */
static double least_distance(const shortlist_job *job, int64_t query, double rounded) {
    const veche_matrix *queries = job->search.queries.matrix;
    const veche_formula *formula = &job->space->formula;
    const float *row = veche_row(queries, query);
    double square = 0;
    for (int64_t j = 0; j < queries->cols; j++)
        square += (double)row[j] * row[j];
    const double error = FLT_EPSILON * ((double)(queries->cols + 4) * rounded + 2 * sqrt(square));
    const double least = fmax(rounded - error - 1e-15, 0) / job->scale;
    if (formula->divisor != 0)
        return fmin(least * least / formula->divisor, formula->cap);
    return formula->root ? least : least * least;
}

static void recompute(const shortlist_job *job, int64_t query, const int32_t *proposed, double last,
                      void *scratch) {
    const veche_space *space = job->space;
    const veche_tile_kernels *tiles = veche_tile_kernels_for(VECHE_FLOAT64);
    const int64_t count = job->search.k, k = job->out.k;
    const veche_strips strips = {scratch, count, space->targets.cols, tiles->lanes, VECHE_FLOAT64};
    int64_t rows[MOST_LISTED];
    double distances[MOST_LISTED];
    for (int64_t i = 0; i < count; i++)
        rows[i] = proposed[i];
    tiles->pack(&space->targets, rows, &strips, 0, veche_ceil_div(count, tiles->lanes));
    tiles->fill(&space->formula, &space->queries, &strips,
                &(veche_block){query, query + 1, 0, count, distances, MOST_LISTED, false});

    for (int64_t i = 0; i < count; i++) {
        int64_t rank = 0;
        for (int64_t other = 0; other < count; other++)
            rank += (distances[other] < distances[i]) |
                    ((distances[other] == distances[i]) & (rows[other] < rows[i]));
        if (rank < k) {
            ((double *)job->out.distances)[query * k + rank] = distances[i];
            job->out.indices[query * k + rank] = rows[i];
        }
    }
    const double farthest = ((const double *)job->out.distances)[query * k + k - 1];
    job->doubtful[query] = !(farthest < least_distance(job, query, last));
}

static void shortlist_chunk(void *argument, veche_chunk chunk) {
    const shortlist_job *job = argument;
    const veche_search *search = &job->search;
    veche_batch batch;
    for (int64_t begin = chunk.begin; begin < chunk.end; begin += search->batch) {
        veche_search_run(search, begin, chunk.end, &batch, chunk.scratch);
        for (int64_t q = 0; q < batch.count; q++)
            recompute(job, search->queries.tree.rows[begin + q], batch.rows + q * search->k,
                      batch.distances[(q + 1) * search->k - 1],
                      (char *)chunk.scratch + job->search_scratch);
    }
}

bool veche_shortlist_neighbors(veche_call *call, const veche_space *space,
                               veche_neighbors neighbors, bool *doubtful) {
    const int64_t mark = veche_mark(call);
    /* Unit rows keep no extent. */
    const double largest = space->formula.divisor != 0 ? 1 : fmax(space->extent.largest, 1e-200);
    shortlist_job job = {space, veche_summarize_columns(call, &space->targets),
                         exp2(TOP_EXPONENT - logb(largest)), .out = neighbors,
                         .doubtful = doubtful};
    veche_space rounded = {space->queries, space->targets,
                           .formula = {VECHE_FOLD_SQUARES, .root = true, .p = 2}};
    if (!veche_transform_space(call, round_rows, &job, &rounded) ||
        !veche_make_search(call, &rounded, neighbors.k + SPARE, &job.search))
        return false;
    job.search.labels = neighbors.skip_self ? job.search.targets.tree.rows : NULL;
    veche_loop loop = veche_search_loop(&job.search, space->queries.rows);
    job.search_scratch = veche_round_up(loop.scratch_size, 64);
    loop.scratch_size =
        job.search_scratch + MOST_LISTED * space->targets.cols * (int64_t)sizeof(double);
    const bool done = veche_parallel(call, loop, shortlist_chunk, &job);
    veche_release(call, mark);
    return done;
}
