#include "cluster/medoids.h"

#include <math.h>
#include <string.h>

#include "core/memory.h"

enum { STEP = VECHE_MEDOID_STEP, GROUP = VECHE_MEDOID_GROUP, BATCH = VECHE_MEDOID_BATCH };

/* Shares of the total that a swap must gain. The first only keeps rounding from making cycles; the
 * second, which is divided by k, leaves fine adjustment to whatever follows the drawn swaps. */
static const double ANY_GAIN = 1e-12, NOTABLE_GAIN = 0.005;

static void *element(const veche_medoids *search, const void *array, int64_t index) {
    return (char *)array + (size_t)index * veche_dtype_size(search->dtype);
}

static void copy_row(const veche_matrix *from, int64_t row, const veche_matrix *to, int64_t place) {
    memcpy((void *)veche_row(to, place), veche_row(from, row),
           (size_t)from->cols * veche_dtype_size(from->dtype));
}

static void share_weights(veche_medoids *search) {
    const double *weights = search->source.weights;
    double total = 0;
    for (int64_t i = 0; i < search->source.n; i++)
        total += weights ? weights[i] : 1;
    for (int64_t i = 0; i < search->source.n; i++)
        veche_set(search->shares, search->dtype, i, (weights ? weights[i] : 1) / total);
}

bool veche_make_medoids(veche_call *call, veche_medoid_source source, int64_t k,
                        veche_medoids *search) {
    const veche_dtype dtype = source.space ? source.space->targets.dtype : source.stored.dtype;
    const int64_t padded = veche_round_up(source.n, STEP);
    const size_t size = veche_dtype_size(dtype);
    *search = (veche_medoids){.source = source, .dtype = dtype, .k = k, .padded = padded};
    if (source.space) {
        const int64_t d = source.space->targets.cols;
        search->medoid_rows = (veche_matrix){veche_alloc(call, k * d, size), k, d, dtype};
        veche_pack(call, &source.space->targets, NULL, source.n, &search->strips);
    }
    if (source.space || source.condensed)
        search->batch = veche_alloc(call, BATCH * padded, size);
    search->medoids = veche_alloc(call, k, sizeof(int64_t));
    search->is_medoid = veche_alloc(call, source.n, sizeof(bool));
    search->shares = veche_alloc_zeroed(call, padded, size);
    search->least = veche_alloc_zeroed(call, padded, size);
    search->second = veche_alloc_zeroed(call, padded, size);
    search->nearest = veche_alloc(call, padded, sizeof(int32_t));
    search->runner_up = veche_alloc(call, padded, sizeof(int32_t));
    search->removal = veche_alloc(call, k, sizeof(double));
    search->step_totals = veche_alloc(call, padded / STEP, sizeof(double));
    search->stale = veche_alloc(call, source.n, sizeof(int64_t));
    search->losses = veche_alloc(call, k, sizeof(double));
    if (!search->losses)
        return false;
    share_weights(search);
    return true;
}

/* A rough cost of getting one distance. */
static double distance_ns(const veche_medoids *search) {
    const veche_space *space = search->source.space;
    return space ? veche_pair_ns(&space->formula, &search->strips) : 0.5;
}

static int64_t row_bytes(const veche_medoids *search) {
    return search->medoid_rows.cols * (int64_t)veche_dtype_size(search->dtype);
}

/* Stale objects. */

static void refresh_chunk(void *argument, veche_chunk chunk) {
    veche_medoids *search = argument;
    const veche_medoid_source source = search->source;
    const veche_dtype dtype = search->dtype;
    const int64_t *objects = search->stale + chunk.begin, count = chunk.end - chunk.begin;
    if (source.space) {
        veche_strips strips = search->strips;
        strips.data = element(search, chunk.scratch, search->k * STEP);
        strips.rows = count;
        veche_tile_kernels_for(dtype)->pack(&source.space->targets, objects, &strips, 0,
                                            veche_ceil_div(count, strips.lanes));
        veche_distance_block(
            &source.space->formula, &search->medoid_rows, &strips,
            &(veche_block){0, search->count, 0, count, chunk.scratch, .stride = STEP});
    } else {
        for (int64_t m = 0; m < search->count; m++)
            for (int64_t i = 0, medoid = search->medoids[m]; i < count; i++)
                veche_set(chunk.scratch, dtype, m * STEP + i,
                          veche_stored_distance(&source, medoid, objects[i]));
    }
    veche_medoid_kernels_for(dtype)->rank(search, chunk.scratch, objects, count);
}

