/* One polynomial for each cluster, and its values.
 *
 * Inputs are shifted and scaled within the cluster before they are multiplied, and terms exist only
 * a block of rows at a time. For t terms a fit takes O(n t^2) time. Memory is O(t^2), and with
 * labels one index for each row.
 */
#include "identify/polynomials.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "core/labels.h"
#include "core/matrix.h"
#include "core/memory.h"
#include "core/team.h"
#include "linalg/refine.h"

enum { STRIDE = VECHE_QR_STRIDE, POLL_ROWS = 1 << 14 };

static int64_t row_at(const veche_subset *s, int64_t position) {
    return s->rows ? s->rows[position] : position;
}

static void fill(const veche_equations *self, int64_t first, int64_t count, double *block) {
    const veche_subset *s = self->source;
    const veche_polynomials *model = s->model;
    const veche_matrix x = *s->x, y = s->y ? *s->y : (veche_matrix){0};
    const int64_t parts = veche_parts(model->is_complex);
    const int64_t height = veche_round_up(count, VECHE_HEIGHT_STEP);
    double *targets = block + parts * model->n_terms * STRIDE, *inputs = targets + y.cols * STRIDE;
    double *weights = inputs + x.cols * STRIDE;
    for (int64_t i = 0; s->weights && i < count; i++)
        weights[i] = s->weights[row_at(s, first + i)];
    for (int64_t j = 0; j < x.cols; j++) {
        const double shift = model->shift[s->basis * x.cols + j];
        const double shrink = 1 / model->scale[s->basis * model->n_inputs + j / parts];
        double *input = inputs + j * STRIDE;
        for (int64_t i = 0; i < count; i++)
            input[i] = (veche_at(&x, row_at(s, first + i), j) - shift) * shrink;
        for (int64_t i = 0; s->weights && i < count; i++)
            input[i] = weights[i] > 0 ? input[i] : 0; /* or its powers could overflow */
        memset(input + count, 0, (size_t)(height - count) * sizeof *input);
    }
    for (int64_t j = 0; j < y.cols; j++)
        for (int64_t i = 0; i < count; i++)
            targets[j * STRIDE + i] = veche_at(&y, row_at(s, first + i), j);
    veche_monomial_kernels_float64()->multiply(&s->monomials, inputs, count, block);
    if (s->weights)
        veche_householder_kernels_float64()->weigh(weights, count, parts * model->n_terms + y.cols,
                                                   block);
}

/* One spare column holds the weights, or in a prediction the values. */
veche_equations veche_equations_of(const veche_subset *s) {
    return (veche_equations){
        s->n_rows, s->model->n_terms, s->y ? s->model->n_outputs : 0, s->model->is_complex, fill,
        s,         s->x->cols + 1};
}

bool veche_find_bounds(veche_call *call, veche_subset *s, double *bounds, int64_t *count) {
    if (s->blocks)
        return veche_ask_bounds(call, s, bounds, count);
    const veche_matrix x = *s->x;
    double *least = bounds, *greatest = bounds + x.cols;
    *count = 0;
    for (int64_t j = 0; j < x.cols; j++) {
        least[j] = INFINITY;
        greatest[j] = -INFINITY;
    }
    for (int64_t i = 0; i < s->n_rows; i++) {
        const int64_t row = row_at(s, i);
        if (i % POLL_ROWS == 0 && !veche_poll(call, 0))
            return false;
        if (s->weights && s->weights[row] == 0)
            continue;
        ++*count;
        for (int64_t j = 0; j < x.cols; j++) {
            const double value = veche_at(&x, row, j);
            least[j] = value < least[j] ? value : least[j];
            greatest[j] = value > greatest[j] ? value : greatest[j];
        }
    }
    return true;
}

typedef struct {
    veche_subset all;
    const bool *unshiftable;
    double ridge;
    const veche_polynomial_report *report;
} fit;

static double *bounds_of(const fit *f, const veche_subset *s) {
    return f->report->bounds + 2 * s->basis * s->x->cols;
}

