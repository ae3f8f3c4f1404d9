/* Scenarios for the core, distances, assignment, hierarchies and validity. */
#include "inputs.h"

static veche_status core(scene s) {
    const veche_context context = veche_default_context();
    const bool is_described = veche_version() && veche_cpu_name() && veche_default_threads() > 0 &&
                              veche_status_name((veche_status)(pick(9) - 1));
    TRY(is_described && !context.progress ? VECHE_OK : VECHE_INVALID_INPUT);
    return veche_check_memory(s.context, REAL(ONE_OF(1e3, 1e15)), MAYBE("use less"));
}

static veche_status join_columns(scene s) {
    veche_column_view *columns = ROOM(s.d, veche_column_view);
    for (int64_t j = 0; j < s.d; j++)
        columns[j] = (veche_column_view){NEEDED(points(s.n, 1)), pick(2) * (int64_t)sizeof(double)};
    return veche_join_columns(s.context, NEEDED(columns), SIZE(s.n), SIZE(s.d),
                              ENUM(VECHE_FLOAT64, VECHE_FLOAT32), NEEDED(OUT(s.n * s.d, double)));
}

static veche_status scaling(scene s) {
    double *offsets = OUT(s.d, double), *scales = OUT(s.d, double);
    TRY(veche_scaling_fit(s.context, rows_of(s), EACH(VECHE_SCALE_ROBUST), offsets, scales));
    TRY(veche_scaling_transform(s.context, rows_of(s), NEEDED(offsets), NEEDED(scales),
                                NEEDED(typed_room(s, s.n * s.d))));
    return veche_scaling_inverse(s.context, rows_of(s), NEEDED(garbled_numbers(offsets, s.d)),
                                 NEEDED(garbled_numbers(scales, s.d)),
                                 NEEDED(typed_room(s, s.n * s.d)));
}

static veche_status pdist(scene s) {
    void *out = typed_room(s, s.n * (s.n - 1) / 2);
    return veche_pdist(s.context, rows_of(s), metric(s), s.n > 1 ? NEEDED(out) : out);
}

static veche_status cdist(scene s) {
    const int64_t m = pick(2) ? s.k : s.n;
    return veche_cdist(s.context, rows_of(s), matrix(m, s.d), metric(s),
                       NEEDED(typed_room(s, s.n * m)));
}

static veche_status nearest(scene s) {
    const int64_t m = pick(2) ? s.n : 1 + pick(s.n);
    const veche_matrix queries = m < s.n ? view(points(m, s.d), m, s.d) : (veche_matrix){0};
    return veche_nearest(s.context, rows_of(s), m < s.n ? &queries : NULL, metric(s), SIZE(s.k),
                         NEEDED(typed_room(s, m * s.k)), INDICES(m * s.k, s.n));
}

static veche_status cluster_distances(scene s) {
    const veche_between method = EACH(VECHE_BETWEEN_WARD);
    TRY(veche_between_clusters(s.context, rows_of(s),
                               method < VECHE_BETWEEN_CENTROID ? metric(s) : NULL, labels_of(s),
                               SIZE(s.k), method, OUT(s.k * s.k, double)));
    return veche_to_clusters(s.context, rows_of(s), rows_of(s), labels_of(s), SIZE(s.k),
                             OUT(s.n * s.k, double));
}

static veche_status assignment(scene s) {
    const int64_t count = s.n < 70 ? s.k : 1, cols = pick(2) ? s.n : 1 + pick(2 * s.n);
    const int64_t cells = count * s.n * cols, pairs = count * (s.n < cols ? s.n : cols);
    const bool is_integer = pick(3) == 0;
    const void *data = is_integer ? (void *)integers(cells, 97) : points(count * s.n, cols);
    const veche_costs costs = {NEEDED(data), SIZE(count), SIZE(s.n), SIZE(cols), is_integer};
    return veche_linear_sum_assignment(s.context, NEEDED(&costs), pick(2), INDICES(pairs, s.n),
                                       INDICES(pairs, cols));
}

static double *linkage_room(scene s) {
    return s.n > 1 ? OUT(4 * (s.n - 1), double) : ROOM(0, double);
}

static veche_status linkage(scene s) {
    veche_linkage_options options = veche_default_linkage_options(EACH(VECHE_LINKAGE_WITHIN));
    if (options.method == VECHE_LINKAGE_FLEXIBLE)
        options.beta = REAL(ONE_OF(-0.25, 0.5));
    options.sample_weight = weights(s.n);
    return veche_linkage(s.context, objects(s), &options, linkage_room(s));
}

/* Rows enough for the k-d tree, which Ward, median, centroid and single linkage use. */
static veche_status row_linkage(scene s) {
    const veche_objects rows = {view(points(s.n, s.d), s.n, s.d), VECHE_OBJECT_ROWS,
                                MAYBE(NEW(veche_metric, .weights = numbers(s.d, 1, 2)))};
    const veche_linkage_options options = {.method = VECHE_LINKAGE_WARD - turn() % 4};
    return veche_linkage(s.context, &rows, turn() % 4 < 3 ? &options : NULL, linkage_room(s));
}

