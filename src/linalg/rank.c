#include "linalg/rank.h"

#include <float.h>
#include <math.h>

#include "core/memory.h"

static const double PLAIN_CONDITION = 1e6, NOISE = 128 * DBL_EPSILON;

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

/* Moves column `pivot` to the place after the triangle, and clears it below the diagonal. From the
 * diagonal on it has the given length, and from row `end` on both columns are zero. `squares`
 * receives what is left of each column before that row, and `v` is scratch. */
static bool eliminate(veche_call *call, const veche_factors *f, int64_t pivot, double length,
                      int64_t end, double *squares, double *v) {
    const int64_t j = f->rank, first = j - j % VECHE_TABLE_STEP, unknown = f->order[pivot];
    for (int64_t row = 0; row < end; row++)
        swap(veche_table_row(f->terms, row), j, pivot);
    swap(f->lengths, j, pivot);
    f->order[pivot] = f->order[j];
    f->order[j] = unknown;

    const veche_table rest = {veche_table_row(f->terms, j) + first, f->terms.stride};
    double *column = rest.data + j - first;
    const double old = column[0], folded = -copysign(length, old), scale = 1 / (old - folded);
    for (int64_t i = 0; i < end - j; i++) {
        v[i] = i ? scale * column[i * rest.stride] : 1;
        column[i * rest.stride] = 0;
    }
    const int64_t n_cols = veche_padded(f->n_unknowns) + veche_padded(f->n_targets) - first;
    const double factor = (folded - old) / folded;
    if (!veche_reflect_table(call,
                             (veche_reflection){rest, end - j, n_cols, v, factor, squares + first}))
        return false;
    column[0] = folded;
    return true;
}

/* The two scratch arrays of `eliminate`, one after the other. */
static double *new_scratch(veche_call *call, const veche_factors *f) {
    return veche_new_zeros(call, f->terms.stride + f->n_rows);
}

bool veche_factor_in_order(veche_call *call, veche_factors *f, double rcond) {
    double *scratch = NULL;
    for (int64_t j = 0; j < f->n_unknowns; j++) {
        double squares = 0;
        for (int64_t i = f->rank; i <= j; i++)
            squares += veche_table_row(f->terms, i)[j] * veche_table_row(f->terms, i)[j];
        if (squares <= rcond * rcond)
            continue;
        if (f->rank < j) {
            scratch = scratch ? scratch : new_scratch(call, f);
            if (!scratch ||
                !eliminate(call, f, j, sqrt(squares), j + 1, scratch, scratch + f->terms.stride))
                return false;
        }
        f->rank++;
    }
    if (f->rank > 0 && !veche_invert_upper(call, f->terms, f->rank, &f->inverse))
        return false;
    if (!(f->inverse.norm * rcond < 0.5))
        f->rank = 0;
    return true;
}

bool veche_is_plain(const veche_factors *f) {
    double shortest = INFINITY, longest = 0;
    for (int64_t j = 0; j < f->n_unknowns; j++) {
        shortest = j < f->rank ? fmin(shortest, f->lengths[j]) : shortest;
        longest = fmax(longest, f->lengths[j]);
    }
    return f->rank > 0 && f->inverse.condition * (longest / shortest) < PLAIN_CONDITION;
}

/* Of the columns with nearly the most left, the one that was longest, so that the shortest solution
 * needs the least correction. -1 if none has more left than rcond. */
static int64_t choose_pivot(const veche_factors *f, const double *squares, double rcond) {
    double most = 0, best = -1;
    for (int64_t j = f->rank; j < f->n_unknowns; j++)
        most = squares[j] > most ? squares[j] : most;
    const double enough = fmax(most / 64, rcond * rcond);
    int64_t pivot = -1;
    for (int64_t j = f->rank; j < f->n_unknowns; j++)
        if (squares[j] > enough && sqrt(squares[j]) * f->lengths[j] > best) {
            best = sqrt(squares[j]) * f->lengths[j];
            pivot = j;
        }
    return pivot;
}

bool veche_factor_with_pivots(veche_call *call, veche_factors *f, double rcond) {
    double *squares = new_scratch(call, f);
    if (!squares)
        return false;
    for (int64_t i = 0; i < f->n_rows; i++) {
        const double *row = veche_table_row(f->terms, i);
        for (int64_t j = 0; j < f->n_unknowns; j++)
            squares[j] += row[j] * row[j];
    }
    f->rank = 0;
    for (int64_t pivot; (pivot = choose_pivot(f, squares, rcond)) >= 0; f->rank++)
        if (!eliminate(call, f, pivot, sqrt(squares[pivot]), f->n_rows, squares,
                       squares + f->terms.stride))
            return false;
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
