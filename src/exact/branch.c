/* The best partition by branch and bound: exponential time at worst, O(n^2) memory at most.
 *
 * The two sums are solved in stages (Brusco, 2006): the last k + 1 rows, then the last k + 2, and
 * so on. Joining two sets never costs less than keeping them apart, so the optimum of an earlier
 * stage bounds what the rows not yet placed must add. The diameter gains nothing from such bounds.
 * It is a graph coloring, searched by placing next the row with the fewest clusters left (Brelaz,
 * 1979).
 */
#include <math.h>
#include <string.h>

#include "core/memory.h"
#include "exact/problem.h"

enum { NODE_WORK = 16, POLL_WORK = 1 << 20, MOST_POLISHES = 100 };

static const double SHARE_FOR_BOUND = 0.125; /* of the budget; only spent if the proof fails */

typedef struct {
    veche_call *call;
    veche_exact_problem p;
    int64_t first, end; /* the rows in play */
    double work, limit, budget, next_poll;

    /* Per cluster. Under the sum of squares a state is the mean, less the anchor row so that far
     * offsets cost no digits. Otherwise it is each row's summed or greatest distance to members. */
    double *masses, *states;
    int64_t *anchors, width, n_open;

    /* Per depth, from first to end. */
    int64_t *order;  /* the row placed there */
    double *costs;   /* of the rows placed before it */
    double *prices;  /* k each; infinite once tried */
    double *saved;   /* the state of its cluster before it joined */
    double *optimum; /* of the rows from there on, taken alone */

    int64_t *labels, *best_labels;
    double best;
} search;

static double greater(double a, double b) {
    return a > b ? a : b;
}

static double combine(const search *s, double cost, double price) {
    return s->p.objective == VECHE_EXACT_DIAMETER ? greater(cost, price) : cost + price;
}

static int64_t cheapest(const double *prices, int64_t k) {
    int64_t best = 0;
    for (int64_t c = 1; c < k; c++)
        best = prices[c] < prices[best] ? c : best;
    return best;
}

/* What the objective would gain, or for the diameter reach, if the row joined cluster c. */
static inline double price(const search *s, int64_t row, int64_t c) {
    const double *state = s->states + c * s->width, weight = s->p.weights[row];
    if (s->p.objective != VECHE_EXACT_SQUARES)
        return s->p.objective == VECHE_EXACT_PAIRS ? weight * state[row] : state[row];
    const double *x = s->p.rows + row * s->p.d, *anchor = s->p.rows + s->anchors[c] * s->p.d;
    double squares = 0;
#pragma omp simd reduction(+ : squares)
    for (int64_t j = 0; j < s->p.d; j++)
        squares += (x[j] - anchor[j] - state[j]) * (x[j] - anchor[j] - state[j]);
    return squares * (weight * s->masses[c] / (weight + s->masses[c]));
}

/* Under either sum, a negative weight takes the row out again. */
static inline void join(search *s, int64_t row, int64_t c, double weight) {
    double *state = s->states + c * s->width;
    if (s->masses[c] == 0) {
        s->anchors[c] = row;
        s->n_open++;
    }
    s->masses[c] += weight;
    if (s->p.objective == VECHE_EXACT_SQUARES) {
        const double *x = s->p.rows + row * s->p.d, *anchor = s->p.rows + s->anchors[c] * s->p.d;
        const double share = weight / s->masses[c];
        for (int64_t j = 0; j < s->p.d; j++)
            state[j] += (x[j] - anchor[j] - state[j]) * share;
        s->work += (double)s->p.d;
        return;
    }
    const double *distances = s->p.distances + row * s->p.n;
    const bool sum = s->p.objective == VECHE_EXACT_PAIRS;
    for (int64_t i = s->first; i < s->end; i++)
        state[i] = sum ? state[i] + weight * distances[i] : greater(state[i], distances[i]);
    s->work += (double)(s->end - s->first);
}

static void empty_clusters(search *s) {
    memset(s->masses, 0, (size_t)s->p.k * sizeof *s->masses);
    memset(s->states, 0, (size_t)(s->p.k * s->width) * sizeof *s->states);
    s->n_open = 0;
}

/* Copies the part of a state that the rows in play use. */
static void copy_state(const search *s, double *to, const double *from) {
    const bool mean = s->p.objective == VECHE_EXACT_SQUARES;
    const int64_t begin = mean ? 0 : s->first, end = mean ? s->p.d : s->end;
    memcpy(to + begin, from + begin, (size_t)(end - begin) * sizeof *to);
}

static void place(search *s, int64_t depth, int64_t c) {
    const int64_t row = s->order[depth];
    copy_state(s, s->saved + depth * s->width, s->states + c * s->width);
    join(s, row, c, s->p.weights[row]);
    s->labels[row] = c;
}

