#include "cluster/alternate.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "cluster/blocks.h"
#include "cluster/seeding.h"
#include "core/labels.h"
#include "core/memory.h"
#include "core/sort.h"

/* Blocks whose statistics outgrow PARTIAL_BYTES still run one to a thread, up to a number. */
enum { WANTED_BLOCKS = 64, PARTIAL_BYTES = 8 << 20, MOST_BEYOND_BYTES = 8 };

static const double SHORTEST_BLOCK_NS = 10e3, LONGEST_BLOCK_NS = 10e6;
static const double TRIAL_TOL = 1e-3;
static const double STATISTIC_NS = 0.4;   /* to clear one and merge it */
static const double MERGING_SHARE = 0.03; /* of a block's time, at most */

veche_fit_options veche_default_fit_options(int64_t n_clusters) {
    return (veche_fit_options){.n_clusters = n_clusters, .n_init = 1, .max_iter = 300, .tol = 1e-4};
}

static bool check_options(veche_call *call, const veche_fit_options *options,
                          const veche_fit_result *result, int64_t n_rows, int flags) {
    if (!veche_check_pointer(call, options, "options") ||
        !veche_check_pointer(call, result, "result") ||
        !veche_check_pointer(call, result->labels, "labels") ||
        !veche_check_n_clusters(call, options->n_clusters, n_rows))
        return false;
    if (options->blocks && !(flags & VECHE_ALLOW_BLOCKS))
        return veche_invalid(call, "this fit needs all its rows in X; set blocks to NULL");
    if (options->n_clusters > INT32_MAX)
        return veche_invalid(call, "n_clusters must be below 2^31");
    if (options->n_init < 1 || options->max_iter < 1)
        return veche_invalid(call, "n_init and max_iter must be at least 1");
    return options->tol >= 0 ||
           veche_invalid(call, "tol is %g; it must be at least 0", options->tol);
}

bool veche_check_fit(veche_call *call, const veche_fit_options *options,
                     const veche_fit_result *result, int64_t n_rows) {
    return check_options(call, options, result, n_rows, 0);
}

bool veche_open_fit(veche_call *call, const veche_matrix *x, const veche_fit_options *options,
                    veche_fit_result *result, int flags, veche_fit *fit) {
    veche_rows *rows = &fit->rows;
    veche_stage(call, 0, 0);
    if (!veche_check_shape(call, x, "X", 0) ||
        !check_options(call, options, result, x->rows, flags) ||
        !veche_view_rows(call, x, options->sample_weight,
                         options->blocks ? 0 : flags & VECHE_ALLOW_GAPS, rows) ||
        (options->blocks && !veche_survey_blocks(call, options->blocks, rows)))
        return false;
    const veche_matrix init = {options->init, options->n_clusters, x->cols, VECHE_FLOAT64};
    if (init.data && !veche_check_matrix(call, &init, "init", 0, NULL))
        return false;
    if (rows->count == 0)
        return veche_invalid(call, "X has nothing but gaps (NaN) in the rows that have weight");
    if (!(flags & VECHE_UNIT_ROWS))
        veche_scale_rows(rows, rows->extent);
    else if (!veche_normalize_rows(call, rows))
        return false;
    fit->options = *options;
    fit->result = result;
    fit->census = NULL;
    fit->k = options->n_clusters;
    if (!options->init)
        fit->k = veche_count_distinct(call, rows, fit->k);
    return fit->k > 0;
}

typedef struct {
    const veche_method *method;
    int64_t count, grain, at_once; /* rows, rows in a block, and blocks in a round */
    int64_t first_row, n_blocks;   /* of the round */
    int64_t stride;                /* whole cache lines, so that threads share none */
    double *partial, *total;
} sweep_job;

static void accumulate_block(void *argument, veche_chunk chunk) {
    const sweep_job *job = argument;
    double *statistics = job->partial + chunk.index * job->stride;
    memset(statistics, 0, (size_t)job->stride * sizeof *statistics);
    chunk.begin += job->first_row;
    chunk.end += job->first_row;
    job->method->accumulate(job->method->state, chunk, statistics);
}

static void merge_blocks(void *argument, veche_chunk chunk) {
    const sweep_job job = *(const sweep_job *)argument;
    for (int64_t block = 0; block < job.n_blocks; block++)
        for (int64_t i = chunk.begin; i < chunk.end; i++)
            job.total[i] += job.partial[block * job.stride + i];
}

static int64_t block_rows(int64_t count, const veche_method *method) {
    const double merging_ns = STATISTIC_NS * (double)method->n_statistics;
    double ns = fmin(method->row_ns * (double)count / WANTED_BLOCKS, LONGEST_BLOCK_NS);
    ns = fmax(ns, fmin(merging_ns / MERGING_SHARE, LONGEST_BLOCK_NS));
    ns = fmax(ns, SHORTEST_BLOCK_NS);
    return veche_round_up((int64_t)(ns / method->row_ns) + 1, VECHE_ROW_STEP);
}

