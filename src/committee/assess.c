/* How sure a consensus is. It all follows from the table of the members' clusters against the
 * consensus, whichever method made that. O(n T k) time, and no memory that grows with n. */
#include <math.h>

#include "committee/methods.h"
#include "committee/pass.h"
#include "core/labels.h"
#include "core/memory.h"
#include "validity/contingency.h"

typedef struct {
    int64_t k, width;
    double *counts; /* per line and cluster of the consensus */
} overlaps;

static bool count_overlaps(veche_call *call, const veche_ballots *ballots, const int64_t *labels,
                           int64_t k, overlaps *table) {
    const int64_t width = veche_table_width(k);
    *table = (overlaps){k, width, veche_make_table(call, ballots, width)};
    return table->counts && veche_count_votes(call, ballots, labels, width, table->counts);
}

/* The counts of a voter's cluster, numbered from 0. */
static double *line_of(overlaps table, const veche_voter *voter, int64_t cluster) {
    return table.counts + (voter->first_line + 1 + cluster) * table.width;
}

static double sum_of(const double *values, int64_t count) {
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int64_t i = 0; i < count; i++)
        sum += values[i];
    return sum;
}

/* Hennig's measure (2007), over the rows that each voter saw. */
static bool measure_stability(veche_call *call, const veche_ballots *ballots, overlaps table,
                              double *stability) {
    double *sizes = veche_alloc(call, table.k, sizeof *sizes);
    double *best = veche_alloc(call, table.k, sizeof *best);
    double *turnout = veche_alloc_zeroed(call, table.k, sizeof *turnout);
    if (!turnout)
        return false;
    for (int64_t c = 0; c < table.k; c++)
        stability[c] = 0;
    for (int64_t t = 0; t < ballots->n_voters; t++) {
        const veche_voter *voter = &ballots->voters[t];
        for (int64_t c = 0; c < table.k; c++)
            sizes[c] = best[c] = 0;
        for (int64_t a = 0; a < voter->n_clusters; a++)
            for (int64_t c = 0; c < table.k; c++)
                sizes[c] += line_of(table, voter, a)[c];
        for (int64_t a = 0; a < voter->n_clusters; a++) {
            const double *shared = line_of(table, voter, a), size = sum_of(shared, table.k);
            for (int64_t c = 0; c < table.k; c++)
                if (shared[c] > 0)
                    best[c] = fmax(best[c], shared[c] / (size + sizes[c] - shared[c]));
        }
        for (int64_t c = 0; c < table.k; c++) {
            stability[c] += voter->weight * best[c];
            turnout[c] += sizes[c] > 0 ? voter->weight : 0;
        }
    }
    for (int64_t c = 0; c < table.k; c++)
        stability[c] /= turnout[c];
    return true;
}

static double agreement_of(veche_call *call, overlaps table, const veche_voter *voter) {
    const int64_t mark = veche_mark(call);
    veche_contingency cells = {.n_a = voter->n_clusters, .n_b = table.k};
    cells.cells = veche_alloc(call, cells.n_a * cells.n_b, sizeof *cells.cells);
    cells.a_sizes = veche_alloc_zeroed(call, cells.n_a, sizeof *cells.a_sizes);
    cells.b_sizes = veche_alloc_zeroed(call, cells.n_b, sizeof *cells.b_sizes);
    for (int64_t a = 0; cells.b_sizes && a < cells.n_a; a++)
        for (int64_t c = 0; c < cells.n_b; c++) {
            const int64_t count = (int64_t)line_of(table, voter, a)[c];
            if (count == 0)
                continue;
            cells.cells[cells.n_cells++] = (veche_cell){a, c, count};
            cells.a_sizes[a] += count;
            cells.b_sizes[c] += count;
            cells.total += count;
        }
    const double agreement = cells.total > 0 ? veche_adjusted_rand_of(&cells) : NAN;
    veche_release(call, mark);
    return agreement;
}

