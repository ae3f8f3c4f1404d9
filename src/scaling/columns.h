/* Summaries of each column, over the values that are not gaps. O(nd) time, O(d) memory.
 * The matrix must have a row. */
#ifndef VECHE_SCALING_COLUMNS_H
#define VECHE_SCALING_COLUMNS_H

#include "core/matrix.h"

typedef struct {
    double least, greatest; /* infinite if the column has only gaps */
    double mean;            /* exact for a constant column */
    double deviation;       /* the root of the mean squared distance to the mean */
} veche_column;

/* The point of a column's range that is nearest to 0. No value grows if it is subtracted. */
static inline double veche_nearest_to_zero(veche_column column) {
    return column.least > 0 ? column.least : column.greatest < 0 ? column.greatest : 0;
}

/* One summary per column, in the call's memory; NULL on failure. `weights` has one per row, of
 * ordinary magnitude, or is NULL. A row of weight 0 is left out. */
veche_column *veche_summarize_weighted_columns(veche_call *call, const veche_matrix *x,
                                               const double *weights);

static inline veche_column *veche_summarize_columns(veche_call *call, const veche_matrix *x) {
    return veche_summarize_weighted_columns(call, x, NULL);
}

/* The kernels read a matrix in lines of `width` values. A line is a row, or enough short rows to
 * fill vectors, and then the last line can be short. Place j of a line is in column j % cols. */
typedef struct {
    veche_matrix x;
    int64_t width, count;
    double *origins, *units; /* per place */
} veche_lines;

/* Arrays over the places of a line are padded to a multiple of this. */
enum { VECHE_LINE_PADDING = 8 };

/* Makes room for the origins and units, which start at 0. */
bool veche_make_lines(veche_call *call, const veche_matrix *x, bool join_rows, veche_lines *lines);

/* Per place. The sums are of (x - origin) * unit. */
typedef struct {
    double *weight, *least, *greatest, *sum, *squares;
} veche_tallies;

typedef struct {
    /* `weights` is NULL, or has one per line. */
    void (*tally)(const veche_lines *lines, const double *weights, int64_t begin, int64_t end,
                  veche_tallies tallies);
    /* Writes (x - origin) / unit, or the inverse, where x has these lines. */
    void (*map)(const veche_lines *lines, bool inverse, int64_t begin, int64_t end, void *out);
} veche_columns_kernels;

VECHE_DECLARE_FLOAT64_KERNELS(columns)

#endif
