#include "check.h"

static const double POINTS[] = {0, 2, 8, NAN, 10};
static const veche_matrix X = {POINTS, 5, 1, VECHE_FLOAT64};
static const int64_t LABELS[] = {0, 0, 1, -1, 1}, SKIPPING[] = {4, 4, 2, -1, 2};

static void test_crisp(veche_context *context) {
    double widths[5], score;
    CHECK_OK(veche_silhouette_samples(context, &X, NULL, SKIPPING, NULL, 0, widths));
    CHECK_NEAR(widths[0], 7.0 / 9, 1e-15);
    CHECK(isnan(widths[3]));
    CHECK_OK(veche_silhouette_samples(NULL, &X, NULL, LABELS, (int64_t[]){3, 2}, 2, widths));
    CHECK(isnan(widths[0]));
    CHECK_NEAR(widths[1], 5.0 / 7, 1e-15);
    CHECK_OK(veche_dunn(context, &X, NULL, SKIPPING, &score));
    CHECK_NEAR(score, 3, 1e-15);
    CHECK_OK(veche_scatter(context, &X, SKIPPING, VECHE_SCATTER_INVARIANT_DETERMINANT, &score));
    CHECK_NEAR(score, 4.0 / 68, 1e-15);

    const veche_matrix square = {(float[]){0, 1, 4, 1, 0, 2, 4, 2, 0}, 3, 3, VECHE_FLOAT32};
    CHECK_OK(veche_silhouette_precomputed(context, &square, LABELS, NULL, widths));
    CHECK(widths[0] == 0.75 && widths[1] == 0.5 && widths[2] == 0);
    CHECK_OK(veche_dunn_precomputed(context, &square, LABELS, NULL, NULL, &score));
    CHECK(score == 2);

    CHECK_REFUSED(*context, veche_silhouette_samples(context, &X, NULL, LABELS, LABELS, 4, widths),
                  "rows lists -1");
    CHECK_REFUSED(*context, veche_dunn(context, NULL, NULL, LABELS, &score), "null");
    CHECK_REFUSED(*context, veche_dunn_precomputed(context, &X, LABELS, NULL, NULL, &score),
                  "square");
    CHECK_REFUSED(*context, veche_scatter(context, &X, NULL, 0, &score), "null");
    CHECK_REFUSED(*context, veche_scatter(context, &X, LABELS, 9, &score), "unknown");
}

static void test_many_tiles(void) {
    enum { N = 1001, K = 7 };
    double *rows = make_groups(N, 3, K), alone[N], together[N];
    const veche_matrix x = {rows, N, 3, VECHE_FLOAT64};
    int64_t labels[N];
    for (int i = 0; i < N; i++)
        labels[i] = i % K;
    veche_context one = {.n_threads = 1}, three = {.n_threads = 3};
    CHECK_OK(veche_silhouette_samples(&one, &x, NULL, labels, NULL, 0, alone));
    CHECK_OK(veche_silhouette_samples(&three, &x, NULL, labels, NULL, 0, together));
    for (int i = 0; i < N; i++)
        CHECK(alone[i] == together[i] && alone[i] > 0.9);
    free(rows);
}

static void test_fuzzy(veche_context *context) {
    const veche_matrix x = {(double[]){0, 2, 8, 10}, 4, 1, VECHE_FLOAT64};
    const veche_matrix centers = {(float[]){1, 9}, 2, 1, VECHE_FLOAT32};
    veche_fuzzy_scores scores;
    CHECK_OK(veche_score_fuzzy(context, &x, &centers, NULL, &scores));
    CHECK_NEAR(scores.kwon, 0.311494, 1e-6);
    CHECK_REFUSED(*context, veche_score_fuzzy(context, &x, NULL, NULL, &scores), "null");
}

static void test_agreement(veche_context *context) {
    const int64_t other[] = {0, 0, 1, 1, 2};
    double score;
    CHECK_OK(veche_adjusted_rand(context, LABELS, SKIPPING, 5, &score));
    CHECK(score == 1);
    CHECK_OK(veche_normalized_mutual_info(context, SKIPPING, other, 5, &score));
    CHECK_NEAR(score, 0.8, 1e-15);
    CHECK_OK(veche_matched_accuracy(context, other, SKIPPING, 5, &score));
    CHECK(score == 0.75);
    CHECK_REFUSED(*context, veche_adjusted_rand(context, LABELS, SKIPPING, 3, &score), "below 3");
}

static void test_cluster_distances(veche_context *context) {
    const veche_matrix query = {(double[]){4}, 1, 1, VECHE_FLOAT64};
    double out[4];
    CHECK_OK(veche_to_clusters(context, &query, &X, LABELS, 2, out));
    CHECK(out[0] == 10 && out[1] == 26);
    CHECK_OK(veche_between_clusters(context, &X, NULL, LABELS, 2, VECHE_BETWEEN_WITHIN, out));
    CHECK(out[0] == 0 && out[1] == 6 && out[2] == 6 && out[3] == 0);
    CHECK_REFUSED(*context, veche_to_clusters(context, &query, &X, LABELS, 3, out), "only 2");
    CHECK_REFUSED(*context, veche_between_clusters(context, &X, NULL, SKIPPING, 2, 0, out),
                  "below");
}

int main(void) {
    veche_context context = veche_default_context();
    test_crisp(&context);
    test_many_tiles();
    test_fuzzy(&context);
    test_agreement(&context);
    test_cluster_distances(&context);
    return 0;
}
