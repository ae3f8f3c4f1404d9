/* k-medoids by FasterPAM (medoids.h). O(n^2) distances a pass. Memory is O(n) beside one packed
 * copy of the rows, unless their distances are dear enough to be stored. */
#include "veche/kmedoids.h"

#include <math.h>
#include <string.h>

#include "cluster/alternate.h"
#include "cluster/medoids.h"
#include "core/labels.h"
#include "core/machine.h"
#include "core/memory.h"
#include "core/sort.h"
#include "distance/nearest.h"
#include "distance/source.h"

enum { DRAWS_PER_MEDOID = 8, SHORTLIST_DIVISOR = 32 };

static const double DEAR_NS = 1.5;      /* for one distance */
static const double STORED_SHARE = 0.1; /* of the machine's memory, at most */

typedef struct {
    veche_fit_options options;
    veche_space space; /* of rows */
    veche_medoids search;
    int64_t *given;                    /* the objects to start from, or NULL */
    int64_t *candidates, n_candidates; /* the objects that have weight */
    double *prices;                    /* of each, in the last pass */
} medoid_fit;

static bool store_if_dear(veche_call *call, veche_medoid_source *source) {
    const veche_space *space = source->space;
    const veche_dtype dtype = space->targets.dtype;
    const int64_t n = source->n;
    veche_strips strips = {.cols = space->targets.cols,
                           .lanes = veche_tile_kernels_for(dtype)->lanes};
    if (veche_pair_ns(&space->formula, &strips) < DEAR_NS ||
        (double)n * (double)n * (double)veche_dtype_size(dtype) >
            STORED_SHARE * veche_memory_limit())
        return true;
    void *square = veche_alloc(call, n * n, veche_dtype_size(dtype));
    if (!veche_pack(call, &space->targets, NULL, n, &strips) ||
        !veche_store_tiles(call, (veche_pairs){&space->formula, &space->targets, &strips, false},
                           square))
        return false;
    veche_free(call, strips.data);
    source->space = NULL;
    source->stored = (veche_matrix){square, n, n, dtype};
    return true;
}

/* Rows keep their dtype here, where a hierarchy would widen them. */
static bool open_objects(veche_call *call, const veche_objects *objects, veche_space *space,
                         veche_medoid_source *source) {
    if (objects->form == VECHE_OBJECT_ROWS) {
        *source = (veche_medoid_source){space, .n = objects->values.rows};
        return veche_make_space(
            call, (veche_space_request){&objects->values, "X", .metric = objects->metric}, space);
    }
    veche_source checked;
    if (!veche_open_source(call, objects, &checked))
        return false;
    *source = (veche_medoid_source){.stored = objects->values,
                                    .condensed = objects->form == VECHE_OBJECT_CONDENSED,
                                    .n = checked.n};
    return true;
}

/* The order is random, since neighbors in the table are often alike. It keeps runs of a tile's
 * length, which a condensed matrix reads much faster. */
static bool order_candidates(veche_call *call, medoid_fit *fit, veche_random *random) {
    const double *weights = fit->options.sample_weight;
    int64_t *kept = veche_alloc(call, fit->search.source.n, sizeof *kept), n_kept = 0;
    int64_t *runs = veche_alloc(call, fit->search.source.n, sizeof *runs), n_runs = 0;
    if (!runs)
        return false;
    for (int64_t i = 0; i < fit->search.source.n; i++)
        if (!weights || weights[i] > 0)
            kept[n_kept++] = i;
    for (int64_t begin = 0; begin < n_kept; begin += VECHE_MEDOID_GROUP)
        runs[n_runs++] = begin;
    veche_random_sample(random, runs, n_runs, n_runs);
    fit->n_candidates = 0;
    for (int64_t r = 0; r < n_runs; r++)
        for (int64_t i = runs[r]; i < veche_min(runs[r] + VECHE_MEDOID_GROUP, n_kept); i++)
            fit->candidates[fit->n_candidates++] = kept[i];
    veche_free(call, runs);
    veche_free(call, kept);
    return true;
}

