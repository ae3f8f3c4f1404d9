/* Prepares rows for the linkages of centers, in O(n d) time. */
#include <math.h>

#include "core/memory.h"
#include "hierarchy/centers.h"
#include "scaling/columns.h"

bool veche_make_rows_plain(veche_call *call, veche_space *space) {
    const int64_t n = space->targets.rows, d = space->targets.cols;
    const double *given = space->targets.data, *weights = space->formula.weights;
    if (!weights)
        return true;
    const veche_column *columns = veche_summarize_columns(call, &space->targets);
    double *rows = veche_alloc(call, n * d, sizeof *rows);
    double *origin = veche_alloc(call, d, sizeof *origin);
    if (!origin)
        return false;
    /* Products round less if a column is first moved toward zero. */
    for (int64_t j = 0; j < d; j++)
        origin[j] = veche_nearest_to_zero(columns[j]);
    for (int64_t i = 0; i < n; i++)
        for (int64_t j = 0; j < d; j++)
            rows[i * d + j] = (given[i * d + j] - origin[j]) * sqrt(weights[j]);
    space->queries.data = space->targets.data = rows;
    space->formula.weights = NULL;
    if (!veche_check_matrix(call, &space->targets, "X, once weighted,", 0, &space->extent))
        return false;
    space->formula.extreme = veche_is_extreme(space);
    return true;
}
