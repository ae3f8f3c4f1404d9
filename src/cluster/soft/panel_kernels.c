#include "cluster/soft/panel.h"
#include "core/vector_math.h"

/* A tile of sums stays in registers: TILE clusters or columns, by WIDE vectors of rows or by TILE
 * more columns. */
enum {
    ROWS = VECHE_PANEL_ROWS,
    TILE = VECTOR_REGISTERS == 32 ? 4 : 3,
    WIDE = VECTOR_REGISTERS == 32 ? 4 : 2,
    RUN = WIDE * LANES
};

/* A row on a center is this far from it, so that it shares its membership among such centers. */
static const double LEAST_DISTANCE = 1e-290;

/* A new row may be so far from every center that its distances overflow. */
static const double GREATEST_DISTANCE = 1e300;

/* Posteriors below e^this of a row's greatest are lost in rounding, and count as zero. */
static const double LEAST_LOG_POSTERIOR = -40;

INLINE ivec is_known(vec values) {
    return vec_abs(values) >= 0;
}

/* Column j of the LANES rows from `row` on. */
INLINE vec column_at(const veche_panel *panel, int64_t row, int64_t j) {
    return vec_load(panel->strips + row * panel->d + j * LANES);
}

/* Distances. */

INLINE void store_distances(double *to, const vec sums[WIDE]) {
    UNROLL
    for (int64_t v = 0; v < WIDE; v++)
        vec_store(to + v * LANES,
                  vec_select(sums[v] < GREATEST_DISTANCE, sums[v], vec_splat(GREATEST_DISTANCE)));
}

INLINE void distance_tile(const veche_panel *panel, const veche_geometry *geometry, int64_t row,
                          int64_t first, int count, bool scaled, bool gaps, double *table) {
    const int64_t d = panel->d;
    vec sums[TILE][WIDE] = {0};
    for (int64_t j = 0; j < d; j++) {
        UNROLL
        for (int c = 0; c < count; c++) {
            const int64_t at = (first + c) * d + j;
            UNROLL
            for (int64_t v = 0; v < WIDE; v++) {
                const vec values = column_at(panel, row + v * LANES, j);
                vec offset = values - geometry->centers[at];
                if (scaled)
                    offset *= geometry->scales[at];
                if (gaps)
                    sums[c][v] += vec_select(is_known(values), offset * offset,
                                             vec_splat(scaled ? geometry->penalties[at] : 0));
                else
                    sums[c][v] += offset * offset;
            }
        }
    }
    UNROLL
    for (int c = 0; c < count; c++)
        store_distances(table + (first + c) * ROWS + row, sums[c]);
}

INLINE void axis_distances(const veche_panel *panel, const veche_geometry *geometry, bool scaled,
                           bool gaps, double *table) {
    for (int64_t row = 0; row < panel->n_rows; row += RUN) {
        int64_t c = 0;
        for (; c + TILE <= geometry->k; c += TILE)
            distance_tile(panel, geometry, row, c, TILE, scaled, gaps, table);
        for (; c < geometry->k; c++)
            distance_tile(panel, geometry, row, c, 1, scaled, gaps, table);
    }
}

/* Adds the squares of `count` whitened coordinates, from `first` on, to the norms of a run. */
INLINE void whiten_tile(const veche_panel *panel, int64_t row, const double *center,
                        const double *whitener, int64_t first, int count, vec norms[WIDE]) {
    const int64_t d = panel->d;
    vec sums[TILE][WIDE] = {0};
    for (int64_t j = 0; j < first; j++) {
        UNROLL
        for (int64_t v = 0; v < WIDE; v++) {
            const vec offset = column_at(panel, row + v * LANES, j) - center[j];
            UNROLL
            for (int i = 0; i < count; i++)
                sums[i][v] += offset * whitener[(first + i) * d + j];
        }
    }
    UNROLL
    for (int j = 0; j < count; j++) { /* the triangle on the diagonal */
        UNROLL
        for (int64_t v = 0; v < WIDE; v++) {
            const vec offset = column_at(panel, row + v * LANES, first + j) - center[first + j];
            UNROLL
            for (int i = j; i < count; i++)
                sums[i][v] += offset * whitener[(first + i) * d + first + j];
            norms[v] += sums[j][v] * sums[j][v];
        }
    }
}