static bool plan_sweep(veche_call *call, int64_t count, const veche_method *method,
                       double *statistics, sweep_job *job) {
    const int64_t grain = block_rows(count, method);
    const int64_t stride = veche_round_up(method->n_statistics, 8);
    const int64_t fewest = veche_min(veche_thread_count(call), MOST_BEYOND_BYTES);
    const int64_t at_once =
        veche_min(veche_ceil_div(count, grain), veche_max(PARTIAL_BYTES / 8 / stride, fewest));
    *job = (sweep_job){method, count, grain, at_once, .stride = stride, .total = statistics};
    job->partial = veche_alloc(call, veche_product(at_once, stride), sizeof(double));
    return job->partial && veche_touch(call, job->partial, at_once * stride, sizeof(double)) &&
           veche_touch(call, statistics, method->n_statistics, sizeof *statistics);
}

/* The blocks run in rounds, which bounds the memory of their statistics and changes no sum. */
static bool sweep(veche_call *call, sweep_job job) {
    const veche_method *method = job.method;
    if (method->gather)
        return method->gather(call, method->state, job.total);
    const int64_t round = job.at_once * job.grain;
    memset(job.total, 0, (size_t)method->n_statistics * sizeof *job.total);
    for (; job.first_row < job.count; job.first_row += round) {
        const veche_loop blocks = {veche_min(job.count - job.first_row, round), job.grain,
                                   method->row_ns, method->scratch_size};
        job.n_blocks = veche_chunk_count(blocks);
        const veche_loop merge =
            veche_loop_of(method->n_statistics, STATISTIC_NS * (double)job.n_blocks);
        if (!veche_parallel(call, blocks, accumulate_block, &job) ||
            !veche_parallel(call, merge, merge_blocks, &job))
            return false;
    }
    return true;
}

bool veche_sweep_rows(veche_call *call, int64_t count, const veche_method *method,
                      double *statistics) {
    sweep_job job;
    const bool done = plan_sweep(call, count, method, statistics, &job) && sweep(call, job);
    veche_free(call, job.partial);
    return done;
}

static bool place_given_centers(veche_call *call, const veche_fit *fit,
                                const veche_method *method) {
    const veche_rows *rows = &fit->rows;
    const double farthest = rows->dtype == VECHE_FLOAT32 ? 0x1p50 : 0x1p400;
    for (int64_t c = 0; c < fit->k; c++) {
        const double *given = fit->options.init + c * rows->cols;
        const double length =
            rows->row_factors ? veche_length(given, VECHE_FLOAT64, rows->cols) : 1;
        if (length == 0)
            return veche_invalid(call,
                                 "row %" PRId64 " of init is all zeros, so it has no direction", c);
        for (int64_t j = 0; j < rows->cols; j++) {
            double z = given[j] * rows->scale / length;
            if (rows->factors)
                z = (z - rows->offsets[j]) * rows->factors[j];
            if (!(fabs(z) <= farthest))
                return veche_invalid(call,
                                     "init at row %" PRId64 ", column %" PRId64
                                     " is out of all proportion to X; start nearer to the data",
                                     c, j);
            method->model[c * method->width + j] = z;
        }
    }
    return true;
}

bool veche_place_centers(veche_call *call, const veche_fit *fit, const veche_method *method,
                         int64_t start) {
    veche_random random = veche_random_stream(fit->options.seed, (uint64_t)start);
    return fit->options.init ? place_given_centers(call, fit, method)
                             : veche_seed_centers(call, &fit->rows, fit->k, method->cityblock,
                                                  &random, method->model, method->width);
}

/* One of several runs of steps, which share the progress equally. */
typedef struct {
    int64_t index, count;
    double tol;
} leg;

/* Steps on from the method's present model. `converged` is by the fit's own tolerance. */
static bool take_steps(veche_call *call, const veche_fit *fit, sweep_job plan, leg part,
                       veche_fit_result *run) {
    const veche_method *method = plan.method;
    const double *statistics = plan.total;
    const int64_t max_iter = fit->options.max_iter;
    if (!sweep(call, plan))
        return false;
    while (run->n_iter < max_iter) {
        double change;
        const double done =
            ((double)part.index + (double)run->n_iter / (double)max_iter) / (double)part.count;
        veche_stage(call, done, done);
        if (!veche_poll(call, 0) || !method->update(call, method->state, statistics, &change) ||
            (change != 0 && !sweep(call, plan)))
            return false;
        run->n_iter++;
        run->converged = change <= fit->options.tol;
        if (change <= part.tol)
            break;
    }
    return method->objective(call, method->state, statistics, &run->objective);
}

