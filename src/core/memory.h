/* Memory that belongs to a call: sizes are checked, and veche_end frees whatever is left.
 *
 * Blocks are aligned to 64 bytes, and large ones sit on huge pages, which are several times faster
 * to touch for the first time. Once a call has failed every allocation returns NULL, so after a
 * run of allocations it is enough to test the last.
 */
#ifndef VECHE_CORE_MEMORY_H
#define VECHE_CORE_MEMORY_H

#include "core/call.h"

void *veche_alloc(veche_call *call, int64_t count, size_t size);
void *veche_alloc_zeroed(veche_call *call, int64_t count, size_t size);

/* Maps the pages of a large new block, polling as it goes, and spoils its contents. A step that
 * writes all over the block at once would otherwise take every page fault between two polls. */
bool veche_touch(veche_call *call, void *data, int64_t count, size_t size);

/* Frees one block early. NULL is allowed. */
void veche_free(veche_call *call, void *data);

/* veche_release frees every block allocated since the veche_mark. */
static inline int64_t veche_mark(const veche_call *call) {
    return call->blocks_made;
}
void veche_release(veche_call *call, int64_t mark);

/* Fails if `bytes` more cannot fit in memory. `remedy` (or NULL) names a method that would. */
bool veche_fits(veche_call *call, double bytes, const char *remedy);

/* No array has more items than this, so a length up to it can be scaled to bytes, or doubled. */
#define VECHE_LONGEST (PTRDIFF_MAX / 64)

/* Fails on a length that no array of the caller's can have, before anything is read from it. */
bool veche_check_length(veche_call *call, int64_t length, const char *name);

/* a * b for sizes that are not negative. It saturates, so that the allocation fails. */
static inline int64_t veche_product(int64_t a, int64_t b) {
    int64_t product;
    return __builtin_mul_overflow(a, b, &product) ? INT64_MAX : product;
}

/* n (n - 1) / 2, the length of a condensed matrix; saturating. */
static inline int64_t veche_pair_count(int64_t n) {
    return n % 2 ? veche_product(n, (n - 1) / 2) : veche_product(n / 2, n - 1);
}

#endif
