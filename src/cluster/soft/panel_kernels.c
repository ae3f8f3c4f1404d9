#include "cluster/soft/panel.h"
#include "core/vector_math.h"

/* A tile of sums stays in registers: TILE clusters or columns, by WIDE vectors of rows or by TILE
 * more columns. */
enum {
    ROWS = VECHE_PANEL_ROWS,
    TILE = VECTOR_REGISTERS == 32 ? 4 : 3,
    WIDE = VECTOR_REGISTERS == 32 ? 4 : 2,
    RUN = WIDE * LANES,
    SQUEEZED_COLUMNS = 12,
    PAIR = VECTOR_REGISTERS == 32 ? 2 : 1 /* clusters that share a pass over TILE columns */
};

/* A row on a center is this far from it, so that it shares its membership among such centers. */
static const double LEAST_DISTANCE = 1e-290;

/* A new row may be so far from every center that its distances overflow. */
static const double GREATEST_DISTANCE = 1e300;

/* Shares below 2^this of a row's greatest count as zero. A posterior is then lost in rounding; a
 * membership is kept far longer, since a center that is near to no row must still move. */
static const double LEAST_POSTERIOR_BITS = -58, LEAST_MEMBERSHIP_BITS = -1000;

static const double LOG2_E = 1.4426950408889634;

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

/* Moments. */

/* Where add_moments reads and writes. */
typedef struct {
    const veche_panel *panel;
    const veche_geometry *geometry;
    const double *table;
    double *moments;
} moment_job;

INLINE void axis_moment_tile(moment_job job, int64_t cluster, int n_clusters, int64_t first,
                             int count, veche_moment_order order, bool gaps) {
    const int64_t d = job.panel->d;
    const double *centers = job.geometry->centers + cluster * d + first;
    /* The next panel is fetched meanwhile, one of these columns per pass. */
    const double *ahead = job.panel->strips + ROWS * d + (first + cluster / PAIR % count) * LANES;
    vec present[PAIR][TILE] = {0}, sums[PAIR][TILE] = {0}, squares[PAIR][TILE] = {0};
    for (int64_t row = 0; row < job.panel->n_rows; row += LANES) {
        __builtin_prefetch(ahead + row * d, 0, 2);
        UNROLL
        for (int c = 0; c < n_clusters; c++) {
            const vec mass = vec_load(job.table + (cluster + c) * ROWS + row);
            UNROLL
            for (int j = 0; j < count; j++) {
                vec offset = column_at(job.panel, row, first + j) - centers[c * d + j];
                if (gaps) {
                    present[c][j] += vec_keep(is_known(offset), mass);
                    offset = vec_keep(is_known(offset), offset);
                }
                const vec moment = mass * offset;
                sums[c][j] += moment;
                squares[c][j] += moment * offset;
            }
        }
    }
    UNROLL
    for (int c = 0; c < n_clusters; c++) {
        const veche_moments to = veche_moments_of(job.moments, order, d, cluster + c);
        UNROLL
        for (int j = 0; j < count; j++) {
            to.sums[first + j] += vec_sum(sums[c][j]);
            if (gaps)
                to.present[first + j] += vec_sum(present[c][j]);
            if (order == VECHE_VARIANCES)
                to.squares[first + j] += vec_sum(squares[c][j]);
        }
    }
}

/* A few columns stay in the nearest cache while every cluster visits them. */
INLINE void axis_moment_columns(moment_job job, int64_t first, int count, veche_moment_order order,
                                bool gaps) {
    int64_t c = 0;
    for (; !gaps && c + PAIR <= job.geometry->k; c += PAIR)
        axis_moment_tile(job, c, PAIR, first, count, order, gaps);
    for (; c < job.geometry->k; c++)
        axis_moment_tile(job, c, 1, first, count, order, gaps);
}

