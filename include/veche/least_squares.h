/* Linear least squares: the x that minimizes the sum of w_i |a_i x - b_i|^2, plus ridge |x|^2.
 *
 * Of several such x, the shortest is returned. Rank and condition are those of the weighted columns
 * at unit length, so they depend on no column's unit. Arithmetic and results are float64.
 *
 * A complex number is a real and an imaginary part side by side. A matrix of them counts both in
 * its `cols`, and so takes two doubles for each entry of a result.
 */
#ifndef VECHE_LEAST_SQUARES_H
#define VECHE_LEAST_SQUARES_H

#include "core.h"

/* A zeroed struct, or NULL, holds the defaults. */
typedef struct {
    bool is_complex;       /* of a, b and the coefficients alike */
    const double *weights; /* one per row, or NULL */
    double ridge;
    double rcond; /* a column is dependent if the others leave no more than this share of its
                     length; 0: max(rows, columns, 128) times the machine epsilon */
} veche_lstsq_options;

/* The caller sets every pointer. A batch has one of each after another. */
typedef struct {
    double *coef;      /* columns of a x columns of b */
    double *residual;  /* per column of b: the weighted sum of squares, without the ridge */
    int64_t *rank;     /* one number */
    double *condition; /* one number; infinite if the columns are dependent */
} veche_lstsq_result;

/* Solves n_problems systems of one shape, whose rows follow one another in a, b and the weights. */
VECHE_API veche_status veche_lstsq(veche_context *context, const veche_matrix *a,
                                   const veche_matrix *b, int64_t n_problems,
                                   const veche_lstsq_options *options,
                                   const veche_lstsq_result *result);

/* The Moore-Penrose inverse of each of n_problems matrices, laid out as above. */
VECHE_API veche_status veche_pinv(veche_context *context, const veche_matrix *a, int64_t n_problems,
                                  bool is_complex, double rcond, double *inverse);

/* A problem whose rows arrive in parts. Start with n_rows = 0, and veche_lstsq_stream_size zeros in
 * `state`. A call that fails leaves the stream as it was. */
typedef struct {
    int64_t n_terms, n_targets; /* columns of a and of b; a complex column counts once */
    bool is_complex;
    int64_t n_rows;
    double *state;
} veche_lstsq_stream;

VECHE_API int64_t veche_lstsq_stream_size(const veche_lstsq_stream *stream);

VECHE_API veche_status veche_lstsq_add(veche_context *context, const veche_matrix *a,
                                       const veche_matrix *b, const double *weights,
                                       veche_lstsq_stream *stream);

/* Adds the rows that `other` has seen. */
VECHE_API veche_status veche_lstsq_merge(veche_context *context, const veche_lstsq_stream *other,
                                         veche_lstsq_stream *stream);

VECHE_API veche_status veche_lstsq_solve(veche_context *context, const veche_lstsq_stream *stream,
                                         double ridge, double rcond,
                                         const veche_lstsq_result *result);

#endif
