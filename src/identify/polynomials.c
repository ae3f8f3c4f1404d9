/* One polynomial for each cluster, and its values.
 *
 * Inputs are shifted and scaled within the cluster before they are multiplied, and terms exist only
 * a block of rows at a time. For t terms a fit takes O(n t^2) time. Memory is O(t^2), and with
 * labels one index for each row.
 */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "core/labels.h"
#include "core/matrix.h"
#include "core/memory.h"
#include "core/team.h"
#include "identify/monomials.h"
#include "linalg/refine.h"
#include "veche/identify.h"

enum { STRIDE = VECHE_QR_STRIDE, HIGHEST_POWER = 100, POLL_ROWS = 1 << 14 };

/* The rows of one cluster, and the basis in which to take them. */
typedef struct {
    const veche_polynomials *model;
    veche_monomials monomials;
    const veche_matrix *x, *y; /* y is NULL for a prediction */
    const double *weights;
    const int64_t *rows; /* NULL for all */
    int64_t n_rows;
    int64_t basis; /* the cluster whose shift and scale apply */
} sample;

static int64_t row_at(const sample *s, int64_t position) {
    return s->rows ? s->rows[position] : position;
}

static void fill(const veche_equations *self, int64_t first, int64_t count, double *block) {
    const sample *s = self->source;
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
static veche_equations equations_of(const sample *s) {
    return (veche_equations){
        s->n_rows, s->model->n_terms, s->y ? s->model->n_outputs : 0, s->model->is_complex, fill,
        s,         s->x->cols + 1};
}

static bool list_factors(veche_call *call, const veche_polynomials *model, veche_monomials *list) {
    const int64_t q = model->n_inputs;
    int64_t count = 0;
    for (int64_t i = 0; i < model->n_terms * q; i++) {
        if (model->exponents[i] < 0 || model->exponents[i] > HIGHEST_POWER)
            return veche_invalid(call, "term %" PRId64 " has the power %" PRId64 "; use 0 to %d",
                                 i / q, model->exponents[i], HIGHEST_POWER);
        count += model->exponents[i];
    }
    *list = (veche_monomials){model->n_terms, model->is_complex, NULL, NULL};
    list->starts = veche_alloc_zeroed(call, model->n_terms + 1, sizeof(int64_t));
    list->factors = veche_alloc(call, count, sizeof(int64_t));
    count = 0;
    for (int64_t t = 0; list->factors && t < model->n_terms; t++) {
        for (int64_t i = 0; i < q; i++)
            for (int64_t power = 0; power < model->exponents[t * q + i]; power++)
                list->factors[count++] = i;
        list->starts[t + 1] = count;
    }
    return list->factors != NULL;
}

/* Whether term `lower` is term t without the factor at position `left_out` of the list. */
static bool is_lowered(const veche_monomials *list, int64_t t, int64_t left_out, int64_t lower) {
    int64_t at = list->starts[lower];
    if (list->starts[lower + 1] - at + 1 != list->starts[t + 1] - list->starts[t])
        return false;
    for (int64_t f = list->starts[t]; f < list->starts[t + 1]; f++)
        if (f != left_out && list->factors[f] != list->factors[at++])
            return false;
    return true;
}

/* Marks the inputs whose shift would bring in a term that the model lacks. NULL on failure. */
static bool *find_unshiftable(veche_call *call, const veche_monomials *list, int64_t n_inputs) {
    bool *unshiftable = veche_alloc_zeroed(call, n_inputs, sizeof *unshiftable);
    for (int64_t t = 0; t < list->n_terms && veche_poll(call, 0); t++)
        for (int64_t f = list->starts[t]; f < list->starts[t + 1]; f++) {
            int64_t lower = 0;
            while (lower < list->n_terms && !is_lowered(list, t, f, lower))
                lower++;
            unshiftable[list->factors[f]] |= lower == list->n_terms;
        }
    return call->status == VECHE_OK ? unshiftable : NULL;
}

static veche_range constant_unknowns(const veche_monomials *list) {
    const int64_t parts = veche_parts(list->is_complex);
    for (int64_t t = 0; t < list->n_terms; t++)
        if (list->starts[t] == list->starts[t + 1])
            return (veche_range){parts * t, parts * (t + 1)};
    return (veche_range){0, 0};
}

static int64_t count_weighted(const sample *s) {
    int64_t count = s->n_rows;
    for (int64_t i = 0; s->weights && i < s->n_rows; i++)
        count -= s->weights[row_at(s, i)] == 0;
    return count;
}

static bool find_bounds(veche_call *call, const sample *s, double *least, double *greatest) {
    const veche_matrix x = *s->x;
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
        for (int64_t j = 0; j < x.cols; j++) {
            const double value = veche_at(&x, row, j);
            least[j] = value < least[j] ? value : least[j];
            greatest[j] = value > greatest[j] ? value : greatest[j];
        }
    }
    return true;
}

