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
    int64_t row;
    int32_t from, to;
} veche_move;

typedef struct {
    /* Adds rows to the tallies of their labels. `buffer` has room for one row. */
    void (*enter_rows)(const veche_tally_layout *layout, const int32_t *labels, int64_t begin,
                       int64_t end, void *buffer, double *tallies);
    /* Lists and counts the rows of a step whose labels differ, and starts to fetch them. */
    int64_t (*find_moves)(const veche_rows *rows, int64_t begin, const int32_t *from,
                          const int32_t *to, veche_move *moves);
    /* Not for rows with gaps. */
    void (*make_moves)(const veche_tally_layout *layout, const veche_move *moves, int64_t count,
                       void *buffer, double *tallies);
} veche_means_kernels;

VECHE_DECLARE_KERNELS(means)

#endif
