/* Finding equal rows by hashing, in linear time and memory. */
#ifndef VECHE_CORE_DUPLICATES_H
#define VECHE_CORE_DUPLICATES_H

#include "core/matrix.h"

typedef struct {
    int64_t n_distinct;
    int64_t *group; /* per row; groups are numbered by first appearance */
    int64_t *first; /* per group, its first row */
} veche_duplicates;

/* Rows are equal if their bytes are, so 0.0 and -0.0 differ. */
bool veche_find_duplicates(veche_call *call, const void *rows, int64_t n, size_t row_bytes,
                           veche_duplicates *found);

/* One copy of each row, in order of first appearance. */
typedef struct {
    veche_matrix x;  /* may be the original, if that has no copies */
    double *weights; /* per distinct row, the sum over its copies */
    int64_t *group;  /* per original row, its distinct row */
    int64_t *first;  /* per distinct row, its first original row */
} veche_distinct;

/* Here 0.0 and -0.0 are equal. Without `weights`, every row weighs 1. */
bool veche_merge_duplicates(veche_call *call, const veche_matrix *x, const double *weights,
                            veche_distinct *distinct);

#endif
