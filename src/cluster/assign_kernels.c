#include "cluster/assign.h"
#include "core/vector.h"

enum { CENTERS = 4, STRIPS = VECTOR_REGISTERS == 32 ? 4 : 2 }; /* in a tile */

INLINE vec add_term(bool cityblock, bool gaps, vec sum, vec x, vec center) {
    vec difference = x - center;
    if (gaps)
        difference = vec_keep(vec_abs(x) >= 0, difference);
    return cityblock ? sum + vec_abs(difference) : sum + difference * difference;
}

/* Tries the centers from `first` on against STRIPS strips. Spare places repeat the last center. */
INLINE void measure_tile(bool cityblock, bool gaps, const veche_assigner *assigner,
                         const real *strips, int64_t first, vec least[STRIPS],
                         ivec nearest[STRIPS]) {
    const int64_t d = assigner->rows->cols;
    const real *centers[CENTERS];
    vec sums[CENTERS][STRIPS];
    UNROLL
    for (int c = 0; c < CENTERS; c++) {
        centers[c] = (const real *)assigner->centers + veche_min(first + c, assigner->k - 1) * d;
        UNROLL
        for (int s = 0; s < STRIPS; s++)
            sums[c][s] = vec_splat(0);
    }
    int64_t j = 0;
    do {
        UNROLL
        for (int c = 0; c < CENTERS; c++) {
            UNROLL
            for (int s = 0; s < STRIPS; s++)
                sums[c][s] =
                    add_term(cityblock, gaps, sums[c][s], vec_load(strips + (s * d + j) * LANES),
                             vec_splat(centers[c][j]));
        }
    } while (++j < d);
    UNROLL
    for (int c = 0; c < CENTERS; c++) {
        UNROLL
        for (int s = 0; s < STRIPS; s++) {
            nearest[s] =
                ivec_select(sums[c][s] < least[s], ivec_splat((lane_int)(first + c)), nearest[s]);
            least[s] = vec_min(least[s], sums[c][s]);
        }
    }
}

INLINE void measure_as(bool cityblock, bool gaps, const veche_assigner *assigner,
                       const real *strips, int32_t *labels, real *distances) {
    for (int64_t row = 0; row < VECHE_ROW_STEP; row += (int64_t)STRIPS * LANES) {
        vec least[STRIPS];
        ivec nearest[STRIPS];
        UNROLL
        for (int s = 0; s < STRIPS; s++) {
            least[s] = vec_splat(INFINITY);
            nearest[s] = ivec_splat(0);
        }
        for (int64_t c = 0; c < assigner->k; c += CENTERS)
            measure_tile(cityblock, gaps, assigner, strips + row * assigner->rows->cols, c, least,
                         nearest);
        UNROLL
        for (int64_t s = 0; s < STRIPS; s++) {
            if (distances)
                vec_store(distances + row + s * LANES, least[s]);
            for (int lane = 0; lane < LANES; lane++)
                labels[row + s * LANES + lane] = (int32_t)nearest[s][lane];
        }
    }
}

static void measure(const veche_assigner *assigner, const void *strips, int32_t *labels,
                    void *distances) {
    const bool gaps = assigner->rows->extent.has_gaps;
    if (assigner->cityblock && gaps)
        measure_as(true, true, assigner, strips, labels, distances);
    else if (assigner->cityblock)
        measure_as(true, false, assigner, strips, labels, distances);
    else if (gaps)
        measure_as(false, true, assigner, strips, labels, distances);
    else
        measure_as(false, false, assigner, strips, labels, distances);
}

INLINE real pair_distance(bool cityblock, bool gaps, const real *z, const real *center, int64_t d) {
    vec sum = vec_splat(0);
    int64_t j = 0;
    for (; j + LANES <= d; j += LANES)
        sum = add_term(cityblock, gaps, sum, vec_load(z + j), vec_load(center + j));
    if (j < d)
        sum = add_term(cityblock, gaps, sum, vec_load_first(z + j, d - j, 0),
                       vec_load_first(center + j, d - j, 0));
    return vec_sum(sum);
}

static double distance(const veche_assigner *assigner, const void *z, int64_t center) {
    const int64_t d = assigner->rows->cols;
    return pair_distance(assigner->cityblock, true, z, (const real *)assigner->centers + center * d,
                         d);
}

static bool settle(const veche_assigner *assigner, int64_t begin, uint64_t doubtful, void *buffer,
                   veche_candidates *found) {
    const veche_rows *rows = assigner->rows;
    const int64_t d = rows->cols, last_row = rows->count - 1;
    const real order_of_sums =
        1 + 2 * (real)(d + 2) * REAL_EPSILON; /* changes one by less than this */
    int64_t affordable = VECHE_ROW_STEP / 16 * assigner->k;
    for (uint64_t left = doubtful; left; left &= left - 1)
        veche_prefetch_row(rows, veche_min(begin + __builtin_ctzll(left), last_row));
    for (; doubtful; doubtful &= doubtful - 1) {
        const int i = __builtin_ctzll(doubtful);
        const real *z = veche_read_row(rows, veche_min(begin + i, last_row), buffer);
        const int32_t limit = found->limit[i], last = found->last[i];
        real least = INFINITY, second = INFINITY;
        int64_t nearest = 0;
        for (int64_t c = found->first[i]; c <= last; c++) {
            if (found->scores[c * VECHE_ROW_STEP + i] > limit)
                continue;
            const real sum =
                pair_distance(false, false, z, (const real *)assigner->centers + c * d, d);
            const real loser = sum < least ? least : sum;
            second = loser < second ? loser : second;
            nearest = sum < least ? c : nearest;
            least = sum < least ? sum : least;
            affordable--;
        }
        if (affordable < 0 || !(second > least * order_of_sums + REAL_MIN))
            return false;
        found->first[i] = (int32_t)nearest;
    }
    return true;
}

const veche_assign_kernels VECHE_KERNEL_TABLE(assign) = {measure, settle, distance};
