/* Renaming one labeling's clusters after another's, by assignment on their contingency table.
 * O(n + k^3) time and O(n + k^2) memory. */
#include "assignment/match.h"
#include "core/labels.h"
#include "core/memory.h"
#include "veche/committee.h"

static bool align(veche_call *call, const int64_t *labels, const int64_t *reference, int64_t n,
                  int64_t *aligned) {
    int64_t n_own, n_names;
    if (!veche_check_pointer(call, aligned, "aligned") ||
        !veche_count_labels(call, labels, n, &n_own) ||
        !veche_count_labels(call, reference, n, &n_names))
        return false;
    const int64_t n_cells = veche_product(n_own, n_names);
    veche_fits(call, 16 * (double)n_cells, "the labelings have too many clusters to match");
    double *shared = veche_alloc_zeroed(call, n_cells, sizeof *shared);
    int64_t *name = veche_alloc(call, n_own, sizeof *name);
    void *workspace = veche_alloc(call, veche_match_bytes(n_own, n_names), 1);
    if (!workspace)
        return false;
    for (int64_t i = 0; i < n; i++)
        if (labels[i] >= 0 && reference[i] >= 0)
            shared[labels[i] * n_names + reference[i]]++;
    if (n_cells > 0 && veche_match(call, shared, n_own, n_names, true, workspace, name))
        return false;
    for (int64_t a = 0, next = n_names; a < n_own; a++)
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
