/* Collective k-means: Lloyd's algorithm on the members' outputs, laid side by side and weighted.
 *
 * A row's squared distance to a center is a sum of one table entry per voter, so a step is one pass
 * of O(n T k) time and the outputs are never laid out. A voter that abstains on a row counts toward
 * neither that row's distances nor its center.
 */
#include <math.h>
#include <string.h>

#include "committee/methods.h"
#include "committee/pass.h"
#include "core/memory.h"
#include "core/random.h"

enum { DEFAULT_STARTS = 10, TRIALS = 8, GROUPING_STEPS = 2, MOST_CUT = 200 };

static const double NEGLIGIBLE = 1e-13; /* a squared distance, of at most 2, that may be rounding */
static const double TOLERANCE = 1e-6;   /* a step that gains less than this share is the last */
static const double CLOSE = 1.03;       /* a ratio of objectives that a sample may get wrong */
static const double FAR = 4;            /* more than any distance from one voter */
static const double ENTROPY_SCALE = 0.4; /* bits */

typedef struct {
    const veche_ballots *ballots;
    int64_t k, width;
    const double *weights; /* per line */
    double *counts;        /* per line and center: how much of the center's rows it holds */
    double *closeness;     /* per line and center: minus its part of the squared distance */
    double *blur;          /* per row: by how much soft votes are nearer than the table says */
    double *distance;      /* per row, squared, to its center */
    int64_t *labels;
} fit;

static bool make_fit(veche_call *call, const veche_ballots *ballots, int64_t k,
                     const double *weights, int64_t *labels, fit *f) {
    *f = (fit){ballots, k, veche_table_width(k), weights, .labels = labels};
    f->counts = veche_make_table(call, ballots, f->width);
    f->closeness = veche_make_table(call, ballots, f->width);
    f->blur = veche_alloc_zeroed(call, ballots->n_rows, sizeof *f->blur);
    f->distance = veche_alloc(call, ballots->n_rows, sizeof *f->distance);
    for (int64_t t = ballots->n_hard; t < ballots->n_voters && veche_poll(call, 0); t++) {
        const veche_voter *voter = &ballots->voters[t];
        for (int64_t i = 0; i < ballots->n_rows; i++)
            for (int64_t code = 1; code <= voter->n_clusters; code++) {
                const double share = veche_share(voter, i, code);
                f->blur[i] += weights[voter->first_line + code] * share * (1 - share);
            }
    }
    return call->status == VECHE_OK;
}

static size_t table_bytes(const fit *f) {
    return (size_t)(f->ballots->n_lines * f->width) * sizeof(double);
}

static bool is_empty(const fit *f, int64_t center) {
    for (int64_t line = 0; line <= f->ballots->voters[0].n_clusters; line++)
        if (f->counts[line * f->width + center] > 0)
            return false;
    return true;
}

static void put_center_on_row(const fit *f, int64_t center, int64_t row) {
    for (int64_t t = 0; t < f->ballots->n_voters; t++) {
        const veche_voter *voter = &f->ballots->voters[t];
        for (int64_t code = 0; code <= voter->n_clusters; code++)
            f->counts[(voter->first_line + code) * f->width + center] =
                veche_share(voter, row, code);
    }
}

/* Turns counts into closeness. Returns the sum of squares of the rows counted, plus their blur. */
static double move_centers(const fit *f) {
    double sum_of_squares = 0;
    for (int64_t t = 0; t < f->ballots->n_voters; t++) {
        const veche_voter *voter = &f->ballots->voters[t];
        const int64_t k = voter->n_clusters, width = f->width;
        const double *weights = f->weights + voter->first_line;
        for (int64_t c = 0; c < f->k; c++) {
            const double *counts = f->counts + voter->first_line * width + c;
            double *closeness = f->closeness + voter->first_line * width + c;
            double size = 0, norm = 0;
            for (int64_t a = 1; a <= k; a++)
                size += counts[a * width];
            for (int64_t a = 1; a <= k; a++) {
                const double mean = size > 0 ? counts[a * width] / size : 1 / (double)k;
                norm += weights[a] * mean * mean;
                sum_of_squares += weights[a] * counts[a * width] * (1 - mean);
                closeness[a * width] = weights[a] * (2 * mean - 1);
            }
            for (int64_t a = 1; a <= k; a++)
                closeness[a * width] -= size + counts[0] > 0 ? norm : FAR;
        }
    }
    return sum_of_squares;
}

