/* Recognition by precedent: classifiers that learn from labeled rows.
 *
 * In a fit, `labels` has a class for each row of x, from 0 to n_classes - 1, and every class needs
 * a row. A tie goes to the lowest class.
 */
#ifndef VECHE_RECOGNIZE_H
#define VECHE_RECOGNIZE_H

#include "distance.h"

/* Each class's etalon, which is its mean (n_classes x cols), and its spread: the root of the mean
 * squared distance from its rows to that mean. NaN is a gap and is left out. A class that has no
 * value in a column takes the mean of all rows there. */
VECHE_API veche_status veche_etalons_fit(veche_context *context, const veche_matrix *x,
                                         const int64_t *labels, int64_t n_classes, double *etalons,
                                         double *spreads);

/* Labels each row with its nearest etalon; the two matrices have one dtype. With `spreads`, which
 * need the Euclidean metric, the label is the class of the least mean squared distance instead.
 * A metric that has scales should be given them, or a reference, since it would otherwise estimate
 * them from the etalons. Under a metric with gaps, a row with no value gets -1. */
VECHE_API veche_status veche_etalons_predict(veche_context *context, const veche_matrix *x,
                                             const veche_matrix *etalons, const double *spreads,
                                             const veche_metric *metric, int64_t *labels);

/* Splitting etalons are a tree. A node covers each class of its rows with a Euclidean sphere about
 * the class's mean, and hands each overlap that is still mixed to a node of the next level. */
typedef enum {
    VECHE_SPLIT_BY_SPHERES = 0, /* the spheres that hold a row choose its branch */
    VECHE_SPLIT_BY_POLES, /* they told too little apart: two rows do, with a branch for each */
    VECHE_SPLIT_NO_MORE   /* the nearest center decides */
} veche_split_kind;

typedef struct {
    int64_t kind; /* a veche_split_kind */
    int64_t first_sphere, n_spheres;
    int64_t first_branch, n_branches; /* in rising order of signature */
} veche_split_node;

typedef struct {
    int64_t signature; /* stands for a set of the node's spheres */
    int64_t next;      /* a later node, or -1 - class */
} veche_split_branch;

/* Flat arrays, which may be stored as they are. Some centers are training rows. */
typedef struct {
    int64_t cols, n_classes, n_nodes, n_spheres, n_branches;
    veche_split_node *nodes;
    double *centers; /* n_spheres x cols */
    double *radii;   /* for the first of two poles, how much farther it may be and still win */
    int64_t *classes;
    veche_split_branch *branches;
    int64_t n_levels;
    int64_t n_errors; /* among the training rows */
} veche_splitting;

typedef struct {
    int64_t max_levels; /* the last level decides by the nearest center */
    double accuracy;    /* the share of the training rows at which to stop, from 0 to 1 */
} veche_splitting_options;

/* No limit on the levels, and an accuracy of 1: only equal rows of different classes are missed. */
VECHE_API veche_splitting_options veche_default_splitting_options(void);

/* Gaps are refused. After a success, release the model with veche_splitting_free. */
VECHE_API veche_status veche_splitting_fit(veche_context *context, const veche_matrix *x,
                                           const int64_t *labels, int64_t n_classes,
                                           const veche_splitting_options *options,
                                           veche_splitting *model);

VECHE_API void veche_splitting_free(veche_splitting *model);

/* A row that no sphere of a node holds goes to that node's nearest center, or with `reject`, gets
 * -1. The model's indices are checked first, so it may come from a file. */
VECHE_API veche_status veche_splitting_predict(veche_context *context, const veche_matrix *x,
                                               const veche_splitting *model, bool reject,
                                               int64_t *labels);

/* A node of a decision tree. A leaf has the column -1, and its class in `low`. */
typedef struct {
    int32_t column;
    int32_t low, high; /* later nodes: for a value up to the threshold, and for any other */
    float threshold;
} veche_tree_node;

/* Decision trees that were grown elsewhere. Each tree's nodes run from its root to the next root.
 */
typedef struct {
    int64_t n_classes, n_trees, n_nodes;
    const int64_t *roots;
    const veche_tree_node *nodes;
} veche_forest;

/* How many trees vote for each class: rows x n_classes. x is float32. The indices are checked. */
VECHE_API veche_status veche_forest_votes(veche_context *context, const veche_matrix *x,
                                          const veche_forest *forest, int64_t *votes);

#endif
