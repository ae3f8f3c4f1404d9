/* The rows are kept in k groups, each with the least ball that one of its rows can center. A move
 * hands another group the t rows that are outermost, as seen from the center or from the row that
 * is hardest to give up. Every t up to 8 and every taker is priced at once, in O(n + size^2) time.
 *
 * Longer moves tend toward one huge ball and k - 1 points, which is of no use to a committee.
 */
#include "classical/balls.h"

#include <math.h>
#include <string.h>

#include "core/memory.h"
#include "core/sort.h"

enum { MOST_MOVED = 8 };

static const double LEAST_GAIN = 1e-12; /* relative, so that rounding cannot cause a cycle */

typedef struct {
    veche_call *call;
    const double *distances;
    int64_t n, k;
    int64_t *centers, *labels;
    double *radii;
    double *reach; /* per row, the radius that its group would need about it */

    /* Scratch for one group. */
    int64_t *members, *outermost;
    double *kept;   /* [t]: its radius without its t outermost rows */
    double *grown;  /* per row, its reach if it also had to hold the rows given up */
    double *spans;  /* per row given up and per group, the distance to that group's farthest row */
    double *joined; /* per group, its radius with the rows given up */
} cover;

static double greater(double a, double b) {
    return a > b ? a : b;
}

static double lesser(double a, double b) {
    return a < b ? a : b;
}

static int64_t list_members(const cover *s, int64_t group) {
    int64_t size = 0;
    for (int64_t i = 0; i < s->n; i++) {
        s->members[size] = i;
        size += s->labels[i] == group;
    }
    return size;
}

static void fit_ball(const cover *s, int64_t group) {
    const int64_t size = list_members(s, group);
    s->radii[group] = INFINITY;
    double *reaches = memset(s->kept, 0, (size_t)size * sizeof *reaches);
    for (int64_t u = 0; u < size; u++) {
        const int64_t row = s->members[u];
        double reach = reaches[u];
        for (int64_t v = u + 1; v < size; v++) {
            const double distance = s->distances[row * s->n + s->members[v]];
            reach = greater(reach, distance);
            reaches[v] = greater(reaches[v], distance);
        }
        s->reach[row] = reach;
        if (reach < s->radii[group]) {
            s->radii[group] = reach;
            s->centers[group] = row;
        }
    }
}

/* Each center is the row whose distance from those before it, times a random factor, is greatest.
 * That finds clear groups, and still makes the starts differ. */
static void seed_groups(const cover *s, veche_random random) {
    double *nearest = s->reach;
    for (int64_t c = 0, center = veche_random_below(&random, s->n); c < s->k; c++) {
        const double *from_center = s->distances + center * s->n;
        double greatest = 0;
        for (int64_t i = 0; i < s->n; i++) {
            if (c == 0 || from_center[i] < nearest[i]) {
                nearest[i] = from_center[i];
                s->labels[i] = c;
            }
            const double key = nearest[i] * (1 + veche_random_uniform(&random));
            if (key > greatest) {
                greatest = key;
                center = i;
            }
        }
    }
}

/* Fills `outermost` and `kept`, and returns the size of the group. */
static int64_t price_losses(const cover *s, int64_t group, int64_t pivot) {
    const int64_t size = list_members(s, group);
    double *reach = s->grown;
    for (int64_t u = 0; u < size; u++)
        reach[u] = -s->distances[pivot * s->n + s->members[u]];
    if (!veche_argsort(s->call, reach, size, s->outermost))
        return 0;
    for (int64_t u = 0; u < size; u++)
        s->outermost[u] = s->members[s->outermost[u]];
    for (int64_t t = size - 1; t > 0; t--) {
        double own = 0, least = INFINITY;
        for (int64_t u = t + 1; u < size; u++) {
            const double distance = s->distances[s->outermost[t] * s->n + s->outermost[u]];
            own = greater(own, distance);
            reach[u] = greater(reach[u], distance);
            least = lesser(least, reach[u]);
        }
        reach[t] = own;
        s->kept[t] = lesser(least, own);
    }
    return size;
}