static void whitened_distances(const veche_panel *panel, const veche_geometry *geometry,
                               double *table) {
    const int64_t d = panel->d;
    for (int64_t row = 0; row < panel->n_rows; row += RUN)
        for (int64_t c = 0; c < geometry->k; c++) {
            const double *center = geometry->centers + c * d;
            const double *whitener = geometry->whiteners + c * d * d;
            vec norms[WIDE] = {0};
            int64_t i = 0;
            for (; i < d % TILE; i++)
                whiten_tile(panel, row, center, whitener, i, 1, norms);
            for (; i < d; i += TILE)
                whiten_tile(panel, row, center, whitener, i, TILE, norms);
            store_distances(table + c * ROWS + row, norms);
        }
}

static void distances(const veche_panel *panel, const veche_geometry *geometry, double *table) {
    if (geometry->whiteners)
        whitened_distances(panel, geometry, table);
    else if (panel->has_gaps && geometry->scales)
        axis_distances(panel, geometry, true, true, table);
    else if (panel->has_gaps)
        axis_distances(panel, geometry, false, true, table);
    else if (geometry->scales)
        axis_distances(panel, geometry, true, false, table);
    else
        axis_distances(panel, geometry, false, false, table);
}

/* From distances to masses. */

static void label(const double *table, int64_t n_rows, int64_t k, const double *biases,
                  int64_t *labels) {
    for (int64_t row = 0; row < n_rows; row += LANES) {
        vec least = vec_splat(INFINITY);
        ivec nearest = {0};
        for (int64_t c = 0; c < k; c++) {
            const vec score = vec_load(table + c * ROWS + row) + (biases ? biases[c] : 0);
            nearest = ivec_select(score < least, ivec_splat(c), nearest);
            least = vec_min(least, score);
        }
        ivec_store(labels + row, nearest);
    }
}

INLINE void scale_rows(double *rows, int64_t k, vec factor) {
    for (int64_t c = 0; c < k; c++)
        vec_store(rows + c * ROWS, vec_load(rows + c * ROWS) * factor);
}

/* m = 2 needs no powers. */
INLINE vec fuzzify_squares(double *rows, int64_t k, double offset, bool raised, vec weights) {
    vec total = {0};
    for (int64_t c = 0; c < k; c++) {
        const vec closeness = 1 / (vec_load(rows + c * ROWS) + offset);
        vec_store(rows + c * ROWS, closeness);
        total += closeness;
    }
    const vec inverse = 1 / total;
    for (int64_t c = 0; c < k; c++) {
        const vec membership = vec_load(rows + c * ROWS) * inverse;
        vec_store(rows + c * ROWS, (raised ? weights * membership : weights) * membership);
    }
    return weights * inverse;
}

/* With t = least / distance, a membership is proportional to q = t^(1 / (m - 1)). Since t <= 1
 * nothing overflows, and since q^m = q t one power serves for both. */
INLINE vec fuzzify_powers(double *rows, int64_t k, double m, double offset, bool raised,
                          vec weights) {
    vec least = vec_splat(INFINITY), total = {0};
    for (int64_t c = 0; c < k; c++)
        least = vec_min(least, vec_load(rows + c * ROWS) + offset);
    for (int64_t c = 0; c < k; c++) {
        const vec ratio = least / (vec_load(rows + c * ROWS) + offset);
        const vec share = vec_pow(ratio, 1 / (m - 1));
        vec_store(rows + c * ROWS, raised ? share * ratio : share);
        total += share;
    }
    const vec factor = weights * vec_exp(-m * vec_log(total));
    scale_rows(rows, k, raised ? factor : weights / total);
    return factor * total * least;
}

