/* The requests that a fit sends to blocks of rows (veche/blocks.h).
 *
 * A fit asks wherever it would otherwise loop over its rows, and a block answers with the kernels
 * of that loop. The steps, the stopping rules and the numbering thus stay in the fit alone.
 */
#ifndef VECHE_CORE_REQUEST_H
#define VECHE_CORE_REQUEST_H

#include "core/matrix.h"
#include "veche/blocks.h"

typedef enum {
    VECHE_ASK_EXTENT,
    VECHE_ASK_ROWS,
    VECHE_ASK_TALLIES,
    VECHE_ASK_CENSUS,
    VECHE_ASK_FARTHEST,
    VECHE_ASK_MOMENTS,
    VECHE_ASK_PLACEMENT,
    VECHE_ASK_BOUNDS,
    VECHE_ASK_TRIANGLE
} veche_question;

enum { VECHE_MOST_PARTS = 9 };

/* An array, or NULL. */
typedef struct {
    const double *data;
    int64_t size;
} veche_part;

/* A reply is n_sums numbers that start at 0, and then n_least that start at infinity. Unless the
 * question has a merge of its own, the first are added and of the others the least is kept. */
typedef struct {
    veche_question question;
    int64_t n_sums, n_least;
    veche_part parts[VECHE_MOST_PARTS];
    int64_t cols; /* that a block's x must have, like the dtype */
    veche_dtype dtype;
} veche_request;

/* Returns the merged reply, in the call's memory, or NULL. */
double *veche_ask(veche_call *call, const veche_blocks *blocks, const veche_request *request);

/* The other end of veche_ask. The parts point into `numbers`. */
bool veche_read_request(veche_call *call, const double *numbers, int64_t size,
                        veche_request *request);

/* A stretch of a block that fits the cache. Its values have been checked. */
typedef struct {
    veche_table_block block;
    veche_extent extent;
} veche_slab;

typedef bool veche_answerer(veche_call *call, const veche_request *request, const veche_slab *slab,
                            double *reply);
typedef bool veche_merger(veche_call *call, const veche_request *request, const double *later,
                          double *reply);

#endif
