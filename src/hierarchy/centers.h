/* The linkages that need only each cluster's center and weight, from rows and in linear memory.
 *
 * Each takes finite float64 rows of any magnitude, and a positive weight per row (NULL: ones).
 * Equal rows cost time in the square of their number, so merge them first. Each writes n - 1 merges
 * with SciPy's heights, which are not squared. A row of weight w stands for w equal rows that have
 * merged already.
 */
#ifndef VECHE_HIERARCHY_CENTERS_H
#define VECHE_HIERARCHY_CENTERS_H

#include "distance/space.h"
#include "hierarchy/merge.h"

/* Moves a Euclidean space's column weights into its float64 rows, so that rows at distance 0 are
 * equal. It copies the rows only if there are weights. */
bool veche_make_rows_plain(veche_call *call, veche_space *space);

/* A merge comes after those that built its two clusters and is no lower than they are, so a stable
 * sort by height puts the list in order. */
bool veche_ward_merges(veche_call *call, const veche_matrix *x, const double *weights,
                       veche_merge *merges);

/* These two come in their final order. Do not sort them, since a height can fall. */
bool veche_centroid_merges(veche_call *call, const veche_matrix *x, const double *weights,
                           veche_merge *merges);

/* A merged center is midway between the two, so weights play no part. */
bool veche_median_merges(veche_call *call, const veche_matrix *x, veche_merge *merges);

#endif
