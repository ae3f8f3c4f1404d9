#include "core/duplicates.h"

#include <math.h>
#include <string.h>

#include "core/memory.h"
#include "core/random.h"
#include "core/team.h"

enum { LOOKAHEAD = 16, ROWS_PER_POLL = 1 << 15 };

static const uint64_t SALT_STEP = 0x9e3779b97f4a7c15;

typedef struct {
    const char *rows;
    size_t row_bytes;
    uint64_t *hashes;
} hash_job;

static void hash_chunk(void *argument, veche_chunk chunk) {
    const hash_job job = *(const hash_job *)argument;
    for (int64_t i = chunk.begin; i < chunk.end; i++) {
        const char *row = job.rows + (size_t)i * job.row_bytes;
        uint64_t hash = 0, word, salt = 0;
        size_t at = 0;
        /* Words are scrambled apart, so that the CPU can overlap them. */
        for (; at + sizeof word <= job.row_bytes; at += sizeof word) {
            memcpy(&word, row + at, sizeof word);
            hash += veche_scramble(word + (salt += SALT_STEP));
        }
        for (word = 0; at < job.row_bytes; at++)
            word = word << 8 | (unsigned char)row[at];
        job.hashes[i] = hash + veche_scramble(word);
    }
}

bool veche_find_duplicates(veche_call *call, const void *rows, int64_t n, size_t row_bytes,
                           veche_duplicates *found) {
    int64_t n_slots = 1, n_distinct = 0;
    while (n_slots < 2 * n)
        n_slots *= 2;
    int64_t *group = veche_alloc(call, n, sizeof *group);
    int64_t *first = veche_alloc(call, n, sizeof *first);
    const int64_t mark = veche_mark(call);
    uint64_t *hashes = veche_alloc(call, n, sizeof *hashes);
    int64_t *slots = veche_alloc_zeroed(call, n_slots, sizeof *slots); /* a row + 1, or 0 */
    hash_job job = {rows, row_bytes, hashes};
    if (!slots ||
        !veche_parallel(call, veche_loop_of(n, 2 + 0.2 * (double)row_bytes), hash_chunk, &job))
        return false;

    const uint64_t wrap = (uint64_t)n_slots - 1;
    for (int64_t i = 0; i < n; i++) {
        __builtin_prefetch(&slots[hashes[veche_min(i + LOOKAHEAD, n - 1)] & wrap]);
        uint64_t slot = hashes[i] & wrap;
        for (; slots[slot]; slot = (slot + 1) & wrap) {
            const size_t other = (size_t)slots[slot] - 1;
            if (hashes[other] == hashes[i] &&
                memcmp(job.rows + other * row_bytes, job.rows + (size_t)i * row_bytes, row_bytes) ==
                    0)
                break;
        }
        if (slots[slot]) {
            group[i] = group[slots[slot] - 1];
        } else {
            slots[slot] = i + 1;
            first[n_distinct] = i;
            group[i] = n_distinct++;
        }
        if ((i + 1) % ROWS_PER_POLL == 0 && !veche_poll(call, 0))
            return false;
    }
    veche_release(call, mark);
    *found = (veche_duplicates){n_distinct, group, first};
    return true;
}

/* x itself, unless it has a -0 to be made 0. */
static bool unsign_zeros(veche_call *call, const veche_matrix *x, veche_matrix *result) {
    const int64_t count = x->rows * x->cols;
    bool found = false;
    for (int64_t i = 0; i < count; i++) {
        const double value = veche_get(x->data, x->dtype, i);
        found |= (value == 0) & (signbit(value) != 0);
    }
    *result = *x;
    if (!found)
        return true;
    void *copy = veche_alloc(call, count, veche_dtype_size(x->dtype));
    for (int64_t i = 0; copy && i < count; i++)
        veche_set(copy, x->dtype, i, veche_get(x->data, x->dtype, i) + 0.0);
    result->data = copy;
    return copy != NULL;
}

bool veche_merge_duplicates(veche_call *call, const veche_matrix *x, const double *weights,
                            veche_distinct *distinct) {
    const size_t row_bytes = (size_t)x->cols * veche_dtype_size(x->dtype);
    veche_matrix plain;
    veche_duplicates found;
    if (!unsign_zeros(call, x, &plain) ||
        !veche_find_duplicates(call, plain.data, x->rows, row_bytes, &found))
        return false;
    if (plain.data != x->data)
        veche_free(call, (void *)plain.data);
    double *sums = veche_alloc_zeroed(call, found.n_distinct, sizeof *sums);
    if (!sums)
        return false;
    for (int64_t i = 0; i < x->rows; i++)
        sums[found.group[i]] += weights ? weights[i] : 1;
    *distinct = (veche_distinct){*x, sums, found.group, found.first};
    return found.n_distinct == x->rows ||
           veche_take_rows(call, x, found.first, found.n_distinct, &distinct->x);
}
