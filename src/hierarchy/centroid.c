/* Centroid and median linkage, by a heap of lower bounds (after Mullner, 2011).
 *
 * A merge can bring clusters closer here, so only the closest pair of all may merge. Each pair is
 * the charge of its newer cluster, whose targets can then only disappear: once its partner has
 * merged, its cost is still a lower bound, and it searches again only if that comes to the top.
 * A search counts newer clusters double. Ignoring them would let it range far, and counting them
 * plainly would tie many rows to one growing cluster, to search again whenever that moves.
 * Time is about O(n log n) in few columns and O(n^2 d) in many; memory is O(n d).
 */
#include <math.h>

#include "core/memory.h"
#include "hierarchy/center_set.h"
#include "hierarchy/centers.h"

/* Once enough stale bounds have come to the top to repay a pass over the heap, all those within
 * REACH of it search together. In few columns a search is too short for that to gain. */
enum { FEWEST_STALE = 5, ENTRIES_PER_STALE = 100 };
static const double REACH = 1.05;

typedef struct {
    double cost;
    int32_t name;
} entry;

static bool precedes(entry a, entry b) {
    return (a.cost < b.cost) | ((a.cost == b.cost) & (a.name < b.name));
}

/* Puts an entry in place of heap[at], or below it. */
static void sink(entry *heap, int64_t size, int64_t at, entry moved) {
    for (int64_t child = 2 * at + 1; child < size; at = child, child = 2 * at + 1) {
        child += child + 1 < size && precedes(heap[child + 1], heap[child]);
        if (!precedes(heap[child], moved))
            break;
        heap[at] = heap[child];
    }
    heap[at] = moved;
}

/* A batch fills the lanes and the threads, as a single search cannot. */
static bool renew_lowest(veche_call *call, veche_centers *set, entry *heap, int64_t size) {
    if (!veche_renew_partners(call, set, REACH * heap[0].cost))
        return false;
    for (int64_t at = size - 1; at >= 0; at--) {
        const int32_t name = heap[at].name;
        if (veche_is_unmerged(set, name))
            heap[at].cost = veche_cluster_named(set, name)->cost;
        sink(heap, size, at, heap[at]);
    }
    return true;
}

static bool merge_closest_pairs(veche_call *call, const veche_matrix *x, const double *weights,
                                veche_center_rule rule, veche_merge *merges) {
    const int64_t mark = veche_mark(call);
    int64_t size = x->rows;
    entry *heap = veche_alloc(call, size, sizeof *heap);
    veche_centers set;
    if (!heap || !veche_make_centers(call, x, weights, rule, merges, &set) ||
        !veche_renew_partners(call, &set, INFINITY))
        return false;
    for (int64_t slot = size - 1; slot >= 0; slot--)
        sink(heap, size, slot, (entry){set.clusters[slot].cost, set.tree.rows[slot]});

    for (int64_t n_stale = 0; set.n_clusters > 1;) {
        if (x->cols > VECHE_KD_FEW_COLUMNS && n_stale > FEWEST_STALE + size / ENTRIES_PER_STALE) {
            if (!renew_lowest(call, &set, heap, size))
                return false;
            n_stale = 0;
        }
        int32_t name = heap[0].name;
        if (!veche_is_unmerged(&set, name)) {
            size--;
            sink(heap, size, 0, heap[size]);
            continue;
        }
        if (veche_is_unmerged(&set, veche_cluster_named(&set, name)->partner))
            name = veche_merge_with_partner(&set, name);
        else
            n_stale++;
        if (!veche_tidy_centers(call, &set) || !veche_renew_partner(call, &set, name))
            return false;
        sink(heap, size, 0, (entry){veche_cluster_named(&set, name)->cost, name});
    }
    veche_release(call, mark);
    return true;
}

bool veche_centroid_merges(veche_call *call, const veche_matrix *x, const double *weights,
                           veche_merge *merges) {
    return merge_closest_pairs(call, x, weights, VECHE_CENTERS_CENTROID, merges);
}

bool veche_median_merges(veche_call *call, const veche_matrix *x, veche_merge *merges) {
    return merge_closest_pairs(call, x, NULL, VECHE_CENTERS_MEDIAN, merges);
}
