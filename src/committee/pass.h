/* The one loop over rows that every consensus method is made of.
 *
 * Let Z be the n x n_lines matrix of all the voters' shares side by side; for hard voters it is
 * one-hot and never stored. A pass forms the scores Z * table for a block of rows and hands them,
 * still in cache, to a visitor, which may add Z' * something to a table of sums. Either product
 * costs O(n T width) for T hard voters. Sums have the same bits at any thread count.
 */
#ifndef VECHE_COMMITTEE_PASS_H
#define VECHE_COMMITTEE_PASS_H

#include "committee/ballots.h"
#include "core/cpu.h"

/* The doubles in a line of a table: whole cache lines, and an odd number of them if they are many,
 * or every line would fall in the same few cache sets. */
static inline int64_t veche_table_width(int64_t n_columns) {
    const int64_t cache_lines = veche_ceil_div(n_columns, 8);
    return 8 * (cache_lines < 8 ? cache_lines : cache_lines | 1);
}

/* A table of zeros, with one spare line at the end for a visitor's totals. */
double *veche_make_table(veche_call *call, const veche_ballots *ballots, int64_t width);

typedef struct {
    const veche_ballots *ballots;
    int64_t begin, count; /* the rows */
    int64_t width;
    double *scores; /* count x width; the visitor may change them */
    double *sums;   /* a table to add to */
    double *totals; /* its spare line */
} veche_row_block;

typedef void veche_visitor(const void *job, const veche_row_block *block);

typedef struct {
    int64_t width;
    const double *table; /* NULL if the visitor needs no scores */
    double *sums;        /* overwritten; NULL if the visitor adds nothing */
    bool is_sparse;      /* there is no table: the visitor forms scores, and has room for one row */
} veche_pass;

bool veche_run_pass(veche_call *call, const veche_ballots *ballots, veche_pass pass,
                    veche_visitor *visit, const void *job);

/* Fills `counts` with how much of each label each line holds. Labels of -1 are left out. */
bool veche_count_votes(veche_call *call, const veche_ballots *ballots, const int64_t *labels,
                       int64_t width, double *counts);

static inline __attribute__((always_inline)) int64_t veche_label_at(const void *labels, int size,
                                                                    int64_t at) {
    return size == 1   ? ((const int8_t *)labels)[at]
           : size == 2 ? ((const int16_t *)labels)[at]
           : size == 4 ? ((const int32_t *)labels)[at]
                       : ((const int64_t *)labels)[at];
}

typedef struct {
    /* Stores the low 16 bits of label + 1 for some rows, and returns the union of all their bits.
     */
    uint64_t (*narrow)(const veche_member *member, int64_t begin, int64_t end, uint16_t *codes);
    /* scores = Z * table */
    void (*gather)(const veche_row_block *block, const double *table);
    /* sums += Z' * scores */
    void (*scatter)(const veche_row_block *block);
    /* sums += Z' * (the block's labels, one-hot) */
    void (*tally)(const veche_row_block *block, const int64_t *labels);
    /* Each row's first column of greatest score, among the first n_columns. */
    void (*choose)(const veche_row_block *block, int64_t n_columns, int64_t *labels);
} veche_pass_kernels;

VECHE_DECLARE_FLOAT64_KERNELS(pass)

/* The rows to narrow at a time when members are the columns of one array. */
enum { VECHE_STRIDED_ROWS = 64 };

/* The most rows in a block. */
enum { VECHE_BLOCK_ROWS = 128 };

#endif
