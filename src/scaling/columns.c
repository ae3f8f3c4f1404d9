#include "scaling/columns.h"

#include <float.h>
#include <math.h>

#include "core/memory.h"
#include "core/team.h"

enum { MOST_CHUNKS = 64, LEAST_GRAIN = 1024 };

/* Sums are taken of (x - origin) * shrink, which lies within [-1, 1] and so cannot overflow. */
typedef struct {
    double origin, shrink;
} frame;

typedef struct {
    double count, least, greatest, sum, squares;
} tally;

typedef struct {
    const veche_matrix *x;
    const frame *frames;
    tally *tallies; /* per chunk and column */
} tally_job;

static void tally_chunk(void *argument, veche_chunk chunk) {
    const tally_job *job = argument;
    const veche_matrix x = *job->x;
    tally *tallies = job->tallies + chunk.index * x.cols;
    for (int64_t j = 0; j < x.cols; j++)
        tallies[j] = (tally){.least = INFINITY, .greatest = -INFINITY};
    for (int64_t i = chunk.begin; i < chunk.end; i++)
        for (int64_t j = 0; j < x.cols; j++) {
            const double value = veche_at(&x, i, j), shrink = job->frames[j].shrink;
            if (isnan(value))
                continue;
            const double shrunk = value * shrink - job->frames[j].origin * shrink;
            tally *column = &tallies[j];
            column->count++;
            column->least = value < column->least ? value : column->least;
            column->greatest = value > column->greatest ? value : column->greatest;
            column->sum += shrunk;
            column->squares += shrunk * shrunk;
        }
}

/* Leaves the totals in the first chunk's tallies. */
static bool tally_columns(veche_call *call, veche_loop loop, tally_job *job) {
    if (!veche_parallel(call, loop, tally_chunk, job))
        return false;
    const int64_t d = job->x->cols;
    for (int64_t i = d; i < veche_chunk_count(loop) * d; i++) {
        tally *total = &job->tallies[i % d];
        const tally *part = &job->tallies[i];
        total->count += part->count;
        total->least = fmin(total->least, part->least);
        total->greatest = fmax(total->greatest, part->greatest);
        total->sum += part->sum;
        total->squares += part->squares;
    }
    return true;
}

static frame frame_of(const tally *column) {
    if (!(column->least < column->greatest))
        return (frame){column->count > 0 ? column->least : 0, 1};
    const double half_range = fmax(column->greatest / 2 - column->least / 2, DBL_MIN);
    return (frame){column->least + half_range, ldexp(0.5, -ilogb(half_range))};
}

/* Three passes find the range, the mean, and the spread about that mean. */
veche_column *veche_summarize_columns(veche_call *call, const veche_matrix *x) {
    const int64_t d = x->cols, grain = veche_max(veche_ceil_div(x->rows, MOST_CHUNKS), LEAST_GRAIN);
    const veche_loop loop = {x->rows, grain, (double)d, 0};
    veche_column *columns = veche_alloc(call, d, sizeof *columns);
    const int64_t mark = veche_mark(call);
    frame *frames = veche_alloc_zeroed(call, d, sizeof *frames);
    tally *totals = veche_alloc(call, veche_chunk_count(loop) * d, sizeof *totals);
    tally_job job = {x, frames, totals};
    if (!totals || !tally_columns(call, loop, &job))
        return NULL;
    for (int64_t j = 0; j < d; j++)
        frames[j] = frame_of(&totals[j]);
    if (!tally_columns(call, loop, &job))
        return NULL;
    for (int64_t j = 0; j < d; j++)
        frames[j].origin += totals[j].sum / fmax(totals[j].count, 1) / frames[j].shrink;
    if (!tally_columns(call, loop, &job))
        return NULL;
    for (int64_t j = 0; j < d; j++) {
        const tally *total = &totals[j];
        const double deviation = sqrt(total->squares / fmax(total->count, 1)) / frames[j].shrink;
        columns[j] = (veche_column){(int64_t)total->count, total->least, total->greatest,
                                    frames[j].origin, deviation};
    }
    veche_release(call, mark);
    return columns;
}
