/* A radix sort from the most significant bit. Each pass spreads a run over buckets that span only
 * the run's own range of keys, so two passes settle most inputs, and each pass removes at least
 * five of the 64 bits. */
#include "core/sort.h"

#include <math.h>
#include <string.h>

#include "core/memory.h"
#include "core/random.h"

enum { SHORT_RUN = 24, MOST_BUCKET_BITS = 11, LONG_PASS = 1 << 16 };

typedef struct {
    uint64_t key;
    int64_t position;
} entry;

typedef struct {
    int64_t begin, end;
} run;

/* An integer that orders as the float does. */
static uint64_t ordered_bits(double key) {
    key += 0.0; /* -0 becomes 0 */
    uint64_t bits;
    memcpy(&bits, &key, sizeof bits);
    return bits >> 63 ? ~bits : bits | (uint64_t)1 << 63;
}

static int bit_length(uint64_t value) {
    return 64 - __builtin_clzll(value);
}

static void insertion_sort(entry *entries, int64_t n) {
    for (int64_t i = 1; i < n; i++) {
        const entry moved = entries[i];
        int64_t place = i;
        for (; place > 0 && entries[place - 1].key > moved.key; place--)
            entries[place] = entries[place - 1];
        entries[place] = moved;
    }
}

/* Buckets one run, and returns how many long buckets it has written to `pending`. */
static int64_t spread(entry *entries, entry *spare, run span, run *pending) {
    uint64_t least = UINT64_MAX, greatest = 0;
    for (int64_t i = span.begin; i < span.end; i++) {
        least = entries[i].key < least ? entries[i].key : least;
        greatest = entries[i].key > greatest ? entries[i].key : greatest;
    }
    if (least >= greatest)
        return 0;

    const int64_t n = span.end - span.begin;
    const int64_t bits = veche_min(bit_length((uint64_t)n), MOST_BUCKET_BITS);
    const int64_t shift = veche_max(bit_length(greatest - least) - bits, 0);
    const int64_t n_buckets = (int64_t)((greatest - least) >> shift) + 1;
    int64_t next[1 << MOST_BUCKET_BITS], n_pending = 0;
    memset(next, 0, (size_t)n_buckets * sizeof *next);
    for (int64_t i = span.begin; i < span.end; i++)
        next[(entries[i].key - least) >> shift]++;
    for (int64_t bucket = 0, begin = span.begin; bucket < n_buckets; bucket++) {
        const int64_t size = next[bucket];
        if (size > SHORT_RUN)
            pending[n_pending++] = (run){begin, begin + size};
        next[bucket] = begin - span.begin;
        begin += size;
    }
    for (int64_t i = span.begin; i < span.end; i++)
        spare[next[(entries[i].key - least) >> shift]++] = entries[i];
    memcpy(entries + span.begin, spare, (size_t)n * sizeof *entries);
    return n_pending;
}

bool veche_argsort(veche_call *call, const double *keys, int64_t n, int64_t *order) {
    const int64_t mark = veche_mark(call);
    entry *entries = veche_alloc(call, n, sizeof *entries);
    entry *spare = veche_alloc(call, n, sizeof *spare);
    run *pending = veche_alloc(call, n / SHORT_RUN + 1, sizeof *pending);
    if (!pending || !veche_touch(call, entries, n, sizeof *entries) ||
        !veche_touch(call, spare, n, sizeof *spare))
        return false;
    for (int64_t i = 0; i < n; i++)
        entries[i] = (entry){ordered_bits(keys[i]), i};

    int64_t n_pending = 0;
    if (n > SHORT_RUN)
        pending[n_pending++] = (run){0, n};
    while (n_pending > 0) {
        const run span = pending[--n_pending];
        n_pending += spread(entries, spare, span, pending + n_pending);
        if (span.end - span.begin > 1 << MOST_BUCKET_BITS && !veche_poll(call, 0))
            return false;
    }
    insertion_sort(entries, n); /* no entry is now more than a short run from its place */

    for (int64_t i = 0; i < n; i++)
        order[i] = entries[i].position;
    veche_release(call, mark);
    return true;
}

/* Moves the values below the pivot, or also those equal to it, to the front, and counts them.
 * It swaps every value, which costs less than a branch that cannot be predicted. */
static inline int64_t partition(double *values, int64_t n, double pivot, bool or_equal) {
    int64_t count = 0;
    for (int64_t i = 0; i < n; i++) {
        const double value = values[i];
        values[i] = values[count];
        values[count] = value;
        count += or_equal ? value <= pivot : value < pivot;
    }
    return count;
}

double veche_select_polling(veche_call *call, double *values, int64_t n, int64_t rank) {
    for (uint64_t turn = 1; n > 1; turn++) {
        if (call && n > LONG_PASS && !veche_poll(call, 0))
            return NAN;
        const double pivot = values[veche_scramble(turn) % (uint64_t)n];
        int64_t below = partition(values, n, pivot, false);
        if (rank < below) {
            n = below;
            continue;
        }
        if (below == 0) { /* the pivot is the least, and its copies must go for n to shrink */
            below = partition(values, n, pivot, true);
            if (rank < below)
                return pivot;
        }
        values += below;
        n -= below;
        rank -= below;
    }
    return values[0];
}

double veche_select(double *values, int64_t n, int64_t rank) {
    return veche_select_polling(NULL, values, n, rank);
}
