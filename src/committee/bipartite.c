/* A spectral cut of the graph that joins each row to its clusters (Fern and Brodley, 2004).
 *
 * Its singular vectors on the clusters' side are the eigenvectors of a walk from clusters to rows
 * and back. One step of the walk is one pass of O(n T k) time, so no square matrix is formed. They
 * are found by subspace iteration with a Chebyshev filter (Zhou and Saad, 2007), and k-means then
 * divides the clusters and the rows in their span.
 */
#include <math.h>
#include <string.h>

#include "cluster/kmeans.h"
#include "committee/methods.h"
#include "committee/pass.h"
#include "core/matrix.h"
#include "core/memory.h"
#include "core/random.h"
#include "linalg/eigen.h"
#include "linalg/vectors.h"

enum { SPARE_VECTORS = 3, MOST_DEGREE = 24, DEFAULT_STARTS = 10 };

/* A filter that gains more than this would leave too few digits of the weaker vectors. */
static const double MOST_GAIN = 1e7;
static const double LEAST_VALUE = 1e-8;    /* below it, an eigenvector says nothing of the rows */
static const double LEAST_DEGREE = 1e-100; /* keeps the quotients finite */

typedef struct {
    const veche_ballots *ballots;
    int64_t n_vectors, length, width; /* a vector has an entry per line */
    double *scale;                    /* per line: its voter's weight / sqrt(its degree) */
    double *turnout;                  /* per row: its degree */
    double *table, *sums;
    double *basis, *image, *spare; /* n_vectors x length; the image is the basis after a step */
    double *values;
    int64_t n_steps;
} walk;

static void swap(double **a, double **b) {
    double *first = *a;
    *a = *b;
    *b = first;
}

static void measure_block(const void *job, const veche_row_block *block) {
    const walk *w = job;
    const int64_t first_column[VECHE_BLOCK_ROWS] = {0};
    for (int64_t i = 0; i < block->count; i++)
        w->turnout[block->begin + i] = block->scores[i * block->width];
    veche_pass_kernels_float64()->tally(block, first_column);
}

static bool measure_degrees(veche_call *call, const walk *w) {
    const int64_t width = veche_table_width(1);
    const veche_voter *voters = w->ballots->voters, *end = voters + w->ballots->n_voters;
    for (const veche_voter *voter = voters; voter < end; voter++)
        for (int64_t code = 1; code <= voter->n_clusters; code++)
            w->table[(voter->first_line + code) * width] = voter->weight;
    if (!veche_run_pass(call, w->ballots, (veche_pass){width, .table = w->table, .sums = w->sums},
                        measure_block, w))
        return false;
    for (int64_t line = 0; line < w->length; line++)
        w->scale[line] = w->sums[line * width] > LEAST_DEGREE
                             ? sqrt(w->table[line * width] / w->sums[line * width])
                             : 0;
    return true;
}

static void step_block(const void *job, const veche_row_block *block) {
    const walk *w = job;
    for (int64_t i = 0; i < block->count; i++) {
        const double factor = 1 / w->turnout[block->begin + i];
        for (int64_t v = 0; v < w->n_vectors; v++)
            block->scores[i * w->width + v] *= factor;
    }
    veche_pass_kernels_float64()->scatter(block);
}

static bool step(veche_call *call, walk *w, const double *from, double *to) {
    for (int64_t v = 0; v < w->n_vectors; v++)
        for (int64_t line = 0; line < w->length; line++)
            w->table[line * w->width + v] = w->scale[line] * from[v * w->length + line];
    w->n_steps++;
    if (!veche_run_pass(call, w->ballots,
                        (veche_pass){w->width, .table = w->table, .sums = w->sums}, step_block, w))
        return false;
    for (int64_t v = 0; v < w->n_vectors; v++)
        for (int64_t line = 0; line < w->length; line++)
            to[v * w->length + line] = w->scale[line] * w->sums[line * w->width + v];
    return true;
}

/* Gram-Schmidt, twice over for the digits that the filter costs. */
static bool orthonormalize(veche_call *call, const walk *w) {
    for (int64_t v = 0; v < w->n_vectors && veche_poll(call, 0); v++) {
        double *vector = w->basis + v * w->length;
        for (int round = 0; round < 2; round++)
            for (const double *other = w->basis; other < vector; other += w->length)
                veche_add_multiple(vector, -veche_dot(vector, other, w->length), other, w->length);
        const double norm = sqrt(veche_dot(vector, vector, w->length));
        for (int64_t line = 0; norm > 0 && line < w->length; line++)
            vector[line] /= norm;
    }
    return call->status == VECHE_OK;
}

