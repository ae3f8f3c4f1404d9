/* The public entry: checks, the choice of a method and of k, and the rows that have no vote. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "committee/methods.h"
#include "core/labels.h"
#include "core/memory.h"

enum { TRIAL_ROWS = 1000 };

static const double MAJORITY = 0.5 + 1e-9; /* an exact half may round up */

veche_consensus_options veche_default_consensus_options(void) {
    return (veche_consensus_options){.max_iter = 300};
}

static bool check_options(veche_call *call, const veche_consensus_options *options, int64_t n) {
    if ((unsigned)options->method > VECHE_CONSENSUS_BIPARTITE ||
        (unsigned)options->functional > VECHE_FUNCTIONAL_ABSOLUTE ||
        (unsigned)options->step > VECHE_STEP_BOUND)
        return veche_invalid(call, "the method, the functional or the step is unknown");
    if (options->n_init < 0)
        return veche_invalid(call, "n_init is %" PRId64 "; it must not be negative",
                             options->n_init);
    if (options->max_iter < 1)
        return veche_invalid(call, "max_iter is %" PRId64 "; it must be at least 1",
                             options->max_iter);
    return options->n_clusters == 0 || veche_check_n_clusters(call, options->n_clusters, n);
}

/* The ballots of the rows that have a vote. `rows` lists them, or is NULL if all do. */
static bool drop_silent_rows(veche_call *call, const veche_ballots *ballots, veche_ballots *kept,
                             int64_t **rows) {
    *kept = *ballots;
    *rows = NULL;
    for (int64_t t = 0; t < ballots->n_voters; t++)
        if (!ballots->voters[t].abstains)
            return true;
    int64_t *found = veche_alloc(call, ballots->n_rows, sizeof *found), count = 0;
    if (!found)
        return false;
    for (int64_t i = 0; i < ballots->n_rows; i++) {
        int64_t t = 0;
        while (t < ballots->n_voters && ballots->voters[t].codes[i] == 0)
            t++;
        if (t < ballots->n_voters)
            found[count++] = i;
    }
    if (count == ballots->n_rows)
        return true;
    *rows = found;
    return veche_select_rows(call, ballots, found, count, kept);
}

static void restore_silent_rows(const int64_t *rows, int64_t count, int64_t n, int64_t *labels) {
    for (int64_t i = n - 1; i >= 0; i--)
        labels[i] = count > 0 && rows[count - 1] == i ? labels[--count] : -1;
}

/* The weight of the voters whose number of clusters lies in a range. */
static double weight_within(const veche_ballots *ballots, int64_t least, int64_t most) {
    double weight = 0;
    for (int64_t t = 0; t < ballots->n_voters; t++)
        if (ballots->voters[t].n_clusters >= least && ballots->voters[t].n_clusters <= most)
            weight += ballots->voters[t].weight;
    return weight;
}

/* The number of clusters of a majority, or 0. Opposed weights cancel, and a majority outlasts them.
 */
static int64_t usual_n_clusters(const veche_ballots *ballots) {
    int64_t k = 0;
    double lead = 0;
    for (int64_t t = 0; t < ballots->n_voters; t++) {
        const veche_voter *voter = &ballots->voters[t];
        lead += voter->n_clusters == k ? voter->weight : -voter->weight;
        k = lead < 0 ? voter->n_clusters : k;
        lead = fabs(lead);
    }
    return weight_within(ballots, k, k) > MAJORITY ? k : 0;
}

/* The voters' mean agreement with a trial's labels. */
static double approval(veche_call *call, const veche_ballots *ballots,
                       veche_consensus_result *trial) {
    double mean = 0;
    const bool assessed = veche_assess(call, ballots, trial);
    for (int64_t t = 0; assessed && t < ballots->n_voters; t++)
        mean += ballots->voters[t].weight * trial->agreement[ballots->voters[t].position];
    return mean;
}

/* Synthesis suits voters that have k clusters, and the bipartite cut those that have many more.
 * For any others it returns VECHE_CONSENSUS_AUTO. */
static veche_consensus_method evident_method(const veche_ballots *ballots, int64_t k) {
    if (weight_within(ballots, 0, k - 1) + weight_within(ballots, k + 1, INT64_MAX) == 0)
        return VECHE_CONSENSUS_SYNTHESIS;
    return weight_within(ballots, 2 * k, INT64_MAX) > MAJORITY ? VECHE_CONSENSUS_BIPARTITE
                                                               : VECHE_CONSENSUS_AUTO;
}

