/* Lloyd's algorithm (1982) with means, plain or spherical (Dhillon and Modha, 2001).
 *
 * Each cluster keeps running sums about an anchor near it, so after the first sweep only the rows
 * that change cluster are read. Taking rows out cancels digits. The sums therefore record all that
 * has passed through them, and are made afresh when that dwarfs what is left. With gaps or
 * blocks, every sweep makes them afresh. O(nkd) time a step, and O(kd) memory beside the labels.
 */
#include "cluster/means.h"

#include <math.h>
#include <string.h>

#include "cluster/lloyd.h"
#include "cluster/lloyd_blocks.h"
#include "core/memory.h"

static const double MOST_CANCELLATION = 0x1p16;

typedef struct {
    veche_lloyd *lloyd;
    veche_tally_layout layout;
    int64_t k, d;
    double *tallies;
    double *means; /* k x d, less the anchors */
    double within; /* the sum of squares about the means */
    bool afresh;   /* a sweep tallies every row, and not only those that move */
    bool swept;    /* there are statistics that the tallies have not taken in */
} means_state;

static veche_tally *tally_of(const means_state *state, int64_t c) {
    return (veche_tally *)(state->tallies + c * state->layout.stride);
}

/* Of the rows that have a value in column j. */
static double column_weight(const means_state *state, const veche_tally *tally, int64_t j) {
    return state->layout.rows->extent.has_gaps ? tally->sums[state->d + j] : tally->weight;
}

static bool start(veche_call *call, void *argument) {
    (void)call;
    means_state *state = argument;
    veche_start_centers(state->lloyd);
    memcpy(state->layout.anchors, state->lloyd->centers,
           (size_t)(state->k * state->d) * sizeof(double));
    state->afresh = state->swept = true;
    return true;
}

/* Moves wait in a list, so that their rows are in the cache by the time that they are made. */
static void accumulate(void *argument, veche_chunk chunk, double *statistics) {
    const means_state *state = argument;
    const veche_assigner *assigner = &state->lloyd->assigner;
    const veche_means_kernels *kernels = veche_means_kernels_for(assigner->rows->dtype);
    void *buffer = (char *)chunk.scratch + assigner->scratch_size;
    int32_t *labels = state->lloyd->labels;
    veche_move moves[2 * VECHE_ROW_STEP];
    int64_t n_moves = 0;
    for (int64_t begin = chunk.begin; begin < chunk.end; begin += VECHE_ROW_STEP) {
        const int64_t end = veche_min(begin + VECHE_ROW_STEP, chunk.end);
        const int32_t *nearest = veche_assign_step(assigner, begin, chunk.scratch);
        if (n_moves > VECHE_ROW_STEP) {
            kernels->make_moves(&state->layout, moves, n_moves, buffer, statistics);
            n_moves = 0;
        }
        if (!state->afresh)
            n_moves += kernels->find_moves(assigner->rows, begin, labels + begin, nearest,
                                           moves + n_moves);
        memcpy(labels + begin, nearest, VECHE_ROW_STEP * sizeof *labels);
        if (state->afresh)
            kernels->enter_rows(&state->layout, labels, begin, end, buffer, statistics);
    }
    kernels->make_moves(&state->layout, moves, n_moves, buffer, statistics);
}

static bool gather(veche_call *call, void *argument, double *statistics) {
    const means_state *state = argument;
    return veche_ask_tallies(call, state->lloyd, &state->layout, statistics);
}

static void tally_as_labeled(void *argument, veche_chunk chunk, double *statistics) {
    const means_state *state = argument;
    veche_means_kernels_for(state->layout.rows->dtype)
        ->enter_rows(&state->layout, state->lloyd->labels, chunk.begin, chunk.end, chunk.scratch,
                     statistics);
}

/* Sets `means` and `within`, and tells whether the tallies kept enough digits for them. Where a
 * cluster has no value, its center stays. */
static bool find_means(means_state *state) {
    bool accurate = true;
    state->within = 0;
    for (int64_t c = 0, d = state->d; c < state->k; c++) {
        const veche_tally *tally = tally_of(state, c);
        double within = tally->count > 0 ? tally->squares : 0;
        for (int64_t j = 0, at = c * d; j < d; j++, at++) {
            const double weight = column_weight(state, tally, j);
            const bool known = tally->count > 0 && weight > 0;
            state->means[at] = known ? tally->sums[j] / weight : NAN;
            within -= known ? state->means[at] * tally->sums[j] : 0;
        }
        state->within += fmax(within, 0);
        accurate &=
            tally->count == 0 || (tally->square_traffic <= MOST_CANCELLATION * within &&
                                  tally->weight_traffic <= MOST_CANCELLATION * tally->weight);
    }
    return accurate;
}

/* Anchors each cluster at its heaviest value in each column, which makes the mean of equal rows
 * exact. */
static bool anchor_at_heaviest(veche_call *call, means_state *state) {
    const veche_rows *rows = state->layout.rows;
    const int64_t d = state->d;
    void *buffer = veche_alloc(call, d, sizeof(double));
    double *heaviest = veche_alloc_zeroed(call, state->k * d, sizeof *heaviest);
    if (!heaviest)
        return false;
    for (int64_t i = 0; i < rows->count; i++) {
        const int64_t first = state->lloyd->labels[i] * d;
        const double weight = veche_row_weight(rows, i);
        if (weight <= heaviest[first] && !rows->extent.has_gaps)
            continue;
        const void *z = veche_read_row(rows, i, buffer);
        for (int64_t j = 0; j < d; j++)
            if (weight > heaviest[first + j] && !isnan(veche_get(z, rows->dtype, j))) {
                heaviest[first + j] = weight;
                state->layout.anchors[first + j] = veche_get(z, rows->dtype, j);
            }
    }
    return true;
}

