/* Reduces any number of linear equations to a triangle with the same least-squares solutions, by
 * Householder QR on blocks of rows (Demmel, Grigori, Hoemmen and Langou 2012).
 *
 * For n equations in p unknowns it takes 2 n p^2 operations, and memory that does not depend on n.
 * A complex equation is two real ones, in the real and imaginary parts of each unknown in turn.
 */
#ifndef VECHE_LINALG_QR_H
#define VECHE_LINALG_QR_H

#include "core/call.h"
#include "linalg/table.h"

/* Equations that are made a block at a time. */
typedef struct veche_equations {
    int64_t n_rows, n_terms, n_targets;
    bool is_complex;
    /* Writes `count` rows into a block's columns: the terms and then the targets, a complex one as
     * two columns. The n_spare columns after them are its own to use. It may run on any thread. */
    void (*fill)(const struct veche_equations *self, int64_t first, int64_t count, double *block);
    const void *source;
    int64_t n_spare;
} veche_equations;

/* Real equations as a row-major matrix [M z]. If it is a triangle, M is upper triangular, and one
 * more row holds zeros and then the norm of what no solution can fit in each target. */
typedef struct {
    double *data;
    int64_t n_rows, n_unknowns, n_targets;
    bool is_triangle;
} veche_system;

static inline int64_t veche_parts(bool is_complex) {
    return is_complex ? 2 : 1;
}

static inline int64_t veche_system_width(const veche_system *system) {
    return system->n_unknowns + system->n_targets;
}

static inline veche_table veche_table_of(const veche_system *system) {
    return (veche_table){system->data, veche_system_width(system)};
}

/* A triangle of no equations. Its data are NULL if the call has failed. */
veche_system veche_empty_triangle(veche_call *call, int64_t n_unknowns, int64_t n_targets);

/* How many of the rows make a block, and the bytes that it takes. */
static inline int64_t veche_block_rows(const veche_equations *equations) {
    return equations->is_complex ? VECHE_QR_ROWS / 2 : VECHE_QR_ROWS;
}
int64_t veche_block_bytes(const veche_equations *equations);

/* Fills a block with real equations, and returns its padded height. If they come from complex
 * ones, the real parts of `count` rows are followed by the imaginary parts. */
int64_t veche_load_block(const veche_equations *equations, int64_t first, int64_t count,
                         double *block);

/* Adds the equations to the triangle. */
bool veche_reduce(veche_call *call, const veche_equations *equations, const veche_system *triangle);

/* Adds another triangle of the same shape. */
bool veche_merge_triangles(veche_call *call, const veche_system *other,
                           const veche_system *triangle);

/* veche_reduce for equations without targets, which also keeps the Q of QR: a stack for each block,
 * in O(n p) memory. NULL on failure. */
veche_stack *veche_reduce_keeping_q(veche_call *call, const veche_equations *equations,
                                    const veche_system *triangle);

/* Multiplies by one block's share of Q, the last block first. `top` is square and is carried from
 * one to the next; `block` receives those rows of the product. */
bool veche_multiply_q(veche_call *call, veche_stack stack, double *top, double *block);

#endif
