#include "core/labels.h"

#include <inttypes.h>
#include <string.h>

#include "core/memory.h"

enum { ROWS_PER_POLL = 1 << 16 };

bool veche_check_labels(veche_call *call, const int64_t *labels, int64_t n, int64_t n_clusters) {
    if (!veche_check_pointer(call, labels, "labels") || !veche_check_length(call, n, "labels"))
        return false;
    for (int64_t i = 0; i < n; i++)
        if (labels[i] < -1 || labels[i] >= n_clusters)
            return veche_invalid(call,
                                 "labels has %" PRId64 " at row %" PRId64
                                 "; a label must be below %" PRId64 ", or -1 for unassigned",
                                 labels[i], i, n_clusters);
    return true;
}

bool veche_count_labels(veche_call *call, const int64_t *labels, int64_t n, int64_t *n_clusters) {
    if (n < 1)
        return veche_invalid(call, "there are no labels; at least one row is needed");
    if (!veche_check_labels(call, labels, n, n))
        return false;
    int64_t greatest = -1;
    for (int64_t i = 0; i < n; i++)
        greatest = veche_max(greatest, labels[i]);
    *n_clusters = greatest + 1;
    return true;
}

bool veche_check_n_clusters(veche_call *call, int64_t n_clusters, int64_t n_rows) {
    if (n_clusters >= 1 && n_clusters <= n_rows)
        return true;
    return veche_invalid(
        call, "n_clusters is %" PRId64 "; it must be between 1 and the number of rows, %" PRId64,
        n_clusters, n_rows);
}

int64_t veche_renumber(int64_t *labels, int64_t n, int64_t n_clusters, int64_t *new_number) {
    int64_t n_seen = 0;
    for (int64_t c = 0; c < n_clusters; c++)
        new_number[c] = -1;
    for (int64_t i = 0; i < n; i++) {
        if (labels[i] < 0)
            continue;
        if (new_number[labels[i]] < 0)
            new_number[labels[i]] = n_seen++;
        labels[i] = new_number[labels[i]];
    }
    return n_seen;
}

void veche_renumber_all(int64_t *labels, int64_t n, int64_t n_clusters, int64_t *new_number) {
    int64_t n_numbered = veche_renumber(labels, n, n_clusters, new_number);
    for (int64_t c = 0; c < n_clusters; c++)
        if (new_number[c] < 0)
            new_number[c] = n_numbered++;
}

bool veche_move_rows(veche_call *call, double *table, int64_t n_clusters, int64_t width,
                     const int64_t *new_number) {
    const size_t row_bytes = (size_t)width * sizeof *table;
    double *before = veche_alloc(call, n_clusters, row_bytes);
    if (!before)
        return false;
    memcpy(before, table, (size_t)n_clusters * row_bytes);
    for (int64_t c = 0; c < n_clusters; c++)
        memcpy(table + new_number[c] * width, before + c * width, row_bytes);
    veche_free(call, before);
    return true;
}

bool veche_group_rows(veche_call *call, const int64_t *labels, int64_t n, int64_t n_clusters,
                      veche_groups *groups) {
    int64_t *rows = veche_alloc(call, n, sizeof *rows);
    int64_t *starts = veche_alloc_zeroed(call, n_clusters + 1, sizeof *starts);
    if (!starts || !veche_touch(call, rows, n, sizeof *rows))
        return false;
    for (int64_t i = 0; i < n; i++) {
        if (labels[i] >= 0)
            starts[labels[i]]++;
        if ((i + 1) % ROWS_PER_POLL == 0 && !veche_poll(call, 0))
            return false;
    }
    for (int64_t c = 0; c < n_clusters; c++)
        starts[c + 1] += starts[c];
    /* Each entry now marks its cluster's end; filling backward walks it to the start. */
    for (int64_t i = n - 1; i >= 0; i--) {
        if (labels[i] >= 0)
            rows[--starts[labels[i]]] = i;
        if ((i + 1) % ROWS_PER_POLL == 0 && !veche_poll(call, 0))
            return false;
    }
    *groups = (veche_groups){rows, starts};
    return true;
}