static void unplace(search *s, int64_t depth) {
    const int64_t row = s->order[depth], c = s->labels[row];
    copy_state(s, s->states + c * s->width, s->saved + depth * s->width);
    s->masses[c] -= s->p.weights[row];
    s->n_open -= s->masses[c] == 0;
}

/* The least that the pairs of a placed and an unplaced row can add. */
static double least_cross_pairs(const search *s, int64_t depth) {
    double total = 0;
    for (int64_t row = depth; row < s->end; row++) {
        double least = s->states[row];
        for (int64_t c = 1; c < s->p.k; c++)
            least = s->states[c * s->width + row] < least ? s->states[c * s->width + row] : least;
        total += s->p.weights[row] * least;
    }
    return total;
}

/* Moves to this depth the row that fits the fewest open clusters, and of those the farthest. */
static void choose_row(search *s, int64_t depth) {
    int64_t fewest = INT64_MAX, chosen = depth;
    double farthest = 0;
    for (int64_t at = depth; at < s->end && fewest > 0; at++) {
        int64_t fits = s->p.k - s->n_open;
        double nearest = INFINITY;
        for (int64_t c = 0; c < s->n_open; c++) {
            const double reach = s->states[c * s->width + s->order[at]];
            fits += reach < s->best;
            nearest = reach < nearest ? reach : nearest;
        }
        if (fits < fewest || (fits == fewest && nearest > farthest)) {
            fewest = fits;
            farthest = nearest;
            chosen = at;
        }
    }
    const int64_t row = s->order[chosen];
    s->order[chosen] = s->order[depth];
    s->order[depth] = row;
}

/* Prices the choices at a depth. Empty clusters are alike, so only the first is one; it is the only
 * one once each row left is needed to open a cluster. */
static void expand(search *s, int64_t depth) {
    const int64_t k = s->p.k, rows_left = s->end - depth;
    double bound = s->costs[depth] + s->optimum[depth];
    if (s->p.objective == VECHE_EXACT_PAIRS)
        bound += least_cross_pairs(s, depth);
    else if (s->p.objective == VECHE_EXACT_DIAMETER)
        choose_row(s, depth);
    const int64_t lowest = rows_left == k - s->n_open ? s->n_open : 0;
    for (int64_t c = 0; c < k; c++) {
        const bool allowed = bound < s->best && c >= lowest && c <= s->n_open;
        s->prices[depth * k + c] = allowed ? price(s, s->order[depth], c) : INFINITY;
    }
    const int64_t per_cluster = s->p.objective == VECHE_EXACT_SQUARES ? s->p.d / 2 : rows_left;
    s->work += (double)(NODE_WORK + k * (4 + per_cluster));
}

static bool poll(search *s) {
    if (s->work < s->next_poll)
        return true;
    s->next_poll = s->work + POLL_WORK;
    return veche_poll(s->call, fmin(s->work / s->budget, 0.99));
}

static bool may_continue(search *s) {
    return poll(s) && (s->work < s->limit || isinf(s->best)); /* there must be some answer */
}

/* Searches the rows in play for a partition cheaper than the best. False if it had to stop. */
static bool explore(search *s) {
    int64_t depth = s->first;
    empty_clusters(s);
    s->costs[depth] = 0;
    expand(s, depth);
    while (may_continue(s)) {
        double *prices = s->prices + depth * s->p.k;
        const int64_t c = cheapest(prices, s->p.k);
        const double cost = combine(s, s->costs[depth], prices[c]);
        prices[c] = INFINITY;
        if (cost + s->optimum[depth + 1] >= s->best) {
            if (depth == s->first)
                return true;
            unplace(s, --depth);
        } else if (depth + 1 < s->end) {
            place(s, depth++, c);
            s->costs[depth] = cost;
            expand(s, depth);
        } else {
            s->labels[s->order[depth]] = c;
            s->best = cost;
            memcpy(s->best_labels + s->first, s->labels + s->first,
                   (size_t)(s->end - s->first) * sizeof *s->labels);
            if (s->p.objective == VECHE_EXACT_DIAMETER) { /* other rows are now the tightest */
                empty_clusters(s);
                expand(s, depth = s->first);
            }
        }
    }
    return false;
}

/* Gives the best partition a row, in its cheapest cluster, and returns the price. */
static double insert(search *s, int64_t row) {
    for (int64_t c = 0; c < s->p.k; c++)
        s->prices[c] = price(s, row, c);
    s->best_labels[row] = cheapest(s->prices, s->p.k);
    join(s, row, s->best_labels[row], s->p.weights[row]);
    s->work += (double)(s->p.k * s->p.d);
    return s->prices[s->best_labels[row]];
}

