/* Row operations on small dense matrices, whose rows are padded with zeros to whole vectors. */
#ifndef VECHE_LINALG_TABLE_H
#define VECHE_LINALG_TABLE_H

#include "core/call.h"
#include "linalg/householder.h"

/* A table's stride, and the ends of any range of its columns, are multiples of this. */
enum { VECHE_TABLE_STEP = 8 };

enum { VECHE_BAND = 3 }; /* rows of a product that are formed together */

typedef struct {
    double *data;
    int64_t stride;
} veche_table;

static inline double *veche_table_row(veche_table table, int64_t row) {
    return table.data + row * table.stride;
}

static inline veche_table veche_from_row(veche_table table, int64_t row) {
    return (veche_table){veche_table_row(table, row), table.stride};
}

static inline veche_table veche_from_col(veche_table table, int64_t col) {
    return (veche_table){table.data + col, table.stride};
}

static inline int64_t veche_padded(int64_t n_cols) {
    return veche_round_up(n_cols, VECHE_TABLE_STEP);
}

/* Polls while it clears them: the first touch of a large block can take a second. */
double *veche_new_zeros(veche_call *call, int64_t count);

/* A table of zeros, and a padded copy. Their data are NULL if the call has failed. */
veche_table veche_new_table(veche_call *call, int64_t n_rows, int64_t n_cols);
veche_table veche_clone_table(veche_call *call, veche_table from, int64_t n_rows, int64_t n_cols);

/* Neither table needs padding. */
void veche_copy_table(veche_table from, int64_t n_rows, int64_t n_cols, veche_table to);

/* sides = upper^-1 sides. The n x n triangle needs no padding. */
typedef struct {
    veche_table upper, sides;
    int64_t n, n_cols;
    double noise; /* numerators up to this count as zero */
    bool sides_are_upper;
} veche_division;

bool veche_divide(veche_call *call, veche_division job);

/* result -= left right. `left` needs no padding, and may be read transposed. */
typedef struct {
    veche_table result, left, right;
    int64_t n_rows, n_inner, n_cols;
    bool transposed;
} veche_table_product;

bool veche_subtract_product(veche_call *call, veche_table_product job);

/* table = (I - factor v v') table, over a padded number of columns. */
typedef struct {
    veche_table table;
    int64_t n_rows, n_cols;
    const double *v;
    double factor;
    double *squares; /* receives each column's sum of squares below the first row */
} veche_reflection;

bool veche_reflect_table(veche_call *call, veche_reflection job);

/* Its data are NULL on failure. */
veche_table veche_invert_upper(veche_call *call, veche_table upper, int64_t n);

typedef struct {
    /* Brings the first n_cols columns to unit length, and gives their lengths; 1 for zeros. */
    void (*normalize)(veche_table table, int64_t n_rows, int64_t n_cols, double *lengths);
    /* Subtracts from `row` the sum of factors[i * step] times row i, over n_rows rows. */
    void (*subtract)(const double *factors, int64_t step, veche_table table, int64_t n_rows,
                     veche_range cols, double *row);
    void (*subtract_product)(const veche_table_product *product, veche_range rows);
    /* These two do a range of the columns of a veche_division and of a veche_reflection. */
    void (*substitute)(veche_table upper, int64_t n, veche_table sides, veche_range cols,
                       double noise);
    void (*reflect)(veche_table table, int64_t n_rows, const double *v, double factor,
                    veche_range cols, double *squares);
} veche_table_kernels;

VECHE_DECLARE_FLOAT64_KERNELS(table)

#endif
