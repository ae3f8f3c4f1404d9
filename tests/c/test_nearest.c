#include "check.h"

/* A size that takes the tree, against the whole matrix. */
static void test_against_cdist(int64_t n, int64_t d, int64_t k) {
    double *rows = make_groups(n, d, 3);
    double *all = calloc((size_t)(n * n), sizeof *all);
    double *distances = calloc((size_t)(n * k), sizeof *distances);
    int64_t *indices = calloc((size_t)(n * k), sizeof *indices);
    CHECK(all && distances && indices);
    const veche_matrix x = {rows, n, d, VECHE_FLOAT64};
    CHECK_OK(veche_cdist(NULL, &x, &x, NULL, all));
    CHECK_OK(veche_nearest(NULL, &x, NULL, NULL, k, distances, indices));
    for (int64_t i = 0; i < n; i++) {
        int64_t within = 0;
        for (int64_t j = 0; j < n; j++)
            within += j != i && all[i * n + j] <= distances[i * k + k - 1];
        CHECK(within == k);
        for (int64_t j = i * k; j < (i + 1) * k; j++)
            CHECK(distances[j] == all[i * n + indices[j]]);
    }
    free(rows);
    free(all);
    free(distances);
    free(indices);
}

int main(void) {
    const veche_matrix x = {(const float[]){0, 1, 3, 7}, 4, 1, VECHE_FLOAT32};
    const veche_matrix query = {(const float[]){2}, 1, 1, VECHE_FLOAT32};
    veche_context context = veche_default_context();
    float distances[4];
    int64_t indices[4];

    CHECK_OK(veche_nearest(&context, &x, &query, NULL, 3, distances, indices));
    CHECK(indices[0] == 1 && indices[1] == 2 && indices[2] == 0 && distances[2] == 2);
    CHECK_OK(veche_nearest(&context, &x, NULL, NULL, 1, distances, indices));
    CHECK(indices[0] == 1 && indices[3] == 2 && distances[3] == 4);

    CHECK_REFUSED(context, veche_nearest(&context, &x, NULL, NULL, 4, distances, indices),
                  "only 3");
    CHECK_REFUSED(context, veche_nearest(&context, &x, NULL, NULL, 0, distances, indices), "least");
    CHECK_REFUSED(context, veche_nearest(&context, NULL, NULL, NULL, 1, distances, indices),
                  "null");
    CHECK_REFUSED(context, veche_nearest(&context, &x, NULL, NULL, 1, distances, NULL), "null");

    test_against_cdist(701, 2, 5);
    test_against_cdist(701, 19, 300);
    test_against_cdist(1101, 27, 3);
    return 0;
}
