/* The passes over one row of costs, which are nearly all the work.  */
#include "assignment/paths.h"
#include "core/vector.h"

enum { ALL_LANES = (1 << LANES) - 1 };

typedef uint64_t words __attribute__((vector_size(VECTOR_BYTES)));

/* Only AVX-512 converts vectors of 64-bit integers, so they are added to the bits of a float. One
 * beyond 2^51 in magnitude comes out as NaN, or as some other value that is far too large. */
INLINE vec as_costs(const veche_matching *m, vec stored) {
    const vec rounder = vec_splat(0x1.8p52);
    return m->factor * (m->is_integer ? (vec)((words)stored + (words)rounder) - rounder : stored);
}

INLINE vec load_costs(const veche_matching *m, int64_t row, int64_t col) {
    const double *costs = (const double *)m->cost + row * m->cols;
    return as_costs(m, vec_load_up_to(costs + col, m->cols - col, 0));
}

INLINE vec net_costs(const veche_matching *m, int64_t row, int64_t col) {
    return load_costs(m, row, col) - vec_load(m->price + col);
}

typedef struct {
    vec largest;
    unsigned valid;
} extent;

INLINE void survey_rows(const veche_matching *m, int64_t top, int n_rows, int64_t begin,
                        int64_t end, extent *seen) {
    for (int64_t j = begin; j < end; j += LANES) {
        vec least = vec_load(m->price + j);
        ivec where = ivec_load(m->reached_from + j);
        UNROLL
        for (int r = 0; r < n_rows; r++) {
            const vec cost = load_costs(m, top + r, j);
            const vec finite =
                (vec)ivec_if_less(cost, vec_splat(INFINITY), (ivec)cost, ivec_splat(0));
            seen->valid &= m->is_integer ? vec_at_most(vec_abs(cost), vec_splat(0x1p32))
                                         : vec_at_most(vec_splat(-REAL_MAX), cost);
            seen->largest = vec_max_abs(seen->largest, finite);
            where = ivec_if_less(cost, least, ivec_splat(top + r), where);
            least = vec_min(cost, least);
        }
        vec_store(m->price + j, least);
        ivec_store(m->reached_from + j, where);
    }
}

static double survey(const veche_matching *matching, int64_t begin, int64_t end) {
    const veche_matching m = *matching;
    extent seen = {.valid = ALL_LANES};
    for (int64_t j = begin; j < end; j += LANES) {
        vec_store(m.price + j,
                  vec_select(ivec_iota() + j < m.cols, vec_splat(INFINITY), vec_splat(-INFINITY)));
        ivec_store(m.reached_from + j, ivec_splat(0));
    }
    int64_t row = 0;
    for (; row + 4 <= m.rows; row += 4)
        survey_rows(&m, row, 4, begin, end, &seen);
    for (; row < m.rows; row++)
        survey_rows(&m, row, 1, begin, end, &seen);
    return seen.valid == ALL_LANES ? vec_greatest(seen.largest) : INFINITY;
}

/* The least distance that each lane has met, and its column. */
typedef struct {
    vec distance;
    ivec col;
} lane_least;

/* Writes a whole vector, because the next load of it would stall on a store to one lane. */
INLINE void set_lane(double *values, int64_t col, double value) {
    double *start = values + (col & -LANES);
    const ivec here = ivec_iota() == (col & (LANES - 1));
    vec_store(start, vec_select(here, vec_splat(value), vec_load(start)));
}

INLINE void shorten(const veche_matching *m, vec distance, int64_t row, int64_t j, ivec cols,
                    bool is_first, lane_least *nearest) {
    ivec from = ivec_splat(row);
    if (!is_first) {
        const vec known = vec_load(m->distance + j);
        from = ivec_if_less(distance, known, from, ivec_load(m->reached_from + j));
        distance = vec_min(distance, known);
    }
    vec_store(m->distance + j, distance);
    ivec_store(m->reached_from + j, from);
    nearest->col = ivec_if_less(distance, nearest->distance, cols, nearest->col);
    nearest->distance = vec_min(nearest->distance, distance);
}

