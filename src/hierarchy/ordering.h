/* The (min, +) matrix product, in which the optimal order of leaves spends its time. */
#ifndef VECHE_HIERARCHY_ORDERING_H
#define VECHE_HIERARCHY_ORDERING_H

#include "core/call.h"
#include "core/cpu.h"

/* Part of a row-major matrix. */
typedef struct {
    double *data;
    int64_t stride;
} veche_window;

static inline veche_window veche_window_at(veche_window whole, int64_t row, int64_t col) {
    return (veche_window){whole.data + row * whole.stride + col, whole.stride};
}

/* result[i][j] is the least of left[i][p] + right[p][j]. */
typedef struct {
    veche_window left, right, result;
    int64_t rows, depth, cols;
} veche_min_plus;

typedef struct {
    void (*multiply)(const veche_min_plus *product);
} veche_ordering_kernels;

VECHE_DECLARE_FLOAT64_KERNELS(ordering)

#endif