typedef struct {
    sample all;
    const bool *unshiftable;
    double ridge;
    const veche_polynomial_report *report;
} fit;

static bool choose_basis(veche_call *call, const fit *f, const sample *s) {
    const veche_polynomials *model = s->model;
    const int64_t cols = s->x->cols, parts = veche_parts(model->is_complex);
    double *least = f->report->bounds + 2 * s->basis * cols, *greatest = least + cols;
    double *shift = model->shift + s->basis * cols;
    if (!find_bounds(call, s, least, greatest))
        return false;
    for (int64_t i = 0; i < model->n_inputs; i++) {
        double reach = 0;
        for (int64_t j = parts * i; j < parts * (i + 1); j++) {
            shift[j] = f->unshiftable[i] ? 0 : least[j] + (greatest[j] / 2 - least[j] / 2);
            reach = fmax(reach, fmax(greatest[j] - shift[j], shift[j] - least[j]));
        }
        model->scale[s->basis * model->n_inputs + i] =
            reach > 0 ? ldexp(1, (int)veche_max(ilogb(reach), -1022)) : 1;
    }
    return true;
}

static bool reduce(veche_call *call, const sample *s, veche_system *triangle) {
    const veche_equations equations = equations_of(s);
    const int64_t n_unknowns = veche_parts(equations.is_complex) * equations.n_terms;
    *triangle = veche_empty_triangle(call, n_unknowns, equations.n_targets);
    return triangle->data && veche_reduce(call, &equations, triangle) &&
           (veche_is_solvable(triangle) ||
            veche_invalid(call, "y or a term is too large; use smaller units or powers"));
}

/* The doubles in one cluster's null space. */
static int64_t null_size(const veche_polynomials *model) {
    const int64_t n_unknowns = veche_parts(model->is_complex) * model->n_terms;
    return n_unknowns * n_unknowns;
}

