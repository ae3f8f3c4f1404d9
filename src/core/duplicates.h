/* Finding equal rows by hashing, in linear time and memory. */
#ifndef VECHE_CORE_DUPLICATES_H
#define VECHE_CORE_DUPLICATES_H

#include "core/call.h"

typedef struct {
    int64_t n_distinct;
    int64_t *group; /* per row; groups are numbered by first appearance */
    int64_t *first; /* per group, its first row */
} veche_duplicates;

/* Rows are equal if their bytes are, so 0.0 and -0.0 differ. */
bool veche_find_duplicates(veche_call *call, const void *rows, int64_t n, size_t row_bytes,
                           veche_duplicates *found);

#endif
