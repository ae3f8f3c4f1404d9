/* Once the columns are sorted into independent and dependent ones, a solution that uses only the
 * first is found by substitution, and is then spread over all of them to make it shortest. */
#include "linalg/solve.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "core/memory.h"
#include "linalg/rank.h"

/* Up to this many columns, pivots are cheap enough to be used wherever some are dependent. */
enum { FEW_COLUMNS = 64 };

/* Divides a row for each independent column by that column's length. */
static void divide_rows(veche_table from, const veche_factors *f, int64_t n_cols, veche_table to) {
    for (int64_t i = 0; i < f->rank; i++)
        for (int64_t j = 0; j < n_cols; j++)
            veche_table_row(to, i)[j] = veche_table_row(from, i)[j] / f->lengths[i];
}

static void scatter_rows(veche_table from, int64_t n_rows, const int64_t *places, int64_t n_cols,
                         veche_table to) {
    for (int64_t i = 0; i < n_rows; i++)
        memcpy(veche_table_row(to, places[i]), veche_table_row(from, i),
               (size_t)n_cols * sizeof(double));
}

static void store_null_space(const veche_factors *f, veche_table links, double *rows) {
    for (int64_t j = f->rank; j < f->n_unknowns; j++, rows += f->n_unknowns) {
        memset(rows, 0, (size_t)f->n_unknowns * sizeof *rows);
        rows[f->order[j]] = -1;
        for (int64_t i = 0; i < f->rank; i++)
            rows[f->order[i]] = veche_table_row(links, i)[j - f->rank];
    }
}

/* A table's columns as equations whose targets are zero. */
static void fill_transposed(const veche_equations *self, int64_t first, int64_t count,
                            double *block) {
    const veche_table *table = self->source, columns = {block, VECHE_QR_STRIDE};
    veche_copy_table(veche_from_col(*table, first), self->n_terms, count, columns);
    memset(veche_table_row(columns, self->n_terms), 0,
           (size_t)(self->n_targets * columns.stride) * sizeof *block);
}

/* With the links L, the solutions are (x - L u, u). The shortest has u = L'y, where y minimizes
 * |y - x|^2 + |L'y|^2. `coef` holds x above zeros, for m targets. */
static bool shorten(veche_call *call, const veche_factors *f, veche_table links, int64_t m,
                    veche_table coef) {
    const int64_t r = f->rank, n_free = f->n_unknowns - r;
    const veche_system system = veche_empty_triangle(call, r, m);
    if (!system.data)
        return false;
    const veche_table upper = veche_table_of(&system), u = veche_from_row(coef, r);
    for (int64_t i = 0; i < r; i++)
        veche_table_row(upper, i)[i] = -1; /* gives -y, since products are subtracted */
    veche_copy_table(coef, r, m, veche_from_col(upper, r));
    const veche_equations equations = {n_free, r, m, .fill = fill_transposed, .source = &links};
    if (!veche_reduce(call, &equations, &system))
        return false;
    const veche_table y = veche_clone_table(call, veche_from_col(upper, r), r, m);
    return veche_divide(call, (veche_division){upper, y, r, m, .noise = 0}) &&
           veche_subtract_product(
               call, (veche_table_product){u, links, y, n_free, r, m, .transposed = true}) &&
           veche_subtract_product(
               call, (veche_table_product){coef, links, u, r, n_free, m, .transposed = false});
}

/* Whether the columns that are not zero are alike in size, so that none can hide in the rounding of
 * a row's length. */
static bool has_even_columns(veche_call *call, const veche_system *system) {
    double *sizes = veche_new_zeros(call, system->n_unknowns), least = INFINITY, greatest = 0;
    for (int64_t i = 0; sizes && i < system->n_rows; i++) {
        const double *row = veche_table_row(veche_table_of(system), i);
        for (int64_t j = 0; j < system->n_unknowns; j++)
            sizes[j] += fabs(row[j]);
    }
    for (int64_t j = 0; sizes && j < system->n_unknowns; j++) {
        least = sizes[j] > 0 ? fmin(least, sizes[j]) : least;
        greatest = fmax(greatest, sizes[j]);
    }
    return sizes && greatest < 1e3 * least;
}

/* Given the factors of M' = Q R, adds to x the shortest solution of M x = z, which is
 * M' (R'R)^-1 z (Paige 1973). Where rows are dependent, z is first moved to the nearest vector that
 * obeys their links. */
