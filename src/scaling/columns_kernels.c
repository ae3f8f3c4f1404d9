/* Passes over the lines of a matrix of either dtype, with a column in each lane. */
#include "core/vector.h"
#include "scaling/columns.h"

enum { LINES_ABREAST = 8 }; /* met while a vector of tallies is in registers */

typedef float floats __attribute__((vector_size(LANES * sizeof(float)), aligned(sizeof(float))));

/* Lanes past the end of the matrix are gaps. */
INLINE vec load_values(const veche_matrix *x, int64_t at) {
    const int64_t left = x->rows * x->cols - at;
    if (x->dtype == VECHE_FLOAT64)
        return vec_load_up_to((const double *)x->data + at, veche_max(left, 0), NAN);
    const float *from = (const float *)x->data + at;
    if (left >= LANES)
        return __builtin_convertvector(*(const floats *)from, vec);
    vec values = vec_splat(NAN);
    for (int64_t lane = 0; lane < left; lane++)
        values[lane] = from[lane];
    return values;
}

static void tally(const veche_lines *shared, const double *weights, int64_t begin, int64_t end,
                  veche_tallies to) {
    const veche_lines lines = *shared;
    for (int64_t top = begin; top < end; top += LINES_ABREAST)
        for (int64_t j = 0; j < lines.width; j += LANES) {
            const vec unit = vec_load(lines.units + j), origin = vec_load(lines.origins + j) * unit;
            const bool resumed = top > begin;
            vec total = resumed ? vec_load(to.weight + j) : vec_splat(0);
            vec least = resumed ? vec_load(to.least + j) : vec_splat(INFINITY);
            vec greatest = resumed ? vec_load(to.greatest + j) : vec_splat(-INFINITY);
            vec sum = resumed ? vec_load(to.sum + j) : vec_splat(0);
            vec squares = resumed ? vec_load(to.squares + j) : vec_splat(0);
            for (int64_t i = top; i < veche_min(top + LINES_ABREAST, end); i++) {
                const double weight = weights ? weights[i] : 1;
                if (weight == 0)
                    continue;
                const vec value = load_values(&lines.x, i * lines.width + j);
                const ivec known = value <= INFINITY;
                const vec gap = vec_keep(known, value * unit - origin);
                total += vec_keep(known, vec_splat(weight));
                least = vec_min_known(value, least);
                greatest = vec_max_known(value, greatest);
                sum += weight * gap;
                squares += weight * gap * gap;
            }
            vec_store(to.weight + j, total);
            vec_store(to.least + j, least);
            vec_store(to.greatest + j, greatest);
            vec_store(to.sum + j, sum);
            vec_store(to.squares + j, squares);
        }
}

/* With a constant dtype and direction, this becomes vector code. */
INLINE void map_as(veche_dtype dtype, bool inverse, veche_lines lines, int64_t begin, int64_t end,
                   void *out) {
    for (int64_t at = begin * lines.width; at < end * lines.width; at += lines.width) {
        const int64_t count = veche_min(lines.width, lines.x.rows * lines.x.cols - at);
#pragma omp simd
        for (int64_t j = 0; j < count; j++) {
            const double value = veche_get(lines.x.data, dtype, at + j);
            veche_set(out, dtype, at + j,
                      inverse ? value * lines.units[j] + lines.origins[j]
                              : (value - lines.origins[j]) / lines.units[j]);
        }
    }
}

static void map(const veche_lines *lines, bool inverse, int64_t begin, int64_t end, void *out) {
    if (lines->x.dtype == VECHE_FLOAT32 && inverse)
        map_as(VECHE_FLOAT32, true, *lines, begin, end, out);
    else if (lines->x.dtype == VECHE_FLOAT32)
        map_as(VECHE_FLOAT32, false, *lines, begin, end, out);
    else if (inverse)
        map_as(VECHE_FLOAT64, true, *lines, begin, end, out);
    else
        map_as(VECHE_FLOAT64, false, *lines, begin, end, out);
}

const veche_columns_kernels VECHE_KERNEL_TABLE(columns) = {tally, map};
