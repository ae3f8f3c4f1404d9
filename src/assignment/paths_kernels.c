/* The passes over one row of costs, which are nearly all the work.  */
#include "assignment/paths.h"
#include "core/vector.h"

enum { ALL_LANES = (1 << LANES) - 1 };

INLINE vec load_costs(const veche_matching *m, int64_t row, int64_t col) {
    return m->factor * vec_load_up_to(m->cost + row * m->cols + col, m->cols - col, 0);
}

INLINE vec net_costs(const veche_matching *m, int64_t row, int64_t col) {
    return load_costs(m, row, col) - vec_load(m->price + col);
}

static double survey(const veche_matching *matching, int64_t begin, int64_t end) {
    const veche_matching m = *matching;
    const vec infinite = vec_splat(INFINITY);
    vec largest = {0};
    unsigned valid = ~0U;
    for (int64_t j = begin; j < end; j += LANES) {
        vec_store(m.price + j, vec_select(ivec_iota() + j < m.cols, infinite, -infinite));
        ivec_store(m.reached_from + j, ivec_splat(0));
    }
    for (int64_t i = 0; i < m.rows; i++)
        for (int64_t j = begin; j < end; j += LANES) {
            const vec cost = load_costs(&m, i, j), least = vec_load(m.price + j);
            valid &= vec_at_most(vec_splat(-REAL_MAX), cost);
            largest =
                vec_max_abs(largest, (vec)ivec_if_less(cost, infinite, (ivec)cost, ivec_splat(0)));
            vec_store(m.price + j, vec_min(cost, least));
            ivec_store(m.reached_from + j,
                       ivec_if_less(cost, least, ivec_splat(i), ivec_load(m.reached_from + j)));
        }
    return valid == ALL_LANES ? vec_greatest(largest) : INFINITY;
}

/* The least distance that each lane has met. */
typedef struct {
    vec any, free;
    ivec col; /* of `any` */
} nearest_columns;

/* Writes a whole vector, because the next load of it would stall on a store to one lane. */
INLINE void set_lane(double *values, int64_t col, double value) {
    double *start = values + (col & -LANES);
    const ivec here = ivec_iota() == (col & (LANES - 1));
    vec_store(start, vec_select(here, vec_splat(value), vec_load(start)));
}

INLINE vec free_only(const veche_matching *m, int64_t col, vec distance) {
    return vec_select(ivec_load(m->row_of_col + col) < 0, distance, vec_splat(INFINITY));
}

/* Shortens the columns' distances by the paths through a row. */
INLINE nearest_columns scan(const veche_matching *m, int64_t row, double offset, bool is_first) {
    nearest_columns nearest = {vec_splat(INFINITY), vec_splat(INFINITY), ivec_splat(0)};
    ivec cols = ivec_iota();
    for (int64_t j = 0; j < m->cols; j += LANES, cols += LANES) {
        vec distance = net_costs(m, row, j);
        ivec from = ivec_splat(row);
        if (!is_first) {
            const vec known = vec_load(m->distance + j);
            distance += offset;
            from = ivec_if_less(distance, known, from, ivec_load(m->reached_from + j));
            distance = vec_min(distance, known);
        }
        vec_store(m->distance + j, distance);
        ivec_store(m->reached_from + j, from);
        nearest.col = ivec_if_less(distance, nearest.any, cols, nearest.col);
        nearest.any = vec_min(nearest.any, distance);
        nearest.free = vec_min(nearest.free, free_only(m, j, distance));
    }
    return nearest;
}

INLINE int64_t first_free_within(const veche_matching *m, double level) {
    for (int64_t j = 0;; j += LANES) {
        const unsigned found =
            vec_at_most(free_only(m, j, vec_load(m->distance + j)), vec_splat(level));
        if (found)
            return j + __builtin_ctz(found);
    }
}

/* Dijkstra's method. Among equally near columns a free one wins, which keeps tied problems short.
 * A settled column is hidden behind an infinite price until the search ends. */
