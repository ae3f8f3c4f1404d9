/* The caller's objects once checked, and the matrix of their distances. */
#ifndef VECHE_HIERARCHY_SOURCE_H
#define VECHE_HIERARCHY_SOURCE_H

#include "distance/space.h"
#include "veche/hierarchy.h"

typedef struct {
    int64_t n;
    veche_object_form form;
    veche_space space;      /* of rows, in float64 */
    veche_matrix distances; /* the other forms, as given */
    double largest;         /* of those distances */
} veche_source;

/* The distance between objects i < j is cells[offset[i] + j]. */
typedef struct {
    int64_t n;
    double *cells;
    int64_t *offset;
    double largest;
} veche_triangle;

static inline int64_t veche_cell(const veche_triangle *triangle, int64_t i, int64_t j) {
    return triangle->offset[veche_min(i, j)] + veche_max(i, j);
}

/* The distances from object i to i + 1, i + 2, ... */
static inline double *veche_later(const veche_triangle *triangle, int64_t i) {
    return triangle->cells + (triangle->offset[i] + i + 1);
}

/* A power of two that keeps weighted sums of the distances, or of their squares, in range. It moves
 * the largest no lower than it must, to leave room for the smallest. */
double veche_triangle_scale(const veche_triangle *triangle, bool squares);

bool veche_open_source(veche_call *call, const veche_objects *objects, veche_source *source);

/* A matrix of the call's own, which may be overwritten. */
bool veche_copy_triangle(veche_call *call, const veche_source *source, veche_triangle *triangle);

/* The caller's matrix if it will serve, so it must not be written to. */
bool veche_view_triangle(veche_call *call, const veche_source *source, veche_triangle *triangle);

typedef struct {
    /* Of values[begin], ..., values[end - 1]; infinite if one is negative or NaN. */
    double (*largest)(const void *values, int64_t begin, int64_t end);
    /* How far the cells (i, j), begin <= i < end and i <= j, are from their mirrors, or from 0. */
    double (*worst_flaw)(const veche_matrix *square, int64_t begin, int64_t end);
} veche_source_kernels;

VECHE_DECLARE_KERNELS(source)

#endif
