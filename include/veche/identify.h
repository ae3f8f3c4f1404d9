/* Local models: one polynomial for each cluster of rows, fitted by least squares.
 *
 * Labels come from any clustering, such as veche_fuzzy_cmeans, and those of new rows from
 * veche_soft_predict. Complex numbers are laid out as in least_squares.h.
 */
#ifndef VECHE_IDENTIFY_H
#define VECHE_IDENTIFY_H

#include "blocks.h"
#include "least_squares.h"

/* In cluster c, output o is the sum over the terms t of coef[c][t][o] times the product over the
 * inputs i of ((x[i] - shift[c][i]) / scale[c][i]) ^ exponents[t][i].
 *
 * The caller sets every field, and the fit fills the last three arrays. */
typedef struct {
    int64_t n_clusters, n_terms, n_inputs, n_outputs;
    bool is_complex; /* of x, y, shift and coef alike */
    const int64_t *exponents;
    double *shift; /* the midrange; 0 unless lowering the input's power always gives a term */
    double *scale; /* a power of two */
    double *coef;
} veche_polynomials;

/* What the fit found in each cluster. The caller sets the pointers; only the last may be NULL. */
typedef struct {
    int64_t *n_rows;    /* of positive weight */
    bool *is_global;    /* it has fewer rows than terms, and took the model of all the rows */
    int64_t *rank;      /* of the model that it took */
    double *condition;  /* likewise */
    double *residual;   /* per output: the weighted sum of squares over its own rows */
    double *bounds;     /* 2 x x->cols: the least and the greatest values that its model saw */
    double *null_space; /* n_terms x n_terms (twice the rows, if complex): changes to an output's
                           coefficients that change no fitted value, and then rows of zeros */
} veche_polynomial_report;

/* `labels` may be NULL for one cluster, and a row labeled -1 serves the global model alone.
 * `weights` may be NULL. The ridge acts on `coef`, and spares the constant term. */
VECHE_API veche_status veche_polynomials_fit(veche_context *context, const veche_matrix *x,
                                             const veche_matrix *y, const int64_t *labels,
                                             const double *weights, double ridge,
                                             const veche_polynomials *model,
                                             const veche_polynomial_report *report);

/* The same for a table in blocks, which have y and labels, and float64 in x. It asks twice for each
 * cluster. It takes no weights, and leaves out the step that refines an ill-conditioned solution.
 */
VECHE_API veche_status veche_polynomials_fit_blocks(veche_context *context,
                                                    const veche_blocks *blocks, double ridge,
                                                    const veche_polynomials *model,
                                                    const veche_polynomial_report *report);

/* Fills x->rows x n_outputs values. A row labeled -1 gets NaN. */
VECHE_API veche_status veche_polynomials_predict(veche_context *context,
                                                 const veche_polynomials *model,
                                                 const veche_matrix *x, const int64_t *labels,
                                                 double *y);

/* Polynomials that give some variables of a plant from the present and past values of others. */
typedef struct {
    veche_polynomials polynomials;
    const int64_t *columns, *lags; /* per input: its variable, and how many steps old it is */
    const int64_t *targets;        /* per output: its variable */
    /* A row takes the center nearest to (input - mean) / spread. Only `spread` is always real. */
    const double *mean, *spread, *centers;
    const double *bounds; /* laid out as in the report; beyond them a row is extrapolated */
} veche_equation;

/* What a step has to say of its values. A later flag hides an earlier one. */
typedef enum {
    VECHE_FLAG_NONE = 0,
    VECHE_FLAG_EXTRAPOLATED,
    VECHE_FLAG_UNSOLVED, /* a value waits for another of the same step */
    VECHE_FLAG_MISSING   /* a value waits for an input, or for the past */
} veche_step_flag;

/* A row per step and a column per variable, with NaN for a gap. */
typedef struct {
    int64_t n_steps, n_variables;
    const double *past; /* where lagged values are read; `now` itself makes it a free run */
    double *now;
    int64_t *clusters; /* receives the cluster that each value of `now` belongs to, or -1 */
    int64_t *flags;    /* receives a veche_step_flag per step */
} veche_steps;

/* Fills the gaps among the targets of steps->now, a step at a time, by each equation in its turn.
 * All of them must be real, or all complex. */
VECHE_API veche_status veche_run_equations(veche_context *context, const veche_equation *equations,
                                           int64_t n_equations, const veche_steps *steps);

#endif
