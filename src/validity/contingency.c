#include "validity/contingency.h"

#include "core/labels.h"
#include "core/memory.h"

bool veche_tabulate(veche_call *call, const int64_t *a, const int64_t *b, int64_t n,
                    veche_contingency *table) {
    int64_t n_a, n_b;
    veche_groups groups;
    if (!veche_count_labels(call, a, n, &n_a) || !veche_count_labels(call, b, n, &n_b) ||
        !veche_group_rows(call, a, n, n_a, &groups))
        return false;
    veche_cell *cells = veche_alloc(call, veche_min(n, veche_product(n_a, n_b)), sizeof *cells);
    int64_t *a_sizes = veche_alloc_zeroed(call, n_a, sizeof *a_sizes);
    int64_t *b_sizes = veche_alloc_zeroed(call, n_b, sizeof *b_sizes);
    int64_t *counts = veche_alloc_zeroed(call, n_b, sizeof *counts); /* of one line of the table */
    if (!counts)
        return false;

    int64_t n_cells = 0, total = 0;
    for (int64_t line = 0; line < n_a; line++) {
        const int64_t first_cell = n_cells;
        for (int64_t at = groups.starts[line]; at < groups.starts[line + 1]; at++) {
            const int64_t column = b[groups.rows[at]];
            if (column >= 0 && counts[column]++ == 0)
                cells[n_cells++] = (veche_cell){line, column, 0};
        }
        for (veche_cell *cell = cells + first_cell; cell < cells + n_cells; cell++) {
            cell->count = counts[cell->b];
            counts[cell->b] = 0;
            a_sizes[line] += cell->count;
            b_sizes[cell->b] += cell->count;
        }
        total += a_sizes[line];
    }
    *table = (veche_contingency){cells, n_cells, n_a, n_b, a_sizes, b_sizes, total};
    return true;
}
