/* Renaming one labeling's clusters after another's, by assignment on their contingency table.
 * O(n + k^3) time and O(n + k^2) memory. */
#include "assignment/match.h"
#include "core/labels.h"
#include "core/memory.h"
#include "veche/committee.h"

/* The clusters that have a row, in order of label. */
typedef struct {
    int64_t count;
    int64_t *label; /* of each cluster */
    int64_t *index; /* of each label's cluster; index[-1] is -1 */
} clusters;

static bool find_clusters(veche_call *call, const int64_t *labels, int64_t n, clusters *found) {
    if (!veche_check_pointer(call, labels, "labels") || !veche_check_length(call, n, "labels"))
        return false;
    bool *used = veche_alloc_zeroed(call, n + 1, sizeof *used);
    if (!used)
        return false;
    uint64_t bits = 0;
    for (int64_t i = 0; i < n; i++) {
        const uint64_t code = (uint64_t)labels[i] + 1;
        if (code > (uint64_t)n) {
            veche_check_labels(call, labels, n, n); /* for its message */
            return false;
        }
        used[code] = true;
        bits |= code;
    }
    const int64_t bound = veche_min((int64_t)bits, n);
    int64_t *index = veche_alloc(call, 2 * bound + 1, sizeof *index);
    if (!index)
        return false;
    *index++ = -1;
    *found = (clusters){.label = index + bound, .index = index};
    for (int64_t label = 0; label < bound; label++)
        if (used[label + 1]) {
            index[label] = found->count;
            found->label[found->count++] = label;
        }
    return true;
}

static bool align(veche_call *call, const int64_t *labels, const int64_t *reference, int64_t n,
                  int64_t *aligned) {
    if (n < 1)
        return veche_invalid(call, "there are no labels; at least one row is needed");
    clusters own, names;
    if (!veche_check_pointer(call, aligned, "aligned") || !find_clusters(call, labels, n, &own) ||
        !find_clusters(call, reference, n, &names))
        return false;
    const int64_t n_cells = veche_product(own.count, names.count);
    veche_fits(call, 16 * (double)n_cells, "the labelings have too many clusters to match");
    double *shared = veche_alloc_zeroed(call, n_cells, sizeof *shared);
    int64_t *partner = veche_alloc(call, own.count, sizeof *partner);
    void *workspace = veche_alloc(call, veche_match_bytes(own.count, names.count), 1);
    if (!workspace)
        return false;
    for (int64_t i = 0; i < n; i++)
        if ((labels[i] | reference[i]) >= 0)
            shared[own.index[labels[i]] * names.count + names.index[reference[i]]]++;
    if (n_cells > 0 && veche_match(call, shared, own.count, names.count, true, workspace, partner))
        return false;
    int64_t *name = own.index, next = names.count ? names.label[names.count - 1] + 1 : 0;
    for (int64_t a = 0; a < own.count; a++)
        name[own.label[a]] = n_cells == 0 || partner[a] < 0 ? next++ : names.label[partner[a]];
    for (int64_t i = 0; i < n; i++)
        aligned[i] = name[labels[i]];
    return true;
}

veche_status veche_align(veche_context *context, const int64_t *labels, const int64_t *reference,
                         int64_t n, int64_t *aligned) {
    veche_call call = veche_begin(context);
    align(&call, labels, reference, n, aligned);
    return veche_end(&call);
}
