/* Packs strips, and fills a block with finished distances. */
#include "distance/tile.h"

/* With a constant d, compilers turn this into a few shuffles. */
INLINE void pack_short_rows(const real *restrict from, int64_t d, real *restrict strip) {
    for (int64_t lane = 0; lane < LANES; lane++)
        for (int64_t j = 0; j < d; j++)
            strip[j * LANES + lane] = from[lane * d + j];
}

/* Turns the first `count` of LANES columns from j on. All LANES of them are read. */
INLINE void pack_square(const real *const sources[], int64_t j, int64_t count, real *strip) {
    vec square[LANES];
    UNROLL
    for (int lane = 0; lane < LANES; lane++)
        square[lane] = vec_load(sources[lane] + j);
    vec_transpose(square);
    UNROLL
    for (int64_t column = 0; column < LANES; column++)
        if (column < count)
            vec_store(strip + (j + column) * LANES, square[column]);
}

INLINE void pack_strip(const real *const sources[], int64_t d, bool may_overrun, real *strip) {
    if (d >= LANES)
        for (int64_t j = 0; j < d; j += LANES) /* the last square moves back to fit */
            pack_square(sources, veche_min(j, d - LANES), LANES, strip);
    else if (may_overrun)
        pack_square(sources, 0, d, strip);
    else
        for (int64_t j = 0; j < d; j++) {
            UNROLL
            for (int lane = 0; lane < LANES; lane++)
                strip[j * LANES + lane] = sources[lane][j];
        }
}

static void pack(const veche_matrix *x, const int64_t *rows, const veche_strips *strips,
                 int64_t strip_begin, int64_t strip_end) {
    const int64_t d = x->cols, n = strips->rows;
    const real *from = x->data;
    real *to = strips->data;
    for (int64_t i = strip_begin * LANES; i < strip_end * LANES; i += LANES) {
        const int64_t run_width = !rows && i + LANES <= n ? d : 0;
        if (run_width == 1) {
            pack_short_rows(from + i * d, 1, to + i * d);
        } else if (run_width == 2) {
            pack_short_rows(from + i * d, 2, to + i * d);
        } else if (run_width == 3) {
            pack_short_rows(from + i * d, 3, to + i * d);
        } else if (run_width == 4) {
            pack_short_rows(from + i * d, 4, to + i * d);
        } else {
            const real *sources[LANES];
            UNROLL
            for (int lane = 0; lane < LANES; lane++) {
                const int64_t at = veche_min(i + lane, n - 1);
                sources[lane] = from + (rows ? rows[at] : at) * d;
            }
            pack_strip(sources, d, !rows && (i + LANES) * d + LANES <= n * d, to + i * d);
        }
    }
}

/* One pair again, with every term divided by the largest, so that no power leaves the range. */
static double careful_distance(const veche_formula *formula, const real *query, const real *lane,
                               int64_t d) {
    const real *weights = formula->weights;
    double largest = 0, sum = 0, norm = 0;
    for (int64_t j = 0; j < d; j++) {
        const double gap = fabs((double)query[j] - lane[j * LANES]);
        if (gap > largest && (!weights || weights[j] > 0))
            largest = gap;
    }
    if (largest == 0 || isinf(largest))
        return largest;
    for (int64_t j = 0; j < d; j++) {
        const double share = fabs((double)query[j] - lane[j * LANES]) / largest;
        const double weight = weights ? weights[j] : 1;
        if (weight > 0 && !isnan(share)) {
            sum += weight * (formula->p == 2 ? share * share : pow(share, formula->p));
            norm += weight;
        }
    }
    if (formula->fold == VECHE_FOLD_GAPPED_SQUARES)
        sum /= norm * formula->divisor;
    return formula->root ? largest * pow(sum, 1 / formula->p) : largest * sum * largest;
}

static __attribute__((noinline)) vec redo_doubtful(const veche_formula *formula, const real *query,
                                                   const real *strip, int64_t d, ivec doubtful,
                                                   vec distances) {
    for (int lane = 0; lane < LANES; lane++)
        if (doubtful[lane])
            distances[lane] = (real)careful_distance(formula, query, strip + lane, d);
    return distances;
}

/* The cosine distance, the one sum of squares with a cap. Its divisor's inverse is exact. */
INLINE vec finish_cosine(const veche_formula *formula, vec squares) {
    return vec_min(squares * (real)(1 / formula->divisor), vec_splat((real)formula->cap));
}

