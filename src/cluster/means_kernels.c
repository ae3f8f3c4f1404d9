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

INLINE void move_as(bool gaps, const veche_tally_layout *layout, int64_t d, int64_t begin,
                    uint64_t moving, const int32_t *old, const int32_t *new, void *buffer,
                    double *tallies) {
    for (; moving; moving &= moving - 1) {
        const int i = __builtin_ctzll(moving);
        const real *z = veche_read_row(layout->rows, begin + i, buffer);
        const double weight = veche_row_weight(layout->rows, begin + i);
        if (old)
            tally_row(gaps, layout, d, z, weight, -1, old[i], tallies);
        tally_row(gaps, layout, d, z, weight, 1, new[i], tallies);
    }
}

static void move_rows(const veche_tally_layout *layout, int64_t begin, const int32_t *old,
                      const int32_t *new, void *buffer, double *tallies) {
    const veche_rows *rows = layout->rows;
    uint64_t moving = old ? 0 : UINT64_MAX;
    for (int i = 0; old && i < VECHE_ROW_STEP; i += WORD_LANES)
        moving |= words_differ(words_load(old + i), words_load(new + i)) << i;
    moving &= UINT64_MAX >> veche_max(begin + VECHE_ROW_STEP - rows->count, 0);
    if (rows->extent.has_gaps)
        move_as(true, layout, rows->cols, begin, moving, old, new, buffer, tallies);
    else if (rows->cols == 2)
        move_as(false, layout, 2, begin, moving, old, new, buffer, tallies);
    else
        move_as(false, layout, rows->cols, begin, moving, old, new, buffer, tallies);
}

const veche_means_kernels VECHE_KERNEL_TABLE(means) = {move_rows};
