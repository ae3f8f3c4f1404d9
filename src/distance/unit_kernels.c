/* Rows scaled to unit length, for the cosine and correlation distances, or to ones and zeros. */
#include "core/vector.h"
#include "distance/transform.h"

enum { ROWS_ABREAST = 32 };

/* A row as far as it has been worked out: (x * scale - origin - mean) * root weight. */
typedef struct {
    const real *values, *root_weights;
    int64_t d;
    real scale, origin, mean;
} row_view;

INLINE vec root_weights_at(const row_view *row, int64_t j) {
    return row->root_weights ? vec_load_up_to(row->root_weights + j, row->d - j, 0) : vec_splat(1);
}

/* Zero past the row's end. */
INLINE vec weighted(const row_view *row, int64_t j) {
    const vec values = vec_load_up_to(row->values + j, row->d - j, 0);
    const vec moved = values * row->scale - row->origin - row->mean;
    if (row->root_weights)
        return vec_keep(root_weights_at(row, j) > 0, moved * root_weights_at(row, j));
    return row->d - j >= LANES ? moved : vec_keep(ivec_iota() < (lane_int)(row->d - j), moved);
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
        sum += weighted(row, j) * root_weights_at(row, j);
    row->mean = vec_sum(sum) / (real)rule->total_weight;
}

static real scale_to_near_one(const real *values, const real *root_weights, int64_t d) {
    double largest = REAL_MIN;
    for (int64_t j = 0; j < d; j++)
        if (!root_weights || root_weights[j] > 0)
            largest = fmax(largest, fabs((double)values[j]));
    return (real)ldexp(1, -ilogb(largest));
}

/* With fused multiply-add, one correction makes the product as exact as the slower quotient. */
INLINE vec divide(vec values, real divisor, real inverse) {
#ifdef FP_FAST_FMA
    const vec rough = values * inverse;
    return rough + (values - rough * divisor) * inverse;
#else
    (void)inverse;
    return values / divisor;
#endif
}

INLINE int64_t normalize_by(veche_unit_rule rule, const veche_matrix *x, int64_t begin, int64_t end,
                            real *out) {
    const real *values = x->data;
    const int64_t d = x->cols;
    /* Lengths come for a few rows first, so that no division waits for its root. */
    for (int64_t top = begin; top < end; top += ROWS_ABREAST) {
        const int64_t count = veche_min(ROWS_ABREAST, end - top);
        row_view rows[ROWS_ABREAST];
        real lengths[ROWS_ABREAST], inverses[ROWS_ABREAST];
        for (int64_t r = 0; r < count; r++) {
            row_view row = {values + (top + r) * d, rule.root_weights, d, .scale = 1};
            if (rule.center)
                center(&row, &rule);
            real squares = sum_of_squares(&row);
            if (!(squares >= REAL_MIN / REAL_EPSILON && squares <= REAL_MAX)) {
                row.scale = scale_to_near_one(row.values, row.root_weights, d);
                if (rule.center)
                    center(&row, &rule);
                squares = sum_of_squares(&row);
                if (!(squares > 0 && squares <= REAL_MAX))
                    return top + r;
            }
            rows[r] = row;
            lengths[r] = squares;
        }
        for (int64_t r = 0; r < count; r += LANES) {
            const vec roots = vec_sqrt(vec_load_up_to(lengths + r, count - r, 1));
            vec_store(lengths + r, roots);
            vec_store(inverses + r, 1 / roots);
        }
        for (int64_t r = 0; r < count; r++) {
            const row_view row = {values + (top + r) * d, rule.root_weights, d,
                                  rows[r].scale,          rows[r].origin,    rows[r].mean};
            for (int64_t j = 0; j < d; j += LANES)
                vec_store_up_to(out + (top + r) * d + j,
                                divide(weighted(&row, j), lengths[r], inverses[r]), d - j);
        }
    }
    return end;
}

static int64_t normalize(const veche_unit_rule *rule, const veche_matrix *x, int64_t begin,
                         int64_t end, void *out) {
    if (!rule->root_weights && !rule->center) /* the usual case gets a copy of the loops */
        return normalize_by((veche_unit_rule){0}, x, begin, end, out);
    return normalize_by(*rule, x, begin, end, out);
}

static void mark_nonzero(const veche_matrix *x, void *out) {
    const real *values = x->data;
    for (int64_t i = 0, count = x->rows * x->cols; i < count; i++)
        ((real *)out)[i] = values[i] != 0 ? 1 : 0;
}

const veche_unit_kernels VECHE_KERNEL_TABLE(unit) = {normalize, mark_nonzero};
