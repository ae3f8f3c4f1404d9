#include "distance/transform.h"

#include <inttypes.h>
#include <math.h>
#include <stdatomic.h>

#include "core/memory.h"

typedef struct {
    const veche_unit_rule *rule;
    const veche_matrix *from;
    void *to;
    _Atomic int64_t first_flat; /* the first row with no direction */
} unit_job;

static void unit_chunk(void *argument, veche_chunk chunk) {
    unit_job *job = argument;
    const int64_t stop = veche_unit_kernels_for(job->from->dtype)
                             ->normalize(job->rule, job->from, chunk.begin, chunk.end, job->to);
    int64_t first = job->first_flat;
    while (stop < veche_min(first, chunk.end) &&
           !atomic_compare_exchange_weak(&job->first_flat, &first, stop))
        continue;
}

static bool make_unit(veche_call *call, const veche_unit_rule *rule, const char *name,
                      veche_matrix *x) {
    void *to = veche_alloc(call, x->rows * x->cols, veche_dtype_size(x->dtype));
    unit_job job = {rule, x, to, x->rows};
    if (!veche_parallel(call, veche_loop_of(x->rows, 5 + 0.5 * (double)x->cols), unit_chunk, &job))
        return false;
    const int64_t flat = job.first_flat;
    if (flat < x->rows)
        return veche_invalid(call, "row %" PRId64 " of %s is %s; drop it or use another metric",
                             flat, name,
                             rule->center ? "constant, so it has no correlation distance"
                                          : "all zeros, so it has no cosine distance");
    x->data = to;
    return true;
}

bool veche_to_unit_rows(veche_call *call, const veche_space_request *request, veche_space *space) {
    const double *weights = request->metric->weights;
    const int64_t d = space->targets.cols;
    const veche_dtype dtype = space->targets.dtype;
    void *root_weights = veche_alloc(call, d, veche_dtype_size(dtype));
    if (!root_weights)
        return false;
    veche_unit_rule rule = {root_weights, .center = request->metric->kind == VECHE_CORRELATION};
    for (int64_t j = 0; weights && j < d; j++)
        if (weights[j] > weights[rule.heaviest_column])
            rule.heaviest_column = j;
    for (int64_t j = 0; j < d; j++) {
        const double weight = weights ? weights[j] / weights[rule.heaviest_column] : 1;
        veche_set(root_weights, dtype, j, sqrt(weight));
        rule.total_weight += weight;
    }
    const bool same = veche_same_rows(&space->queries, &space->targets);
    if (!make_unit(call, &rule, request->queries_name, &space->queries))
        return false;
    if (same)
        space->targets = space->queries;
    return same || make_unit(call, &rule, request->targets_name, &space->targets);
}

static bool make_boolean(veche_call *call, veche_matrix *x) {
    const veche_matrix from = *x;
    void *to = veche_alloc(call, from.rows * from.cols, veche_dtype_size(from.dtype));
    for (int64_t i = 0; to && i < from.rows * from.cols; i++)
        veche_set(to, from.dtype, i, veche_get(from.data, from.dtype, i) != 0);
    x->data = to;
    return to != NULL;
}

bool veche_to_booleans(veche_call *call, veche_space *space) {
    const bool same = veche_same_rows(&space->queries, &space->targets);
    if (!make_boolean(call, &space->queries))
        return false;
    if (same)
        space->targets = space->queries;
    return same || make_boolean(call, &space->targets);
}

bool veche_rescale_space(veche_call *call, double scale, veche_space *space) {
    const veche_matrix queries = space->queries, targets = space->targets;
    space->extent.largest *= scale;
    space->extent.smallest *= scale;
    if (!veche_convert(call, &queries, queries.dtype, scale, &space->queries))
        return false;
    space->targets = space->queries;
    return veche_same_rows(&queries, &targets) ||
           veche_convert(call, &targets, targets.dtype, scale, &space->targets);
}
