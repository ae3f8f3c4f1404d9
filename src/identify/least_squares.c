/* Least squares and the pseudoinverse of matrices that the caller holds.
 *
 * Values are not checked in a pass of their own, which would double the time of a narrow problem:
 * a bad one spoils the triangle, and only then is it looked for. */
#include "veche/least_squares.h"

#include <inttypes.h>
#include <math.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

#include "core/matrix.h"
#include "core/memory.h"
#include "core/team.h"
#include "linalg/refine.h"

enum { STRIDE = VECHE_QR_STRIDE };

/* A longer problem polls and uses threads by itself, in place of being one task of a batch. */
static const double LONGEST_TASK_NS = 5e6;

typedef struct {
    veche_matrix a, b; /* b has no columns for a pseudoinverse */
    veche_lstsq_options options;
} problem;

static int64_t n_terms(const problem *p) {
    return p->options.is_complex ? p->a.cols / 2 : p->a.cols;
}

static int64_t n_targets(const problem *p) {
    return p->options.is_complex ? p->b.cols / 2 : p->b.cols;
}

static void transpose(const veche_matrix *x, int64_t first, int64_t count, double *block) {
    if (x->dtype == VECHE_FLOAT64) {
        veche_householder_kernels_float64()->transpose(veche_row(x, first), count, x->cols, block);
        return;
    }
    const float *rows = veche_row(x, first);
    for (int64_t j = 0; j < x->cols; j++)
        for (int64_t i = 0; i < count; i++)
            block[j * STRIDE + i] = rows[i * x->cols + j];
}

static void fill(const veche_equations *self, int64_t first, int64_t count, double *block) {
    const problem *p = self->source;
    transpose(&p->a, first, count, block);
    if (p->b.cols)
        transpose(&p->b, first, count, block + p->a.cols * STRIDE);
    if (p->options.weights)
        veche_householder_kernels_float64()->weigh(p->options.weights + first, count,
                                                   p->a.cols + p->b.cols, block);
}

static veche_equations equations_of(const problem *p) {
    return (veche_equations){p->a.rows, n_terms(p), n_targets(p), p->options.is_complex, fill,
                             p,         0};
}

