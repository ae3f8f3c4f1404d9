/* k-means++ and then a round of swaps (medoids.h), which moves a second center of one group to a
 * group that got none. Lloyd's algorithm cannot do that.
 *
 * A large table is first cut down to a weighted sample of O(k) rows. A uniform sample would miss
 * small groups, so it only gives rough centers. The real one favors the rows that are far from
 * those, or in a small cluster (sensitivity sampling: Feldman and Langberg, 2011).
 * O(nkd + k^2 d) time, O(n + kd) memory.
 */
#include "cluster/seeding.h"

#include <math.h>
#include <string.h>

#include "cluster/assign.h"
#include "cluster/medoids.h"
#include "core/memory.h"

enum { LEAST_SAMPLE = 2048, SAMPLE_PER_CENTER = 32, LEAST_DRAWS = 20, DRAWS_PER_CENTER = 8 };

static const double COLLAPSE = 16;

typedef struct {
    const veche_rows *rows;
    int64_t k;
    bool cityblock; /* never with gaps, which only the fold of squares leaves out */
    veche_random *random;
    double *means; /* which fill the gaps of a row that becomes a center; NULL without gaps */

    int64_t size; /* of the sample */
    int64_t *members;
    double *weights;

    veche_matrix centers; /* as many as have been found */
    double cost;          /* their weighted sum of distances, by the latest estimate */
} seeding;

static bool gather_sample(veche_call *call, const seeding *state, veche_matrix *sample) {
    const veche_rows *rows = state->rows;
    *sample = (veche_matrix){rows->x.data, state->size, rows->cols, rows->dtype};
    if (state->size == rows->x.rows && veche_rows_are_plain(rows))
        return true;
    sample->data = veche_alloc(call, state->size * rows->cols, veche_dtype_size(rows->dtype));
    for (int64_t i = 0; i < state->size && veche_poll(call, 0); i++)
        veche_transform_row(rows, state->members[i], (void *)veche_row(sample, i));
    return call->status == VECHE_OK;
}

/* Sets the space in which the sample's rows, with their gaps filled, are candidates for centers. */
static bool make_space(veche_call *call, seeding *state, veche_space *space) {
    const veche_rows *rows = state->rows;
    const int64_t d = rows->cols;
    const size_t size = veche_dtype_size(rows->dtype);
    veche_matrix sample;
    if (!gather_sample(call, state, &sample))
        return false;
    *space =
        (veche_space){sample, sample,
                      .formula.fold = state->cityblock ? VECHE_FOLD_ABSOLUTE : VECHE_FOLD_SQUARES};
    if (!state->means)
        return true;

    void *filled = veche_alloc(call, state->size * d, size), *ones = veche_alloc(call, d, size);
    if (!ones)
        return false;
    for (int64_t i = 0; i < state->size; i++) {
        int64_t n_values = 0;
        for (int64_t j = 0; j < d; j++) {
            const double value = veche_at(&sample, i, j);
            veche_set(filled, rows->dtype, i * d + j, isnan(value) ? state->means[j] : value);
            n_values += !isnan(value);
        }
        state->weights[i] *= (double)n_values; /* which makes the fold's mean a sum */
    }
    for (int64_t j = 0; j < d; j++)
        veche_set(ones, rows->dtype, j, 1);
    space->queries.data = filled;
    space->formula = (veche_formula){VECHE_FOLD_GAPPED_SQUARES, .weights = ones};
    return true;
}

static bool choose_from_sample(veche_call *call, seeding *state, int64_t n_draws) {
    const int64_t mark = veche_mark(call);
    veche_space space;
    veche_medoids search;
    const veche_medoid_source source = {&space, .n = state->size, .weights = state->weights};
    if (!make_space(call, state, &space) || !veche_make_medoids(call, source, state->k, &search) ||
        !veche_draw_medoids(call, &search, NULL, state->random) ||
        !veche_swap_drawn(call, &search, n_draws, state->random))
        return false;
    state->cost = 0;
    for (int64_t i = 0; i < state->size; i++)
        state->cost += state->weights[i] * search.total;
    state->centers.rows = search.count;
    memcpy((void *)state->centers.data, search.medoid_rows.data,
           (size_t)(search.count * state->rows->cols) * veche_dtype_size(search.dtype));
    veche_release(call, mark);
    return true;
}

