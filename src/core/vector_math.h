/* exp and log on vectors, within a few units in the last place, from the primitives alone. */
#ifndef VECHE_CORE_VECTOR_MATH_H
#define VECHE_CORE_VECTOR_MATH_H

#include "core/vector.h"

enum { FRACTION_BITS = BY_TYPE(52, 23), EXPONENT_BIAS = BY_TYPE(1023, 127) };

/* ln 2 in two parts. The first is short, so that its product with an exponent is exact. */
#define LN2_HIGH ((real)BY_TYPE(0x1.62e42feep-1, 0x1.62e4p-1))
#define LN2_LOW ((real)BY_TYPE(0x1.a39ef35793c76p-33, 0x1.7f7d1cp-20))

/* Adding this rounds a small number to an integer, which then sits in the sum's lowest bits. */
#define ROUNDER ((real)BY_TYPE(0x1.8p52, 0x1.8p23))

/* e^x for x that is not NaN. Results near or below REAL_MIN become 0, which spares the CPU its
 * slow path for subnormal numbers; those within a factor 1.5 of REAL_MAX may become infinite. */
INLINE vec vec_exp(vec x) {
    static const double inverse_factorial[] = {1.0,
                                               1.0,
                                               1.0 / 2,
                                               1.0 / 6,
                                               1.0 / 24,
                                               1.0 / 120,
                                               1.0 / 720,
                                               1.0 / 5040,
                                               1.0 / 40320,
                                               1.0 / 362880,
                                               1.0 / 3628800,
                                               1.0 / 39916800,
                                               1.0 / 479001600,
                                               1.0 / 6227020800};
    enum { DEGREE = BY_TYPE(13, 7) };
    const vec lowest = vec_splat(BY_TYPE(-708, -87)), highest = vec_splat(BY_TYPE(710, 89));

    const vec clamped = vec_min(vec_max(x, lowest), highest);
    const vec shifted = clamped * (real)1.4426950408889634 + ROUNDER;
    const vec exponent = shifted - ROUNDER;
    const vec rest = clamped - exponent * LN2_HIGH - exponent * LN2_LOW;
    vec series = vec_splat((real)inverse_factorial[DEGREE]);
    UNROLL
    for (int power = DEGREE - 1; power >= 0; power--)
        series = series * rest + (real)inverse_factorial[power];
    const ivec biased = (ivec)shifted - (ivec)vec_splat(ROUNDER) + EXPONENT_BIAS;
    return vec_keep(x >= lowest, series * (vec)(biased << FRACTION_BITS));
}

/* 2^x, in half the time of vec_exp, for x whose result is a normal number; others give garbage.
 * The polynomial meets 2^x at the Chebyshev nodes of [-1/2, 1/2], and its even and odd terms form
 * two short chains. */
INLINE vec vec_exp2(vec x) {
#if VECHE_REAL_BITS == 64
    static const double terms[] = {1.0,
                                   0.69314718055995,
                                   0.24022650695910097,
                                   0.05550410866444772,
                                   0.009618129107606888,
                                   0.0013333558230164974,
                                   0.0001540353044173605,
                                   1.5252657260200837e-05,
                                   1.321544258792169e-06,
                                   1.0208690299958306e-07,
                                   7.072585949269224e-09};
#else
    static const float terms[] = {1.0000001F,   0.69314719F,  0.24022107F,
                                  0.055503571F, 0.009676032F, 0.0013390863F};
#endif
    const real rounder = ROUNDER + EXPONENT_BIAS;
    const vec shifted = x + rounder, rest = x - (shifted - rounder), square = rest * rest;
    enum { DEGREE = sizeof terms / sizeof *terms - 1 };
    vec chains[2];
    UNROLL
    for (int power = DEGREE; power >= 0; power--)
        chains[power % 2] = power + 2 > DEGREE ? vec_splat(terms[power])
                                               : chains[power % 2] * square + terms[power];
    return (chains[0] + rest * chains[1]) * (vec)((ivec)shifted << FRACTION_BITS);
}

/* ln x for finite x >= REAL_MIN. Smaller x, 0 included, give about ln REAL_MIN. */
INLINE vec vec_log(vec x) {
    enum { TERMS = BY_TYPE(10, 5) };
    /* x = 2^exponent * mantissa, with the mantissa between sqrt(1/2) and sqrt(2). */
    /* Unsigned, so that a lane with its sign set, such as -0, wraps and does not overflow. */
    typedef BY_TYPE(uint64_t, uint32_t) bits __attribute__((vector_size(VECTOR_BYTES)));
    const ivec above = (ivec)((bits)x - (bits)vec_splat((real)0.7071067811865476));
    const ivec fraction_mask = ivec_splat(((lane_int)1 << FRACTION_BITS) - 1);
    const vec mantissa = (vec)((bits)x - (bits)(above & ~fraction_mask));
    const vec exponent = (vec)((above >> FRACTION_BITS) + (ivec)vec_splat(ROUNDER)) - ROUNDER;

    /* ln m = 2 atanh(s), with s = (m - 1) / (m + 1). */
    const vec s = (mantissa - 1) / (mantissa + 1), square = s * s;
    vec series = vec_splat((real)(2.0 / (2 * TERMS - 1)));
    UNROLL
    for (int term = TERMS - 2; term >= 0; term--)
        series = series * square + (real)(2.0 / (2 * term + 1));
    return exponent * LN2_HIGH + (s * series + exponent * LN2_LOW);
}

/* x^power for finite x >= 0 and power > 0. */
INLINE vec vec_pow(vec x, real power) {
    return vec_keep(x > 0, vec_exp(power * vec_log(x)));
}

#endif
