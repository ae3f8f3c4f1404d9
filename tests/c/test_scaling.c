#include "check.h"

static void test_columns_join_at_any_step(void) {
    const float values[] = {1, 2, 3, 4};
    const veche_column_view columns[] = {{values, 8}, {values + 3, -4}, {values + 1, 0}};
    float out[6];
    CHECK_OK(veche_join_columns(NULL, columns, 2, 3, VECHE_FLOAT32, out));
    CHECK(out[0] == 1 && out[1] == 4 && out[2] == 2 && out[3] == 3 && out[4] == 3 && out[5] == 2);
}

int main(void) {
    test_columns_join_at_any_step();
    const double rows[] = {0, 7, 2, 7, NAN, 7, 10, 7};
    const veche_matrix x = {rows, 4, 2, VECHE_FLOAT64};
    veche_context context = veche_default_context();
    double offsets[2], scales[2], z[8];

    CHECK_OK(veche_scaling_fit(&context, &x, VECHE_SCALE_RANGE, offsets, scales));
    CHECK_OK(veche_scaling_transform(&context, &x, offsets, scales, z));
    CHECK(z[0] == 0 && z[1] == 0 && z[2] == 0.2 && isnan(z[4]) && z[6] == 1);
    CHECK_OK(veche_scaling_inverse(NULL, &(veche_matrix){z, 4, 2, x.dtype}, offsets, scales, z));
    CHECK(z[2] == 2 && z[3] == 7);

    CHECK_OK(veche_scaling_fit(&context, &x, VECHE_SCALE_ROBUST, offsets, scales));
    CHECK(offsets[0] == 2 && scales[0] == 5 && offsets[1] == 7 && scales[1] == 1);
    CHECK_OK(veche_scaling_fit(&context, &x, VECHE_SCALE_STANDARD, offsets, scales));
    CHECK_NEAR(offsets[0], 4, 1e-15);
    CHECK_NEAR(scales[0], sqrt(56.0 / 3), 1e-15);

    scales[1] = 0;
    CHECK_REFUSED(context, veche_scaling_transform(&context, &x, offsets, scales, z), "column 1");
    CHECK_REFUSED(context, veche_scaling_fit(&context, NULL, 0, offsets, scales), "null");
    return 0;
}
