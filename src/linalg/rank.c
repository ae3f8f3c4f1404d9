#include "linalg/rank.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "core/memory.h"
#include "linalg/vectors.h"

enum { PANEL = 48 }; /* pivots taken before the other columns are brought up to date */

static const double PLAIN_CONDITION = 1e6, NOISE = 128 * DBL_EPSILON;

/* What waits beyond a panel is taken to keep this share of its squares. The panel lasts until such
 * a column would still be the better pivot. */
static const double PRESUMED_SHARE = 0.25;

bool veche_start_factors(veche_call *call, const veche_system *system, veche_factors *f) {
    const int64_t n = system->n_rows, p = system->n_unknowns, m = system->n_targets;
    *f = (veche_factors){.n_rows = n, .n_unknowns = p, .n_targets = m};
    f->terms = veche_new_table(call, n, veche_padded(p) + m);
    f->lengths = veche_alloc(call, veche_padded(p), sizeof *f->lengths);
    f->order = veche_alloc(call, p, sizeof *f->order);
    if (!f->order)
        return false;
    f->targets = veche_from_col(f->terms, veche_padded(p));
    veche_copy_table(veche_table_of(system), n, p, f->terms);
    veche_copy_table(veche_from_col(veche_table_of(system), p), n, m, f->targets);
    veche_table_kernels_float64()->normalize(f->terms, n, p, f->lengths);
    for (int64_t j = 0; j < p; j++)
        f->order[j] = j;
    return true;
}

static void swap(double *values, int64_t i, int64_t j) {
    const double kept = values[i];
    values[i] = values[j];
    values[j] = kept;
}

/* From row `end` on, both columns are zero. */
static void swap_columns(const veche_factors *f, int64_t a, int64_t b, int64_t end) {
    for (int64_t row = 0; a != b && row < end; row++)
        swap(veche_table_row(f->terms, row), a, b);
    swap(f->lengths, a, b);
    const int64_t unknown = f->order[a];
    f->order[a] = f->order[b];
    f->order[b] = unknown;
}

/* The columns of the terms and the targets together. */
static int64_t full_width(const veche_factors *f) {
    return veche_padded(f->n_unknowns) + veche_padded(f->n_targets);
}

/* A reflection's vector and factor. */
typedef struct {
    double *v, *factor;
} mirror;

/* Moves column `pivot` to the place after the triangle, and clears it below the diagonal. From the
 * diagonal on it has the given length, and from row `end` on both columns are zero. The columns up
 * to `reach` are reflected too, and `squares` receives what is left of each. */
static bool eliminate(veche_call *call, const veche_factors *f, int64_t pivot, double length,
                      int64_t end, int64_t reach, double *squares, mirror made) {
    const int64_t j = f->rank, first = j - j % VECHE_TABLE_STEP;
    swap_columns(f, j, pivot, end);
    const veche_table rest = veche_from_col(veche_from_row(f->terms, j), first);
    double *column = rest.data + j - first;
    const double old = column[0], folded = -copysign(length, old), scale = 1 / (old - folded);
    for (int64_t i = 0; i < end - j; i++) {
        made.v[i] = i ? scale * column[i * rest.stride] : 1;
        column[i * rest.stride] = 0;
    }
    *made.factor = (folded - old) / folded;
    if (!veche_reflect_table(call, (veche_reflection){rest, end - j, reach - first, made.v,
                                                      *made.factor, squares + first}))
        return false;
    column[0] = folded;
    return true;
}

/* The longest column's length over that of the shortest in the triangle. */
static double spread_of(const veche_factors *f) {
    double shortest = INFINITY, longest = 0;
    for (int64_t j = 0; j < f->n_unknowns; j++) {
        shortest = j < f->rank ? fmin(shortest, f->lengths[j]) : shortest;
        longest = fmax(longest, f->lengths[j]);
    }
    return longest / shortest;
}

bool veche_factor_in_order(veche_call *call, veche_factors *f, double rcond) {
    double *scratch = NULL, factor;
    for (int64_t j = 0; j < f->n_unknowns; j++) {
        double squares = 0;
        for (int64_t i = f->rank; i <= j; i++)
            squares += veche_table_row(f->terms, i)[j] * veche_table_row(f->terms, i)[j];
        if (squares <= rcond * rcond)
            continue;
        if (f->rank < j && spread_of(f) >= PLAIN_CONDITION) {
            f->rank = 0; /* pivots will be needed, whatever follows */
            return true;
        }
        if (f->rank < j) {
            scratch =
                scratch ? scratch : veche_alloc(call, full_width(f) + f->n_rows, sizeof *scratch);
            if (!scratch || !eliminate(call, f, j, sqrt(squares), j + 1, full_width(f), scratch,
                                       (mirror){scratch + full_width(f), &factor}))
                return false;
        }
        f->rank++;
    }
    if (f->rank > 0 && !veche_find_condition(call, f->terms, f->rank, &f->condition))
        return false;
    if (!(f->condition.inverse_norm * rcond < 0.5))
        f->rank = 0;
    return true;
}

bool veche_is_plain(const veche_factors *f) {
    return f->rank > 0 && f->condition.number * spread_of(f) < PLAIN_CONDITION;
}

/* Of the columns from `first` on with nearly the most left, the one that was longest, so that the
 * shortest solution needs the least correction. -1 if none has more left than rcond. */
