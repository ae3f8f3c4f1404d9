/* Linkage of so few objects that the square matrix of their distances stays in cache.
 *
 * Bookkeeping then costs more than arithmetic does, so every step is a pass over whole rows.
 */
#ifndef VECHE_HIERARCHY_FEW_H
#define VECHE_HIERARCHY_FEW_H

#include "core/memory.h"
#include "hierarchy/forest.h"

enum { VECHE_FEW_OBJECTS = 256 };

/* Rows are an odd number of cache lines long, so that a column spreads over the whole cache. */
static inline int64_t veche_square_stride(int64_t n) {
    return veche_round_up(n, VECHE_SPARE) | VECHE_SPARE;
}

static inline double *veche_alloc_square(veche_call *call, int64_t n) {
    return veche_alloc(call, veche_square_stride(n) * veche_square_stride(n), sizeof(double));
}

/* The functions only read the triangle, and work in a square from veche_alloc_square. */
typedef struct {
    int64_t most_objects; /* for which this route is the faster; at most VECHE_FEW_OBJECTS */
    /* Makes all the merges that are left, always of the closest pair. */
    void (*merge_all)(veche_forest *forest, double *square);
    /* Writes the edges of the minimum spanning tree, in no order. */
    void (*span)(const veche_triangle *triangle, double *square, veche_merge *edges);
} veche_few_kernels;

VECHE_DECLARE_FLOAT64_KERNELS(few)

static inline bool veche_are_few(int64_t n) {
    return n <= veche_few_kernels_float64()->most_objects;
}

#endif
