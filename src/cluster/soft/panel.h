/* The kernels of the soft methods, which work on one panel of rows while it is in cache.
 *
 * A vector holds one column of several rows, so no lane idles, however few the columns. A step of
 * any method is three kernels over a table of VECHE_PANEL_ROWS numbers per cluster: fill it with
 * distances, turn those into masses, and add up the moments that the masses give.
 */
#ifndef VECHE_CLUSTER_SOFT_PANEL_H
#define VECHE_CLUSTER_SOFT_PANEL_H

#include "cluster/rows.h"

/* Not a power of two, which would put every column into the same few cache sets. */
enum { VECHE_PANEL_ROWS = 5 * VECHE_ROW_STEP };

typedef struct {
    const double *strips; /* as veche_pack_rows lays them out; NaN is a gap */
    const double *weights;
    int64_t n_rows; /* a multiple of VECHE_ROW_STEP; the padding has no weight */
    int64_t d;
    bool has_gaps;
} veche_panel;

/* The numbers of scratch that veche_pack_panel needs. */
static inline int64_t veche_panel_scratch(int64_t d) {
    return (VECHE_PANEL_ROWS + VECHE_ROW_STEP) * d;
}

/* A panel of `count` rows of weight 1, for a single pass, which then needs no copy of them all. */
static inline veche_panel veche_pack_panel(const veche_rows *rows, int64_t begin, int64_t count,
                                           double *weights, double *scratch) {
    const int64_t d = rows->cols, n_rows = veche_round_up(count, VECHE_ROW_STEP);
    for (int64_t i = 0; i < n_rows; i++)
        weights[i] = i < count;
    for (int64_t i = 0; i < count; i += VECHE_ROW_STEP)
        veche_pack_step(rows, begin + i, scratch + VECHE_PANEL_ROWS * d, scratch + i * d);
    return (veche_panel){scratch, weights, n_rows, d, rows->extent.has_gaps};
}

/* Squared distances from the k x d centers, over the columns that a row has. */
typedef struct {
    int64_t k;
    double *centers;
    double *scales;    /* NULL, or k x d factors of the differences */
    double *penalties; /* with scales: k x d terms for the columns that a row lacks */
    double *whiteners; /* NULL, or k lower triangular d x d matrices applied to the differences */
} veche_geometry;

typedef enum { VECHE_MEANS, VECHE_VARIANCES, VECHE_COVARIANCES } veche_moment_order;

/* A cluster's sums of mass times powers of (row - center). Taking them about the center, and not
 * the origin, keeps a narrow cluster's variance from being lost to cancellation. */
typedef struct {
    double *mass;    /* one number */
    double *present; /* per column: the mass of the rows that have it */
    double *sums;    /* per column */
    double *squares; /* none, one per column, or the lower triangle of a d x d matrix */
} veche_moments;

static inline int64_t veche_moments_size(veche_moment_order order, int64_t d) {
    return 1 + 2 * d + (order == VECHE_COVARIANCES ? d * d : order == VECHE_VARIANCES ? d : 0);
}

static inline veche_moments veche_moments_of(double *all, veche_moment_order order, int64_t d,
                                             int64_t cluster) {
    double *own = all + cluster * veche_moments_size(order, d);
    return (veche_moments){own, own + 1, own + 1 + d, own + 1 + 2 * d};
}

/* The columns of scratch, each as long as a panel's, that add_moments needs. */
static inline int64_t veche_moments_scratch(int64_t d) {
    return d + 3;
}

typedef struct {
    void (*distances)(const veche_panel *panel, const veche_geometry *geometry, double *table);

    /* Writes the cluster of least distance plus bias, the first of equals. Biases may be NULL. */
    void (*label)(const double *table, int64_t n_rows, int64_t k, const double *biases,
                  int64_t *labels);

    /* Distances, plus `offset`, become weight x membership, or with `raised` weight x
     * membership^m. Returns the panel's part of J. */
    double (*fuzzify)(const veche_panel *panel, int64_t k, double m, double offset, bool raised,
                      double *table);

    /* Distances plus biases are -2 ln(weighted density), and become weight x posterior.
     * Returns the panel's negative log-likelihood. */
    double (*posteriors)(const veche_panel *panel, int64_t k, const double *biases, double *table,
                         double *log_densities);

    /* Of the posteriors, weighted, from a table that holds weight x posterior. */
    double (*entropy)(const veche_panel *panel, int64_t k, const double *table);
} veche_panel_kernels;

VECHE_DECLARE_FLOAT64_KERNELS(panel)

typedef struct {
    void (*add_moments)(const veche_panel *panel, const veche_geometry *geometry,
                        veche_moment_order order, const double *table, double *scratch,
                        double *moments);
} veche_moment_kernels;

VECHE_DECLARE_FLOAT64_KERNELS(moment)

#endif
