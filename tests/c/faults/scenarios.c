/* A scenario for every public function. One that reads another's result follows it. */
#include "inputs.h"

#define RESULT(type) NEEDED(ROOM(type, 1))

static veche_status core(scene s) {
    const veche_context context = veche_default_context();
    const bool is_described = veche_version() && veche_cpu_name() && veche_default_threads() > 0 &&
                              veche_status_name((veche_status)(pick(9) - 1));
    TRY(is_described && !context.progress ? VECHE_OK : VECHE_INVALID_INPUT);
    return veche_check_memory(s.context, REAL(ONE_OF(1e3, 1e15)), MAYBE("use less"));
}

static veche_status scaling(scene s) {
    double *offsets = OUT(double, s.d), *scales = OUT(double, s.d);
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
                               SIZE(s.k), method, OUT(double, s.k *s.k)));
    return veche_to_clusters(s.context, rows_of(s), rows_of(s), labels_of(s), SIZE(s.k),
                             OUT(double, s.n *s.k));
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
    return s.n > 1 ? OUT(double, 4 * (s.n - 1)) : ROOM(double, 0);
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

static veche_metric_kind center_metric(void) {
    return ENUM(ONE_OF(VECHE_EUCLIDEAN, VECHE_SQEUCLIDEAN, VECHE_COSINE, VECHE_CITYBLOCK),
                VECHE_GOWER);
}

static veche_status kmeans(scene s) {
    return veche_kmeans(s.context, rows_of(s), center_metric(), fit_options(s, ALL), fit_result(s));
}

static veche_status nearest_center(scene s) {
    return veche_nearest_center(s.context, rows_of(s), center_metric(), matrix(s.k, s.d),
                                MAYBE(integers(s.k, s.k)), INDICES(s.n, s.k));
}

static veche_status kmedoids(scene s) {
    veche_fit_options *options = fit_options(s, WEIGHTS);
    double *init = ROOM(double, s.k);
    for (int64_t c = 0; c < s.k; c++)
        init[c] = (double)pick(s.n);
    if (options && pick(3) == 0)
        options->init = garbled_numbers(init, s.k);
    return veche_kmedoids(s.context, objects(s), options, fit_result(s), INDICES(s.k, s.n));
}

static double *model_room(scene s, bool correlated) {
    return output(veche_soft_model_size(s.k, s.d, correlated), sizeof(double), 0);
}

static veche_status soft_predict(scene s, double *model, bool correlated, bool has_density) {
    const int64_t size = veche_soft_model_size(s.k, s.d, correlated);
    return veche_soft_predict(s.context, rows_of(s), NEEDED(garbled_numbers(model, size)),
                              SIZE(size), MAYBE(output(s.n, sizeof(int64_t), s.k)),
                              MAYBE_OUT(double, s.n *s.k),
                              has_density ? MAYBE_OUT(double, s.n) : NULL);
}

static veche_status fuzzy_cmeans(scene s) {
    double *model = MAYBE(model_room(s, false));
    TRY(veche_fuzzy_cmeans(s.context, rows_of(s), REAL(ONE_OF(2, 1.3)), fit_options(s, ALL),
                           fit_result(s), model, MAYBE_OUT(int64_t, 1)));
    return model ? soft_predict(s, model, false, false) : VECHE_OK;
}

static veche_status unascertained_means(scene s) {
    double *model = MAYBE(model_room(s, false));
    TRY(veche_unascertained_means(s.context, rows_of(s), ANY(VECHE_MASS_ALL), fit_options(s, ALL),
                                  fit_result(s), model, MAYBE_OUT(double, s.d),
                                  MAYBE_OUT(int64_t, 1)));
    return model ? soft_predict(s, model, false, false) : VECHE_OK;
}