/* The rows as they are, for when a triangle would be larger. Without b, the identity stands in. */
static veche_system copy_rows(veche_call *call, const problem *p) {
    const int64_t parts = veche_parts(p->options.is_complex), n = p->a.rows, cols = p->a.cols;
    const int64_t m = p->b.cols ? n_targets(p) : n, width = cols + m;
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

static bool check_system(veche_call *call, const problem *p, const veche_system *system) {
    return system->data &&
           (veche_is_solvable(system) ||
            (veche_check_matrix(call, &p->a, "A", 0, NULL) &&
             (!p->b.cols || veche_check_matrix(call, &p->b, "b", 0, NULL)) &&
             veche_invalid(call, "a column's length is above 1e305; divide it by a constant")));
}

static veche_solve_options solve_options(const veche_lstsq_options *options, int64_t n_rows,
                                         int64_t n_cols) {
    const double rcond = options->rcond ? options->rcond : veche_default_rcond(n_rows, n_cols);
    return (veche_solve_options){.rcond = rcond, .ridge = options->ridge};
}

/* `equations` are those that the system came from, or NULL if they are gone. */
static bool solve_system(veche_call *call, const veche_equations *equations,
                         const veche_system *system, const veche_lstsq_options *options,
                         int64_t n_rows, const veche_lstsq_result *result, int64_t index) {
    const int64_t parts = veche_parts(options->is_complex), m = system->n_targets;
    const int64_t p = system->n_unknowns / parts;
    const veche_solve_options settings = solve_options(options, n_rows, p);
    veche_solution solution;
    if (!veche_solve(call, system, &settings, &solution) ||
        (equations && options->ridge == 0 && !veche_refine(call, equations, system, &solution)))
        return false;
    veche_store_coef(solution.coef, p, m, options->is_complex,
                     result->coef + index * parts * p * m);
    result->rank[index] = solution.rank / parts;
    result->condition[index] = solution.condition;
    return veche_residuals(call, system, solution.coef, result->residual + index * m);
}

static bool solve_problem(veche_call *call, const problem *p, const veche_lstsq_result *result,
                          int64_t index) {
    const veche_equations equations = equations_of(p);
    const bool wide = equations.n_rows < equations.n_terms;
    if (!veche_check_weights(call, p->options.weights, p->a.rows, "sample_weight"))
        return false;
    const veche_system system =
        wide ? copy_rows(call, p) : veche_empty_triangle(call, p->a.cols, equations.n_targets);
    return system.data && (wide || veche_reduce(call, &equations, &system)) &&
           check_system(call, p, &system) &&
           solve_system(call, &equations, &system, &p->options, p->a.rows, result, index);
}

/* If A = Q R, the inverse is that of R, times Q'. */
static bool invert_tall(veche_call *call, const problem *p, const veche_solve_options *options,
                        double *inverse) {
    const veche_equations equations = equations_of(p);
    const int64_t n = p->a.rows, cols = p->a.cols, parts = veche_parts(p->options.is_complex);
    const int64_t block_rows = veche_block_rows(&equations);
    const veche_system r = veche_empty_triangle(call, cols, 0);
    const veche_system system = veche_empty_triangle(call, cols, cols);
    double *block = veche_alloc(call, veche_block_bytes(&equations), 1);
    const veche_stack *q = veche_reduce_keeping_q(call, &equations, &r);
    if (!q || !check_system(call, p, &r))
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

static bool invert_problem(veche_call *call, const problem *p, const veche_lstsq_result *result,
                           int64_t index) {
    const int64_t n = p->a.rows;
    const veche_solve_options options = solve_options(&p->options, n, n_terms(p));
    double *inverse = result->coef + index * n * p->a.cols;
    if (n >= n_terms(p))
        return invert_tall(call, p, &options, inverse);
    const veche_system system = copy_rows(call, p);
    veche_solution solution;
    if (!check_system(call, p, &system) || !veche_solve(call, &system, &options, &solution))
        return false;
    veche_store_coef(solution.coef, n_terms(p), n, p->options.is_complex, inverse);
    return true;
}

typedef struct {
    problem all;
    int64_t n_problems;
    bool (*run)(veche_call *call, const problem *p, const veche_lstsq_result *result,
                int64_t index);
    const veche_lstsq_result *result;
    atomic_bool failed;
} batch;

static bool run_one(veche_call *call, const batch *job, int64_t index) {
    const int64_t n = job->all.a.rows / job->n_problems, first = index * n, mark = veche_mark(call);
    problem p = job->all;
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

static bool check_columns(veche_call *call, const veche_matrix *x, const char *name,
                          bool is_complex, int flags) {
    return veche_check_shape(call, x, name, flags) &&
           (!is_complex || x->cols % 2 == 0 ||
            veche_invalid(call, "%s is complex, so it needs an even number of columns", name));
}

static bool check_pair(veche_call *call, const veche_matrix *a, const veche_matrix *b,
                       bool is_complex, int flags) {
    return check_columns(call, a, "A", is_complex, flags) &&
           check_columns(call, b, "b", is_complex, flags) &&
           (a->rows == b->rows ||
            veche_invalid(call, "A has %" PRId64 " rows, but b has %" PRId64, a->rows, b->rows));
}

static bool check_count(veche_call *call, const veche_matrix *a, int64_t n_problems) {
    return (n_problems > 0 && a->rows % n_problems == 0) ||
           veche_invalid(call, "n_problems is %" PRId64 "; it must divide the %" PRId64 " rows",
                         n_problems, a->rows);
}

static bool check_options(veche_call *call, const veche_lstsq_options *options) {
    return veche_check_ridge(call, options->ridge) &&
           ((options->rcond >= 0 && options->rcond < 1) ||
            veche_invalid(call, "rcond is %g; it must be at least 0 and below 1", options->rcond));
}

static bool check_result(veche_call *call, const veche_lstsq_result *result) {
    return (result && result->coef && result->residual && result->rank && result->condition) ||
           veche_invalid(call, "result or one of its fields is a null pointer");
}

veche_status veche_lstsq(veche_context *context, const veche_matrix *a, const veche_matrix *b,
                         int64_t n_problems, const veche_lstsq_options *options,
                         const veche_lstsq_result *result) {
    veche_call call = veche_begin(context);
    const veche_lstsq_options chosen = options ? *options : (veche_lstsq_options){0};
    if (check_pair(&call, a, b, chosen.is_complex, 0) && check_count(&call, a, n_problems) &&
        check_options(&call, &chosen) && check_result(&call, result))
        run_batch(&call, &(batch){{*a, *b, chosen}, n_problems, solve_problem, result, false});
    return veche_end(&call);
}

veche_status veche_pinv(veche_context *context, const veche_matrix *a, int64_t n_problems,
                        bool is_complex, double rcond, double *inverse) {
    veche_call call = veche_begin(context);
    const veche_lstsq_options options = {.is_complex = is_complex, .rcond = rcond};
    const veche_lstsq_result result = {.coef = inverse};
    if (check_columns(&call, a, "A", is_complex, 0) && check_count(&call, a, n_problems) &&
        check_options(&call, &options) && veche_check_pointer(&call, inverse, "inverse"))
        run_batch(&call, &(batch){{*a, {0}, options}, n_problems, invert_problem, &result, false});
    return veche_end(&call);
}

static veche_system triangle_of(const veche_lstsq_stream *stream) {
    const int64_t n_unknowns = veche_parts(stream->is_complex) * stream->n_terms;
    return (veche_system){stream->state, n_unknowns + 1, n_unknowns, stream->n_targets, true};
}

int64_t veche_lstsq_stream_size(const veche_lstsq_stream *stream) {
    if (!stream || veche_min(stream->n_terms, stream->n_targets) < 0 ||
        veche_max(stream->n_terms, stream->n_targets) > INT32_MAX)
        return -1;
    const veche_system triangle = triangle_of(stream);
    return veche_product(triangle.n_rows, veche_system_width(&triangle));
}

static bool check_stream(veche_call *call, const veche_lstsq_stream *stream) {
    if (stream && !veche_check_length(call, stream->n_rows, "the stream"))
        return false;
    return (veche_lstsq_stream_size(stream) > 0 && stream->n_terms > 0 && stream->n_targets > 0 &&
            stream->state) ||
           veche_invalid(call, "a stream needs a state, and columns of both A and b");
}

static bool check_same_shape(veche_call *call, const veche_lstsq_stream *stream,
                             const veche_lstsq_stream *other) {
    return (stream->n_terms == other->n_terms && stream->n_targets == other->n_targets &&
            stream->is_complex == other->is_complex) ||
           veche_invalid(call, "the new rows' columns differ from the stream's");
}

/* Adds the stream's triangle to `part`, which then takes its place. */
static bool extend(veche_call *call, const veche_system *part, int64_t n_rows,
                   veche_lstsq_stream *stream) {
    const veche_system triangle = triangle_of(stream);
    if (!veche_merge_triangles(call, &triangle, part))
        return false;
    if (!veche_is_solvable(part))
        return veche_invalid(call, "a column's length is above 1e305; divide it by a constant");
    memcpy(stream->state, part->data, (size_t)veche_lstsq_stream_size(stream) * sizeof(double));
    stream->n_rows += n_rows;
    return true;
}

static bool add_rows(veche_call *call, const problem *p, veche_lstsq_stream *stream) {
    const veche_equations equations = equations_of(p);
    const veche_lstsq_stream shape = {n_terms(p), n_targets(p), stream->is_complex, 0, NULL};
    if (!check_same_shape(call, stream, &shape))
        return false;
    const double *weights = p->options.weights;
    int64_t n_zeros = 0; /* a part, unlike a whole problem, may have no weight at all */
    while (weights && n_zeros < p->a.rows && weights[n_zeros] == 0)
        n_zeros++;
    if (n_zeros < p->a.rows && !veche_check_weights(call, weights, p->a.rows, "sample_weight"))
        return false;
    const veche_system part = veche_empty_triangle(call, p->a.cols, stream->n_targets);
    return part.data && veche_reduce(call, &equations, &part) && check_system(call, p, &part) &&
           extend(call, &part, p->a.rows, stream);
}

veche_status veche_lstsq_add(veche_context *context, const veche_matrix *a, const veche_matrix *b,
                             const double *weights, veche_lstsq_stream *stream) {
    veche_call call = veche_begin(context);
    if (check_stream(&call, stream) &&
        check_pair(&call, a, b, stream->is_complex, VECHE_ALLOW_NO_ROWS))
        add_rows(&call, &(problem){*a, *b, {stream->is_complex, weights, 0, 0}}, stream);
    return veche_end(&call);
}

veche_status veche_lstsq_merge(veche_context *context, const veche_lstsq_stream *other,
                               veche_lstsq_stream *stream) {
    veche_call call = veche_begin(context);
    if (check_stream(&call, stream) && check_stream(&call, other) &&
        check_same_shape(&call, stream, other)) {
        const int64_t size = veche_lstsq_stream_size(other);
        veche_system part = triangle_of(other);
        part.data = veche_alloc(&call, size, sizeof(double));
        if (part.data) {
            memcpy(part.data, other->state, (size_t)size * sizeof(double));
            extend(&call, &part, other->n_rows, stream);
        }
    }
    return veche_end(&call);
}

veche_status veche_lstsq_solve(veche_context *context, const veche_lstsq_stream *stream,
                               double ridge, double rcond, const veche_lstsq_result *result) {
    veche_call call = veche_begin(context);
    const veche_lstsq_options options = {stream && stream->is_complex, NULL, ridge, rcond};
    if (check_stream(&call, stream) && check_options(&call, &options) &&
        check_result(&call, result)) {
        const veche_system triangle = triangle_of(stream);
        solve_system(&call, NULL, &triangle, &options, stream->n_rows, result, 0);
    }
    return veche_end(&call);
}
