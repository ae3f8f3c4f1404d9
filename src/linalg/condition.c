#include "linalg/condition.h"

#include "core/team.h"

typedef struct {
    veche_table upper;
    int64_t n;
    double norms[2]; /* of the triangle and of its inverse */
} norm_job;

static void find_norm(void *argument, veche_chunk chunk) {
    norm_job *job = argument;
    job->norms[chunk.index] =
        veche_condition_kernels_float64()->norm(job->upper, job->n, chunk.index, chunk.scratch);
}

bool veche_find_condition(veche_call *call, veche_table upper, int64_t n,
                          veche_condition *condition) {
    norm_job job = {upper, n, {0}};
    const veche_loop loop = {2, 1, 2 * (double)(n * n), 3 * n * (int64_t)sizeof(double)};
    if (!veche_parallel(call, loop, find_norm, &job))
        return false;
    *condition = (veche_condition){job.norms[0] * job.norms[1], job.norms[1]};
    return true;
}
