/* A mixture of k uniform densities, recovered from the jumps of its density in polynomial time.
 *
 * The density is a staircase of 2k - 1 pieces. Each component adds one rise and a later fall of
 * the same size, so pairing the jumps by size gives the components. The mixture is identified if
 * all 2k jumps are real and only one pairing fits; both are judged against sampling error.
 *
 * The likeliest staircase is found by dynamic programming over G candidate cuts, and each cut is
 * then moved to its best place among the values: O(k G^2 + n) time and O(k G) memory.
 */
#include <math.h>

#include "assignment/match.h"
#include "committee/mixture_1d/fits.h"
#include "core/memory.h"
#include "core/sort.h"

enum { QUANTILES = 200, QUANTILES_PER_PIECE = 8, CUTS_PER_POLL = 1 << 16 };

static const double LEAST_SHARE = 0.02;        /* of the rows, in a piece that is not empty */
static const double CHANCE_GAIN = 4;           /* noise gains up to ln n + this from a false jump */
static const double SAME_SIZE_ERRORS = 4;      /* a rise and its fall may differ by this many */
static const double DIFFERENT_SIZE_ERRORS = 3; /* two heights must differ by this many */

/* Cut 2i is the lower side of the cell of value i, and cut 2i + 1 its upper side. */
typedef struct {
    const veche_sample *sample;
    double least_count;
    int64_t n_pieces;
    int64_t *cuts; /* n_pieces + 1 */
} staircase;

typedef struct {
    double position, size, variance;
} jump;

static double position(const staircase *s, int64_t cut) {
    return s->sample->values[cut / 2] + (cut % 2 ? 0.5 : -0.5) * s->sample->step;
}

static double count_between(const staircase *s, int64_t from, int64_t to) {
    return s->sample->below[(to + 1) / 2] - s->sample->below[(from + 1) / 2];
}

/* Of one piece, up to a constant per row; minus infinity for a piece that is not allowed. */
static double log_likelihood(const staircase *s, int64_t from, int64_t to) {
    const double count = count_between(s, from, to), width = position(s, to) - position(s, from);
    if (width < s->sample->step / 2 || (count > 0 && count < s->least_count))
        return -INFINITY;
    return count > 0 ? count * log(count / width) : 0;
}

/* Both ends, even quantiles, and both sides of the widest gaps, in order. Returns the number. */
static int64_t list_candidates(veche_call *call, const staircase *s, int64_t n_quantiles,
                               int64_t *candidates) {
    const int64_t m = s->sample->n_distinct;
    double *gaps = veche_alloc(call, m, sizeof *gaps);
    int64_t *order = veche_alloc(call, m, sizeof *order);
    bool *chosen = veche_alloc_zeroed(call, 2 * m, sizeof *chosen);
    if (!chosen)
        return 0;
    for (int64_t i = 0; i + 1 < m; i++)
        gaps[i] = s->sample->values[i] - s->sample->values[i + 1];
    if (m > 1 && !veche_argsort(call, gaps, m - 1, order))
        return 0;
    for (int64_t i = 0; i < veche_min(s->n_pieces, m - 1); i++)
        chosen[2 * order[i] + 1] = chosen[2 * order[i] + 2] = true;
    const double per_row = (double)n_quantiles / veche_sample_size(s->sample);
    for (int64_t i = 0; i < m; i++)
        if (floor(s->sample->below[i] * per_row) < floor(s->sample->below[i + 1] * per_row))
            chosen[2 * i + 1] = true;
    chosen[0] = chosen[2 * m - 1] = true;
    int64_t count = 0;
    for (int64_t cut = 0; cut < 2 * m; cut++)
        if (chosen[cut])
            candidates[count++] = cut;
    return count;
}

/* Sets the cuts to the likeliest candidates. False also if no staircase is allowed. */
static bool choose_cuts(veche_call *call, const staircase *s) {
    const int64_t n_quantiles = veche_max(QUANTILES, QUANTILES_PER_PIECE * s->n_pieces);
    const int64_t room = n_quantiles + 2 * s->n_pieces + 2, depth = s->n_pieces + 1;
    int64_t *candidates = veche_alloc(call, room, sizeof *candidates);
    /* Per last cut and number of pieces: the best log-likelihood, and the cut before. */
    double *best = veche_alloc(call, veche_product(room, depth), sizeof *best);
    int64_t *previous = veche_alloc(call, veche_product(room, depth), sizeof *previous);
    const int64_t count = list_candidates(call, s, n_quantiles, candidates);
    if (count == 0)
        return false;
    for (int64_t i = 0; i < count * depth; i++)
        best[i] = i == 0 ? 0 : -INFINITY;
    for (int64_t to = 1; to < count; to++) {
        for (int64_t from = 0; from < to; from++) {
            const double piece = log_likelihood(s, candidates[from], candidates[to]);
            for (int64_t p = 1; p < depth; p++)
                if (best[from * depth + p - 1] + piece > best[to * depth + p]) {
                    best[to * depth + p] = best[from * depth + p - 1] + piece;
                    previous[to * depth + p] = from;
                }
        }
        if (!veche_poll(call, (double)to / (double)count))
            return false;
    }
    if (isinf(best[count * depth - 1]))
        return false;
    s->cuts[0] = 0;
    for (int64_t p = s->n_pieces, at = count - 1; p > 0; at = previous[at * depth + p--])
        s->cuts[p] = candidates[at];
    return true;
}

