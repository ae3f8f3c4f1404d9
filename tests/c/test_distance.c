#include "check.h"

static void test_known_values(void) {
    const float rows[] = {0, 0, 3, 4};
    const float expected[] = {5, 25, 7, 4};
    for (int kind = VECHE_EUCLIDEAN; kind <= VECHE_CHEBYSHEV; kind++) {
        const veche_metric metric = veche_default_metric((veche_metric_kind)kind);
        float distance;
        CHECK_OK(veche_pdist(NULL, &(veche_matrix){rows, 2, 2, VECHE_FLOAT32}, &metric, &distance));
        CHECK(distance == expected[kind]);
    }
}

/* The outputs are of exactly their size, so a sanitizer sees any store past a ragged edge. */
static void test_pdist_is_the_upper_triangle(int64_t n, int64_t d) {
    double *rows = make_groups(n, d, 3);
    double *square = calloc((size_t)(n * n), sizeof *square);
    double *condensed = calloc((size_t)(n * (n - 1) / 2), sizeof *condensed);
    CHECK(square && condensed);
    const veche_matrix x = {rows, n, d, VECHE_FLOAT64};
    for (int kind = VECHE_EUCLIDEAN; kind <= VECHE_GOWER; kind++) {
        veche_metric metric = veche_default_metric((veche_metric_kind)kind);
        metric.p = 2.5;
        CHECK_OK(veche_pdist(NULL, &x, &metric, condensed));
        CHECK_OK(veche_cdist(NULL, &x, &x, &metric, square));
        const double *next = condensed;
        for (int64_t i = 0; i < n; i++) {
            CHECK(square[i * n + i] == 0);
            for (int64_t j = i + 1; j < n; j++, next++)
                CHECK(*next == square[i * n + j] && *next == square[j * n + i]);
        }
    }
    free(rows);
    free(square);
    free(condensed);
}

static void test_bad_input(void) {
    const double rows[] = {0, 1, 2, NAN};
    veche_context context = veche_default_context();
    double out[4];
    veche_matrix x = {rows, 2, 2, VECHE_FLOAT64};
    CHECK_REFUSED(context, veche_pdist(&context, &x, NULL, out), "row 1, column 1");
    CHECK_REFUSED(context, veche_pdist(&context, NULL, NULL, out), "null");
    x.cols = 1;
    CHECK_REFUSED(context, veche_pdist(&context, &x, NULL, NULL), "out");
    CHECK_REFUSED(context, veche_cdist(&context, NULL, &x, NULL, out), "XA");
    x.rows = -1;
    CHECK_REFUSED(context, veche_pdist(&context, &x, NULL, out), "shape");
    x.rows = x.cols = INT64_MAX;
    CHECK_REFUSED(context, veche_pdist(&context, &x, NULL, out), "shape");
}

int main(void) {
    test_known_values();
    test_pdist_is_the_upper_triangle(7, 3);
    test_pdist_is_the_upper_triangle(333, 9);
    test_bad_input();
    return 0;
}
