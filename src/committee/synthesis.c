/* Committee synthesis, after Ryazanov: rename each member's clusters so that the members' weighted
 * mean B is as near as can be to a matrix of zeros and ones, and give each row its largest cell.
 *
 * With the others fixed, one member's best renaming is an assignment problem. A pass over the rows
 * yields every member's problem, in O(n T k) time (O(n T k^2) for soft members), and B is never
 * stored. Where a row of B is mostly zeros, the number of its other cells takes the place of k.
 * All members then move at once; if that does not help, the better half of them do, and so on down
 * to one, whose gain is certain.
 */
#include <math.h>
#include <string.h>

#include "assignment/match.h"
#include "committee/methods.h"
#include "committee/pass.h"
#include "core/memory.h"
#include "core/sort.h"

enum { DEFAULT_STARTS = 5 };

/* A relative change below this may be rounding. */
static const double NEGLIGIBLE = 1e-11;

/* Minus the logarithm of a chance that is small enough to ignore. */
static const double SURE = 14;

typedef struct {
    const veche_ballots *ballots; /* the sample, and later all rows */
    const veche_consensus_options *options;
    int64_t k, width;
    bool row_by_row; /* the exact gains are not a product of B with the votes */

    bool is_settled; /* only the labels and the objective are still needed */

    int64_t *place;    /* per line: the column of B that this cluster votes for */
    int64_t *proposed; /* the same, for each voter's best move */
    int64_t *previous;
    double *loss;    /* per voter: minus what its move gains */
    int64_t *movers; /* voters, the greatest gain first */

    double *votes; /* the table that gives B, or NULL if B is sparse */
    double *gains; /* per line and column: the gain of that place */
    int64_t *labels;
    double objective;

    double *problem;
    int64_t *partner;
    int64_t *renaming; /* of the columns, and its inverse */
    void *workspace;
} synthesis;

/* For each of the voter's clusters and each place, the functional of B with that vote moved. */
static void add_exact_gains(const synthesis *s, const veche_row_block *block,
                            const veche_voter *voter) {
    const int64_t *place = s->place + voter->first_line;
    const bool squared = s->options->functional == VECHE_FUNCTIONAL_SQUARED;
    for (int64_t i = 0; i < block->count; i++) {
        const int64_t row = block->begin + i, code = voter->codes[row];
        const int64_t first = voter->shares ? 1 : code;
        const int64_t last = voter->shares ? voter->n_clusters : code;
        if (code == 0)
            continue;
        double *others = block->scores + i * s->width;
        for (int64_t a = first; a <= last; a++)
            others[place[a]] -= voter->weight * veche_share(voter, row, a);
        for (int64_t a = first; a <= last; a++) {
            const double vote = voter->weight * veche_share(voter, row, a);
            double *gain = block->sums + (voter->first_line + a) * s->width;
            for (int64_t j = 0; j < s->k; j++)
                gain[j] += squared ? vote * others[j]
                                   : fabs(others[j] + vote - 0.5) - fabs(others[j] - 0.5);
        }
        for (int64_t a = first; a <= last; a++)
            others[place[a]] += voter->weight * veche_share(voter, row, a);
    }
}

static void visit_block(const void *job, const veche_row_block *block) {
    const synthesis *s = job;
    const veche_pass_kernels *kernels = veche_pass_kernels_float64();
    const int64_t n_cells = block->count * block->width;
    double *b = block->scores, sum = 0;
    kernels->choose(block, s->k, s->labels + block->begin);
    if (s->options->functional == VECHE_FUNCTIONAL_SQUARED) {
#pragma omp simd reduction(+ : sum)
        for (int64_t at = 0; at < n_cells; at++)
            sum += b[at] * (1 - b[at]);
    } else {
        for (int64_t at = 0; at < n_cells; at++) {
            sum += b[at] < 0.5 ? b[at] : 1 - b[at];
            b[at] = s->row_by_row ? b[at] : b[at] > 0.5; /* the bound: B rounded */
        }
    }
    block->totals[0] += sum;
    if (s->is_settled)
        return;
    if (s->row_by_row)
        for (int64_t t = 0; t < s->ballots->n_voters; t++)
            add_exact_gains(s, block, &s->ballots->voters[t]);
    else
        kernels->scatter(block);
}

