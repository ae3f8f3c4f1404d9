/* What the soft fits share within the alternating loop: the sweep, the start and the finish.
 *
 * A fit keeps its state in a struct that opens with a veche_soft. The loop's records are the truth;
 * `model` is rebuilt from them, in the units of z, before each sweep.
 */
#ifndef VECHE_CLUSTER_SOFT_SOFT_H
#define VECHE_CLUSTER_SOFT_SOFT_H

#include "cluster/alternate.h"
#include "cluster/soft/model.h"
#include "veche/soft.h"

/* What a row of weight 1 adds to a cluster's mass. */
typedef enum {
    VECHE_BY_LABEL,              /* 1 for its given cluster */
    VECHE_BY_NEAREST,            /* 1 for its nearest */
    VECHE_BY_LIKELIEST,          /* 1 for its likeliest */
    VECHE_BY_NEAREST_MEMBERSHIP, /* its membership, for its nearest */
    VECHE_BY_MEMBERSHIP,
    VECHE_BY_RAISED_MEMBERSHIP, /* membership^m */
    VECHE_BY_POSTERIOR
} veche_masses;

typedef struct {
    veche_fit fit;
    veche_method method;
    veche_strips strips;
    veche_soft_model model;
    veche_masses masses;
    veche_moment_order order;
    const int64_t *labels; /* for VECHE_BY_LABEL, per row of x */
    double *costs;         /* VECHE_BY_LIKELIEST leaves each row's -ln(weighted density) here */
    int64_t n_started;     /* the starts before this one */
    double best_radius;    /* of the start with the least objective */
} veche_soft;

/* The statistics of a sweep are the objective, and then each cluster's moments. */
static inline veche_moments veche_soft_moments(const veche_soft *soft, const double *statistics,
                                               int64_t cluster) {
    return veche_moments_of((double *)statistics + 1, soft->order, soft->fit.rows.cols, cluster);
}

static inline double *veche_soft_record(const veche_soft *soft, int64_t cluster) {
    return soft->method.model + cluster * soft->method.width;
}

/* Packs the rows, lays the model out in `array` (or NULL) and completes the method. The caller has
 * opened the fit, and set the masses, the order, and the method's width, start and update. */
bool veche_open_soft(veche_call *call, veche_soft *soft, double *array, double m, double offset);

/* A sweep under other masses or another order than the fit's. Returns its statistics, or NULL. */
double *veche_soft_sweep(veche_call *call, const veche_soft *variant);

/* Of fuzzy clusters: the root of J per unit of mass. */
double veche_soft_radius(const veche_soft *soft, const double *statistics);

/* Copies the centers from the records into the model. */
void veche_install_centers(const veche_soft *soft);

/* Moves each center to its mean, unless it has no mass, and returns the longest move. */
double veche_move_centers(const veche_soft *soft, const double *statistics);

/* A few steps of k-means, by the model's distances or the given labels. Seeds are rows, and in many
 * dimensions a row is about as far from its own group as from the others. */
bool veche_settle_centers(veche_call *call, const veche_soft *soft);

/* The centers that lie on an earlier one, as far as the clusters' radius can tell. */
bool veche_count_merged(veche_call *call, const veche_soft *soft, int64_t *n_merged);

/* Turns the model into the caller's units, labels every row by it and closes the fit. */
bool veche_close_soft(veche_call *call, veche_soft *soft, veche_placement_totals *totals);

#endif
