/* From a public metric and the caller's rows to a formula and the rows that it applies to. */
#ifndef VECHE_DISTANCE_SPACE_H
#define VECHE_DISTANCE_SPACE_H

#include "distance/engine.h"
#include "veche/distance.h"

typedef struct {
    veche_matrix queries, targets; /* the caller's, or transformed copies; one dtype */
    const char *queries_name, *targets_name;
    veche_formula formula;
    veche_extent extent; /* of both sets together; not kept up for unit or boolean rows */
} veche_space;

/* What the caller passed, with the names that messages use. */
typedef struct {
    const veche_matrix *targets;
    const char *targets_name;
    const veche_matrix *queries; /* NULL: the targets again */
    const char *queries_name;
    const veche_metric *metric;
    /* For plain distance matrices, which may be empty and may hold NaN for rows that share no
     * column. Otherwise both are refused. A distance can always overflow to infinity. */
    bool lenient;
    bool trusted; /* the targets are not looked at, but taken to be finite and of ordinary size */
} veche_space_request;

/* Checks the metric and the rows, and transforms the rows if the metric reduces to another. */
bool veche_make_space(veche_call *call, veche_space_request request, veche_space *space);

/* Whether a power of some difference, or a sum of them, can leave the range of the float type. */
bool veche_is_extreme(const veche_space *space);

#endif
