/* Ward's linkage (1963) by rounds of reciprocal nearest neighbors, as in ParChain (Yu et al.,
 * 2021).
 *
 * Under Ward's rule a merged cluster is never cheaper to join than the cheaper of its parts. So all
 * pairs that choose each other can merge at once, and a partner stays right until it merges. Time
 * is about O(n log n) in few columns and O(n^2 d) at worst; memory is O(n d).
 */
#include <math.h>

#include "core/memory.h"
#include "core/sort.h"
#include "hierarchy/center_set.h"
#include "hierarchy/centers.h"

/* A round that merges less than one cluster in this many has not repaid its pass over them all. */
enum { POOREST_YIELD = 64, SAMPLE = 256, SLOTS_PER_POLL = 1 << 12 };

/* In many columns, the outlying clusters choose the same few central ones, and lose them round
 * after round. Their last cost is still a lower bound, so they wait until it is in the lowest
 * third. */
static double search_ceiling(const veche_centers *set) {
    if (set->tree.d <= VECHE_KD_FEW_COLUMNS)
        return INFINITY;
    const double *first_column = set->tree.columns;
    double sample[SAMPLE];
    int64_t count = 0;
    for (int64_t slot = 0; slot < set->tree.n; slot += veche_ceil_div(set->tree.n, SAMPLE)) {
        sample[count] = set->clusters[slot].cost;
        count += !isnan(first_column[slot]);
    }
    return count > SAMPLE / 4 ? veche_select(sample, count, count / 3) : INFINITY;
}

/* A pair may merge if neither has anything cheaper, even if a tie has given one another partner. */
static bool merge_reciprocal(veche_call *call, veche_centers *set) {
    const double *first_column = set->tree.columns;
    for (int64_t slot = 0; slot < set->tree.n; slot++) {
        const veche_cluster *cluster = &set->clusters[slot];
        if (!isnan(first_column[slot]) && veche_is_unmerged(set, cluster->partner) &&
            cluster->cost <= veche_cluster_named(set, cluster->partner)->cost)
            veche_merge_with_partner(set, set->tree.rows[slot]);
        if (slot % SLOTS_PER_POLL == 0 && !veche_poll(call, 0))
            return false;
    }
    return true;
}

/* Merges half of the clusters by following partners until two choose each other (Murtagh, 1983),
 * which takes at most three searches a merge on any input. */
static bool follow_chains(veche_call *call, veche_centers *set, int32_t *chain) {
    const int64_t goal = (set->n_clusters + 1) / 2;
    int64_t length = 0;
    for (int32_t start = 0; set->n_clusters > goal;) {
        /* Only rounding can bring a cluster into the chain twice, and leave a merged one in it. */
        if (length == 0 || !veche_is_unmerged(set, chain[length - 1]) ||
            (length > 1 && !veche_is_unmerged(set, chain[length - 2]))) {
            while (!veche_is_unmerged(set, start))
                start++;
            chain[0] = start;
            length = 1;
        }
        if (!veche_renew_partner(call, set, chain[length - 1]))
            return false;
        const veche_cluster *last = veche_cluster_named(set, chain[length - 1]);
        if (length == 1 || last->cost < veche_cluster_named(set, chain[length - 2])->cost) {
            chain[length++] = last->partner;
        } else {
            length -= 2;
            veche_merge_with_partner(set, chain[length]);
        }
        if (!veche_tidy_centers(call, set))
            return false;
    }
    return true;
}

bool veche_ward_merges(veche_call *call, const veche_matrix *x, const double *weights,
                       veche_merge *merges) {
    const int64_t mark = veche_mark(call);
    int32_t *chain = veche_alloc(call, 2 * x->rows, sizeof *chain);
    veche_centers set;
    if (!chain || !veche_make_centers(call, x, weights, VECHE_CENTERS_WARD, merges, &set))
        return false;
    while (set.n_clusters > 1) {
        const int64_t before = set.n_clusters;
        if (!veche_renew_partners(call, &set, search_ceiling(&set)) ||
            !merge_reciprocal(call, &set))
            return false;
        const bool poor = (before - set.n_clusters) * POOREST_YIELD < before;
        if (!veche_tidy_centers(call, &set) || (poor && !follow_chains(call, &set, chain)))
            return false;
    }
    veche_release(call, mark);
    return true;
}