static veche_status gaussian_mixture(scene s) {
    const int64_t kind = turn() % 4, cells[] = {s.k * s.d * s.d, s.d * s.d, s.k * s.d, s.k};
    const bool correlated = kind <= VECHE_COVARIANCE_TIED;
    const veche_mixture_options *options =
        kind == 0 && pick(2)
            ? NULL
            : NEW(veche_mixture_options, ENUM(kind, VECHE_COVARIANCE_SPHERICAL),
                  MAYBE(numbers(s.d, 0, 0.1)), pick(4) ? NULL : integers(s.n, s.k),
                  pick(4) ? NULL : numbers(s.k, 1.0 / (double)s.k, 1.0 / (double)s.k),
                  pick(4)      ? NULL
                  : correlated ? diagonals(cells[kind] / s.d / s.d, s.d)
                               : numbers(cells[kind], 1, 2));
    veche_mixture_result mixture = {MAYBE_OUT(double, s.k), MAYBE_OUT(double, cells[kind]),
                                    MAYBE_OUT(bool, s.k), .redundant = MAYBE_OUT(bool, s.d)};
    double *model = MAYBE(model_room(s, correlated));
    TRY(veche_gaussian_mixture(s.context, rows_of(s), options, fit_options(s, ALL), fit_result(s),
                               model, MAYBE(&mixture)));
    return model ? soft_predict(s, model, correlated, true) : VECHE_OK;
}

static veche_status latent_classes(scene s) {
    enum { LEVELS = 3 };
    const int64_t n_columns = pick(3), n_starts = 1 + pick(2);
    const int64_t *wide = integers(s.n * n_columns, LEVELS);
    int32_t *codes = ROOM(int32_t, s.n *n_columns);
    for (int64_t i = 0; i < s.n * n_columns; i++)
        codes[i] = (int32_t)wide[i];
    veche_categories categories = {0};
    if (n_columns > 0)
        categories = (veche_categories){
            NEEDED(codes), SIZE(n_columns),
            NEEDED(copy_of((int64_t[]){SIZE(LEVELS), LEVELS}, n_columns * sizeof(int64_t)))};
    const veche_latent_options options = {SIZE(s.k),
                                          pick(2),
                                          NEEDED(numbers(s.d, 0.01, 0.1)),
                                          NEEDED(integers(n_starts * s.n, s.k)),
                                          SIZE(n_starts),
                                          MAYBE(numbers(s.n * s.k, 0.1, 1)),
                                          COUNT(4),
                                          REAL(1e-4)};
    veche_latent_result result = {
        INDICES(s.n, s.k), OUT(double, s.k *s.d), OUT(double, s.k *s.d *s.d),
        .level_shares = n_columns > 0 ? OUT(double, s.k * n_columns * LEVELS) : NULL};
    return veche_latent_classes(s.context, rows_of(s), &categories, NEEDED(&options),
                                NEEDED(&result));
}

static veche_graph_options *graph_options(scene s, bool spectral) {
    veche_graph_options made = veche_default_graph_options(SIZE(s.k));
    made.n_neighbors = COUNT(pick(VECHE_SPECTRAL_NEIGHBORS));
    made.metric = metric(s);
    made.sample_weight = weights(s.n);
    made.gamma = spectral ? REAL(made.gamma) : made.gamma;
    return NEEDED(copy_of(&made, sizeof made));
}

static veche_status density_peaks(scene s) {
    veche_peaks_result result = {INDICES(s.n, s.k), .masses = MAYBE_OUT(double, s.n)};
    return veche_density_peaks(s.context, rows_of(s), graph_options(s, false), NEEDED(&result));
}

static veche_status spectral_affinities(scene s) {
    const int64_t links = 2 * s.n * (s.n < 99 ? s.n + 10 : VECHE_SPECTRAL_NEIGHBORS);
    veche_affinities result = {INDICES(s.n, s.n),   INDICES(s.n, s.n),
                               INDICES(s.n, s.n),   OUT(double, s.n),
                               OUT(double, s.n),    INDICES(s.n + 1, links + 1),
                               INDICES(links, s.n), .values = OUT(double, links)};
    return veche_spectral_affinities(s.context, rows_of(s), graph_options(s, true),
                                     NEEDED(&result));
}

static veche_status forel(scene s) {
    const int64_t given = pick(3);
    veche_forel_options options = veche_default_forel_options(COUNT(given == 0 ? s.k : 0));
    options.radius = given == 1 ? REAL(ONE_OF(0.3, 5)) : -1;
    options.n_init = COUNT(2);
    return veche_forel(s.context, rows_of(s), NEEDED(&options), INDICES(s.n, s.n),
                       MAYBE(typed_room(s, s.n * s.d)), RESULT(veche_forel_result));
}

