/* Exact nearest neighbors within a space, in linear memory. */
#ifndef VECHE_DISTANCE_NEAREST_H
#define VECHE_DISTANCE_NEAREST_H

#include "distance/space.h"

/* Each query's k nearest targets, nearest first and the lowest index first among equals. */
typedef struct {
    int64_t k;        /* at least 1, and at most the targets that a query can choose from */
    bool skip_self;   /* the queries are the targets, and no row is its own neighbor */
    void *distances;  /* queries x k, in the space's dtype */
    int64_t *indices; /* queries x k */
} veche_neighbors;

bool veche_find_neighbors(veche_call *call, const veche_space *space, veche_neighbors neighbors);

#endif
