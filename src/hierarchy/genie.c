/* Genie (Gagolewski, Bartoszuk and Cena, 2016): the edges of the minimum spanning tree in another
 * order. Beyond the tree it takes O(n log n) time and linear memory.
 */
#include "core/sets.h"
#include "hierarchy/linkage.h"
#include "hierarchy/tree.h"

enum { MERGES_PER_POLL = 1 << 12 };

/* The cluster sizes. The sum of |x - y| over their pairs, which the Gini index needs, is that of
 * x + y - 2 min(x, y); and the minima add up to the pairs of clusters that reach each size. */
typedef struct {
    int64_t n, n_clusters, smallest, sum_of_minima;
    int64_t *reaching; /* per size, the clusters that are at least so large */
} census;

static double gini_index(const census *sizes) {
    const int64_t sum_of_both = (sizes->n_clusters - 1) * sizes->n;
    return (double)(sum_of_both - 2 * sizes->sum_of_minima) / (double)sum_of_both;
}

/* Takes time in proportion to the smaller cluster. */
static void count_merge(census *sizes, int64_t smaller, int64_t larger) {
    int64_t *reaching = sizes->reaching, change = 0;
    for (int64_t size = 1; size <= smaller; size++)
        change += reaching[larger + size]++ - --reaching[size];
    sizes->sum_of_minima += change;
    sizes->n_clusters--;
    while (reaching[sizes->smallest + 1] == sizes->n_clusters)
        sizes->smallest++;
}

static int64_t size_at(veche_sets sets, int64_t object) {
    return veche_set_size(sets, veche_find_root(sets, object));
}

static bool reorder(veche_call *call, const veche_merge *edges, int64_t n, double threshold,
                    veche_merge *merges) {
    census sizes = {n, n, 1, veche_pair_count(n), veche_alloc_zeroed(call, n + 2, sizeof(int64_t))};
    int64_t *next = veche_alloc(call, n, sizeof *next); /* the list of unused edges */
    veche_sets sets;
    if (!veche_make_sets(call, n, &sets))
        return false;
    sizes.reaching[1] = n;
    for (int64_t e = 0; e < n - 1; e++)
        next[e] = e + 1;

    /* Sizes only grow, so an edge that touches no smallest cluster will not until the smallest size
     * changes, and the search for one goes on from the link where it stopped. */
    int64_t shortest = 0, *search = &shortest;
    for (int64_t s = 0; s < n - 1; s++) {
        const int64_t smallest = sizes.smallest;
        int64_t *link = &shortest;
        if (gini_index(&sizes) > threshold) {
            while (size_at(sets, edges[*search].a) != smallest &&
                   size_at(sets, edges[*search].b) != smallest)
                search = &next[*search];
            link = search;
        }
        const int64_t taken = *link;
        *link = next[taken];
        merges[s] = edges[taken];

        const int64_t a = veche_find_root(sets, merges[s].a), size_a = veche_set_size(sets, a);
        const int64_t b = veche_find_root(sets, merges[s].b), size_b = veche_set_size(sets, b);
        veche_join_roots(sets, a, b);
        count_merge(&sizes, veche_min(size_a, size_b), veche_max(size_a, size_b));
        if (sizes.smallest != smallest || search == &next[taken])
            search = &shortest;
        if ((s + 1) % MERGES_PER_POLL == 0 && !veche_poll(call, 1))
            return false;
    }
    return true;
}

veche_status veche_genie(veche_context *context, const veche_objects *objects,
                         double gini_threshold, double *linkage) {
    veche_call call = veche_begin(context);
    const veche_linkage_options single = veche_default_linkage_options(VECHE_LINKAGE_SINGLE);
    veche_source source;
    veche_stage(&call, 0, 0);
    if (!(gini_threshold >= 0 && gini_threshold <= 1))
        veche_record(&call, VECHE_INVALID_INPUT, "gini_threshold is %g; it must be from 0 to 1",
                     gini_threshold);
    else if (veche_open_source(&call, objects, &source) && source.n > 1 &&
             veche_check_pointer(&call, linkage, "linkage")) {
        veche_merge *edges = veche_alloc(&call, source.n - 1, sizeof *edges);
        veche_merge *merges = veche_alloc(&call, source.n - 1, sizeof *merges);
        if (merges && veche_find_merges(&call, &source, &single, edges) &&
            reorder(&call, edges, source.n, gini_threshold, merges))
            veche_write_tree(&call, merges, source.n, linkage);
    }
    return veche_end(&call);
}