/* Shortens the columns' distances by the paths through a row. Returns a nearest column. */
INLINE int64_t scan(const veche_matching *m, int64_t row, double offset, bool is_first,
                    double *level) {
    const double *costs = (const double *)m->cost + row * m->cols;
    lane_least nearest = {vec_splat(INFINITY), ivec_splat(0)};
    ivec cols = ivec_iota();
    int64_t j = 0;
    for (; j + LANES <= m->cols; j += LANES, cols += LANES) {
        const vec net = as_costs(m, vec_load(costs + j)) - vec_load(m->price + j);
        shorten(m, net + offset, row, j, cols, is_first, &nearest);
    }
    if (j < m->cols)
        shorten(m, net_costs(m, row, j) + offset, row, j, cols, is_first, &nearest);
    *level = vec_least(nearest.distance);
    return nearest.col[__builtin_ctz(vec_at_most(nearest.distance, vec_splat(*level)))];
}

INLINE unsigned free_within(const veche_matching *m, int64_t j, vec distance, double level) {
    return vec_at_most(distance, vec_splat(level)) & mask_bits(ivec_load(m->row_of_col + j) < 0);
}

/* The first free column at this distance, or else `col`. */
INLINE int64_t prefer_free(const veche_matching *m, int64_t col, double level) {
    for (int64_t j = 0; j < m->cols; j += LANES) {
        const unsigned found = free_within(m, j, vec_load(m->distance + j), level);
        if (found)
            return j + __builtin_ctz(found);
    }
    return col;
}

/* Dijkstra's method. A settled column is hidden behind an infinite price until the search ends. */
static veche_path augment(const veche_matching *matching, int64_t start) {
    const veche_matching m = *matching;
    double level;
    int64_t col = scan(&m, start, 0, true, &level), n_settled = 0;
    const double first_level = level;
    col = prefer_free(&m, col, level);
    while (level < INFINITY && m.row_of_col[col] >= 0) {
        const int64_t row = m.row_of_col[col];
        const double held = veche_cost(&m, row, col) - m.price[col], before = level;
        m.settled[n_settled++] = (veche_settled){col, m.price[col], level};
        set_lane(m.price, col, -INFINITY);
        set_lane(m.distance, col, INFINITY);
        col = scan(&m, row, level - held, false, &level);
        if (level == before) /* on a plateau of ties, one free column ends the search */
            col = prefer_free(&m, col, level);
    }
    if (level == INFINITY)
        return (veche_path){level, n_settled + 1};
    veche_take_path(&m, n_settled, col, level);
    return (veche_path){level - first_level, n_settled + 1};
}

/* Right after the survey no net cost is below 0, so a row may take any free column that costs 0.
 * A few misses in a row show that there are not many ties. */
static void take_ties(const veche_matching *matching) {
    const veche_matching m = *matching;
    int64_t first_free = 0;
    for (int64_t row = 0, misses = 0; row < m.rows && misses < 3; row++) {
        if (m.col_of_row[row] >= 0)
            continue;
        while (m.row_of_col[first_free] >= 0)
            first_free++;
        misses++;
        for (int64_t j = first_free & -LANES; j < m.cols && misses > 0; j += LANES) {
            const unsigned found = free_within(&m, j, net_costs(&m, row, j), 0);
            if (found) {
                m.col_of_row[row] = j + __builtin_ctz(found);
                m.row_of_col[m.col_of_row[row]] = row;
                misses = 0;
            }
        }
    }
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
        const double cost = veche_cost(m, row, col);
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

const veche_paths_kernels VECHE_KERNEL_TABLE(paths) = {survey, take_ties, augment, shortlist,
                                                       find_shortcuts};
