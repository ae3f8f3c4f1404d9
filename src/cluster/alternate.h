/* The alternating loop of k-means, fuzzy c-means, unascertained means and Gaussian mixtures.
 *
 * A sweep has the method add up statistics over each block of rows, and merges the blocks by
 * addition, in a fixed order. An update turns the statistics into a better model. A public fit
 *
 *   1. calls veche_open_fit, and prepares the rows as its kernels want them (rows.h);
 *   2. calls veche_alternate, which leaves the best model of all the starts;
 *   3. labels every row by that model, and calls veche_close_fit.
 *
 * If the table is kept elsewhere, the same loop runs, and asks for the statistics (blocks.h).
 */
#ifndef VECHE_CLUSTER_ALTERNATE_H
#define VECHE_CLUSTER_ALTERNATE_H

#include "cluster/rows.h"
#include "veche/cluster.h"

typedef struct {
    veche_rows rows;
    veche_fit_options options;
    veche_fit_result *result;
    int64_t k; /* options.n_clusters; or without init, the distinct rows if they are fewer */
    const double *census; /* with blocks: that of the final model, for veche_close_fit */
} veche_fit;

typedef struct {
    void *state; /* passed to the functions */

    /* k records of `width` numbers, each of which opens with a center, in the units of z. */
    double *model;
    int64_t width;

    int64_t n_statistics;
    double row_ns;        /* a rough cost of accumulating one row */
    int64_t scratch_size; /* of a chunk */
    bool cityblock;       /* starting centers are chosen by that distance, not by squares */

    /* The model holds new starting centers: fill in the rest. */
    bool (*start)(veche_call *call, void *state);

    /* NULL, or goes on from an earlier start, whose records the model holds again. */
    bool (*resume)(veche_call *call, void *state);

    /* Adds the chunk's rows to statistics that start at zero. Runs on any thread. A chunk begins at
     * a multiple of VECHE_ROW_STEP. */
    void (*accumulate)(void *state, veche_chunk chunk, double *statistics);

    /* NULL, or a whole sweep in place of `accumulate`, as blocks need. */
    bool (*gather)(veche_call *call, void *state, double *statistics);

    /* Improves the model. The loop stops once *change is at most tol; 0 says that nothing moved. */
    bool (*update)(veche_call *call, void *state, const double *statistics, double *change);

    /* Of the model that was swept last, in the units of z. */
    bool (*objective)(veche_call *call, void *state, const double *statistics, double *objective);
} veche_method;

/* The checks that need no rows. */
bool veche_check_fit(veche_call *call, const veche_fit_options *options,
                     const veche_fit_result *result, int64_t n_rows);

/* Flags for veche_open_fit, beside VECHE_ALLOW_GAPS. */
enum { VECHE_UNIT_ROWS = 4, VECHE_ALLOW_BLOCKS = 8 };

/* Checks the arguments and takes the rows, scaled if they are extreme. */
bool veche_open_fit(veche_call *call, const veche_matrix *x, const veche_fit_options *options,
                    veche_fit_result *result, int flags, veche_fit *fit);

/* Sets the result's objective (still in the units of z), n_iter and converged. */
bool veche_alternate(veche_call *call, const veche_fit *fit, const veche_method *method);

/* Gives the model the centers of one start: those of init, or chosen ones. */
bool veche_place_centers(veche_call *call, const veche_fit *fit, const veche_method *method,
                         int64_t start);

/* One pass over `count` rows. */
bool veche_sweep_rows(veche_call *call, int64_t count, const veche_method *method,
                      double *statistics);

/* Numbers the clusters, rewrites the result's labels and reorders the model's records to match, and
 * writes the result's centers, starts and n_clusters. A cluster that labels no kept row is dropped
 * if `drop_unused`, and no other row may then have its label. */
bool veche_close_fit(veche_call *call, const veche_fit *fit, const veche_method *method,
                     bool drop_unused);

#endif