/* Soft members are judged by their likeliest clusters, and those of weight 0 are judged too. */
static bool measure_agreement(veche_call *call, const veche_ballots *ballots, overlaps table,
                              const veche_consensus_result *result) {
    if (ballots->n_hard < ballots->n_members) {
        const veche_voter *last = &ballots->voters[ballots->n_members - 1];
        veche_ballots hardened = *ballots;
        hardened.n_hard = hardened.n_voters = ballots->n_members;
        hardened.n_lines = last->first_line + last->n_clusters + 1;
        if (!count_overlaps(call, &hardened, result->labels, table.k, &table))
            return false;
    }
    for (int64_t t = 0; t < ballots->n_members && veche_poll(call, 0); t++)
        result->agreement[ballots->voters[t].position] =
            agreement_of(call, table, &ballots->voters[t]);
    return call->status == VECHE_OK;
}

/* Turns the counts into each line's vote, and hands every row's votes to the visitor. */
static bool cast_votes(veche_call *call, const veche_ballots *ballots, overlaps table,
                       veche_visitor *visit, const void *job) {
    for (int64_t t = 0; t < ballots->n_voters; t++) {
        const veche_voter *voter = &ballots->voters[t];
        for (int64_t a = -1; a < voter->n_clusters; a++) {
            double *line = line_of(table, voter, a);
            const double size = a < 0 ? 0 : sum_of(line, table.k);
            for (int64_t c = 0; c < table.k; c++)
                line[c] = size > 0 ? voter->weight * (line[c] / size) : 0;
        }
    }
    return veche_run_pass(call, ballots, (veche_pass){table.width, .table = table.counts}, visit,
                          job);
}

static void rank_block(const void *job, const veche_row_block *block) {
    const veche_consensus_result *result = job;
    int64_t rivals[VECHE_BLOCK_ROWS];
    for (int64_t i = 0, row = block->begin; i < block->count; i++, row++) {
        double *votes = block->scores + i * block->width;
        const int64_t own = veche_max(result->labels[row], 0);
        if (result->support)
            result->support[row] =
                votes[own] > 0 ? votes[own] / sum_of(votes, result->n_clusters) : 0;
        votes[own] = 0;
    }
    veche_pass_kernels_float64()->choose(block, result->n_clusters, rivals);
    for (int64_t i = 0; result->runner_up && i < block->count; i++)
        result->runner_up[block->begin + i] =
            block->scores[i * block->width + rivals[i]] > 0 ? rivals[i] : -1;
}

bool veche_assess(veche_call *call, const veche_ballots *ballots, veche_consensus_result *result) {
    overlaps table;
    return count_overlaps(call, ballots, result->labels, veche_max(result->n_clusters, 1),
                          &table) &&
           (!result->stability || result->n_clusters == 0 ||
            measure_stability(call, ballots, table, result->stability)) &&
           (!result->agreement || measure_agreement(call, ballots, table, result)) &&
           cast_votes(call, ballots, table, rank_block, result);
}

typedef struct {
    int64_t k;
    double *shares;
} share_job;

static void share_block(const void *argument, const veche_row_block *block) {
    const share_job *job = argument;
    for (int64_t i = 0; i < block->count; i++) {
        const double *votes = block->scores + i * block->width, total = sum_of(votes, job->k);
        double *shares = job->shares + (block->begin + i) * job->k;
        for (int64_t c = 0; c < job->k; c++)
            shares[c] = total > 0 ? votes[c] / total : 1 / (double)job->k;
    }
}

veche_status veche_vote_shares(veche_context *context, const veche_committee *committee,
                               const int64_t *labels, int64_t n_clusters, double *shares) {
    veche_call call = veche_begin(context);
    veche_ballots ballots;
    overlaps table;
    if (veche_read_ballots(&call, committee, &ballots) &&
        veche_check_n_clusters(&call, n_clusters, ballots.n_rows) &&
        veche_check_labels(&call, labels, ballots.n_rows, n_clusters) &&
        veche_check_pointer(&call, shares, "shares") &&
        count_overlaps(&call, &ballots, labels, n_clusters, &table))
        cast_votes(&call, &ballots, table, share_block, &(share_job){n_clusters, shares});
    return veche_end(&call);
}
