/* Adds up each cluster's moments over a panel, from the table of masses. */
#include "cluster/soft/panel_lanes.h"

enum {
    SQUEEZED_COLUMNS = 12,
    PAIR = VECTOR_REGISTERS == 32 ? 2 : 1 /* clusters that share a pass over TILE columns */
};

/* Where add_moments reads and writes. */
typedef struct {
    const veche_panel *panel;
    const veche_geometry *geometry;
    const double *table;
    double *moments;
} moment_job;

/* The sum of each of a tile's vectors. Folding pairs of them together takes half the shuffles. */
INLINE void sum_tile(int n_lines, vec tile[][TILE], double sums[][TILE]) {
    UNROLL
    for (int first = 0; first < n_lines * TILE; first += LANES) {
        vec parts[LANES];
        UNROLL
        for (int i = 0, at = first; i < LANES; i++, at++)
            parts[i] = at < n_lines * TILE ? tile[at / TILE][at % TILE] : vec_splat(0);
        UNROLL
        for (int round = 1; round <= __builtin_ctz(LANES); round++) {
            UNROLL
            for (int i = 0, half = LANES >> round; i < half; i++)
                parts[i] = vec_interleave(parts[i], parts[i + half], 0) +
                           vec_interleave(parts[i], parts[i + half], LANES / 2);
        }
        vec_store_up_to((double *)sums + first, parts[0], n_lines * TILE - first);
    }
}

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
    double all_present[PAIR][TILE], all_sums[PAIR][TILE], all_squares[PAIR][TILE];
    sum_tile(n_clusters, present, all_present);
    sum_tile(n_clusters, sums, all_sums);
    sum_tile(n_clusters, squares, all_squares);
    UNROLL
    for (int c = 0; c < n_clusters; c++) {
        const veche_moments to = veche_moments_of(job.moments, order, d, cluster + c);
        UNROLL
        for (int j = 0; j < count; j++) {
            to.sums[first + j] += all_sums[c][j];
            if (gaps)
                to.present[first + j] += all_present[c][j];
            if (order == VECHE_VARIANCES)
                to.squares[first + j] += all_squares[c][j];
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
    double totals[TILE][TILE];
    sum_tile(TILE, sums, totals);
    UNROLL
    for (int i = 0; i < TILE; i++) {
        UNROLL
        for (int j = 0; j < TILE; j++)
            if ((!diagonal || j <= i) && top + i < d)
                products[(top + i) * d + left + j] += totals[i][j];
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

const veche_moment_kernels VECHE_KERNEL_TABLE(moment) = {add_moments};
