/* A score is |t|^2 / 2 - x.t on the grid: half the squared distance, less the row's own part. */
#include "core/vector_words.h"
#include "distance/screen.h"

enum {
    ROWS = VECHE_SCREEN_ROWS,
    TARGETS = VECHE_SCREEN_TARGETS,
    VECTORS = VECTOR_REGISTERS == 32 ? 4 : 2 /* of rows, in a tile */
};

static const real SQUARED_RADIUS = (real)VECHE_GRID_RADIUS * VECHE_GRID_RADIUS;

/* Adding this rounds a small number to an integer, which then sits in the sum's lowest bits. */
static const real ROUNDING = (real)BY_TYPE(0x1.8p52, 0x1.8p23);

typedef int32_t lane_words __attribute__((vector_size(LANES * sizeof(int32_t)), aligned(4)));

static uint64_t round_rows(const veche_grid *grid, const void *strips, int32_t *block) {
    const int64_t d = grid->cols;
    const real *origin = grid->origin, scale = (real)grid->scale;
    uint64_t outside = 0;
    for (int64_t row = 0; row < ROWS; row += LANES) {
        const real *strip = (const real *)strips + row * d;
        vec squares = vec_splat(0);
        for (int64_t j = 0; j < d; j++) {
            const vec place = (vec_load(strip + j * LANES) - origin[j]) * scale;
            squares += place * place;
        }
        const ivec inside = squares <= SQUARED_RADIUS;
        outside |= (uint64_t)mask_bits(~inside) << row;
        ivec word = {0};
        for (int64_t j = 0; j < d; j++) {
            const vec place = vec_keep(inside, (vec_load(strip + j * LANES) - origin[j]) * scale);
            const ivec whole = (ivec)(place + ROUNDING) - (ivec)vec_splat(ROUNDING);
            word = j % 2 ? word + whole * 0x10000 : whole & 0xffff;
            *(lane_words *)(block + j / 2 * ROWS + row) = __builtin_convertvector(word, lane_words);
        }
    }
    return outside;
}

static void round_targets(const veche_grid *grid, const void *rows, veche_grid_targets *targets) {
    typedef int16_t __attribute__((may_alias)) half_word;
    const int64_t d = grid->cols;
    const real *origin = grid->origin;
    targets->n_outside = 0;
    for (int64_t t = 0; t < targets->count; t++) {
        const real *target = (const real *)rows + t * d;
        half_word *negated = (half_word *)(targets->negated + t * grid->n_pairs);
        double squares = 0, scale = (real)grid->scale;
#pragma omp simd reduction(+ : squares)
        for (int64_t j = 0; j < d; j++)
            squares += ((double)origin[j] - target[j]) * ((double)origin[j] - target[j]);
        if (!(sqrt(squares) * scale <= VECHE_GRID_RADIUS)) {
            targets->outside[targets->n_outside++] = t;
            scale = VECHE_GRID_RADIUS / sqrt(squares);
        }
        int32_t whole_squares = 0;
        for (int64_t j = 0; j < d; j++) {
            negated[j] = (int16_t)(((double)origin[j] - target[j]) * scale + 0x1.8p52 - 0x1.8p52);
            whole_squares += negated[j] * negated[j];
        }
        targets->half_squares[t] = whole_squares / 2;
    }
}

/* Scores one tile, and lowers `best`. */
INLINE void score_tile(const int32_t *rows, int64_t n_pairs, const int32_t *negated,
                       const int32_t *half_squares, int32_t *scores, words best[VECTORS]) {
    words sums[TARGETS][VECTORS];
    UNROLL
    for (int t = 0; t < TARGETS; t++) {
        UNROLL
        for (int v = 0; v < VECTORS; v++)
            sums[t][v] = words_splat(half_squares[t]);
    }
    int64_t pair = 0;
    do {
        words x[VECTORS];
        UNROLL
        for (int64_t v = 0; v < VECTORS; v++)
            x[v] = words_load(rows + pair * ROWS + v * WORD_LANES);
        UNROLL
        for (int t = 0; t < TARGETS; t++) {
            const words target = words_splat(negated[t * n_pairs + pair]);
            UNROLL
            for (int v = 0; v < VECTORS; v++)
                sums[t][v] = words_add_dot(sums[t][v], x[v], target);
        }
    } while (++pair < n_pairs);
    UNROLL
    for (int64_t t = 0; t < TARGETS; t++) {
        UNROLL
        for (int64_t v = 0; v < VECTORS; v++) {
            words_store(scores + t * ROWS + v * WORD_LANES, sums[t][v]);
            best[v] = words_min(best[v], sums[t][v]);
        }
    }
}

