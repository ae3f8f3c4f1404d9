/* The best partition by a dynamic program over subsets (Jensen, 1969).
 *
 * A set is a mask with a bit per row. The best split of a set into j + 1 clusters is the cluster of
 * its highest row, plus the best split of the rest into j. O(3^n) time and O(2^n) memory, whatever
 * the data.
 */
#include <math.h>

#include "core/memory.h"
#include "core/team.h"
#include "exact/problem.h"

enum { SETS_PER_POLL = 1 << 14 };

static double combine(bool greatest, double a, double b) {
    return greatest ? (a > b ? a : b) : a + b;
}

/* The cost of each set as one cluster. */
static double *price_sets(veche_call *call, const veche_exact_problem *problem) {
    const int64_t n = problem->n, n_sets = (int64_t)1 << n;
    const bool greatest = problem->objective == VECHE_EXACT_DIAMETER;
    double *costs = veche_alloc(call, n_sets, sizeof *costs);
    double *masses = veche_alloc(call, n_sets, sizeof *masses);
    if (!masses)
        return NULL;
    costs[0] = masses[0] = 0;
    for (int64_t set = 1; set < n_sets; set++) {
        const int64_t row = __builtin_ctzll(set), rest = set & (set - 1);
        double cost = costs[rest];
        for (int64_t others = rest; others; others &= others - 1) {
            const int64_t other = __builtin_ctzll(others);
            const double pairs = greatest ? 1 : problem->weights[row] * problem->weights[other];
            cost = combine(greatest, cost, pairs * problem->distances[row * n + other]);
        }
        costs[set] = cost;
        masses[set] = masses[rest] + problem->weights[row];
        if (set % SETS_PER_POLL == 0 && !veche_poll(call, 0))
            return NULL;
    }
    for (int64_t set = 1; problem->objective == VECHE_EXACT_SQUARES && set < n_sets; set++)
        costs[set] /= masses[set];
    veche_free(call, masses);
    return costs;
}

typedef struct {
    bool greatest;
    const double *whole; /* per set, as one cluster */
    const double *fewer; /* per set, split into one cluster fewer than in this layer */
    double *least;       /* per set; infinite if it has too few rows */
} layer;

typedef struct {
    double cost;
    int64_t rest; /* the rows outside the highest row's cluster */
} split;

static split best_split(const layer *in, int64_t set) {
    const int64_t others = set ^ (int64_t)1 << (63 - __builtin_clzll(set));
    split best = {INFINITY, 0};
    for (int64_t rest = others; rest; rest = (rest - 1) & others) {
        const double cost = combine(in->greatest, in->whole[set ^ rest], in->fewer[rest]);
        if (cost < best.cost)
            best = (split){cost, rest};
    }
    return best;
}

static void split_sets(void *argument, veche_chunk chunk) {
    const layer *in = argument;
    for (int64_t set = veche_max(chunk.begin, 1); set < chunk.end; set++)
        in->least[set] = best_split(in, set).cost;
}

bool veche_best_subsets(veche_call *call, const veche_exact_problem *problem, int64_t *labels) {
    const int64_t n = problem->n, k = problem->k;
    double *whole = price_sets(call, problem);
    layer *layers = veche_alloc(call, k, sizeof *layers);
    if (!layers)
        return false;
    layers[0] = (layer){problem->objective == VECHE_EXACT_DIAMETER, whole, NULL, whole};
    for (int64_t c = 1; c < k; c++) {
        layers[c] = (layer){layers[0].greatest, whole, layers[c - 1].least, NULL};
        if (c == k - 1)
            break;
        /* Each later cluster takes the highest row left, so these sets lack the top rows. */
        const int64_t n_rows = n - (k - 1 - c), n_sets = (int64_t)1 << n_rows;
        const veche_loop loop = {n_sets, (1 << 24) / n_sets + 1, pow(1.5, (double)n_rows), 0};
        layers[c].least = veche_alloc(call, n_sets, sizeof(double));
        veche_stage(call, pow(3, (double)(n_rows - n)), pow(3, (double)(n_rows - n + 1)));
        if (!veche_parallel(call, loop, split_sets, &layers[c]))
            return false;
    }
    for (int64_t c = k - 1, set = ((int64_t)1 << n) - 1; c >= 0; c--) {
        const int64_t rest = c > 0 ? best_split(&layers[c], set).rest : 0;
        for (int64_t cluster = set ^ rest; cluster; cluster &= cluster - 1)
            labels[__builtin_ctzll(cluster)] = c;
        set = rest;
    }
    return true;
}
