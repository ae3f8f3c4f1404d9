#include "distance/transform.h"

#include <inttypes.h>
#include <math.h>
#include <stdatomic.h>

#include "core/memory.h"

bool veche_transform_space(veche_call *call, veche_transform *transform, void *rule,
                           veche_space *space) {
    const bool same = veche_same_rows(&space->queries, &space->targets);
    if (!transform(call, rule, space->queries_name, &space->queries))
        return false;
    if (same)
        space->targets = space->queries;
    return same || transform(call, rule, space->targets_name, &space->targets);
}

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

static bool make_unit(veche_call *call, void *rule, const char *name, veche_matrix *x) {
    void *to = veche_alloc(call, x->rows * x->cols, veche_dtype_size(x->dtype));
    unit_job job = {rule, x, to, x->rows};
    if (!veche_parallel(call, veche_loop_of(x->rows, 2 + 0.25 * (double)x->cols), unit_chunk, &job))
        return false;
    const int64_t flat = job.first_flat;
    if (flat < x->rows)
        return veche_invalid(call, "row %" PRId64 " of %s is %s; drop it or use another metric",
                             flat, name,
                             job.rule->center ? "constant, so it has no correlation distance"
                                              : "all zeros, so it has no cosine distance");
    x->data = to;
    return true;
}

bool veche_to_unit_rows(veche_call *call, const veche_metric *metric, veche_space *space) {
    const double *weights = metric->weights;
    const int64_t d = space->targets.cols;
    const veche_dtype dtype = space->targets.dtype;
    veche_unit_rule rule = {.total_weight = weights ? 0 : (double)d,
                            .center = metric->kind == VECHE_CORRELATION};
    void *root_weights = weights ? veche_alloc(call, d, veche_dtype_size(dtype)) : NULL;
    for (int64_t j = 0; root_weights && j < d; j++)
        if (weights[j] > weights[rule.heaviest_column])
            rule.heaviest_column = j;
    for (int64_t j = 0; root_weights && j < d; j++) {
        const double weight = weights[j] / weights[rule.heaviest_column];
        veche_set(root_weights, dtype, j, sqrt(weight));
        rule.total_weight += weight;
    }
    rule.root_weights = root_weights;
    return veche_transform_space(call, make_unit, &rule, space);
}

static bool make_boolean(veche_call *call, void *rule, const char *name, veche_matrix *x) {
    (void)rule, (void)name;
    void *to = veche_alloc(call, x->rows * x->cols, veche_dtype_size(x->dtype));
    if (to)
        veche_unit_kernels_for(x->dtype)->mark_nonzero(x, to);
    x->data = to;
    return to != NULL;
}

bool veche_to_booleans(veche_call *call, veche_space *space) {
    return veche_transform_space(call, make_boolean, NULL, space);
}

static bool multiply(veche_call *call, void *scale, const char *name, veche_matrix *x) {
    (void)name;
    const veche_matrix from = *x;
    return veche_convert(call, &from, from.dtype, *(const double *)scale, x);
}

bool veche_rescale_space(veche_call *call, double scale, veche_space *space) {
    space->extent.largest *= scale;
    space->extent.smallest *= scale;
    return veche_transform_space(call, multiply, &scale, space);
}
