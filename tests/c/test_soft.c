#include "check.h"

enum { N = 1000, D = 5, K = 3 };

static int64_t labels[N], placed[N];
static double centers[K * D], memberships[N * K];

/* The fit found the groups of make_groups, and its model places them alike. */
static void check_fit(const veche_matrix *x, const veche_fit_result *result, const double *model,
                      int64_t size) {
    CHECK(result->n_clusters == K && result->converged);
    CHECK_OK(veche_soft_predict(NULL, x, model, size, placed, memberships, NULL));
    for (int64_t i = 0; i < N; i++)
        CHECK(labels[i] == i % K && placed[i] == i % K && memberships[i * K + i % K] > 0.9);
    for (int64_t c = 0; c < K; c++)
        CHECK_NEAR(centers[c * D], 10 * (double)c + 0.5, 0.1);
}

int main(void) {
    veche_context context = veche_default_context();
    double *rows = make_groups(N, D, K);
    const veche_matrix x = {rows, N, D, VECHE_FLOAT64};
    const veche_fit_options options = veche_default_fit_options(K);
    veche_fit_result result = {.labels = labels, .centers = centers};
    const int64_t size = veche_soft_model_size(K, D, true);
    double *model = calloc((size_t)size, sizeof *model);

    int64_t n_merged = -1;
    CHECK_OK(veche_fuzzy_cmeans(&context, &x, 1.7, &options, &result, model, &n_merged));
    check_fit(&x, &result, model, size);
    CHECK(n_merged == 0);

    double feature_weights[D];
    CHECK_OK(veche_unascertained_means(&context, &x, VECHE_MASS_OWN, &options, &result, model,
                                       feature_weights, NULL));
    check_fit(&x, &result, model, size);
    CHECK_NEAR(feature_weights[D - 1], 1.0 / D, 0.01);

    double weights[K], covariances[K * D * D];
    bool collapsed[K];
    for (veche_covariance type = VECHE_COVARIANCE_FULL; type <= VECHE_COVARIANCE_SPHERICAL;
         type++) {
        const veche_mixture_options choices = {.covariance = type};
        veche_mixture_result mixture = {weights, covariances, collapsed, NULL, 0, 0};
        CHECK_OK(
            veche_gaussian_mixture(&context, &x, &choices, &options, &result, model, &mixture));
        check_fit(&x, &result, model, size);
        CHECK_NEAR(weights[0], 0.334, 1e-9);
        CHECK_NEAR(covariances[0], 1.0 / 12, 0.02);
        CHECK(!collapsed[0] && mixture.bic > 2 * result.objective);
    }
    CHECK_OK(veche_gaussian_mixture(NULL, &x, NULL, &options, &result, NULL, NULL));

    CHECK_REFUSED(context, veche_fuzzy_cmeans(&context, &x, 1, &options, &result, NULL, NULL),
                  "m is 1");
    CHECK_REFUSED(context, veche_gaussian_mixture(&context, &x, NULL, NULL, &result, NULL, NULL),
                  "options");
    CHECK_REFUSED(context, veche_soft_predict(&context, &x, model, 9, placed, NULL, NULL), "model");
    CHECK_REFUSED(context, veche_soft_predict(&context, &x, NULL, size, placed, NULL, NULL),
                  "model");
    free(model);
    free(rows);
    return 0;
}
