/* Arguments that several scenarios share. */
#ifndef VECHE_TESTS_INPUTS_H
#define VECHE_TESTS_INPUTS_H

#include <math.h>
#include <string.h>

#include "trial.h"

/* Goes on to the scenario's next call only if this one succeeds. */
#define TRY(call)                                                                                  \
    do {                                                                                           \
        const veche_status tried = (call);                                                         \
        if (tried != VECHE_OK)                                                                     \
            return tried;                                                                          \
    } while (0)

static inline veche_matrix *needed_matrix(veche_matrix matrix) {
    return NEEDED(copy_of(&matrix, sizeof matrix));
}

static inline veche_matrix *matrix(int64_t rows, int64_t cols) {
    return needed_matrix(view(points(rows, cols), rows, cols));
}

static inline veche_matrix *rows_of(scene s) {
    return matrix(s.n, s.d);
}

static inline void *typed_room(scene s, int64_t count) {
    return output(count, s.dtype == VECHE_FLOAT32 ? sizeof(float) : sizeof(double), 0);
}

static inline int64_t *labels_of(scene s) {
    int64_t *labels = integers(s.n, s.k);
    labels[s.n - 1] = pick(3) ? labels[s.n - 1] : -1;
    return NEEDED(labels);
}

static inline double *weights(int64_t count) {
    double *values = MAYBE(numbers(count, 1, 3));
    if (values && count > 2 && pick(5) == 0)
        values[pick(count)] = 0;
    return values;
}

/* Distances between points on a line: all n x n, or those above the diagonal. */
static inline veche_matrix distances(int64_t n, bool condensed) {
    const int64_t rows = condensed ? 1 : n, cols = condensed ? n * (n - 1) / 2 : n;
    const double *line = points(n, 1);
    double *values = ROOM(rows * cols, double), *next = values;
    for (int64_t i = 0; i < n; i++)
        for (int64_t j = condensed ? i + 1 : 0; j < n; j++)
            *next++ = fabs(line[i] - line[j]);
    return view(garbled_numbers(values, rows * cols), rows, cols);
}

static inline double *diagonals(int64_t count, int64_t d) {
    double *values = ROOM(count * d * d, double);
    for (int64_t row = 0; row < count * d; row++)
        values[row * d + row % d] = 2;
    return garbled_numbers(values, count * d * d);
}

static inline veche_metric *metric(scene s) {
    if (pick(3) == 0)
        return NULL;
    veche_metric made = veche_default_metric(pick(3) ? ANY(VECHE_GOWER) : VECHE_EUCLIDEAN);
    if (made.kind == VECHE_MINKOWSKI)
        made.p = REAL(ONE_OF(0.5, 3, 3.5, INFINITY));
    if (made.kind == VECHE_SEUCLIDEAN) {
        made.variances = MAYBE(numbers(s.d, 1, 2));
    } else if (made.kind == VECHE_MAHALANOBIS) {
        made.inverse_covariance = MAYBE(diagonals(1, s.d));
    } else {
        made.weights = weights(s.d);
    }
    if (made.kind == VECHE_GOWER) {
        bool *categorical = ROOM(s.d, bool);
        categorical[0] = true;
        made.categorical = MAYBE(categorical);
        made.reference = MAYBE(NEW(veche_matrix, points(9, s.d), 9, s.d, VECHE_FLOAT64));
    }
    return copy_of(&made, sizeof made);
}

static inline veche_objects *objects(scene s) {
    const veche_object_form form = s.n == 1 || pick(3) ? VECHE_OBJECT_ROWS : 1 + pick(2);
    const bool has_rows = form == VECHE_OBJECT_ROWS;
    const veche_matrix values = has_rows ? view(points(s.n, s.d), s.n, s.d)
                                         : distances(s.n, form == VECHE_OBJECT_CONDENSED);
    return NEEDED(
        NEW(veche_objects, values, ENUM(form, VECHE_OBJECT_SQUARE), has_rows ? metric(s) : NULL));
}

/* The linkage matrix of random merges. */
static inline double *tree(int64_t n) {
    double *linkage = ROOM(4 * (n - 1), double);
    int64_t *roots = ROOM(n, int64_t), *sizes = ROOM(2 * n, int64_t);
    for (int64_t i = 0; i < n; i++)
        roots[i] = i, sizes[i] = 1;
    for (int64_t step = 0, last = n - 1; last > 0; step++, last--) {
        const int64_t other = pick(last), a = roots[other], b = roots[last];
        sizes[roots[other] = n + step] = sizes[a] + sizes[b];
        const int64_t row[] = {a < b ? a : b, a < b ? b : a, step / 2, sizes[n + step]};
        for (int j = 0; j < 4; j++)
            linkage[4 * step + j] = (double)row[j];
    }
    return n > 1 ? NEEDED(garbled_numbers(linkage, 4 * (n - 1))) : linkage;
}

/* What a method reads besides the counts. */
enum { INIT = 1, WEIGHTS = 2, TOL = 4, ALL = INIT | WEIGHTS | TOL };

static inline veche_fit_options *fit_options(scene s, int reads) {
    veche_fit_options made = veche_default_fit_options(SIZE(s.k));
    made.init = reads & INIT && pick(3) == 0 ? points(s.k, s.d) : NULL;
    made.n_init = COUNT(1 + pick(2));
    made.max_iter = COUNT(2 + pick(8));
    made.tol = reads & TOL ? REAL(ONE_OF(0, 1e-4)) : 0;
    made.sample_weight = reads & WEIGHTS ? weights(s.n) : NULL;
    return NEEDED(copy_of(&made, sizeof made));
}

static inline veche_fit_result *fit_result(scene s) {
    return NEEDED(NEW(veche_fit_result, .labels = INDICES(s.n, s.k),
                      .centers = MAYBE(typed_room(s, s.k * s.d)),
                      .starts = MAYBE_OUT(s.k, int64_t)));
}

/* Each member mislabels a share of the rows. Labels are read at any width from 64-bit words. */
static inline veche_committee *committee(scene s) {
    const int64_t n_members = s.n > 2000 ? 9 : 1 + pick(9),
                  noise = (int64_t[]){1, 50, 3}[turn() % 3];
    veche_member *members = ROOM(n_members, veche_member);
    for (veche_member *member = members; member < members + n_members; member++) {
        const int64_t k = s.k + (pick(4) == 0);
        if (pick(6) == 0) {
            member->memberships = NEEDED(numbers(s.n * k, 0, 1));
            member->n_clusters = SIZE(k);
            continue;
        }
        int64_t *labels = integers(s.n, k);
        for (int64_t i = 0; i < s.n; i++)
            labels[i] = pick(noise) ? labels[i] : pick(k + 1) - 1;
        const int size = 1 << pick(4);
        *member = (veche_member){NEEDED(labels), ENUM(size, 8), .stride = 8 / size};
    }
    return NEEDED(
        NEW(veche_committee, NEEDED(members), SIZE(n_members), SIZE(s.n), weights(n_members)));
}

#endif
