/* The vector primitives: the only place where a kernel meets a particular CPU.
 *
 * `real` is the float type of this copy of the kernel, and `vec` holds LANES of them. Arithmetic
 * and comparison use C's operators. A comparison gives an `ivec` of all-ones or zero lanes.
 */
#ifndef VECHE_CORE_VECTOR_H
#define VECHE_CORE_VECTOR_H

#include <float.h>
#include <math.h>
#include <string.h>

#include "core/cpu.h"

/* For the small functions that kernels are built from, so that constant arguments fold away. */
#define INLINE static inline __attribute__((always_inline))
#define UNROLL _Pragma("GCC unroll 32")

#if VECHE_REAL_BITS == 64
typedef double real;
typedef int64_t lane_int;
#define BY_TYPE(float64, float32) float64
#else
typedef float real;
typedef int32_t lane_int;
#define BY_TYPE(float64, float32) float32
#endif

#define REAL_EPSILON BY_TYPE(DBL_EPSILON, FLT_EPSILON)
#define REAL_MIN BY_TYPE(DBL_MIN, FLT_MIN)
#define REAL_MAX BY_TYPE(DBL_MAX, FLT_MAX)

#if defined(__AVX512F__)
#include <immintrin.h>
enum { VECTOR_BYTES = 64, VECTOR_REGISTERS = 32 };
#define X86(operation) BY_TYPE(_mm512_##operation##_pd, _mm512_##operation##_ps)
#elif defined(__AVX2__)
#include <immintrin.h>
enum { VECTOR_BYTES = 32, VECTOR_REGISTERS = 16 };
#define X86(operation) BY_TYPE(_mm256_##operation##_pd, _mm256_##operation##_ps)
#elif defined(__x86_64__)
#include <emmintrin.h>
enum { VECTOR_BYTES = 16, VECTOR_REGISTERS = 16 };
#define X86(operation) BY_TYPE(_mm_##operation##_pd, _mm_##operation##_ps)
#elif defined(__aarch64__)
#include <arm_neon.h>
enum { VECTOR_BYTES = 16, VECTOR_REGISTERS = 32 };
#define NEON(operation) BY_TYPE(v##operation##q_f64, v##operation##q_f32)
#else
enum { VECTOR_BYTES = 16, VECTOR_REGISTERS = 16 };
#endif

enum { LANES = VECTOR_BYTES / sizeof(real) };

typedef real vec __attribute__((vector_size(VECTOR_BYTES)));
typedef lane_int ivec __attribute__((vector_size(VECTOR_BYTES)));

/* Making vectors. Addresses need no more than the alignment of one lane. */

INLINE vec vec_splat(real value) {
    return value - (vec){0};
}

INLINE ivec ivec_splat(lane_int value) {
    return value + (ivec){0};
}

/* 0, 1, 2, ... */
INLINE ivec ivec_iota(void) {
    ivec lanes = {0};
    UNROLL
    for (int i = 0; i < LANES; i++)
        lanes[i] = i;
    return lanes;
}

typedef real unaligned_vec __attribute__((vector_size(VECTOR_BYTES), aligned(sizeof(real))));
typedef lane_int unaligned_ivec __attribute__((vector_size(VECTOR_BYTES), aligned(sizeof(real))));

INLINE vec vec_load(const real *from) {
    return *(const unaligned_vec *)from;
}

INLINE void vec_store(real *to, vec value) {
    *(unaligned_vec *)to = value;
}

INLINE ivec ivec_load(const lane_int *from) {
    return *(const unaligned_ivec *)from;
}

INLINE void ivec_store(lane_int *to, ivec value) {
    *(unaligned_ivec *)to = value;
}

/* Masks. */

INLINE ivec ivec_select(ivec mask, ivec if_set, ivec otherwise) {
    return (mask & if_set) | (~mask & otherwise);
}

INLINE vec vec_select(ivec mask, vec if_set, vec otherwise) {
    return (vec)ivec_select(mask, (ivec)if_set, (ivec)otherwise);
}

