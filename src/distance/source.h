/* The caller's objects once checked: rows under a metric, or the distances between them. */
#ifndef VECHE_DISTANCE_SOURCE_H
#define VECHE_DISTANCE_SOURCE_H

#include "distance/space.h"

typedef struct {
    int64_t n;
    veche_object_form form;
    veche_space space;      /* of rows, in float64 */
    veche_matrix distances; /* the other forms, as given */
    double largest;         /* of those distances */
} veche_source;

bool veche_open_source(veche_call *call, const veche_objects *objects, veche_source *source);

/* The distance between objects i < j is item veche_row_offset(source, i) + j of those given. */
static inline int64_t veche_row_offset(const veche_source *source, int64_t i) {
    return source->form == VECHE_OBJECT_SQUARE ? i * source->n : veche_condensed_row(source->n, i);
}

/* It is infinite if one is negative or NaN. */
bool veche_largest_distance(veche_call *call, const veche_matrix *values, double *largest);

typedef struct {
    /* Of values[begin], ..., values[end - 1]; infinite if one is negative or NaN. */
    double (*largest)(const void *values, int64_t begin, int64_t end);
    /* How far the cells (i, j), begin <= i < end and i <= j, are from their mirrors, or from 0. */
    double (*worst_flaw)(const veche_matrix *square, int64_t begin, int64_t end);
} veche_source_kernels;

VECHE_DECLARE_KERNELS(source)

#endif