/* Tries each of `count` candidates once, while the progress goes from `from` to `to`. */
static bool try_all(veche_call *call, medoid_fit *fit, const int64_t *candidates, int64_t count,
                    double from, double to, bool *any_swapped) {
    *any_swapped = false;
    for (int64_t at = 0; at < count; at += VECHE_MEDOID_BATCH) {
        const double done = from + (to - from) * (double)at / (double)count;
        bool swapped;
        veche_stage(call, done, done);
        if (!veche_swap_batch(call, &fit->search, candidates + at,
                              veche_min(count - at, VECHE_MEDOID_BATCH), fit->prices + at,
                              &swapped))
            return false;
        *any_swapped |= swapped;
    }
    return true;
}

/* One swap often makes way for another, nearly always with a candidate that came close in the last
 * pass. Retrying only those saves whole passes. */
static bool retry_shortlist(veche_call *call, medoid_fit *fit, double done) {
    const int64_t n = fit->n_candidates;
    const int64_t count = veche_min(n / SHORTLIST_DIVISOR + 4 * fit->search.k, n / 2);
    int64_t *shortlist = veche_alloc(call, n, sizeof *shortlist);
    if (!shortlist || !veche_argsort(call, fit->prices, n, shortlist))
        return false;
    for (int64_t i = 0; i < count; i++)
        shortlist[i] = fit->candidates[shortlist[i]];
    for (bool swapped = true; swapped;)
        if (!try_all(call, fit, shortlist, count, done, done, &swapped))
            return false;
    veche_free(call, shortlist);
    return true;
}

static bool run_start(veche_call *call, medoid_fit *fit, int64_t start, veche_fit_result *run) {
    veche_medoids *search = &fit->search;
    veche_random random = veche_random_stream(fit->options.seed, (uint64_t)start);
    const int64_t n_draws = fit->given ? 0 : DRAWS_PER_MEDOID * search->k;
    if (!order_candidates(call, fit, &random) ||
        !veche_draw_medoids(call, search, fit->given, &random) ||
        !veche_swap_drawn(call, search, veche_min(n_draws, fit->n_candidates / 2), &random))
        return false;
    const double end = (double)(start + 1) / (double)fit->options.n_init;
    double done = (double)start / (double)fit->options.n_init;
    bool swapped = true;
    for (run->n_iter = 0; swapped && run->n_iter < fit->options.max_iter; run->n_iter++) {
        const double from = done;
        done = (done + end) / 2; /* the number of passes is unknown */
        if (!try_all(call, fit, fit->candidates, fit->n_candidates, from, done, &swapped) ||
            (swapped && !retry_shortlist(call, fit, done)))
            return false;
    }
    run->converged = !swapped;
    run->objective = search->total;
    return true;
}

/* Rows are labeled as a prediction would label them, so that the two agree on near ties too. */
static bool find_nearest(veche_call *call, const medoid_fit *fit, const int64_t *medoids, int64_t k,
                         int64_t *labels, void *distances) {
    const veche_medoid_source *source = &fit->search.source;
    if (fit->space.targets.data) {
        veche_space space = fit->space;
        return veche_take_rows(call, &fit->space.targets, medoids, k, &space.targets) &&
               veche_find_neighbors(call, &space, (veche_neighbors){1, false, distances, labels});
    }
    for (int64_t m = 0; m < k && veche_poll(call, 0); m++)
        for (int64_t i = 0; i < source->n; i++) {
            const double distance =
                i == medoids[m] ? 0 : veche_stored_distance(source, medoids[m], i);
            if (m == 0 || i == medoids[m] ||
                distance < veche_get(distances, fit->search.dtype, i)) {
                veche_set(distances, fit->search.dtype, i, distance);
                labels[i] = m;
            }
        }
    return call->status == VECHE_OK;
}