static int64_t choose_pivot(const veche_factors *f, int64_t first, const double *squares,
                            double rcond) {
    double most = 0, best = -1;
    for (int64_t j = first; j < f->n_unknowns; j++)
        most = squares[j] > most ? squares[j] : most;
    const double enough = fmax(most / 64, rcond * rcond);
    int64_t pivot = -1;
    for (int64_t j = first; j < f->n_unknowns; j++)
        if (squares[j] > enough && sqrt(squares[j]) * f->lengths[j] > best) {
            best = sqrt(squares[j]) * f->lengths[j];
            pivot = j;
        }
    return pivot;
}

/* Reflections that the columns from `reach` on have yet to meet. The latest is stored first. */
typedef struct {
    int64_t first_row, count, reach;
    veche_table vectors; /* a row each, which starts at the table's `first_row` */
    double factors[PANEL];
} panel;

/* Brings the likeliest pivots to the front, and returns the column after them. If few columns are
 * left, none need wait. */
static int64_t gather_pivots(const veche_factors *f, double *squares, double rcond) {
    if (f->n_unknowns - f->rank <= 2 * (int64_t)PANEL)
        return full_width(f);
    const int64_t reach = f->rank - f->rank % VECHE_TABLE_STEP + PANEL;
    for (int64_t j = f->rank, pivot; j < reach && (pivot = choose_pivot(f, j, squares, rcond)) >= 0;
         j++) {
        swap_columns(f, j, pivot, f->n_rows);
        swap(squares, j, pivot);
    }
    for (int64_t j = reach; j < f->n_unknowns; j++)
        squares[j] *= PRESUMED_SHARE;
    return reach;
}

/* Applies the panel to the columns that waited. All reflections but the last act as two products of
 * matrices (Schreiber and Van Loan 1989); the last acts alone, and finds the squares. */
static bool catch_up(veche_call *call, const veche_factors *f, const panel *p, double *squares) {
    const int64_t n = f->n_rows - p->first_row, m = p->count - 1, n_cols = full_width(f) - p->reach;
    const int64_t mark = veche_mark(call), latest = PANEL - p->count;
    const veche_table rest = veche_from_col(veche_from_row(f->terms, p->first_row), p->reach);
    const veche_table v = veche_from_row(p->vectors, latest + 1);
    const veche_table couplings = veche_new_table(call, m, m);
    const veche_table steps = veche_new_table(call, m, n_cols);
    for (int64_t a = 0; steps.data && a < m; a++)
        for (int64_t b = a; b < m; b++)
            veche_table_row(couplings, a)[b] =
                a == b ? -1 / p->factors[latest + 1 + a]
                       : -veche_dot(veche_table_row(v, a), veche_table_row(v, b), n);
    const bool done =
        veche_subtract_product(call, (veche_table_product){steps, v, rest, m, n, n_cols, false}) &&
        veche_divide(call, (veche_division){couplings, steps, m, n_cols, .noise = 0}) &&
        veche_subtract_product(call, (veche_table_product){rest, v, steps, n, m, n_cols, true}) &&
        veche_reflect_table(call, (veche_reflection){veche_from_row(rest, m), n - m, n_cols,
                                                     veche_table_row(p->vectors, latest) + m,
                                                     p->factors[latest], squares + p->reach});
    veche_release(call, mark);
    return done;
}

bool veche_factor_with_pivots(veche_call *call, veche_factors *f, double rcond) {
    double *squares = veche_new_zeros(call, full_width(f));
    panel p = {.vectors = veche_new_table(call, PANEL, f->n_rows)};
    if (!p.vectors.data)
        return false;
    for (int64_t i = 0; i < f->n_rows; i++) {
        const double *row = veche_table_row(f->terms, i);
        for (int64_t j = 0; j < f->n_unknowns; j++)
            squares[j] += row[j] * row[j];
    }
    f->rank = 0;
    for (int64_t pivot; (pivot = choose_pivot(f, f->rank, squares, rcond)) >= 0;) {
        p.first_row = f->rank;
        p.count = 0;
        p.reach = gather_pivots(f, squares, rcond);
        const bool some_wait = p.reach < full_width(f);
        pivot = some_wait ? f->rank : pivot;
        do {
            const int64_t place = PANEL - 1 - p.count;
            double *v = memset(veche_table_row(p.vectors, place), 0, (size_t)p.count * sizeof *v);
            if (!eliminate(call, f, pivot, sqrt(squares[pivot]), f->n_rows, p.reach, squares,
                           (mirror){v + p.count, p.factors + place}))
                return false;
            pivot = choose_pivot(f, ++f->rank, squares, rcond);
        } while (++p.count < PANEL && pivot >= 0 && pivot < p.reach);
        if (some_wait && !catch_up(call, f, &p, squares))
            return false;
    }
    return true;
}

/* Rounding noise is cleared first: the units could make it look like a small column's part. */
veche_table veche_find_links(veche_call *call, const veche_factors *f, double rcond) {
    const int64_t n_free = f->n_unknowns - f->rank;
    const veche_table links =
        veche_clone_table(call, veche_from_col(f->terms, f->rank), f->rank, n_free);
    const double noise = fmin(rcond, NOISE);
    if (!veche_divide(call, (veche_division){f->terms, links, f->rank, n_free, .noise = noise}))
        return (veche_table){0};
    for (int64_t i = 0; i < f->rank; i++) {
        double *row = veche_table_row(links, i);
        for (int64_t j = 0; j < n_free; j++)
            row[j] = row[j] * f->lengths[f->rank + j] / f->lengths[i];
    }
    return links;
}
