/* Cluster labels: integers from 0, with -1 for an unassigned row. */
#ifndef VECHE_CORE_LABELS_H
#define VECHE_CORE_LABELS_H

#include "core/call.h"

/* Fails unless every label lies within -1, ..., n_clusters - 1. */
bool veche_check_labels(veche_call *call, const int64_t *labels, int64_t n, int64_t n_clusters);

/* For labels that come with no count: checks that they are below n, and finds the greatest plus 1.
 */
bool veche_count_labels(veche_call *call, const int64_t *labels, int64_t n, int64_t *n_clusters);

/* Fails unless 1 <= n_clusters <= n_rows. */
bool veche_check_n_clusters(veche_call *call, int64_t n_clusters, int64_t n_rows);

/* Numbers the clusters by first appearance, in place, and returns how many appear.
 * new_number[c] receives what label c became, or -1 if no row has it. */
int64_t veche_renumber(int64_t *labels, int64_t n, int64_t n_clusters, int64_t *new_number);

/* The same for a model that keeps the clusters that no row has: they follow, in their order. */
void veche_renumber_all(int64_t *labels, int64_t n, int64_t n_clusters, int64_t *new_number);

/* Moves row c of an n_clusters x width table to row new_number[c]. */
bool veche_move_rows(veche_call *call, double *table, int64_t n_clusters, int64_t width,
                     const int64_t *new_number);

/* The assigned rows in order of label, and of position within a label. */
typedef struct {
    int64_t *rows;
    int64_t *starts; /* cluster c is rows[starts[c]], ..., rows[starts[c + 1] - 1] */
} veche_groups;

bool veche_group_rows(veche_call *call, const int64_t *labels, int64_t n, int64_t n_clusters,
                      veche_groups *groups);

#endif