/* One row from each of `size` equal stretches: every row, if `size` is their number. */
static void sample_evenly(seeding *state, int64_t size) {
    const int64_t n = state->rows->count;
    state->size = size;
    for (int64_t i = 0, begin = 0; i < size; i++) {
        const int64_t length = n / size + (i < n % size);
        state->members[i] = begin + (size < n ? veche_random_below(state->random, length) : 0);
        state->weights[i] = veche_row_weight(state->rows, state->members[i]);
        begin += length;
    }
}

/* Makes `size` draws, one from each equal part of the rows' importance. */
static bool sample_by_importance(veche_call *call, seeding *state, int64_t size) {
    const veche_rows rows = *state->rows;
    const int64_t mark = veche_mark(call), padded = veche_round_up(rows.count, VECHE_ROW_STEP);
    const int64_t k = state->centers.rows;
    double *per_cluster = veche_alloc_zeroed(call, k, sizeof *per_cluster), total = 0;
    int32_t *labels = veche_alloc(call, padded, sizeof *labels);
    void *distances = veche_alloc(call, padded, veche_dtype_size(rows.dtype));
    if (!veche_measure_rows(call, &rows, &state->centers, state->cityblock, labels, distances))
        return false;
    for (int64_t i = 0; i < rows.count; i++) {
        per_cluster[labels[i]] += veche_row_weight(&rows, i);
        total += veche_row_weight(&rows, i) * veche_get(distances, rows.dtype, i);
    }
    state->cost = total;

    /* Half of the draws go by distance, and half to the clusters in equal shares. */
    const double half = (double)size / 2, per_distance = isfinite(half / total) ? half / total : 0;
    for (int64_t c = 0; c < k; c++)
        per_cluster[c] = half / (double)k / fmax(per_cluster[c], 0x1p-900);

    double passed = 0, next = veche_random_uniform(state->random);
    int64_t n_draws = 0;
    state->size = 0;
    for (int64_t i = 0; i < rows.count; i++) {
        const double rate =
            per_distance * veche_get(distances, rows.dtype, i) + per_cluster[labels[i]];
        passed += veche_row_weight(&rows, i) * rate;
        if (passed <= next || state->size == size)
            continue;
        const int64_t before = n_draws;
        while (next < passed)
            next = (double)++n_draws + veche_random_uniform(state->random);
        state->members[state->size] = i;
        state->weights[state->size++] = (double)(n_draws - before) / rate;
    }
    veche_release(call, mark);
    return true;
}

static bool choose_centers(veche_call *call, seeding *state, int64_t size) {
    const int64_t n_draws = LEAST_DRAWS + DRAWS_PER_CENTER * state->k;
    sample_evenly(state, size);
    if (size == state->rows->count)
        return choose_from_sample(call, state, n_draws);
    if (!choose_from_sample(call, state, 0))
        return false;
    /* A few rows that are very far out take every draw by distance, and hide other small groups.
     * The sign is a cost that collapses once they have centers; another sample then follows. */
    for (double previous = INFINITY;;) {
        if (!sample_by_importance(call, state, size))
            return false;
        const double rough = state->cost;
        if (!choose_from_sample(call, state, n_draws))
            return false;
        if (rough <= COLLAPSE * state->cost || rough >= previous)
            return true;
        previous = rough;
    }
}

bool veche_seed_centers(veche_call *call, const veche_rows *rows, int64_t k, bool cityblock,
                        veche_random *random, double *centers, int64_t stride) {
    const int64_t mark = veche_mark(call), d = rows->cols;
    const int64_t wanted = veche_max(LEAST_SAMPLE, SAMPLE_PER_CENTER * k);
    const int64_t size = rows->count <= 2 * wanted ? rows->count : wanted;
    seeding state = {rows, k, cityblock && !rows->extent.has_gaps, random,
                     .centers = {NULL, 0, d, rows->dtype}};
    state.means = rows->extent.has_gaps ? veche_alloc(call, 2 * d, sizeof(double)) : NULL;
    state.members = veche_alloc(call, size, sizeof(int64_t));
    state.weights = veche_alloc(call, size, sizeof(double));
    state.centers.data = veche_alloc(call, k * d, veche_dtype_size(rows->dtype));
    if (!state.centers.data ||
        (state.means && !veche_row_moments(call, rows, state.means, state.means + d)) ||
        !choose_centers(call, &state, size))
        return false;
    for (int64_t c = 0; c < k; c++)
        for (int64_t j = 0; j < d; j++)
            centers[c * stride + j] = veche_at(&state.centers, c % state.centers.rows, j);
    veche_release(call, mark);
    return true;
}