static bool add_row_solution(veche_call *call, const veche_system *system, const veche_factors *f,
                             veche_table inverse, veche_table links, veche_table z, veche_table x) {
    const int64_t n = system->n_rows, r = f->rank, m = system->n_targets;
    const veche_table w = veche_new_table(call, n, m), y = veche_new_table(call, r, m);
    const veche_table dependent = veche_new_table(call, n - r, m);
    if (!dependent.data)
        return false;
    for (int64_t i = 0; i < n; i++)
        for (int64_t j = 0; j < m; j++)
            if (i < r)
                veche_table_row(w, i)[j] = veche_table_row(z, f->order[i])[j];
            else
                veche_table_row(dependent, i - r)[j] = -veche_table_row(z, f->order[i])[j];
    if (r < n && (!veche_subtract_product(
                      call, (veche_table_product){w, links, dependent, r, n - r, m, false}) ||
                  !shorten(call, f, links, m, w)))
        return false;
    divide_rows(w, f, m, w);
    if (!veche_subtract_product(call, (veche_table_product){y, inverse, w, r, r, m, true}) ||
        !veche_divide(call, (veche_division){f->terms, y, r, m, .noise = 0}))
        return false;
    divide_rows(y, f, m, y);
    memset(z.data, 0, (size_t)(n * z.stride) * sizeof *z.data);
    scatter_rows(y, r, f->order, m, z); /* negated, as products are subtracted */
    return veche_subtract_product(
        call, (veche_table_product){x, veche_table_of(system), z, system->n_unknowns, n, m, true});
}

/* Solves few rows from the triangle of their transpose, which is several times faster than pivots.
 * Leaves the rank at 0 if that could lose digits or a term. */
static bool solve_plain_rows(veche_call *call, const veche_system *system, double rcond,
                             veche_solution *solution) {
    const int64_t n = system->n_rows, p = system->n_unknowns, m = system->n_targets;
    const veche_table rows = veche_table_of(system), x = solution->coef;
    const veche_system r = veche_empty_triangle(call, n, 0);
    const veche_equations columns = {p, n, 0, .fill = fill_transposed, .source = &rows};
    veche_factors f;
    if (!r.data || !veche_reduce(call, &columns, &r) || !veche_start_factors(call, &r, &f) ||
        !veche_factor_in_order(call, &f, rcond))
        return false;
    if (!veche_is_plain(&f) || fabs(log2(f.lengths[0])) > 64 || f.condition.number * rcond > 1e-6 ||
        (f.rank < n && (n <= FEW_COLUMNS || !has_even_columns(call, system))))
        return true;
    solution->rank = f.rank;
    const veche_table inverse = veche_invert_upper(call, f.terms, f.rank);
    const veche_table links = veche_find_links(call, &f, rcond);
    /* The errors left grow as the condition squared; a second pass solves for them in turn. */
    for (int pass = 0; pass < (f.condition.number < 100 ? 1 : 2); pass++) {
        const veche_table z = veche_clone_table(call, veche_from_col(rows, p), n, m);
        if ((pass > 0 &&
             !veche_subtract_product(call, (veche_table_product){z, rows, x, n, p, m, false})) ||
            !add_row_solution(call, system, &f, inverse, links, z, x))
            return false;
    }
    return true;
}

static bool solve_unit_columns(veche_call *call, const veche_system *system, double rcond,
                               double *null_space, veche_solution *solution) {
    const int64_t p = system->n_unknowns, m = system->n_targets;
    veche_factors f;
    if (!veche_start_factors(call, system, &f) ||
        (system->is_triangle && !veche_factor_in_order(call, &f, rcond)))
        return false;
    const bool settled = f.rank == p || (p > FEW_COLUMNS && veche_is_plain(&f));
    if ((!settled && !veche_factor_with_pivots(call, &f, rcond)) ||
        !veche_divide(call, (veche_division){f.terms, f.targets, f.rank, m, .noise = 0}))
        return false;
    const veche_table x = f.rank < p ? veche_new_table(call, p, m) : f.targets;
    if (!x.data)
        return false;
    divide_rows(f.targets, &f, m, x);
    if (f.rank < p) {
        const veche_table links = veche_find_links(call, &f, rcond);
        if (!links.data || (f.rank > 0 && !shorten(call, &f, links, m, x)))
            return false;
        if (null_space)
            store_null_space(&f, links, null_space);
    } else if (!settled && !veche_find_condition(call, f.terms, p, &f.condition)) {
        return false;
    }
    if (f.rank == p && f.condition.number < INFINITY)
        solution->condition = fmax(1, f.condition.number);
    scatter_rows(x, p, f.order, m, solution->coef);
    solution->rank = f.rank;
    return true;
}

