/* Putting columns on a common scale: z = (x - offset) / scale. NaN is a gap, and stays one. */
#ifndef VECHE_SCALING_H
#define VECHE_SCALING_H

#include "core.h"

typedef enum {
    VECHE_SCALE_STANDARD = 0, /* mean, and standard deviation over n */
    VECHE_SCALE_RANGE,        /* least value, and range */
    VECHE_SCALE_ROBUST        /* median, and interquartile range (the range, if that is 0) */
} veche_scaling;

/* Fills one offset and one scale per column. A constant column gets the scale 1, so it maps to 0.
 */
VECHE_API veche_status veche_scaling_fit(veche_context *context, const veche_matrix *x,
                                         veche_scaling method, double *offsets, double *scales);

/* `out` has x's shape and dtype, and may be x's own data. */
VECHE_API veche_status veche_scaling_transform(veche_context *context, const veche_matrix *x,
                                               const double *offsets, const double *scales,
                                               void *out);

VECHE_API veche_status veche_scaling_inverse(veche_context *context, const veche_matrix *z,
                                             const double *offsets, const double *scales,
                                             void *out);

#endif