static void choose_basis(const fit *f, const veche_subset *s) {
    const veche_polynomials *model = s->model;
    const int64_t cols = s->x->cols, parts = veche_parts(model->is_complex);
    const double *least = bounds_of(f, s), *greatest = least + cols;
    double *shift = model->shift + s->basis * cols;
    for (int64_t i = 0; i < model->n_inputs; i++) {
        double reach = 0;
        for (int64_t j = parts * i; j < parts * (i + 1); j++) {
            shift[j] = f->unshiftable[i] ? 0 : least[j] + (greatest[j] / 2 - least[j] / 2);
            reach = fmax(reach, fmax(greatest[j] - shift[j], shift[j] - least[j]));
        }
        model->scale[s->basis * model->n_inputs + i] =
            reach > 0 ? ldexp(1, (int)veche_max(ilogb(reach), -1022)) : 1;
    }
}

static bool reduce(veche_call *call, const veche_subset *s, veche_system *triangle) {
    const veche_equations equations = veche_equations_of(s);
    const int64_t n_unknowns = veche_parts(equations.is_complex) * equations.n_terms;
    *triangle = veche_empty_triangle(call, n_unknowns, equations.n_targets);
    return triangle->data &&
           (s->blocks ? veche_ask_triangle(call, s, triangle)
                      : veche_reduce(call, &equations, triangle)) &&
           (veche_is_solvable(triangle) ||
            veche_invalid(call, "y or a term is too large; use smaller units or powers"));
}

/* The doubles in one cluster's null space. */
static int64_t null_size(const veche_polynomials *model) {
    const int64_t n_unknowns = veche_parts(model->is_complex) * model->n_terms;
    return n_unknowns * n_unknowns;
}

/* Fits the rows, whose bounds are known, as the model of the cluster s->basis. */
static bool fit_subset(veche_call *call, const fit *f, const veche_subset *s, veche_table *coef) {
    const veche_polynomials *model = s->model;
    const veche_polynomial_report *report = f->report;
    const int64_t c = s->basis, t = model->n_terms, m = model->n_outputs;
    const int64_t parts = veche_parts(model->is_complex);
    veche_solve_options options = {veche_default_rcond(s->n_rows, t), f->ridge,
                                   veche_constant_unknowns(&s->monomials), NULL};
    if (report->null_space)
        options.null_space = memset(report->null_space + c * null_size(model), 0,
                                    (size_t)null_size(model) * sizeof(double));
    veche_system triangle;
    veche_solution solution;
    const veche_equations equations = veche_equations_of(s);
    if (s->n_rows == 0)
        return veche_invalid(call, "the blocks have no rows");
    choose_basis(f, s);
    if (!reduce(call, s, &triangle) || !veche_solve(call, &triangle, &options, &solution) ||
        (f->ridge == 0 && !s->blocks && !veche_refine(call, &equations, &triangle, &solution)))
        return false;
    veche_store_coef(solution.coef, t, m, model->is_complex, model->coef + c * parts * t * m);
    report->rank[c] = solution.rank / parts;
    report->condition[c] = solution.condition;
    *coef = solution.coef;
    return veche_residuals(call, &triangle, solution.coef, report->residual + c * m);
}

static void copy_entry(double *array, int64_t size, int64_t from, int64_t to) {
    if (array)
        memcpy(array + to * size, array + from * size, (size_t)size * sizeof *array);
}

static void copy_model(const fit *f, int64_t from, int64_t to) {
    const veche_polynomials *model = f->all.model;
    copy_entry(model->shift, f->all.x->cols, from, to);
    copy_entry(model->scale, model->n_inputs, from, to);
    copy_entry(model->coef, model->n_terms * f->all.y->cols, from, to);
    copy_entry(f->report->bounds, 2 * f->all.x->cols, from, to);
    copy_entry(f->report->null_space, null_size(model), from, to);
    f->report->rank[to] = f->report->rank[from];
    f->report->condition[to] = f->report->condition[from];
}

bool veche_group_subset(veche_call *call, const veche_subset *all, const int64_t *labels,
                        veche_groups *groups) {
    const int64_t k = all->model->n_clusters;
    *groups = (veche_groups){0};
    if (!labels)
        return k == 1 || veche_invalid(call, "labels are needed for %" PRId64 " clusters", k);
    return veche_check_labels(call, labels, all->n_rows, k) &&
           veche_group_rows(call, labels, all->n_rows, k, groups);
}

