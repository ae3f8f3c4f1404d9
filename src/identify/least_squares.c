/* Least squares and the pseudoinverse of matrices that the caller holds, alone or in batches. */
#include "veche/least_squares.h"

#include <inttypes.h>
#include <math.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

#include "core/matrix.h"
#include "core/memory.h"
#include "core/team.h"
#include "identify/problem.h"

enum { STRIDE = VECHE_QR_STRIDE };

/* A longer problem polls and uses threads by itself, in place of being one task of a batch. */
static const double LONGEST_TASK_NS = 5e6;

/* The rows as they are, for when a triangle would be larger. Without b, the identity stands in. */
static veche_system copy_rows(veche_call *call, const veche_problem *p) {
    const int64_t parts = veche_parts(p->options.is_complex), n = p->a.rows, cols = p->a.cols;
    const int64_t m = p->b.cols ? veche_problem_targets(p) : n, width = cols + m;
    double *data = veche_alloc(call, veche_product(parts * n, width), sizeof *data);
    for (int64_t i = 0; data && i < n; i++) {
        const double root = p->options.weights ? sqrt(p->options.weights[i]) : 1;
        double *row = data + parts * i * width;
        for (int64_t j = 0; j < cols; j++)
            row[j] = root * veche_at(&p->a, i, j);
        for (int64_t j = 0; parts == 2 && j < cols; j += 2) {
            row[width + j] = row[j + 1];
            row[width + j + 1] = row[j];
            row[j + 1] = -row[j + 1];
        }
        for (int64_t j = 0; j < m; j++)
            for (int64_t part = 0; part < parts; part++)
                row[part * width + cols + j] =
                    p->b.cols ? root * veche_at(&p->b, i, parts * j + part) : part == 0 && i == j;
    }
    return (veche_system){data, parts * n, cols, m, false};
}

static bool solve_problem(veche_call *call, const veche_problem *p,
                          const veche_lstsq_result *result, int64_t index) {
    const veche_equations equations = veche_problem_equations(p);
    const bool wide = equations.n_rows < equations.n_terms;
    if (!veche_check_weights(call, p->options.weights, p->a.rows, "sample_weight"))
        return false;
    const veche_system system =
        wide ? copy_rows(call, p) : veche_empty_triangle(call, p->a.cols, equations.n_targets);
    return system.data && (wide || veche_reduce(call, &equations, &system)) &&
           veche_check_system(call, p, &system) &&
           veche_solve_system(call, &equations, &system, &p->options, p->a.rows, result, index);
}

/* If A = Q R, the inverse is that of R, times Q'. */
static bool invert_tall(veche_call *call, const veche_problem *p,
                        const veche_solve_options *options, double *inverse) {
    const veche_equations equations = veche_problem_equations(p);
    const int64_t n = p->a.rows, cols = p->a.cols, parts = veche_parts(p->options.is_complex);
    const int64_t block_rows = veche_block_rows(&equations);
    const veche_system r = veche_empty_triangle(call, cols, 0);
    const veche_system system = veche_empty_triangle(call, cols, cols);
    double *block = veche_alloc(call, veche_block_bytes(&equations), 1);
    const veche_stack *q = veche_reduce_keeping_q(call, &equations, &r);
    if (!q || !veche_check_system(call, p, &r))
        return false;
    for (int64_t i = 0; i < cols; i++) {
        memcpy(system.data + 2 * i * cols, r.data + i * cols, (size_t)cols * sizeof(double));
        system.data[2 * i * cols + cols + i] = 1;
    }
    veche_solution solution;
    if (!veche_solve(call, &system, options, &solution))
        return false;
    double *top = r.data;
    for (int64_t i = 0; i < cols; i++)
        for (int64_t j = 0; j < cols; j++)
            top[j * cols + i] = veche_table_row(solution.coef, i)[j];
    for (int64_t b = (n - 1) / block_rows; b >= 0; b--) {
        if (!veche_multiply_q(call, q[b], top, block) || (b > 0 && !veche_poll(call, 1)))
            return false;
        const int64_t first = b * block_rows, count = veche_min(n - first, block_rows);
        for (int64_t j = 0; j < equations.n_terms; j++)
            veche_store_coef((veche_table){block + parts * j * STRIDE, STRIDE}, 1, count,
                             p->options.is_complex, inverse + parts * (j * n + first));
    }
    return true;
}

