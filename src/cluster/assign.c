#include "cluster/assign.h"

#include "core/memory.h"
#include "core/random.h"

enum { GRID_SAMPLE = 128, FEWEST_SCREENED = 8 * GRID_SAMPLE };

_Static_assert((int)VECHE_ROW_STEP == (int)VECHE_SCREEN_ROWS, "a step is one block of the screen");

static int32_t *block_at(const veche_assigner *assigner, int64_t begin) {
    return assigner->blocks + begin * assigner->grid.n_pairs;
}

/* `scratch` has twice veche_step_bytes. */
static const void *pack_in(const veche_rows *rows, int64_t begin, char *scratch) {
    return veche_pack_step(rows, begin, scratch, scratch + veche_step_bytes(rows)).data;
}

static void round_chunk(void *argument, veche_chunk chunk) {
    const veche_assigner *assigner = argument;
    const veche_screen_kernels *kernels = veche_screen_kernels_for(assigner->rows->dtype);
    for (int64_t step = chunk.begin; step < chunk.end; step++) {
        const int64_t begin = step * VECHE_ROW_STEP;
        assigner->outside[step] =
            kernels->round_rows(&assigner->grid, pack_in(assigner->rows, begin, chunk.scratch),
                                block_at(assigner, begin));
    }
}

static bool make_screen(veche_call *call, veche_assigner *assigner) {
    const veche_rows *rows = assigner->rows;
    void *sampled = veche_alloc(call, GRID_SAMPLE * rows->cols, veche_dtype_size(rows->dtype));
    const veche_matrix sample = {sampled, GRID_SAMPLE, rows->cols, rows->dtype};
    if (!sampled)
        return false;
    /* One row from each stretch, at a varying place so that no period in the data hides a group. */
    const int64_t stretch = rows->count / GRID_SAMPLE;
    for (int64_t i = 0; i < GRID_SAMPLE; i++)
        veche_transform_row(
            rows, i * stretch + (int64_t)(veche_scramble((uint64_t)i) % (uint64_t)stretch),
            (void *)veche_row(&sample, i));
    if (!veche_fit_grid(call, &sample, &assigner->grid) ||
        !veche_make_grid_targets(call, &assigner->grid, assigner->k, &assigner->targets))
        return false;
    veche_free(call, sampled);

    const int64_t n_steps = veche_ceil_div(rows->count, VECHE_ROW_STEP);
    assigner->outside = veche_alloc(call, n_steps, sizeof(uint64_t));
    assigner->blocks =
        veche_alloc(call, n_steps * VECHE_ROW_STEP * assigner->grid.n_pairs, sizeof(int32_t));
    veche_loop loop = veche_loop_of(n_steps, 0.5 * VECHE_ROW_STEP * (double)rows->cols);
    loop.scratch_size = 2 * veche_step_bytes(rows);
    return veche_parallel(call, loop, round_chunk, assigner);
}

bool veche_make_assigner(veche_call *call, const veche_rows *rows, int64_t k, bool cityblock,
                         veche_assigner *assigner) {
    const bool screened = !cityblock && !rows->extent.has_gaps && rows->count >= FEWEST_SCREENED &&
                          rows->cols <= VECHE_SCREEN_WIDEST;
    *assigner = (veche_assigner){
        .rows = rows,
        .cityblock = cityblock,
        .k = k,
        .centers = veche_alloc(call, k * rows->cols, veche_dtype_size(rows->dtype)),
        .row_ns = 0.5 + (double)k * (double)(rows->cols + 4) * (screened ? 0.005 : 0.03),
        .scratch_size = screened ? veche_candidates_bytes(k) + 2 * veche_step_bytes(rows)
                                 : veche_candidates_bytes(0)};
    return screened ? make_screen(call, assigner) : veche_pack_rows(call, rows, &assigner->strips);
}

void veche_set_centers(veche_assigner *assigner, const double *centers) {
    const veche_dtype dtype = assigner->rows->dtype;
    const int64_t count = assigner->k * assigner->rows->cols;
    void *rounded = assigner->centers;
    for (int64_t i = 0; i < count; i++)
        veche_set(rounded, dtype, i, centers[i]);
    if (assigner->blocks)
        veche_screen_kernels_for(dtype)->round_targets(&assigner->grid, rounded,
                                                       &assigner->targets);
}

const int32_t *veche_assign_step(const veche_assigner *assigner, int64_t begin, void *scratch) {
    const veche_rows *rows = assigner->rows;
    veche_candidates *found = scratch;
    const void *strips;
    if (assigner->blocks) {
        char *buffers = (char *)scratch + veche_candidates_bytes(assigner->k);
        const uint64_t doubtful =
            veche_screen_kernels_for(rows->dtype)
                ->screen(&assigner->grid, block_at(assigner, begin),
                         assigner->outside[begin / VECHE_ROW_STEP], &assigner->targets, found);
        if (!doubtful || veche_assign_kernels_for(rows->dtype)
                             ->settle(assigner, begin, doubtful, buffers, found))
            return found->first;
        strips = pack_in(rows, begin, buffers);
    } else {
        strips = (char *)assigner->strips.data + begin / VECHE_ROW_STEP * veche_step_bytes(rows);
    }
    veche_assign_kernels_for(rows->dtype)->measure(assigner, strips, found->first, NULL);
    return found->first;
}

typedef struct {
    veche_assigner assigner;
    int32_t *labels;
    char *distances;
} measure_job;

static void measure_chunk(void *argument, veche_chunk chunk) {
    const measure_job *job = argument;
    const veche_rows *rows = job->assigner.rows;
    for (int64_t begin = chunk.begin; begin < chunk.end; begin += VECHE_ROW_STEP)
        veche_assign_kernels_for(rows->dtype)
            ->measure(&job->assigner, pack_in(rows, begin, chunk.scratch), job->labels + begin,
                      job->distances + (size_t)begin * veche_dtype_size(rows->dtype));
}

bool veche_measure_rows(veche_call *call, const veche_rows *rows, const veche_matrix *centers,
                        bool cityblock, int32_t *labels, void *distances) {
    measure_job job = {
        {rows, cityblock, centers->rows, .centers = (void *)centers->data}, labels, distances};
    veche_loop loop =
        veche_loop_of(rows->count, 0.03 * (double)((centers->rows + 8) * (rows->cols + 4)));
    loop.grain = veche_round_up(loop.grain, VECHE_ROW_STEP);
    loop.scratch_size = 2 * veche_step_bytes(rows);
    return veche_parallel(call, loop, measure_chunk, &job);
}
