/* What the two forms of Lloyd's algorithm share: means.c and medians.c each make a method for the
 * alternating loop. The model is the k centers. */
#ifndef VECHE_CLUSTER_LLOYD_H
#define VECHE_CLUSTER_LLOYD_H

#include "cluster/alternate.h"
#include "cluster/assign.h"

/* All doubles, so that it can travel to and from blocks. */
typedef struct {
    double negated_distance, row, label;
} veche_far_row;

enum { VECHE_FAR_ROW_SIZE = sizeof(veche_far_row) / sizeof(double) };

typedef struct {
    veche_assigner assigner;
    double *centers;
    int32_t *labels; /* of the kept rows, up to a whole VECHE_ROW_STEP */
    bool spherical;  /* rows and centers have unit length */
    veche_far_row
        *moved; /* with blocks, in place of labels: the rows just given to empty clusters */
    int64_t n_moved;
} veche_lloyd;

bool veche_means_method(veche_call *call, veche_lloyd *lloyd, veche_method *method);
bool veche_medians_method(veche_call *call, veche_lloyd *lloyd, veche_method *method);

/* Sets a coordinate of the centers to the nearest number that the caller's dtype holds, so that the
 * labels belong to the centers returned. Returns the square of the move. */
static inline double veche_move_center(veche_lloyd *lloyd, int64_t index, double value) {
    const double rounded = lloyd->assigner.rows->x.dtype == VECHE_FLOAT32 ? (float)value : value;
    const double move = rounded - lloyd->centers[index];
    lloyd->centers[index] = rounded;
    return move * move;
}

/* Rounds new starting centers in the same way, and hands them to the assigner. */
void veche_start_centers(veche_lloyd *lloyd);

/* Each row's distance to its center, in the call's memory; NULL on failure. */
double *veche_own_distances(veche_call *call, const veche_lloyd *lloyd);

/* The k clusters' sizes, and then the k rows farthest from their centers, as veche_far_row with the
 * farthest first. Rows are numbered from `first_row`. NULL on failure. */
double *veche_list_farthest(veche_call *call, const veche_lloyd *lloyd, int64_t first_row);

/* Relabels the rows that are farthest from their centers, one for each empty cluster. It takes no
 * row that lies on its center or is alone in its cluster, so some clusters may stay empty. */
bool veche_fill_empty_clusters(veche_call *call, veche_lloyd *lloyd, bool *filled);

#endif