/* Updates `joined` now that the t-th outermost row is given up too. */
static void price_gains(const cover *s, int64_t t) {
    const double *from_row = s->distances + s->outermost[t - 1] * s->n;
    double *span = s->spans + (t - 1) * s->k;
    for (int64_t c = 0; c < s->k; c++) {
        span[c] = 0;
        s->joined[c] = INFINITY;
    }
    for (int64_t i = 0; i < s->n; i++) {
        const int64_t c = s->labels[i];
        span[c] = greater(span[c], from_row[i]);
        s->grown[i] = greater(s->grown[i], from_row[i]);
        s->joined[c] = lesser(s->joined[c], s->grown[i]);
    }
    for (int64_t u = 0; u < t; u++) /* a row given up may become the center */
        for (int64_t c = 0; c < s->k; c++)
            s->joined[c] =
                lesser(s->joined[c], greater(s->spans[u * s->k + c], s->grown[s->outermost[u]]));
}

/* Makes the group's best move, if any lowers the cost. */
static bool shed_rows(const cover *s, int64_t giver, int64_t pivot) {
    const int64_t size = price_losses(s, giver, pivot);
    for (int64_t i = 0; i < s->n; i++)
        s->grown[i] = s->labels[i] == giver ? 0 : s->reach[i];
    double best_gain = 0;
    int64_t count = 0, taker = giver;
    for (int64_t t = 1; t < size && t <= MOST_MOVED; t++) {
        price_gains(s, t);
        for (int64_t c = 0; c < s->k; c++) {
            const double before = s->radii[giver] * s->radii[giver] + s->radii[c] * s->radii[c];
            const double gain = before - s->kept[t] * s->kept[t] - s->joined[c] * s->joined[c];
            if (c != giver && gain > greater(best_gain, LEAST_GAIN * before)) {
                best_gain = gain;
                count = t;
                taker = c;
            }
        }
    }
    if (count == 0)
        return false;
    for (int64_t u = 0; u < count; u++)
        s->labels[s->outermost[u]] = taker;
    fit_ball(s, giver);
    fit_ball(s, taker);
    return true;
}

/* The row of a group that lies farthest outside all the other balls. */
static int64_t loneliest_row(const cover *s, int64_t group) {
    int64_t loneliest = s->centers[group];
    double greatest = 0;
    for (int64_t u = list_members(s, group) - 1; u >= 0; u--) {
        double gap = INFINITY;
        for (int64_t c = 0; c < s->k; c++)
            if (c != group)
                gap = lesser(gap, s->distances[s->members[u] * s->n + s->centers[c]] - s->radii[c]);
        if (gap > greatest) {
            greatest = gap;
            loneliest = s->members[u];
        }
    }
    return loneliest;
}

bool veche_search_balls(veche_call *call, const double *distances, int64_t n, int64_t k,
                        veche_random random, int64_t *centers, double *radii) {
    const int64_t mark = veche_mark(call);
    cover s = {call, distances, n, k, centers, .radii = radii};
    s.labels = veche_alloc(call, n, sizeof *s.labels);
    s.reach = veche_alloc(call, n, sizeof *s.reach);
    s.members = veche_alloc(call, n, sizeof *s.members);
    s.outermost = veche_alloc(call, n, sizeof *s.outermost);
    s.kept = veche_alloc(call, n, sizeof *s.kept);
    s.grown = veche_alloc(call, n, sizeof *s.grown);
    s.spans = veche_alloc(call, MOST_MOVED * k, sizeof *s.spans);
    s.joined = veche_alloc(call, k, sizeof *s.joined);
    if (!s.joined)
        return false;
    seed_groups(&s, random);
    for (int64_t c = 0; c < k; c++)
        fit_ball(&s, c);
    for (int64_t c = 0, idle = 0; idle < k && veche_poll(call, 0); c = (c + 1) % k) {
        const bool moved = shed_rows(&s, c, centers[c]) || shed_rows(&s, c, loneliest_row(&s, c));
        idle = moved ? 0 : idle + 1;
    }
    veche_release(call, mark);
    return call->status == VECHE_OK;
}
