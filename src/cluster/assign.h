/* The nearest center of each row, by squares or by absolute differences, leaving out gaps.
 *
 * The answer is always that of summing the columns in order, with ties to the first center. Without
 * gaps, squares get there faster through a screen (distance/screen.h), and then the only copy of
 * the rows is the screen's, at two bytes a number. O(kd) time a row.
 */
#ifndef VECHE_CLUSTER_ASSIGN_H
#define VECHE_CLUSTER_ASSIGN_H

#include "cluster/rows.h"
#include "distance/screen.h"

typedef struct {
    const veche_rows *rows;
    bool cityblock;
    int64_t k;
    void *centers; /* k x cols, in the dtype of z */
    double row_ns;
    int64_t scratch_size;

    veche_strips strips; /* if there is no screen */
    veche_grid grid;
    veche_grid_targets targets;
    int32_t *blocks;   /* the rows on the grid; NULL if there is no screen */
    uint64_t *outside; /* per block */
} veche_assigner;

bool veche_make_assigner(veche_call *call, const veche_rows *rows, int64_t k, bool cityblock,
                         veche_assigner *assigner);

/* Takes k x cols numbers. */
void veche_set_centers(veche_assigner *assigner, const double *centers);

/* Labels the VECHE_ROW_STEP rows from `begin` on; places past the last row repeat its label. The
 * labels are left in `scratch`. */
const int32_t *veche_assign_step(const veche_assigner *assigner, int64_t begin, void *scratch);

/* For one pass, which keeps no copy of the rows: labels and distances, the latter in the dtype of z
 * like the centers. Both have room for a whole number of steps. */
bool veche_measure_rows(veche_call *call, const veche_rows *rows, const veche_matrix *centers,
                        bool cityblock, int32_t *labels, void *distances);

typedef struct {
    /* Measures VECHE_ROW_STEP packed rows against every center. `distances` may be NULL. */
    void (*measure)(const veche_assigner *assigner, const void *strips, int32_t *labels,
                    void *distances);
    /* Puts the nearest candidate of each doubtful row in found->first. Gives up if there is a near
     * tie, or so many candidates that `measure` is quicker. */
    bool (*settle)(const veche_assigner *assigner, int64_t begin, uint64_t doubtful, void *buffer,
                   veche_candidates *found);
    /* From a row of z to one center, summed in any order. */
    double (*distance)(const veche_assigner *assigner, const void *z, int64_t center);
} veche_assign_kernels;

VECHE_DECLARE_KERNELS(assign)

#endif
