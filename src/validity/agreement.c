/* Agreement between two labelings: the adjusted Rand index (Hubert and Arabie, 1985) and normalized
 * mutual information, in O(n) time and memory, and matched accuracy, which adds an assignment
 * problem for each set of clusters that overlap. */
#include <math.h>

#include "assignment/match.h"
#include "core/labels.h"
#include "core/sets.h"
#include "validity/contingency.h"
#include "veche/validity.h"

static bool tabulate(veche_call *call, const int64_t *a, const int64_t *b, int64_t n,
                     const double *score, veche_contingency *table) {
    return veche_check_pointer(call, score, "score") && veche_tabulate(call, a, b, n, table) &&
           (table->total > 0 || veche_invalid(call, "no row has a label in both a and b"));
}

/* The formulas are 0 / 0 for some equal partitions, and may round to just under 1 for others. */
static bool same_partition(const veche_contingency *table) {
    for (const veche_cell *cell = table->cells; cell < table->cells + table->n_cells; cell++)
        if (cell->count != table->a_sizes[cell->a] || cell->count != table->b_sizes[cell->b])
            return false;
    return true;
}

static int64_t pairs_within(const int64_t *sizes, int64_t count) {
    int64_t pairs = 0;
    for (int64_t c = 0; c < count; c++)
        pairs += veche_pair_count(sizes[c]);
    return pairs;
}

double veche_adjusted_rand_of(const veche_contingency *table) {
    if (same_partition(table))
        return 1;
    int64_t in_both = 0;
    for (int64_t c = 0; c < table->n_cells; c++)
        in_both += veche_pair_count(table->cells[c].count);
    const int64_t in_a = pairs_within(table->a_sizes, table->n_a);
    const int64_t in_b = pairs_within(table->b_sizes, table->n_b);
    const int64_t all = veche_pair_count(table->total), in_neither = all - in_a - in_b + in_both;
    /* The counts fit in 64 bits, but their products do not. */
    const double concordant = (double)in_both * (double)in_neither;
    const double discordant = (double)(in_a - in_both) * (double)(in_b - in_both);
    return 2 * (concordant - discordant) /
           ((double)in_a * (double)(all - in_b) + (double)in_b * (double)(all - in_a));
}

static double mutual_info_share(const veche_contingency *table) {
    const double n = (double)table->total;
    double mutual = 0, entropies = 0;
    for (const veche_cell *cell = table->cells; cell < table->cells + table->n_cells; cell++) {
        const double count = (double)cell->count;
        const double margins = (double)table->a_sizes[cell->a] * (double)table->b_sizes[cell->b];
        mutual += count * log(count * n / margins);
        entropies += count * log(n * n / margins);
    }
    return fmax(2 * mutual / entropies, 0);
}

/* The most rows that a matching keeps among the listed cells. `place` has a slot for each cluster
 * of a and then of b, which is 0 until the cluster gets its line or column, counted from 1. */
static int64_t match_cells(veche_call *call, const veche_contingency *table, const int64_t *listed,
                           int64_t count, int64_t *place) {
    int64_t *line = place, *column = place + table->n_a, n_lines = 0, n_columns = 0, kept = 0;
    for (int64_t i = 0; i < count; i++) {
        const veche_cell cell = table->cells[listed[i]];
        line[cell.a] = line[cell.a] ? line[cell.a] : ++n_lines;
        column[cell.b] = column[cell.b] ? column[cell.b] : ++n_columns;
        kept = veche_max(kept, cell.count);
    }
    if (n_lines == 1 || n_columns == 1)
        return kept;
    const int64_t mark = veche_mark(call), size = veche_product(n_lines, n_columns);
    veche_fits(call, (double)size * sizeof(double), "the adjusted Rand index needs no matching");
    double *counts = veche_alloc_zeroed(call, size, sizeof *counts);
    void *workspace = veche_alloc(call, veche_match_bytes(n_lines, n_columns), 1);
    int64_t *partner = veche_alloc(call, n_lines, sizeof *partner);
    if (!partner)
        return 0;
    for (int64_t i = 0; i < count; i++) {
        const veche_cell cell = table->cells[listed[i]];
        counts[(line[cell.a] - 1) * n_columns + column[cell.b] - 1] = (double)cell.count;
    }
    kept = 0;
    if (veche_match(call, counts, n_lines, n_columns, true, workspace, partner) == VECHE_MATCHED)
        for (int64_t i = 0; i < n_lines; i++)
            kept += partner[i] < 0 ? 0 : (int64_t)counts[i * n_columns + partner[i]];
    veche_release(call, mark);
    return kept;
}

static bool matched_accuracy(veche_call *call, const veche_contingency *table, double *score) {
    const int64_t n_clusters = table->n_a + table->n_b;
    int64_t *set_of_cell = veche_alloc(call, table->n_cells, sizeof *set_of_cell);
    int64_t *place = veche_alloc_zeroed(call, n_clusters, sizeof *place);
    veche_sets overlapping;
    veche_groups sets;
    if (!place || !veche_make_sets(call, n_clusters, &overlapping))
        return false;
    for (int64_t c = 0; c < table->n_cells; c++)
        veche_unite(overlapping, table->cells[c].a, table->n_a + table->cells[c].b);
    for (int64_t c = 0; c < table->n_cells; c++)
        set_of_cell[c] = veche_find_root(overlapping, table->cells[c].a);
    if (!veche_group_rows(call, set_of_cell, table->n_cells, n_clusters, &sets))
        return false;
    int64_t kept = 0;
    for (int64_t s = 0; s < n_clusters && veche_poll(call, 0); s++)
        kept += match_cells(call, table, sets.rows + sets.starts[s],
                            sets.starts[s + 1] - sets.starts[s], place);
    *score = (double)kept / (double)table->total;
    return true;
}

veche_status veche_adjusted_rand(veche_context *context, const int64_t *a, const int64_t *b,
                                 int64_t n, double *score) {
    veche_call call = veche_begin(context);
    veche_contingency table;
    if (tabulate(&call, a, b, n, score, &table))
        *score = veche_adjusted_rand_of(&table);
    return veche_end(&call);
}

veche_status veche_normalized_mutual_info(veche_context *context, const int64_t *a,
                                          const int64_t *b, int64_t n, double *score) {
    veche_call call = veche_begin(context);
    veche_contingency table;
    if (tabulate(&call, a, b, n, score, &table))
        *score = same_partition(&table) ? 1 : mutual_info_share(&table);
    return veche_end(&call);
}

veche_status veche_matched_accuracy(veche_context *context, const int64_t *a, const int64_t *b,
                                    int64_t n, double *score) {
    veche_call call = veche_begin(context);
    veche_contingency table;
    if (tabulate(&call, a, b, n, score, &table))
        matched_accuracy(&call, &table, score);
    return veche_end(&call);
}
