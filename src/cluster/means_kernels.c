#include "cluster/means.h"
#include "core/vector_words.h"

/* A sign of -1 takes the row out. */
INLINE void tally_row(bool gaps, const veche_tally_layout *layout, int64_t d, const real *z,
                      double weight, double sign, int64_t cluster, double *tallies) {
    veche_tally *tally = (veche_tally *)(tallies + cluster * layout->stride);
    const double *anchor = layout->anchors + cluster * d, signed_weight = sign * weight;
    double *sums = tally->sums, squares = 0;
#pragma omp simd reduction(+ : squares)
    for (int64_t j = 0; j < d; j++) {
        const bool present = !gaps || !isnan(z[j]);
        const double offset = present ? z[j] - anchor[j] : 0;
        sums[j] += signed_weight * offset;
        squares += offset * offset;
        if (gaps)
            sums[d + j] += present ? signed_weight : 0;
    }
    tally->count += sign;
    tally->weight += signed_weight;
    tally->squares += signed_weight * squares;
    tally->weight_traffic += weight;
    tally->square_traffic += weight * squares;
}

INLINE void enter_as(bool gaps, int64_t d, const veche_tally_layout *layout, const int32_t *labels,
                     int64_t begin, int64_t end, void *buffer, double *tallies) {
    for (int64_t i = begin; i < end; i++)
        tally_row(gaps, layout, d, veche_read_row(layout->rows, i, buffer),
                  veche_row_weight(layout->rows, i), 1, labels[i], tallies);
}

/* In the plane, setting up a loop over the columns would cost more than the sums. */
static void enter_rows(const veche_tally_layout *layout, const int32_t *labels, int64_t begin,
                       int64_t end, void *buffer, double *tallies) {
    if (layout->rows->extent.has_gaps)
        enter_as(true, layout->rows->cols, layout, labels, begin, end, buffer, tallies);
    else if (layout->rows->cols == 2)
        enter_as(false, 2, layout, labels, begin, end, buffer, tallies);
    else
        enter_as(false, layout->rows->cols, layout, labels, begin, end, buffer, tallies);
}

static int64_t find_moves(const veche_rows *rows, int64_t begin, const int32_t *from,
                          const int32_t *to, veche_move *moves) {
    uint64_t moving = 0;
    int64_t count = 0;
    for (int i = 0; i < VECHE_ROW_STEP; i += WORD_LANES)
        moving |= words_differ(words_load(from + i), words_load(to + i)) << i;
    moving &= UINT64_MAX >> veche_max(begin + VECHE_ROW_STEP - rows->count, 0);
    for (; moving; moving &= moving - 1) {
        const int i = __builtin_ctzll(moving);
        veche_prefetch_row(rows, begin + i);
        moves[count++] = (veche_move){begin + i, from[i], to[i]};
    }
    return count;
}

static void make_moves(const veche_tally_layout *layout, const veche_move *moves, int64_t count,
                       void *buffer, double *tallies) {
    const veche_rows *rows = layout->rows;
    for (const veche_move *move = moves; move < moves + count; move++) {
        const real *z = veche_read_row(rows, move->row, buffer);
        const double weight = veche_row_weight(rows, move->row);
        tally_row(false, layout, rows->cols, z, weight, -1, move->from, tallies);
        tally_row(false, layout, rows->cols, z, weight, 1, move->to, tallies);
    }
}

const veche_means_kernels VECHE_KERNEL_TABLE(means) = {enter_rows, find_moves, make_moves};
