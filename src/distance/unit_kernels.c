/* Rows scaled to unit length, for the cosine and correlation distances. */
#include "core/vector.h"
#include "distance/transform.h"

/* A row as far as it has been worked out: (x * scale - origin - mean) * root weight. */
typedef struct {
    const real *values, *root_weights;
    int64_t d;
    real scale, origin, mean;
} row_view;

INLINE vec load_columns(const real *from, int64_t j, int64_t d) {
    return j + LANES <= d ? vec_load(from + j) : vec_load_first(from + j, d - j, 0);
}

INLINE vec weighted(const row_view *row, int64_t j) {
    const vec roots = load_columns(row->root_weights, j, row->d);
    const vec values = load_columns(row->values, j, row->d);
    return vec_keep(roots > 0, (values * row->scale - row->origin - row->mean) * roots);
}

INLINE real sum_of_squares(const row_view *row) {
    vec squares = vec_splat(0);
    for (int64_t j = 0; j < row->d; j += LANES)
        squares += weighted(row, j) * weighted(row, j);
    return vec_sum(squares);
}

/* Measures from a value that counts, so that a constant row becomes exactly zero. */
INLINE void center(row_view *row, const veche_unit_rule *rule) {
    row->mean = 0;
    row->origin = row->values[rule->heaviest_column] * row->scale;
    vec sum = vec_splat(0);
    for (int64_t j = 0; j < row->d; j += LANES)
        sum += weighted(row, j) * load_columns(row->root_weights, j, row->d);
    row->mean = vec_sum(sum) / (real)rule->total_weight;
}

static real scale_to_near_one(const real *values, const real *root_weights, int64_t d) {
    double largest = REAL_MIN;
    for (int64_t j = 0; j < d; j++)
        if (root_weights[j] > 0)
            largest = fmax(largest, fabs((double)values[j]));
    return (real)ldexp(1, -ilogb(largest));
}

static int64_t normalize(const veche_unit_rule *rule, const veche_matrix *x, int64_t begin,
                         int64_t end, void *out) {
    const int64_t d = x->cols;
    for (int64_t i = begin; i < end; i++) {
        row_view row = {veche_row(x, i), rule->root_weights, d, .scale = 1};
        if (rule->center)
            center(&row, rule);
        real squares = sum_of_squares(&row);
        if (!(squares >= REAL_MIN / REAL_EPSILON && squares <= REAL_MAX)) {
            row.scale = scale_to_near_one(row.values, row.root_weights, d);
            if (rule->center)
                center(&row, rule);
            squares = sum_of_squares(&row);
        }
        if (squares == 0)
            return i;
        const vec length = vec_sqrt(vec_splat(squares));
        real *to = (real *)out + i * d;
        int64_t j = 0;
        for (; j + LANES <= d; j += LANES)
            vec_store(to + j, weighted(&row, j) / length);
        if (j < d)
            vec_store_lanes(to + j, weighted(&row, j) / length, 0, d - j);
    }
    return end;
}

const veche_unit_kernels VECHE_KERNEL_TABLE(unit) = {normalize};