/* Moves inner cut p to its best place between its neighbors, and tells whether its jump is real. */
static bool refine_cut(veche_call *call, const staircase *s, int64_t p) {
    const int64_t from = s->cuts[p - 1], to = s->cuts[p + 1];
    double best = -INFINITY;
    for (int64_t cut = from + 1; cut < to; cut++) {
        if (cut % CUTS_PER_POLL == 0 && !veche_poll(call, 1))
            return false;
        const double both = log_likelihood(s, from, cut) + log_likelihood(s, cut, to);
        if (both > best) {
            best = both;
            s->cuts[p] = cut;
        }
    }
    return best - log_likelihood(s, from, to) > log(veche_sample_size(s->sample)) + CHANCE_GAIN;
}

/* Lists the rises and falls from left to right, unless their numbers differ. */
static bool list_jumps(const staircase *s, int64_t k, jump *rises, jump *falls) {
    int64_t n_rises = 0, n_falls = 0;
    double last_height = 0, last_variance = 0;
    for (int64_t p = 0; p <= s->n_pieces; p++) {
        double height = 0, variance = 0;
        if (p < s->n_pieces) {
            const double width = position(s, s->cuts[p + 1]) - position(s, s->cuts[p]);
            height = count_between(s, s->cuts[p], s->cuts[p + 1]) / width;
            variance = height / width; /* a count is about Poisson */
        }
        const bool rising = height > last_height;
        if ((rising ? n_rises : n_falls) == k)
            return false;
        *(rising ? &rises[n_rises++] : &falls[n_falls++]) =
            (jump){position(s, s->cuts[p]), fabs(height - last_height), variance + last_variance};
        last_height = height;
        last_variance = variance;
    }
    return true;
}

static double errors_apart(jump a, jump b) {
    return fabs(a.size - b.size) / sqrt(a.variance + b.variance);
}

/* A component's height, from its two jumps, each weighted by its precision. */
static jump height_of(jump rise, jump fall) {
    const double share = fall.variance / (rise.variance + fall.variance);
    return (jump){0, share * rise.size + (1 - share) * fall.size, share * rise.variance};
}

static bool fits(jump rise, jump fall) {
    return rise.position < fall.position && errors_apart(rise, fall) <= SAME_SIZE_ERRORS;
}

/* Whether no two overlapping components could trade their falls. */
static bool is_only_pairing(const jump *rises, const jump *falls, const int64_t *fall_of,
                            int64_t k) {
    for (int64_t a = 0; a < k; a++) {
        const jump fall = falls[fall_of[a]];
        for (int64_t b = a + 1; b < k && rises[b].position < fall.position; b++)
            if (errors_apart(height_of(rises[a], fall), height_of(rises[b], falls[fall_of[b]])) <
                DIFFERENT_SIZE_ERRORS)
                return false;
    }
    return true;
}

/* False also if some rise has no fall that fits. */
static bool pair_jumps(veche_call *call, const jump *rises, const jump *falls, int64_t k,
                       int64_t *fall_of) {
    double *costs = veche_alloc(call, veche_product(k, k), sizeof *costs);
    void *workspace = veche_alloc(call, veche_match_bytes(k, k), 1);
    if (!workspace)
        return false;
    for (int64_t a = 0; a < k; a++)
        for (int64_t b = 0; b < k; b++)
            costs[a * k + b] =
                fits(rises[a], falls[b]) ? pow(errors_apart(rises[a], falls[b]), 2) : INFINITY;
    return veche_match(call, costs, k, k, false, workspace, fall_of) == VECHE_MATCHED;
}

static bool find_components(veche_call *call, const veche_sample *sample,
                            veche_mixture_1d_result *mixture) {
    const int64_t k = mixture->n_components;
    const double least_share = fmin(LEAST_SHARE, 0.25 / (double)k);
    const staircase s = {sample, least_share * veche_sample_size(sample), 2 * k - 1,
                         veche_alloc(call, 2 * k, sizeof(int64_t))};
    jump *rises = veche_alloc(call, k, sizeof *rises), *falls = veche_alloc(call, k, sizeof *falls);
    int64_t *fall_of = veche_alloc(call, k, sizeof *fall_of);
    if (!fall_of || !choose_cuts(call, &s))
        return false;
    bool all_real = true;
    for (int64_t p = 1; p < s.n_pieces; p++)
        all_real &= refine_cut(call, &s, p);
    if (!list_jumps(&s, k, rises, falls) || !pair_jumps(call, rises, falls, k, fall_of))
        return false;
    mixture->identified = all_real && is_only_pairing(rises, falls, fall_of, k);

    double total = 0;
    for (int64_t c = 0; c < k; c++) {
        const jump rise = rises[c], fall = falls[fall_of[c]];
        const double half_width = (fall.position - rise.position) / 2;
        mixture->parameters[2 * c] = rise.position + half_width;
        mixture->parameters[2 * c + 1] = half_width;
        total += mixture->weights[c] = height_of(rise, fall).size * half_width;
    }
    for (int64_t c = 0; c < k; c++)
        mixture->weights[c] /= total;
    return true;
}

bool veche_fit_uniforms(veche_call *call, const veche_sample *sample,
                        veche_mixture_1d_result *mixture) {
    mixture->converged = find_components(call, sample, mixture);
    return call->status == VECHE_OK;
}
