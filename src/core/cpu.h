/* The choice among the copies of a kernel file, made at run time.
 *
 * A kernel file is compiled once per CPU level and float type, and each copy exports one table:
 *
 *     const veche_tile_kernels VECHE_KERNEL_TABLE(tile) = {...};
 *
 * Its header declares the table's type and then VECHE_DECLARE_KERNELS(tile), which defines
 * veche_tile_kernels_for(dtype). Dispatch once per block of work, never per element.
 */
#ifndef VECHE_CORE_CPU_H
#define VECHE_CORE_CPU_H

#include "veche/core.h"

typedef enum { VECHE_CPU_BASELINE, VECHE_CPU_AVX2, VECHE_CPU_AVX512 } veche_cpu;

veche_cpu veche_cpu_level(void);

#define VECHE_JOIN(name, variant) veche_##name##_##variant
#define VECHE_EXPAND_AND_JOIN(name, variant) VECHE_JOIN(name, variant)
#define VECHE_KERNEL_TABLE(name) VECHE_EXPAND_AND_JOIN(name, VECHE_VARIANT)

#ifdef __x86_64__
#define VECHE_TABLE_AT_LEVEL(name, type)                                                           \
    (veche_cpu_level() == VECHE_CPU_AVX512 ? &veche_##name##_avx512_##type                         \
     : veche_cpu_level() == VECHE_CPU_AVX2 ? &veche_##name##_avx2_##type                           \
                                           : &veche_##name##_baseline_##type)
#else
#define VECHE_TABLE_AT_LEVEL(name, type) (&veche_##name##_baseline_##type)
#endif

#define VECHE_DECLARE_TABLES(name, type)                                                           \
    extern const veche_##name##_kernels veche_##name##_baseline_##type,                            \
        veche_##name##_avx2_##type, veche_##name##_avx512_##type

#define VECHE_DECLARE_KERNELS(name)                                                                \
    VECHE_DECLARE_TABLES(name, f64);                                                               \
    VECHE_DECLARE_TABLES(name, f32);                                                               \
    static inline const veche_##name##_kernels *veche_##name##_kernels_for(veche_dtype dtype) {    \
        return dtype == VECHE_FLOAT32 ? VECHE_TABLE_AT_LEVEL(name, f32)                            \
                                      : VECHE_TABLE_AT_LEVEL(name, f64);                           \
    }

/* For files in meson's kernels_float64: defines veche_<name>_kernels_float64(). */
#define VECHE_DECLARE_FLOAT64_KERNELS(name)                                                        \
    VECHE_DECLARE_TABLES(name, f64);                                                               \
    static inline const veche_##name##_kernels *veche_##name##_kernels_float64(void) {             \
        return VECHE_TABLE_AT_LEVEL(name, f64);                                                    \
    }

#endif
