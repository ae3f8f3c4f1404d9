/* The distances between all pairs of objects, in float64. */
#ifndef VECHE_HIERARCHY_TRIANGLE_H
#define VECHE_HIERARCHY_TRIANGLE_H

#include "distance/source.h"
#include "veche/hierarchy.h"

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

/* A matrix of the call's own, which may be overwritten. */
bool veche_copy_triangle(veche_call *call, const veche_source *source, veche_triangle *triangle);

/* The caller's matrix if it will serve, so it must not be written to. */
bool veche_view_triangle(veche_call *call, const veche_source *source, veche_triangle *triangle);

#endif