static veche_status krab(scene s) {
    veche_krab_options options = veche_default_krab_options(SIZE(s.k));
    options.lambda = pick(2);
    options.metric = metric(s);
    return veche_krab(s.context, rows_of(s), NEEDED(&options), INDICES(s.n, s.k),
                      RESULT(veche_krab_result));
}

static veche_status ball_cover(scene s) {
    veche_cover_options options = veche_default_cover_options(SIZE(s.k));
    options.n_init = SIZE(2);
    options.sample_size = COUNT(60);
    options.metric = metric(s);
    const veche_covers covers = {INDICES(2 * s.n, s.k), INDICES(2 * s.k, s.n),
                                 OUT(double, 2 * s.k)};
    TRY(veche_ball_cover(s.context, rows_of(s), NEEDED(&options), covers,
                         RESULT(veche_cover_result)));
    return veche_ball_predict(s.context, rows_of(s), matrix(s.k, s.d), NEEDED(numbers(s.k, 0, 9)),
                              metric(s), INDICES(s.n, s.k));
}

static veche_status k_etalons(scene s) {
    return veche_k_etalons(s.context, rows_of(s), pick(2), fit_options(s, INIT), fit_result(s));
}

static veche_status sequential(scene s) {
    return veche_sequential(s.context, rows_of(s), fit_options(s, INIT), fit_result(s));
}

static veche_status dynamic(scene s) {
    const int64_t n_typical = 1 + pick(4);
    TRY(veche_dynamic(s.context, rows_of(s), SIZE(n_typical), fit_options(s, INIT), fit_result(s),
                      INDICES(s.k * n_typical, s.n)));
    return veche_dynamic_predict(s.context, rows_of(s), matrix(s.k, s.d),
                                 NEEDED(integers(s.k, s.k)), OUT(int64_t, s.n));
}

static veche_status dynamic_gaussians(scene s) {
    return veche_dynamic_gaussians(s.context, rows_of(s), fit_options(s, INIT), fit_result(s),
                                   MAYBE(model_room(s, true)));
}

static veche_status mutual_absorption(scene s) {
    veche_absorption_options options = veche_default_absorption_options(COUNT(pick(2) * s.k));
    options.n_neighbors = COUNT(pick(2) * pick(9));
    options.metric = metric(s);
    return veche_mutual_absorption(s.context, rows_of(s), NEEDED(&options), INDICES(s.n, s.n),
                                   RESULT(veche_absorption_result));
}

static veche_status exact(scene s) {
    const int64_t algorithm = turn() % (VECHE_EXACT_SUBSETS + 1);
    const bool by_runs = algorithm == VECHE_EXACT_RUNS;
    const int64_t most = by_runs ? s.n : algorithm == VECHE_EXACT_BRANCH ? 40 : 10;
    s = (scene){s.context, s.n < most ? s.n : most, by_runs ? 1 : s.d, s.k % 7, s.dtype};
    veche_exact_options options = veche_default_exact_options(SIZE(s.k));
    options.algorithm = ENUM(algorithm, VECHE_EXACT_SUBSETS);
    options.objective = by_runs ? VECHE_EXACT_SQUARES : ANY(VECHE_EXACT_DIAMETER);
    options.metric = options.objective == VECHE_EXACT_SQUARES ? NULL : metric(s);
    options.budget = REAL(s.n > 30 ? 2e6 : ONE_OF(1e2, 1e5));
    return veche_exact(s.context, rows_of(s), NEEDED(&options), INDICES(s.n, s.k),
                       MAYBE(typed_room(s, s.k * s.d)), RESULT(veche_exact_result));
}

static veche_status silhouette(scene s) {
    const int64_t *rows = MAYBE(integers(s.k, s.n));
    return veche_silhouette_samples(s.context, rows_of(s), metric(s), labels_of(s), rows,
                                    rows ? SIZE(s.k) : 0, OUT(double, rows ? s.k : s.n));
}

static veche_status dunn(scene s) {
    return veche_dunn(s.context, rows_of(s), metric(s), labels_of(s), OUT(double, 1));
}

