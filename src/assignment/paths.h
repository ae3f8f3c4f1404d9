/* A partial assignment with its dual prices, and the vector kernels that extend it. */
#ifndef VECHE_ASSIGNMENT_PATHS_H
#define VECHE_ASSIGNMENT_PATHS_H

#include "core/cpu.h"

/* The arrays that run over columns are padded to a multiple of this. */
enum { VECHE_COLUMN_PADDING = 8 };

typedef struct {
    int64_t col;
    double price, distance;
} veche_settled;

/* The net cost of a pair is factor * cost - price. Every assigned row holds a column of least net
 * cost, so the assignment is optimal once it is complete. */
typedef struct {
    const void *cost;
    bool is_integer;                  /* int64_t, and otherwise double */
    int64_t rows, cols;               /* rows <= cols */
    double factor;                    /* a power of two; negative to maximize */
    double *price;                    /* minus infinity in the padding */
    int64_t *row_of_col, *col_of_row; /* -1 if free */

    /* The search for a path. */
    double *distance;      /* per column */
    int64_t *reached_from; /* per column, the row before it */
    veche_settled *settled;
} veche_matching;

static inline double veche_cost(const veche_matching *m, int64_t row, int64_t col) {
    const int64_t at = row * m->cols + col;
    return m->factor *
           (m->is_integer ? (double)((const int64_t *)m->cost)[at] : ((const double *)m->cost)[at]);
}

typedef struct {
    double length;     /* infinite if no path was found */
    int64_t n_scanned; /* whole rows of costs */
} veche_path;

/* Ends a search that has reached the free column `col` at the distance `level`. */
static inline void veche_take_path(const veche_matching *m, int64_t n_settled, int64_t col,
                                   double level) {
    for (const veche_settled *s = m->settled; s < m->settled + n_settled; s++)
        m->price[s->col] = s->price - (level - s->distance);
    while (col >= 0) {
        const int64_t row = m->reached_from[col], given_up = m->col_of_row[row];
        m->row_of_col[col] = row;
        m->col_of_row[row] = col;
        col = given_up;
    }
}

enum { VECHE_SHORTLIST_LENGTH = 24 };

/* A row's cheapest columns. Prices only fall, so the floor stays true as the list grows stale. */
typedef struct {
    double floor; /* no other column has a lower net cost */
    int64_t count;
    int64_t cols[VECHE_SHORTLIST_LENGTH];
    double costs[VECHE_SHORTLIST_LENGTH]; /* times the factor */
} veche_shortlist;

typedef struct {
    /* For some columns, sets `price` to the least cost and `reached_from` to the first row that has
     * it. Returns the largest finite magnitude, or infinity if a cost is NaN, minus infinity or
     * an integer beyond 2^32 in magnitude. */
    double (*survey)(const veche_matching *matching, int64_t begin, int64_t end);

    /* After the survey of a square problem, assigns rows that tie for a free column. */
    void (*take_ties)(const veche_matching *matching);

    /* Assigns a free row along a shortest augmenting path. */
    veche_path (*augment)(const veche_matching *matching, int64_t row);

    void (*shortlist)(const veche_matching *matching, int64_t row, veche_shortlist *list);

    /* Lists the columns whose net cost plus `offset` is below both their distance and `limit`. */
    int64_t (*find_shortcuts)(const veche_matching *matching, int64_t row, double offset,
                              double limit, int64_t *cols);
} veche_paths_kernels;

VECHE_DECLARE_FLOAT64_KERNELS(paths)

#endif
