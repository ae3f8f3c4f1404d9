#include "check.h"

enum { N = 600, K = 3, TERMS = 3 };

static void test_least_squares(void) {
    const double rows[] = {1, 1, 2, 2}, sides[] = {2, 4};
    const veche_matrix a = {rows, 2, 2, VECHE_FLOAT64}, b = {sides, 2, 1, VECHE_FLOAT64};
    veche_context context = veche_default_context();
    double coef[2], residual, condition, inverse[4], state[9] = {0};
    int64_t rank;
    const veche_lstsq_result result = {coef, &residual, &rank, &condition};

    CHECK_OK(veche_lstsq(&context, &a, &b, 1, NULL, &result));
    CHECK(rank == 1 && isinf(condition) && residual < 1e-28);
    CHECK_NEAR(coef[0], 1, 1e-15);
    CHECK_OK(veche_pinv(NULL, &a, 1, false, 0, inverse));
    CHECK_NEAR(inverse[1], 0.2, 1e-15);

    veche_lstsq_stream stream = {.n_terms = 2, .n_targets = 1, .state = state};
    CHECK(veche_lstsq_stream_size(&stream) == 9);
    CHECK_OK(veche_lstsq_add(&context, &a, &b, NULL, &stream));
    CHECK_OK(veche_lstsq_merge(&context, &stream, &stream));
    CHECK_OK(veche_lstsq_solve(&context, &stream, 20, 0, &result));
    CHECK(stream.n_rows == 4);
    CHECK_NEAR(coef[1], 0.5, 1e-15);

    CHECK_REFUSED(context, veche_lstsq(&context, &a, NULL, 1, NULL, &result), "null");
    CHECK_REFUSED(context, veche_lstsq(&context, &a, &b, 3, NULL, &result), "n_problems");
    CHECK_REFUSED(context, veche_pinv(&context, &b, 1, true, 0, inverse), "even number");
    CHECK_REFUSED(context, veche_lstsq_add(&context, &b, &b, NULL, &stream), "columns differ");
    CHECK_REFUSED(context, veche_lstsq_solve(&context, NULL, 0, 0, &result), "stream");
}

/* From rows to clusters, to a plane in each, to predictions for new rows. */
static void test_local_models(void) {
    double *rows = make_groups(N, 2, K), targets[N];
    for (int64_t i = 0; i < N; i++)
        targets[i] = 1 + (double)(i % K) * rows[2 * i] - rows[2 * i + 1];
    const veche_matrix x = {rows, N, 2, VECHE_FLOAT64}, y = {targets, N, 1, VECHE_FLOAT64};
    veche_context context = veche_default_context();

    const int64_t size = veche_soft_model_size(K, 2, false);
    double *clusters = calloc((size_t)size, sizeof *clusters);
    int64_t labels[N];
    const veche_fit_options options = veche_default_fit_options(K);
    veche_fit_result partition = {.labels = labels};
    CHECK_OK(veche_fuzzy_cmeans(&context, &x, 2, &options, &partition, clusters, NULL));

    const int64_t exponents[] = {0, 0, 1, 0, 0, 1};
    double shift[K * 2], scale[K * 2], coef[K * TERMS], condition[K], residual[K], bounds[K * 4];
    int64_t n_rows[K], rank[K];
    bool is_global[K];
    const veche_polynomials model = {K, TERMS, 2, 1, false, exponents, shift, scale, coef};
    const veche_polynomial_report report = {n_rows,   is_global, rank, condition,
                                            residual, bounds,    NULL};
    CHECK_OK(veche_polynomials_fit(&context, &x, &y, labels, NULL, 0, &model, &report));
    for (int c = 0; c < K; c++)
        CHECK(n_rows[c] == N / K && !is_global[c] && rank[c] == TERMS && residual[c] < 1e-20);

    const veche_matrix unseen = {(const float[]){20.5F, 21, 0, 0.25F}, 2, 2, VECHE_FLOAT32};
    double predicted[2];
    CHECK_OK(veche_soft_predict(&context, &unseen, clusters, size, labels, NULL, NULL));
    CHECK_OK(veche_polynomials_predict(&context, &model, &unseen, labels, predicted));
    CHECK_NEAR(predicted[0], 21, 1e-12);
    CHECK_NEAR(predicted[1], 0.75, 1e-12);

    CHECK_REFUSED(context, veche_polynomials_fit(&context, &x, &y, labels, NULL, 0, &model, NULL),
                  "null");
    CHECK_REFUSED(context, veche_polynomials_predict(&context, &model, &y, labels, predicted),
                  "columns");
    free(clusters);
    free(rows);
}

/* y[t] = u[t] + 0.5 y[t - 1], in the columns u and y. */
static void test_a_free_run(void) {
    double zeros[] = {0, 0}, ones[] = {1, 1}, coef[] = {1, 0.5};
    const veche_equation equation = {
        .polynomials = {1, 2, 2, 1, false, (const int64_t[]){1, 0, 0, 1}, zeros, ones, coef},
        .columns = (const int64_t[]){0, 1},
        .lags = (const int64_t[]){0, 1},
        .targets = (const int64_t[]){1},
        .mean = zeros,
        .spread = ones,
        .centers = zeros,
        .bounds = (const double[]){0, 0, 5, 5}};
    double grid[] = {0, 4, 1, NAN, 6, NAN, NAN, NAN};
    int64_t clusters[8], flags[4];
    veche_steps steps = {4, 2, grid, grid, clusters, flags};
    veche_context context = veche_default_context();

    CHECK_OK(veche_run_equations(&context, &equation, 1, &steps));
    CHECK(grid[1] == 4 && grid[3] == 3 && grid[5] == 7.5 && isnan(grid[7]));
    CHECK(clusters[1] == -1 && clusters[2] == -1 && clusters[3] == 0);
    CHECK(flags[1] == VECHE_FLAG_NONE && flags[2] == VECHE_FLAG_EXTRAPOLATED &&
          flags[3] == VECHE_FLAG_MISSING);
    steps.n_variables = 1;
    CHECK_REFUSED(context, veche_run_equations(&context, &equation, 1, &steps), "columns[1]");
}

int main(void) {
    test_least_squares();
    test_local_models();
    test_a_free_run();
    return 0;
}
