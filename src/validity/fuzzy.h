/* The sums over rows that the fuzzy indices need, a panel at a time. */
#ifndef VECHE_VALIDITY_FUZZY_H
#define VECHE_VALIDITY_FUZZY_H

#include "cluster/soft/panel.h"

/* J, and the two sides of the weighted mean of the silhouette widths. */
enum { VECHE_FUZZY_OBJECTIVE, VECHE_FUZZY_WIDTHS, VECHE_FUZZY_WEIGHTS, VECHE_FUZZY_SUMS };

typedef struct {
    /* Takes two tables as in panel.h: the squared distances, and the memberships. */
    void (*add_rows)(const veche_panel *panel, int64_t k, const double *squares,
                     const double *memberships, double m, double alpha, double *sums);
} veche_fuzzy_kernels;

VECHE_DECLARE_FLOAT64_KERNELS(fuzzy)

#endif
