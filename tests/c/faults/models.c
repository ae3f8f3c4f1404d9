/* Scenarios for committees, least squares, fits to blocks, and classifiers. */
#include "inputs.h"

static veche_status consensus(scene s) {
    veche_consensus_options options = veche_default_consensus_options();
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
        INDICES(s.n, s.n),       MAYBE_OUT(s.n, double),
        MAYBE_OUT(s.n, int64_t), MAYBE_OUT(s.n, double),
        MAYBE_OUT(9, double),    .linkage = MAYBE_OUT(4 * (s.n - 1), double)};
    return veche_consensus(s.context, committee(s), &options, NEEDED(&result));
}

static veche_status vote_shares(scene s) {
    return veche_vote_shares(s.context, committee(s), labels_of(s), SIZE(s.k),
                             OUT(s.n * s.k, double));
}

static int cauchy(void *data, const double *modes, int64_t k, const double *x, int64_t n,
                  double *densities) {
    for (int64_t i = 0; i < k * n; i++)
        densities[i] = 1 / (M_PI * (1 + (x[i % n] - modes[i / n]) * (x[i % n] - modes[i / n])));
    return data != NULL;
}

static veche_status mixture_1d(scene s) {
    veche_mixture_1d_options options = veche_default_mixture_1d_options();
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
    veche_mixture_1d_result mixture = {OUT(k, double), .parameters = OUT(2 * k, double)};
    TRY(veche_mixture_1d(s.context, NEEDED(points(s.n, 1)), SIZE(s.n), SIZE(k), &options,
                         INDICES(s.n, k), NEEDED(&mixture)));
    mixture.weights = NEEDED(garbled_numbers(mixture.weights, k));
    mixture.parameters = NEEDED(garbled_numbers(mixture.parameters, 2 * k));
    mixture.n_components = SIZE(mixture.n_components);
    return veche_mixture_1d_predict(
        s.context, NEEDED(points(s.n, 1)), SIZE(s.n), NEEDED(&options.density), NEEDED(&mixture),
        MAYBE(output(s.n, sizeof(int64_t), k)), MAYBE_OUT(s.n * k, double));
}

static veche_lstsq_result *lstsq_result(int64_t count, int64_t n_coef, int64_t n_targets) {
    return NEEDED(NEW(veche_lstsq_result, OUT(count * n_coef, double),
                      OUT(count * n_targets, double), OUT(count, int64_t), OUT(count, double)));
}

