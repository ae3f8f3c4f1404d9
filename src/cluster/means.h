/* The running sums from which k-means takes its centers and its objective. */
#ifndef VECHE_CLUSTER_MEANS_H
#define VECHE_CLUSTER_MEANS_H

#include "cluster/rows.h"

/* Of one cluster's rows z, about its anchor a. All doubles, so that tallies add as statistics. */
typedef struct {
    double count, weight;
    double squares;                        /* sum w |z - a|^2 */
    double weight_traffic, square_traffic; /* the same, but rows that leave add to them too */
    double sums[]; /* sum w (z - a) for each column; with gaps, then the weight of each column */
} veche_tally;

typedef struct {
    const veche_rows *rows;
    double *anchors; /* k x cols */
    int64_t stride;  /* doubles from one tally to the next */
} veche_tally_layout;

typedef struct {
    /* Moves the rows of the step at `begin` from the tallies of their `old` labels, or from none if
     * that is NULL, to those of their `new` ones. `buffer` has room for a row. */
    void (*move_rows)(const veche_tally_layout *layout, int64_t begin, const int32_t *old,
                      const int32_t *new, void *buffer, double *tallies);
} veche_means_kernels;

VECHE_DECLARE_KERNELS(means)

#endif
