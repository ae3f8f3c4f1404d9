/* Scenarios for the clustering methods. */
#include "inputs.h"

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
    double *init = ROOM(s.k, double);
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
                              MAYBE_OUT(s.n * s.k, double),
                              has_density ? MAYBE_OUT(s.n, double) : NULL);
}

static veche_status fuzzy_cmeans(scene s) {
    double *model = MAYBE(model_room(s, false));
    TRY(veche_fuzzy_cmeans(s.context, rows_of(s), REAL(ONE_OF(2, 1.3)), fit_options(s, ALL),
                           fit_result(s), model, MAYBE_OUT(1, int64_t)));
    return model ? soft_predict(s, model, false, false) : VECHE_OK;
}

static veche_status unascertained_means(scene s) {
    double *model = MAYBE(model_room(s, false));
    TRY(veche_unascertained_means(s.context, rows_of(s), ANY(VECHE_MASS_ALL), fit_options(s, ALL),
                                  fit_result(s), model, MAYBE_OUT(s.d, double),
                                  MAYBE_OUT(1, int64_t)));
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
    veche_mixture_result mixture = {MAYBE_OUT(s.k, double), MAYBE_OUT(cells[kind], double),
                                    MAYBE_OUT(s.k, bool), .redundant = MAYBE_OUT(s.d, bool)};
    double *model = MAYBE(model_room(s, correlated));
    TRY(veche_gaussian_mixture(s.context, rows_of(s), options, fit_options(s, ALL), fit_result(s),
                               model, MAYBE(&mixture)));
    return model ? soft_predict(s, model, correlated, true) : VECHE_OK;
}

static veche_status latent_classes(scene s) {
    enum { LEVELS = 3 };
    const int64_t n_columns = pick(3), n_starts = 1 + pick(2);
    const int64_t *wide = integers(s.n * n_columns, LEVELS);
    int32_t *codes = ROOM(s.n * n_columns, int32_t);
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
        INDICES(s.n, s.k), OUT(s.k * s.d, double), OUT(s.k * s.d * s.d, double),
        .level_shares = n_columns > 0 ? OUT(s.k * n_columns * LEVELS, double) : NULL};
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
    veche_peaks_result result = {INDICES(s.n, s.k), .masses = MAYBE_OUT(s.n, double)};
    return veche_density_peaks(s.context, rows_of(s), graph_options(s, false), NEEDED(&result));
}

static veche_status spectral_affinities(scene s) {
    const int64_t links = 2 * s.n * (s.n < 99 ? s.n + 10 : VECHE_SPECTRAL_NEIGHBORS);
    veche_affinities result = {INDICES(s.n, s.n),   INDICES(s.n, s.n),
                               INDICES(s.n, s.n),   OUT(s.n, double),
                               OUT(s.n, double),    INDICES(s.n + 1, links + 1),
                               INDICES(links, s.n), .values = OUT(links, double)};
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
                                 OUT(2 * s.k, double)};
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
                                 NEEDED(integers(s.k, s.k)), OUT(s.n, int64_t));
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

const scenario FIT_SCENARIOS[] = {
    SCENARIO(kmeans, 96, 4000),
    SCENARIO(nearest_center, 32, 4000),
    SCENARIO(kmedoids, 48, 700),
    SCENARIO(fuzzy_cmeans, 32, 3000),
    SCENARIO(unascertained_means, 24, 2500),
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
    {0},
};
