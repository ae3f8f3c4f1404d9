/* Shortest augmenting paths by Dijkstra's method, with one branch-free pass per row scanned. */
#include "assignment/paths.h"
#include "core/vector.h"

INLINE vec load_costs(const veche_matching *m, const double *row, int64_t col) {
    return m->factor * (col + LANES <= m->cols ? vec_load(row + col)
                                               : vec_load_first(row + col, m->cols - col, 0));
}

static double survey(const veche_matching *matching) {
    const veche_matching m = *matching;
    vec largest = {0};
    ivec valid = ivec_splat(-1);
    for (int64_t j = 0; j < m.cols; j += LANES) {
        vec_store(m.price + j, vec_splat(INFINITY));
        ivec_store(m.reached_from + j, ivec_splat(0));
    }
    for (int64_t i = 0; i < m.rows; i++)
        for (int64_t j = 0; j < m.cols; j += LANES) {
            const vec cost = load_costs(&m, m.cost + i * m.cols, j), least = vec_load(m.price + j);
            valid &= cost > -INFINITY;
            largest = vec_max_abs(largest, vec_keep(cost < INFINITY, cost));
            vec_store(m.price + j, vec_min(cost, least));
            ivec_store(m.reached_from + j,
                       ivec_select(cost < least, ivec_splat(i), ivec_load(m.reached_from + j)));
        }
    return mask_bits(~valid) ? NAN : vec_greatest(largest);
}

static int64_t augment(const veche_matching *matching, int64_t start) {
    const veche_matching m = *matching;
    for (int64_t j = 0; j < m.cols; j += LANES)
        vec_store(m.distance + j,
                  vec_select(ivec_iota() + j < m.cols, vec_splat(INFINITY), vec_splat(NAN)));
    int64_t n_settled = 0, row = start, col = -1;
    double offset = 0, level;
    for (;;) {
        for (int64_t j = 0; j < m.cols; j += LANES) {
            const vec through =
                load_costs(&m, m.cost + row * m.cols, j) - vec_load(m.price + j) + offset;
            const vec known = vec_load(m.distance + j);
            vec_store(m.distance + j, vec_select(through < known, through, known));
            ivec_store(m.reached_from + j, ivec_select(through < known, ivec_splat(row),
                                                       ivec_load(m.reached_from + j)));
        }
        level = INFINITY;
        for (int64_t j = 0; j < m.cols; j++)
            if (m.distance[j] < level || (m.distance[j] == level && col >= 0 &&
                                          m.row_of_col[j] < 0 && m.row_of_col[col] >= 0))
                level = m.distance[col = j];
        if (level == INFINITY)
            return 0;
        if ((row = m.row_of_col[col]) < 0)
            break;
        m.distance[col] = NAN;
        m.settled[n_settled] = col;
        m.settled_distance[n_settled++] = level;
        offset = level - (m.factor * m.cost[row * m.cols + col] - m.price[col]);
    }
    for (int64_t s = 0; s < n_settled; s++)
        m.price[m.settled[s]] -= level - m.settled_distance[s];
    while (col >= 0) {
        row = m.row_of_col[col] = m.reached_from[col];
        const int64_t given_up = m.col_of_row[row];
        m.col_of_row[row] = col;
        col = given_up;
    }
    return n_settled + 1;
}

const veche_paths_kernels VECHE_KERNEL_TABLE(paths) = {survey, augment};
