/* Indices that judge a clustering.
 *
 * A label is a number from 0 to n - 1, for n rows; numbers may be skipped. Rows labeled -1 are
 * unassigned, and every index leaves them out.
 */
#ifndef VECHE_VALIDITY_H
#define VECHE_VALIDITY_H

#include "core.h"

/* How well two labelings of the same n rows agree. Higher is better, and equal partitions score 1.
 */

/* Hubert and Arabie's index, which is 0 on average for unrelated labelings. */
VECHE_API veche_status veche_adjusted_rand(veche_context *context, const int64_t *a,
                                           const int64_t *b, int64_t n, double *score);

/* The mutual information over the arithmetic mean of the two entropies. */
VECHE_API veche_status veche_normalized_mutual_info(veche_context *context, const int64_t *a,
                                                    const int64_t *b, int64_t n, double *score);

#endif
