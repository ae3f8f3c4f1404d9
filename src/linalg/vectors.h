/* Sums and products of short vectors, for code outside the kernels. */
#ifndef VECHE_LINALG_VECTORS_H
#define VECHE_LINALG_VECTORS_H

#include <stdint.h>

static inline double veche_dot(const double *a, const double *b, int64_t length) {
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int64_t i = 0; i < length; i++)
        sum += a[i] * b[i];
    return sum;
}

static inline void veche_add_multiple(double *restrict to, double factor, const double *from,
                                      int64_t length) {
    for (int64_t i = 0; i < length; i++)
        to[i] += factor * from[i];
}

#endif