/* Makes an object the medoid in `slot`, which is the next free one or is given up. */
static bool appoint(veche_call *call, veche_medoids *search, int64_t object, const void *row,
                    int64_t slot) {
    if (slot == search->count)
        search->count++;
    else
        search->is_medoid[search->medoids[slot]] = false;
    search->medoids[slot] = object;
    search->is_medoid[object] = true;
    if (search->source.space)
        copy_row(&search->source.space->queries, object, &search->medoid_rows, slot);
    const int64_t n_stale = veche_medoid_kernels_for(search->dtype)->admit(search, row, slot);
    const veche_loop loop = {n_stale, STEP, (double)search->count * distance_ns(search),
                             STEP * (search->k * (int64_t)sizeof(double) + row_bytes(search))};
    const bool done = n_stale == 0 || veche_parallel(call, loop, refresh_chunk, search);
    veche_set(search->least, search->dtype, object, 0); /* a stored diagonal may be nearly 0 */
    return done;
}

/* Batches of candidates. */

typedef struct {
    const veche_medoids *search;
    const int64_t *candidates;
    bool priced;
    const void *rows[BATCH];
    double prices[BATCH];
} batch_job;

/* Whole rows of a condensed matrix. Their earlier halves lie in its columns, where consecutive
 * candidates share cache lines. */
static void unfold_rows(const veche_medoids *search, const int64_t *candidates, int64_t count,
                        void *rows) {
    enum { LOOKAHEAD = 16 };
    const veche_dtype dtype = search->dtype;
    const void *cells = search->source.stored.data;
    const int64_t n = search->source.n, padded = search->padded;
    int64_t last = 0;
    for (int64_t c = 0; c < count; c++) {
        const int64_t i = candidates[c];
        last = veche_max(last, i);
        veche_set(rows, dtype, c * padded + i, 0);
        if (i + 1 < n)
            memcpy(element(search, rows, c * padded + i + 1),
                   element(search, cells, veche_condensed_row(n, i) + i + 1),
                   (size_t)(n - i - 1) * veche_dtype_size(dtype));
    }
    for (int64_t j = 0; j < last; j++) {
        const int64_t row = veche_condensed_row(n, j);
        const int64_t ahead = veche_condensed_row(n, veche_min(j + LOOKAHEAD, last - 1));
        __builtin_prefetch(element(search, cells, ahead + last));
        for (int64_t c = 0; c < count; c++)
            if (j < candidates[c])
                veche_set(rows, dtype, c * padded + j,
                          veche_get(cells, dtype, row + candidates[c]));
    }
}

static void fetch_rows(batch_job *job, veche_chunk chunk) {
    const veche_medoids *search = job->search;
    const veche_medoid_source source = search->source;
    const int64_t count = chunk.end - chunk.begin, *candidates = job->candidates + chunk.begin;
    for (int64_t c = chunk.begin; c < chunk.end; c++)
        job->rows[c] = search->batch ? element(search, search->batch, c * search->padded)
                                     : veche_row(&source.stored, job->candidates[c]);
    void *rows = (void *)job->rows[chunk.begin];
    if (source.space) {
        const veche_matrix queries = {chunk.scratch, count, search->strips.cols, search->dtype};
        for (int64_t c = 0; c < count; c++)
            copy_row(&source.space->queries, candidates[c], &queries, c);
        veche_distance_block(&source.space->formula, &queries, &search->strips,
                             &(veche_block){0, count, 0, source.n, rows, .stride = search->padded});
    } else if (source.condensed) {
        unfold_rows(search, candidates, count, rows);
    }
}

/* A lone medoid has no runner-up to take its objects, so the estimate does not apply. */
static double price(const veche_medoids *search, const void *row, double *losses, int64_t *slot) {
    const veche_medoid_kernels *kernels = veche_medoid_kernels_for(search->dtype);
    *slot = 0;
    return search->count == 1 ? kernels->change(search, row, 0)
                              : kernels->price(search, row, losses, slot);
}

static void batch_chunk(void *argument, veche_chunk chunk) {
    batch_job *job = argument;
    fetch_rows(job, chunk);
    for (int64_t c = chunk.begin, slot; job->priced && c < chunk.end; c++)
        job->prices[c] = price(job->search, job->rows[c], chunk.scratch, &slot);
}

static bool run_batch(veche_call *call, batch_job *job, int64_t count) {
    const veche_medoids *search = job->search;
    const veche_loop loop = {count, GROUP, (double)search->source.n * distance_ns(search),
                             GROUP * row_bytes(search) + search->k * (int64_t)sizeof(double)};
    return veche_parallel(call, loop, batch_chunk, job) && veche_poll(call, 0);
}

static bool swap_for_gain(veche_call *call, veche_medoids *search, const int64_t *candidates,
                          int64_t count, double gain, double *prices, bool *swapped) {
    const veche_medoid_kernels *kernels = veche_medoid_kernels_for(search->dtype);
    batch_job job = {search, candidates, .priced = true};
    *swapped = false;
    if (!run_batch(call, &job, count))
        return false;
    if (prices)
        memcpy(prices, job.prices, (size_t)count * sizeof *prices);
    for (;;) {
        const double enough = -gain * search->total;
        int64_t best = -1, slot;
        for (int64_t c = 0; c < count; c++)
            if (job.prices[c] < (best < 0 ? enough : job.prices[best]) &&
                !search->is_medoid[candidates[c]])
                best = c;
        if (best < 0)
            return true;
        job.prices[best] = INFINITY;
        if (!(price(search, job.rows[best], search->losses, &slot) < enough &&
              kernels->change(search, job.rows[best], slot) < enough))
            continue;
        if (!appoint(call, search, candidates[best], job.rows[best], slot))
            return false;
        kernels->sum_total(search);
        kernels->sum_removals(search);
        *swapped = true;
    }
}

