/* The public entry: checks, the choice of a method and of k, and the rows that have no vote. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "committee/methods.h"
#include "core/labels.h"
#include "core/memory.h"

veche_consensus_options veche_consensus_defaults(void) {
    return (veche_consensus_options){.max_iter = 300};
}

static bool check_options(veche_call *call, const veche_consensus_options *options, int64_t n) {
    if ((unsigned)options->method > VECHE_CONSENSUS_KMEANS ||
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

static double weight_with_count(const veche_ballots *ballots, int64_t least, int64_t most) {
    double weight = 0;
    for (int64_t t = 0; t < ballots->n_voters; t++)
        if (ballots->voters[t].n_clusters >= least && ballots->voters[t].n_clusters <= most)
            weight += ballots->voters[t].weight;
    return weight;
}

static bool choose_n_clusters(veche_call *call, const veche_ballots *ballots,
                              veche_consensus_options *options, int64_t *labels) {
    (void)call, (void)labels;
    options->n_clusters = veche_min(ballots->voters[0].n_clusters, ballots->n_rows);
    return true;
}

static veche_consensus_method choose_method(const veche_ballots *ballots, int64_t k) {
    return weight_with_count(ballots, k, k) > 0.999 ? VECHE_CONSENSUS_SYNTHESIS
                                                    : VECHE_CONSENSUS_KMEANS;
}

static bool is_unanimous(const veche_ballots *ballots) {
    const veche_voter *voters = ballots->voters;
    for (int64_t t = 1; t < ballots->n_voters; t++)
        if (memcmp(voters[t].codes, voters[0].codes, (size_t)ballots->n_rows * sizeof(uint16_t)) !=
            0)
            return false;
    return true;
}

static bool run_method(veche_call *call, const veche_ballots *ballots,
                       veche_consensus_options options, veche_consensus_result *result) {
    static veche_method *const methods[] = {
        [VECHE_CONSENSUS_SYNTHESIS] = veche_synthesize,
        [VECHE_CONSENSUS_KMEANS] = veche_collective_kmeans,
    };
    const int64_t n = ballots->n_rows;
    options.n_clusters = veche_min(options.n_clusters, n);
    if (options.n_clusters == 0 && !choose_n_clusters(call, ballots, &options, result->labels))
        return false;
    result->method = options.method ? options.method : choose_method(ballots, options.n_clusters);
    if (!methods[result->method](call, ballots, &options, result))
        return false;

    /* Distances between soft votes could move a row on which all members agree. */
    if (ballots->n_hard < ballots->n_voters && result->method != VECHE_CONSENSUS_SYNTHESIS &&
        ballots->voters[0].n_clusters == options.n_clusters && is_unanimous(ballots)) {
        veche_voter_labels(&ballots->voters[0], n, result->labels);
        result->objective = NAN;
    }
    int64_t *new_number = veche_alloc(call, options.n_clusters, sizeof *new_number);
    if (new_number)
        result->n_clusters = veche_renumber(result->labels, n, options.n_clusters, new_number);
    return new_number != NULL;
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
    find_consensus(&call, committee, options ? *options : veche_consensus_defaults(), result);
    return veche_end(&call);
}
