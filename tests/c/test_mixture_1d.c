#include "check.h"

enum { N = 900, K = 3 };

/* A triangle of half width 0.6 around its one parameter. */
static int triangle(void *calls, const double *peaks, int64_t n_components, const double *x,
                    int64_t n, double *densities) {
    for (int64_t i = 0; i < n_components * n; i++)
        densities[i] = fmax(0.6 - fabs(x[i % n] - peaks[i / n]), 1e-9) / 0.36;
    return --*(int *)calls == 0;
}

static int64_t labels[N];
static double weights[K], parameters[2 * K];
static veche_mixture_1d_result result = {.weights = weights, .parameters = parameters};

static void check_groups(const double *x, const veche_mixture_1d_options *options) {
    CHECK_OK(veche_mixture_1d(NULL, x, N, K, options, labels, &result));
    for (int64_t i = 0; i < N; i++)
        CHECK(labels[i] == i % K);
    const double values[] = {20.5, NAN};
    double memberships[2 * K];
    CHECK_OK(
        veche_mixture_1d_predict(NULL, values, 2, &options->density, &result, labels, memberships));
    CHECK(labels[0] == 2 && labels[1] == -1 && memberships[2] > 0.99);
    CHECK_NEAR(memberships[K], 1.0 / K, 0.1);
}

int main(void) {
    double *x = make_groups(N, 1, K);
    veche_mixture_1d_options options = veche_default_mixture_1d_options();
    check_groups(x, &options);
    CHECK_NEAR(parameters[1], sqrt(1.0 / 12), 0.03);

    options.density.kind = VECHE_DENSITY_UNIFORM;
    check_groups(x, &options);
    CHECK(result.identified);
    CHECK_NEAR(parameters[3], 11, 0.03);

    options.density.kind = VECHE_DENSITY_GAUSSIAN;
    options.method = VECHE_MIXTURE_1D_GENETIC;
    check_groups(x, &options);

    int calls = -1;
    options.density = (veche_density){VECHE_DENSITY_CUSTOM, 1, (double[]){0, 21}, triangle, &calls};
    check_groups(x, &options);
    calls = 3;
    CHECK(veche_mixture_1d(NULL, x, N, K, &options, labels, &result) == VECHE_CANCELLED);

    veche_context context = veche_default_context();
    options.density.evaluate = NULL;
    CHECK_REFUSED(context, veche_mixture_1d(&context, x, N, K, &options, labels, &result),
                  "needs a function");
    CHECK_REFUSED(context, veche_mixture_1d(&context, x, N, K, NULL, labels, NULL), "result");
    free(x);
    return 0;
}
