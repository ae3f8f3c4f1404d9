/* Screening for the nearest target under the Euclidean distance, in 16-bit integers.
 *
 * Rows and targets are rounded to a grid, where squared distances are exact and a vector holds four
 * times as many coordinates as in float64. Rounding moves a point by at most sqrt(d) / 2, so a
 * target that is more than 2 sqrt(d) farther than the nearest on the grid is not the nearest in
 * truth. Usually one candidate is left, and the caller measures any others.
 *
 * The grid covers a ball around the bulk of the rows, so that outliers do not make it coarse. Every
 * target is a candidate for a row outside. A target outside is drawn in to the surface, which can
 * only understate its distances, so it is ruled out safely but rules out no other.
 */
#ifndef VECHE_DISTANCE_SCREEN_H
#define VECHE_DISTANCE_SCREEN_H

#include "distance/engine.h"

enum {
    VECHE_SCREEN_ROWS = 64,        /* in a block */
    VECHE_SCREEN_TARGETS = 4,      /* in a tile */
    VECHE_SCREEN_WIDEST = 1 << 16, /* columns; this and the radius keep every sum below 2^31 */
    VECHE_GRID_RADIUS = 32000
};

/* A point x lies at (x - origin) * scale. Two columns share a 32-bit word. */
typedef struct {
    int64_t cols, n_pairs;
    const void *origin; /* in the rows' dtype */
    veche_dtype dtype;
    double scale;
    double margin; /* what rounding can add to the difference of two distances */
} veche_grid;

/* Fits the grid to a sample of the rows. Any grid is safe; a poor one leaves more candidates. */
bool veche_fit_grid(veche_call *call, const veche_matrix *sample, veche_grid *grid);

typedef struct {
    int64_t count;
    int32_t *negated;      /* the words of each target, padded to whole tiles */
    int32_t *half_squares; /* half the squared length of each */
    int64_t *outside, n_outside;
} veche_grid_targets;

bool veche_make_grid_targets(veche_call *call, const veche_grid *grid, int64_t count,
                             veche_grid_targets *targets);

/* Target t is a candidate for row i if scores[t * VECHE_SCREEN_ROWS + i] <= limit[i]. */
typedef struct {
    int32_t first[VECHE_SCREEN_ROWS], last[VECHE_SCREEN_ROWS]; /* candidate */
    int32_t limit[VECHE_SCREEN_ROWS];
    int32_t scores[];
} veche_candidates;

static inline int64_t veche_candidates_bytes(int64_t n_targets) {
    return (int64_t)sizeof(veche_candidates) + veche_round_up(n_targets, VECHE_SCREEN_TARGETS) *
                                                   VECHE_SCREEN_ROWS * (int64_t)sizeof(int32_t);
}

/* Masks have a bit for each row of a block. */
typedef struct {
    /* From the strips of a whole block to n_pairs x VECHE_SCREEN_ROWS words. Returns the mask of
     * the rows outside the grid. */
    uint64_t (*round_rows)(const veche_grid *grid, const void *strips, int32_t *block);
    void (*round_targets)(const veche_grid *grid, const void *rows, veche_grid_targets *targets);
    /* Returns the mask of the rows with several candidates. */
    uint64_t (*screen)(const veche_grid *grid, const int32_t *block, uint64_t outside,
                       const veche_grid_targets *targets, veche_candidates *found);
} veche_screen_kernels;

VECHE_DECLARE_KERNELS(screen)

#endif
