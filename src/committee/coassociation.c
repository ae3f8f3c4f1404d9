/* Evidence accumulation (Fred and Jain, 2005): average linkage, where two rows are as far apart as
 * the share of the voters that saw both and put them in different clusters.
 *
 * The leaves are groups of rows that vote alike, which changes no merge. If there are too many,
 * rows that vote nearly alike are grouped, and stand together by their mean votes. For g groups
 * that takes O(n T g) time and O(n + g^2) memory.
 */
#include <math.h>
#include <string.h>

#include "committee/methods.h"
#include "committee/pass.h"
#include "core/duplicates.h"
#include "core/labels.h"
#include "core/memory.h"
#include "core/random.h"
#include "hierarchy/tree.h"

enum { MOST_EXACT_GROUPS = 2048, NEAR_GROUPS = 400, PANEL = 56 };

/* The weight of a pair that no voter saw. Any pair that was seen outweighs it entirely. */
static const double UNSEEN = 1e-100;

typedef struct {
    veche_ballots ballots; /* a row per group */
    int64_t *of_row;
    int64_t *first_row;
    double *sizes;
} groups;

static void keep_fingerprints(const void *job, const veche_row_block *block) {
    double *const *fingerprints = job;
    for (int64_t i = 0; i < block->count; i++)
        memcpy(*fingerprints + 2 * (block->begin + i), block->scores + i * block->width,
               2 * sizeof(double));
}

/* Two random projections tell unequal votes apart, but for a chance of about 2^-90 a pair. */
static bool find_equal_votes(veche_call *call, const veche_ballots *ballots,
                             veche_duplicates *found) {
    const int64_t width = veche_table_width(2);
    double *table = veche_make_table(call, ballots, width);
    double *fingerprints = veche_alloc(call, ballots->n_rows, 2 * sizeof *fingerprints);
    veche_random random = veche_random_stream(0, 0);
    for (int64_t at = 0; fingerprints && at < ballots->n_lines * width; at++)
        table[at] = veche_random_uniform(&random) - 0.5;
    const bool done =
        veche_run_pass(call, ballots, (veche_pass){width, .table = table}, keep_fingerprints,
                       &fingerprints) &&
        veche_find_duplicates(call, fingerprints, ballots->n_rows, 2 * sizeof(double), found);
    veche_free(call, fingerprints);
    return done;
}

static bool count_groups(veche_call *call, int64_t n, int64_t n_groups, groups *g) {
    g->sizes = veche_alloc_zeroed(call, n_groups, sizeof *g->sizes);
    for (int64_t i = n - 1; g->sizes && i >= 0; i--) {
        g->sizes[g->of_row[i]]++;
        g->first_row[g->of_row[i]] = i;
    }
    return g->sizes != NULL;
}

/* Makes every voter soft, with each group's mean votes as its shares. */
static bool average_votes(veche_call *call, const veche_ballots *ballots, int64_t n_groups,
                          groups *g) {
    const int64_t width = veche_table_width(n_groups);
    double *counts = veche_make_table(call, ballots, width);
    if (!counts || !veche_count_votes(call, ballots, g->of_row, width, counts) ||
        !veche_select_rows(call, ballots, g->first_row, n_groups, &g->ballots))
        return false;
    g->ballots.n_hard = 0;
    for (int64_t t = 0; t < ballots->n_voters; t++) {
        veche_voter *voter = &g->ballots.voters[t];
        const int64_t n_codes = voter->n_clusters + 1;
        voter->shares = veche_make_shares(call, n_groups, voter->n_clusters);
        if (!voter->shares)
            return false;
        for (int64_t code = 0; code < n_codes; code++)
            for (int64_t i = 0; i < n_groups; i++)
                voter->shares[i * n_codes + code] =
                    counts[(voter->first_line + code) * width + i] / g->sizes[i];
    }
    return true;
}

static bool form_groups(veche_call *call, const veche_ballots *ballots,
                        const veche_consensus_options *options, groups *g) {
    const int64_t n = ballots->n_rows, n_near = NEAR_GROUPS + 2 * options->n_clusters;
    veche_duplicates equal;
    if (!find_equal_votes(call, ballots, &equal))
        return false;
    *g = (groups){.of_row = equal.group, .first_row = equal.first};
    if (equal.n_distinct <= veche_max(MOST_EXACT_GROUPS, n_near))
        return count_groups(call, n, equal.n_distinct, g) &&
               veche_select_rows(call, ballots, equal.first, equal.n_distinct, &g->ballots);

    int64_t *new_number = veche_alloc(call, n_near, sizeof *new_number);
    if (!new_number || !veche_group_alike(call, ballots, n_near, options->seed, g->of_row))
        return false;
    const int64_t n_groups = veche_renumber(g->of_row, n, n_near, new_number);
    return count_groups(call, n, n_groups, g) && average_votes(call, ballots, n_groups, g);
}