static veche_status precomputed_indices(scene s) {
    const int64_t *rows = MAYBE(integers(s.n, s.n));
    const veche_matrix *square = needed_matrix(distances(s.n, false));
    if (pick(2))
        return veche_silhouette_precomputed(s.context, square, labels_of(s), rows,
                                            OUT(double, s.n));
    return veche_dunn_precomputed(s.context, square, labels_of(s), rows,
                                  MAYBE(NEW(veche_dunn_extremes, 0, INFINITY)), OUT(double, 1));
}

static veche_status scatter(scene s) {
    return veche_scatter(s.context, rows_of(s), labels_of(s),
                         EACH(VECHE_SCATTER_INVARIANT_DETERMINANT), OUT(double, 1));
}

static veche_status score_fuzzy(scene s) {
    veche_fuzzy_score_options options = veche_default_fuzzy_score_options();
    double *memberships = ROOM(double, s.n *s.k);
    for (int64_t i = 0; i < s.n; i++)
        memberships[i * s.k + i % s.k] = 1;
    options.memberships = MAYBE(garbled_numbers(memberships, s.n * s.k));
    options.fit_m = options.memberships ? 2 : REAL(ONE_OF(2, 1.5));
    options.m = REAL(ONE_OF(2, 3));
    options.alpha = REAL(ONE_OF(1, 0.5));
    return veche_score_fuzzy(s.context, rows_of(s), matrix(s.k, s.d), &options,
                             OUT(veche_fuzzy_scores, 1));
}

