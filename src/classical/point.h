/* One moving point against packed float64 rows, by squared Euclidean distance.
 *
 * The tile engine wants several queries at once. The methods that use these kernels have only one,
 * because each step moves it.
 */
#ifndef VECHE_CLASSICAL_POINT_H
#define VECHE_CLASSICAL_POINT_H

#include <math.h>

#include "distance/engine.h"

typedef struct {
    /* Bit i of masks[s] says whether lane i of strip s is within the squared radius. */
    void (*mark_within)(const double *point, const veche_strips *rows, int64_t strip_begin,
                        int64_t strip_end, double limit, uint8_t *masks);
    /* Fills whole strips of `squares`, with NaN for a hidden row. */
    void (*measure)(const double *point, const veche_strips *rows, int64_t strip_begin,
                    int64_t strip_end, double *squares);
    /* The first of the nearest rows; `least` is infinite if all are hidden. */
    int64_t (*nearest)(const double *point, const veche_strips *rows, double *least);
} veche_point_kernels;

VECHE_DECLARE_FLOAT64_KERNELS(point)

static inline double *veche_packed_cell(const veche_strips *rows, int64_t row, int64_t col) {
    const int64_t strip = row / rows->lanes;
    return (double *)rows->data + (strip * rows->cols + col) * rows->lanes + row % rows->lanes;
}

/* Makes a row fail every comparison. */
static inline void veche_hide_row(const veche_strips *rows, int64_t row) {
    *veche_packed_cell(rows, row, 0) = NAN;
}

/* veche_pack, with the spare lanes hidden. */
static inline bool veche_pack_exactly(veche_call *call, const veche_matrix *x, const int64_t *rows,
                                      int64_t count, veche_strips *strips) {
    if (!veche_pack(call, x, rows, count, strips))
        return false;
    for (int64_t row = count; row % strips->lanes != 0; row++)
        veche_hide_row(strips, row);
    return true;
}

#endif