/* The value where the mask is set, and zero elsewhere. */
INLINE vec vec_keep(ivec mask, vec value) {
    return (vec)(mask & (ivec)value);
}

/* Bit i is set if lane i is. */
INLINE unsigned mask_bits(ivec mask) {
#if defined(__AVX512F__)
    return BY_TYPE(_mm512_movepi64_mask, _mm512_movepi32_mask)((__m512i)mask);
#elif defined(X86)
    return (unsigned)X86(movemask)((vec)mask);
#else
    unsigned bits = 0;
    for (int i = 0; i < LANES; i++)
        bits |= (unsigned)(mask[i] & (1 << i));
    return bits;
#endif
}

/* mask_bits(a <= b), without the detour through a vector that compilers take on AVX-512. */
INLINE unsigned vec_at_most(vec a, vec b) {
#if defined(__AVX512F__)
    return BY_TYPE(_mm512_cmp_pd_mask, _mm512_cmp_ps_mask)(a, b, _CMP_LE_OQ);
#else
    return mask_bits(a <= b);
#endif
}

/* ivec_select(a < b, if_less, otherwise), without the same detour. */
INLINE ivec ivec_if_less(vec a, vec b, ivec if_less, ivec otherwise) {
#if defined(__AVX512F__)
    return (ivec)X86(mask_blend)(BY_TYPE(_mm512_cmp_pd_mask, _mm512_cmp_ps_mask)(a, b, _CMP_LT_OQ),
                                 (vec)otherwise, (vec)if_less);
#else
    return ivec_select(a < b, if_less, otherwise);
#endif
}

/* The lanes whose bit is set, moved to the front in order. The rest are unspecified. */
INLINE vec vec_compress(vec a, unsigned bits) {
#if defined(__AVX512F__)
    return X86(mask_compress)(a, bits, a);
#elif defined(__AVX2__)
    /* A byte for each 32-bit part of the vector: first a mask of the parts, then their numbers. */
    const uint64_t parts = BY_TYPE(_pdep_u64(bits, 0x0001000100010001) * 0xffff,
                                   _pdep_u64(bits, 0x0101010101010101) * 0xff);
    const __m128i order = _mm_cvtsi64_si128((int64_t)_pext_u64(0x0706050403020100, parts));
    return (vec)_mm256_permutevar8x32_ps((__m256)a, _mm256_cvtepu8_epi32(order));
#else
    vec front = a;
    UNROLL
    for (int i = 0, count = 0; i < LANES; i++) {
        front[count] = a[i];
        count += (int)(bits >> i & 1);
    }
    return front;
#endif
}

/* The ends of arrays. Memory outside the lanes named is not touched. */

/* The first `count` lanes from memory, 0 <= count <= LANES, and `fill` in the rest. */
INLINE vec vec_load_first(const real *from, int64_t count, real fill) {
#if defined(__AVX512F__)
    return X86(mask_loadu)(vec_splat(fill), _bzhi_u32(~0U, (unsigned)count), from);
#elif defined(__AVX2__)
    const ivec wanted = ivec_iota() < (lane_int)count;
    return vec_select(wanted, X86(maskload)(from, (__m256i)wanted), vec_splat(fill));
#else
    vec value = vec_splat(fill);
    UNROLL
    for (int i = 0; i < LANES; i++)
        if (i < count)
            value[i] = from[i];
    return value;
#endif
}

/* Stores lanes begin <= i < end at to[i], for 0 <= begin <= end <= LANES. */
INLINE void vec_store_lanes(real *to, vec value, int64_t begin, int64_t end) {
#if defined(__AVX512F__)
    X86(mask_storeu)(to, _bzhi_u32(~0U << begin, (unsigned)end), value);
#else
    for (int64_t i = begin; i < end; i++)
        to[i] = value[i];
#endif
}

/* The same for any count >= 0, so that one loop serves whole vectors and the end. */
INLINE vec vec_load_up_to(const real *from, int64_t count, real fill) {
    return count >= LANES ? vec_load(from) : vec_load_first(from, count, fill);
}