static bool solve_without_ridge(veche_call *call, const veche_system *system, double rcond,
                                double *null_space, veche_solution *solution) {
    const int64_t p = system->n_unknowns, m = system->n_targets;
    *solution = (veche_solution){veche_new_table(call, p, m), 0, INFINITY};
    const int64_t mark = veche_mark(call);
    if (!system->is_triangle && !solve_plain_rows(call, system, rcond, solution))
        return false;
    veche_release(call, mark);
    if (solution->rank == 0 && !solve_unit_columns(call, system, rcond, null_space, solution))
        return false;
    veche_release(call, mark);
    for (int64_t i = 0; i < p; i++)
        for (int64_t j = 0; j < m; j++)
            if (!isfinite(veche_table_row(solution->coef, i)[j]))
                return veche_invalid(call, "a coefficient overflows; use units nearer to 1");
    return true;
}

static void fill_ridge(const veche_equations *self, int64_t first, int64_t count, double *block) {
    const veche_solve_options *options = self->source;
    const int64_t width = self->n_terms + self->n_targets;
    memset(block, 0, (size_t)(width * VECHE_QR_STRIDE) * sizeof *block);
    for (int64_t j = first; j < first + count; j++)
        if (j < options->spared.begin || j >= options->spared.end)
            block[j * VECHE_QR_STRIDE + j - first] = sqrt(options->ridge);
}

/* A system whose shortest solution begins with the ridge's: a triangle gets an equation for each
 * unknown, and a few rows get an unknown each. */
static bool add_ridge(veche_call *call, const veche_system *system,
                      const veche_solve_options *options, veche_system *result) {
    const int64_t n = system->n_rows, p = system->n_unknowns, m = system->n_targets;
    const int64_t n_unknowns = system->is_triangle ? p : p + n;
    *result = (veche_system){veche_new_zeros(call, n * (n_unknowns + m)), n, n_unknowns, m,
                             system->is_triangle};
    if (!result->data)
        return false;
    veche_copy_table(veche_table_of(system), n, p, veche_table_of(result));
    veche_copy_table(veche_from_col(veche_table_of(system), p), n, m,
                     veche_from_col(veche_table_of(result), n_unknowns));
    if (system->is_triangle)
        return veche_reduce(
            call, &(veche_equations){p, p, m, .fill = fill_ridge, .source = options}, result);
    for (int64_t i = 0; i < n; i++)
        veche_table_row(veche_table_of(result), i)[p + i] = sqrt(options->ridge);
    return true;
}

bool veche_solve(veche_call *call, const veche_system *system, const veche_solve_options *options,
                 veche_solution *solution) {
    const double rcond = fmax(options->rcond, 1e-100); /* it gets squared */
    if (!solve_without_ridge(call, system, rcond, options->null_space, solution))
        return false;
    if (options->ridge == 0)
        return true;
    veche_system penalized;
    veche_solution shrunk;
    if (!add_ridge(call, system, options, &penalized) ||
        !solve_without_ridge(call, &penalized, rcond, NULL, &shrunk))
        return false;
    solution->coef = shrunk.coef;
    return true;
}

bool veche_residuals(veche_call *call, const veche_system *system, veche_table coef, double *sums) {
    const int64_t n = system->n_rows, p = system->n_unknowns, m = system->n_targets;
    const veche_table errors =
        veche_clone_table(call, veche_from_col(veche_table_of(system), p), n, m);
    if (!veche_subtract_product(
            call, (veche_table_product){errors, veche_table_of(system), coef, n, p, m, false}))
        return false;
    memset(sums, 0, (size_t)m * sizeof *sums);
    for (int64_t i = 0; i < n; i++)
        for (int64_t j = 0; j < m; j++)
            sums[j] += veche_table_row(errors, i)[j] * veche_table_row(errors, i)[j];
    veche_free(call, errors.data);
    return true;
}

void veche_store_coef(veche_table coef, int64_t n_terms, int64_t n_targets, bool is_complex,
                      double *out) {
    const int64_t parts = veche_parts(is_complex);
    for (int64_t i = 0; i < n_terms; i++)
        for (int64_t j = 0; j < n_targets; j++)
            for (int64_t part = 0; part < parts; part++)
                *out++ = veche_table_row(coef, parts * i + part)[j];
}

double veche_default_rcond(int64_t n_rows, int64_t n_terms) {
    return DBL_EPSILON * (double)veche_max(veche_max(n_rows, n_terms), 128);
}

bool veche_check_ridge(veche_call *call, double ridge) {
    return (ridge >= 0 && ridge < INFINITY) ||
           veche_invalid(call, "ridge is %g; it must be finite and not negative", ridge);
}