static void assign_block(const void *job, const veche_row_block *block) {
    const fit *f = job;
    const veche_pass_kernels *kernels = veche_pass_kernels_float64();
    int64_t nearest[VECHE_BLOCK_ROWS], n_moved = 0;
    double blur = 0;
    kernels->choose(block, f->k, nearest);
    kernels->tally(block, nearest);
    for (int64_t i = 0, row = block->begin; i < block->count; i++, row++) {
        n_moved += f->labels[row] != nearest[i];
        f->labels[row] = nearest[i];
        f->distance[row] = -block->scores[i * f->width + nearest[i]] - f->blur[row];
        blur += f->blur[row];
    }
    block->totals[0] += (double)n_moved;
    block->totals[1] += blur;
}

/* Moves each empty center to a row that is far from its own. True if any moved. */
static bool refill_empty_centers(veche_call *call, const fit *f) {
    bool refilled = false;
    for (int64_t c = 0; c < f->k && veche_poll(call, 0); c++) {
        if (!is_empty(f, c))
            continue;
        int64_t farthest = 0;
        for (int64_t i = 1; i < f->ballots->n_rows; i++)
            farthest = f->distance[i] > f->distance[farthest] ? i : farthest;
        if (f->distance[farthest] <= NEGLIGIBLE)
            break;
        put_center_on_row(f, c, farthest);
        f->distance[farthest] = 0;
        refilled = true;
    }
    return refilled;
}

/* Lloyd's steps from the centers in f->counts. */
static bool iterate(veche_call *call, const fit *f, int64_t max_iter, veche_consensus_result *run) {
    const double *totals = f->counts + f->ballots->n_lines * f->width;
    const veche_pass pass = {f->width, .table = f->closeness, .sums = f->counts};
    memset(f->labels, -1, (size_t)f->ballots->n_rows * sizeof *f->labels);
    move_centers(f);
    run->objective = INFINITY;
    run->converged = false;
    for (run->n_iter = 0; !run->converged && run->n_iter < max_iter; run->n_iter++) {
        if (!veche_run_pass(call, f->ballots, pass, assign_block, f))
            return false;
        const double before = run->objective;
        run->objective = fmax(move_centers(f) - totals[1], 0);
        run->converged = totals[0] == 0 || run->objective >= before * (1 - TOLERANCE);
        if (totals[0] > 0 && run->objective > 0 && refill_empty_centers(call, f)) {
            move_centers(f);
            run->converged = false;
        }
    }
    return call->status == VECHE_OK;
}

/* Greedy k-means++ (Arthur and Vassilvitskii, 2007): one pass tries several rows as the next
 * center. */

typedef struct {
    fit trials;        /* its `distance` is to the nearest center chosen so far */
    double *if_chosen; /* per row and trial: that distance, if the trial is chosen */
} seeder;

static void try_block(const void *job, const veche_row_block *block) {
    const seeder *s = job;
    for (int64_t i = 0, row = block->begin; i < block->count; i++, row++) {
        const double blur = s->trials.blur[row], nearest = s->trials.distance[row];
        for (int64_t c = 0; c < TRIALS; c++) {
            const double distance = -block->scores[i * TRIALS + c] - blur;
            s->if_chosen[row * TRIALS + c] = distance < nearest ? distance : nearest;
        }
    }
}

