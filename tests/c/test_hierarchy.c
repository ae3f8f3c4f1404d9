#include "check.h"

static const double POINTS[] = {0, 1, 3, 7, 15};

static void test_methods(void) {
    const double root_heights[] = {8, 15, 12.25, 10.625, 12.25, 10.625, 15.495161, 14.544922, 7.2};
    const veche_objects rows = {.values = {POINTS, 5, 1, VECHE_FLOAT64}};
    double distances[10], linkage[4][4];
    CHECK_OK(veche_pdist(NULL, &rows.values, NULL, distances));
    const veche_objects condensed = {
        {distances, 1, 10, VECHE_FLOAT64}, VECHE_OBJECT_CONDENSED, NULL};
    for (int method = 0; method <= VECHE_LINKAGE_WITHIN; method++) {
        const veche_linkage_options options = veche_default_linkage_options(method);
        CHECK_OK(veche_linkage(NULL, &rows, &options, *linkage));
        CHECK_NEAR(linkage[3][2], root_heights[method], 1e-6);
        CHECK_OK(veche_linkage(NULL, &condensed, &options, *linkage));
        CHECK_NEAR(linkage[3][2], root_heights[method], 1e-6);
    }
}

static void check_groups(const double *linkage, int64_t n, int64_t *labels) {
    CHECK_OK(veche_cut(NULL, linkage, n, 3, labels));
    for (int64_t i = 0; i < n; i++)
        CHECK(labels[i] == i % 3);
}

/* Enough objects for threads. Along a chain, merges come one at a time. */
static void test_routes(bool chain) {
    enum { N = 1700 };
    static double distances[N * (N - 1) / 2], linkage[4 * (N - 1)];
    int64_t labels[N];
    double *points = make_groups(N, 1, 3);
    for (int i = 0; chain && i < N; i++)
        points[i] = 10 * (i % 3) + 3e-7 * i * i;
    veche_context context = {.n_threads = 3};
    CHECK_OK(veche_pdist(NULL, &(veche_matrix){points, N, 1, VECHE_FLOAT64}, NULL, distances));
    const veche_objects objects = {
        {distances, 1, N * (N - 1) / 2, VECHE_FLOAT64}, VECHE_OBJECT_CONDENSED, NULL};
    for (int method = 0; method <= VECHE_LINKAGE_FLEXIBLE; method++) {
        const veche_linkage_options options = veche_default_linkage_options(method);
        CHECK_OK(veche_linkage(&context, &objects, &options, linkage));
        check_groups(linkage, N, labels);
    }
    CHECK_OK(veche_order_leaves(&context, &objects, linkage));
    check_groups(linkage, N, labels);
    CHECK_OK(veche_genie(&context, &objects, 0.3, linkage));
    check_groups(linkage, N, labels);
    CHECK_OK(veche_divisive(&context, &objects, linkage));
    CHECK_OK(veche_cut_at_height(&context, linkage, N, 0, labels));
    CHECK(labels[N - 1] == N - 1);
    free(points);
}

static void test_refusals(void) {
    veche_context context = veche_default_context();
    const veche_objects rows = {.values = {POINTS, 5, 1, VECHE_FLOAT64}};
    const veche_objects missing = {{NULL, 1, 10, VECHE_FLOAT64}, VECHE_OBJECT_CONDENSED, NULL};
    veche_linkage_options unknown;
    memset(&unknown, 0x7f, sizeof unknown);
    double linkage[16] = {0};
    CHECK_REFUSED(context, veche_linkage(&context, NULL, NULL, linkage), "null");
    CHECK_REFUSED(context, veche_linkage(&context, &missing, NULL, linkage), "null");
    CHECK_REFUSED(context, veche_linkage(&context, &rows, NULL, NULL), "null");
    CHECK_REFUSED(context, veche_linkage(&context, &rows, &unknown, linkage), "unknown");
    CHECK_REFUSED(context, veche_genie(&context, &rows, NAN, linkage), "gini_threshold");
    CHECK_REFUSED(context, veche_order_leaves(&context, &rows, linkage), "second time");
    CHECK_REFUSED(context, veche_check_linkage(&context, linkage, 0), "at least one");
    CHECK_OK(veche_linkage(&context, &rows, NULL, linkage));
    CHECK_REFUSED(context, veche_cut(&context, linkage, 5, 2, NULL), "null");
}

int main(void) {
    test_methods();
    test_routes(false);
    test_routes(true);
    test_refusals();
    return 0;
}