static double fuzzify(const veche_panel *panel, int64_t k, double m, double offset, bool raised,
                      double *table) {
    vec objective = {0};
    offset += LEAST_DISTANCE;
    for (int64_t row = 0; row < panel->n_rows; row += LANES) {
        const vec weights = vec_load(panel->weights + row);
        objective += m == 2 ? fuzzify_squares(table + row, k, offset, raised, weights)
                            : fuzzify_powers(table + row, k, m, offset, raised, weights);
    }
    return vec_sum(objective);
}

/* Each stage covers the panel before the next starts, so that the long chains of dependent
 * operations in exp and log overlap from one vector of rows to the next. */
static double posteriors(const veche_panel *panel, int64_t k, const double *biases, double *table,
                         double *log_densities) {
    const int64_t n_vectors = panel->n_rows / LANES;
    vec least[ROWS / LANES], totals[ROWS / LANES], objective = {0};
    for (int64_t v = 0; v < n_vectors; v++) {
        vec score = vec_splat(INFINITY);
        for (int64_t c = 0; c < k; c++)
            score = vec_min(score, vec_load(table + c * ROWS + v * LANES) + biases[c]);
        least[v] = score;
        totals[v] = vec_splat(0);
    }
    for (int64_t c = 0; c < k; c++)
        for (int64_t v = 0; v < n_vectors; v++) {
            double *at = table + c * ROWS + v * LANES;
            const vec exponent = 0.5 * (least[v] - (vec_load(at) + biases[c]));
            const vec share = vec_keep(exponent > LEAST_LOG_POSTERIOR, vec_exp(exponent));
            vec_store(at, share);
            totals[v] += share;
        }
    for (int64_t v = 0; v < n_vectors; v++) {
        const vec weights = vec_load(panel->weights + v * LANES);
        scale_rows(table + v * LANES, k, weights / totals[v]);
        const vec log_density = vec_log(totals[v]) - 0.5 * least[v];
        vec_store(log_densities + v * LANES, log_density);
        objective -= weights * log_density;
    }
    return vec_sum(objective);
}

static double entropy(const veche_panel *panel, int64_t k, const double *table) {
    vec sum = {0};
    for (int64_t row = 0; row < panel->n_rows; row += LANES) {
        const vec log_weights = vec_log(vec_load(panel->weights + row));
        for (int64_t c = 0; c < k; c++) {
            const vec mass = vec_load(table + c * ROWS + row);
            sum += mass * (log_weights - vec_log(mass));
        }
    }
    return vec_sum(sum);
}

/* Moments. */

INLINE void axis_moment_tile(const veche_panel *panel, const double *masses, const double *center,
                             int64_t first, int count, bool squared, bool gaps, veche_moments to) {
    vec present[TILE] = {0}, sums[TILE] = {0}, squares[TILE] = {0};
    for (int64_t row = 0; row < panel->n_rows; row += LANES) {
        const vec mass = vec_load(masses + row);
        UNROLL
        for (int j = 0; j < count; j++) {
            vec offset = column_at(panel, row, first + j) - center[first + j];
            if (gaps) {
                present[j] += vec_keep(is_known(offset), mass);
                offset = vec_keep(is_known(offset), offset);
            }
            const vec moment = mass * offset;
            sums[j] += moment;
            squares[j] += moment * offset;
        }
    }
    UNROLL
    for (int j = 0; j < count; j++) {
        to.sums[first + j] += vec_sum(sums[j]);
        if (gaps)
            to.present[first + j] += vec_sum(present[j]);
        if (squared)
            to.squares[first + j] += vec_sum(squares[j]);
    }
}