static veche_status agreement(scene s) {
    const int64_t *other = NEEDED(integers(s.n, pick(2) ? s.k : 1 + pick(s.n)));
    double *score = ROOM(double, 1);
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

static veche_status consensus(scene s) {
    veche_consensus_options options = veche_consensus_defaults();
    options.method = EACH(VECHE_CONSENSUS_BIPARTITE);
    options.n_clusters = COUNT(pick(2) * s.k);
    options.n_init = COUNT(2);
    options.max_iter = COUNT(5);
    options.weigh_clusters = options.method == VECHE_CONSENSUS_KMEANS && pick(2);
    if (options.method == VECHE_CONSENSUS_SYNTHESIS) {
        options.functional = ANY(VECHE_FUNCTIONAL_ABSOLUTE);
        options.step = ANY(VECHE_STEP_BOUND);
    }
    veche_consensus_result result = {
        INDICES(s.n, s.n),       MAYBE_OUT(double, s.n),
        MAYBE_OUT(int64_t, s.n), MAYBE_OUT(double, s.n),
        MAYBE_OUT(double, 9),    .linkage = MAYBE_OUT(double, 4 * (s.n - 1))};
    return veche_consensus(s.context, committee(s), &options, NEEDED(&result));
}

static veche_status vote_shares(scene s) {
    return veche_vote_shares(s.context, committee(s), labels_of(s), SIZE(s.k),
                             OUT(double, s.n *s.k));
}

static int cauchy(void *data, const double *modes, int64_t k, const double *x, int64_t n,
                  double *densities) {
    for (int64_t i = 0; i < k * n; i++)
        densities[i] = 1 / (M_PI * (1 + (x[i % n] - modes[i / n]) * (x[i % n] - modes[i / n])));
    return data != NULL;
}

static veche_status mixture_1d(scene s) {
    veche_mixture_1d_options options = veche_mixture_1d_defaults();
    const int64_t k = 1 + s.k % 4;
    options.density.kind = EACH(VECHE_DENSITY_CUSTOM);
    if (options.density.kind == VECHE_DENSITY_CUSTOM)
        options.density = (veche_density){
            VECHE_DENSITY_CUSTOM, SIZE(1),
            NEEDED(garbled_numbers(copy_of((double[]){0, 40}, sizeof(double[2])), 2)),
            NEEDED(&s) ? cauchy : NULL, NULL};
    options.method = ENUM(pick(2) * VECHE_MIXTURE_1D_GENETIC, VECHE_MIXTURE_1D_POLYNOMIAL);
    options.max_iter = COUNT(2);
    options.prior = REAL(ONE_OF(0, 2));
    veche_mixture_1d_result mixture = {OUT(double, k), .parameters = OUT(double, 2 * k)};
    TRY(veche_mixture_1d(s.context, NEEDED(points(s.n, 1)), SIZE(s.n), SIZE(k), &options,
                         INDICES(s.n, k), NEEDED(&mixture)));
    mixture.weights = NEEDED(garbled_numbers(mixture.weights, k));
    mixture.parameters = NEEDED(garbled_numbers(mixture.parameters, 2 * k));
    mixture.n_components = SIZE(mixture.n_components);
    return veche_mixture_1d_predict(
        s.context, NEEDED(points(s.n, 1)), SIZE(s.n), NEEDED(&options.density), NEEDED(&mixture),
        MAYBE(output(s.n, sizeof(int64_t), k)), MAYBE_OUT(double, s.n *k));
}

static veche_lstsq_result *lstsq_result(int64_t count, int64_t n_coef, int64_t n_targets) {
    return NEEDED(NEW(veche_lstsq_result, OUT(double, count *n_coef), OUT(double, count *n_targets),
                      OUT(int64_t, count), OUT(double, count)));
}

static veche_status lstsq(scene s) {
    const int64_t parts = 1 + pick(2), count = pick(2) ? 1 : s.k, n = s.n / count * count;
    const int64_t d = pick(8) ? s.d : 150, n_targets = (int64_t)ONE_OF(1, 2, 20);
    if (pick(3) == 0)
        return veche_pinv(s.context, matrix(n, parts * d), SIZE(count), parts == 2, REAL(0),
                          OUT(double, n * parts * d));
    const veche_lstsq_options options = {parts == 2, weights(n), REAL(ONE_OF(0, 0, 0.1)), REAL(0)};
    return veche_lstsq(s.context, matrix(n, parts * d), matrix(n, parts * n_targets), SIZE(count),
                       &options, lstsq_result(count, parts * d * n_targets, n_targets));
}

/* The stream as it might come back from a file. */
static veche_lstsq_stream *restored(veche_lstsq_stream kept) {
    return NEEDED(NEW(veche_lstsq_stream, SIZE(kept.n_terms), SIZE(kept.n_targets), kept.is_complex,
                      COUNT(kept.n_rows),
                      NEEDED(garbled_numbers(kept.state, veche_lstsq_stream_size(&kept)))));
}

static veche_status lstsq_stream(scene s) {
    const int64_t parts = 1 + pick(2);
    veche_lstsq_stream empty = {s.d, 2, parts == 2, 0, NULL};
    empty.state = ROOM(double, veche_lstsq_stream_size(&empty));
    veche_lstsq_stream *part = restored(empty);
    TRY(veche_lstsq_add(s.context, matrix(s.n, parts * s.d), matrix(s.n, parts * 2), weights(s.n),
                        part));
    empty.state = ROOM(double, veche_lstsq_stream_size(&empty));
    veche_lstsq_stream *whole = restored(empty);
    TRY(veche_lstsq_merge(s.context, restored(*part), whole));
    return veche_lstsq_solve(s.context, restored(*whole), REAL(ONE_OF(0, 0.1)), REAL(0),
                             lstsq_result(1, parts * s.d * 2, 2));
}

static veche_polynomials *needed_model(veche_polynomials m) {
    return NEEDED(NEW(veche_polynomials, SIZE(m.n_clusters), SIZE(m.n_terms), SIZE(m.n_inputs),
                      SIZE(m.n_outputs), m.is_complex, NEEDED(m.exponents), NEEDED(m.shift),
                      NEEDED(m.scale), NEEDED(m.coef)));
}

static veche_status polynomials(scene s) {
    const int64_t parts = 1 + pick(2), n_terms = 1 + pick(2 * s.d + 1), cols = parts * s.d;
    int64_t *exponents = ROOM(int64_t, n_terms *s.d);
    for (int64_t t = 1; t < n_terms; t++)
        exponents[t * s.d + (t - 1) % s.d] = 1 + (t - 1) / s.d;
    const int64_t n_coef = s.k * n_terms * parts * 2;
    const veche_polynomials model = {s.k,
                                     n_terms,
                                     s.d,
                                     2,
                                     parts == 2,
                                     garbled_integers(exponents, n_terms * s.d),
                                     ROOM(double, s.k *cols),
                                     ROOM(double, s.k *s.d),
                                     ROOM(double, n_coef)};
    const veche_polynomial_report report = {
        OUT(int64_t, s.k),
        OUT(bool, s.k),
        OUT(int64_t, s.k),
        OUT(double, s.k),
        OUT(double, s.k * 2),
        OUT(double, s.k * 2 * cols),
        MAYBE_OUT(double, s.k * n_terms * n_terms * parts * parts)};
    TRY(veche_polynomials_fit(s.context, matrix(s.n, cols), matrix(s.n, parts * 2),
                              s.k > 1 ? labels_of(s) : NULL, weights(s.n), REAL(ONE_OF(0, 0.1)),
                              needed_model(model), NEEDED(&report)));
    garbled_integers(exponents, n_terms * s.d);
    garbled_numbers(model.shift, s.k * cols);
    garbled_numbers(model.scale, s.k * s.d);
    garbled_numbers(model.coef, n_coef);
    return veche_polynomials_predict(s.context, needed_model(model), matrix(s.n, cols),
                                     s.k > 1 ? labels_of(s) : NULL, OUT(double, s.n * parts * 2));
}

/* The seeds are enough to reach the options that matter, and the rows the paths for large input.
 * A path that few shapes reach gets a shape of its own. */
#define SCENARIO(play, n_seeds, most_rows) {#play, play, n_seeds, most_rows, 0, 0}
#define SHAPED(play, n_seeds, n, d, k) {#play "_" #n "x" #d, play, n_seeds, n, d, k}

const scenario SCENARIOS[] = {
    SCENARIO(core, 8, 99),
    SCENARIO(scaling, 24, 9000),
    SCENARIO(pdist, 96, 400),
    SCENARIO(cdist, 96, 400),
    SCENARIO(nearest, 96, 2500),
    SCENARIO(cluster_distances, 48, 700),
    SCENARIO(assignment, 48, 700),
    SCENARIO(linkage, 192, 600),
    SCENARIO(row_linkage, 48, 3000),
    SCENARIO(divisive, 24, 400),
    SCENARIO(genie, 32, 1500),
    SCENARIO(order_leaves, 24, 400),
    SCENARIO(cuts, 32, 5000),
    SCENARIO(kmeans, 96, 6000),
    SCENARIO(nearest_center, 32, 4000),
    SCENARIO(kmedoids, 48, 700),
    SCENARIO(fuzzy_cmeans, 32, 3000),
    SCENARIO(unascertained_means, 32, 3000),
    SCENARIO(gaussian_mixture, 48, 1000),
    SCENARIO(latent_classes, 24, 700),
    SCENARIO(density_peaks, 32, 1000),
    SCENARIO(spectral_affinities, 32, 1000),
    SCENARIO(forel, 32, 400),
    SCENARIO(krab, 24, 700),
    SCENARIO(ball_cover, 24, 700),
    SCENARIO(k_etalons, 24, 3000),
    SCENARIO(sequential, 24, 1000),
    SCENARIO(dynamic, 24, 700),
    SCENARIO(dynamic_gaussians, 24, 500),
    SCENARIO(mutual_absorption, 32, 700),
    SCENARIO(exact, 64, 3000),
    SCENARIO(silhouette, 32, 900),
    SCENARIO(dunn, 32, 900),
    SCENARIO(precomputed_indices, 24, 700),
    SCENARIO(scatter, 48, 5000),
    SCENARIO(score_fuzzy, 24, 3000),
    SCENARIO(agreement, 48, 3000),
    SCENARIO(consensus, 80, 1200),
    SCENARIO(vote_shares, 24, 3000),
    SCENARIO(mixture_1d, 48, 5000),
    SCENARIO(lstsq, 64, 1500),
    SCENARIO(lstsq_stream, 24, 3000),
    SCENARIO(polynomials, 32, 2000),
    SHAPED(nearest, 6, 2000, 24, 1),     /* shortlists in float32 */
    SHAPED(assignment, 5, 720, 1, 1),    /* auction */
    SHAPED(linkage, 4, 1700, 2, 1),      /* a matrix beyond the cache */
    SHAPED(row_linkage, 3, 1000, 70, 1), /* one search shared among threads */
    SHAPED(consensus, 5, 4400, 1, 3),    /* a search on a sample */
    SHAPED(lstsq_stream, 3, 6000, 3, 1), /* strips of rows */
    {0},
};