/* The same for a sparse B, of which only the cells that have a vote are touched. */
static void visit_sparse_block(const void *job, const veche_row_block *block) {
    const synthesis *s = job;
    const veche_voter *voters = s->ballots->voters, *end = voters + s->ballots->n_voters;
    double *b = memset(block->scores, 0, (size_t)s->k * sizeof *b), sum = 0;
    for (int64_t row = block->begin; row < block->begin + block->count; row++) {
        for (const veche_voter *voter = voters; voter < end; voter++)
            b[s->place[voter->first_line + voter->codes[row]]] += voter->weight;
        double greatest = 0;
        for (const veche_voter *voter = voters; voter < end; voter++) {
            const int64_t j = s->place[voter->first_line + voter->codes[row]];
            const double cell = b[j];
            if (cell == 0)
                continue;
            b[j] = 0;
            sum += cell * (1 - cell);
            if (cell > greatest || (cell == greatest && j < s->labels[row])) {
                greatest = cell;
                s->labels[row] = j;
            }
            for (const veche_voter *other = voters; other < end && !s->is_settled; other++)
                block->sums[(other->first_line + other->codes[row]) * s->width + j] += cell;
        }
    }
    block->totals[0] += sum;
}

/* Whether each voter gives each row one vote, and these fill so little of B that skipping the rest
 * beats vectors. */
static bool is_sparse(const synthesis *s) {
    const veche_ballots *ballots = s->ballots;
    for (int64_t t = 0; t < ballots->n_voters; t++)
        if (ballots->voters[t].abstains || ballots->voters[t].shares)
            return false;
    return s->options->functional == VECHE_FUNCTIONAL_SQUARED && s->k > 16 + 3 * ballots->n_voters;
}

/* Weighs the product of B with a voter's votes, and for the exact step takes the voter's own part
 * out of it. Rows of B sum to 1, so a line sums to the size of its cluster. */
static void finish_gains(const synthesis *s, const veche_voter *voter) {
    for (int64_t line = voter->first_line + 1; line <= voter->first_line + voter->n_clusters;
         line++) {
        double *gain = s->gains + line * s->width, size = 0;
        for (int64_t j = 0; j < s->k; j++)
            size += gain[j] *= voter->weight;
        if (s->options->step == VECHE_STEP_EXACT)
            gain[s->place[line]] -= voter->weight * size;
    }
}

/* Finds the labels, the objective and the gains under the present places. */
static bool evaluate(veche_call *call, synthesis *s) {
    const veche_ballots *ballots = s->ballots;
    for (int64_t t = 0; t < ballots->n_voters && s->votes; t++) {
        const veche_voter *voter = &ballots->voters[t];
        for (int64_t code = 0, line = voter->first_line; code <= voter->n_clusters; code++, line++)
            for (int64_t j = 0; j < s->k; j++)
                s->votes[line * s->width + j] =
                    voter->weight * (code ? s->place[line] == j : 1 / (double)s->k);
    }
    const veche_pass pass = {s->width, s->votes, s->gains, .is_sparse = !s->votes};
    if (!veche_run_pass(call, ballots, pass, s->votes ? visit_block : visit_sparse_block, s))
        return false;
    s->objective = fmax(s->gains[ballots->n_lines * s->width], 0);
    for (int64_t t = 0; t < ballots->n_voters && !s->row_by_row && !s->is_settled; t++)
        finish_gains(s, &ballots->voters[t]);
    return true;
}

/* A voter's best places. If it has more clusters than there are places, each place takes one, and
 * the others join where they gain most. */
static bool propose(veche_call *call, const synthesis *s, const veche_voter *voter) {
    const int64_t k = s->k, n_clusters = voter->n_clusters;
    double *gains = s->gains + (voter->first_line + 1) * s->width;
    int64_t *proposed = s->proposed + voter->first_line + 1;
    const veche_row_block lines = {.count = n_clusters, .width = s->width, .scores = gains};
    veche_pass_kernels_float64()->choose(&lines, k, proposed);
    for (int64_t a = 0; a < n_clusters; a++) {
        const double *gain = gains + a * s->width, best = gain[proposed[a]];
        for (int64_t j = 0; j < k; j++)
            s->problem[a * k + j] = best - gain[j];
    }
    veche_match(call, s->problem, n_clusters, k, false, s->workspace, s->partner);
    if (!veche_poll(call, 0))
        return false;
    for (int64_t a = 0; a < n_clusters; a++)
        proposed[a] = s->partner[a] < 0 ? proposed[a] : s->partner[a];
    return true;
}