/* Settles the number of clusters and the method, where they are open, by trials on a sample. */
static bool complete_options(veche_call *call, const veche_ballots *ballots,
                             veche_consensus_options *options, int64_t *labels) {
    if (options->n_clusters == 0)
        options->n_clusters = usual_n_clusters(ballots);
    options->n_clusters = veche_min(options->n_clusters, ballots->n_rows);
    if (options->n_clusters && !options->method)
        options->method = evident_method(ballots, options->n_clusters);
    if (options->n_clusters && options->method)
        return true;

    veche_ballots sample;
    veche_consensus_result trial = {
        .labels = labels, .agreement = veche_alloc(call, ballots->n_members, sizeof(double))};
    if (!veche_sample_rows(call, ballots, TRIAL_ROWS + 4 * options->n_clusters, options->seed,
                           &sample) ||
        !veche_accumulate_evidence(call, &sample, options, &trial))
        return false;
    if (options->n_clusters == 0)
        options->n_clusters = trial.n_clusters;
    if (!options->method)
        options->method = evident_method(ballots, options->n_clusters);
    if (options->method)
        return true;

    const int64_t n_by_coassociation = trial.n_clusters;
    const double of_coassociation = approval(call, &sample, &trial);
    int64_t *new_number = veche_alloc(call, options->n_clusters, sizeof *new_number);
    if (!new_number || !veche_synthesize(call, &sample, options, &trial))
        return false;
    trial.n_clusters = veche_renumber(labels, sample.n_rows, options->n_clusters, new_number);
    const bool synthesis_wins = trial.n_clusters >= n_by_coassociation &&
                                approval(call, &sample, &trial) >= of_coassociation;
    options->method = synthesis_wins ? VECHE_CONSENSUS_SYNTHESIS : VECHE_CONSENSUS_COASSOCIATION;
    return call->status == VECHE_OK;
}

/* Distances between soft votes could move a row on which all members agree. */
static bool restore_unanimity(veche_call *call, const veche_ballots *ballots, int64_t k,
                              veche_consensus_result *result) {
    const int64_t n = ballots->n_rows;
    const size_t n_bytes = (size_t)n * sizeof(int64_t);
    int64_t *first = veche_alloc(call, n, sizeof *first),
            *other = veche_alloc(call, n, sizeof *other);
    int64_t *new_number = veche_alloc(call, veche_most_clusters(ballots), sizeof *new_number);
    if (!new_number)
        return false;
    for (int64_t t = 0; t < ballots->n_voters; t++) {
        int64_t *labels = t ? other : first;
        veche_voter_labels(&ballots->voters[t], n, labels);
        if (veche_renumber(labels, n, ballots->voters[t].n_clusters, new_number) != k ||
            memcmp(labels, first, n_bytes) != 0)
            return true;
    }
    if (memcmp(result->labels, first, n_bytes) != 0)
        result->objective = NAN; /* it belonged to other labels */
    memcpy(result->labels, first, n_bytes);
    result->n_clusters = k;
    return true;
}

static bool run_method(veche_call *call, const veche_ballots *ballots,
                       veche_consensus_options options, veche_consensus_result *result) {
    static veche_consensus_fn *const methods[] = {
        [VECHE_CONSENSUS_SYNTHESIS] = veche_synthesize,
        [VECHE_CONSENSUS_KMEANS] = veche_collective_kmeans,
        [VECHE_CONSENSUS_COASSOCIATION] = veche_accumulate_evidence,
        [VECHE_CONSENSUS_BIPARTITE] = veche_cut_bipartite,
    };
    if (options.method != VECHE_CONSENSUS_COASSOCIATION &&
        !complete_options(call, ballots, &options, result->labels))
        return false;
    result->method = options.method;
    if (!methods[result->method](call, ballots, &options, result))
        return false;

    const int64_t k = options.n_clusters ? options.n_clusters : result->n_clusters;
    int64_t *new_number = veche_alloc(call, k, sizeof *new_number);
    if (!new_number)
        return false;
    result->n_clusters = veche_renumber(result->labels, ballots->n_rows, k, new_number);
    return ballots->n_hard == ballots->n_voters || restore_unanimity(call, ballots, k, result);
}

static bool find_consensus(veche_call *call, const veche_committee *committee,
                           veche_consensus_options options, veche_consensus_result *result) {
    veche_ballots ballots, voted;
    int64_t *rows;
    veche_stage(call, 0, 0.2);
    if (!veche_read_ballots(call, committee, &ballots) ||
        !check_options(call, &options, ballots.n_rows) ||
        !veche_check_pointer(call, result, "result") ||
        !veche_check_pointer(call, result->labels, "result.labels"))
        return false;
    result->method = options.method;
    result->n_clusters = result->n_iter = 0;
    result->objective = NAN;
    result->converged = true;

    const int64_t mark = veche_mark(call);
    veche_stage(call, 0.2, 0.5);
    if (!drop_silent_rows(call, &ballots, &voted, &rows) ||
        (voted.n_rows > 0 && !run_method(call, &voted, options, result)))
        return false;
    if (rows)
        restore_silent_rows(rows, voted.n_rows, ballots.n_rows, result->labels);
    veche_release(call, mark);
    veche_stage(call, 0.8, 1);
    return veche_assess(call, &ballots, result);
}

veche_status veche_consensus(veche_context *context, const veche_committee *committee,
                             const veche_consensus_options *options,
                             veche_consensus_result *result) {
    veche_call call = veche_begin(context);
    find_consensus(&call, committee, options ? *options : veche_default_consensus_options(),
                   result);
    return veche_end(&call);
}
