/* Requests as arrays of numbers. A seal covers the contents and the library's version, so whoever
 * reads a request can trust every size in it. */
#include "core/request.h"

#include <string.h>

#include "core/memory.h"
#include "core/random.h"

/* The header, which the parts follow. */
enum {
    SEAL,
    QUESTION,
    N_SUMS,
    N_LEAST,
    COLS,
    DTYPE,
    SIZES,
    HEADER_SIZE = SIZES + VECHE_MOST_PARTS
};

static double seal_of(const double *numbers, int64_t size) {
    uint64_t hash = 0, bits;
    for (const char *letter = VECHE_VERSION; *letter; letter++)
        hash = veche_scramble(hash + (uint64_t)*letter);
    for (int64_t i = SEAL + 1; i < size; i++) {
        memcpy(&bits, numbers + i, sizeof bits);
        hash = veche_scramble(hash + bits + 1);
    }
    return (double)(hash >> 11);
}

double *veche_ask(veche_call *call, const veche_blocks *blocks, const veche_request *request) {
    const veche_part *parts = request->parts;
    double header[HEADER_SIZE] = {[QUESTION] = request->question,
                                  [N_SUMS] = (double)request->n_sums,
                                  [N_LEAST] = (double)request->n_least,
                                  [COLS] = (double)request->cols,
                                  [DTYPE] = request->dtype};
    int64_t size = HEADER_SIZE;
    for (int p = 0; p < VECHE_MOST_PARTS; p++) {
        header[SIZES + p] = parts[p].data ? (double)parts[p].size : 0;
        size += (int64_t)header[SIZES + p];
    }
    const int64_t reply_size = request->n_sums + request->n_least;
    double *reply = veche_alloc(call, reply_size, sizeof *reply);
    double *numbers = veche_alloc(call, size, sizeof *numbers);
    if (!numbers)
        return NULL;
    memcpy(numbers, header, sizeof header);
    for (int64_t p = 0, at = HEADER_SIZE; p < VECHE_MOST_PARTS; at += (int64_t)header[SIZES + p++])
        if (parts[p].data)
            memcpy(numbers + at, parts[p].data, (size_t)parts[p].size * sizeof *numbers);
    numbers[SEAL] = seal_of(numbers, size);

    if (!blocks->ask)
        veche_record(call, VECHE_INVALID_INPUT, "blocks->ask is a null pointer");
    else if (blocks->ask(blocks->data, numbers, size, reply, reply_size))
        veche_record(call, VECHE_CANCELLED, "cancelled by the function that asks the blocks");
    veche_free(call, numbers);
    return veche_poll(call, 0) ? reply : NULL;
}

bool veche_read_request(veche_call *call, const double *numbers, int64_t size,
                        veche_request *request) {
    if (!numbers || size < HEADER_SIZE || size > VECHE_LONGEST ||
        numbers[SEAL] != seal_of(numbers, size))
        return veche_invalid(call, "the request is not one that Veche " VECHE_VERSION
                                   " wrote; install the same version everywhere");
    *request = (veche_request){.question = (veche_question)numbers[QUESTION],
                               .n_sums = (int64_t)numbers[N_SUMS],
                               .n_least = (int64_t)numbers[N_LEAST],
                               .cols = (int64_t)numbers[COLS],
                               .dtype = (veche_dtype)numbers[DTYPE]};
    for (int64_t p = 0, at = HEADER_SIZE; p < VECHE_MOST_PARTS; at += request->parts[p++].size)
        if (numbers[SIZES + p] > 0)
            request->parts[p] = (veche_part){numbers + at, (int64_t)numbers[SIZES + p]};
    return true;
}
