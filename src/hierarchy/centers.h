/* The linkages that need only each cluster's center and weight, from rows and in linear memory.
 *
 * Each takes finite float64 rows of any magnitude, which may be equal, and a positive weight per
 * row (NULL: ones). It writes n - 1 merges with SciPy's heights, which are not squared. A row of
 * weight w stands for w equal rows that have merged already.
 */
#ifndef VECHE_HIERARCHY_CENTERS_H
#define VECHE_HIERARCHY_CENTERS_H

#include "core/matrix.h"
#include "hierarchy/merge.h"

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