static veche_status divisive(scene s) {
    return veche_divisive(s.context, objects(s), linkage_room(s));
}

static veche_status genie(scene s) {
    return veche_genie(s.context, objects(s), REAL(ONE_OF(0, 0.3, 1)), linkage_room(s));
}

static veche_status order_leaves(scene s) {
    return veche_order_leaves(s.context, objects(s), tree(s.n));
}

static veche_status cuts(scene s) {
    if (pick(2))
        return veche_cut(s.context, tree(s.n), SIZE(s.n), SIZE(s.k), INDICES(s.n, s.k));
    TRY(veche_cut_at_height(s.context, tree(s.n), SIZE(s.n), REAL(s.n / 4.0), INDICES(s.n, s.n)));
    return veche_check_linkage(s.context, tree(s.n), SIZE(s.n));
}

static veche_status silhouette(scene s) {
    const int64_t *rows = MAYBE(integers(s.k, s.n));
    return veche_silhouette_samples(s.context, rows_of(s), metric(s), labels_of(s), rows,
                                    rows ? SIZE(s.k) : 0, OUT(rows ? s.k : s.n, double));
}

static veche_status dunn(scene s) {
    return veche_dunn(s.context, rows_of(s), metric(s), labels_of(s), OUT(1, double));
}

static veche_status precomputed_indices(scene s) {
    const int64_t *rows = MAYBE(integers(s.n, s.n));
    const veche_matrix *square = needed_matrix(distances(s.n, false));
    if (pick(2))
        return veche_silhouette_precomputed(s.context, square, labels_of(s), rows,
                                            OUT(s.n, double));
    return veche_dunn_precomputed(s.context, square, labels_of(s), rows,
                                  MAYBE(NEW(veche_dunn_extremes, 0, INFINITY)), OUT(1, double));
}

static veche_status scatter(scene s) {
    return veche_scatter(s.context, rows_of(s), labels_of(s),
                         EACH(VECHE_SCATTER_INVARIANT_DETERMINANT), OUT(1, double));
}

static veche_status score_fuzzy(scene s) {
    veche_fuzzy_score_options options = veche_default_fuzzy_score_options();
    double *memberships = ROOM(s.n * s.k, double);
    for (int64_t i = 0; i < s.n; i++)
        memberships[i * s.k + i % s.k] = 1;
    options.memberships = MAYBE(garbled_numbers(memberships, s.n * s.k));
    options.fit_m = options.memberships ? 2 : REAL(ONE_OF(2, 1.5));
    options.m = REAL(ONE_OF(2, 3));
    options.alpha = REAL(ONE_OF(1, 0.5));
    return veche_score_fuzzy(s.context, rows_of(s), matrix(s.k, s.d), &options,
                             OUT(1, veche_fuzzy_scores));
}

static veche_status agreement(scene s) {
    const int64_t *other = NEEDED(integers(s.n, pick(2) ? s.k : 1 + pick(s.n)));
    double *score = ROOM(1, double);
    switch (turn() % 4) {
    case 0:
        return veche_adjusted_rand(s.context, labels_of(s), other, SIZE(s.n), NEEDED(score));
    case 1:
        return veche_normalized_mutual_info(s.context, labels_of(s), other, SIZE(s.n),
                                            NEEDED(score));
    case 2:
        return veche_matched_accuracy(s.context, labels_of(s), other, SIZE(s.n), NEEDED(score));
    default:
        return veche_align(s.context, labels_of(s), other, SIZE(s.n), INDICES(s.n, 2 * s.n));
    }
}

const scenario DISTANCE_SCENARIOS[] = {
    SCENARIO(core, 8, 99),
    SCENARIO(join_columns, 24, 9000),
    SCENARIO(scaling, 24, 9000),
    SCENARIO(pdist, 96, 400),
    SCENARIO(cdist, 96, 400),
    SCENARIO(nearest, 64, 2000),
    SCENARIO(cluster_distances, 48, 700),
    SCENARIO(assignment, 48, 200),
    SCENARIO(linkage, 192, 600),
    SCENARIO(row_linkage, 32, 3000),
    SCENARIO(divisive, 24, 400),
    SCENARIO(genie, 32, 1500),
    SCENARIO(order_leaves, 24, 400),
    SCENARIO(cuts, 32, 5000),
    SCENARIO(silhouette, 32, 900),
    SCENARIO(dunn, 32, 900),
    SCENARIO(precomputed_indices, 24, 700),
    SCENARIO(scatter, 48, 5000),
    SCENARIO(score_fuzzy, 24, 3000),
    SCENARIO(agreement, 48, 3000),
    SHAPED(nearest, 4, 2000, 24, 1),     /* shortlists in float32 */
    SHAPED(assignment, 5, 720, 1, 1),    /* auction */
    SHAPED(linkage, 4, 1700, 2, 1),      /* a matrix beyond the cache */
    SHAPED(row_linkage, 2, 1000, 70, 1), /* one search shared among threads */
    {0},
};
