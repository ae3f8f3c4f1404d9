/* Checking a committee and bringing it into canonical form.
 * O(n T) time, two bytes per label, and a copy of each soft member. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "committee/ballots.h"
#include "committee/pass.h"
#include "core/duplicates.h"
#include "core/matrix.h"
#include "core/memory.h"
#include "core/team.h"

enum { MOST_CLUSTERS = UINT16_MAX, ROWS_PER_POLL = 1 << 14 };

/* Beside the heaviest. Lighter ones count as this, so that they still show beside abstentions. */
static const double LEAST_WEIGHT = 1e-12;

static bool check_member(veche_call *call, const veche_member *member, int64_t t) {
    const int size = member->label_size;
    if (!member->labels == !member->memberships)
        return veche_invalid(call, "member %" PRId64 " needs either labels or memberships", t);
    if (member->labels && (size < 0 || size > 8 || (size & (size - 1))))
        return veche_invalid(call, "member %" PRId64 " has the label_size %d", t, size);
    if (member->memberships && (member->n_clusters < 1 || member->n_clusters > MOST_CLUSTERS))
        return veche_invalid(call, "member %" PRId64 " has %" PRId64 " columns; it needs 1 to %d",
                             t, member->n_clusters, MOST_CLUSTERS);
    return true;
}

static bool check_committee(veche_call *call, const veche_committee *committee) {
    if (!veche_check_pointer(call, committee, "committee"))
        return false;
    if (committee->n_members < 1)
        return veche_invalid(call, "members is empty; a consensus needs at least one");
    if (committee->n_rows < 1)
        return veche_invalid(call, "the members have no rows");
    if (!veche_check_pointer(call, committee->members, "members") ||
        !veche_check_length(call, committee->n_members, "members"))
        return false;
    for (int64_t t = 0; t < committee->n_members; t++)
        if (!check_member(call, &committee->members[t], t))
            return false;
    return veche_check_weights(call, committee->weights, committee->n_members, "weights") &&
           veche_fits(call, 2 * (double)committee->n_rows * (double)committee->n_members, NULL);
}

/* Hard members. Labels are first narrowed to codes, a block of rows at a time, which suits members
 * that are the columns of one array. Then each member's codes are renumbered. */

typedef struct {
    const veche_committee *committee;
    veche_voter *voters;
    uint64_t *bits; /* per worker and member: the union of the bits of every label + 1 */
} label_job;

static void narrow_chunk(void *argument, veche_chunk chunk) {
    const label_job *job = argument;
    const veche_pass_kernels *kernels = veche_pass_kernels_float64();
    const int64_t n_members = job->committee->n_members;
    const veche_member *members = job->committee->members;
    const int64_t step = members[0].stride > 1 ? VECHE_STRIDED_ROWS : chunk.end - chunk.begin;
    uint64_t *bits = job->bits + chunk.worker * n_members;
    for (int64_t begin = chunk.begin; begin < chunk.end; begin += step)
        for (int64_t t = 0; t < n_members; t++)
            if (members[t].labels) {
                const uint64_t seen = kernels->narrow(
                    &members[t], begin, veche_min(begin + step, chunk.end), job->voters[t].codes);
                if (seen & ~bits[t]) /* seldom, or the workers would fight over a cache line */
                    bits[t] |= seen;
            }
}

/* Labels that do not fit a code are hashed. */
static bool code_wide_labels(veche_call *call, const veche_member *member, int64_t n,
                             veche_voter *voter) {
    const int64_t mark = veche_mark(call);
    int64_t *labels = veche_alloc(call, n + 1, sizeof *labels);
    if (!labels)
        return false;
    labels[0] = -1; /* so that abstaining is group 0 */
    for (int64_t i = 0; i < n; i++)
        labels[i + 1] = veche_label_at(member->labels, member->label_size,
                                       i * (member->stride ? member->stride : 1));
    veche_duplicates found;
    if (!veche_find_duplicates(call, labels, n + 1, sizeof *labels, &found))
        return false;
    if (found.n_distinct - 1 > MOST_CLUSTERS)
        return veche_invalid(call,
                             "member %" PRId64 " has %" PRId64
                             " clusters, and the most is %d; is it a column of identifiers?",
                             voter->position, found.n_distinct - 1, MOST_CLUSTERS);
    for (int64_t i = 0; i < n; i++)
        voter->codes[i] = (uint16_t)found.group[i + 1];
    veche_release(call, mark);
    return true;
}