/* Fits the sample, as the model of the cluster s->basis. */
static bool fit_sample(veche_call *call, const fit *f, const sample *s, veche_table *coef) {
    const veche_polynomials *model = s->model;
    const veche_polynomial_report *report = f->report;
    const int64_t c = s->basis, t = model->n_terms, m = model->n_outputs;
    const int64_t parts = veche_parts(model->is_complex);
    veche_solve_options options = {veche_default_rcond(s->n_rows, t), f->ridge,
                                   constant_unknowns(&s->monomials), NULL};
    if (report->null_space)
        options.null_space = memset(report->null_space + c * null_size(model), 0,
                                    (size_t)null_size(model) * sizeof(double));
    veche_system triangle;
    veche_solution solution;
    const veche_equations equations = equations_of(s);
    if (!choose_basis(call, f, s) || !reduce(call, s, &triangle) ||
        !veche_solve(call, &triangle, &options, &solution) ||
        (f->ridge == 0 && !veche_refine(call, &equations, &triangle, &solution)))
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

static bool group_rows(veche_call *call, const sample *all, const int64_t *labels,
                       veche_groups *groups) {
    const int64_t k = all->model->n_clusters;
    *groups = (veche_groups){0};
    if (!labels)
        return k == 1 || veche_invalid(call, "labels are needed for %" PRId64 " clusters", k);
    return veche_check_labels(call, labels, all->n_rows, k) &&
           veche_group_rows(call, labels, all->n_rows, k, groups);
}

static sample cluster_of(sample all, veche_groups groups, int64_t c) {
    all.basis = c;
    if (groups.rows) {
        all.rows = groups.rows + groups.starts[c];
        all.n_rows = groups.starts[c + 1] - groups.starts[c];
    }
    return all;
}

static bool fit_clusters(veche_call *call, const fit *f, veche_groups groups) {
    const veche_polynomials *model = f->all.model;
    const int64_t k = model->n_clusters;
    veche_table own_coef, global_coef = {0};
    sample global = f->all;
    for (int64_t c = 0; c < k; c++) {
        const sample s = cluster_of(f->all, groups, c);
        veche_stage(call, (double)c / (double)k, (double)(c + 1) / (double)k);
        f->report->n_rows[c] = count_weighted(&s);
        const bool is_global = groups.rows && f->report->n_rows[c] < model->n_terms;
        f->report->is_global[c] = is_global;
        if (is_global && global_coef.data) {
            copy_model(f, global.basis, c);
        } else if (is_global) {
            global.basis = c;
            if (!fit_sample(call, f, &global, &global_coef))
                return false;
        }
        const int64_t mark = veche_mark(call);
        double *residual = f->report->residual + c * model->n_outputs;
        veche_system triangle;
        if (is_global ? !reduce(call, &s, &triangle) ||
                            !veche_residuals(call, &triangle, global_coef, residual)
                      : !fit_sample(call, f, &s, &own_coef))
            return false;
        veche_release(call, mark);
    }
    return true;
}

static bool check_model(veche_call *call, const veche_polynomials *model) {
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

static bool start_sample(veche_call *call, const veche_polynomials *model, const veche_matrix *x,
                         int flags, sample *all) {
    if (!check_model(call, model) ||
        !check_table(call, x, "X", flags, veche_parts(model->is_complex) * model->n_inputs))
        return false;
    *all = (sample){.model = model, .x = x, .n_rows = x->rows};
    return list_factors(call, model, &all->monomials);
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
    if (start_sample(&call, model, x, 0, &f.all) &&
        check_table(&call, y, "y", 0, veche_parts(model->is_complex) * model->n_outputs) &&
        (y->rows == x->rows ||
         veche_invalid(&call, "X has %" PRId64 " rows, but y has %" PRId64, x->rows, y->rows)) &&
        veche_check_weights(&call, weights, x->rows, "sample_weight") &&
        veche_check_ridge(&call, ridge) && check_report(&call, report) &&
        group_rows(&call, &f.all, labels, &groups)) {
        f.all.y = y;
        f.all.weights = weights;
        f.unshiftable = find_unshiftable(&call, &f.all.monomials, model->n_inputs);
        if (f.unshiftable)
            fit_clusters(&call, &f, groups);
    }
    return veche_end(&call);
}

typedef struct {
    sample s;
    double *y;
} predict_job;

static void predict_block(void *argument, veche_chunk chunk) {
    const predict_job *job = argument;
    const veche_polynomials *model = job->s.model;
    const veche_equations equations = equations_of(&job->s);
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

static bool predict(veche_call *call, const sample *all, const int64_t *labels, double *y) {
    const veche_polynomials *model = all->model;
    const int64_t k = model->n_clusters, cols = veche_parts(model->is_complex) * model->n_outputs;
    veche_groups groups;
    if (!veche_check_pointer(call, y, "y") || !group_rows(call, all, labels, &groups))
        return false;
    for (int64_t i = 0; labels && i < all->n_rows; i++)
        for (int64_t j = 0; labels[i] < 0 && j < cols; j++)
            y[i * cols + j] = NAN;
    for (int64_t c = 0; c < k; c++) {
        predict_job job = {cluster_of(*all, groups, c), y};
        const veche_equations equations = equations_of(&job.s);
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
    sample all;
    veche_stage(&call, 0, 0);
    if (start_sample(&call, model, x, VECHE_ALLOW_NO_ROWS, &all) && x->rows > 0)
        predict(&call, &all, labels, y);
    return veche_end(&call);
}
