/* Reducing tiles of float64 distances over runs of rows, each run being a cluster. */
#ifndef VECHE_DISTANCE_RUNS_H
#define VECHE_DISTANCE_RUNS_H

#include "distance/engine.h"

typedef struct {
    double sum, least, greatest;
} veche_run;

#define VECHE_EMPTY_RUN ((veche_run){0, __builtin_inf(), 0})

static inline veche_run veche_join_runs(veche_run a, veche_run b) {
    return (veche_run){a.sum + b.sum, a.least < b.least ? a.least : b.least,
                       a.greatest > b.greatest ? a.greatest : b.greatest};
}

/* What some rows have gathered so far from the sorted rows, which they must meet in order. Each
 * array is padded to whole vectors. */
typedef struct {
    double *cluster; /* the row's own */
    double *open;    /* the sum of distances to the cluster being met */
    double *own;     /* the same sum for its own cluster, once that has been met */
    double *nearest; /* the least mean distance to another cluster */
} veche_tally;

/* A sorted row, as the tallies meet it. */
typedef struct {
    double cluster;
    double closing; /* 1 / the cluster's size on its last row, and otherwise 0 */
} veche_step;

typedef struct {
    veche_run (*summarize)(const double *values, int64_t count);
    /* The tallies of the block's columns meet its rows. */
    void (*meet_rows)(const veche_block *block, const veche_step *steps, const veche_tally *tally);
    /* The tallies of the block's rows, which fill whole vectors, meet its columns. */
    void (*meet_columns)(const veche_block *block, const veche_step *steps,
                         const veche_tally *tally);
} veche_runs_kernels;

VECHE_DECLARE_FLOAT64_KERNELS(runs)

#endif
