#include "identify/problem.h"

#include <inttypes.h>

#include "linalg/refine.h"

enum { STRIDE = VECHE_QR_STRIDE };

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
    const veche_problem *p = self->source;
    transpose(&p->a, first, count, block);
    if (p->b.cols)
        transpose(&p->b, first, count, block + p->a.cols * STRIDE);
    if (p->options.weights)
        veche_householder_kernels_float64()->weigh(p->options.weights + first, count,
                                                   p->a.cols + p->b.cols, block);
}

veche_equations veche_problem_equations(const veche_problem *p) {
    return (veche_equations){
        p->a.rows, veche_problem_terms(p), veche_problem_targets(p), p->options.is_complex, fill, p,
        0};
}

bool veche_check_system(veche_call *call, const veche_problem *p, const veche_system *system) {
    return system->data &&
           (veche_is_solvable(system) ||
            (veche_check_matrix(call, &p->a, "A", 0, NULL) &&
             (!p->b.cols || veche_check_matrix(call, &p->b, "b", 0, NULL)) &&
             veche_invalid(call, "a column's length is above 1e305; divide it by a constant")));
}

veche_solve_options veche_lstsq_settings(const veche_lstsq_options *options, int64_t n_rows,
                                         int64_t n_cols) {
    const double rcond = options->rcond ? options->rcond : veche_default_rcond(n_rows, n_cols);
    return (veche_solve_options){.rcond = rcond, .ridge = options->ridge};
}

bool veche_solve_system(veche_call *call, const veche_equations *equations,
                        const veche_system *system, const veche_lstsq_options *options,
                        int64_t n_rows, const veche_lstsq_result *result, int64_t index) {
    const int64_t parts = veche_parts(options->is_complex), m = system->n_targets;
    const int64_t p = system->n_unknowns / parts;
    const veche_solve_options settings = veche_lstsq_settings(options, n_rows, p);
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

bool veche_check_columns(veche_call *call, const veche_matrix *x, const char *name, bool is_complex,
                         int flags) {
    return veche_check_shape(call, x, name, flags) &&
           (!is_complex || x->cols % 2 == 0 ||
            veche_invalid(call, "%s is complex, so it needs an even number of columns", name));
}

bool veche_check_pair(veche_call *call, const veche_matrix *a, const veche_matrix *b,
                      bool is_complex, int flags) {
    return veche_check_columns(call, a, "A", is_complex, flags) &&
           veche_check_columns(call, b, "b", is_complex, flags) &&
           (a->rows == b->rows ||
            veche_invalid(call, "A has %" PRId64 " rows, but b has %" PRId64, a->rows, b->rows));
}

bool veche_check_lstsq_options(veche_call *call, const veche_lstsq_options *options) {
    return veche_check_ridge(call, options->ridge) &&
           ((options->rcond >= 0 && options->rcond < 1) ||
            veche_invalid(call, "rcond is %g; it must be at least 0 and below 1", options->rcond));
}

bool veche_check_lstsq_result(veche_call *call, const veche_lstsq_result *result) {
    return (result && result->coef && result->residual && result->rank && result->condition) ||
           veche_invalid(call, "result or one of its fields is a null pointer");
}
