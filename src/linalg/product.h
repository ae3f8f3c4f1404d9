/* Taking a product of matrices from a few rows, which is nearly all the work of a factorization. */
#ifndef VECHE_LINALG_PRODUCT_H
#define VECHE_LINALG_PRODUCT_H

#include "core/cpu.h"

enum { VECHE_PRODUCT_ROWS = 6 }; /* as many as a tile of registers holds */

/* to[i][j] -= the sum over t of factors[i][t] * terms[t][j]. */
typedef struct {
    double *to;
    const double *factors, *terms;
    int64_t stride; /* between the rows of all three */
    int64_t n_rows, n_terms, n_cols;
    bool lower;      /* terms[t][j] is 0 for j > t */
    bool transposed; /* the factors are stored as [t][i] */
} veche_matrix_product;

typedef struct {
    void (*subtract)(const veche_matrix_product *product);
} veche_product_kernels;

VECHE_DECLARE_FLOAT64_KERNELS(product)

#endif