static void rotate(veche_call *call, walk *w, const double *rotation, double **vectors) {
    const int64_t m = w->n_vectors, length = w->length;
    memset(w->spare, 0, (size_t)(m * length) * sizeof(double));
    for (int64_t v = 0; v < m && veche_poll(call, 0); v++)
        for (int64_t u = 0; u < m; u++)
            veche_add_multiple(w->spare + v * length, rotation[v * m + u], *vectors + u * length,
                               length);
    swap(vectors, &w->spare);
}

/* Rayleigh-Ritz: turns the basis into the best eigenvectors within its span. */
static bool extract(veche_call *call, walk *w) {
    const int64_t m = w->n_vectors, length = w->length;
    double *projected = veche_alloc(call, 2 * m * m, sizeof *projected);
    if (!projected || !orthonormalize(call, w) || !step(call, w, w->basis, w->image))
        return false;
    double *rotation = projected + m * m;
    for (int64_t v = 0; v < m && veche_poll(call, 0); v++)
        for (int64_t u = 0; u <= v; u++)
            projected[v * m + u] = projected[u * m + v] =
                veche_dot(w->basis + v * length, w->image + u * length, length);
    if (!veche_symmetric_eigen(call, projected, m, w->values, rotation))
        return false;
    rotate(call, w, rotation, &w->basis);
    rotate(call, w, rotation, &w->image);
    veche_free(call, projected);
    return call->status == VECHE_OK;
}

/* A residual that is small beside the gap to the unwanted values means an accurate span. */
static bool has_converged(const walk *w, int64_t k) {
    const double tolerance = fmax(1e-3 * (w->values[k - 1] - w->values[w->n_vectors - 1]), 1e-5);
    for (int64_t v = 0; v < k; v++) {
        const double *image = w->image + v * w->length;
        if (veche_dot(image, image, w->length) - w->values[v] * w->values[v] >
            tolerance * tolerance)
            return false;
    }
    return true;
}

/* Applies the polynomial that stays within [-1, 1] on the unwanted values and grows fastest above.
 */
static bool filter(veche_call *call, walk *w, int64_t k) {
    const double cutoff = fmax(fmin(w->values[w->n_vectors - 1], 0.995 * w->values[k - 1]), 1e-3);
    const double degree = fmin(acosh(MOST_GAIN) / acosh(2 / cutoff - 1), MOST_DEGREE);
    const int64_t size = w->n_vectors * w->length;
    for (int64_t at = 0; at < size; at++)
        w->spare[at] = 2 / cutoff * w->image[at] - w->basis[at];
    swap(&w->basis, &w->spare);
    for (int power = 2; power <= degree; power++) {
        if (!step(call, w, w->basis, w->image))
            return false;
        for (int64_t at = 0; at < size; at++)
            w->spare[at] = 2 * (2 / cutoff * w->image[at] - w->basis[at]) - w->spare[at];
        swap(&w->basis, &w->spare);
    }
    return true;
}

static bool start_walk(veche_call *call, const veche_ballots *ballots, int64_t k, uint64_t seed,
                       walk *w) {
    const int64_t length = ballots->n_lines;
    const int64_t m = veche_min(veche_round_up(k + SPARE_VECTORS + k / 8, 8), length);
    *w = (walk){ballots, m, length, .width = veche_table_width(m)};
    w->table = veche_make_table(call, ballots, w->width);
    w->sums = veche_make_table(call, ballots, w->width);
    w->scale = veche_alloc(call, length, sizeof(double));
    w->turnout = veche_alloc(call, ballots->n_rows, sizeof(double));
    w->values = veche_alloc(call, m, sizeof(double));
    w->basis = veche_alloc(call, m * length, sizeof(double));
    w->image = veche_alloc(call, m * length, sizeof(double));
    w->spare = veche_alloc(call, m * length, sizeof(double));
    if (!w->spare || !measure_degrees(call, w))
        return false;
    memset(w->table, 0, (size_t)(length * w->width) * sizeof(double));
    veche_random random = veche_random_stream(seed, 1);
    for (int64_t at = 0; at < m * length; at++)
        w->basis[at] = veche_random_uniform(&random) - 0.5;
    return true;
}

