/* A partial assignment with its dual prices, and the vector kernels that extend it. */
#ifndef VECHE_ASSIGNMENT_PATHS_H
#define VECHE_ASSIGNMENT_PATHS_H

#include "core/cpu.h"

/* The arrays that run over columns are padded to a multiple of this. */
enum { VECHE_COLUMN_PADDING = 8 };

/* The net cost of a pair is factor * cost - price. Every assigned row holds a column of least net
 * cost, so the assignment is optimal once it is complete. */
typedef struct {
    const double *cost;
    int64_t rows, cols; /* rows <= cols */
    double factor;      /* a power of two; negative to maximize */
    double *price;
    int64_t *row_of_col, *col_of_row; /* -1 if free */

    /* The search for a path. */
    double *distance;         /* per column; NaN once it is settled */
    int64_t *reached_from;    /* per column, the row before it */
    int64_t *settled;         /* columns, in order */
    double *settled_distance; /* in the same order */
} veche_matching;

typedef struct {
    /* Sets `price` to each column's least cost and `reached_from` to the first row that has it.
     * Returns the largest finite magnitude, or NaN if a cost is NaN or minus infinity. */
    double (*survey)(const veche_matching *matching);

    /* Assigns a free row along a shortest augmenting path. Returns the number of rows that it
     * scanned, or 0 if there is no path. */
    int64_t (*augment)(const veche_matching *matching, int64_t row);
} veche_paths_kernels;

VECHE_DECLARE_FLOAT64_KERNELS(paths)

#endif
