#include "check.h"

static void test_small(void) {
    double cost[] = {4, 1, 3, 2, 0, 5, 3, 2, 2};
    veche_context context = veche_default_context();
    veche_costs costs = {cost, 1, 3, 3, false};
    int64_t rows[3], cols[3];

    CHECK_OK(veche_linear_sum_assignment(NULL, &costs, false, rows, cols));
    CHECK(cols[0] == 1 && cols[1] == 0 && cols[2] == 2);

    const int64_t tall[] = {INT64_MAX - 1, INT64_MIN, INT64_MAX, 0, 0, -1};
    CHECK_OK(
        veche_linear_sum_assignment(NULL, &(veche_costs){tall, 1, 3, 2, true}, true, rows, cols));
    CHECK(rows[0] == 0 || rows[0] == 1);
    CHECK(tall[2 * rows[0] + cols[0]] + tall[2 * rows[1] + cols[1]] == INT64_MAX - 1);

    cost[0] = cost[1] = cost[2] = INFINITY;
    CHECK_REFUSED(context, veche_linear_sum_assignment(&context, &costs, false, rows, cols),
                  "infeasible");
    CHECK_REFUSED(context, veche_linear_sum_assignment(&context, NULL, false, rows, cols), "null");
    costs.rows = costs.cols = INT64_C(1) << 40;
    CHECK_REFUSED(context, veche_linear_sum_assignment(&context, &costs, false, rows, cols),
                  "more cells");
}

/* The least sum of products pairs the largest factor with the smallest. */
static void test_products(int64_t n_rows, int64_t n_cols) {
    double *cost = calloc((size_t)(n_rows * n_cols), sizeof *cost);
    const int64_t n_pairs = n_rows < n_cols ? n_rows : n_cols;
    int64_t *rows = calloc(2 * (size_t)n_pairs, sizeof *rows);
    CHECK(cost && rows);
    for (int64_t i = 0; i < n_rows; i++)
        for (int64_t j = 0; j < n_cols; j++)
            cost[i * n_cols + j] = (double)((i + 1) * (j + 1));
    const veche_costs costs = {cost, 1, n_rows, n_cols, false};
    CHECK_OK(veche_linear_sum_assignment(NULL, &costs, false, rows, rows + n_pairs));
    for (int64_t i = 0; i < n_pairs; i++)
        CHECK(rows[i] == i && rows[n_pairs + i] == n_pairs - 1 - i);
    free(cost);
    free(rows);
}

int main(void) {
    test_small();
    test_products(37, 37);
    test_products(701, 701);
    test_products(703, 70);
    return 0;
}
