/* Products with the voters' one-hot matrix: one vector load, or one addition, for each label. */
#include "committee/pass.h"
#include "core/vector.h"

enum {
    ROWS = VECTOR_REGISTERS / 4, /* gathered together, two vectors wide */
    /* Voters that take turns within a row. Successive rows often add to the same line, and one
     * voter alone would wait for its last store. */
    TURNS = 10,
    FEW_TURNS = 3
};

INLINE uint64_t narrow_as(const veche_member *member, int size, int64_t stride, int64_t begin,
                          int64_t end, uint16_t *restrict codes) {
    const void *labels = member->labels;
    /* Of the columns that share cache lines, the first fetches the next rows for all. */
    const bool leads = stride > 1 && (uintptr_t)labels % 64 < (uintptr_t)size;
    uint64_t bits = 0;
    for (int64_t i = begin; i < end; i++) {
        if (leads)
            __builtin_prefetch((const char *)labels + (i + VECHE_STRIDED_ROWS) * stride * size, 0,
                               2);
        const uint64_t code = (uint64_t)veche_label_at(labels, size, i * stride) + 1;
        bits |= code;
        codes[i] = (uint16_t)code;
    }
    return bits;
}

static uint64_t narrow(const veche_member *member, int64_t begin, int64_t end, uint16_t *codes) {
    const int size = member->label_size ? member->label_size : 8;
    const int64_t stride = member->stride ? member->stride : 1;
    return size == 8 && stride == 1 ? narrow_as(member, 8, 1, begin, end, codes)
           : size == 8              ? narrow_as(member, 8, stride, begin, end, codes)
                                    : narrow_as(member, size, stride, begin, end, codes);
}

INLINE void gather_panel(const veche_row_block *block, const double *table, int64_t column,
                         int n_vectors) {
    const veche_ballots *ballots = block->ballots;
    const int64_t width = block->width;
    for (int64_t i = 0; i < block->count; i += ROWS) {
        vec sum[ROWS][2] = {0};
        const veche_voter *voter = ballots->voters;
        for (; voter < ballots->voters + ballots->n_hard; voter++) {
            const double *lines = table + voter->first_line * width + column;
            const uint16_t *codes = voter->codes + block->begin + i;
            UNROLL
            for (int r = 0; r < ROWS; r++)
                for (int64_t v = 0; v < n_vectors; v++)
                    sum[r][v] += vec_load(lines + codes[r] * width + v * LANES);
        }
        for (; voter < ballots->voters + ballots->n_voters; voter++) {
            const int64_t n_codes = voter->n_clusters + 1;
            const double *shares = voter->shares + (block->begin + i) * n_codes;
            for (int64_t code = 0; code < n_codes; code++) {
                const double *line = table + (voter->first_line + code) * width + column;
                UNROLL
                for (int r = 0; r < ROWS; r++)
                    for (int64_t v = 0; v < n_vectors; v++)
                        sum[r][v] += shares[r * n_codes + code] * vec_load(line + v * LANES);
            }
        }
        UNROLL
        for (int r = 0; r < ROWS; r++)
            for (int64_t v = 0; v < n_vectors; v++)
                vec_store(block->scores + (i + r) * width + column + v * LANES, sum[r][v]);
    }
}

static void gather(const veche_row_block *block, const double *table) {
    int64_t column = 0;
    for (; column + LANES < block->width; column += 2 * (int64_t)LANES)
        gather_panel(block, table, column, 2);
    if (column < block->width)
        gather_panel(block, table, column, 1);
}

/* Adds each row's scores, or else a 1 under its label, to the lines that some hard voters name. */
INLINE void add_hard(const veche_row_block *block, const int64_t *labels, bool by_label,
                     const veche_voter *voters, int n_voters) {
    const int64_t width = block->width, count = block->count;
    const double *scores = block->scores;
    const uint16_t *codes[TURNS];
    double *lines[TURNS];
    for (int t = 0; t < n_voters; t++) {
        codes[t] = voters[t].codes + block->begin;
        lines[t] = block->sums + voters[t].first_line * width;
    }
    for (int64_t i = 0; i < count; i++) {
        double *line[TURNS];
        for (int t = 0; t < n_voters; t++)
            line[t] = lines[t] + codes[t][i] * width;
        if (!by_label) {
            for (int64_t c = 0; c < width; c += LANES) {
                const vec score = vec_load(scores + i * width + c);
                for (int t = 0; t < n_voters; t++)
                    vec_store(line[t] + c, vec_load(line[t] + c) + score);
            }
        } else if (labels[i] >= 0) {
            for (int t = 0; t < n_voters; t++)
                line[t][labels[i]] += 1;
        }
    }
}

INLINE void add_soft(const veche_row_block *block, const int64_t *labels, bool by_label,
                     const veche_voter *voter) {
    const int64_t width = block->width, n_codes = voter->n_clusters + 1;
    for (int64_t i = 0; i < block->count; i++)
        for (int64_t code = 0; code < n_codes; code++) {
            const double share = voter->shares[(block->begin + i) * n_codes + code];
            double *line = block->sums + (voter->first_line + code) * width;
            for (int64_t c = 0; !by_label && c < width; c += LANES)
                vec_store(line + c,
                          vec_load(line + c) + share * vec_load(block->scores + i * width + c));
            if (by_label && labels[i] >= 0)
                line[labels[i]] += share;
        }
}

INLINE void add_all(const veche_row_block *block, const int64_t *labels, bool by_label) {
    const veche_ballots *ballots = block->ballots;
    int64_t t = 0;
    for (; t + TURNS <= ballots->n_hard; t += TURNS)
        add_hard(block, labels, by_label, ballots->voters + t, TURNS);
    for (; t + FEW_TURNS <= ballots->n_hard; t += FEW_TURNS)
        add_hard(block, labels, by_label, ballots->voters + t, FEW_TURNS);
    for (; t < ballots->n_hard; t++)
        add_hard(block, labels, by_label, ballots->voters + t, 1);
    for (; t < ballots->n_voters; t++)
        add_soft(block, labels, by_label, ballots->voters + t);
}

static void scatter(const veche_row_block *block) {
    add_all(block, NULL, false);
}

static void tally(const veche_row_block *block, const int64_t *labels) {
    add_all(block, labels, true);
}

static void choose(const veche_row_block *block, int64_t n_columns, int64_t *labels) {
    for (int64_t i = 0; i < block->count; i++) {
        const double *scores = block->scores + i * block->width;
        vec best = vec_splat(-INFINITY), where = {0},
            column = __builtin_convertvector(ivec_iota(), vec);
        for (int64_t c = 0; c < n_columns; c += LANES, column += LANES) {
            const vec score = vec_load(scores + c);
            const ivec better = (score > best) & (column < (double)n_columns);
            best = vec_select(better, score, best);
            where = vec_select(better, column, where);
        }
        labels[i] = (int64_t)vec_least(vec_select(best == vec_greatest(best), where, column));
    }
}

const veche_pass_kernels VECHE_KERNEL_TABLE(pass) = {narrow, gather, scatter, tally, choose};