/* Square matrices over the groups. */
typedef struct {
    int64_t n, stride;
    double *distance;
    double *weight; /* the pairs of rows behind each distance */
} evidence;

typedef struct {
    double *corner;
    int64_t stride, n_columns;
} panel;

static void store_panel(const void *job, const veche_row_block *block) {
    const panel *to = job;
    for (int64_t i = 0; i < block->count; i++)
        memcpy(to->corner + (block->begin + i) * to->stride, block->scores + i * block->width,
               (size_t)to->n_columns * sizeof(double));
}

/* For each pair of groups, the weight of the voters that saw both, or else that parted them. */
static bool compare_groups(veche_call *call, const veche_ballots *ballots, bool parted,
                           int64_t stride, double *matrix) {
    double *table = veche_make_table(call, ballots, PANEL);
    for (int64_t first = 0; table && first < ballots->n_rows; first += PANEL) {
        const panel to = {matrix + first, stride, veche_min(PANEL, ballots->n_rows - first)};
        for (int64_t t = 0; t < ballots->n_voters; t++) {
            const veche_voter *voter = &ballots->voters[t];
            for (int64_t c = 0; c < to.n_columns; c++) {
                const double seen = 1 - veche_share(voter, first + c, 0);
                for (int64_t code = 1; code <= voter->n_clusters; code++)
                    table[(voter->first_line + code) * PANEL + c] =
                        voter->weight * (seen - (parted ? veche_share(voter, first + c, code) : 0));
            }
        }
        if (!veche_run_pass(call, ballots, (veche_pass){PANEL, .table = table}, store_panel, &to))
            return false;
    }
    veche_free(call, table);
    return table != NULL;
}

static bool gather_evidence(veche_call *call, const groups *g, evidence *e) {
    const int64_t n = g->ballots.n_rows, stride = veche_table_width(n);
    veche_fits(call, 16 * (double)n * (double)stride, "ask for fewer clusters");
    double *distance = veche_alloc(call, n * stride, sizeof *distance);
    double *weight = veche_alloc(call, n * stride, sizeof *weight);
    if (!weight || !compare_groups(call, &g->ballots, true, stride, distance) ||
        !compare_groups(call, &g->ballots, false, stride, weight))
        return false;
    double sum = 0, total = 0;
    for (int64_t i = 0; i < n; i++)
        for (int64_t j = 0, at = i * stride; j < n; j++, at++) {
            const bool seen = weight[at] > 0;
            const double share = seen && distance[at] > 0 ? distance[at] / weight[at] : 0;
            distance[at] = share < 1 ? share : 1;
            weight[at] = seen ? g->sizes[i] * g->sizes[j] : UNSEEN;
            sum += weight[at] * distance[at];
            total += weight[at];
        }
    /* Clusters with no evidence at all between them lie at the mean distance. Rounding may differ
     * across the diagonal, and the chain below needs symmetry. */
    for (int64_t i = 0; i < n && veche_poll(call, 0); i++) {
        for (int64_t j = 0; j < i; j++) {
            const int64_t at = i * stride + j, mirror = j * stride + i;
            distance[mirror] = distance[at] = weight[at] == UNSEEN ? sum / total : distance[at];
        }
        distance[i * stride + i] = INFINITY;
    }
    *e = (evidence){n, stride, distance, weight};
    return call->status == VECHE_OK;
}

/* Merges cluster b into a. `active` lists the clusters that then remain. */
static void pool_evidence(const evidence *e, int64_t a, int64_t b, const int64_t *active,
                          int64_t n_active) {
    for (int64_t s = 0; s < n_active; s++) {
        const int64_t at = a * e->stride + active[s], other = b * e->stride + active[s];
        const int64_t mirror = active[s] * e->stride + a;
        if (active[s] == a)
            continue;
        const double weight = e->weight[at] + e->weight[other];
        const bool a_nearer = e->distance[at] <= e->distance[other];
        const int64_t near = a_nearer ? at : other, far = a_nearer ? other : at;
        /* In this form, rounding cannot bring the mean below both its terms. */
        const double excess = (e->distance[far] - e->distance[near]) * (e->weight[far] / weight);
        e->distance[mirror] = e->distance[at] = e->distance[near] + excess;
        e->weight[mirror] = e->weight[at] = weight;
    }
}

