/* The contingency table of two labelings. Only the cells that hold a row are kept, so time and
 * memory are O(n) however many clusters there are. */
#ifndef VECHE_VALIDITY_CONTINGENCY_H
#define VECHE_VALIDITY_CONTINGENCY_H

#include "core/call.h"

typedef struct {
    int64_t a, b, count;
} veche_cell;

typedef struct {
    veche_cell *cells; /* in order of a */
    int64_t n_cells;
    int64_t n_a, n_b;           /* each labeling's greatest label, plus 1 */
    int64_t *a_sizes, *b_sizes; /* the margins */
    int64_t total;              /* the rows that both labelings assign; no other is counted */
} veche_contingency;

/* Checks the labels too. */
bool veche_tabulate(veche_call *call, const int64_t *a, const int64_t *b, int64_t n,
                    veche_contingency *table);

double veche_adjusted_rand_of(const veche_contingency *table);

#endif