INLINE void axis_moments(moment_job job, veche_moment_order order, bool gaps) {
    int64_t j = 0;
    for (; j + TILE <= job.panel->d; j += TILE)
        axis_moment_columns(job, j, TILE, order, gaps);
    for (; j + 2 <= job.panel->d; j += 2)
        axis_moment_columns(job, j, 2, order, gaps);
    if (j < job.panel->d)
        axis_moment_columns(job, j, 1, order, gaps);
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

/* Writes each row as sqrt(mass) (row - center), or given the bits of the rows that have mass, only
 * those. Returns how many it wrote, padded with zeros. */
INLINE int64_t weigh_offsets(const veche_panel *panel, const double *masses, const double *center,
                             const unsigned *bits, double *columns, double *sums) {
    vec roots[ROWS / LANES];
    int64_t count = 0;
    for (int64_t row = 0; row < panel->n_rows; row += LANES)
        roots[row / LANES] = vec_sqrt(vec_load(masses + row));
    for (int64_t j = 0; j < panel->d; j++) {
        const veche_panel own = *panel; /* which no store below can change */
        const double middle = center[j];
        vec sum = {0};
        count = 0;
        for (int64_t row = 0, v = 0; row < own.n_rows; row += LANES, v++) {
            const vec offset = roots[v] * (column_at(&own, row, j) - middle);
            sum += roots[v] * offset;
            vec_store(columns + j * ROWS + count, bits ? vec_compress(offset, bits[v]) : offset);
            count += bits ? __builtin_popcount(bits[v]) : LANES;
        }
        if (bits)
            vec_store(columns + j * ROWS + count, vec_splat(0));
        sums[j] += vec_sum(sum);
    }
    return count;
}

/* The scatter is a plain product of the weighted columns. Where the components lie apart, most rows
 * have no mass, and in many columns it pays to squeeze them out first. */
static void full_moments(const veche_panel *panel, const double *masses, const double *center,
                         double *columns, veche_moments to) {
    const int64_t d = panel->d;
    unsigned bits[ROWS / LANES];
    int64_t count = 0;
    for (int64_t row = 0; d >= SQUEEZED_COLUMNS && row < panel->n_rows; row += LANES) {
        bits[row / LANES] = mask_bits(vec_load(masses + row) > 0);
        count += __builtin_popcount(bits[row / LANES]);
    }
    count = d >= SQUEEZED_COLUMNS && 2 * count < panel->n_rows
                ? weigh_offsets(panel, masses, center, bits, columns, to.sums)
                : weigh_offsets(panel, masses, center, NULL, columns, to.sums);
    for (int64_t top = 0; top < d; top += TILE) {
        for (int64_t left = 0; left < top; left += TILE)
            product_tile(columns, count, d, top, left, false, to.squares);
        product_tile(columns, count, d, top, top, true, to.squares);
    }
}

static void add_moments(const veche_panel *panel, const veche_geometry *geometry,
                        veche_moment_order order, const double *table, double *scratch,
                        double *moments) {
    const int64_t d = panel->d;
    if (order == VECHE_COVARIANCES) /* the last tile reaches past the columns */
        memset(scratch + d * ROWS, 0,
               sizeof *scratch * (size_t)(veche_round_up(d, TILE) - d) * ROWS);
    for (int64_t c = 0; c < geometry->k; c++) {
        const veche_moments to = veche_moments_of(moments, order, d, c);
        vec lanes = {0};
        for (int64_t row = 0; row < panel->n_rows; row += LANES)
            lanes += vec_load(table + c * ROWS + row);
        const double mass = vec_sum(lanes);
        *to.mass += mass;
        for (int64_t j = 0; j < d && !panel->has_gaps; j++)
            to.present[j] += mass;
        if (order == VECHE_COVARIANCES && mass > 0)
            full_moments(panel, table + c * ROWS, geometry->centers + c * d, scratch, to);
    }
    const moment_job job = {panel, geometry, table, moments};
    if (order != VECHE_COVARIANCES && panel->has_gaps)
        axis_moments(job, order, true);
    else if (order == VECHE_VARIANCES)
        axis_moments(job, VECHE_VARIANCES, false);
    else if (order == VECHE_MEANS)
        axis_moments(job, VECHE_MEANS, false);
}

const veche_panel_kernels VECHE_KERNEL_TABLE(panel) = {distances,  label,   fuzzify,
                                                       posteriors, entropy, add_moments};
