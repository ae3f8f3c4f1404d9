/* Householder reflections that fold a block of rows into the triangle above it. */
#ifndef VECHE_LINALG_HOUSEHOLDER_H
#define VECHE_LINALG_HOUSEHOLDER_H

#include "core/cpu.h"

/* A block is stored by columns. The odd stride spreads them over the cache's sets. */
enum {
    VECHE_QR_ROWS = 256,
    VECHE_QR_STRIDE = VECHE_QR_ROWS + 8,
    VECHE_HEIGHT_STEP = 32, /* zeros pad a block to a multiple of this */
    VECHE_PANEL = 4         /* reflections applied in one pass */
};

/* A row-major matrix on top of a block. Reflection j mixes row j of the top with the block. */
typedef struct {
    double *top;
    int64_t width;
    double *block;
    int64_t height;
    double *vectors;   /* one column per reflection; `factor` needs it to be the block itself */
    double *couplings; /* VECHE_PANEL per reflection: its products with the panel's earlier
                          vectors, and then its own factor */
    bool promotes; /* for `factor`: the top's rows are empty, and the block's last rows stand in */
} veche_stack;

typedef struct {
    int64_t begin, end;
} veche_range;

/* Moves one column's entries from the block's last rows, the last first, to some rows of the top.
 */
static inline void veche_promote(const veche_stack *stack, veche_range rows, int64_t col) {
    double *entry = stack->block + col * VECHE_QR_STRIDE + stack->height;
    for (int64_t i = rows.begin; i < rows.end; i++) {
        stack->top[i * stack->width + col] = *--entry;
        *entry = 0;
    }
}

typedef struct {
    /* Copies a row-major matrix into the columns of a block. */
    void (*transpose)(const double *rows, int64_t n_rows, int64_t n_cols, double *block);
    /* Multiplies each row by the root of its weight. */
    void (*weigh)(const double *weights, int64_t height, int64_t n_cols, double *block);
    /* The norm of a column, whose squares may overflow or underflow. */
    double (*length)(const double *column, int64_t height);
    /* Finds the reflections that clear the block's columns, and applies them to those below `end`.
     * A range of reflections begins at a multiple of VECHE_PANEL. */
    void (*factor)(const veche_stack *stack, veche_range reflections, int64_t end);
    /* Applies reflections that were found before, or undoes them. */
    void (*reflect)(const veche_stack *stack, veche_range reflections, veche_range cols, bool undo);
} veche_householder_kernels;

VECHE_DECLARE_FLOAT64_KERNELS(householder)

#endif
