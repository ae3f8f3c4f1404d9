/* Renaming one labeling's clusters after another's, by assignment on their contingency table.
 * O(n + k^3) time and O(n + k^2) memory. */
#include "assignment/match.h"
#include "core/memory.h"
#include "validity/contingency.h"
#include "veche/committee.h"

static bool align(veche_call *call, const int64_t *labels, const int64_t *reference, int64_t n,
                  int64_t *aligned) {
    veche_contingency table;
    if (!veche_check_pointer(call, aligned, "aligned") ||
        !veche_tabulate(call, labels, reference, n, &table))
        return false;
    const int64_t n_cells = veche_product(table.n_a, table.n_b);
    veche_fits(call, 16 * (double)n_cells, "the labelings have too many clusters to match");
    double *shared = veche_alloc_zeroed(call, n_cells, sizeof *shared);
    int64_t *name = veche_alloc(call, table.n_a, sizeof *name);
    void *workspace = veche_alloc(call, veche_match_bytes(table.n_a, table.n_b), 1);
    if (!workspace)
        return false;
    for (const veche_cell *cell = table.cells; cell < table.cells + table.n_cells; cell++)
        shared[cell->a * table.n_b + cell->b] = (double)cell->count;
    if (n_cells > 0 && veche_match(call, shared, table.n_a, table.n_b, true, workspace, name))
        return false;
    for (int64_t a = 0, next = table.n_b; a < table.n_a; a++)
        if (n_cells == 0 || name[a] < 0)
            name[a] = next++;
    for (int64_t i = 0; i < n; i++)
        aligned[i] = labels[i] < 0 ? -1 : name[labels[i]];
    return true;
}

veche_status veche_align(veche_context *context, const int64_t *labels, const int64_t *reference,
                         int64_t n, int64_t *aligned) {
    veche_call call = veche_begin(context);
    align(&call, labels, reference, n, aligned);
    return veche_end(&call);
}