bool veche_swap_batch(veche_call *call, veche_medoids *search, const int64_t *candidates,
                      int64_t count, double *prices, bool *swapped) {
    return swap_for_gain(call, search, candidates, count, ANY_GAIN, prices, swapped);
}

/* Drawing. */

static double cost_of(const veche_medoids *search, int64_t i) {
    return veche_get(search->shares, search->dtype, i) * veche_get(search->least, search->dtype, i);
}

/* One object from each of `count` equal parts of the total, which must be positive and finite. */
static void draw(const veche_medoids *search, veche_random *random, int64_t count, int64_t *drawn) {
    const double *step_totals = search->step_totals;
    int64_t step = 0, last_step = search->padded / STEP - 1;
    while (step_totals[last_step] == 0)
        last_step--;
    double passed = 0;
    for (int64_t c = 0; c < count; c++) {
        const double target =
            search->total * ((double)c + veche_random_uniform(random)) / (double)count;
        while (step < last_step && passed + step_totals[step] <= target)
            passed += step_totals[step++];
        double left = fmax(target - passed, 0);
        drawn[c] = step * STEP;
        for (int64_t i = step * STEP; i < (step + 1) * STEP && left >= 0; i++) {
            drawn[c] = cost_of(search, i) > 0 ? i : drawn[c];
            left -= cost_of(search, i);
        }
    }
}

static bool can_draw(const veche_medoids *search) {
    return search->total > 0 && isfinite(search->total);
}

/* Gives every object the distance `least`, and no medoid. */
static void clear(veche_medoids *search, double least) {
    search->count = 0;
    memset(search->is_medoid, 0, (size_t)search->source.n);
    memset(search->nearest, -1, (size_t)search->padded * sizeof(int32_t));
    memset(search->runner_up, -1, (size_t)search->padded * sizeof(int32_t));
    for (int64_t i = 0; i < search->source.n; i++) {
        veche_set(search->least, search->dtype, i, least);
        veche_set(search->second, search->dtype, i, least);
    }
}

static bool appoint_next(veche_call *call, veche_medoids *search, int64_t object) {
    batch_job job = {search, &object, .priced = false};
    return run_batch(call, &job, 1) && appoint(call, search, object, job.rows[0], search->count);
}

/* Several objects are drawn at once, so that their distances make whole tiles. Each is then kept
 * with the share of its distance that the earlier ones have left it. */
bool veche_draw_medoids(veche_call *call, veche_medoids *search, const int64_t *given,
                        veche_random *random) {
    const veche_medoid_kernels *kernels = veche_medoid_kernels_for(search->dtype);
    int64_t drawn[BATCH];
    double before[BATCH];
    batch_job job = {search, drawn, .priced = false};
    clear(search, 1);
    kernels->sum_total(search);
    draw(search, random, 1, drawn);
    clear(search, INFINITY);
    for (int64_t c = 0; given && c < search->k; c++)
        if (cost_of(search, given[c]) > 0 && !appoint_next(call, search, given[c]))
            return false;
    if (search->count == 0 && !appoint_next(call, search, drawn[0]))
        return false;
    for (kernels->sum_total(search); search->count < search->k && can_draw(search);
         kernels->sum_total(search)) {
        const int64_t count = veche_min(veche_min(search->count, search->k - search->count), BATCH);
        draw(search, random, count, drawn);
        for (int64_t c = 0; c < count; c++)
            before[c] = cost_of(search, drawn[c]);
        if (!run_batch(call, &job, count))
            return false;
        for (int64_t c = 0; c < count; c++)
            if (veche_random_uniform(random) * before[c] < cost_of(search, drawn[c]) &&
                !appoint(call, search, drawn[c], job.rows[c], search->count))
                return false;
    }
    if (!isfinite(search->total))
        return veche_invalid(call,
                             "a distance between rows of X overflows; divide X by a constant");
    kernels->sum_removals(search);
    return true;
}

bool veche_swap_drawn(veche_call *call, veche_medoids *search, int64_t n_draws,
                      veche_random *random) {
    const int64_t count = veche_min(veche_round_up(search->k, 2 * (int64_t)GROUP), BATCH);
    int64_t drawn[BATCH];
    for (bool swapped; n_draws > 0 && can_draw(search); n_draws -= count) {
        draw(search, random, count, drawn);
        if (!swap_for_gain(call, search, drawn, count, NOTABLE_GAIN / (double)search->k, NULL,
                           &swapped))
            return false;
    }
    return true;
}
