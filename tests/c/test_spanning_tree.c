#include "check.h"

#include "core/sets.h"
#include "core/sort.h"
#include "hierarchy/spanning_tree.h"

/* The tree must be the very one that Kruskal's algorithm takes from the pairs in stable order. */
static void test_against_kruskal(int64_t n, int64_t d, veche_metric_kind kind, bool tied) {
    double *rows = make_groups(n, d, 5);
    for (int64_t i = 0; tied && i < n * d; i++)
        rows[i] = floor(rows[i] * 4);
    const veche_matrix x = {rows, n, d, VECHE_FLOAT64};
    const veche_metric metric = veche_default_metric(kind);
    const int64_t n_pairs = veche_pair_count(n);
    veche_call call = veche_begin(NULL);
    veche_merge *edges = veche_alloc(&call, n, sizeof *edges);
    double *distances = veche_alloc(&call, n_pairs, sizeof *distances);
    int64_t *order = veche_alloc(&call, n_pairs, sizeof *order);
    veche_merge *taken = veche_alloc_zeroed(&call, n_pairs, sizeof *taken);
    veche_space space;
    veche_sets sets;
    CHECK(veche_make_sets(&call, n, &sets));
    CHECK(veche_make_space(&call, (veche_space_request){&x, "X", .metric = &metric}, &space));
    CHECK(veche_spanning_tree(&call, &space, edges));
    CHECK_OK(veche_pdist(NULL, &x, &metric, distances));
    CHECK(veche_argsort(&call, distances, n_pairs, order));

    for (int64_t i = 0; i < n - 1; i++)
        taken[veche_condensed_row(n, edges[i].a) + edges[i].b] = edges[i];
    int64_t n_joined = 0;
    for (int64_t i = 0; i < n_pairs; i++) {
        int64_t a = 0;
        while (veche_condensed_row(n, a) + n <= order[i])
            a++;
        const int64_t b = order[i] - veche_condensed_row(n, a);
        if (veche_find_root(sets, a) == veche_find_root(sets, b))
            continue;
        veche_join_roots(sets, veche_find_root(sets, a), veche_find_root(sets, b));
        CHECK(taken[order[i]].b == b && taken[order[i]].height == distances[order[i]]);
        n_joined++;
    }
    CHECK(n_joined == n - 1);
    CHECK_OK(veche_end(&call));
    free(rows);
}

int main(void) {
    const int64_t sizes[] = {1, 2, 3, 40, 500}, widths[] = {1, 2, 5, 20};
    const veche_metric_kind kinds[] = {VECHE_EUCLIDEAN, VECHE_CHEBYSHEV, VECHE_HAMMING};
    for (int size = 0; size < 5; size++)
        for (int width = 0; width < 4; width++)
            for (int kind = 0; kind < 3; kind++) {
                test_against_kruskal(sizes[size], widths[width], kinds[kind], false);
                test_against_kruskal(sizes[size], widths[width], kinds[kind], true);
            }
    return 0;
}
