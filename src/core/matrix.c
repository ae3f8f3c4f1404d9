#include "core/matrix.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "core/memory.h"
#include "core/team.h"

enum { MEASURE_GRAIN = 1 << 15, BAND_ROWS = 16, CELLS_PER_POLL = 1 << 16 };

bool veche_check_shape(veche_call *call, const veche_matrix *x, const char *name, int flags) {
    if (!veche_check_pointer(call, x, name))
        return false;
    if (x->dtype != VECHE_FLOAT64 && x->dtype != VECHE_FLOAT32)
        return veche_invalid(call, "%s has an unknown dtype", name);
    if (x->rows < 0 || x->cols < 0 || veche_product(x->rows, x->cols) > VECHE_LONGEST)
        return veche_invalid(call, "%s has the impossible shape %" PRId64 " x %" PRId64, name,
                             x->rows, x->cols);
    if (x->rows == 0 && !(flags & VECHE_ALLOW_NO_ROWS))
        return veche_invalid(call, "%s has no rows", name);
    if (x->cols == 0)
        return veche_invalid(call, "%s has no columns", name);
    return x->rows == 0 || veche_check_pointer(call, x->data, name);
}

typedef struct {
    const veche_matrix *x;
    veche_extent *extents;
} measure_job;

static void measure_chunk(void *argument, veche_chunk chunk) {
    const measure_job *job = argument;
    const veche_dtype dtype = job->x->dtype;
    const char *first = (const char *)job->x->data + (size_t)chunk.begin * veche_dtype_size(dtype);
    job->extents[chunk.index] =
        veche_matrix_kernels_for(dtype)->measure(first, chunk.end - chunk.begin);
}

static bool measure(veche_call *call, const veche_matrix *x, veche_extent *extent) {
    const veche_loop loop = {x->rows * x->cols, MEASURE_GRAIN, 0.08, 0};
    const int64_t n_chunks = veche_chunk_count(loop);
    *extent = (veche_extent){.smallest = INFINITY};
    measure_job job = {x, n_chunks > 1 ? veche_alloc(call, n_chunks, sizeof *extent) : extent};
    if (!job.extents || !veche_parallel(call, loop, measure_chunk, &job))
        return false;
    if (n_chunks <= 1)
        return true;
    for (int64_t i = 0; i < n_chunks; i++) {
        extent->largest = fmax(extent->largest, job.extents[i].largest);
        extent->smallest = fmin(extent->smallest, job.extents[i].smallest);
        extent->has_gaps |= job.extents[i].has_gaps;
    }
    veche_free(call, job.extents);
    return true;
}

bool veche_check_matrix(veche_call *call, const veche_matrix *x, const char *name, int flags,
                        veche_extent *extent) {
    veche_extent unwanted;
    extent = extent ? extent : &unwanted;
    if (!veche_check_shape(call, x, name, flags) || !measure(call, x, extent))
        return false;
    const bool allow_gaps = flags & VECHE_ALLOW_GAPS;
    if (isfinite(extent->largest) && (allow_gaps || !extent->has_gaps))
        return true;
    for (int64_t i = 0; i < x->rows * x->cols; i++) {
        const double value = veche_get(x->data, x->dtype, i);
        if (isinf(value) || (isnan(value) && !allow_gaps))
            return veche_invalid(
                call,
                "%s has %s at row %" PRId64 ", column %" PRId64 "; replace it or drop the row",
                name, isnan(value) ? "a gap (NaN)" : "an infinite value", i / x->cols, i % x->cols);
    }
    return true;
}

bool veche_check_weights(veche_call *call, const double *weights, int64_t n, const char *name) {
    if (!weights)
        return true;
    if (!veche_check_length(call, n, name))
        return false;
    double total = 0;
    for (int64_t i = 0; i < n; i++) {
        if (!(weights[i] >= 0) || isinf(weights[i]))
            return veche_invalid(
                call, "%s has %g at position %" PRId64 "; weights must be finite and not negative",
                name, weights[i], i);
        total += weights[i];
    }
    if (isinf(total))
        return veche_invalid(call, "the sum of %s overflows; divide them by a constant", name);
    return total > 0 || veche_invalid(call, "%s is zero everywhere; one must be positive", name);
}

double veche_safe_scale(veche_extent extent, veche_dtype dtype) {
    const bool single = dtype == VECHE_FLOAT32;
    const int ordinary = single ? 24 : 300, widest = single ? 126 : 1022;
    const int exponent = extent.largest > 0 ? ilogb(extent.largest) : 0;
    if (exponent >= -ordinary && exponent <= ordinary)
        return 1;
    /* Large data comes down no further than it must, to leave room for its small differences. */
    return ldexp(1, (int)(exponent > 0 ? ordinary - exponent : veche_min(-exponent, widest)));
}