static veche_path augment(const veche_matching *matching, int64_t start) {
    const veche_matching m = *matching;
    nearest_columns nearest = scan(&m, start, 0, true);
    const double first_level = vec_least(nearest.any);
    double level = first_level;
    int64_t n_settled = 0;
    while (!vec_at_most(nearest.free, vec_splat(level))) {
        const int64_t col = nearest.col[__builtin_ctz(vec_at_most(nearest.any, vec_splat(level)))];
        const int64_t row = m.row_of_col[col];
        const double held = m.factor * m.cost[row * m.cols + col] - m.price[col];
        m.settled[n_settled++] = (veche_settled){col, m.price[col], level};
        set_lane(m.price, col, -INFINITY);
        set_lane(m.distance, col, INFINITY);
        nearest = scan(&m, row, level - held, false);
        level = vec_least(nearest.any);
    }
    if (level == INFINITY)
        return (veche_path){level, n_settled + 1};
    veche_take_path(&m, n_settled, first_free_within(&m, level), level);
    return (veche_path){level - first_level, n_settled + 1};
}

enum { SLOTS = 16, RANK = 10 };

/* A net cost that about 15 columns are below: deal the columns into slots, and take a middling one
 * of the slots' minima. */
INLINE double cheap_enough(const veche_matching *m, int64_t row) {
    vec least[SLOTS / LANES];
    for (int v = 0; v < SLOTS / LANES; v++)
        least[v] = vec_splat(INFINITY);
    for (int64_t j = 0; j + SLOTS <= m->cols; j += SLOTS)
        for (int64_t v = 0; v < SLOTS / LANES; v++)
            least[v] = vec_min(least[v], net_costs(m, row, j + v * LANES));
    double threshold = INFINITY;
    for (int slot = 0; slot < SLOTS; slot++) {
        const double value = least[slot / LANES][slot % LANES];
        int rank = 0;
        for (int v = 0; v < SLOTS / LANES; v++)
            rank += __builtin_popcount(vec_at_most(least[v], vec_splat(value)));
        threshold = rank >= RANK && value < threshold ? value : threshold;
    }
    return threshold;
}

/* Lists the columns j + lane whose bits are set. One that does not fit lowers the floor. */
INLINE void enlist(const veche_matching *m, int64_t row, int64_t j, unsigned lanes,
                   veche_shortlist *list) {
    for (; lanes; lanes &= lanes - 1) {
        const int64_t col = j + __builtin_ctz(lanes);
        const double cost = m->factor * m->cost[row * m->cols + col];
        if (list->count < VECHE_SHORTLIST_LENGTH) {
            list->cols[list->count] = col;
            list->costs[list->count++] = cost;
        } else if (cost - m->price[col] < list->floor) {
            list->floor = cost - m->price[col];
        }
    }
}

static void shortlist(const veche_matching *matching, int64_t row, veche_shortlist *list) {
    const veche_matching m = *matching;
    const double threshold = cheap_enough(&m, row);
    const vec limit = vec_splat(threshold);
    list->floor = threshold;
    list->count = 0;
    for (int64_t j = 0; j < m.cols; j += LANES)
        enlist(&m, row, j, vec_at_most(limit, net_costs(&m, row, j)) ^ ALL_LANES, list);
    if (list->count >= RANK - 1 || threshold == INFINITY)
        return;
    /* Ties fill the list. Each row looks for them from its own place, so that rows differ. */
    for (int64_t seen = 0, j = row & -LANES; seen < m.cols && list->count < SLOTS; seen += LANES) {
        const vec net = net_costs(&m, row, j);
        enlist(&m, row, j, vec_at_most(net, limit) & vec_at_most(limit, net), list);
        j = j + LANES < m.cols ? j + LANES : 0;
    }
}

static int64_t find_shortcuts(const veche_matching *matching, int64_t row, double offset,
                              double limit, int64_t *cols) {
    const veche_matching m = *matching;
    int64_t count = 0;
    for (int64_t j = 0; j < m.cols; j += LANES) {
        const vec known = vec_min(vec_load(m.distance + j), vec_splat(limit));
        unsigned lanes = vec_at_most(known, net_costs(&m, row, j) + offset) ^ ALL_LANES;
        for (; lanes; lanes &= lanes - 1)
            cols[count++] = j + __builtin_ctz(lanes);
    }
    return count;
}

const veche_paths_kernels VECHE_KERNEL_TABLE(paths) = {survey, augment, shortlist, find_shortcuts};
