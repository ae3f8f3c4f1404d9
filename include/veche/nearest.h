/* Exact nearest neighbors under any metric, in linear memory. */
#ifndef VECHE_NEAREST_H
#define VECHE_NEAREST_H

#include "distance.h"

/* The n_neighbors rows of x that are nearest to each query, nearest first, and the lowest row first
 * among equals. With NULL for `queries`, they are the rows of x, and none is its own neighbor.
 * Both outputs have a row per query; `distances` has the dtype of x and of the queries. */
VECHE_API veche_status veche_nearest(veche_context *context, const veche_matrix *x,
                                     const veche_matrix *queries, const veche_metric *metric,
                                     int64_t n_neighbors, void *distances, int64_t *indices);

#endif