veche_subset veche_cluster_of(veche_subset all, veche_groups groups, int64_t c) {
    all.basis = all.label = c;
    if (groups.rows) {
        all.rows = groups.rows + groups.starts[c];
        all.n_rows = groups.starts[c + 1] - groups.starts[c];
    }
    return all;
}

static bool fit_clusters(veche_call *call, fit *f, veche_groups groups) {
    const veche_polynomials *model = f->all.model;
    const int64_t k = model->n_clusters;
    veche_table own_coef, global_coef = {0};
    veche_subset global = f->all;
    f->unshiftable = veche_find_unshiftable(call, &f->all.monomials, model->n_inputs);
    if (!f->unshiftable)
        return false;
    for (int64_t c = 0; c < k; c++) {
        veche_subset s = veche_cluster_of(f->all, groups, c);
        veche_stage(call, (double)c / (double)k, (double)(c + 1) / (double)k);
        if (!veche_find_bounds(call, &s, bounds_of(f, &s), f->report->n_rows + c))
            return false;
        const bool is_global =
            (groups.rows || (s.blocks && k > 1)) && f->report->n_rows[c] < model->n_terms;
        f->report->is_global[c] = is_global;
        if (is_global && global_coef.data) {
            copy_model(f, global.basis, c);
        } else if (is_global) {
            global.basis = c;
            int64_t unwanted;
            if (!veche_find_bounds(call, &global, bounds_of(f, &global), &unwanted) ||
                !fit_subset(call, f, &global, &global_coef))
                return false;
        }
        const int64_t mark = veche_mark(call);
        double *residual = f->report->residual + c * model->n_outputs;
        veche_system triangle;
        if (is_global ? !reduce(call, &s, &triangle) ||
                            !veche_residuals(call, &triangle, global_coef, residual)
                      : !fit_subset(call, f, &s, &own_coef))
            return false;
        veche_release(call, mark);
    }
    return true;
}

bool veche_check_polynomials(veche_call *call, const veche_polynomials *model) {
    if (!model || !model->exponents || !model->shift || !model->scale || !model->coef)
        return veche_invalid(call, "model or one of its fields is a null pointer");
    const int64_t counts[] = {model->n_clusters, model->n_terms, model->n_inputs, model->n_outputs};
    const char *const names[] = {"clusters", "terms", "inputs", "outputs"};
    for (int i = 0; i < 4; i++)
        if (counts[i] < 1 || counts[i] > INT32_MAX / 2)
            return veche_invalid(call, "a model cannot have %" PRId64 " %s", counts[i], names[i]);
    return true;
}

static bool check_table(veche_call *call, const veche_matrix *x, const char *name, int flags,
                        int64_t cols) {
    return veche_check_matrix(call, x, name, flags, NULL) &&
           (x->cols == cols ||
            veche_invalid(call, "%s has %" PRId64 " columns in place of %" PRId64, name, x->cols,
                          cols));
}

static bool start_subset(veche_call *call, const veche_polynomials *model, const veche_matrix *x,
                         int flags, veche_subset *all) {
    if (!veche_check_polynomials(call, model) ||
        !check_table(call, x, "X", flags, veche_parts(model->is_complex) * model->n_inputs))
        return false;
    *all = (veche_subset){.model = model, .x = x, .n_rows = x->rows, .label = -1};
    return veche_list_factors(call, model, &all->monomials);
}

static bool check_report(veche_call *call, const veche_polynomial_report *report) {
    return (report && report->n_rows && report->is_global && report->rank && report->condition &&
            report->residual && report->bounds) ||
           veche_invalid(call, "report or one of its fields is a null pointer");
}

veche_status veche_polynomials_fit(veche_context *context, const veche_matrix *x,
                                   const veche_matrix *y, const int64_t *labels,
                                   const double *weights, double ridge,
                                   const veche_polynomials *model,
                                   const veche_polynomial_report *report) {
    veche_call call = veche_begin(context);
    fit f = {.ridge = ridge, .report = report};
    veche_groups groups;
    veche_stage(&call, 0, 0);
    if (start_subset(&call, model, x, 0, &f.all) &&
        check_table(&call, y, "y", 0, veche_parts(model->is_complex) * model->n_outputs) &&
        (y->rows == x->rows ||
         veche_invalid(&call, "X has %" PRId64 " rows, but y has %" PRId64, x->rows, y->rows)) &&
        veche_check_weights(&call, weights, x->rows, "sample_weight") &&
        veche_check_ridge(&call, ridge) && check_report(&call, report) &&
        veche_group_subset(&call, &f.all, labels, &groups)) {
        f.all.y = y;
        f.all.weights = weights;
        fit_clusters(&call, &f, groups);
    }
    return veche_end(&call);
}

