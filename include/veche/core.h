/* Statuses, the context and the matrix type that every other header uses.
 *
 * Arrays are row-major and contiguous, rows are objects, and inputs are never written to. The
 * caller owns every output; after a failure its contents are unspecified. The library never prints
 * or aborts. At one CPU level, the same seed gives the same bits at any thread count.
 */
#ifndef VECHE_CORE_H
#define VECHE_CORE_H

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
#define VECHE_LINKAGE extern "C"
#else
#define VECHE_LINKAGE
#endif

/* A function needs no dllimport, so on Windows too one header serves the DLL and the archive. */
#if defined(_WIN32) && defined(VECHE_BUILDING)
#define VECHE_API VECHE_LINKAGE __declspec(dllexport)
#elif !defined(_WIN32) && defined(__GNUC__)
#define VECHE_API VECHE_LINKAGE __attribute__((visibility("default")))
#else
#define VECHE_API VECHE_LINKAGE
#endif

typedef enum {
    VECHE_OK = 0,
    VECHE_INVALID_INPUT, /* the context's message names the argument and the place */
    VECHE_OUT_OF_MEMORY,
    VECHE_CANCELLED /* the progress callback asked to stop */
} veche_status;

typedef enum { VECHE_FLOAT64 = 0, VECHE_FLOAT32 } veche_dtype;

/* A view of rows x cols numbers. */
typedef struct {
    const void *data;
    int64_t rows;
    int64_t cols;
    veche_dtype dtype;
} veche_matrix;

/* Runs on the calling thread about every 50 ms, with the share of the work done so far.
 * A non-zero return cancels the call. */
typedef int (*veche_progress_fn)(void *data, double fraction);

/* Settings for a call, and the reason for its failure. A zeroed context, or NULL, means the
 * defaults. Calls that run at the same time need a context each. */
typedef struct {
    int n_threads; /* 0: veche_default_threads() */
    veche_progress_fn progress;
    void *progress_data;
    char message[320]; /* one line; empty after a success */
} veche_context;

/* All zeros. */
VECHE_API veche_context veche_default_context(void);

/* A few words for a status, such as "out of memory". */
VECHE_API const char *veche_status_name(veche_status status);

/* Such as "0.1.0". Before 1.0, each minor version has its own binary interface and soname. */
VECHE_API const char *veche_version(void);

/* The kernels in use: "baseline", "avx2", "avx512" or "neon". The environment variable
 * VECHE_MAX_CPU, read once, caps the choice at one of the first three. */
VECHE_API const char *veche_cpu_name(void);

/* The CPUs that this process may use, by its affinity, its cgroup quota and OMP_NUM_THREADS. */
VECHE_API int veche_default_threads(void);

/* Fails with VECHE_OUT_OF_MEMORY if `bytes` cannot fit in this machine's memory. The message gives
 * the size and ends with `remedy`, which may be NULL. Ask before allocating a large output. */
VECHE_API veche_status veche_check_memory(veche_context *context, double bytes, const char *remedy);

/* A view of one column: its first number, and the bytes from each number to the next. */
typedef struct {
    const void *data;
    int64_t step;
} veche_column_view;

/* Lays `cols` columns side by side in `out`, a matrix of their dtype, on the calling thread. */
VECHE_API veche_status veche_join_columns(veche_context *context, const veche_column_view *columns,
                                          int64_t rows, int64_t cols, veche_dtype dtype, void *out);

#endif
