/* Covering the rows by k balls with the least sum of squared radii.
 *
 * The search (balls.c) runs on a sample of m rows, half of them the most outlying, which decide the
 * radii. The balls then grow to hold every row. A start takes O(m^2) time a round, plus O(n k d).
 */
#include <math.h>
#include <string.h>

#include "classical/balls.h"
#include "classical/rows.h"
#include "core/labels.h"
#include "core/memory.h"
#include "distance/space.h"
#include "veche/classical.h"

enum { SAMPLE_PER_BALL = 4 };

veche_cover_options veche_default_cover_options(int64_t n_clusters) {
    return (veche_cover_options){.n_clusters = n_clusters, .n_init = 10, .sample_size = 512};
}

typedef struct {
    double score, distance;
} choice;

typedef struct {
    veche_dtype dtype;
    const double *radii;
    double unit; /* to rank by the growth of the squared radius, in this unit; 0: by the ratio */
    choice *choices;
    int64_t *labels;
} choice_job;

static double score_of(const choice_job *job, double distance, double radius) {
    if (job->unit > 0)
        return (distance - radius) / job->unit * ((distance + radius) / job->unit);
    return distance > 0 ? distance / radius : 0;
}

/* The ball of least score, and of those the nearest. */
static void choose_in_block(void *argument, const veche_block *block, veche_chunk chunk) {
    const choice_job *job = argument;
    for (int64_t i = chunk.begin; i < chunk.end; i++) {
        const int64_t row = (i - chunk.begin) * block->stride - block->col_begin;
        choice *best = &job->choices[i];
        for (int64_t c = block->col_begin; c < block->col_end; c++) {
            const double distance = veche_get(block->values, job->dtype, row + c);
            const double score = score_of(job, distance, job->radii[c]);
            if (c == 0 || score < best->score ||
                (score == best->score && distance < best->distance)) {
                *best = (choice){score, distance};
                job->labels[i] = c;
            }
        }
    }
}

static bool choose_balls(veche_call *call, const veche_space *space, const veche_strips *centers,
                         choice_job job) {
    const veche_pairs pairs = {&space->formula, &space->queries, centers, false};
    return veche_reduce_tiles(call, pairs, veche_tile_loop(pairs), choose_in_block, &job);
}

typedef struct {
    int64_t *rows, n;
    double *distances; /* over `unit`, which is the greatest */
    double unit;
} sample;

static bool measure_sample(veche_call *call, const veche_space *space, sample *s) {
    veche_matrix rows;
    if (!veche_take_rows(call, &space->targets, s->rows, s->n, &rows))
        return false;
    s->distances = veche_distance_matrix(call, &space->formula, &rows);
    if (!s->distances)
        return false;
    s->unit = 0;
    for (int64_t i = 0; i < s->n * s->n; i++)
        s->unit = s->distances[i] > s->unit ? s->distances[i] : s->unit;
    s->unit = s->unit > 0 ? s->unit : 1;
    for (int64_t i = 0; i < s->n * s->n; i++)
        s->distances[i] /= s->unit;
    return true;
}

/* Of rows at distance 0 only the first is kept, so that no two centers can coincide. */
static bool draw_sample(veche_call *call, const veche_space *space, int64_t size, uint64_t seed,
                        sample *s) {
    const int64_t n = space->targets.rows;
    *s = (sample){veche_alloc(call, n, sizeof *s->rows), .n = veche_min(size, n)};
    if (!s->rows || !veche_fits(call, 8 * (double)s->n * (double)s->n, "lower sample_size"))
        return false;
    for (int64_t i = 0; i < n; i++)
        s->rows[i] = i;
    if (size < n) {
        veche_random random = veche_random_stream(seed, 0);
        veche_random_sample(&random, s->rows, n, size);
        if (!veche_farthest_first(call, &space->formula, &space->targets, size / 2, s->rows))
            return false;
    }
    if (!measure_sample(call, space, s))
        return false;
    const int64_t drawn = s->n;
    s->n = 0;
    for (int64_t i = 0; i < drawn; i++) {
        int64_t twin = 0;
        while (twin < i && s->distances[i * drawn + twin] > 0)
            twin++;
        if (twin == i)
            s->rows[s->n++] = s->rows[i];
    }
    if (s->n == drawn)
        return true;
    veche_free(call, s->distances);
    return measure_sample(call, space, s);
}

