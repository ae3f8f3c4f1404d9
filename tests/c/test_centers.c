#include "check.h"

/* The routes that keep centers in a tree, against those that start from a matrix. */
static void test_against_matrix(const double *rows, int64_t n, int64_t d) {
    const veche_matrix x = {rows, n, d, VECHE_FLOAT64};
    double *distances = calloc((size_t)(n * n), sizeof *distances);
    double *trees = calloc((size_t)(8 * n), sizeof *trees);
    CHECK(distances && trees);
    CHECK_OK(veche_pdist(NULL, &x, NULL, distances));
    const veche_objects by_rows = {.values = x};
    const veche_objects by_matrix = {{distances, 1, n * (n - 1) / 2, VECHE_FLOAT64},
                                     .form = VECHE_OBJECT_CONDENSED};
    for (int method = VECHE_LINKAGE_CENTROID; method <= VECHE_LINKAGE_WARD; method++) {
        const veche_linkage_options options = veche_default_linkage_options(method);
        CHECK_OK(veche_linkage(NULL, &by_rows, &options, trees));
        CHECK_OK(veche_linkage(NULL, &by_matrix, &options, trees + 4 * n));
        for (int64_t i = 0; i < 4 * (n - 1); i++)
            CHECK_NEAR(trees[i], trees[4 * n + i], 1e-9 * trees[i]);
    }
    free(distances);
    free(trees);
}

int main(void) {
    const int64_t n = 1501, widths[] = {2, 5, 70};
    for (int width = 0; width < 3; width++) {
        double *rows = make_groups(n, widths[width], widths[width] < 70 ? 4 : 1);
        test_against_matrix(rows, n, widths[width]);
        for (int64_t i = 0; i < n; i++) /* growing gaps, which leave Ward to its chain */
            rows[i] = pow((double)i, 2.01);
        test_against_matrix(rows, n, 1);
        free(rows);
    }
    return 0;
}
