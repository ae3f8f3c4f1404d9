/* Eigenvalues and eigenvectors of a small symmetric matrix, in O(n^3) time: Householder reflections
 * make it tridiagonal, and shifted QR steps make that diagonal. */
#ifndef VECHE_LINALG_EIGEN_H
#define VECHE_LINALG_EIGEN_H

#include "core/call.h"

/* Fills `values` in falling order, and the rows of `vectors` with their unit eigenvectors. The
 * n x n matrix is overwritten. The squares of its entries must not overflow. */
bool veche_symmetric_eigen(veche_call *call, double *matrix, int64_t n, double *values,
                           double *vectors);

#endif
