#include "hierarchy/tree.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/labels.h"
#include "core/sets.h"
#include "core/sort.h"
#include "veche/hierarchy.h"

enum { MERGES_PER_POLL = 1 << 16, LOOKAHEAD = 16 };

bool veche_sort_merges(veche_call *call, veche_merge *merges, int64_t count) {
    const int64_t mark = veche_mark(call);
    double *heights = veche_alloc(call, count, sizeof *heights);
    int64_t *order = veche_alloc(call, count, sizeof *order);
    veche_merge *unsorted = veche_alloc(call, count, sizeof *unsorted);
    if (!unsorted)
        return false;
    for (int64_t s = 0; s < count; s++) {
        unsorted[s] = merges[s];
        heights[s] = merges[s].height;
    }
    if (!veche_argsort(call, heights, count, order))
        return false;
    for (int64_t s = 0; s < count; s++)
        merges[s] = unsorted[order[s]];
    veche_release(call, mark);
    return true;
}

static int compare_ends(const void *first, const void *second) {
    const veche_merge *x = first, *y = second;
    return x->a != y->a ? (x->a > y->a) - (x->a < y->a) : (x->b > y->b) - (x->b < y->b);
}

bool veche_sort_edges(veche_call *call, veche_merge *edges, int64_t count) {
    if (!veche_sort_merges(call, edges, count))
        return false;
    for (int64_t begin = 0, end; begin < count; begin = end) {
        for (end = begin + 1; end < count && edges[end].height == edges[begin].height;)
            end++;
        if (end - begin > 1)
            qsort(edges + begin, (size_t)(end - begin), sizeof *edges, compare_ends);
    }
    return true;
}

bool veche_write_tree(veche_call *call, const veche_merge *merges, int64_t n, double *linkage) {
    const int64_t mark = veche_mark(call);
    veche_node *nodes = (veche_node *)linkage;
    int64_t *cluster = veche_alloc(call, n, sizeof *cluster); /* of each root */
    veche_sets sets;
    if (!veche_make_sets(call, n, &sets))
        return false;
    for (int64_t i = 0; i < n; i++)
        cluster[i] = i;
    for (int64_t s = 0; s < n - 1; s++) {
        if (!isfinite(merges[s].height))
            return veche_invalid(call, "a height overflows; rescale the input");
        const veche_merge *coming = &merges[veche_min(s + LOOKAHEAD, n - 2)];
        __builtin_prefetch(&sets.parent[coming->a]);
        __builtin_prefetch(&sets.parent[coming->b]);
        __builtin_prefetch(&cluster[coming->a]);
        __builtin_prefetch(&cluster[coming->b]);
        const int64_t a = veche_find_root(sets, merges[s].a);
        const int64_t b = veche_find_root(sets, merges[s].b);
        const int64_t root = veche_join_roots(sets, a, b);
        nodes[s] = (veche_node){
            {(double)veche_min(cluster[a], cluster[b]), (double)veche_max(cluster[a], cluster[b])},
            merges[s].height,
            (double)veche_set_size(sets, root)};
        cluster[root] = n + s;
        if ((s + 1) % MERGES_PER_POLL == 0 && !veche_poll(call, 1))
            return false;
    }
    veche_release(call, mark);
    return true;
}

static bool check_node(veche_call *call, const veche_node *nodes, int64_t n, int64_t s,
                       bool *merged) {
    double size = 0;
    for (int side = 0; side < 2; side++) {
        const double named = nodes[s].child[side];
        if (!(named >= 0 && named < (double)(n + s) && named == floor(named)))
            return veche_invalid(
                call, "row %" PRId64 " of Z merges %g, which is no cluster yet made", s, named);
        const int64_t child = (int64_t)named;
        if (merged[child])
            return veche_invalid(call, "row %" PRId64 " of Z merges %" PRId64 " a second time", s,
                                 child);
        merged[child] = true;
        size += child < n ? 1 : nodes[child - n].size;
    }
    if (!(nodes[s].height >= 0 && isfinite(nodes[s].height)))
        return veche_invalid(
            call, "row %" PRId64 " of Z has the height %g; it must be finite and not negative", s,
            nodes[s].height);
    if (nodes[s].size != size)
        return veche_invalid(call, "row %" PRId64 " of Z has the size %g, but joins %.0f objects",
                             s, nodes[s].size, size);
    return true;
}

bool veche_check_tree(veche_call *call, const double *linkage, int64_t n) {
    if (n < 1)
        return veche_invalid(call, "n is %" PRId64 "; a tree has at least one object", n);
    if (n > 1 && !veche_check_pointer(call, linkage, "Z"))
        return false;
    bool *merged = veche_alloc_zeroed(call, veche_product(n, 2), sizeof *merged);
    for (int64_t s = 0; merged && s < n - 1; s++)
        if (!check_node(call, (const veche_node *)linkage, n, s, merged))
            return false;
    veche_free(call, merged);
    return call->status == VECHE_OK;
}

/* Keeps each of the first n_merges that is no higher than `height` and joins two kept clusters. */
static bool cut(veche_call *call, const double *linkage, int64_t n, int64_t n_merges, double height,
                int64_t *labels) {
    const int64_t mark = veche_mark(call), n_nodes = n + n_merges;
    const veche_node *nodes = (const veche_node *)linkage;
    int64_t *top = veche_alloc(call, n_nodes, sizeof *top); /* the highest kept ancestor, or -1 */
    int64_t *numbers = veche_alloc(call, n_nodes, sizeof *numbers);
    if (!numbers)
        return false;
    for (int64_t i = 0; i < n; i++)
        top[i] = i;
    for (int64_t s = 0; s < n_merges; s++) {
        const double *child = nodes[s].child;
        const bool whole = top[(int64_t)child[0]] >= 0 && top[(int64_t)child[1]] >= 0;
        top[n + s] = whole && nodes[s].height <= height ? n + s : -1;
    }
    for (int64_t s = n_merges - 1; s >= 0; s--)
        if (top[n + s] >= 0)
            top[(int64_t)nodes[s].child[0]] = top[(int64_t)nodes[s].child[1]] = top[n + s];
    memcpy(labels, top, (size_t)n * sizeof *labels);
    veche_renumber(labels, n, n_nodes, numbers);
    veche_release(call, mark);
    return true;
}

bool veche_cut_tree(veche_call *call, const double *linkage, int64_t n, int64_t n_clusters,
                    int64_t *labels) {
    return cut(call, linkage, n, n - n_clusters, INFINITY, labels);
}

veche_status veche_check_linkage(veche_context *context, const double *linkage, int64_t n) {
    veche_call call = veche_begin(context);
    veche_check_tree(&call, linkage, n);
    return veche_end(&call);
}

veche_status veche_cut(veche_context *context, const double *linkage, int64_t n, int64_t n_clusters,
                       int64_t *labels) {
    veche_call call = veche_begin(context);
    if (veche_check_tree(&call, linkage, n) && veche_check_n_clusters(&call, n_clusters, n) &&
        veche_check_pointer(&call, labels, "labels"))
        veche_cut_tree(&call, linkage, n, n_clusters, labels);
    return veche_end(&call);
}

veche_status veche_cut_at_height(veche_context *context, const double *linkage, int64_t n,
                                 double height, int64_t *labels) {
    veche_call call = veche_begin(context);
    if (isnan(height))
        veche_record(&call, VECHE_INVALID_INPUT, "height is NaN; it must be a number");
    else if (veche_check_tree(&call, linkage, n) && veche_check_pointer(&call, labels, "labels"))
        cut(&call, linkage, n, n - 1, height, labels);
    return veche_end(&call);
}
