#include "core/cpu.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

static const char *const LEVEL_NAMES[] = {"baseline", "avx2", "avx512"};

#ifdef __x86_64__
#include <cpuid.h>

static bool has_all(unsigned flags, unsigned wanted) {
    return (flags & wanted) == wanted;
}

/* Asks the CPU itself: __builtin_cpu_supports needs a runtime that some toolchains leave out. */
static veche_cpu detect(void) {
    enum { SAVES_YMM = 0x06, SAVES_ZMM = 0xe6 };
    unsigned a, b, c, d, saved_state;
    if (!__get_cpuid(1, &a, &b, &c, &d) ||
        !has_all(c, bit_OSXSAVE | bit_AVX | bit_FMA | bit_POPCNT))
        return VECHE_CPU_BASELINE;
    __asm__("xgetbv" : "=a"(saved_state), "=d"(d) : "c"(0));
    if (!has_all(saved_state, SAVES_YMM) || !__get_cpuid_count(7, 0, &a, &b, &c, &d) ||
        !has_all(b, bit_AVX2 | bit_BMI | bit_BMI2))
        return VECHE_CPU_BASELINE;
    if (!has_all(saved_state, SAVES_ZMM) ||
        !has_all(b, bit_AVX512F | bit_AVX512DQ | bit_AVX512BW | bit_AVX512VL) ||
        !has_all(c, bit_AVX512VNNI))
        return VECHE_CPU_AVX2;
    return VECHE_CPU_AVX512;
}
#else
static veche_cpu detect(void) {
    return VECHE_CPU_BASELINE;
}
#endif

static veche_cpu choose(void) {
    const veche_cpu best = detect();
    const char *cap = getenv("VECHE_MAX_CPU");
    for (int level = 0; cap && level < (int)best; level++)
        if (strcmp(cap, LEVEL_NAMES[level]) == 0)
            return (veche_cpu)level;
    return best;
}

veche_cpu veche_cpu_level(void) {
    static _Atomic int chosen = -1;
    if (chosen < 0)
        chosen = (int)choose();
    return (veche_cpu)chosen;
}

const char *veche_cpu_name(void) {
#ifdef __aarch64__
    return "neon";
#else
    return LEVEL_NAMES[veche_cpu_level()];
#endif
}
