#include "check.h"

enum { N = 90, K = 3 };

int main(void) {
    double *rows = make_groups(N, 2, K);
    int32_t codes[N];
    int64_t start[N], labels[N];
    for (int i = 0; i < N; i++) {
        codes[i] = i == 0 ? -1 : i % K;
        start[i] = i < 10 ? i % K : -1;
    }
    double means[K][2], covariances[K][2][2], shares[K][K];
    const veche_matrix x = {rows, N, 2, VECHE_FLOAT64};
    const veche_categories categories = {codes, 1, (int64_t[]){K}};
    const veche_latent_options options = {K, .floors = (double[]){1e-3, 1e-3}, .starts = start,
                                          .n_starts = 1, .max_iter = 20};
    veche_latent_result result = {.labels = labels, *means, **covariances, *shares};
    veche_context context = veche_default_context();

    CHECK_OK(veche_latent_classes(&context, &x, &categories, &options, &result));
    for (int i = 0; i < N; i++)
        CHECK(labels[i] == i % K);
    CHECK_NEAR(means[2][0], 20.5, 0.2);
    CHECK_NEAR(covariances[1][1][1], 1.0 / 12, 0.04);
    CHECK(shares[1][1] > 0.97);
    CHECK_OK(veche_latent_classes(NULL, &x, NULL, &options, &result));

    codes[5] = K;
    CHECK_REFUSED(context, veche_latent_classes(&context, &x, &categories, &options, &result),
                  "row 5");
    CHECK_REFUSED(context, veche_latent_classes(&context, &x, NULL, NULL, &result), "null");
    free(rows);
    return 0;
}