/* Returns how many voters can gain, or -1 on failure. */
static int64_t find_movers(veche_call *call, const synthesis *s) {
    int64_t n_movers = 0;
    for (int64_t t = 0; t < s->ballots->n_voters; t++) {
        const veche_voter *voter = &s->ballots->voters[t];
        if (!propose(call, s, voter))
            return -1;
        double loss = 0;
        for (int64_t line = voter->first_line + 1; line <= voter->first_line + voter->n_clusters;
             line++)
            loss += s->gains[line * s->width + s->place[line]] -
                    s->gains[line * s->width + s->proposed[line]];
        s->loss[t] = loss;
        n_movers += loss < -NEGLIGIBLE * (double)s->ballots->n_rows;
    }
    return veche_argsort(call, s->loss, s->ballots->n_voters, s->movers) ? n_movers : -1;
}

static void copy_places(int64_t *to, const int64_t *from, int64_t first_line, int64_t n_lines) {
    memcpy(to + first_line, from + first_line, (size_t)n_lines * sizeof *to);
}

static bool descend(veche_call *call, synthesis *s, veche_consensus_result *run) {
    const int64_t n_lines = s->ballots->n_lines;
    if (!evaluate(call, s))
        return false;
    run->converged = false;
    for (run->n_iter = 0; !run->converged && run->n_iter < s->options->max_iter; run->n_iter++) {
        const double before = s->objective;
        int64_t n_movers = find_movers(call, s);
        run->converged = n_movers == 0;
        copy_places(s->previous, s->place, 0, n_lines);
        for (; !run->converged; n_movers /= 2) {
            copy_places(s->place, s->previous, 0, n_lines);
            for (int64_t m = 0; m < n_movers; m++) {
                const veche_voter *voter = &s->ballots->voters[s->movers[m]];
                copy_places(s->place, s->proposed, voter->first_line + 1, voter->n_clusters);
            }
            if (!evaluate(call, s))
                return false;
            run->converged = n_movers == 0;
            if (s->objective < before * (1 - NEGLIGIBLE))
                break;
        }
    }
    run->objective = s->objective;
    return true;
}

/* Whether the sample puts every cluster so far ahead in its place that, by Hoeffding's bound, all
 * rows would too. Such voters differ only by noise, so that other starts have nothing to find. */
static bool is_decisive(const synthesis *s) {
    for (int64_t t = 0; t < s->ballots->n_voters; t++) {
        const veche_voter *voter = &s->ballots->voters[t];
        for (int64_t line = voter->first_line + 1; line <= voter->first_line + voter->n_clusters;
             line++) {
            const double *gain = s->gains + line * s->width;
            double total = 0, rival = 0;
            for (int64_t j = 0; j < s->k; j++) {
                total += gain[j];
                rival = j != s->place[line] && gain[j] > rival ? gain[j] : rival;
            }
            const double lead = gain[s->place[line]] - rival;
            if (!(lead > 0 && lead * lead > 2 * SURE * total * voter->weight))
                return false;
        }
    }
    return true;
}

/* Matches every voter to s->labels. */
static bool start_from_labels(veche_call *call, const synthesis *s) {
    if (!veche_count_votes(call, s->ballots, s->labels, s->width, s->gains))
        return false;
    for (int64_t t = 0; t < s->ballots->n_voters; t++)
        if (!propose(call, s, &s->ballots->voters[t]))
            return false;
    copy_places(s->place, s->proposed, 0, s->ballots->n_lines);
    return true;
}

