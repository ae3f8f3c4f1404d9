#include "check.h"
#include "linalg/eigen.h"
#include "linalg/vectors.h"

enum { MOST = 40 };

/* `rank` of 0 gives the zero matrix; a low one gives repeated eigenvalues. */
static void check_decomposition(int64_t n, int64_t rank, double shift) {
    static double a[MOST * MOST], copy[MOST * MOST], vectors[MOST * MOST], values[MOST];
    double *factors = make_groups(n, MOST, 1);
    for (int64_t i = 0; i < n; i++)
        for (int64_t j = 0; j < n; j++)
            copy[i * n + j] = a[i * n + j] =
                veche_dot(factors + i * MOST, factors + j * MOST, rank) + (i == j ? shift : 0);
    veche_call call = veche_begin(NULL);
    CHECK(veche_symmetric_eigen(&call, copy, n, values, vectors));
    CHECK_OK(veche_end(&call));
    for (int64_t v = 0; v < n; v++) {
        const double *vector = vectors + v * n;
        CHECK(v == 0 || values[v] <= values[v - 1]);
        for (int64_t i = 0; i < n; i++) {
            CHECK_NEAR(veche_dot(a + i * n, vector, n), values[v] * vector[i], 1e-12);
            CHECK_NEAR(veche_dot(vectors + i * n, vector, n), i == v, 1e-14);
        }
    }
    free(factors);
}

int main(void) {
    for (int64_t n = 1; n <= MOST; n += 1 + n / 4)
        for (int64_t rank = 0; rank <= MOST; rank += 1 + 2 * rank) {
            check_decomposition(n, rank, 0);
            check_decomposition(n, rank, -1);
        }
    return 0;
}
