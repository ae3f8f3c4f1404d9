#include "check.h"

static const veche_matrix LINE = {(const double[]){0, 1, 2, 7, 5, 6, 10, 11}, 8, 1, VECHE_FLOAT64};
static const int64_t CLASSES[] = {0, 0, 0, 0, 1, 1, 1, 1};
static const veche_matrix QUERIES = {(const double[]){3, 5.5, 6.8, 9, 20}, 5, 1, VECHE_FLOAT64};

static void test_etalons(void) {
    veche_context context = veche_default_context();
    double means[3], spreads[3];
    int64_t labels[5];
    CHECK_OK(veche_etalons_fit(&context, &LINE, CLASSES, 2, means, spreads));
    CHECK(means[0] == 2.5 && means[1] == 8);
    CHECK_NEAR(spreads[1], sqrt(6.5), 1e-14);

    const veche_matrix etalons = {means, 2, 1, VECHE_FLOAT64};
    const veche_metric cityblock = veche_default_metric(VECHE_CITYBLOCK);
    CHECK_OK(veche_etalons_predict(&context, &QUERIES, &etalons, NULL, &cityblock, labels));
    CHECK(labels[0] == 0 && labels[1] == 1 && labels[4] == 1);
    spreads[1] = 4; /* so wide that 5.5 is nearer to the other class's rows */
    CHECK_OK(veche_etalons_predict(&context, &QUERIES, &etalons, spreads, NULL, labels));
    CHECK(labels[1] == 0 && labels[2] == 1);

    CHECK_REFUSED(context, veche_etalons_fit(&context, &LINE, CLASSES, 3, means, spreads),
                  "no row");
    CHECK_REFUSED(context, veche_etalons_fit(&context, &LINE, CLASSES, 1, means, spreads), "row 4");
    CHECK_REFUSED(context, veche_etalons_fit(&context, &LINE, NULL, 2, means, spreads), "null");
    CHECK_REFUSED(context,
                  veche_etalons_predict(&context, &QUERIES, &etalons, spreads, &cityblock, labels),
                  "Euclidean");
}

static void test_splitting(void) {
    veche_context context = veche_default_context();
    const veche_splitting_options options = veche_default_splitting_options();
    veche_splitting model;
    int64_t labels[5];
    CHECK_OK(veche_splitting_fit(&context, &LINE, CLASSES, 2, &options, &model));
    CHECK(model.n_levels == 2 && model.n_errors == 0 && model.radii[0] == 4.5);
    CHECK_OK(veche_splitting_predict(&context, &QUERIES, &model, false, labels));
    CHECK(memcmp(labels, (const int64_t[]){0, 1, 0, 1, 1}, sizeof labels) == 0);
    CHECK_OK(veche_splitting_predict(&context, &QUERIES, &model, true, labels));
    CHECK(memcmp(labels, (const int64_t[]){0, 1, -1, 1, -1}, sizeof labels) == 0);

    model.branches[0].next = 0;
    CHECK_REFUSED(context, veche_splitting_predict(&context, &QUERIES, &model, false, labels),
                  "fit together");
    veche_splitting_free(&model);
    CHECK_REFUSED(context, veche_splitting_fit(&context, &LINE, CLASSES, 2, NULL, &model), "null");
    veche_splitting_free(&model);
}

/* Classes that have nothing to do with the rows make a large tree, with poles in it. */
static void test_splitting_noise(int64_t n, int64_t d, int64_t k) {
    double *rows = make_groups(n, d, 1);
    int64_t *classes = calloc((size_t)(2 * n), sizeof *classes);
    CHECK(classes != NULL);
    for (int64_t i = 0; i < n; i++)
        classes[i] = i % k;
    const veche_matrix x = {rows, n, d, VECHE_FLOAT64};
    const veche_splitting_options options = veche_default_splitting_options();
    veche_splitting model;
    CHECK_OK(veche_splitting_fit(NULL, &x, classes, k, &options, &model));
    CHECK_OK(veche_splitting_predict(NULL, &x, &model, true, classes + n));
    CHECK(memcmp(classes, classes + n, (size_t)n * sizeof *classes) == 0);
    veche_splitting_free(&model);
    free(rows);
    free(classes);
}

static void test_forest(void) {
    veche_context context = veche_default_context();
    veche_tree_node nodes[] = {{0, 1, 2, 0.5F}, {-1, 0, 0, 0}, {-1, 1, 0, 0}, {-1, 1, 0, 0}};
    const veche_forest forest = {2, 2, 4, (const int64_t[]){0, 3}, nodes};
    const veche_matrix x = {(const float[]){0.5F, 0.6F}, 2, 1, VECHE_FLOAT32};
    int64_t votes[4];
    CHECK_OK(veche_forest_votes(&context, &x, &forest, votes));
    CHECK(memcmp(votes, (const int64_t[]){1, 1, 0, 2}, sizeof votes) == 0);
    nodes[0].high = 3;
    CHECK_REFUSED(context, veche_forest_votes(&context, &x, &forest, votes), "fit together");
}

int main(void) {
    test_etalons();
    test_splitting();
    test_splitting_noise(3001, 5, 2);
    test_splitting_noise(1501, 2, 60);
    test_forest();
    return 0;
}
