#include "check.h"

enum { N = 600, D = 3, K = 4, STARTS = 2, TYPICAL = 3 };

static void check_groups(const int64_t *labels) {
    for (int64_t i = 0; i < N; i++)
        CHECK(labels[i] == i % K);
}

static void test_exact(const veche_matrix *x) {
    veche_context context = veche_default_context();
    veche_exact_options options = veche_default_exact_options(K);
    veche_exact_result result;
    int64_t labels[N];
    double centers[K * D];
    CHECK_OK(veche_exact(&context, x, &options, labels, centers, &result));
    check_groups(labels);
    CHECK(result.optimal && result.lower_bound == result.objective);
    CHECK_NEAR(centers[D], 10.5, 0.1);

    /* Each algorithm and objective, with and without the budget for a proof. */
    const veche_matrix few = {x->data, 14, 1, VECHE_FLOAT64};
    for (int objective = 0; objective <= VECHE_EXACT_DIAMETER; objective++) {
        options = (veche_exact_options){3, objective, .budget = 50};
        CHECK_OK(veche_exact(NULL, &few, &options, labels, NULL, &result));
        const double least = result.objective;
        options.algorithm = VECHE_EXACT_SUBSETS;
        CHECK_OK(veche_exact(NULL, &few, &options, labels, NULL, &result));
        CHECK_NEAR(result.objective, least, 1e-9);
        options.algorithm = VECHE_EXACT_BRANCH;
        CHECK_OK(veche_exact(NULL, &few, &options, labels, NULL, &result));
        CHECK(!result.optimal && result.lower_bound <= least && least <= result.objective + 1e-9);
    }
    options.objective = (veche_exact_objective)7;
    CHECK_REFUSED(context, veche_exact(&context, x, &options, labels, NULL, &result), "unknown");
    CHECK_REFUSED(context, veche_exact(&context, NULL, &options, labels, NULL, &result), "null");
}

static void test_balls(const veche_matrix *x) {
    veche_context context = veche_default_context();
    int64_t labels[STARTS * N], center_rows[STARTS * K];
    double centers[N * D], radii[STARTS * K];
    veche_forel_result found;
    for (int k = 0; k <= K; k += K) {
        const veche_forel_options options = veche_default_forel_options(k);
        CHECK_OK(veche_forel(&context, x, &options, labels, centers, &found));
        check_groups(labels);
    }
    CHECK_REFUSED(context, veche_forel(&context, x, NULL, labels, NULL, &found), "null");

    veche_cover_options options = veche_default_cover_options(K);
    options.n_init = STARTS;
    veche_cover_result result;
    const veche_covers covers = {labels, center_rows, radii};
    CHECK_OK(veche_ball_cover(&context, x, &options, covers, &result));
    check_groups(labels + result.best * N);
    const veche_matrix balls = {centers, K, D, VECHE_FLOAT64};
    CHECK_OK(veche_ball_predict(&context, x, &balls, radii, NULL, labels));
    check_groups(labels);
    CHECK_REFUSED(context, veche_ball_predict(&context, x, NULL, radii, NULL, labels), "null");
}

static void test_links(const veche_matrix *x) {
    veche_context context = veche_default_context();
    int64_t labels[N];
    const veche_krab_options cuts = veche_default_krab_options(K);
    veche_krab_result cut;
    CHECK_OK(veche_krab(&context, x, &cuts, labels, &cut));
    check_groups(labels);
    CHECK_REFUSED(context, veche_krab(&context, x, &cuts, NULL, &cut), "null");

    veche_absorption_options options = veche_default_absorption_options(K);
    veche_absorption_result result;
    options.n_neighbors = 6;
    CHECK_OK(veche_mutual_absorption(&context, x, &options, labels, &result));
    CHECK(result.n_clusters == K && result.n_neighbors <= 6);
    options = veche_default_absorption_options(0);
    CHECK_OK(veche_mutual_absorption(&context, x, &options, labels, &result));
    check_groups(labels);
}