INLINE void axis_moments(const veche_panel *panel, const double *masses, const double *center,
                         bool squared, bool gaps, veche_moments to) {
    int64_t j = 0;
    for (; j + TILE <= panel->d; j += TILE)
        axis_moment_tile(panel, masses, center, j, TILE, squared, gaps, to);
    for (; j < panel->d; j++)
        axis_moment_tile(panel, masses, center, j, 1, squared, gaps, to);
}

/* Adds the products of TILE columns from `top` with TILE from `left` to a d x d lower triangle. */
INLINE void product_tile(const double *columns, int64_t n_rows, int64_t d, int64_t top,
                         int64_t left, bool diagonal, double *products) {
    vec sums[TILE][TILE] = {0};
    for (int64_t row = 0; row < n_rows; row += LANES) {
        UNROLL
        for (int i = 0; i < TILE; i++) {
            UNROLL
            for (int j = 0; j < TILE; j++)
                if (!diagonal || j <= i)
                    sums[i][j] += vec_load(columns + (top + i) * ROWS + row) *
                                  vec_load(columns + (left + j) * ROWS + row);
        }
    }
    UNROLL
    for (int i = 0; i < TILE; i++) {
        UNROLL
        for (int j = 0; j < TILE; j++)
            if ((!diagonal || j <= i) && top + i < d)
                products[(top + i) * d + left + j] += vec_sum(sums[i][j]);
    }
}

/* With each row as sqrt(mass) (row - center), the scatter is a plain product of columns. */
static void full_moments(const veche_panel *panel, const double *masses, const double *center,
                         double *scratch, veche_moments to) {
    const int64_t d = panel->d, n_rows = panel->n_rows;
    double *roots = scratch, *columns = scratch + ROWS;
    for (int64_t row = 0; row < n_rows; row += LANES)
        vec_store(roots + row, vec_sqrt(vec_load(masses + row)));
    for (int64_t j = 0; j < d; j++) {
        const double middle = center[j];
        vec sum = {0};
        for (int64_t row = 0; row < n_rows; row += LANES) {
            const vec root = vec_load(roots + row), offset = column_at(panel, row, j) - middle;
            vec_store(columns + j * ROWS + row, root * offset);
            sum += vec_load(masses + row) * offset;
        }
        to.sums[j] += vec_sum(sum);
    }
    for (int64_t top = 0; top < d; top += TILE) {
        for (int64_t left = 0; left < top; left += TILE)
            product_tile(columns, n_rows, d, top, left, false, to.squares);
        product_tile(columns, n_rows, d, top, top, true, to.squares);
    }
}

static void add_moments(const veche_panel *panel, const veche_geometry *geometry,
                        veche_moment_order order, const double *table, double *scratch,
                        double *moments) {
    const int64_t d = panel->d;
    if (order == VECHE_COVARIANCES) /* the last tile reaches past the columns */
        memset(scratch + (1 + d) * ROWS, 0, sizeof *scratch * (TILE - 1) * ROWS);
    for (int64_t c = 0; c < geometry->k; c++) {
        const double *masses = table + c * ROWS, *center = geometry->centers + c * d;
        const veche_moments to = veche_moments_of(moments, order, d, c);
        vec lanes = {0};
        for (int64_t row = 0; row < panel->n_rows; row += LANES)
            lanes += vec_load(masses + row);
        const double mass = vec_sum(lanes);
        if (mass == 0)
            continue;
        *to.mass += mass;
        for (int64_t j = 0; j < d && !panel->has_gaps; j++)
            to.present[j] += mass;
        if (order == VECHE_COVARIANCES)
            full_moments(panel, masses, center, scratch, to);
        else if (panel->has_gaps)
            axis_moments(panel, masses, center, order == VECHE_VARIANCES, true, to);
        else if (order == VECHE_VARIANCES)
            axis_moments(panel, masses, center, true, false, to);
        else
            axis_moments(panel, masses, center, false, false, to);
    }
}

const veche_panel_kernels VECHE_KERNEL_TABLE(panel) = {distances,  label,   fuzzify,
                                                       posteriors, entropy, add_moments};