/* `new_code` has room for every old code, the greatest of which is at most `bound`. */
static void renumber(veche_voter *voter, int64_t n, uint64_t bound, uint16_t *new_code) {
    memset(new_code, 0, (bound + 1) * sizeof *new_code);
    uint16_t *codes = voter->codes, n_seen = 0;
    bool abstains = false;
    for (int64_t i = 0; i < n; i++) {
        const uint16_t code = codes[i];
        if (new_code[code] == 0) {
            abstains |= code == 0;
            new_code[code] = code ? ++n_seen : 0;
        }
        codes[i] = new_code[code];
    }
    voter->n_clusters = n_seen;
    voter->abstains = abstains;
}

static void renumber_chunk(void *argument, veche_chunk chunk) {
    const label_job *job = argument;
    for (int64_t t = chunk.begin; t < chunk.end; t++)
        if (job->committee->members[t].labels)
            renumber(&job->voters[t], job->committee->n_rows, job->bits[t] & UINT16_MAX,
                     chunk.scratch);
}

static bool read_labels(veche_call *call, const veche_committee *committee, veche_voter *voters) {
    const int64_t n = committee->n_rows, n_members = committee->n_members;
    const int n_workers = veche_thread_count(call);
    label_job job = {committee, voters,
                     veche_alloc_zeroed(call, n_workers * n_members, sizeof(uint64_t))};

    if (!job.bits || !veche_parallel(call, (veche_loop){n, 4096, 0.4 * (double)n_members, 0},
                                     narrow_chunk, &job))
        return false;
    for (int64_t t = 0; t < n_members; t++) {
        for (int worker = 1; worker < n_workers; worker++)
            job.bits[t] |= job.bits[worker * n_members + t];
        if (job.bits[t] > UINT16_MAX) {
            if (!code_wide_labels(call, &committee->members[t], n, &voters[t]))
                return false;
            job.bits[t] = UINT16_MAX;
        }
    }
    veche_loop loop = veche_loop_of(n_members, 0.4 * (double)n);
    loop.scratch_size = (UINT16_MAX + 1) * sizeof(uint16_t);
    return veche_parallel(call, loop, renumber_chunk, &job);
}

/* Soft members. */

typedef struct {
    const double *top;
    int64_t n_rows, stride;
} column;

static bool row_votes(const double *row, int64_t n_columns) {
    double sum = 0;
    for (int64_t c = 0; c < n_columns; c++)
        sum += row[c];
    return sum > 0;
}

/* Falling lexicographic order, which for columns of zeros and ones is first appearance. */
static int compare_columns(const void *left, const void *right) {
    const column *a = left, *b = right;
    for (int64_t at = 0; at < a->n_rows * a->stride; at += a->stride)
        if (a->top[at] != b->top[at])
            return a->top[at] > b->top[at] ? -1 : 1;
    return 0;
}

/* Copies the rows that vote, scaled so that the greatest entry of each is 1. */
static bool copy_votes(veche_call *call, const veche_member *member, int64_t n, int64_t t,
                       double *copy, bool *used) {
    const int64_t k = member->n_clusters;
    for (int64_t i = 0; i < n; i++) {
        const double *row = member->memberships + i * k;
        double greatest = 0;
        for (int64_t c = 0; c < k; c++) {
            if (row[c] < 0 || row[c] == INFINITY)
                return veche_invalid(call,
                                     "member %" PRId64 " has %g at row %" PRId64 ", column %" PRId64
                                     "; a membership must be finite and not negative",
                                     t, row[c], i, c);
            greatest = row[c] > greatest ? row[c] : greatest;
        }
        const bool votes = row_votes(row, k);
        for (int64_t c = 0; c < k; c++) {
            copy[i * k + c] = votes ? row[c] / greatest : 0;
            used[c] |= copy[i * k + c] > 0;
        }
        if (i % ROWS_PER_POLL == 0 && !veche_poll(call, 0))
            return false;
    }
    return true;
}