static bool invert_problem(veche_call *call, const veche_problem *p,
                           const veche_lstsq_result *result, int64_t index) {
    const int64_t n = p->a.rows;
    const veche_solve_options options =
        veche_lstsq_settings(&p->options, n, veche_problem_terms(p));
    double *inverse = result->coef + index * n * p->a.cols;
    if (n >= veche_problem_terms(p))
        return invert_tall(call, p, &options, inverse);
    const veche_system system = copy_rows(call, p);
    veche_solution solution;
    if (!veche_check_system(call, p, &system) || !veche_solve(call, &system, &options, &solution))
        return false;
    veche_store_coef(solution.coef, veche_problem_terms(p), n, p->options.is_complex, inverse);
    return true;
}

typedef struct {
    veche_problem all;
    int64_t n_problems;
    bool (*run)(veche_call *call, const veche_problem *p, const veche_lstsq_result *result,
                int64_t index);
    const veche_lstsq_result *result;
    atomic_bool failed;
} batch;

static bool run_one(veche_call *call, const batch *job, int64_t index) {
    const int64_t n = job->all.a.rows / job->n_problems, first = index * n, mark = veche_mark(call);
    veche_problem p = job->all;
    p.a = veche_row_range(&p.a, first, first + n);
    if (p.b.cols)
        p.b = veche_row_range(&p.b, first, first + n);
    if (p.options.weights)
        p.options.weights += first;
    const bool done = job->run(call, &p, job->result, index);
    veche_release(call, mark);
    return done;
}

static void run_chunk(void *argument, veche_chunk chunk) {
    batch *job = argument;
    veche_call alone = veche_begin_alone();
    for (int64_t index = chunk.begin; index < chunk.end && !job->failed; index++)
        if (!run_one(&alone, job, index))
            job->failed = true;
    veche_end(&alone);
}

/* Tasks cannot report, so after a failure the problems are run again in order to find it. */
static bool run_batch(veche_call *call, batch *job) {
    const int64_t count = job->n_problems;
    const double n = (double)job->all.a.rows / (double)count, p = (double)job->all.a.cols;
    const double problem_ns = 1000 + 0.1 * n * (p + (double)job->all.b.cols) * (fmin(n, p) + 4);
    if (count > 1 && problem_ns < LONGEST_TASK_NS) {
        if (!veche_parallel(call, veche_loop_of(count, problem_ns), run_chunk, job))
            return false;
        if (!job->failed)
            return true;
    }
    for (int64_t index = 0; index < count; index++) {
        veche_stage(call, (double)index / (double)count, (double)(index + 1) / (double)count);
        if (run_one(call, job, index) && (index + 1 == count || veche_poll(call, 1)))
            continue;
        if (count > 1 && call->status == VECHE_INVALID_INPUT && call->context) {
            char *message = call->context->message;
            const size_t used = strlen(message);
            snprintf(message + used, sizeof call->context->message - used,
                     " (problem %" PRId64 " of the batch)", index);
        }
        return false;
    }
    return true;
}

static bool check_count(veche_call *call, const veche_matrix *a, int64_t n_problems) {
    return (n_problems > 0 && a->rows % n_problems == 0) ||
           veche_invalid(call, "n_problems is %" PRId64 "; it must divide the %" PRId64 " rows",
                         n_problems, a->rows);
}

veche_status veche_lstsq(veche_context *context, const veche_matrix *a, const veche_matrix *b,
                         int64_t n_problems, const veche_lstsq_options *options,
                         const veche_lstsq_result *result) {
    veche_call call = veche_begin(context);
    const veche_lstsq_options chosen = options ? *options : (veche_lstsq_options){0};
    if (veche_check_pair(&call, a, b, chosen.is_complex, 0) && check_count(&call, a, n_problems) &&
        veche_check_lstsq_options(&call, &chosen) && veche_check_lstsq_result(&call, result))
        run_batch(&call, &(batch){{*a, *b, chosen}, n_problems, solve_problem, result, false});
    return veche_end(&call);
}

veche_status veche_pinv(veche_context *context, const veche_matrix *a, int64_t n_problems,
                        bool is_complex, double rcond, double *inverse) {
    veche_call call = veche_begin(context);
    const veche_lstsq_options options = {.is_complex = is_complex, .rcond = rcond};
    const veche_lstsq_result result = {.coef = inverse};
    if (veche_check_columns(&call, a, "A", is_complex, 0) && check_count(&call, a, n_problems) &&
        veche_check_lstsq_options(&call, &options) &&
        veche_check_pointer(&call, inverse, "inverse"))
        run_batch(&call, &(batch){{*a, {0}, options}, n_problems, invert_problem, &result, false});
    return veche_end(&call);
}