INLINE vec finish(veche_fold fold, const veche_formula *formula, tile_cell cell, const real *query,
                  const real *strip, int64_t d) {
    const bool has_gaps = fold == VECHE_FOLD_GAPPED_SQUARES || fold == VECHE_FOLD_GOWER;
    const bool is_power = fold == VECHE_FOLD_WHOLE_POWERS || fold == VECHE_FOLD_POWERS;
    const bool is_square = fold == VECHE_FOLD_SQUARES || fold == VECHE_FOLD_GAPPED_SQUARES;
    vec value = cell.sum;
    if (fold == VECHE_FOLD_SQUARES && formula->cap != 0)
        return finish_cosine(formula, value);
    if (fold_is_ratio(fold)) /* 0 / 0 is unknown with gaps, and two empty rows without */
        value = has_gaps ? value / cell.norm : vec_keep(value > 0, value / cell.norm);
    if (formula->divisor != 0)
        value /= (real)formula->divisor;
    if (formula->cap != 0)
        value = vec_min(value, vec_splat((real)formula->cap));
    const vec before_root = value;
    if (is_power)
        value = vec_pow(value, (real)(1 / formula->p));
    else if (is_square && formula->root)
        value = vec_sqrt(value);
    if ((is_power || is_square) && formula->extreme) {
        ivec doubtful = ~((cell.sum >= REAL_MIN / REAL_EPSILON) & (before_root <= REAL_MAX / 2));
        if (has_gaps)
            doubtful &= cell.norm > 0;
        if (mask_bits(doubtful))
            value = redo_doubtful(formula, query, strip, d, doubtful, value);
    }
    return value;
}

/* A few consecutive queries, and where their distances go: target j of row r at out[r] + j. Spare
 * rows repeat the last one. */
typedef struct {
    const real *queries[TILE_ROWS];
    real *values;
    int64_t out[TILE_ROWS];
    int64_t first[TILE_ROWS]; /* the first target wanted */
    int64_t end;
} row_group;

INLINE void fill_tile(tile_shape shape, const veche_formula *formula, const row_group *group,
                      const real *targets, int64_t d, int64_t col) {
    tile_cell cells[TILE_ROWS][TILE_STRIPS];
    const real *strips = targets + col * d;
    tile_fold(shape, formula, group->queries, strips, d, cells);

    /* Edges and the rarer endings go through memory, which keeps the common case short. */
    const bool whole =
        col >= group->first[shape.rows - 1] && col + (int64_t)shape.strips * LANES <= group->end;
    if (whole && shape.fold <= VECHE_FOLD_PRODUCTS && !formula->extreme) {
        const bool root = shape.fold == VECHE_FOLD_SQUARES && formula->root;
        const bool cosine = shape.fold == VECHE_FOLD_SQUARES && formula->cap != 0;
        UNROLL
        for (int r = 0; r < shape.rows; r++) {
            UNROLL
            for (int64_t s = 0; s < shape.strips; s++) {
                const vec sum = cells[r][s].sum;
                vec_store(group->values + (group->out[r] + col + s * LANES),
                          root     ? vec_sqrt(sum)
                          : cosine ? finish_cosine(formula, sum)
                                   : sum);
            }
        }
        return;
    }
    tile_cell spilled[TILE_ROWS][TILE_STRIPS];
    UNROLL
    for (int r = 0; r < shape.rows; r++) {
        UNROLL
        for (int s = 0; s < shape.strips; s++) {
            spilled[r][s].sum = cells[r][s].sum;
            if (fold_is_ratio(shape.fold))
                spilled[r][s].norm = cells[r][s].norm;
        }
    }
    for (int r = 0; r < shape.rows; r++)
        for (int64_t s = 0; s < shape.strips; s++) {
            const int64_t at = col + s * LANES;
            const int64_t begin = veche_max(group->first[r] - at, 0);
            const int64_t end = veche_min(group->end - at, LANES);
            if (begin >= end)
                continue;
            const vec value = finish(shape.fold, formula, spilled[r][s], group->queries[r],
                                     strips + s * d * LANES, d);
            real *to = group->values + (group->out[r] + at);
            if (end - begin == LANES)
                vec_store(to, value);
            else
                vec_store_lanes(to, value, begin, end);
        }
}

INLINE void fill_by(int rows, veche_fold fold, bool weighted, const veche_formula *shared_formula,
                    const veche_matrix *queries, const veche_strips *targets,
                    const veche_block *block) {
    const veche_formula formula = *shared_formula;
    const int64_t d = targets->cols;
    for (int64_t row = block->row_begin; row < block->row_end; row += rows) {
        row_group group;
        group.values = block->values;
        group.end = block->col_end;
        for (int r = 0; r < rows; r++) {
            const int64_t i = veche_min(row + r, block->row_end - 1);
            group.queries[r] = (const real *)queries->data + i * d;
            group.first[r] =
                block->condensed ? veche_max(i + 1, block->col_begin) : block->col_begin;
            group.out[r] = block->condensed
                               ? veche_condensed_row(targets->rows, i)
                               : (i - block->row_begin) * block->stride - block->col_begin;
        }
        int64_t col = group.first[0] / LANES * LANES;
        for (; col + (int64_t)(TILE_STRIPS - 1) * LANES < group.end;
             col += (int64_t)TILE_STRIPS * LANES)
            fill_tile((tile_shape){fold, weighted, rows, TILE_STRIPS}, &formula, &group,
                      targets->data, d, col);
        for (; col < group.end; col += LANES)
            fill_tile((tile_shape){fold, weighted, rows, 1}, &formula, &group, targets->data, d,
                      col);
    }
}