static bool read_memberships(veche_call *call, const veche_member *member, int64_t n,
                             veche_voter *voter) {
    const int64_t n_columns = member->n_clusters;
    double *shares = veche_make_shares(call, n, n_columns);
    const int64_t mark = veche_mark(call);
    double *copy = veche_alloc(call, veche_product(n, n_columns), sizeof *copy);
    bool *used = veche_alloc_zeroed(call, n_columns, sizeof *used);
    column *columns = veche_alloc(call, n_columns, sizeof *columns);
    if (!columns || !copy_votes(call, member, n, voter->position, copy, used))
        return false;
    int64_t k = 0;
    for (int64_t c = 0; c < n_columns; c++)
        if (used[c])
            columns[k++] = (column){copy + c, n, n_columns};
    qsort(columns, (size_t)k, sizeof *columns, compare_columns);

    bool is_soft = false;
    for (int64_t i = 0; i < n; i++) {
        double *row = shares + i * (k + 1), sum = 0;
        voter->codes[i] = 0;
        for (int64_t code = k; code >= 1; code--) {
            sum += row[code] = columns[code - 1].top[i * n_columns];
            voter->codes[i] = row[code] == 1 ? (uint16_t)code : voter->codes[i];
            is_soft |= sum != row[code] && row[code] > 0;
        }
        voter->abstains |= sum == 0;
        row[0] = sum == 0;
        for (int64_t code = 1; code <= k && sum > 0; code++)
            row[code] /= sum;
    }
    veche_release(call, mark);
    voter->n_clusters = k;
    voter->shares = is_soft ? shares : NULL;
    if (!is_soft)
        veche_free(call, shares);
    return true;
}

/* The order of the members. */

typedef struct {
    veche_voter voter;
    int64_t n_rows;
} sort_item;

static int rank_of(const veche_voter *voter) {
    return voter->weight == 0 ? 2 : voter->shares != NULL;
}

static int compare_voters(const void *left, const void *right) {
    const veche_voter *a = left, *b = right;
    const size_t n = (size_t)((const sort_item *)left)->n_rows;
    if (rank_of(a) != rank_of(b) || a->weight == 0)
        return rank_of(a) - rank_of(b);
    if (a->weight != b->weight)
        return a->weight > b->weight ? -1 : 1;
    if (a->n_clusters != b->n_clusters)
        return a->n_clusters < b->n_clusters ? -1 : 1;
    return a->shares
               ? memcmp(a->shares, b->shares, n * (size_t)(a->n_clusters + 1) * sizeof(double))
               : memcmp(a->codes, b->codes, n * sizeof *a->codes);
}

static bool sort_voters(veche_call *call, const double *weights, veche_ballots *ballots) {
    sort_item *items = veche_alloc(call, ballots->n_members, sizeof *items);
    if (!items)
        return false;
    double heaviest = 0, total = 0;
    for (int64_t t = 0; t < ballots->n_members; t++)
        if (ballots->voters[t].n_clusters > 0)
            heaviest = fmax(heaviest, weights ? weights[t] : 1);
    for (int64_t t = 0; t < ballots->n_members; t++) {
        items[t] = (sort_item){ballots->voters[t], ballots->n_rows};
        if (ballots->voters[t].n_clusters > 0 && heaviest > 0)
            items[t].voter.weight = !weights         ? 1
                                    : weights[t] > 0 ? fmax(weights[t] / heaviest, LEAST_WEIGHT)
                                                     : 0;
    }
    qsort(items, (size_t)ballots->n_members, sizeof *items, compare_voters);
    for (int64_t t = 0; t < ballots->n_members; t++)
        total += items[t].voter.weight;

    for (int64_t t = 0, line = 0; t < ballots->n_members; t++) {
        veche_voter *voter = &ballots->voters[t];
        *voter = items[t].voter;
        voter->first_line = line;
        line += voter->n_clusters + 1;
        if (voter->weight > 0) {
            voter->weight /= total;
            ballots->n_hard += !voter->shares;
            ballots->n_voters++;
            ballots->n_lines = line;
        }
    }
    return true;
}

bool veche_read_ballots(veche_call *call, const veche_committee *committee,
                        veche_ballots *ballots) {
    if (!check_committee(call, committee) ||
        !veche_make_ballots(call, committee->n_members, committee->n_rows, ballots) ||
        !read_labels(call, committee, ballots->voters))
        return false;
    for (int64_t t = 0; t < committee->n_members; t++)
        if (committee->members[t].memberships &&
            !read_memberships(call, &committee->members[t], committee->n_rows, &ballots->voters[t]))
            return false;
    return sort_voters(call, committee->weights, ballots);
}