/* Draws a row with a chance in proportion to its step in the running sums. */
static int64_t draw_row(veche_random *random, const double *running, int64_t n) {
    const double target = veche_random_uniform(random) * running[n - 1];
    int64_t low = 0, high = n - 1;
    while (low < high) {
        const int64_t middle = (low + high) / 2;
        if (running[middle] > target)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

static int64_t best_trial(const seeder *s, int64_t n) {
    double sums[TRIALS] = {0};
    int64_t best = 0;
    for (int64_t i = 0; i < n; i++)
        for (int64_t c = 0; c < TRIALS; c++)
            sums[c] += s->if_chosen[i * TRIALS + c];
    for (int64_t c = 1; c < TRIALS; c++)
        best = sums[c] < sums[best] ? c : best;
    return best;
}

/* Leaves the last centers empty if the rows run out of distinct votes. */
static bool seed_centers(veche_call *call, const fit *f, veche_random random) {
    const int64_t n = f->ballots->n_rows, mark = veche_mark(call);
    seeder s = {.if_chosen = veche_alloc(call, n * TRIALS, sizeof(double))};
    double *running = veche_alloc(call, n, sizeof *running);
    if (!make_fit(call, f->ballots, TRIALS, f->weights, NULL, &s.trials))
        return false;
    double *distance = s.trials.distance;
    for (int64_t i = 0; i < n; i++)
        distance[i] = FAR;
    memset(f->counts, 0, table_bytes(f));
    for (int64_t center = 0; center < f->k; center++) {
        double total = 0;
        for (int64_t i = 0; i < n; i++)
            running[i] = total += distance[i] > NEGLIGIBLE ? distance[i] : 0;
        if (total == 0)
            break;
        int64_t rows[TRIALS];
        for (int64_t c = 0; c < TRIALS; c++) {
            rows[c] = draw_row(&random, running, n);
            put_center_on_row(&s.trials, c, rows[c]);
        }
        move_centers(&s.trials);
        if (!veche_run_pass(call, f->ballots, (veche_pass){TRIALS, .table = s.trials.closeness},
                            try_block, &s))
            return false;
        const int64_t chosen = center ? best_trial(&s, n) : 0;
        put_center_on_row(f, center, rows[chosen]);
        for (int64_t i = 0; i < n; i++)
            distance[i] = s.if_chosen[i * TRIALS + chosen];
    }
    veche_release(call, mark);
    return true;
}

/* Adds to each line the entropy of its rows' labels under one voter. */
static bool add_entropies(veche_call *call, const veche_ballots *ballots, const veche_voter *judge,
                          int64_t *labels, double *entropies) {
    const int64_t width = veche_table_width(judge->n_clusters);
    double *counts = veche_make_table(call, ballots, width);
    veche_voter_labels(judge, ballots->n_rows, labels);
    if (!counts || !veche_count_votes(call, ballots, labels, width, counts))
        return false;
    for (int64_t line = 0; line < ballots->n_lines; line++) {
        const double *count = counts + line * width;
        double size = 0;
        for (int64_t c = 0; c < width; c++)
            size += count[c];
        for (int64_t c = 0; c < width; c++)
            if (count[c] / size > 0)
                entropies[line] -= count[c] / size * log2(count[c] / size);
    }
    veche_free(call, counts);
    return true;
}

/* Each voter's weight, and on request a factor that falls as the other voters split a cluster (the
 * locally weighted ensembles of Huang, Wang and Lai). `labels` is workspace. */
static const double *weigh_lines(veche_call *call, const veche_ballots *ballots,
                                 bool weigh_clusters, int64_t *labels) {
    double *weights = veche_alloc_zeroed(call, ballots->n_lines, sizeof *weights);
    for (int64_t t = 0; weights && weigh_clusters && t < ballots->n_voters; t++)
        if (!add_entropies(call, ballots, &ballots->voters[t], labels, weights))
            return NULL;
    for (int64_t t = 0; weights && t < ballots->n_voters; t++) {
        const veche_voter *voter = &ballots->voters[t];
        double *line = weights + voter->first_line;
        for (int64_t code = 1; code <= voter->n_clusters; code++)
            line[code] =
                voter->weight * exp(-line[code] / (double)ballots->n_voters / ENTROPY_SCALE);
    }
    return weights;
}

/* Starts from a cut of the co-association of a few rows. It keeps small clusters that no voter has
 * all of, and that drawn centers would miss. */
static void start_from_evidence(veche_call *call, const fit *f,
                                const veche_consensus_options *options) {
    veche_ballots few;
    veche_consensus_result cut = {.labels = f->labels};
    if (veche_sample_rows(call, f->ballots, 200 + 10 * f->k, options->seed, &few) &&
        veche_accumulate_evidence(call, &few, options, &cut))
        veche_count_votes(call, &few, f->labels, f->width, f->counts);
}

/* The centers of the two best outcomes that differ, the better first. */
typedef struct {
    double objective;
    double *counts;
} finalist;

static void keep_if_better(const fit *f, double objective, finalist *best) {
    if (objective >= best[1].objective || objective == best[0].objective)
        return;
    best[1].objective = objective;
    memcpy(best[1].counts, f->counts, table_bytes(f));
    if (objective < best[0].objective) {
        const finalist overtaken = best[0];
        best[0] = best[1];
        best[1] = overtaken;
    }
}

/* Up to half of the starts are the heaviest voters with k clusters, the next is a cut, and the
 * others are drawn. */
static bool try_starts(veche_call *call, const fit *f, const veche_consensus_options *options,
                       finalist *best) {
    const veche_ballots *ballots = f->ballots;
    const int64_t n_starts = options->n_init ? options->n_init : DEFAULT_STARTS;
    int64_t *references = veche_alloc(call, ballots->n_voters, sizeof *references);
    if (!references)
        return false;
    const int64_t n_references =
        veche_find_references(ballots, f->k, n_starts - n_starts / 2, references);
    for (int64_t start = 0; start < n_starts && best[0].objective > 0; start++) {
        if (start < n_references) {
            veche_voter_labels(&ballots->voters[references[start]], ballots->n_rows, f->labels);
            veche_count_votes(call, ballots, f->labels, f->width, f->counts);
        } else if (start == n_references && f->k <= MOST_CUT) {
            start_from_evidence(call, f, options);
        } else {
            seed_centers(call, f, veche_random_stream(options->seed, (uint64_t)start + 1));
        }
        veche_consensus_result run;
        if (!iterate(call, f, options->max_iter, &run))
            return false;
        keep_if_better(f, run.objective, best);
    }
    return true;
}

/* Runs the best start on all rows, and the next best too if a sample could have misjudged them. */
static bool finish(veche_call *call, fit f, const finalist *best, bool is_close, int64_t max_iter,
                   veche_consensus_result *result) {
    f.counts = best[0].counts;
    if (!iterate(call, &f, max_iter, result))
        return false;
    if (!is_close)
        return true;
    veche_consensus_result rival = *result;
    f.counts = best[1].counts;
    f.labels = veche_alloc(call, f.ballots->n_rows, sizeof *f.labels);
    if (!f.labels || !iterate(call, &f, max_iter, &rival))
        return false;
    if (rival.objective < result->objective) {
        *result = rival;
        memcpy(result->labels, f.labels, (size_t)f.ballots->n_rows * sizeof *f.labels);
    }
    return true;
}

bool veche_collective_kmeans(veche_call *call, const veche_ballots *ballots,
                             const veche_consensus_options *options,
                             veche_consensus_result *result) {
    const int64_t k = options->n_clusters, mark = veche_mark(call);
    veche_ballots sample;
    fit search, whole;
    if (!veche_sample_rows(call, ballots, veche_search_size(k), options->seed, &sample))
        return false;
    const double *weights = weigh_lines(call, &sample, options->weigh_clusters, result->labels);
    if (!weights || !make_fit(call, &sample, k, weights, result->labels, &search) ||
        !make_fit(call, ballots, k, weights, result->labels, &whole))
        return false;
    finalist best[2] = {{INFINITY, whole.counts},
                        {INFINITY, veche_make_table(call, ballots, whole.width)}};
    if (!try_starts(call, &search, options, best))
        return false;
    const bool is_close =
        sample.n_rows < ballots->n_rows && best[1].objective < CLOSE * best[0].objective;
    const bool done = finish(call, whole, best, is_close, options->max_iter, result);
    veche_release(call, mark);
    return done;
}

bool veche_group_alike(veche_call *call, const veche_ballots *ballots, int64_t n_groups,
                       uint64_t seed, int64_t *labels) {
    const int64_t mark = veche_mark(call);
    const double *weights = weigh_lines(call, ballots, false, NULL);
    veche_ballots sample;
    veche_consensus_result run;
    fit whole;
    if (!weights || !veche_sample_rows(call, ballots, 6 * n_groups, seed, &sample) ||
        !make_fit(call, ballots, n_groups, weights, labels, &whole))
        return false;
    fit search = whole;
    search.ballots = &sample;
    const bool done = seed_centers(call, &search, veche_random_stream(seed, 1)) &&
                      iterate(call, &search, GROUPING_STEPS, &run) &&
                      iterate(call, &whole, 1, &run);
    veche_release(call, mark);
    return done;
}