/* One start: k centers, their radii, and a label per row. */
static bool cover_once(veche_call *call, const veche_space *space, const sample *s, int64_t k,
                       veche_random random, veche_covers out) {
    const int64_t mark = veche_mark(call), n = space->targets.rows;
    int64_t *centers = veche_alloc(call, k, sizeof *centers);
    int64_t *new_number = veche_alloc(call, k, sizeof *new_number);
    double *radii = veche_alloc(call, k, sizeof *radii);
    choice *choices = veche_alloc(call, n, sizeof *choices);
    if (!choices || !veche_search_balls(call, s->distances, s->n, k, random, centers, radii))
        return false;
    for (int64_t c = 0; c < k; c++) {
        centers[c] = s->rows[centers[c]];
        radii[c] *= s->unit;
    }
    veche_strips packed;
    choice_job job = {space->targets.dtype, radii, s->unit, choices, out.labels};
    if (!veche_pack(call, &space->targets, centers, k, &packed) ||
        !choose_balls(call, space, &packed, job))
        return false;
    memset(radii, 0, (size_t)k * sizeof *radii);
    for (int64_t i = 0; i < n; i++)
        radii[out.labels[i]] = fmax(radii[out.labels[i]], choices[i].distance);
    job.unit = 0;
    if (!choose_balls(call, space, &packed, job))
        return false;
    veche_renumber(out.labels, n, k, new_number); /* each ball has at least its center */
    for (int64_t c = 0; c < k; c++) {
        out.centers[new_number[c]] = centers[c];
        out.radii[new_number[c]] = radii[c];
    }
    veche_release(call, mark);
    return true;
}

static bool fit(veche_call *call, const veche_matrix *x, const veche_cover_options *options,
                veche_covers covers, veche_cover_result *result) {
    veche_space space;
    if (!veche_make_space(call, (veche_space_request){x, "X", .metric = options->metric}, &space) ||
        !veche_check_n_clusters(call, options->n_clusters, x->rows))
        return false;
    if (options->n_init < 1 || options->sample_size < 1)
        return veche_invalid(call, "n_init and sample_size must be at least 1");
    if (!veche_check_length(call, veche_product(options->n_init, x->rows), "labels"))
        return false;
    const int64_t size = veche_max(options->sample_size, SAMPLE_PER_BALL * options->n_clusters);
    sample s;
    if (!draw_sample(call, &space, size, options->seed, &s))
        return false;
    *result = (veche_cover_result){.n_clusters = veche_min(options->n_clusters, s.n)};
    double least = INFINITY;
    for (int64_t i = 0; i < options->n_init; i++) {
        const int64_t at = i * options->n_clusters;
        const veche_covers out = {covers.labels + i * x->rows, covers.centers + at,
                                  covers.radii + at};
        const veche_random random = veche_random_stream(options->seed, (uint64_t)i + 1);
        veche_stage(call, (double)i / (double)options->n_init,
                    (double)(i + 1) / (double)options->n_init);
        if (!cover_once(call, &space, &s, result->n_clusters, random, out))
            return false;
        double norm = 0; /* of the radii; unlike their squares, it cannot overflow */
        for (int64_t c = 0; c < result->n_clusters; c++)
            norm = hypot(norm, out.radii[c]);
        if (norm < least) {
            least = norm;
            result->best = i;
        }
    }
    return true;
}

veche_status veche_ball_cover(veche_context *context, const veche_matrix *x,
                              const veche_cover_options *options, veche_covers covers,
                              veche_cover_result *result) {
    veche_call call = veche_begin(context);
    if (veche_check_outputs(&call, options, covers.labels, result) &&
        veche_check_pointer(&call, covers.centers, "centers") &&
        veche_check_pointer(&call, covers.radii, "radii"))
        fit(&call, x, options, covers, result);
    return veche_end(&call);
}

veche_status veche_ball_predict(veche_context *context, const veche_matrix *x,
                                const veche_matrix *centers, const double *radii,
                                const veche_metric *metric, int64_t *labels) {
    veche_call call = veche_begin(context);
    const veche_space_request request = {centers, "the fit", x, "X", .metric = metric};
    veche_space space;
    veche_strips packed;
    if (veche_check_pointer(&call, x, "X") && x->rows != 0 &&
        veche_check_pointer(&call, radii, "radii") &&
        veche_check_pointer(&call, labels, "labels") && veche_make_space(&call, request, &space) &&
        veche_pack(&call, &space.targets, NULL, centers->rows, &packed)) {
        choice *choices = veche_alloc(&call, x->rows, sizeof *choices);
        choose_balls(&call, &space, &packed, (choice_job){x->dtype, radii, 0, choices, labels});
    }
    return veche_end(&call);
}
