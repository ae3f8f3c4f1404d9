/* Distances between rows. They are computed from differences, so they are as accurate far from the
 * origin as near it, and equal rows are at exactly 0. */
#ifndef VECHE_DISTANCE_H
#define VECHE_DISTANCE_H

#include "core.h"

typedef enum {
    VECHE_EUCLIDEAN = 0,
    VECHE_SQEUCLIDEAN,
    VECHE_CITYBLOCK,
    VECHE_CHEBYSHEV,
    VECHE_MINKOWSKI,
    VECHE_COSINE,      /* refuses a row of zeros */
    VECHE_CORRELATION, /* refuses a constant row */
    VECHE_SEUCLIDEAN,
    VECHE_MAHALANOBIS,
    VECHE_CANBERRA,
    VECHE_BRAYCURTIS,
    VECHE_HAMMING,
    VECHE_JACCARD,       /* anything but zero is true */
    VECHE_NAN_EUCLIDEAN, /* NaN is a gap */
    VECHE_GOWER          /* NaN is a gap */
} veche_metric_kind;

/* A metric and its parameters. Every pointer may be NULL, and a NULL metric is Euclidean. */
typedef struct {
    veche_metric_kind kind;
    double p;                         /* Minkowski's power: above 0, or INFINITY */
    const double *weights;            /* one per column; not for seuclidean or Mahalanobis */
    const double *variances;          /* seuclidean: one per column */
    const double *inverse_covariance; /* Mahalanobis: cols x cols */
    const bool *categorical;          /* Gower: the columns that hold codes of categories */
    /* The rows that give Gower's ranges, and the variances or covariance if those are NULL.
     * By default they are the targets, so that one query never changes another's distances. */
    const veche_matrix *reference;
} veche_metric;

VECHE_API veche_metric veche_default_metric(veche_metric_kind kind);

typedef enum {
    VECHE_OBJECT_ROWS = 0,  /* a row of features per object */
    VECHE_OBJECT_CONDENSED, /* one row of n (n - 1) / 2 distances, in the order of veche_pdist */
    VECHE_OBJECT_SQUARE     /* n x n distances: symmetric with a zero diagonal, up to rounding */
} veche_object_form;

/* The input of methods that need only distances. Those must be finite and not negative. */
typedef struct {
    veche_matrix values;
    veche_object_form form;
    const veche_metric *metric; /* between rows; NULL is Euclidean */
} veche_objects;

/* The n (n - 1) / 2 distances between the rows of x, in the order (0, 1), (0, 2), ..., (1, 2), ...
 * `out` has x's dtype. Under a metric with gaps, rows that share no column are at distance NaN. */
VECHE_API veche_status veche_pdist(veche_context *context, const veche_matrix *x,
                                   const veche_metric *metric, void *out);

/* The distance from each query to each target, one row per query. The two matrices and `out` have
 * one dtype. */
VECHE_API veche_status veche_cdist(veche_context *context, const veche_matrix *queries,
                                   const veche_matrix *targets, const veche_metric *metric,
                                   void *out);

#endif
