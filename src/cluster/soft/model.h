/* The array that a soft fit leaves for placing rows, seen as its parts. */
#ifndef VECHE_CLUSTER_SOFT_MODEL_H
#define VECHE_CLUSTER_SOFT_MODEL_H

#include "cluster/soft/panel.h"

typedef struct {
    veche_geometry geometry;
    double *biases;  /* a mixture's -2 ln(weight x peak density) per component; otherwise NULL */
    double *numbers; /* each cluster's label; the clusters keep the order of their starts */
    double m;        /* the fuzzifier; 0 for a mixture */
    double offset;   /* added to fuzzy distances */
} veche_soft_model;

/* Lays a model out in `array`, with scales of 1 and the clusters numbered in order. */
veche_soft_model veche_new_soft_model(double *array, int64_t k, int64_t d, bool correlated,
                                      double m, double offset);

/* Of a mixture, over the weighted rows. */
typedef struct {
    double objective, entropy;
} veche_placement_totals;

/* Any pointer may be NULL. */
typedef struct {
    int64_t *labels;
    double *memberships, *log_densities;
    const double *weights; /* of the rows, for the totals */
    veche_placement_totals *totals;
} veche_placement;

/* Fails at the first gap, which only a model without whiteners can take. */
bool veche_refuse_gaps(veche_call *call, const veche_matrix *x);

/* Places every row of x, which has been checked, in O(nkd) time or O(nkd^2) with whiteners. */
bool veche_place_rows(veche_call *call, const veche_matrix *x, bool has_gaps,
                      const veche_soft_model *model, veche_placement placement);

/* A rough cost of one row's distances and memberships. */
static inline double veche_placing_ns(const veche_geometry *geometry, int64_t d) {
    const double products = geometry->whiteners ? (double)d * (double)(d + 1) / 2 : (double)d;
    return 1 + (double)geometry->k * (0.3 + 0.03 * products);
}

#endif
