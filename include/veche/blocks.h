/* Fits to a table that is kept in blocks of rows, in other processes or on other machines.
 *
 * The fit runs in one place, as usual. For each pass over the rows it hands a short request to a
 * function of yours, which has every block answer it and merges the replies. Requests and replies
 * are opaque arrays of numbers that may travel anywhere. A block keeps nothing between requests, so
 * one that was lost can be loaded again and asked again. The fit trusts the merged reply, and
 * takes counts and row numbers from it, so replies must arrive unchanged.
 *
 * See veche_fit_options.blocks in cluster.h, and veche_polynomials_fit_blocks in identify.h.
 */
#ifndef VECHE_BLOCKS_H
#define VECHE_BLOCKS_H

#include "core.h"

/* Fills `reply` with the merged replies of all the blocks. It runs on the thread that called the
 * fit, and a non-zero return cancels the fit. */
typedef int (*veche_ask_fn)(void *data, const double *request, int64_t request_size, double *reply,
                            int64_t reply_size);

typedef struct {
    veche_ask_fn ask;
    void *data;
} veche_blocks;

/* Consecutive rows of the table, without gaps. All blocks have the same columns and dtype. */
typedef struct {
    int64_t first_row; /* its place in the table */
    veche_matrix x;
    veche_matrix y;        /* for polynomials: the outputs */
    const int64_t *labels; /* for polynomials: the cluster of each row, or NULL if there is one */
} veche_table_block;

/* Writes one block's reply. It copies no more than a few thousand rows at a time, and refuses a
 * request that is damaged or comes from another version of the library. */
VECHE_API veche_status veche_answer(veche_context *context, const double *request,
                                    int64_t request_size, const veche_table_block *block,
                                    double *reply, int64_t reply_size);

/* Makes `reply` stand for its own rows and for those of `later`. Replies may be grouped in any way
 * that keeps their order; the last bits depend on the grouping, so keep to one throughout a fit. */
VECHE_API veche_status veche_merge_replies(veche_context *context, const double *request,
                                           int64_t request_size, const double *later, double *reply,
                                           int64_t reply_size);

#endif
