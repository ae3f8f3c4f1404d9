/* Eigenvalues and eigenvectors of a small symmetric matrix, by Jacobi's rotations.
 * O(n^3) time for each of a few sweeps, and fewer of them if the matrix is nearly diagonal. */
#ifndef VECHE_LINALG_EIGEN_H
#define VECHE_LINALG_EIGEN_H

#include "core/call.h"

/* Fills `values` in falling order, and the rows of `vectors` with their unit eigenvectors. The
 * n x n matrix must be finite, and is overwritten. */
bool veche_symmetric_eigen(veche_call *call, double *matrix, int64_t n, double *values,
                           double *vectors);

#endif
