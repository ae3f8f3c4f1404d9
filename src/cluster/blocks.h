/* Center-based fits to a table in blocks (core/request.h): what needs no model. */
#ifndef VECHE_CLUSTER_BLOCKS_H
#define VECHE_CLUSTER_BLOCKS_H

#include "cluster/rows.h"
#include "core/request.h"

/* veche_ask of rows->blocks. It uses the last three parts to tell them how x becomes z. */
double *veche_ask_rows(veche_call *call, const veche_rows *rows, veche_request request);

/* The other end: a slab's rows, read in the same way. */
veche_rows veche_rows_of(const veche_request *request, const veche_slab *slab);

/* Gives `rows`, which are a sample, the extent and the total weight of all the blocks. */
bool veche_survey_blocks(veche_call *call, const veche_blocks *blocks, veche_rows *rows);

/* The rows of z at these places in the table, or zeros at a place beyond it; NULL on failure. */
double *veche_fetch_rows(veche_call *call, const veche_rows *rows, const double *places,
                         int64_t count);

/* A census is the sizes of k clusters, which are sums, and then their first rows. */
static inline void veche_count_row(double *census, int64_t k, int64_t label, int64_t row) {
    if (census[label]++ == 0)
        census[k + label] = (double)row;
}

veche_answerer veche_answer_extent, veche_answer_rows;

#endif