veche_status veche_polynomials_fit_blocks(veche_context *context, const veche_blocks *blocks,
                                          double ridge, const veche_polynomials *model,
                                          const veche_polynomial_report *report) {
    veche_call call = veche_begin(context);
    if (!veche_check_pointer(&call, blocks, "blocks") || !veche_check_polynomials(&call, model))
        return veche_end(&call);
    const int64_t parts = veche_parts(model->is_complex);
    const veche_matrix x = {.cols = parts * model->n_inputs},
                       y = {.cols = parts * model->n_outputs};
    fit f = {.ridge = ridge, .report = report};
    if (start_subset(&call, model, &x, VECHE_ALLOW_NO_ROWS, &f.all) &&
        veche_check_ridge(&call, ridge) && check_report(&call, report)) {
        f.all.y = &y;
        f.all.blocks = blocks;
        fit_clusters(&call, &f, (veche_groups){0});
    }
    return veche_end(&call);
}

typedef struct {
    veche_subset s;
    double *y;
} predict_job;

static void predict_block(void *argument, veche_chunk chunk) {
    const predict_job *job = argument;
    const veche_polynomials *model = job->s.model;
    const veche_equations equations = veche_equations_of(&job->s);
    const int64_t parts = veche_parts(model->is_complex), cols = parts * model->n_outputs;
    const int64_t count = chunk.end - chunk.begin;
    const double *coef = model->coef + job->s.basis * model->n_terms * cols;
    double *block = chunk.scratch, *negated = block + parts * model->n_terms * STRIDE;
    const veche_range span = {0, veche_load_block(&equations, chunk.begin, count, block)};
    for (int64_t j = 0; j < cols; j += parts) {
        memset(negated, 0, (size_t)span.end * sizeof *negated);
        for (int64_t part = 0; part < parts; part++)
            veche_table_kernels_float64()->subtract(
                coef + j + part, cols, (veche_table){block + part * STRIDE, parts * STRIDE},
                model->n_terms, span, negated);
        for (int64_t part = 0; part < parts; part++)
            for (int64_t i = 0; i < count; i++)
                job->y[row_at(&job->s, chunk.begin + i) * cols + j + part] =
                    0 - negated[part * count + i];
    }
}

static bool predict(veche_call *call, const veche_subset *all, const int64_t *labels, double *y) {
    const veche_polynomials *model = all->model;
    const int64_t k = model->n_clusters, cols = veche_parts(model->is_complex) * model->n_outputs;
    veche_groups groups;
    if (!veche_check_pointer(call, y, "y") || !veche_group_subset(call, all, labels, &groups))
        return false;
    for (int64_t i = 0; labels && i < all->n_rows; i++)
        for (int64_t j = 0; labels[i] < 0 && j < cols; j++)
            y[i * cols + j] = NAN;
    for (int64_t c = 0; c < k; c++) {
        predict_job job = {veche_cluster_of(*all, groups, c), y};
        const veche_equations equations = veche_equations_of(&job.s);
        const double row_ns = (double)all->x->cols + 0.1 * (double)(model->n_terms * (cols + 2));
        const veche_loop loop = {job.s.n_rows, veche_block_rows(&equations), row_ns,
                                 veche_block_bytes(&equations)};
        veche_stage(call, (double)c / (double)k, (double)(c + 1) / (double)k);
        if (loop.count > 0 && !veche_parallel(call, loop, predict_block, &job))
            return false;
    }
    return true;
}

veche_status veche_polynomials_predict(veche_context *context, const veche_polynomials *model,
                                       const veche_matrix *x, const int64_t *labels, double *y) {
    veche_call call = veche_begin(context);
    veche_subset all;
    veche_stage(&call, 0, 0);
    if (start_subset(&call, model, x, VECHE_ALLOW_NO_ROWS, &all) && x->rows > 0)
        predict(&call, &all, labels, y);
    return veche_end(&call);
}
