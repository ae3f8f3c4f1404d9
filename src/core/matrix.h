/* Checking and converting the caller's matrices. Input is checked here, once; kernels trust it. */
#ifndef VECHE_CORE_MATRIX_H
#define VECHE_CORE_MATRIX_H

#include "core/call.h"
#include "core/cpu.h"

static inline size_t veche_dtype_size(veche_dtype dtype) {
    return dtype == VECHE_FLOAT32 ? sizeof(float) : sizeof(double);
}

/* Element access for code outside the hot loops. */
static inline double veche_get(const void *data, veche_dtype dtype, int64_t index) {
    return dtype == VECHE_FLOAT32 ? ((const float *)data)[index] : ((const double *)data)[index];
}

static inline void veche_set(void *data, veche_dtype dtype, int64_t index, double value) {
    if (dtype == VECHE_FLOAT32)
        ((float *)data)[index] = (float)value;
    else
        ((double *)data)[index] = value;
}

static inline double veche_at(const veche_matrix *x, int64_t row, int64_t col) {
    return veche_get(x->data, x->dtype, row * x->cols + col);
}

static inline const void *veche_row(const veche_matrix *x, int64_t row) {
    return (const char *)x->data + (size_t)(row * x->cols) * veche_dtype_size(x->dtype);
}

static inline veche_matrix veche_row_range(const veche_matrix *x, int64_t begin, int64_t end) {
    return (veche_matrix){veche_row(x, begin), end - begin, x->cols, x->dtype};
}

/* Fails unless `count` is positive and each of the listed rows is one of n. */
bool veche_check_rows(veche_call *call, const int64_t *rows, int64_t count, int64_t n);

/* A copy of the listed rows. */
bool veche_take_rows(veche_call *call, const veche_matrix *x, const int64_t *rows, int64_t count,
                     veche_matrix *result);

/* What one pass over the numbers found. Gaps count toward neither magnitude. */
typedef struct {
    double largest;  /* magnitude */
    double smallest; /* magnitude that is not zero; infinite if there is none */
    bool has_gaps;   /* NaN */
} veche_extent;

/* Flags for veche_check_matrix. */
enum { VECHE_ALLOW_GAPS = 1, VECHE_ALLOW_NO_ROWS = 2 };

/* Fails on a null pointer, or a size that is negative, overflows, or is zero and not allowed. */
bool veche_check_shape(veche_call *call, const veche_matrix *x, const char *name, int flags);

/* Also fails on infinity or NaN, naming the cell. `extent` may be NULL. */
bool veche_check_matrix(veche_call *call, const veche_matrix *x, const char *name, int flags,
                        veche_extent *extent);

/* Fails unless the weights are finite, not negative and not all zero. NULL passes. */
bool veche_check_weights(veche_call *call, const double *weights, int64_t n, const char *name);

/* A power of two that brings the data into a range where sums of squares neither overflow nor
 * underflow in `dtype`; 1 for ordinary data. Multiplying by it is exact. */
double veche_safe_scale(veche_extent extent, veche_dtype dtype);

/* x * scale as `dtype`. The result is x itself if nothing changes, and a copy otherwise. */
bool veche_convert(veche_call *call, const veche_matrix *x, veche_dtype dtype, double scale,
                   veche_matrix *result);

typedef struct {
    veche_extent (*measure)(const void *data, int64_t count);
} veche_matrix_kernels;

VECHE_DECLARE_KERNELS(matrix)

#endif
