/* The public entry: checks, batches and messages. Small problems are shared among the threads. */
#include "veche/assignment.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "assignment/match.h"
#include "core/memory.h"
#include "core/team.h"

/* A problem of more steps than this may take too long to go without polling. */
static const double MOST_STEPS_IN_TASK = 2e8;

typedef struct {
    veche_costs costs;
    bool maximize;
    int64_t n_pairs;
    int64_t *rows, *cols;
} batch;

static int64_t scratch_bytes(const veche_costs *costs) {
    return 8 * veche_round_up(costs->rows, 8) + veche_match_bytes(costs->rows, costs->cols) +
           (costs->is_integer ? 8 * costs->rows * costs->cols : 0);
}

/* A problem that fails leaves minus its outcome in place of its first row. */
static void solve_problem(veche_call *call, const batch *job, int64_t problem, void *scratch) {
    const int64_t n_rows = job->costs.rows, n_cols = job->costs.cols;
    const void *cost = (const char *)job->costs.data + 8 * problem * n_rows * n_cols;
    int64_t *col_of_row = scratch, *workspace = col_of_row + veche_round_up(n_rows, 8);
    const veche_match_outcome outcome =
        job->costs.is_integer
            ? veche_match_integers(call, cost, n_rows, n_cols, job->maximize, workspace, col_of_row)
            : veche_match(call, cost, n_rows, n_cols, job->maximize, workspace, col_of_row);
    int64_t pair = problem * job->n_pairs;
    job->rows[pair] = -(int64_t)outcome;
    for (int64_t i = 0; outcome == VECHE_MATCHED && i < n_rows; i++)
        if (col_of_row[i] >= 0) {
            job->rows[pair] = i;
            job->cols[pair++] = col_of_row[i];
        }
}

static void solve_chunk(void *job, veche_chunk chunk) {
    for (int64_t problem = chunk.begin; problem < chunk.end; problem++)
        solve_problem(NULL, job, problem, chunk.scratch);
}

static bool explain_failure(veche_call *call, const batch *job, int64_t problem) {
    const int64_t n_cols = job->costs.cols, n_cells = job->costs.rows * n_cols;
    char name[40] = "cost matrix";
    if (job->costs.n_problems > 1)
        snprintf(name, sizeof name, "cost matrix %" PRId64, problem);
    if (job->rows[problem * job->n_pairs] == -VECHE_MATCH_INFEASIBLE)
        return veche_invalid(call, "%s is infeasible: every assignment has a forbidden pair", name);

    const double *cost = (const double *)job->costs.data + problem * n_cells;
    int64_t at = 0;
    while (at < n_cells - 1 && (job->maximize ? -cost[at] : cost[at]) > -INFINITY)
        at++;
    return veche_invalid(call,
                         "%s contains invalid numeric entries: %s at row %" PRId64
                         ", column %" PRId64 "; use a number, or %s to forbid the pair",
                         name, isnan(cost[at]) ? "NaN" : (job->maximize ? "inf" : "-inf"),
                         at / n_cols, at % n_cols, job->maximize ? "-inf" : "inf");
}

static bool solve_batch(veche_call *call, const veche_costs *costs, bool maximize, int64_t *rows,
                        int64_t *cols) {
    if (!veche_check_pointer(call, costs, "costs"))
        return false;
    const int64_t n_problems = costs->n_problems, n_pairs = veche_min(costs->rows, costs->cols);
    if (n_problems < 0 || n_pairs < 0)
        return veche_invalid(call, "costs has a negative size");
    if (n_problems == 0 || n_pairs == 0)
        return true;
    const int64_t n_cells = veche_product(costs->rows, costs->cols);
    if (veche_product(n_cells, n_problems) > INT64_MAX / 128)
        return veche_invalid(call, "costs has more cells than memory can hold");
    if (!veche_check_pointer(call, costs->data, "costs.data") ||
        !veche_check_pointer(call, rows, "rows") || !veche_check_pointer(call, cols, "cols"))
        return false;

    batch job = {*costs, maximize, n_pairs, rows, cols};
    if (n_problems > 1 && (double)n_cells * (double)n_pairs <= MOST_STEPS_IN_TASK) {
        veche_loop loop = veche_loop_of(n_problems, 50 + 4 * (double)n_cells);
        loop.scratch_size = scratch_bytes(costs);
        veche_parallel(call, loop, solve_chunk, &job);
    } else {
        _Alignas(64) char on_stack[4096];
        const int64_t n_bytes = scratch_bytes(costs);
        void *scratch =
            n_bytes <= (int64_t)sizeof on_stack ? on_stack : veche_alloc(call, n_bytes, 1);
        for (int64_t p = 0; p < n_problems && call->status == VECHE_OK; p++) {
            veche_stage(call, (double)p / (double)n_problems, (double)(p + 1) / (double)n_problems);
            solve_problem(call, &job, p, scratch);
        }
    }
    for (int64_t p = 0; p < n_problems && call->status == VECHE_OK; p++)
        if (rows[p * n_pairs] < 0)
            return explain_failure(call, &job, p);
    return call->status == VECHE_OK;
}

veche_status veche_linear_sum_assignment(veche_context *context, const veche_costs *costs,
                                         bool maximize, int64_t *rows, int64_t *cols) {
    veche_call call = veche_begin(context);
    solve_batch(&call, costs, maximize, rows, cols);
    return veche_end(&call);
}
