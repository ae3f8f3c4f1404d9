#include "check.h"

enum { N = 5000, D = 5, K = 7 };

static int64_t labels[N], again[N], starts[K];
static double centers[K * D];

static void check_groups(const veche_fit_result *result) {
    CHECK(result->n_clusters == K && result->converged);
    for (int64_t i = 0; i < N; i++)
        CHECK(labels[i] == i % K);
}

static void test_kmeans(const veche_matrix *x) {
    const veche_metric_kind metrics[] = {VECHE_CITYBLOCK, VECHE_EUCLIDEAN};
    const veche_matrix found = {centers, K, D, VECHE_FLOAT64};
    veche_fit_options options = veche_default_fit_options(K);
    veche_fit_result result = {.labels = labels, .centers = centers, .starts = starts};
    veche_context context = {.n_threads = 3};
    options.n_init = 2;
    for (int m = 0; m < 2; m++) {
        CHECK_OK(veche_kmeans(&context, x, metrics[m], &options, &result));
        check_groups(&result);
        CHECK_NEAR(centers[D], 10.5, 0.1);
        CHECK_OK(veche_nearest_center(NULL, x, metrics[m], &found, starts, again));
        CHECK(memcmp(labels, again, sizeof labels) == 0);
    }
    CHECK_NEAR(result.objective / (N * D), 1.0 / 12, 0.005);

    CHECK_REFUSED(context, veche_kmeans(&context, x, VECHE_HAMMING, &options, &result), "metric");
    CHECK_REFUSED(context, veche_kmeans(&context, NULL, 0, &options, &result), "null");
    CHECK_REFUSED(context, veche_kmeans(&context, x, 0, NULL, &result), "options");
    CHECK_REFUSED(context, veche_kmeans(&context, x, 0, &options, NULL), "result");
    CHECK_REFUSED(context, veche_nearest_center(&context, x, 0, NULL, NULL, again), "centers");
}

static void test_gaps_weights_and_an_empty_cluster(void) {
    const float rows[] = {0, 0, 2, NAN, NAN, NAN, 10, 4, 1e30F, 0};
    const double weights[] = {1, 3, 1, 1, 0}, init[] = {0, 0, 500, 500};
    veche_fit_options options = veche_default_fit_options(2);
    options.init = init;
    options.sample_weight = weights;
    float means[4];
    veche_fit_result result = {.labels = labels, .centers = means};
    CHECK_OK(veche_kmeans(NULL, &(veche_matrix){rows, 5, 2, VECHE_FLOAT32}, 0, &options, &result));
    CHECK(labels[0] == 0 && labels[1] == 0 && labels[2] == -1 && labels[3] == 1 && labels[4] >= 0);
    CHECK(means[0] == 1.5 && means[1] == 0 && means[2] == 10 && result.objective == 3);
}

static void test_kmedoids(const veche_matrix *x) {
    const veche_objects objects = {.values = *x};
    veche_fit_options options = veche_default_fit_options(K);
    veche_fit_result result = {.labels = labels};
    veche_context context = {.n_threads = 3};
    int64_t medoids[K];
    CHECK_OK(veche_kmedoids(&context, &objects, &options, &result, medoids));
    check_groups(&result);
    for (int64_t c = 0; c < K; c++)
        CHECK(medoids[c] % K == c);

    double starts[K], centers[K * D];
    for (int64_t c = 0; c < K; c++)
        starts[c] = (double)(K - 1 - c);
    options.init = starts;
    CHECK_OK(veche_kmedoids(&context, &objects, &options, &result, medoids));
    for (int64_t c = 0; c < K; c++)
        memcpy(centers + c * D, (const double *)x->data + medoids[c] * D, sizeof(double[D]));
    static double distances[N];
    static int64_t placed[N];
    const veche_matrix medoid_rows = {centers, K, D, VECHE_FLOAT64};
    CHECK_OK(veche_nearest(NULL, &medoid_rows, x, NULL, 1, distances, placed));
    for (int64_t i = 0; i < N; i++)
        CHECK(labels[i] == K - 1 - i % K && placed[i] == labels[i]);
    options.init = NULL;

    const double condensed[] = {1, 3, 2};
    const veche_objects three = {{condensed, 1, 3, VECHE_FLOAT64}, .form = VECHE_OBJECT_CONDENSED};
    CHECK_REFUSED(context, veche_kmedoids(&context, &three, &options, &result, medoids), "is 7");
    options.n_clusters = 1;
    CHECK_OK(veche_kmedoids(NULL, &three, &options, &result, medoids));
    CHECK(medoids[0] == 1 && result.objective == 3);
    CHECK_REFUSED(context, veche_kmedoids(&context, &three, &options, &result, NULL), "medoids");
}

int main(void) {
    double *rows = make_groups(N, D, K);
    const veche_matrix x = {rows, N, D, VECHE_FLOAT64};
    test_kmeans(&x);
    test_gaps_weights_and_an_empty_cluster();
    test_kmedoids(&x);
    free(rows);
    return 0;
}
