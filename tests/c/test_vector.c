#include "check.h"
#include "core/vector_math.h"

enum { SKIPPED = 77 };

static void test_ends_of_arrays(void) {
    real values[LANES], stored[LANES];
    for (int i = 0; i < LANES; i++)
        values[i] = (real)(i + 1);
    for (int count = 0; count <= LANES; count++) {
        const vec loaded = vec_load_first(values, count, -1);
        memset(stored, 0, sizeof stored);
        vec_store_lanes(stored, loaded, count / 2, count);
        for (int i = 0; i < LANES; i++) {
            CHECK(loaded[i] == (i < count ? values[i] : -1));
            CHECK(stored[i] == (i >= count / 2 && i < count ? values[i] : 0));
        }
        CHECK(mask_bits(loaded > 0) == (1U << count) - 1);
    }
    CHECK(2 * vec_sum(vec_load(values)) == LANES * (LANES + 1));
    CHECK(vec_least(vec_load(values)) == 1 && vec_greatest(vec_load(values)) == LANES);
    CHECK(vec_max_abs(vec_splat(2), vec_splat(-3))[0] == 3);
}

static void test_transpose(void) {
    vec square[LANES];
    for (int i = 0; i < LANES * LANES; i++)
        square[i / LANES][i % LANES] = (real)i;
    vec_transpose(square);
    for (int i = 0; i < LANES * LANES; i++)
        CHECK(square[i % LANES][i / LANES] == (real)i);
}

static void test_exp_and_log(void) {
    const double limit = BY_TYPE(700, 86);
    for (int step = -20000; step <= 20000; step++) {
        const real x = (real)(limit * step / 20000), power = (real)exp((double)x);
        const real near_one = (real)(1 + step / 40001.0);
        CHECK_NEAR(vec_exp(vec_splat(x))[0] / exp((double)x), 1, 2 * REAL_EPSILON);
        CHECK_NEAR(vec_exp2(vec_splat(x))[0] / exp2((double)x), 1, 4 * REAL_EPSILON);
        CHECK_NEAR(vec_log(vec_splat(power))[0], log((double)power),
                   2 * REAL_EPSILON * fabs((double)x));
        CHECK_NEAR(vec_log(vec_splat(near_one))[0], log((double)near_one),
                   3 * REAL_EPSILON * fabs(log((double)near_one)));
    }
    CHECK(vec_exp(vec_splat(-INFINITY))[0] == 0 && vec_exp(vec_splat(INFINITY))[0] == INFINITY);
    CHECK(vec_exp(vec_splat(0))[0] == 1 && vec_pow(vec_splat(0), 3)[0] == 0);
    CHECK(vec_pow(vec_splat(-(real)0), 3)[0] == 0);
}

/* Apart from main, which must not meet an instruction that the CPU lacks. */
static __attribute__((noinline)) void run_tests(void) {
    test_ends_of_arrays();
    test_transpose();
    test_exp_and_log();
}

int main(void) {
    if (veche_cpu_level() < LEVEL)
        return SKIPPED;
    run_tests();
    return 0;
}
