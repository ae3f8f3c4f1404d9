/* The rows of a center-based fit: a view of the caller's matrix, which is never copied whole but by
 * veche_pack_rows. The fit works on
 *
 *     z[i][j] = (x[kept[i]][j] * scale - offsets[j]) * factors[j] * row_factors[i],
 *
 * where most parts are usually absent. A method that wants its columns standardized, or float64
 * arithmetic on float32 rows, sets those fields before it reads any row.
 */
#ifndef VECHE_CLUSTER_ROWS_H
#define VECHE_CLUSTER_ROWS_H

#include "distance/engine.h"
#include "veche/blocks.h"

/* Runs of rows start at multiples of this, which is whole tiles at every CPU level. */
enum { VECHE_ROW_STEP = 64 };

typedef struct {
    veche_matrix x;
    veche_extent extent;
    int64_t count, cols;
    const int64_t *kept;             /* the rows with a weight and a value; NULL if all have */
    veche_dtype dtype;               /* of z: that of x, or float64 */
    double scale;                    /* a power of two; 1 for ordinary data */
    const double *offsets, *factors; /* both or neither; with them, z is float64 */
    const double *row_factors;
    const double *weights; /* NULL, or one per kept row, then zeros up to a whole VECHE_ROW_STEP */
    double weight_scale;   /* the power of two that the caller's weights were multiplied by */
    double total_weight;
    /* NULL, or the table that x is a sample of. The extent and total weight are then the table's.
     */
    const veche_blocks *blocks;
} veche_rows;

/* Whether row i has anything but gaps. */
bool veche_has_value(const veche_matrix *x, int64_t i);

/* Checks x, with the flags of veche_check_matrix, and its weights, which may be NULL. */
bool veche_view_rows(veche_call *call, const veche_matrix *x, const double *weights, int flags,
                     veche_rows *rows);

/* Makes it safe to square numbers of this extent: float32 is widened, and float64 is scaled. */
void veche_scale_rows(veche_rows *rows, veche_extent extent);

/* The Euclidean length, at any magnitude. */
double veche_length(const void *row, veche_dtype dtype, int64_t d);

/* Gives every row unit length; a row of zeros is refused. */
bool veche_normalize_rows(veche_call *call, veche_rows *rows);

void veche_transform_row(const veche_rows *rows, int64_t i, void *z);

static inline bool veche_rows_are_plain(const veche_rows *rows) {
    return rows->scale == 1 && rows->dtype == rows->x.dtype && !rows->factors && !rows->row_factors;
}

static inline int64_t veche_source_row(const veche_rows *rows, int64_t i) {
    return rows->kept ? rows->kept[i] : i;
}

/* z[i]: the caller's own row if that will do, and otherwise `buffer`, which has room for one. */
static inline const void *veche_read_row(const veche_rows *rows, int64_t i, void *buffer) {
    if (veche_rows_are_plain(rows))
        return veche_row(&rows->x, veche_source_row(rows, i));
    veche_transform_row(rows, i, buffer);
    return buffer;
}

static inline void veche_prefetch_row(const veche_rows *rows, int64_t i) {
    const char *row = veche_row(&rows->x, veche_source_row(rows, i));
    const size_t bytes = (size_t)rows->cols * veche_dtype_size(rows->x.dtype);
    for (size_t at = 0; at < bytes && at < 1024; at += 64)
        __builtin_prefetch(row + at);
    __builtin_prefetch(row + bytes - 1);
}

static inline double veche_row_weight(const veche_rows *rows, int64_t i) {
    return rows->weights ? rows->weights[i] : 1;
}

/* The bytes of VECHE_ROW_STEP rows of z. */
static inline int64_t veche_step_bytes(const veche_rows *rows) {
    return VECHE_ROW_STEP * rows->cols * (int64_t)veche_dtype_size(rows->dtype);
}

/* The rows from `begin` on, VECHE_ROW_STEP at most, as strips in `memory`. That and `buffer` have
 * veche_step_bytes each. */
veche_strips veche_pack_step(const veche_rows *rows, int64_t begin, void *buffer, void *memory);

/* All of z as strips. Repeats of the last row fill it up to a whole VECHE_ROW_STEP. */
bool veche_pack_rows(veche_call *call, const veche_rows *rows, veche_strips *strips);

/* The weighted mean and deviation of each column of z, over its values; not for row_factors. */
bool veche_row_moments(veche_call *call, const veche_rows *rows, double *means, double *deviations);

/* The number of distinct rows, or `enough` if that is less; 0 on failure. */
int64_t veche_count_distinct(veche_call *call, const veche_rows *rows, int64_t enough);

#endif