/* Takes the medoids in rising order, and leaves them in the order of their clusters. */
static bool label_objects(veche_call *call, const medoid_fit *fit, veche_fit_result *result,
                          int64_t *medoids) {
    const int64_t n = fit->search.source.n, k = result->n_clusters;
    const double *weights = fit->options.sample_weight;
    void *distances = veche_alloc(call, n, veche_dtype_size(fit->search.dtype));
    int64_t *rising = veche_alloc(call, k, sizeof *rising);
    int64_t *number = veche_alloc(call, k, sizeof *number);
    if (!number || !find_nearest(call, fit, medoids, k, result->labels, distances))
        return false;
    result->objective = 0;
    for (int64_t i = 0; i < n; i++)
        result->objective +=
            (weights ? weights[i] : 1) * veche_get(distances, fit->search.dtype, i);
    memcpy(rising, medoids, (size_t)k * sizeof *rising);
    result->n_clusters = veche_renumber(result->labels, n, k, number);
    for (int64_t m = 0; m < k; m++)
        if (number[m] >= 0)
            medoids[number[m]] = rising[m];
    return true;
}

/* Gives each cluster the number of the start that it grew from. */
static void number_as_given(const veche_medoids *search, int64_t *labels, int64_t *medoids) {
    int64_t *number = search->stale; /* which is free by now */
    for (int64_t slot = 0; slot < search->count; slot++) {
        medoids[slot] = search->medoids[slot];
        number[labels[medoids[slot]]] = slot;
    }
    for (int64_t i = 0; i < search->source.n; i++)
        labels[i] = number[labels[i]];
}

static bool read_init(veche_call *call, int64_t n, medoid_fit *fit) {
    fit->options.n_init = 1;
    fit->given = veche_alloc(call, fit->options.n_clusters, sizeof *fit->given);
    for (int64_t c = 0; fit->given && c < fit->options.n_clusters; c++) {
        const double index = fit->options.init[c];
        if (!(index >= 0 && index < (double)n && index == floor(index)))
            return veche_invalid(call, "init has %g, which is not the index of an object", index);
        fit->given[c] = (int64_t)index;
    }
    return fit->given != NULL;
}

static bool kmedoids(veche_call *call, const veche_objects *objects,
                     const veche_fit_options *options, veche_fit_result *result, int64_t *medoids) {
    medoid_fit fit = {0};
    veche_medoid_source source;
    veche_stage(call, 0, 0);
    if (!veche_check_pointer(call, objects, "objects") ||
        !veche_check_pointer(call, medoids, "medoids") ||
        !open_objects(call, objects, &fit.space, &source) ||
        !veche_check_fit(call, options, result, source.n) ||
        !veche_check_weights(call, options->sample_weight, source.n, "sample_weight"))
        return false;
    fit.options = *options;
    if (options->init && !read_init(call, source.n, &fit))
        return false;
    fit.candidates = veche_alloc(call, source.n, sizeof *fit.candidates);
    fit.prices = veche_alloc(call, source.n, sizeof *fit.prices);
    source.weights = options->sample_weight;
    if ((source.space && !store_if_dear(call, &source)) ||
        !veche_make_medoids(call, source, options->n_clusters, &fit.search))
        return false;
    for (int64_t start = 0; start < fit.options.n_init; start++) {
        veche_fit_result run = *result;
        if (!run_start(call, &fit, start, &run))
            return false;
        if (start > 0 && run.objective >= result->objective)
            continue;
        *result = run;
        result->n_clusters = 0;
        for (int64_t i = 0; i < source.n; i++)
            if (fit.search.is_medoid[i])
                medoids[result->n_clusters++] = i;
    }
    if (!label_objects(call, &fit, result, medoids))
        return false;
    if (fit.given && result->n_clusters == fit.search.count)
        number_as_given(&fit.search, result->labels, medoids);
    return true;
}

veche_status veche_kmedoids(veche_context *context, const veche_objects *objects,
                            const veche_fit_options *options, veche_fit_result *result,
                            int64_t *medoids) {
    veche_call call = veche_begin(context);
    kmedoids(&call, objects, options, result, medoids);
    return veche_end(&call);
}
