/* Summaries of each column, over the values that are not gaps. O(nd) time, O(d) memory. */
#ifndef VECHE_SCALING_COLUMNS_H
#define VECHE_SCALING_COLUMNS_H

#include "core/matrix.h"

typedef struct {
    int64_t count;
    double least, greatest; /* infinite if count is 0 */
    double mean;            /* exact for a constant column */
    double deviation;       /* the root of the mean squared distance to the mean */
} veche_column;

/* One summary per column, in the call's memory; NULL on failure. */
veche_column *veche_summarize_columns(veche_call *call, const veche_matrix *x);

#endif