static veche_status lstsq(scene s) {
    const int64_t parts = 1 + pick(2), count = pick(2) ? 1 : s.k, n = s.n / count * count;
    const int64_t d = pick(8) ? s.d : 150, n_targets = (int64_t)ONE_OF(1, 2, 20);
    if (pick(3) == 0)
        return veche_pinv(s.context, matrix(n, parts * d), SIZE(count), parts == 2, REAL(0),
                          OUT(n * parts * d, double));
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
    empty.state = ROOM(veche_lstsq_stream_size(&empty), double);
    veche_lstsq_stream *part = restored(empty);
    TRY(veche_lstsq_add(s.context, matrix(s.n, parts * s.d), matrix(s.n, parts * 2), weights(s.n),
                        part));
    empty.state = ROOM(veche_lstsq_stream_size(&empty), double);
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

static veche_polynomials new_model(scene s, int64_t parts) {
    const int64_t n_terms = 1 + pick(2 * s.d + 1);
    int64_t *exponents = ROOM(n_terms * s.d, int64_t);
    for (int64_t t = 1; t < n_terms; t++)
        exponents[t * s.d + (t - 1) % s.d] = 1 + (t - 1) / s.d;
    veche_polynomials made = {s.k, n_terms, s.d, 2, .is_complex = parts == 2};
    made.exponents = garbled_integers(exponents, n_terms * s.d);
    made.shift = ROOM(s.k * s.d * parts, double);
    made.scale = ROOM(s.k * s.d, double);
    made.coef = output(s.k * n_terms * 2 * parts, sizeof(double), 0);
    return made;
}

static veche_polynomial_report *new_report(veche_polynomials m) {
    const int64_t k = m.n_clusters, parts = 1 + m.is_complex, side = parts * m.n_terms;
    return NEEDED(NEW(veche_polynomial_report, OUT(k, int64_t), OUT(k, bool), OUT(k, int64_t),
                      OUT(k, double), OUT(2 * k, double), OUT(2 * k * m.n_inputs * parts, double),
                      MAYBE_OUT(k * side * side, double)));
}

static veche_status polynomials(scene s) {
    const int64_t parts = 1 + pick(2), cols = parts * s.d;
    const veche_polynomials model = new_model(s, parts);
    TRY(veche_polynomials_fit(s.context, matrix(s.n, cols), matrix(s.n, parts * 2),
                              s.k > 1 ? labels_of(s) : NULL, weights(s.n), REAL(ONE_OF(0, 0.1)),
                              needed_model(model), new_report(model)));
    garbled_integers((int64_t *)model.exponents, model.n_terms * s.d);
    garbled_numbers(model.shift, s.k * cols);
    garbled_numbers(model.scale, s.k * s.d);
    garbled_numbers(model.coef, s.k * model.n_terms * 2 * parts);
    return veche_polynomials_predict(s.context, needed_model(model), matrix(s.n, cols),
                                     s.k > 1 ? labels_of(s) : NULL, OUT(s.n * parts * 2, double));
}

/* Outputs 0 and 1 of each step, from any variables at the last few. */
static veche_status equations(scene s) {
    const int64_t parts = 1 + pick(2), n_variables = s.d + 2, cols = parts * s.d;
    const veche_polynomials model = new_model(s, parts);
    memcpy(model.scale, numbers(s.k * s.d, 1, 2), (size_t)(s.k * s.d) * sizeof(double));
    memcpy(model.coef, numbers(s.k * model.n_terms * 2 * parts, 0, 0.1),
           (size_t)(s.k * model.n_terms * 2 * parts) * sizeof(double));
    double *grid = numbers(s.n * n_variables * parts, 0, 1);
    for (int64_t i = s.n / 2; i < s.n; i++)
        grid[i * n_variables * parts] = NAN;
    const veche_equation *equation =
        NEW(veche_equation, model, NEEDED(integers(s.d, n_variables)), NEEDED(integers(s.d, 3)),
            NEEDED(integers(2, 2)), NEEDED(numbers(cols, 0, 1)), NEEDED(numbers(s.d, 1, 2)),
            NEEDED(points(s.k, cols)), NEEDED(points(2 * s.k, cols)));
    return veche_run_equations(
        s.context, NEEDED(equation), SIZE(1),
        NEEDED(NEW(veche_steps, SIZE(s.n), SIZE(n_variables), NEEDED(grid), NEEDED(grid),
                   OUT(s.n * n_variables, int64_t), INDICES(s.n, VECHE_FLAG_MISSING + 1))));
}

typedef struct {
    veche_table_block halves[2];
    veche_context context;
    veche_status status;
    int64_t n_asks, spoiled_ask;
    double *later;
    int64_t room;
} table;

/* One request of a fit is answered with arguments that can be spoiled. Replies are trusted. */
static int ask(void *data, const double *request, int64_t size, double *reply, int64_t reply_size) {
    table *t = data;
    const bool is_chosen = t->n_asks++ == t->spoiled_ask;
    if (is_chosen || reply_size > t->room)
        t->later = ROOM(t->room = reply_size, double);
    t->status = veche_answer(&t->context, request, size, t->halves, reply, reply_size);
    if (t->status == VECHE_OK)
        t->status =
            is_chosen
                ? veche_answer(&t->context, NEEDED(request), SIZE(size), NEEDED(t->halves + 1),
                               NEEDED(t->later), SIZE(reply_size))
                : veche_answer(&t->context, request, size, t->halves + 1, t->later, reply_size);
    if (t->status == VECHE_OK)
        t->status =
            is_chosen
                ? veche_merge_replies(&t->context, NEEDED(request), SIZE(size), NEEDED(t->later),
                                      NEEDED(reply), SIZE(reply_size))
                : veche_merge_replies(&t->context, request, size, t->later, reply, reply_size);
    return t->status != VECHE_OK;
}

static veche_status fit_centers(scene s, const veche_blocks *given) {
    const scene sample = {s.context, (s.n + s.k) / 2, s.d, s.k, s.dtype};
    veche_fit_options *options = fit_options(sample, ALL);
    veche_fit_result result = {INDICES(sample.n, s.k), .sizes = MAYBE_OUT(s.k, int64_t)};
    const veche_mixture_options mixture = {.covariance = pick(4)};
    if (options)
        options->blocks = given;
    if (turn() % 4 == 0)
        return veche_kmeans(s.context, rows_of(sample), VECHE_EUCLIDEAN, options, &result);
    if (turn() % 4 == 1)
        return veche_fuzzy_cmeans(s.context, rows_of(sample), 2, options, &result, NULL, NULL);
    return veche_gaussian_mixture(s.context, rows_of(sample), &mixture, options, &result, NULL,
                                  NULL);
}

static veche_status blocks(scene s) {
    const bool fits_polynomials = turn() % 4 == 3;
    table t = {.context = *s.context, .spoiled_ask = pick(5)};
    for (int64_t half = 0; half < 2; half++) {
        const int64_t n = (s.n + half) / 2;
        t.halves[half] =
            (veche_table_block){COUNT(half * (s.n / 2)), .x = view(points(n, s.d), n, s.d)};
        if (fits_polynomials) {
            t.halves[half].y = (veche_matrix){points(n, 2), n, 2, VECHE_FLOAT64};
            t.halves[half].labels = integers(n, s.k);
        }
    }
    const veche_blocks given = {NEEDED(&t) ? ask : NULL, &t};
    const veche_polynomials model = new_model(s, 1);
    const veche_status status =
        fits_polynomials ? veche_polynomials_fit_blocks(s.context, NEEDED(&given), REAL(0),
                                                        needed_model(model), new_report(model))
                         : fit_centers(s, &given);
    return t.status == VECHE_OK ? status : t.status;
}

static veche_status etalons(scene s) {
    double *spreads = OUT(s.k, double);
    TRY(veche_etalons_fit(s.context, rows_of(s), labels_of(s), SIZE(s.k), OUT(s.k * s.d, double),
                          spreads));
    const bool by_spreads = pick(2);
    return veche_etalons_predict(s.context, rows_of(s), matrix(s.k, s.d),
                                 by_spreads ? garbled_numbers(spreads, s.k) : NULL,
                                 by_spreads ? NULL : metric(s), INDICES(s.n, s.k));
}

/* An array of a model as it might come back from a file. */
static void *stored_integers(const void *data, int64_t count, size_t size) {
    const int64_t n_words = count * (int64_t)(size / sizeof(int64_t));
    return count ? NEEDED(garbled_integers(copy_of(data, count * size), n_words)) : NULL;
}

static double *stored_numbers(const double *data, int64_t count) {
    return NEEDED(garbled_numbers(copy_of(data, count * sizeof *data), count));
}

static veche_status splitting(scene s) {
    veche_splitting_options options = veche_default_splitting_options();
    options.max_levels = COUNT(pick(2) ? 3 : options.max_levels);
    options.accuracy = REAL(ONE_OF(1, 0.9));
    veche_splitting fitted = {0}, kept;
    TRY(veche_splitting_fit(s.context, rows_of(s), labels_of(s), SIZE(s.k), &options,
                            NEEDED(&fitted)));
    kept = (veche_splitting){SIZE(s.d), COUNT(s.k), SIZE(fitted.n_nodes), SIZE(fitted.n_spheres),
                             .n_branches = SIZE(fitted.n_branches)};
    kept.nodes = stored_integers(fitted.nodes, fitted.n_nodes, sizeof *kept.nodes);
    kept.centers = stored_numbers(fitted.centers, fitted.n_spheres * s.d);
    kept.radii = stored_numbers(fitted.radii, fitted.n_spheres);
    kept.classes = stored_integers(fitted.classes, fitted.n_spheres, sizeof *kept.classes);
    kept.branches = stored_integers(fitted.branches, fitted.n_branches, sizeof *kept.branches);
    veche_splitting_free(&fitted);
    return veche_splitting_predict(s.context, rows_of(s), NEEDED(&kept), pick(2),
                                   INDICES(s.n, s.k));
}

/* Full trees, in which node i has the children 2 i + 1 and 2 i + 2. */
static veche_status forest_votes(scene s) {
    enum { SPLITS = 7, NODES = 2 * SPLITS + 1 };
    const int64_t n_trees = 1 + pick(20), n_nodes = n_trees * NODES;
    int64_t *roots = ROOM(n_trees, int64_t), *links = ROOM(3 * n_nodes, int64_t);
    for (int64_t i = 0; i < n_nodes; i++) {
        const int64_t root = roots[i / NODES] = i - i % NODES, low = 2 * i - root + 1;
        const int64_t split[] = {pick(s.d), low, low + 1}, leaf[] = {-1, pick(s.k), 0};
        memcpy(links + 3 * i, i - root < SPLITS ? split : leaf, sizeof leaf);
    }
    garbled_integers(links, 3 * n_nodes);
    const double *thresholds = points(n_nodes, 1);
    veche_tree_node *nodes = ROOM(n_nodes, veche_tree_node);
    for (int64_t i = 0; i < n_nodes; i++, links += 3)
        nodes[i] = (veche_tree_node){(int32_t)links[0], (int32_t)links[1], (int32_t)links[2],
                                     (float)thresholds[i]};
    const veche_forest forest = {SIZE(s.k), SIZE(n_trees), SIZE(n_nodes),
                                 NEEDED(garbled_integers(roots, n_trees)), NEEDED(nodes)};
    return veche_forest_votes(s.context, rows_of(s), NEEDED(&forest), OUT(s.n * s.k, int64_t));
}

const scenario MODEL_SCENARIOS[] = {
    SCENARIO(consensus, 60, 1200),       SCENARIO(vote_shares, 24, 3000),
    SCENARIO(mixture_1d, 48, 5000),      SCENARIO(lstsq, 64, 1500),
    SCENARIO(lstsq_stream, 24, 3000),    SCENARIO(polynomials, 32, 2000),
    SHAPED(consensus, 5, 4400, 1, 3),    /* a search on a sample */
    SHAPED(lstsq_stream, 3, 6000, 3, 1), /* strips of rows */
    SCENARIO(equations, 16, 2000),       SCENARIO(blocks, 48, 1500),
    SCENARIO(etalons, 32, 3000),         SCENARIO(splitting, 32, 1000),
    SCENARIO(forest_votes, 64, 2000),    {0},
};