/* Whether the places are those of `other`, with the columns in another order. */
static bool is_placed_like(const synthesis *s, const int64_t *other) {
    int64_t *to = s->renaming, *from = to + s->k;
    memset(to, -1, 2 * (size_t)s->k * sizeof *to);
    for (int64_t t = 0; t < s->ballots->n_voters; t++) {
        const veche_voter *voter = &s->ballots->voters[t];
        for (int64_t line = voter->first_line + 1; line <= voter->first_line + voter->n_clusters;
             line++) {
            if (to[s->place[line]] < 0 && from[other[line]] < 0) {
                to[s->place[line]] = other[line];
                from[other[line]] = s->place[line];
            }
            if (to[s->place[line]] != other[line])
                return false;
        }
    }
    return true;
}

static bool allocate(veche_call *call, synthesis *s) {
    const veche_ballots *ballots = s->ballots;
    const int64_t most_clusters = veche_most_clusters(ballots);
    s->votes = is_sparse(s) ? NULL : veche_make_table(call, ballots, s->width);
    s->gains = veche_make_table(call, ballots, s->width);
    s->place = veche_alloc(call, ballots->n_lines, sizeof *s->place);
    s->proposed = veche_alloc_zeroed(call, ballots->n_lines, sizeof *s->proposed);
    s->previous = veche_alloc(call, ballots->n_lines, sizeof *s->previous);
    s->loss = veche_alloc(call, ballots->n_voters, sizeof *s->loss);
    s->movers = veche_alloc(call, ballots->n_voters, sizeof *s->movers);
    s->problem = veche_alloc(call, most_clusters * s->k, sizeof *s->problem);
    s->partner = veche_alloc(call, most_clusters, sizeof *s->partner);
    s->renaming = veche_alloc(call, 2 * s->k, sizeof *s->renaming);
    s->workspace = veche_alloc(call, veche_match_bytes(most_clusters, s->k), 1);
    return s->workspace != NULL;
}

/* Starts are the heaviest voters with k clusters. If not every voter has k, collective k-means
 * gives one more. */
bool veche_synthesize(veche_call *call, const veche_ballots *ballots,
                      const veche_consensus_options *options, veche_consensus_result *result) {
    const int64_t k = options->n_clusters, n_lines = ballots->n_lines;
    const bool is_linear =
        options->functional == VECHE_FUNCTIONAL_SQUARED && ballots->n_hard == ballots->n_voters;
    veche_ballots sample;
    synthesis s = {&sample,
                   options,
                   k,
                   veche_table_width(k),
                   .row_by_row = options->step == VECHE_STEP_EXACT && !is_linear,
                   .labels = result->labels};
    int64_t *references = veche_alloc(call, ballots->n_voters, sizeof *references);
    int64_t *best = veche_alloc(call, n_lines, sizeof *best);
    if (!best || !veche_sample_rows(call, ballots, veche_search_size(k), options->seed, &sample) ||
        !allocate(call, &s))
        return false;
    const int64_t n_fit = veche_find_references(ballots, k, ballots->n_voters, references);
    const int64_t n_references =
        veche_min(n_fit, options->n_init ? options->n_init : DEFAULT_STARTS);

    const bool may_settle =
        is_linear && options->step == VECHE_STEP_EXACT && sample.n_rows < ballots->n_rows;
    const int64_t n_starts = n_references + (n_fit < ballots->n_voters);
    result->objective = INFINITY;
    for (int64_t start = 0; start < n_starts && !s.is_settled; start++) {
        veche_consensus_result run = *result;
        if (start < n_references)
            veche_voter_labels(&sample.voters[references[start]], sample.n_rows, s.labels);
        else if (!veche_collective_kmeans(call, &sample, options, &run))
            return false;
        if (!start_from_labels(call, &s))
            return false;
        if (start > 0 && result->converged && is_placed_like(&s, best))
            continue;
        if (!descend(call, &s, &run))
            return false;
        if (run.objective < result->objective * (1 - NEGLIGIBLE)) {
            *result = run;
            copy_places(best, s.place, 0, n_lines);
            s.is_settled = may_settle && is_decisive(&s);
        }
    }
    s.ballots = ballots;
    copy_places(s.place, best, 0, n_lines);
    s.is_settled |= sample.n_rows == ballots->n_rows && result->converged;
    if (!s.is_settled)
        return descend(call, &s, result);
    const bool done = evaluate(call, &s);
    result->objective = s.objective;
    return done;
}