/* The score of a target that is farther than the best by the margin. The small constants cover the
 * halving of odd numbers and the rounding of this very sum. */
INLINE words score_limit(const veche_grid *grid, words squares, words best) {
    const float margin = (float)grid->margin;
    word_floats distance = 2 * __builtin_convertvector((squares >> 1) + best + 1, word_floats);
    for (int i = 0; i < WORD_LANES; i++)
        distance[i] = sqrtf(distance[i]);
    return best + __builtin_convertvector(1.001F * margin * (distance + margin / 2) + 2, words);
}

/* Screens the VECTORS vectors of rows that start at `row`. */
INLINE void screen_rows(const veche_grid *grid, const int32_t *block, int64_t row,
                        const veche_grid_targets *targets, veche_candidates *found) {
    const int64_t n_pairs = grid->n_pairs, count = targets->count;
    const int32_t *negated = targets->negated, *half_squares = targets->half_squares;
    words best[VECTORS], squares[VECTORS], limit[VECTORS], first[VECTORS], last[VECTORS];
    UNROLL
    for (int v = 0; v < VECTORS; v++) {
        best[v] = first[v] = words_splat(INT32_MAX);
        squares[v] = last[v] = words_splat(0);
    }
    for (int64_t t = 0; t < count; t += TARGETS)
        score_tile(block + row, n_pairs, negated + t * n_pairs, half_squares + t,
                   found->scores + t * ROWS + row, best);
    for (int64_t pair = 0; pair < n_pairs; pair++) {
        UNROLL
        for (int64_t v = 0; v < VECTORS; v++) {
            const words x = words_load(block + pair * ROWS + row + v * WORD_LANES);
            squares[v] = words_add_dot(squares[v], x, x);
        }
    }
    UNROLL
    for (int v = 0; v < VECTORS; v++)
        limit[v] = score_limit(grid, squares[v], best[v]);
    for (int64_t t = 0; t < count; t++) {
        const words target = words_splat((int32_t)t);
        UNROLL
        for (int64_t v = 0; v < VECTORS; v++) {
            const words score = words_load(found->scores + t * ROWS + row + v * WORD_LANES);
            first[v] = words_if_at_most(score, limit[v], words_min(first[v], target), first[v]);
            last[v] = words_if_at_most(score, limit[v], target, last[v]);
        }
    }
    UNROLL
    for (int64_t v = 0; v < VECTORS; v++) {
        words_store(found->limit + row + v * WORD_LANES, limit[v]);
        words_store(found->first + row + v * WORD_LANES, first[v]);
        words_store(found->last + row + v * WORD_LANES, last[v]);
    }
}

static uint64_t screen(const veche_grid *grid, const int32_t *block, uint64_t outside,
                       const veche_grid_targets *targets, veche_candidates *found) {
    for (int64_t row = 0; row < ROWS; row += (int64_t)VECTORS * WORD_LANES)
        screen_rows(grid, block, row, targets, found);

    uint64_t unscreened = outside, doubtful = 0;
    for (int64_t i = 0; i < targets->n_outside; i++)
        for (int64_t row = 0; row < ROWS; row += WORD_LANES) {
            const words scores = words_load(found->scores + targets->outside[i] * ROWS + row);
            unscreened |= words_differ(scores <= words_load(found->limit + row), words_splat(0))
                          << row;
        }
    for (; unscreened; unscreened &= unscreened - 1) {
        const int row = __builtin_ctzll(unscreened);
        found->first[row] = 0;
        found->last[row] = (int32_t)targets->count - 1;
        found->limit[row] = INT32_MAX;
    }
    for (int64_t row = 0; row < ROWS; row += WORD_LANES)
        doubtful |= words_differ(words_load(found->first + row), words_load(found->last + row))
                    << row;
    return doubtful;
}

const veche_screen_kernels VECHE_KERNEL_TABLE(screen) = {round_rows, round_targets, screen};