static void test_kernels(const veche_matrix *x) {
    veche_context context = veche_default_context();
    int64_t labels[N], kernels[K * TYPICAL];
    veche_fit_options options = veche_default_fit_options(K);
    veche_fit_result result = {.labels = labels};
    for (int spread = 0; spread < 2; spread++) {
        CHECK_OK(veche_k_etalons(&context, x, spread, &options, &result));
        check_groups(labels);
    }
    CHECK_OK(veche_sequential(&context, x, &options, &result));
    check_groups(labels);
    CHECK_OK(veche_dynamic_gaussians(&context, x, &options, &result, NULL));
    check_groups(labels);
    CHECK_OK(veche_dynamic(&context, x, TYPICAL, &options, &result, kernels));
    check_groups(labels);
    for (int i = 0; i < K * TYPICAL; i++)
        CHECK(labels[kernels[i]] == i / TYPICAL);
    double points[K * TYPICAL * D];
    int64_t clusters[K * TYPICAL];
    for (int i = 0; i < K * TYPICAL; i++) {
        memcpy(points + (int64_t)i * D, (const double *)x->data + kernels[i] * D,
               sizeof(double[D]));
        clusters[i] = i / TYPICAL;
    }
    const veche_matrix typical = {points, (int64_t)K * TYPICAL, D, VECHE_FLOAT64};
    memset(labels, -1, sizeof labels);
    CHECK_OK(veche_dynamic_predict(&context, x, &typical, clusters, labels));
    check_groups(labels);
    CHECK_REFUSED(context, veche_dynamic(&context, x, 0, &options, &result, kernels), "n_typical");
    options.sample_weight = x->data;
    CHECK_REFUSED(context, veche_sequential(&context, x, &options, &result), "sample_weight");
}

/* Tables of a few rows, full of ties, at every count. */
static void test_tiny_tables(const double *rows) {
    enum { MOST = 11 };
    float cells[MOST * 2], centers[MOST * 2];
    int64_t labels[MOST], indices[MOST * TYPICAL];
    double radii[MOST];
    for (int64_t n = 1; n <= MOST; n++)
        for (int64_t k = 1; k <= n; k++) {
            for (int64_t i = 0; i < 2 * n; i++)
                cells[i] = (float)((int)(3 * *rows++) % 3);
            const veche_matrix x = {cells, n, 1 + (n + k) % 2, VECHE_FLOAT32};
            const veche_exact_options best = {k, (veche_exact_objective)(n % 3), .budget = 100};
            const veche_forel_options forel = veche_default_forel_options(k);
            const veche_krab_options krab = veche_default_krab_options(k);
            const veche_cover_options cover = {k, .n_init = 1, .sample_size = 1};
            const veche_absorption_options links = veche_default_absorption_options(k);
            const veche_fit_options fit = veche_default_fit_options(k);
            veche_fit_result result = {.labels = labels, .centers = centers};
            CHECK_OK(veche_exact(NULL, &x, &best, labels, centers, &(veche_exact_result){0}));
            CHECK_OK(veche_forel(NULL, &x, &forel, labels, centers, &(veche_forel_result){0}));
            CHECK_OK(veche_krab(NULL, &x, &krab, labels, &(veche_krab_result){0}));
            CHECK_OK(veche_ball_cover(NULL, &x, &cover, (veche_covers){labels, indices, radii},
                                      &(veche_cover_result){0}));
            CHECK_OK(
                veche_mutual_absorption(NULL, &x, &links, labels, &(veche_absorption_result){0}));
            CHECK_OK(veche_k_etalons(NULL, &x, false, &fit, &result));
            CHECK_OK(veche_sequential(NULL, &x, &fit, &result));
            CHECK_OK(veche_dynamic(NULL, &x, n < TYPICAL ? n : TYPICAL, &fit, &result, indices));
            CHECK_OK(veche_dynamic_gaussians(NULL, &x, &fit, &result, NULL));
        }
}

int main(void) {
    double *rows = make_groups(N, D, K);
    const veche_matrix x = {rows, N, D, VECHE_FLOAT64};
    test_exact(&x);
    test_balls(&x);
    test_links(&x);
    test_kernels(&x);
    test_tiny_tables(rows);
    free(rows);
    return 0;
}
