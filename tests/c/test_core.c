#include "check.h"
#include "core/labels.h"
#include "core/matrix.h"
#include "core/memory.h"
#include "core/random.h"
#include "core/sort.h"

static void test_sizes_are_64_bits_and_checked(void) {
    CHECK(veche_pair_count(46342) == 1073767311 && veche_pair_count(65537) == 2147516416);
    CHECK(veche_pair_count(INT64_MAX) == INT64_MAX && veche_pair_count(0) == 0);
    veche_context context = veche_default_context();
    veche_call call = veche_begin(&context);
    CHECK(veche_alloc(&call, veche_product(INT64_MAX / 2, 3), 8) == NULL);
    CHECK(veche_alloc(&call, 1, 1) == NULL);
    CHECK(veche_end(&call) == VECHE_OUT_OF_MEMORY && strstr(context.message, "GB"));
    CHECK(veche_check_memory(&context, 1e18, "use less") == VECHE_OUT_OF_MEMORY);
    CHECK(strstr(context.message, "; use less") != NULL);
}

static void test_blocks_are_aligned_and_released_by_mark(void) {
    veche_call call = veche_begin(NULL);
    char *kept = veche_alloc_zeroed(&call, 3, 1), *freed = veche_alloc(&call, 5, 1);
    const int64_t mark = veche_mark(&call);
    const char *huge = veche_alloc(&call, 4 << 20, 1);
    CHECK((uintptr_t)kept % 64 == 0 && (uintptr_t)huge % (2 << 20) == 0 && kept[2] == 0);
    veche_free(&call, freed);
    veche_release(&call, mark);
    CHECK(call.bytes_held == 3);
    CHECK_OK(veche_end(&call));
}

static void test_random_streams(void) {
    veche_random a = veche_random_stream(7, 0), same = a, other = veche_random_stream(7, 1);
    CHECK(veche_random_bits(&a) == veche_random_bits(&same));
    CHECK(veche_random_bits(&a) != veche_random_bits(&other));
    double sum = 0, counts[3] = {0};
    for (int i = 0; i < 30000; i++) {
        sum += veche_random_uniform(&a);
        counts[veche_random_below(&a, 3)]++;
    }
    CHECK_NEAR(sum / 30000, 0.5, 0.01);
    for (int i = 0; i < 3; i++)
        CHECK_NEAR(counts[i], 10000, 400);
}

static void test_argsort_is_stable(void) {
    enum { N = 20000 };
    static double keys[N];
    static int64_t order[N];
    veche_random random = veche_random_stream(0, 0);
    for (int kind = 0; kind < 3; kind++) {
        for (int i = 0; i < N; i++) {
            const double u = veche_random_uniform(&random) - 0.5;
            keys[i] = kind == 0 ? u : kind == 1 ? round(9 * u) : ldexp(u, i % 1800 - 900);
        }
        keys[5] = INFINITY;
        veche_call call = veche_begin(NULL);
        CHECK(veche_argsort(&call, keys, N, order));
        for (int i = 1; i < N; i++) {
            const double before = keys[order[i - 1]], after = keys[order[i]];
            CHECK(before < after || (before == after && order[i - 1] < order[i]));
        }
        CHECK_OK(veche_end(&call));
    }
}

static void test_labels(void) {
    int64_t labels[] = {3, -1, 0, 3, 0}, new_number[4];
    CHECK(veche_renumber(labels, 5, 4, new_number) == 2);
    CHECK(memcmp(labels, (int64_t[]){0, -1, 1, 0, 1}, sizeof labels) == 0);
    CHECK(memcmp(new_number, (int64_t[]){1, -1, -1, 0}, sizeof new_number) == 0);
    veche_call call = veche_begin(NULL);
    veche_groups groups;
    CHECK(veche_group_rows(&call, labels, 5, 2, &groups));
    CHECK(memcmp(groups.rows, (int64_t[]){0, 3, 2, 4}, sizeof(int64_t[4])) == 0);
    CHECK(memcmp(groups.starts, (int64_t[]){0, 2, 4}, sizeof(int64_t[3])) == 0);
    CHECK(!veche_check_labels(&call, labels, 5, 1));
    CHECK(veche_end(&call) == VECHE_INVALID_INPUT);
}

int main(void) {
    test_sizes_are_64_bits_and_checked();
    test_blocks_are_aligned_and_released_by_mark();
    test_random_streams();
    test_argsort_is_stable();
    test_labels();
    return 0;
}