/* The rows of blocks weigh the same, so the heaviest is the first. */
static bool anchor_at_first(veche_call *call, means_state *state) {
    const int64_t k = state->k, d = state->d;
    const double *census = veche_ask_census(call, state->lloyd);
    const double *firsts =
        census ? veche_fetch_rows(call, state->layout.rows, census + k, k) : NULL;
    for (int64_t at = 0; firsts && at < k * d; at++)
        if (census[at / d] > 0)
            state->layout.anchors[at] = firsts[at];
    return firsts != NULL;
}

static bool tally_afresh(veche_call *call, means_state *state) {
    const veche_rows *rows = state->layout.rows;
    const int64_t mark = veche_mark(call), d = state->d;
    if (!(rows->blocks ? anchor_at_first : anchor_at_heaviest)(call, state))
        return false;
    veche_release(call, mark);
    const veche_method method = {.state = state,
                                 .n_statistics = state->k * state->layout.stride,
                                 .row_ns = 3 + 0.3 * (double)d,
                                 .scratch_size = d * (int64_t)sizeof(double),
                                 .accumulate = tally_as_labeled,
                                 .gather = rows->blocks ? gather : NULL};
    if (!veche_sweep_rows(call, rows->count, &method, state->tallies))
        return false;
    state->lloyd->n_moved = 0;
    find_means(state);
    return true;
}

static bool take_in(veche_call *call, means_state *state, const double *statistics) {
    if (!state->swept)
        return true;
    const bool afresh = state->afresh;
    for (int64_t i = 0, count = state->k * state->layout.stride; i < count; i++)
        state->tallies[i] = afresh ? statistics[i] : state->tallies[i] + statistics[i];
    state->swept = false;
    state->afresh = state->layout.rows->extent.has_gaps || state->layout.rows->blocks;
    return find_means(state) || tally_afresh(call, state);
}

static bool has_empty_cluster(const means_state *state) {
    for (int64_t c = 0; c < state->k; c++)
        if (tally_of(state, c)->count == 0)
            return true;
    return false;
}

/* Returns the square of the move. Directions that cancel leave a spherical center where it is. */
static double move_to_mean(means_state *state, int64_t c, double *mean) {
    const int64_t d = state->d;
    for (int64_t j = 0; j < d; j++)
        mean[j] = state->layout.anchors[c * d + j] + state->means[c * d + j];
    const double length = state->lloyd->spherical ? veche_length(mean, VECHE_FLOAT64, d) : 1;
    double squares = 0;
    for (int64_t j = 0; j < d && length > 0; j++)
        if (!isnan(mean[j]))
            squares += veche_move_center(state->lloyd, c * d + j, mean[j] / length);
    return squares;
}

static bool update(veche_call *call, void *argument, const double *statistics, double *change) {
    means_state *state = argument;
    veche_lloyd *lloyd = state->lloyd;
    bool filled = false;
    if (!take_in(call, state, statistics) ||
        (has_empty_cluster(state) && !veche_fill_empty_clusters(call, lloyd, &filled)) ||
        (filled && !tally_afresh(call, state)))
        return false;
    double squares = 0;
    for (int64_t c = 0; c < state->k; c++)
        squares += move_to_mean(state, c, state->means + state->k * state->d);
    veche_set_centers(&lloyd->assigner, lloyd->centers);
    const double variance = state->within / (state->layout.rows->total_weight * (double)state->d);
    *change = filled ? INFINITY : squares > 0 ? squares / variance : 0;
    state->swept = *change != 0;
    return true;
}

static bool objective(veche_call *call, void *argument, const double *statistics, double *sum) {
    means_state *state = argument;
    if (!take_in(call, state, statistics))
        return false;
    *sum = state->within;
    for (int64_t c = 0, d = state->d; c < state->k; c++)
        for (int64_t j = 0, at = c * d; j < d; j++, at++) {
            const double miss =
                state->lloyd->centers[at] - state->layout.anchors[at] - state->means[at];
            *sum += isnan(miss) ? 0 : column_weight(state, tally_of(state, c), j) * miss * miss;
        }
    return true;
}

bool veche_means_method(veche_call *call, veche_lloyd *lloyd, veche_method *method) {
    const veche_rows *rows = lloyd->assigner.rows;
    const int64_t k = lloyd->assigner.k, d = rows->cols;
    const int64_t stride =
        (int64_t)(sizeof(veche_tally) / sizeof(double)) + (rows->extent.has_gaps ? 2 * d : d);
    double *anchors = veche_alloc(call, k * d, sizeof *anchors);
    double *tallies = veche_alloc(call, k * stride, sizeof *tallies);
    double *means = veche_alloc(call, (k + 1) * d, sizeof *means);
    lloyd->moved = rows->blocks ? veche_alloc(call, k, sizeof *lloyd->moved) : NULL;
    means_state *state = veche_alloc(call, 1, sizeof *state);
    if (!state)
        return false;
    *state = (means_state){lloyd, {rows, anchors, stride}, k, d, tallies, .means = means};
    *method =
        (veche_method){.state = state,
                       .model = lloyd->centers,
                       .width = d,
                       .n_statistics = k * stride,
                       .row_ns = lloyd->assigner.row_ns,
                       .scratch_size = lloyd->assigner.scratch_size + d * (int64_t)sizeof(double),
                       .start = start,
                       .accumulate = accumulate,
                       .gather = rows->blocks ? gather : NULL,
                       .update = update,
                       .objective = objective};
    return true;
}