INLINE void vec_store_up_to(real *to, vec value, int64_t count) {
    if (count >= LANES)
        vec_store(to, value);
    else
        vec_store_lanes(to, value, 0, count);
}

/* Arithmetic. Minima and maxima of NaN are unspecified. */

INLINE vec vec_min(vec a, vec b) {
#if defined(X86)
    return X86(min)(a, b);
#elif defined(NEON)
    return NEON(min)(a, b);
#else
    return vec_select(a < b, a, b);
#endif
}

INLINE vec vec_max(vec a, vec b) {
#if defined(X86)
    return X86(max)(a, b);
#elif defined(NEON)
    return NEON(max)(a, b);
#else
    return vec_select(a > b, a, b);
#endif
}

/* These two give `known` where `a` is NaN. */
INLINE vec vec_min_known(vec a, vec known) {
#if defined(X86)
    return X86(min)(a, known);
#else
    return vec_select(a < known, a, known);
#endif
}

INLINE vec vec_max_known(vec a, vec known) {
#if defined(X86)
    return X86(max)(a, known);
#else
    return vec_select(a > known, a, known);
#endif
}

INLINE vec vec_abs(vec a) {
#if defined(NEON)
    return NEON(abs)(a);
#else
    return vec_keep(~(ivec)vec_splat((real)-0.0), a);
#endif
}

/* a - b, exactly, but on the multiply-add units, which idle in a loop that has no products. */
INLINE vec vec_subtract_aside(vec a, vec b) {
#if defined(__AVX512F__)
    vec one = vec_splat(1);
    __asm__("" : "+v"(one)); /* or the compiler turns it back into a subtraction */
    return X86(fmsub)(a, one, b);
#else
    return a - b;
#endif
}

/* max(largest, |a|), for largest >= 0. */
INLINE vec vec_max_abs(vec largest, vec a) {
#if defined(__AVX512F__)
    enum { GREATER_MAGNITUDE_WITHOUT_SIGN = 0x0b };
    return X86(range)(largest, a, GREATER_MAGNITUDE_WITHOUT_SIGN);
#else
    return vec_max(largest, vec_abs(a));
#endif
}

INLINE vec vec_sqrt(vec a) {
#if defined(X86)
    return X86(sqrt)(a);
#elif defined(NEON)
    return NEON(sqrt)(a);
#else
    for (int i = 0; i < LANES; i++)
        a[i] = BY_TYPE(sqrt, sqrtf)(a[i]);
    return a;
#endif
}

/* Across the lanes. */

/* a[first], b[first], a[first + 1], b[first + 1], ..., for a constant `first`. */
INLINE vec vec_interleave(vec a, vec b, int first) {
#ifdef __clang__
    vec mixed = a;
    UNROLL
    for (int i = 0; i < LANES; i++)
        mixed[i] = i % 2 ? b[first + i / 2] : a[first + i / 2];
    return mixed;
#else
    return __builtin_shuffle(a, b, first + (ivec_iota() >> 1) + (ivec_iota() & 1) * LANES);
#endif
}

/* Transposes a square of LANES vectors. */
INLINE void vec_transpose(vec square[]) {
    UNROLL
    for (int round = 0; round < __builtin_ctz(LANES); round++) {
        vec next[LANES];
        UNROLL
        for (int i = 0; i < LANES; i++)
            next[i] = vec_interleave(square[i / 2], square[(i + LANES) / 2], i % 2 * LANES / 2);
        UNROLL
        for (int i = 0; i < LANES; i++)
            square[i] = next[i];
    }
}

INLINE real vec_sum(vec a) {
#if defined(__AVX512F__)
    return X86(reduce_add)(a);
#else
    real sum = a[0];
    for (int i = 1; i < LANES; i++)
        sum += a[i];
    return sum;
#endif
}

INLINE real vec_least(vec a) {
#if defined(__AVX512F__)
    return X86(reduce_min)(a);
#else
    real least = a[0];
    for (int i = 1; i < LANES; i++)
        least = a[i] < least ? a[i] : least;
    return least;
#endif
}

INLINE real vec_greatest(vec a) {
    return -vec_least(-a);
}

#endif
