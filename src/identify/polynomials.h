/* What a fit of polynomials shares with its form for blocks of rows. */
#ifndef VECHE_IDENTIFY_POLYNOMIALS_H
#define VECHE_IDENTIFY_POLYNOMIALS_H

#include "core/labels.h"
#include "core/request.h"
#include "identify/monomials.h"
#include "linalg/qr.h"

/* The rows of one cluster, and the basis in which to take them. */
typedef struct {
    const veche_polynomials *model;
    veche_monomials monomials;
    const veche_matrix *x, *y; /* y is NULL for a prediction */
    const double *weights;
    const int64_t *rows; /* NULL for all */
    int64_t n_rows;
    int64_t basis;              /* the cluster whose shift and scale apply */
    const veche_blocks *blocks; /* NULL, or where the rows are; x and y then have none */
    int64_t label;              /* of the rows, or -1 for all */
} veche_subset;

bool veche_check_polynomials(veche_call *call, const veche_polynomials *model);

veche_equations veche_equations_of(const veche_subset *s);

/* Without labels there are no groups, and the one cluster is all the rows. */
bool veche_group_subset(veche_call *call, const veche_subset *all, const int64_t *labels,
                        veche_groups *groups);
veche_subset veche_cluster_of(veche_subset all, veche_groups groups, int64_t c);

/* Counts the rows of positive weight, and finds their least and then their greatest values. */
bool veche_find_bounds(veche_call *call, veche_subset *s, double *bounds, int64_t *count);

/* The two passes over s->blocks. The first also sets s->n_rows. */
bool veche_ask_bounds(veche_call *call, veche_subset *s, double *bounds, int64_t *count);
bool veche_ask_triangle(veche_call *call, const veche_subset *s, veche_system *triangle);

veche_answerer veche_answer_bounds, veche_answer_triangle;
veche_merger veche_merge_triangle;

#endif
