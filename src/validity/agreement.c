/* Agreement between two labelings: the adjusted Rand index (Hubert and Arabie, 1985) and normalized
 * mutual information, in O(n) time and memory. */
#include <math.h>

#include "core/memory.h"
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