/* Scales each cluster's entries in the first n_dims vectors to unit length, and lists them in
 * `nodes`. The table then gives each row the weighted mean of its clusters' directions. */
static veche_matrix place_clusters(const walk *w, int64_t n_dims, float *nodes) {
    int64_t n_nodes = 0;
    for (int64_t t = 0; t < w->ballots->n_voters; t++) {
        const veche_voter *voter = &w->ballots->voters[t];
        for (int64_t code = 1; code <= voter->n_clusters; code++, n_nodes++) {
            const int64_t line = voter->first_line + code;
            double *entries = w->table + line * w->width;
            for (int64_t v = 0; v < n_dims; v++)
                entries[v] =
                    w->values[v] > LEAST_VALUE ? w->image[v * w->length + line] / w->values[v] : 0;
            const double norm = sqrt(veche_dot(entries, entries, n_dims)) + LEAST_DEGREE;
            for (int64_t v = 0; v < n_dims; v++) {
                nodes[n_nodes * n_dims + v] = (float)(entries[v] / norm);
                entries[v] *= voter->weight / norm;
            }
        }
    }
    return (veche_matrix){nodes, n_nodes, n_dims, VECHE_FLOAT32};
}

typedef struct {
    const double *turnout;
    int64_t n_dims;
    float *rows;
} embedding;

static void embed_block(const void *job, const veche_row_block *block) {
    const embedding *e = job;
    for (int64_t i = 0, row = block->begin; i < block->count; i++, row++) {
        const double factor = 1 / e->turnout[row];
        for (int64_t v = 0; v < e->n_dims; v++)
            e->rows[row * e->n_dims + v] = (float)(block->scores[i * block->width + v] * factor);
    }
}

/* k-means divides the clusters, and one more step places the rows. Clusters average out the noise
 * of their rows, whereas a search among rows would sooner split a large group than keep a small
 * one. It is left for when the clusters have fewer than k directions. */
static bool divide(veche_call *call, const walk *w, int64_t n_dims,
                   const veche_consensus_options *options, int64_t *labels) {
    const int64_t n = w->ballots->n_rows, k = options->n_clusters;
    const embedding e = {w->turnout, n_dims,
                         veche_alloc(call, veche_product(n, n_dims), sizeof(float))};
    float *nodes = veche_alloc(call, w->length * n_dims, sizeof *nodes);
    veche_fit_result fit = {.centers = veche_alloc(call, k * n_dims, sizeof(float)),
                            .labels = veche_alloc(call, w->length, sizeof(int64_t))};
    if (!fit.labels)
        return false;
    const veche_matrix clusters = place_clusters(w, n_dims, nodes);
    const veche_matrix rows = {e.rows, n, n_dims, VECHE_FLOAT32};
    veche_fit_options settings = veche_default_fit_options(k);
    settings.n_init = options->n_init ? options->n_init : DEFAULT_STARTS;
    settings.seed = options->seed;
    if (k <= clusters.rows && !veche_fit_kmeans(call, &clusters, VECHE_EUCLIDEAN, &settings, &fit))
        return false;
    if (fit.n_clusters == k) {
        veche_matrix start = {fit.centers, k, n_dims, VECHE_FLOAT32};
        if (!veche_convert(call, &start, VECHE_FLOAT64, 1, &start))
            return false;
        settings.init = start.data;
        settings.n_init = settings.max_iter = 1;
    }
    fit.labels = labels;
    return veche_run_pass(call, w->ballots, (veche_pass){w->width, .table = w->table}, embed_block,
                          &e) &&
           veche_fit_kmeans(call, &rows, VECHE_EUCLIDEAN, &settings, &fit);
}

bool veche_cut_bipartite(veche_call *call, const veche_ballots *ballots,
                         const veche_consensus_options *options, veche_consensus_result *result) {
    const int64_t k = veche_min(options->n_clusters, ballots->n_lines);
    walk w;
    if (!start_walk(call, ballots, k, options->seed, &w) || !extract(call, &w))
        return false;
    while (!has_converged(&w, k) && w.n_steps < options->max_iter)
        if (!filter(call, &w, k) || !extract(call, &w))
            return false;
    result->converged = has_converged(&w, k);
    result->n_iter = w.n_steps;
    return divide(call, &w, k, options, result->labels);
}