INLINE void fill_as(veche_fold fold, bool weighted, const veche_formula *formula,
                    const veche_matrix *queries, const veche_strips *targets,
                    const veche_block *block) {
    /* Ratios need two registers a cell, powers need many for their own work, and absolute values
     * a few for constants. */
    const int rows = fold_is_ratio(fold) || fold == VECHE_FOLD_POWERS ? 2
                     : fold_only_adds(fold)                           ? 4
                                                                      : TILE_ROWS;
    if (block->row_end - block->row_begin <= rows / 2)
        fill_by(1, fold, weighted, formula, queries, targets, block);
    else
        fill_by(rows, fold, weighted, formula, queries, targets, block);
}

INLINE void fill_weighted_or_not(veche_fold fold, const veche_formula *formula,
                                 const veche_matrix *queries, const veche_strips *targets,
                                 const veche_block *block) {
    if (formula->weights)
        fill_as(fold, true, formula, queries, targets, block);
    else
        fill_as(fold, false, formula, queries, targets, block);
}

/* In a function of its own, since compilers allot registers poorly in one as large as `fill`. */
static __attribute__((noinline)) void fill_squares(const veche_formula *formula,
                                                   const veche_matrix *queries,
                                                   const veche_strips *targets,
                                                   const veche_block *block) {
    fill_as(VECHE_FOLD_SQUARES, false, formula, queries, targets, block);
}

static void fill(const veche_formula *formula, const veche_matrix *queries,
                 const veche_strips *targets, const veche_block *block) {
    switch (formula->fold) {
    case VECHE_FOLD_SQUARES:
        if (formula->weights)
            fill_as(VECHE_FOLD_SQUARES, true, formula, queries, targets, block);
        else
            fill_squares(formula, queries, targets, block);
        break;
    case VECHE_FOLD_ABSOLUTE:
        fill_weighted_or_not(VECHE_FOLD_ABSOLUTE, formula, queries, targets, block);
        break;
    case VECHE_FOLD_MAXIMUM:
        fill_weighted_or_not(VECHE_FOLD_MAXIMUM, formula, queries, targets, block);
        break;
    case VECHE_FOLD_PRODUCTS:
        fill_as(VECHE_FOLD_PRODUCTS, false, formula, queries, targets, block);
        break;
    case VECHE_FOLD_WHOLE_POWERS:
        fill_as(VECHE_FOLD_WHOLE_POWERS, true, formula, queries, targets, block);
        break;
    case VECHE_FOLD_POWERS:
        fill_as(VECHE_FOLD_POWERS, true, formula, queries, targets, block);
        break;
    case VECHE_FOLD_CANBERRA:
        fill_as(VECHE_FOLD_CANBERRA, true, formula, queries, targets, block);
        break;
    case VECHE_FOLD_MISMATCHES:
        fill_as(VECHE_FOLD_MISMATCHES, true, formula, queries, targets, block);
        break;
    case VECHE_FOLD_BRAYCURTIS:
        fill_as(VECHE_FOLD_BRAYCURTIS, true, formula, queries, targets, block);
        break;
    case VECHE_FOLD_JACCARD:
        fill_as(VECHE_FOLD_JACCARD, true, formula, queries, targets, block);
        break;
    case VECHE_FOLD_GAPPED_SQUARES:
        fill_as(VECHE_FOLD_GAPPED_SQUARES, true, formula, queries, targets, block);
        break;
    case VECHE_FOLD_GOWER:
        fill_as(VECHE_FOLD_GOWER, true, formula, queries, targets, block);
        break;
    }
}

INLINE vec load_or_ones(const real *values, int64_t j, int64_t d) {
    return values ? vec_load_up_to(values + j, d - j, 0) : vec_splat(1);
}

static double along_rows(const veche_formula *shared_formula, const void *x, const void *y,
                         int64_t d) {
    const veche_formula formula = *shared_formula;
    const tile_shape shape = {.fold = formula.fold, .weighted = true};
    tile_cell cell = {vec_splat(0), vec_splat(0)};
    for (int64_t j = 0; j < d; j += LANES)
        cell = fold_values(shape, &formula, load_or_ones(formula.weights, j, d),
                           load_or_ones(formula.inverse_ranges, j, d), load_or_ones(x, j, d),
                           load_or_ones(y, j, d), cell);
    const real sum = shape.fold == VECHE_FOLD_MAXIMUM ? vec_greatest(cell.sum) : vec_sum(cell.sum);
    cell = (tile_cell){vec_splat(sum), vec_splat(vec_sum(cell.norm))};
    return finish(shape.fold, &formula, cell, x, y, d)[0];
}

static bool are_ordinary(const void *distances, int64_t count) {
    const real least = BY_TYPE(1e-140, 1e-15F);
    ivec ordinary = ivec_splat(-1);
    for (int64_t i = 0; i < count; i += LANES) {
        const vec values = vec_load_up_to((const real *)distances + i, count - i, 1);
        ordinary &= (values > least) & (values < 1 / least);
    }
    return mask_bits(~ordinary) == 0;
}

const veche_tile_kernels VECHE_KERNEL_TABLE(tile) = {LANES, pack, fill, along_rows, are_ordinary};