typedef struct {
    veche_matrix from;
    void *to;
    veche_dtype dtype;
    double scale;
} convert_job;

static void convert_chunk(void *argument, veche_chunk chunk) {
    const convert_job job = *(const convert_job *)argument;
    for (int64_t i = chunk.begin; i < chunk.end; i++)
        veche_set(job.to, job.dtype, i, job.scale * veche_get(job.from.data, job.from.dtype, i));
}

bool veche_convert(veche_call *call, const veche_matrix *x, veche_dtype dtype, double scale,
                   veche_matrix *result) {
    if (x->dtype == dtype && scale == 1) {
        *result = *x;
        return true;
    }
    const int64_t count = x->rows * x->cols;
    convert_job job = {*x, veche_alloc(call, count, veche_dtype_size(dtype)), dtype, scale};
    *result = (veche_matrix){job.to, x->rows, x->cols, dtype};
    return veche_parallel(call, veche_loop_of(count, 0.5), convert_chunk, &job);
}

bool veche_check_rows(veche_call *call, const int64_t *rows, int64_t count, int64_t n) {
    if (!veche_check_length(call, count, "rows"))
        return false;
    for (int64_t i = 0; i < count; i++)
        if (rows[i] < 0 || rows[i] >= n)
            return veche_invalid(call, "rows lists %" PRId64 ", but there are %" PRId64, rows[i],
                                 n);
    return count > 0 || veche_invalid(call, "rows is empty");
}

typedef struct {
    const veche_matrix *from;
    const int64_t *rows;
    char *to;
} take_job;

static void take_chunk(void *argument, veche_chunk chunk) {
    const take_job job = *(const take_job *)argument;
    const size_t row_bytes = (size_t)job.from->cols * veche_dtype_size(job.from->dtype);
    for (int64_t i = chunk.begin; i < chunk.end; i++)
        memcpy(job.to + (size_t)i * row_bytes, veche_row(job.from, job.rows[i]), row_bytes);
}

bool veche_take_rows(veche_call *call, const veche_matrix *x, const int64_t *rows, int64_t count,
                     veche_matrix *result) {
    char *copy = veche_alloc(call, veche_product(count, x->cols), veche_dtype_size(x->dtype));
    *result = (veche_matrix){copy, count, x->cols, x->dtype};
    return veche_parallel(call, veche_loop_of(count, 4 + 0.5 * (double)x->cols), take_chunk,
                          &(take_job){x, rows, copy});
}

/* The rows of a band stay in the cache while it fills. Columns come in pairs, since a constant
 * `size` then makes one store of two numbers. */
static inline void join_band(const veche_column_view *columns, int64_t cols, int64_t size,
                             int64_t begin, int64_t end, char *restrict out) {
    for (int64_t j = 0; j + 1 < cols; j += 2) {
        const veche_column_view left = columns[j], right = columns[j + 1];
        for (int64_t i = begin; i < end; i++) {
            char *to = out + (i * cols + j) * size;
            memcpy(to, (const char *)left.data + i * left.step, (size_t)size);
            memcpy(to + size, (const char *)right.data + i * right.step, (size_t)size);
        }
    }
    const veche_column_view last = columns[cols - 1];
    for (int64_t i = begin; cols % 2 && i < end; i++)
        memcpy(out + (i * cols + cols - 1) * size, (const char *)last.data + i * last.step,
               (size_t)size);
}

static bool join_columns(veche_call *call, const veche_column_view *columns, veche_matrix shape,
                         char *out) {
    if (!veche_check_pointer(call, columns, "columns") ||
        !veche_check_shape(call, &shape, "out", 0))
        return false;
    for (int64_t j = 0; j < shape.cols; j++)
        if (!veche_check_pointer(call, columns[j].data, "a column's data"))
            return false;
    for (int64_t begin = 0; begin < shape.rows; begin += BAND_ROWS) {
        const int64_t end = veche_min(begin + BAND_ROWS, shape.rows);
        if (shape.dtype == VECHE_FLOAT32)
            join_band(columns, shape.cols, sizeof(float), begin, end, out);
        else
            join_band(columns, shape.cols, sizeof(double), begin, end, out);
        if (end * shape.cols % CELLS_PER_POLL < BAND_ROWS * shape.cols &&
            !veche_poll(call, (double)end / (double)shape.rows))
            return false;
    }
    return true;
}

veche_status veche_join_columns(veche_context *context, const veche_column_view *columns,
                                int64_t rows, int64_t cols, veche_dtype dtype, void *out) {
    veche_call call = veche_begin(context);
    join_columns(&call, columns, (veche_matrix){out, rows, cols, dtype}, out);
    return veche_end(&call);
}
