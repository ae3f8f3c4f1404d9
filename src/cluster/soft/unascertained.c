/* Unascertained means: memberships that fall with a weighted distance, in which a feature counts
 * by how far apart the centers lie along it. The formulas are reconstructed; see docs/fuzzy.md.
 *
 * A step takes O(nkd) time, and the start O(s^2 d) for a sample of s <= 2000 rows.
 */
#include <math.h>
#include <string.h>

#include "cluster/soft/soft.h"
#include "core/memory.h"
#include "core/random.h"
#include "core/sort.h"

enum { MOST_SAMPLED = 2000, BAND = 6 /* rows whose distances are computed together */ };

static const double OFFSET = 1e-8; /* added to each distance */

/* The density start. */

typedef struct {
    veche_matrix sample;
    veche_strips packed;
    double *weights;
    int64_t neighbor;
    double radius;
    double *per_row;
} density_job;

/* From the sample's rows in a range to all of them. */
static double *squared_distances(const density_job *job, int64_t begin, int64_t end,
                                 double *squares) {
    const int64_t size = job->sample.rows;
    veche_distance_block(&(veche_formula){.fold = VECHE_FOLD_SQUARES}, &job->sample, &job->packed,
                         &(veche_block){begin, end, 0, size, squares, size, false});
    return squares;
}

static void find_reaches(void *argument, veche_chunk chunk) {
    const density_job *job = argument;
    double *squares = squared_distances(job, chunk.begin, chunk.end, chunk.scratch);
    for (int64_t row = chunk.begin; row < chunk.end; row++, squares += job->sample.rows)
        job->per_row[row] = sqrt(veche_select(squares, job->sample.rows, job->neighbor));
}

static void find_densities(void *argument, veche_chunk chunk) {
    const density_job job = *(const density_job *)argument;
    const double *squares = squared_distances(&job, chunk.begin, chunk.end, chunk.scratch);
    for (int64_t row = chunk.begin; row < chunk.end; row++, squares += job.sample.rows) {
        double density = 0;
#pragma omp simd reduction(+ : density)
        for (int64_t i = 0; i < job.sample.rows; i++) {
            const double weight = job.weights[i];
            density += squares[i] <= job.radius * job.radius ? weight : 0;
        }
        job.per_row[row] = density;
    }
}

static bool take_sample(veche_call *call, const veche_fit *fit, int64_t size, density_job *job) {
    const veche_rows *rows = &fit->rows;
    double *sample = veche_alloc(call, size * rows->cols, sizeof *sample);
    job->sample = (veche_matrix){sample, size, rows->cols, VECHE_FLOAT64};
    job->weights = veche_alloc(call, size, sizeof(double));
    if (!job->weights)
        return false;
    veche_random random = veche_random_stream(fit->options.seed, UINT64_MAX);
    for (int64_t i = 0; i < size; i++) { /* one row from each of `size` equal runs */
        const int64_t first = i * rows->count / size, next = (i + 1) * rows->count / size;
        const int64_t row = first + veche_random_below(&random, next - first);
        veche_transform_row(rows, row, sample + i * rows->cols);
        job->weights[i] = veche_row_weight(rows, row);
    }
    return veche_pack(call, &job->sample, NULL, size, &job->packed);
}

/* The densest row, and then each time the row of greatest density x distance from those taken.
 * If the sample has too few distinct rows, the seeds that the loop chose are kept. */
static bool start_by_density(veche_call *call, const veche_soft *soft) {
    const int64_t k = soft->fit.k, d = soft->fit.rows.cols;
    const int64_t size = veche_min(soft->fit.rows.count, MOST_SAMPLED);
    density_job job = {.neighbor = veche_min(veche_max(size / (2 * k), 1), size - 1),
                       .per_row = veche_alloc(call, size, sizeof(double))};
    double *nearest = veche_alloc(call, 2 * size, sizeof *nearest);
    double *centers = veche_alloc(call, k * d, sizeof *centers);
    const veche_loop loop = {size, BAND, (double)size * (2 + 0.03 * (double)d),
                             BAND * size * (int64_t)sizeof(double)};
    if (!take_sample(call, &soft->fit, size, &job) ||
        !veche_parallel(call, loop, find_reaches, &job))
        return false;
    for (int64_t i = 0; i < size; i++) {
        job.radius += job.per_row[i] / (double)size;
        nearest[i] = 1;
    }
    if (!veche_parallel(call, loop, find_densities, &job))
        return false;
    for (int64_t c = 0; c < k; c++) {
        int64_t best = 0;
        for (int64_t i = 1; i < size; i++)
            best = job.per_row[i] * nearest[i] > job.per_row[best] * nearest[best] ? i : best;
        if (nearest[best] == 0 || !veche_poll(call, 0))
            return call->status == VECHE_OK;
        memcpy(centers + c * d, veche_row(&job.sample, best), (size_t)d * sizeof *centers);
        squared_distances(&job, best, best + 1, nearest + size);
        for (int64_t i = 0; i < size; i++)
            nearest[i] = fmin(sqrt(nearest[size + i]), c == 0 ? INFINITY : nearest[i]);
    }
    memcpy(soft->method.model, centers, (size_t)(k * d) * sizeof *centers);
    return true;
}