/* Average linkage by the nearest-neighbor chain. It averages over the pairs that were seen, which
 * takes a weight for each pair and so is no Lance-Williams formula. */
static bool link_groups(veche_call *call, const evidence *e, veche_merge *merges) {
    int64_t *active = veche_alloc(call, e->n, sizeof *active);
    int64_t *chain = veche_alloc(call, e->n, sizeof *chain), length = 0;
    for (int64_t i = 0; chain && i < e->n; i++)
        active[i] = i;
    for (int64_t n_active = e->n; n_active > 1 && veche_poll(call, 0);) {
        if (length == 0)
            chain[length++] = active[0];
        const int64_t last = chain[length - 1], previous = chain[veche_max(length - 2, 0)];
        const double *distance = e->distance + last * e->stride;
        int64_t nearest = previous;
        double least = distance[nearest];
        for (int64_t s = 0; s < n_active; s++)
            if (distance[active[s]] < least)
                least = distance[nearest = active[s]];
        if (nearest != previous) {
            chain[length++] = nearest;
            continue;
        }
        const int64_t a = veche_min(last, nearest), b = veche_max(last, nearest);
        *merges++ = (veche_merge){a, b, least};
        length -= 2;
        n_active--;
        for (int64_t s = 0; s < n_active; s++)
            active[s] = active[s + (active[s] >= b)];
        pool_evidence(e, a, b, active, n_active);
    }
    return call->status == VECHE_OK;
}

/* The number of clusters, from 2 to the most that a voter has, over which the co-association falls
 * most. Finer voters hold a large cluster together only weakly, so below every voter's number the
 * fall may also be taken on the fourth root, which stretches the weak end of the scale. */
static int64_t longest_lived(const veche_ballots *ballots, const veche_merge *merges,
                             int64_t n_groups) {
    const int64_t most = veche_min(n_groups, veche_most_clusters(ballots));
    int64_t fewest = most, best = 1;
    for (int64_t t = 0; t < ballots->n_voters; t++)
        fewest = veche_min(fewest, ballots->voters[t].n_clusters);
    double longest = 0;
    for (int64_t k = 2; k <= most; k++) {
        const double within = k < n_groups ? 1 - merges[n_groups - k - 1].height : 1;
        const double between = 1 - merges[n_groups - k].height;
        const double stretched = k < fewest ? pow(within, 0.25) - pow(between, 0.25) : 0;
        const double fall = fmax(within - between, stretched);
        if (fall > longest) {
            longest = fall;
            best = k;
        }
    }
    return best;
}

bool veche_accumulate_evidence(veche_call *call, const veche_ballots *ballots,
                               const veche_consensus_options *options,
                               veche_consensus_result *result) {
    const int64_t n = ballots->n_rows, mark = veche_mark(call);
    groups g;
    evidence e;
    if (!form_groups(call, ballots, options, &g) || !gather_evidence(call, &g, &e))
        return false;

    /* Rows join their groups at the height 0, and then the groups merge. */
    veche_merge *merges = veche_alloc(call, n, sizeof *merges);
    double *linkage = result->linkage ? result->linkage : veche_alloc(call, n, sizeof(veche_node));
    if (!merges || !linkage)
        return false;
    veche_merge *upper = merges;
    for (int64_t i = 0; i < n; i++)
        if (g.first_row[g.of_row[i]] != i)
            *upper++ = (veche_merge){g.first_row[g.of_row[i]], i, 0};
    if (!link_groups(call, &e, upper) || !veche_sort_merges(call, upper, e.n - 1))
        return false;
    for (veche_merge *merge = upper; merge < upper + e.n - 1; merge++)
        *merge = (veche_merge){g.first_row[merge->a], g.first_row[merge->b], merge->height};

    result->n_clusters = options->n_clusters ? veche_min(options->n_clusters, e.n)
                                             : longest_lived(ballots, upper, e.n);
    const bool done = veche_write_tree(call, merges, n, linkage) &&
                      veche_cut_tree(call, linkage, n, result->n_clusters, result->labels);
    veche_release(call, mark);
    return done;
}
