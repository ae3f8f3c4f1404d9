#include "classical/point.h"
#include "distance/tile.h"

/* The squared distances to as many of the strips left as a tile holds. Returns how many. */
INLINE int fold_strips(const double *point, const veche_strips *rows, int64_t strip, int64_t end,
                       tile_cell cells[1][TILE_STRIPS]) {
    const double *first = (const double *)rows->data + strip * rows->cols * LANES;
    if (strip + TILE_STRIPS <= end) {
        tile_fold((tile_shape){VECHE_FOLD_SQUARES, false, 1, TILE_STRIPS}, NULL, &point, first,
                  rows->cols, cells);
        return TILE_STRIPS;
    }
    tile_fold((tile_shape){VECHE_FOLD_SQUARES, false, 1, 1}, NULL, &point, first, rows->cols,
              cells);
    return 1;
}

static void mark_within(const double *point, const veche_strips *rows, int64_t strip,
                        int64_t strip_end, double limit, uint8_t *masks) {
    while (strip < strip_end) {
        tile_cell cells[1][TILE_STRIPS];
        const int count = fold_strips(point, rows, strip, strip_end, cells);
        for (int s = 0; s < count; s++, strip++)
            masks[strip] = (uint8_t)vec_at_most(cells[0][s].sum, vec_splat(limit));
    }
}

static void measure(const double *point, const veche_strips *rows, int64_t strip, int64_t strip_end,
                    double *squares) {
    while (strip < strip_end) {
        tile_cell cells[1][TILE_STRIPS];
        const int count = fold_strips(point, rows, strip, strip_end, cells);
        for (int s = 0; s < count; s++, strip++)
            vec_store(squares + strip * LANES, cells[0][s].sum);
    }
}

static int64_t nearest(const double *point, const veche_strips *rows, double *least) {
    const int64_t strip_end = veche_ceil_div(rows->rows, LANES);
    vec best = vec_splat(INFINITY), best_strip = vec_splat(0);
    for (int64_t strip = 0; strip < strip_end;) {
        tile_cell cells[1][TILE_STRIPS];
        const int count = fold_strips(point, rows, strip, strip_end, cells);
        for (int s = 0; s < count; s++, strip++) {
            const ivec nearer = cells[0][s].sum < best;
            best = vec_select(nearer, cells[0][s].sum, best);
            best_strip = vec_select(nearer, vec_splat((double)strip), best_strip);
        }
    }
    *least = vec_least(best);
    const vec row = best_strip * (double)LANES + __builtin_convertvector(ivec_iota(), vec);
    return (int64_t)vec_least(vec_select(best == *least, row, vec_splat(INFINITY)));
}

const veche_point_kernels VECHE_KERNEL_TABLE(point) = {mark_within, measure, nearest};