/* The steps. */

/* Each feature's share of the variance of the centers; the model's scales are its root. */
static void weigh_features(const veche_soft *soft) {
    const int64_t k = soft->fit.k, d = soft->fit.rows.cols;
    const double *centers = soft->method.model;
    double *scales = soft->model.geometry.scales, total = 0;
    for (int64_t j = 0; j < d; j++) {
        double mean = 0, squares = 0;
        for (int64_t c = 0; c < k; c++)
            mean += centers[c * d + j] / (double)k;
        for (int64_t c = 0; c < k; c++)
            squares += (centers[c * d + j] - mean) * (centers[c * d + j] - mean);
        total += scales[j] = squares;
    }
    for (int64_t j = 0; j < k * d; j++)
        scales[j] = j >= d ? scales[j - d] : sqrt(total > 0 ? scales[j] / total : 1 / (double)d);
}

static bool start(veche_call *call, void *state) {
    const veche_soft *soft = state;
    const int64_t mark = veche_mark(call);
    if (!soft->fit.options.init && soft->n_started == 0 && !start_by_density(call, soft))
        return false;
    veche_release(call, mark);
    veche_install_centers(soft);
    weigh_features(soft);
    return true;
}

static bool update(veche_call *call, void *state, const double *statistics, double *change) {
    (void)call;
    *change = veche_move_centers(state, statistics);
    weigh_features(state);
    return true;
}

static bool scale_to_range(veche_call *call, veche_rows *rows) {
    const int64_t d = rows->cols;
    double *least = veche_alloc(call, 3 * d, sizeof *least);
    if (!least)
        return false;
    double *factors = least + d;
    rows->dtype = VECHE_FLOAT64;
    for (int64_t i = 0; i < rows->count; i++) {
        const double *z = veche_read_row(rows, i, least + 2 * d);
        for (int64_t j = 0; j < d; j++) {
            least[j] = i == 0 || z[j] < least[j] ? z[j] : least[j];
            factors[j] = i == 0 || z[j] > factors[j] ? z[j] : factors[j];
        }
    }
    for (int64_t j = 0; j < d; j++)
        factors[j] = isfinite(1 / (factors[j] - least[j])) ? 1 / (factors[j] - least[j]) : 1;
    rows->offsets = least;
    rows->factors = factors;
    return true;
}

static bool fit(veche_call *call, veche_soft *soft, double *model, double *feature_weights,
                int64_t *n_merged) {
    veche_rows *rows = &soft->fit.rows;
    soft->method = (veche_method){.width = rows->cols, .start = start, .update = update};
    if (!scale_to_range(call, rows) || !veche_open_soft(call, soft, model, 2, OFFSET) ||
        !veche_alternate(call, &soft->fit, &soft->method))
        return false;
    veche_install_centers(soft);
    weigh_features(soft);
    for (int64_t j = 0; feature_weights && j < rows->cols; j++)
        feature_weights[j] = pow(soft->model.geometry.scales[j], 2);
    if (!veche_count_merged(call, soft, n_merged))
        return false;
    soft->fit.result->objective /= rows->weight_scale;
    return veche_close_soft(call, soft, NULL);
}

veche_status veche_unascertained_means(veche_context *context, const veche_matrix *x,
                                       veche_mass mass, const veche_fit_options *options,
                                       veche_fit_result *result, double *model,
                                       double *feature_weights, int64_t *n_merged) {
    veche_call call = veche_begin(context);
    veche_soft soft = {.masses = mass == VECHE_MASS_OWN ? VECHE_BY_NEAREST_MEMBERSHIP
                                                        : VECHE_BY_MEMBERSHIP,
                       .order = VECHE_MEANS};
    if (mass != VECHE_MASS_OWN && mass != VECHE_MASS_ALL)
        veche_record(&call, VECHE_INVALID_INPUT, "mass is %d, which is unknown", mass);
    else if (veche_open_fit(&call, x, options, result, 0, &soft.fit))
        fit(&call, &soft, model, feature_weights, n_merged);
    return veche_end(&call);
}
