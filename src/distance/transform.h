/* Transforms of the rows that reduce one metric to another. Each replaces the space's queries and
 * targets by copies, which stay one copy if they were one matrix. */
#ifndef VECHE_DISTANCE_TRANSFORM_H
#define VECHE_DISTANCE_TRANSFORM_H

#include "distance/space.h"

/* Replaces x, which messages call `name`. */
typedef bool veche_transform(veche_call *call, void *rule, const char *name, veche_matrix *x);

bool veche_transform_space(veche_call *call, veche_transform *transform, void *rule,
                           veche_space *space);

/* For cosine, and after centering each row, for correlation. */
bool veche_to_unit_rows(veche_call *call, const veche_metric *metric, veche_space *space);

/* 1 for anything but zero. */
bool veche_to_booleans(veche_call *call, veche_space *space);

/* Multiplies by a power of two. */
bool veche_rescale_space(veche_call *call, double scale, veche_space *space);

/* Makes Mahalanobis distances Euclidean, in O((n + d) d^2) time. Without an inverse covariance it
 * uses the reference's, leaving out the columns that are constant or follow from earlier ones. */
bool veche_whiten(veche_call *call, const double *inverse_covariance, const veche_matrix *reference,
                  veche_space *space);

static inline bool veche_same_rows(const veche_matrix *a, const veche_matrix *b) {
    return a->data == b->data && a->rows == b->rows;
}

typedef struct {
    const void *root_weights; /* in the rows' dtype; the largest is 1. NULL: ones */
    int64_t heaviest_column;
    double total_weight;
    bool center;
} veche_unit_rule;

typedef struct {
    /* Writes rows begin <= i < end of `out`. Returns the first with no direction, or else `end`.
     * A row that is not finite has none. */
    int64_t (*normalize)(const veche_unit_rule *rule, const veche_matrix *x, int64_t begin,
                         int64_t end, void *out);
    void (*mark_nonzero)(const veche_matrix *x, void *out);
} veche_unit_kernels;

VECHE_DECLARE_KERNELS(unit)

#endif