/* Extends the best partition, which holds the rows from s->first on, to start at `first`. */
static void extend_best(search *s, int64_t first) {
    const int64_t known = s->first;
    s->first = first;
    empty_clusters(s);
    for (int64_t row = known; row < s->end; row++)
        join(s, row, s->best_labels[row], s->p.weights[row]);
    for (int64_t row = known - 1; row >= first && poll(s); row--)
        s->best += insert(s, row);
}

/* Solves more and more of the rows before `end`, and returns the first row of the last stage that
 * was finished. */
static int64_t solve_stages(search *s, int64_t end) {
    s->end = end;
    s->first = end - s->p.k;
    s->best = s->optimum[end] = 0;
    for (int64_t c = 0; c < s->p.k; c++) {
        s->best_labels[s->first + c] = c;
        s->optimum[s->first + c] = 0;
    }
    while (s->first > 0) {
        extend_best(s, s->first - 1);
        s->optimum[s->first] = 0;
        if (!explore(s))
            return s->first + 1;
        s->optimum[s->first] = s->best;
    }
    return 0;
}

/* Moves single rows for as long as that helps. */
static void polish(search *s) {
    bool moved = true;
    for (int pass = 0; moved && pass < MOST_POLISHES; pass++) {
        moved = false;
        for (int64_t row = 0; row < s->p.n && poll(s); row++) {
            const int64_t from = s->best_labels[row];
            if (s->masses[from] == s->p.weights[row])
                continue;
            join(s, row, from, -s->p.weights[row]);
            insert(s, row);
            moved |= s->best_labels[row] != from;
        }
    }
}

/* The optima of disjoint blocks add up to a bound, so the rows that the proof did not reach are
 * solved in blocks. Halving the size keeps them cheap. */
static double bound_by_blocks(search *s, int64_t end) {
    const int64_t block = (s->p.n - end) / 2 + 1;
    double bound = s->optimum[end];
    while (end > s->p.k && s->work < s->budget && s->call->status == VECHE_OK) {
        s->limit = s->work + (s->budget - s->work) / (double)veche_ceil_div(end, block);
        end = solve_stages(s, end);
        bound += s->optimum[end];
    }
    return bound;
}

static void minimize_sum(search *s, int64_t *labels, veche_exact_result *result) {
    s->limit = s->budget * (1 - SHARE_FOR_BOUND);
    const int64_t unsolved = solve_stages(s, s->p.n);
    result->optimal = unsolved == 0;
    if (!result->optimal) {
        const double work = s->work;
        extend_best(s, 0);
        polish(s);
        s->next_poll = s->work = work;
    }
    memcpy(labels, s->best_labels, (size_t)s->p.n * sizeof *labels);
    result->lower_bound = bound_by_blocks(s, unsolved);
}

static void minimize_diameter(search *s, int64_t *labels, veche_exact_result *result) {
    s->end = s->p.n;
    s->best = INFINITY;
    s->limit = s->budget;
    result->optimal = explore(s);
    memcpy(labels, s->best_labels, (size_t)s->p.n * sizeof *labels);
    result->lower_bound = INFINITY; /* two of the first k + 1 rows share a cluster */
    for (int64_t i = 1; i <= s->p.k; i++)
        for (int64_t j = 0; j < i; j++)
            result->lower_bound = fmin(result->lower_bound, s->p.distances[i * s->p.n + j]);
}

bool veche_branch_and_bound(veche_call *call, const veche_exact_problem *problem, double budget,
                            int64_t *labels, veche_exact_result *result) {
    const int64_t n = problem->n, k = problem->k;
    search s = {call, *problem, .budget = budget};
    s.width = problem->objective == VECHE_EXACT_SQUARES ? problem->d : n;
    s.masses = veche_alloc(call, k, sizeof *s.masses);
    s.states = veche_alloc(call, k * s.width, sizeof *s.states);
    s.anchors = veche_alloc_zeroed(call, k, sizeof *s.anchors);
    s.order = veche_alloc(call, n, sizeof *s.order);
    s.costs = veche_alloc(call, n, sizeof *s.costs);
    s.prices = veche_alloc(call, n * k, sizeof *s.prices);
    s.saved = veche_alloc(call, n * s.width, sizeof *s.saved);
    s.optimum = veche_alloc_zeroed(call, n + 1, sizeof *s.optimum);
    s.labels = veche_alloc(call, n, sizeof *s.labels);
    s.best_labels = veche_alloc_zeroed(call, n, sizeof *s.best_labels);
    if (!s.best_labels)
        return false;
    for (int64_t i = 0; i < n; i++)
        s.order[i] = i;
    if (problem->objective == VECHE_EXACT_DIAMETER)
        minimize_diameter(&s, labels, result);
    else
        minimize_sum(&s, labels, result);
    return call->status == VECHE_OK;
}
