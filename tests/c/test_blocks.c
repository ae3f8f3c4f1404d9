/* Fits to blocks against the same fits to one matrix. */
#include "check.h"

enum { N = 6000, D = 3, K = 4, SAMPLED = 50, N_BLOCKS = 4, TERMS = 4 };

static const int64_t EDGES[N_BLOCKS + 1] = {0, 1, 1, 4500, N};

typedef struct {
    double *x, *y;
    int64_t *labels;
    bool damage;
    veche_context context; /* of the blocks */
} table;

static int ask(void *data, const double *request, int64_t request_size, double *reply,
               int64_t reply_size) {
    table *t = data;
    double *later = calloc((size_t)reply_size, sizeof *later);
    veche_status status = later ? VECHE_OK : VECHE_OUT_OF_MEMORY;
    for (int b = 0; b < N_BLOCKS && status == VECHE_OK; b++) {
        const int64_t first = EDGES[b], n = EDGES[b + 1] - first;
        const veche_table_block block = {first,
                                         {t->x + first * D, n, D, VECHE_FLOAT64},
                                         {t->y + first, n, 1, VECHE_FLOAT64},
                                         t->labels + first};
        status = veche_answer(&t->context, request, request_size - t->damage, &block,
                              b == 0 ? reply : later, reply_size);
        if (b > 0 && status == VECHE_OK)
            status = veche_merge_replies(NULL, request, request_size, later, reply, reply_size);
    }
    free(later);
    return status != VECHE_OK;
}

static veche_status fit(int method, const veche_matrix *x, const veche_fit_options *options,
                        veche_fit_result *result) {
    return method == 0   ? veche_kmeans(NULL, x, VECHE_EUCLIDEAN, options, result)
           : method == 1 ? veche_fuzzy_cmeans(NULL, x, 2, options, result, NULL, NULL)
                         : veche_gaussian_mixture(NULL, x, NULL, options, result, NULL, NULL);
}

static void test_centers(table *t, int method) {
    /* Under k-means the last start gets no rows, and takes the farthest. */
    const double init[K * D] = {
        1, 2, 1, 9, 8, 9, 22, 21, 22, method ? 28 : -99, 28, method ? 28 : -99};
    double local[K * D], merged[K * D];
    int64_t labels[SAMPLED], sizes[K];
    veche_fit_options options = veche_default_fit_options(K);
    options.init = init;
    veche_fit_result whole = {.labels = t->labels, .centers = local};
    veche_fit_result parts = {.labels = labels, .centers = merged, .sizes = sizes};
    CHECK_OK(fit(method, &(veche_matrix){t->x, N, D, VECHE_FLOAT64}, &options, &whole));
    options.blocks = &(veche_blocks){ask, t};
    CHECK_OK(fit(method, &(veche_matrix){t->x, SAMPLED, D, VECHE_FLOAT64}, &options, &parts));
    CHECK(parts.n_clusters == K && parts.n_iter == whole.n_iter);
    CHECK_NEAR(parts.objective, whole.objective, 1e-8);
    CHECK(memcmp(labels, t->labels, sizeof labels) == 0);
    for (int i = 0; i < K * D; i++)
        CHECK_NEAR(merged[i], local[i], 1e-10);
    for (int c = 0; c < K; c++)
        CHECK(sizes[c] == N / K);
}

static void test_polynomials(table *t) {
    const int64_t exponents[TERMS * D] = {0, 0, 0, 1, 0, 0, 0, 1, 0, 1, 1, 0};
    double shift[K * D], scale[K * D], coef[K * TERMS], condition[K], residual[K],
        bounds[2 * K * D];
    int64_t n_rows[K], rank[K];
    bool is_global[K];
    const veche_polynomials model = {K, TERMS, D, 1, false, exponents, shift, scale, coef};
    const veche_polynomial_report report = {n_rows,   is_global, rank, condition,
                                            residual, bounds,    NULL};
    for (int64_t i = 0; i < N; i++) {
        t->labels[i] = i % K == K - 1 && i > K ? 0 : i % K; /* the last cluster has one row */
        t->y[i] = 2 + t->x[i * D] * t->x[i * D + 1];
    }
    CHECK_OK(veche_polynomials_fit_blocks(NULL, &(veche_blocks){ask, t}, 0, &model, &report));
    CHECK(n_rows[1] == N / K && n_rows[K - 1] == 1 && !is_global[1] && is_global[K - 1]);
    double values[SAMPLED];
    CHECK_OK(veche_polynomials_predict(
        NULL, &model, &(veche_matrix){t->x, SAMPLED, D, VECHE_FLOAT64}, t->labels, values));
    for (int i = 0; i < SAMPLED; i++)
        CHECK_NEAR(values[i], t->y[i], 1e-9);
    CHECK(veche_polynomials_fit_blocks(NULL, NULL, 0, &model, &report) == VECHE_INVALID_INPUT);
}

static void test_refusals(table *t) {
    const veche_matrix sample = {t->x, SAMPLED, D, VECHE_FLOAT64};
    veche_context context = veche_default_context();
    veche_fit_options options = veche_default_fit_options(K);
    veche_fit_result result = {.labels = t->labels};
    options.blocks = &(veche_blocks){NULL, NULL};
    CHECK(fit(0, &sample, &options, &result) == VECHE_INVALID_INPUT);
    options.blocks = &(veche_blocks){ask, t};
    CHECK_REFUSED(context, veche_kmeans(&context, &sample, VECHE_CITYBLOCK, &options, &result),
                  "set blocks to NULL");
    CHECK_REFUSED(context, veche_answer(&context, NULL, 0, NULL, NULL, 0), "same version");
    t->x[5000 * D + 2] = NAN;
    CHECK(fit(0, &sample, &options, &result) == VECHE_CANCELLED);
    CHECK(strstr(t->context.message, "row 5000, column 2") != NULL);
    t->damage = true;
    CHECK(fit(0, &sample, &options, &result) == VECHE_CANCELLED);
    CHECK(strstr(t->context.message, "same version") != NULL);
}

int main(void) {
    static double y[N];
    static int64_t labels[N];
    table t = {make_groups(N, D, K), y, labels, false, veche_default_context()};
    for (int method = 0; method < 3; method++)
        test_centers(&t, method);
    test_polynomials(&t);
    test_refusals(&t);
    free(t.x);
    return 0;
}
