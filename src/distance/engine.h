/* The tile engine, which computes every distance between rows in the library.
 *
 * The targets are packed once into strips. A strip holds as many rows as a vector has lanes, stored
 * column by column, so one load fetches the same coordinate of all of them. A few queries and a few
 * strips then make a tile whose sums stay in registers, at any number of columns. A distance has
 * the same bits wherever it falls in a tile, and whichever of its rows is the query.
 *
 * There are three ways in, from the most convenient to the fastest:
 *   veche_reduce_tiles    hands blocks of distances, still in cache, to a reducer, in parallel;
 *   veche_distance_block  fills one block, on the calling thread;
 *   tile_fold (tile.h)    leaves a tile in registers, for a kernel that fuses its own reduction.
 */
#ifndef VECHE_DISTANCE_ENGINE_H
#define VECHE_DISTANCE_ENGINE_H

#include "core/matrix.h"
#include "core/team.h"

/* What is accumulated over the columns of two rows x and y. */
typedef enum {
    VECHE_FOLD_SQUARES,        /* sum (x - y)^2 */
    VECHE_FOLD_ABSOLUTE,       /* sum |x - y| */
    VECHE_FOLD_MAXIMUM,        /* max |x - y| */
    VECHE_FOLD_PRODUCTS,       /* sum x y */
    VECHE_FOLD_WHOLE_POWERS,   /* sum |x - y|^p, by multiplying */
    VECHE_FOLD_POWERS,         /* the same for any p */
    VECHE_FOLD_CANBERRA,       /* sum |x - y| / (|x| + |y|) */
    VECHE_FOLD_MISMATCHES,     /* the count of x != y */
    VECHE_FOLD_BRAYCURTIS,     /* sum |x - y| over sum |x + y|; this and the rest are ratios */
    VECHE_FOLD_JACCARD,        /* sum |x - y| over sum max(x, y) */
    VECHE_FOLD_GAPPED_SQUARES, /* mean (x - y)^2 over the columns that both rows have */
    VECHE_FOLD_GOWER           /* mean min(1, |x - y| / range) over the same */
} veche_fold;

/* How two rows become a distance: min(fold / divisor, cap), then the root. A formula with nothing
 * but its fold set is valid for the first four folds; the others need weights. */
typedef struct {
    veche_fold fold;
    bool root; /* the square root, or the p-th for powers */
    double p;
    double divisor, cap;        /* 0: none */
    const void *weights;        /* per column, in the rows' dtype */
    const void *inverse_ranges; /* Gower's; per column, in the rows' dtype */
    bool extreme;               /* powers may overflow or underflow: doubtful sums are done again */
} veche_formula;

typedef struct {
    /* Row i, column j is at data[(i / lanes * cols + j) * lanes + i % lanes]. Spare lanes of the
     * last strip repeat the last row. */
    void *data;
    int64_t rows, cols, lanes;
    veche_dtype dtype;
} veche_strips;

/* Packs `count` rows of x: those listed, or the first ones if `rows` is NULL. */
bool veche_pack(veche_call *call, const veche_matrix *x, const int64_t *rows, int64_t count,
                veche_strips *strips);

/* The distances from the queries row_begin <= i < row_end to the targets col_begin <= j < col_end,
 * in their dtype, at values[(i - row_begin) * stride + j - col_begin]. col_begin must be the start
 * of a strip. */
typedef struct {
    int64_t row_begin, row_end, col_begin, col_end;
    void *values;
    int64_t stride;
    bool
        condensed; /* instead `values` is a whole condensed matrix, and gets the pairs with i < j */
} veche_block;

/* Pair (i, j), i < j, of a condensed matrix of n rows is at veche_condensed_row(n, i) + j. */
static inline int64_t veche_condensed_row(int64_t n, int64_t i) {
    return i * n - (i + 1) * (i + 2) / 2;
}

typedef struct {
    int64_t lanes;
    void (*pack)(const veche_matrix *x, const int64_t *rows, const veche_strips *strips,
                 int64_t strip_begin, int64_t strip_end);
    void (*fill)(const veche_formula *formula, const veche_matrix *queries,
                 const veche_strips *targets, const veche_block *block);
    /* One distance, with the columns in the lanes. Its last bits can differ from a tile's. The
     * formula must not be extreme. */
    double (*along_rows)(const veche_formula *formula, const void *x, const void *y, int64_t d);
    /* Whether these sums, or their roots, rule out NaN, overflow and underflow in their terms. */
    bool (*are_ordinary)(const void *distances, int64_t count);
} veche_tile_kernels;

VECHE_DECLARE_KERNELS(tile)

static inline void veche_distance_block(const veche_formula *formula, const veche_matrix *queries,
                                        const veche_strips *targets, const veche_block *block) {
    veche_tile_kernels_for(targets->dtype)->fill(formula, queries, targets, block);
}

/* Every query against every target. */
typedef struct {
    const veche_formula *formula;
    const veche_matrix *queries;
    const veche_strips *targets;
    bool upper; /* the queries are the targets, and only the pairs with i < j matter */
} veche_pairs;

/* A rough cost of one distance, in nanoseconds. */
double veche_pair_ns(const veche_formula *formula, const veche_strips *targets);

/* Writes the full matrix, or the condensed one if pairs.upper. */
bool veche_store_tiles(veche_call *call, veche_pairs pairs, void *out);

/* The same for targets that are not packed yet. */
bool veche_store_distances(veche_call *call, const veche_formula *formula,
                           const veche_matrix *queries, const veche_matrix *targets, bool upper,
                           void *out);

/* Gets one chunk's rows against successive runs of targets, in rising order and on one thread, so
 * it needs no lock for per-row results. The stride is a multiple of the lanes, and the values may
 * be overwritten. With pairs.upper the first block starts at or before the diagonal, and holds the
 * pairs with j <= i too. */
typedef void veche_reducer(void *job, const veche_block *block, veche_chunk chunk);

/* The loop over the queries that veche_reduce_tiles runs. A chunk's scratch, of loop.scratch_size
 * bytes, belongs to the reducer and lasts through the chunk's blocks. */
veche_loop veche_tile_loop(veche_pairs pairs);

bool veche_reduce_tiles(veche_call *call, veche_pairs pairs, veche_loop loop,
                        veche_reducer *reducer, void *job);

#endif
