/* The least sum of squares in one column, where clusters are runs of the sorted values.
 *
 * A dynamic program (Fisher, 1958) adds one cluster per layer. The best start of the last run never
 * falls as its end rises, so a layer is solved by halving. O(k n log n) time, O(k n) memory.
 *
 * Differences of prefix sums would cancel when groups lie far apart. Instead the sums of a run are
 * taken about its own last value, from terms that are never negative.
 */
#include <math.h>

#include "core/memory.h"
#include "exact/problem.h"

enum { DEEPEST = 64, POLL_ROWS = 1024 };

/* The weighted sums of 1, (last - x) and (last - x)^2 over some values x <= last. */
typedef struct {
    double last, weight, sum, squares;
} moments;

static moments moved_to(moments run, double last) {
    const double step = last - run.last, sum = run.sum + step * run.weight;
    return (moments){last, run.weight, sum, run.squares + step * (run.sum + sum)};
}

static moments with_row(const veche_exact_problem *problem, moments run, int64_t row) {
    const double gap = run.last - problem->rows[row], weight = problem->weights[row];
    return (moments){run.last, run.weight + weight, run.sum + weight * gap,
                     run.squares + weight * gap * gap};
}

static moments with_rows(const veche_exact_problem *problem, moments run, int64_t begin,
                         int64_t end) {
    if (begin < end && problem->rows[end - 1] > run.last)
        run = moved_to(run, problem->rows[end - 1]);
    for (int64_t row = begin; row < end; row++)
        run = with_row(problem, run, row);
    return run;
}

/* Runs whose best start is yet to be found. All the bounds are inclusive. */
typedef struct {
    int64_t least_start, most_start, least_end, most_end;
    moments shared; /* the rows after most_start and before least_end, which all these runs hold */
} span;

/* before[i] is the least cost of the first i rows in the earlier layers; after[i] gets the same
 * with this layer, and starts[i] the start of the last run. */
static bool solve_layer(veche_call *call, const veche_exact_problem *problem, span whole,
                        const double *before, double *after, int64_t *starts) {
    span pending[DEEPEST] = {whole};
    for (int count = 1; count > 0;) {
        const span s = pending[--count];
        const int64_t end = (s.least_end + s.most_end) / 2;
        const moments tail =
            with_rows(problem, s.shared, veche_max(s.most_start + 1, s.least_end), end + 1);
        moments run = moved_to(tail, problem->rows[end]);
        double least = INFINITY;
        int64_t best = s.least_start;
        for (int64_t start = veche_min(s.most_start, end); start >= s.least_start; start--) {
            run = with_row(problem, run, start);
            const double cost = before[start] + (run.squares - run.sum * run.sum / run.weight);
            best = cost <= least ? start : best;
            least = cost <= least ? cost : least;
        }
        after[end + 1] = least;
        starts[end + 1] = best;

        if (end < s.most_end)
            pending[count++] = (span){best, s.most_start, end + 1, s.most_end, tail};
        if (end > s.least_end) {
            const moments shared =
                with_rows(problem, s.shared, best + 1, veche_min(s.most_start + 1, s.least_end));
            pending[count++] = (span){s.least_start, best, s.least_end, end - 1, shared};
        }
        const bool due = end % POLL_ROWS == 0 || s.most_end - s.least_end > POLL_ROWS;
        if (due && !veche_poll(call, (double)s.least_end / (double)problem->n))
            return false;
    }
    return true;
}

bool veche_best_runs(veche_call *call, const veche_exact_problem *problem, int64_t *labels) {
    const int64_t n = problem->n, k = problem->k;
    if (!veche_fits(call, (double)k * (double)n * sizeof(int64_t), "use kmeans"))
        return false;
    int64_t *starts = veche_alloc(call, veche_product(k, n + 1), sizeof *starts);
    double *costs = veche_alloc_zeroed(call, 2 * (n + 1), sizeof *costs);
    if (!costs)
        return false;
    for (int64_t c = 0; c < k; c++) {
        const int64_t most_end = n - k + c; /* which leaves a row for each later cluster */
        const span whole = {c, c == 0 ? 0 : most_end, c, most_end, {.last = problem->rows[0]}};
        veche_stage(call, (double)c / (double)k, (double)(c + 1) / (double)k);
        if (!solve_layer(call, problem, whole, costs + c % 2 * (n + 1),
                         costs + (c + 1) % 2 * (n + 1), starts + c * (n + 1)))
            return false;
    }
    for (int64_t c = k - 1, end = n; c >= 0; c--)
        for (const int64_t start = starts[c * (n + 1) + end]; end > start; end--)
            labels[end - 1] = c;
    return true;
}
