/* Fills a panel's table with distances, and turns those into masses. */
#include "cluster/soft/panel_lanes.h"
#include "core/vector_math.h"

/* The vectors of rows in a tile. */
enum { WIDE = VECTOR_REGISTERS == 32 ? 4 : 2, RUN = WIDE * LANES };

/* A row on a center is this far from it, so that it shares its membership among such centers. */
static const double LEAST_DISTANCE = 1e-290;

/* A new row may be so far from every center that its distances overflow. */
static const double GREATEST_DISTANCE = 1e300;

/* Shares below 2^this of a row's greatest count as zero. A posterior is then lost in rounding; a
 * membership is kept far longer, since a center that is near to no row must still move. */
static const double LEAST_POSTERIOR_BITS = -58, LEAST_MEMBERSHIP_BITS = -1000;

static const double LOG2_E = 1.4426950408889634;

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
        for (; c + 2 <= geometry->k; c += 2)
            distance_tile(panel, geometry, row, c, 2, scaled, gaps, table);
        if (c < geometry->k)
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

/* Each row's least distance plus bias. */
INLINE void find_least(const double *table, int64_t n_vectors, int64_t k, const double *biases,
                       vec *least) {
    for (int64_t v = 0; v < n_vectors; v += WIDE) {
        vec run[WIDE];
        UNROLL
        for (int64_t i = 0; i < WIDE; i++)
            run[i] = vec_splat(INFINITY);
        for (int64_t c = 0; c < k; c++) {
            UNROLL
            for (int64_t i = 0; i < WIDE; i++)
                run[i] = vec_min(run[i], vec_load(table + c * ROWS + (v + i) * LANES) +
                                             (biases ? biases[c] : 0));
        }
        memcpy(least + v, run, sizeof run);
    }
}

INLINE void scale_rows(double *table, int64_t n_vectors, int64_t k, const vec *factors) {
    for (double *own = table; own < table + k * ROWS; own += ROWS)
        for (int64_t v = 0; v < n_vectors; v += WIDE) {
            UNROLL
            for (int64_t i = v; i < v + WIDE; i++)
                vec_store(own + i * LANES, vec_load(own + i * LANES) * factors[i]);
        }
}

/* m = 2 needs no powers. */
static double fuzzify_squares(const veche_panel *panel, int64_t k, double offset, bool raised,
                              double *table) {
    vec objective = {0};
    for (int64_t row = 0; row < panel->n_rows; row += LANES) {
        double *rows = table + row;
        vec total = {0};
        for (int64_t c = 0; c < k; c++) {
            const vec closeness = 1 / (vec_load(rows + c * ROWS) + offset);
            vec_store(rows + c * ROWS, closeness);
            total += closeness;
        }
        const vec weights = vec_load(panel->weights + row), inverse = 1 / total;
        for (int64_t c = 0; c < k; c++) {
            const vec membership = vec_load(rows + c * ROWS) * inverse;
            vec_store(rows + c * ROWS, (raised ? weights * membership : weights) * membership);
        }
        objective += weights * inverse;
    }
    return vec_sum(objective);
}

/* With t = least / distance, a membership is proportional to q = t^(1 / (m - 1)). Since t <= 1
 * nothing overflows, and since q^m = q t one power serves for both.
 *
 * Here and in `posteriors`, each stage covers many rows before the next starts, so that the long
 * chains of dependent operations in exp and log overlap. */
static double fuzzify_powers(const veche_panel *panel, int64_t k, double m, double offset,
                             bool raised, double *table) {
    const int64_t n_vectors = panel->n_rows / LANES;
    vec least[ROWS / LANES], totals[ROWS / LANES], bits[ROWS / LANES], objective = {0};
    find_least(table, n_vectors, k, NULL, least);
    memset(totals, 0, sizeof totals);
    const double power = LOG2_E / (m - 1);
    for (int64_t c = 0; c < k; c++) {
        double *own = table + c * ROWS;
        for (int64_t v = 0; v < n_vectors; v++)
            vec_store(own + v * LANES, (least[v] + offset) / (vec_load(own + v * LANES) + offset));
        for (int64_t v = 0; v < n_vectors; v++)
            bits[v] = power * vec_log(vec_load(own + v * LANES));
        for (int64_t v = 0; v < n_vectors; v++) {
            const vec share = vec_keep(bits[v] > LEAST_MEMBERSHIP_BITS, vec_exp2(bits[v]));
            vec_store(own + v * LANES, raised ? share * vec_load(own + v * LANES) : share);
            totals[v] += share;
        }
    }
    for (int64_t v = 0; v < n_vectors; v++)
        bits[v] = -m * vec_log(totals[v]);
    for (int64_t v = 0; v < n_vectors; v++) {
        const vec weights = vec_load(panel->weights + v * LANES),
                  factor = weights * vec_exp(bits[v]);
        objective += factor * totals[v] * (least[v] + offset);
        totals[v] = raised ? factor : weights / totals[v];
    }
    scale_rows(table, n_vectors, k, totals);
    return vec_sum(objective);
}

static double fuzzify(const veche_panel *panel, int64_t k, double m, double offset, bool raised,
                      double *table) {
    offset += LEAST_DISTANCE;
    return m == 2 ? fuzzify_squares(panel, k, offset, raised, table)
                  : fuzzify_powers(panel, k, m, offset, raised, table);
}

static double posteriors(const veche_panel *panel, int64_t k, const double *biases, double *table,
                         double *log_densities) {
    const int64_t n_vectors = panel->n_rows / LANES;
    vec least[ROWS / LANES], totals[ROWS / LANES], objective = {0};
    find_least(table, n_vectors, k, biases, least);
    memset(totals, 0, sizeof totals);
    for (int64_t c = 0; c < k; c++) {
        const double bias = biases[c];
        for (int64_t v = 0; v < n_vectors; v++) {
            double *at = table + c * ROWS + v * LANES;
            const vec bits = LOG2_E / 2 * (least[v] - (vec_load(at) + bias));
            const vec share = vec_keep(bits > LEAST_POSTERIOR_BITS, vec_exp2(bits));
            vec_store(at, share);
            totals[v] += share;
        }
    }
    for (int64_t v = 0; v < n_vectors; v++) {
        const vec weights = vec_load(panel->weights + v * LANES);
        const vec log_density = vec_log(totals[v]) - 0.5 * least[v];
        vec_store(log_densities + v * LANES, log_density);
        objective -= weights * log_density;
        totals[v] = weights / totals[v];
    }
    scale_rows(table, n_vectors, k, totals);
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

const veche_panel_kernels VECHE_KERNEL_TABLE(panel) = {distances, label, fuzzify, posteriors,
                                                       entropy};
