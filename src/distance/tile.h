/* The register tile: a few queries against a few strips. For kernel files only. */
#ifndef VECHE_DISTANCE_TILE_H
#define VECHE_DISTANCE_TILE_H

#include "core/vector_math.h"
#include "distance/engine.h"

/* The largest tile whose sums, strips and query fit in the registers. */
enum {
    TILE_ROWS = 6,
    TILE_STRIPS = VECTOR_REGISTERS == 32 ? 4 : 2,
};

/* The choices that select a copy of the loops. Pass constants. */
typedef struct {
    veche_fold fold;
    bool weighted;
    int rows, strips;
} tile_shape;

/* `norm` is the denominator of the folds that are ratios. */
typedef struct {
    vec sum, norm;
} tile_cell;

INLINE bool fold_is_ratio(veche_fold fold) {
    return fold >= VECHE_FOLD_BRAYCURTIS;
}

INLINE bool fold_only_adds(veche_fold fold) {
    return fold == VECHE_FOLD_ABSOLUTE || fold == VECHE_FOLD_MAXIMUM;
}

INLINE vec whole_power(vec base, int power) {
    vec product = base * base * base;
    for (int i = 3; i < power; i++)
        product *= base;
    return product;
}

/* Adds a column to each lane. It has the weight w and the values x and y. */
INLINE tile_cell fold_values(tile_shape shape, const veche_formula *formula, vec w,
                             vec inverse_range, vec x, vec y, tile_cell cell) {
    const vec difference =
        fold_only_adds(shape.fold) && !shape.weighted ? vec_subtract_aside(y, x) : y - x;
    const vec gap = vec_abs(difference);
    const ivec present = gap >= 0;
    switch (shape.fold) {
    case VECHE_FOLD_SQUARES:
        return (tile_cell){.sum = cell.sum + w * difference * difference};
    case VECHE_FOLD_ABSOLUTE:
        return (tile_cell){.sum = cell.sum + w * gap};
    case VECHE_FOLD_MAXIMUM:
        return (tile_cell){.sum = vec_max_abs(cell.sum, w * difference)};
    case VECHE_FOLD_PRODUCTS:
        return (tile_cell){.sum = cell.sum + x * y};
    case VECHE_FOLD_WHOLE_POWERS:
        return (tile_cell){.sum = cell.sum + w * whole_power(gap, (int)formula->p)};
    case VECHE_FOLD_POWERS:
        return (tile_cell){.sum = cell.sum + w * vec_pow(gap, (real)formula->p)};
    case VECHE_FOLD_CANBERRA:
        return (tile_cell){.sum =
                               cell.sum + w * vec_keep(gap > 0, gap / (vec_abs(x) + vec_abs(y)))};
    case VECHE_FOLD_MISMATCHES:
        return (tile_cell){.sum = cell.sum + vec_keep(x != y, w)};
    case VECHE_FOLD_BRAYCURTIS:
        return (tile_cell){cell.sum + w * gap, cell.norm + w * vec_abs(x + y)};
    case VECHE_FOLD_JACCARD:
        return (tile_cell){cell.sum + w * gap, cell.norm + w * vec_max(x, y)};
    case VECHE_FOLD_GAPPED_SQUARES: {
        const vec known = vec_keep(present, gap);
        return (tile_cell){cell.sum + w * known * known, cell.norm + vec_keep(present, w)};
    }
    case VECHE_FOLD_GOWER: {
        const vec share = vec_keep(present, gap) * inverse_range;
        return (tile_cell){cell.sum + w * vec_min(share, vec_splat(1)),
                           cell.norm + vec_keep(present, w)};
    }
    }
    return cell;
}

/* Adds column j, where the query has x and a strip has y. */
INLINE tile_cell fold_column(tile_shape shape, const veche_formula *formula, int64_t j, vec x,
                             vec y, tile_cell cell) {
    const real w = shape.weighted ? ((const real *)formula->weights)[j] : 1;
    const real inverse_range =
        shape.fold == VECHE_FOLD_GOWER ? ((const real *)formula->inverse_ranges)[j] : 1;
    return fold_values(shape, formula, vec_splat(w), vec_splat(inverse_range), x, y, cell);
}

/* Folds all d columns of shape.rows queries against shape.strips consecutive strips. Only a
 * weighted shape reads `formula`. */
INLINE void tile_fold(tile_shape shape, const veche_formula *formula, const real *const queries[],
                      const real *strips, int64_t d, tile_cell cells[][TILE_STRIPS]) {
    UNROLL
    for (int r = 0; r < shape.rows; r++) {
        UNROLL
        for (int s = 0; s < shape.strips; s++)
            cells[r][s] = (tile_cell){vec_splat(0), vec_splat(0)};
    }
    int64_t j = 0;
    do {
        vec y[TILE_STRIPS];
        UNROLL
        for (int s = 0; s < shape.strips; s++)
            y[s] = vec_load(strips + (s * d + j) * LANES);
        UNROLL
        for (int r = 0; r < shape.rows; r++) {
            const vec x = vec_splat(queries[r][j]);
            UNROLL
            for (int s = 0; s < shape.strips; s++)
                cells[r][s] = fold_column(shape, formula, j, x, y[s], cells[r][s]);
        }
    } while (++j < d);
}

#endif