/* Most steps only polish, so where a method can resume, the starts compete before they are done. */
bool veche_alternate(veche_call *call, const veche_fit *fit, const veche_method *method) {
    const int64_t n_starts = fit->options.init ? 1 : fit->options.n_init;
    const double tol = fit->options.tol;
    const bool trials = method->resume && n_starts > 1 && tol > 0 && tol < TRIAL_TOL;
    const size_t model_bytes = (size_t)(fit->k * method->width) * sizeof(double);
    double *best = n_starts > 1 ? veche_alloc(call, 1, model_bytes) : NULL;
    double *statistics = veche_alloc(call, method->n_statistics, sizeof *statistics);
    veche_fit_result *result = fit->result;
    sweep_job plan;
    if (!plan_sweep(call, fit->rows.count, method, statistics, &plan))
        return false;
    leg part = {0, n_starts + (trials && n_starts < INT64_MAX), trials ? TRIAL_TOL : tol};
    for (; part.index < n_starts; part.index++) {
        veche_fit_result run = *result;
        run.n_iter = 0;
        run.converged = false;
        if (!veche_place_centers(call, fit, method, part.index) ||
            !method->start(call, method->state) || !take_steps(call, fit, plan, part, &run))
            return false;
        if (part.index == 0 || run.objective < result->objective) {
            *result = run;
            if (best)
                memcpy(best, method->model, model_bytes);
        }
    }
    if (best)
        memcpy(method->model, best, model_bytes);
    if (trials && !result->converged) {
        veche_fit_result run = *result;
        part.tol = tol;
        if (!method->resume(call, method->state) || !take_steps(call, fit, plan, part, &run))
            return false;
        *result = run;
    }
    veche_free(call, plan.partial);
    veche_free(call, statistics);
    veche_free(call, best);
    return true;
}

/* Numbers the clusters that label a row by first appearance, leaves -1 for the rest, and counts the
 * first. */
static int64_t number_used(veche_call *call, const veche_fit *fit, int64_t *number) {
    int64_t count = 0;
    for (int64_t c = 0; c < fit->k; c++)
        number[c] = -1;
    if (fit->census) {
        int64_t *order = veche_alloc(call, fit->k, sizeof *order);
        if (order && veche_argsort(call, fit->census + fit->k, fit->k, order))
            for (; count < fit->k && fit->census[order[count]] > 0; count++)
                number[order[count]] = count;
        return count;
    }
    for (int64_t i = 0; i < fit->rows.count && count < fit->k; i++) {
        const int64_t c = fit->result->labels[veche_source_row(&fit->rows, i)];
        if (number[c] < 0)
            number[c] = count++;
    }
    return count;
}

/* Sets number[c] for each cluster that is to stay, leaves -1 for the rest, and counts the first. */
static int64_t number_clusters(veche_call *call, const veche_fit *fit, bool drop_unused,
                               int64_t *number) {
    int64_t count = number_used(call, fit, number);
    if (fit->options.init)
        count = 0;
    for (int64_t c = 0; c < fit->k; c++)
        if (number[c] < 0 ? !drop_unused : fit->options.init != NULL)
            number[c] = count++;
    return count;
}

typedef struct {
    int64_t *labels;
    const int64_t *number;
} relabel_job;

static void relabel_chunk(void *argument, veche_chunk chunk) {
    const relabel_job job = *(const relabel_job *)argument;
    for (int64_t i = chunk.begin; i < chunk.end; i++)
        if (job.labels[i] >= 0)
            job.labels[i] = job.number[job.labels[i]];
}

bool veche_close_fit(veche_call *call, const veche_fit *fit, const veche_method *method,
                     bool drop_unused) {
    const veche_rows *rows = &fit->rows;
    veche_fit_result *result = fit->result;
    const size_t record_bytes = (size_t)method->width * sizeof(double);
    double *records = veche_alloc(call, fit->k, record_bytes);
    int64_t *number = veche_alloc(call, fit->k, sizeof *number);
    if (!number)
        return false;
    result->n_clusters = number_clusters(call, fit, drop_unused, number);
    if (call->status != VECHE_OK)
        return false;
    memcpy(records, method->model, (size_t)fit->k * record_bytes);
    bool renumbered = false;
    for (int64_t c = 0; c < fit->k; c++) {
        renumbered |= number[c] != c;
        if (number[c] < 0)
            continue;
        const double *record = records + c * method->width;
        memcpy(method->model + number[c] * method->width, record, record_bytes);
        if (result->starts)
            result->starts[number[c]] = c;
        if (fit->census && result->sizes)
            result->sizes[number[c]] = (int64_t)fit->census[c];
        for (int64_t j = 0; result->centers && j < rows->cols; j++) {
            const double scaled =
                rows->factors ? record[j] / rows->factors[j] + rows->offsets[j] : record[j];
            veche_set(result->centers, rows->x.dtype, number[c] * rows->cols + j,
                      scaled / rows->scale);
        }
    }
    relabel_job job = {result->labels, number};
    return !renumbered ||
           veche_parallel(call, veche_loop_of(rows->x.rows, 0.5), relabel_chunk, &job);
}
