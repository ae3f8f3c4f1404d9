#include "core/memory.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#ifdef __linux__
#include <sys/mman.h>
#endif

/* The macro does nothing unless AddressSanitizer is on. */
#if __has_include(<sanitizer/asan_interface.h>)
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(start, bytes) ((void)0)
#endif

#include "core/machine.h"

enum { CACHE_LINE = 64, PAGE = 4096, HUGE_PAGE = 2 << 20, BYTES_PER_POLL = 8 << 20 };

/* Asking the system for its limit costs microseconds, so smaller totals are taken on trust. */
static const double TRUSTED_BYTES = 128e6;

/* Opens an allocation. A call's blocks form a list from the newest to the oldest. */
typedef struct veche_block {
    struct veche_block *older;
    void *data;
    int64_t serial;
    size_t bytes;
} block;

bool veche_fits(veche_call *call, double bytes, const char *remedy) {
    const double needed = call->bytes_held + bytes;
    if (needed <= TRUSTED_BYTES)
        return true;
    const double limit = veche_memory_limit();
    if (needed <= limit && needed < (double)PTRDIFF_MAX)
        return true;
    veche_record(call, VECHE_OUT_OF_MEMORY,
                 "this needs %.1f GB of memory and the machine has %.1f GB%s%s", needed / 1e9,
                 limit / 1e9, remedy ? "; " : "", remedy ? remedy : "");
    return false;
}

veche_status veche_check_memory(veche_context *context, double bytes, const char *remedy) {
    veche_call call = veche_begin(context);
    veche_fits(&call, bytes, remedy);
    return veche_end(&call);
}

bool veche_check_length(veche_call *call, int64_t length, const char *name) {
    return (length >= 0 && length <= VECHE_LONGEST) ||
           veche_invalid(call, "%s has the impossible length %" PRId64, name, length);
}

void *veche_alloc(veche_call *call, int64_t count, size_t size) {
    if (count < 0)
        veche_record(call, VECHE_INVALID_INPUT, "a size is negative");
    if (call->status != VECHE_OK || !veche_fits(call, (double)count * (double)size, NULL))
        return NULL;

    const size_t bytes = (size_t)count * size;
    const size_t alignment = bytes >= HUGE_PAGE ? HUGE_PAGE : CACHE_LINE;
    block *header = malloc(sizeof(block) + alignment + bytes);
    if (!header) {
        veche_record(call, VECHE_OUT_OF_MEMORY, "could not allocate %.1f MB", (double)bytes / 1e6);
        return NULL;
    }
    /* The slack on either side of the data would hide an overrun from the sanitizer. */
    char *slack = (char *)(header + 1);
    const size_t lead = alignment - (uintptr_t)slack % alignment;
    char *data = slack + lead;
    ASAN_POISON_MEMORY_REGION(slack, lead);
    ASAN_POISON_MEMORY_REGION(data + bytes, alignment - lead);
#ifdef MADV_HUGEPAGE
    if (alignment == HUGE_PAGE)
        madvise(data, bytes, MADV_HUGEPAGE);
#endif
    *header = (block){call->newest_block, data, call->blocks_made++, bytes};
    call->newest_block = header;
    call->bytes_held += (double)bytes;
    return data;
}

bool veche_touch(veche_call *call, void *data, int64_t count, size_t size) {
    for (size_t at = BYTES_PER_POLL; at < (size_t)count * size; at += PAGE) {
        if (at % BYTES_PER_POLL == 0 && !veche_poll(call, 0))
            return false;
        ((char *)data)[at] = 0;
    }
    return true;
}

void *veche_alloc_zeroed(veche_call *call, int64_t count, size_t size) {
    void *data = veche_alloc(call, count, size);
    if (!data || !veche_touch(call, data, count, size))
        return NULL;
    return memset(data, 0, (size_t)count * size);
}

static void unlink_and_free(veche_call *call, block **link) {
    block *header = *link;
    *link = header->older;
    call->bytes_held -= (double)header->bytes;
    free(header);
}

void veche_free(veche_call *call, void *data) {
    if (!data)
        return;
    block **link = &call->newest_block;
    while ((*link)->data != data)
        link = &(*link)->older;
    unlink_and_free(call, link);
}

void veche_release(veche_call *call, int64_t mark) {
    while (call->newest_block && call->newest_block->serial >= mark)
        unlink_and_free(call, &call->newest_block);
}
