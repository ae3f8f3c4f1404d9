/* Vectors of 32-bit integers, whatever `real` is, and dot products of the 16-bit pairs in them. */
#ifndef VECHE_CORE_VECTOR_WORDS_H
#define VECHE_CORE_VECTOR_WORDS_H

#include "core/vector.h"

enum { WORD_LANES = VECTOR_BYTES / sizeof(int32_t) };

typedef int32_t words __attribute__((vector_size(VECTOR_BYTES)));
typedef int32_t unaligned_words __attribute__((vector_size(VECTOR_BYTES), aligned(4)));
typedef float word_floats __attribute__((vector_size(VECTOR_BYTES)));

INLINE words words_splat(int32_t value) {
    return value + (words){0};
}

INLINE words words_load(const int32_t *from) {
    return *(const unaligned_words *)from;
}

INLINE void words_store(int32_t *to, words value) {
    *(unaligned_words *)to = value;
}

/* a <= b ? if_so : otherwise */
INLINE words words_if_at_most(words a, words b, words if_so, words otherwise) {
#if defined(__AVX512F__)
    return (words)_mm512_mask_mov_epi32(
        (__m512i)otherwise, _mm512_cmple_epi32_mask((__m512i)a, (__m512i)b), (__m512i)if_so);
#else
    const words above = a > b;
    return (above & otherwise) | (~above & if_so);
#endif
}

INLINE words words_min(words a, words b) {
#if defined(__AVX512F__)
    return (words)_mm512_min_epi32((__m512i)a, (__m512i)b);
#elif defined(__AVX2__)
    return (words)_mm256_min_epi32((__m256i)a, (__m256i)b);
#elif defined(NEON)
    return (words)vminq_s32((int32x4_t)a, (int32x4_t)b);
#else
    return words_if_at_most(a, b, a, b);
#endif
}

/* Bit i is set if the lanes i differ. */
INLINE uint64_t words_differ(words a, words b) {
#if defined(__AVX512F__)
    return _mm512_cmpneq_epi32_mask((__m512i)a, (__m512i)b);
#elif defined(__AVX2__)
    return (unsigned)_mm256_movemask_ps((__m256)(a != b));
#elif defined(__x86_64__)
    return (unsigned)_mm_movemask_ps((__m128)(a != b));
#else
    uint64_t bits = 0;
    for (int i = 0; i < WORD_LANES; i++)
        bits |= (uint64_t)(a[i] != b[i]) << i;
    return bits;
#endif
}

/* sum + a.low * b.low + a.high * b.high, where each half of a word is a signed number. */
INLINE words words_add_dot(words sum, words a, words b) {
#if defined(__AVX512F__)
    /* With the intrinsic, GCC 12 copies every sum to another register and back. */
    __asm__("vpdpwssd %2, %1, %0" : "+v"(sum) : "v"(a), "v"(b));
    return sum;
#elif defined(__AVX2__)
    return sum + (words)_mm256_madd_epi16((__m256i)a, (__m256i)b);
#elif defined(__x86_64__)
    return sum + (words)_mm_madd_epi16((__m128i)a, (__m128i)b);
#elif defined(NEON)
    const int16x8_t x = (int16x8_t)a, y = (int16x8_t)b;
    return sum +
           (words)vpaddq_s32(vmull_s16(vget_low_s16(x), vget_low_s16(y)), vmull_high_s16(x, y));
#else
    for (int i = 0; i < WORD_LANES; i++)
        sum[i] += (int16_t)a[i] * (int16_t)b[i] + (a[i] >> 16) * (b[i] >> 16);
    return sum;
#endif
}

#endif
