/* One pass takes sums about the first row, which settles ordinary columns. Where that row is
 * far out, or squares could leave the range of float64, a second pass finds the mean in units of
 * the column's range, and a third the spread about that mean. */
#include "scaling/columns.h"

#include <float.h>
#include <math.h>

#include "core/memory.h"
#include "core/team.h"

enum { MOST_CHUNKS = 64, LEAST_GRAIN = 128, SHORTEST_LINE = 128, FEWEST_LINES = 32, N_TALLIES = 5 };

/* Squares about an origin may be this many times those about the mean, which costs four bits. */
static const double MOST_CANCELLATION = 16;
static const double ORDINARY = 1e100;

bool veche_make_lines(veche_call *call, const veche_matrix *x, bool join_rows, veche_lines *lines) {
    int64_t joined = 1;
    while (join_rows && joined * x->cols < SHORTEST_LINE && joined * FEWEST_LINES < x->rows)
        joined *= 2;
    const int64_t length = veche_round_up(joined * x->cols, VECHE_LINE_PADDING);
    double *places = veche_alloc_zeroed(call, 2 * length, sizeof *places);
    if (!places)
        return false;
    *lines = (veche_lines){*x, joined * x->cols, veche_ceil_div(x->rows, joined), places,
                           places + length};
    return true;
}

typedef struct {
    veche_lines lines;
    const double *weights;
    int64_t length;  /* of one array of tallies */
    double *tallies; /* per chunk */
} tally_job;

static veche_tallies tallies_of(const tally_job *job, int64_t chunk) {
    const int64_t n = job->length;
    double *first = job->tallies + chunk * N_TALLIES * n;
    return (veche_tallies){first, first + n, first + 2 * n, first + 3 * n, first + 4 * n};
}

static void tally_chunk(void *argument, veche_chunk chunk) {
    const tally_job *job = argument;
    veche_columns_kernels_float64()->tally(&job->lines, job->weights, chunk.begin, chunk.end,
                                           tallies_of(job, chunk.index));
}

static void add_tallies(veche_tallies all, veche_tallies part, int64_t first, int64_t count) {
#pragma omp simd
    for (int64_t j = 0; j < count; j++) {
        const double least = part.least[first + j], greatest = part.greatest[first + j];
        all.weight[j] += part.weight[first + j];
        all.least[j] = least < all.least[j] ? least : all.least[j];
        all.greatest[j] = greatest > all.greatest[j] ? greatest : all.greatest[j];
        all.sum[j] += part.sum[first + j];
        all.squares[j] += part.squares[first + j];
    }
}

/* Leaves each column's totals at its first place in the first chunk. */
static bool tally_columns(veche_call *call, veche_loop loop, tally_job *job) {
    const veche_lines lines = job->lines;
    for (int64_t j = lines.x.cols; j < lines.width; j++) {
        lines.origins[j] = lines.origins[j - lines.x.cols];
        lines.units[j] = lines.units[j - lines.x.cols];
    }
    if (!veche_parallel(call, loop, tally_chunk, job))
        return false;
    const veche_tallies all = tallies_of(job, 0);
    for (int64_t chunk = 1; chunk < veche_chunk_count(loop); chunk++)
        add_tallies(all, tallies_of(job, chunk), 0, lines.width);
    for (int64_t half = lines.width / 2; half >= lines.x.cols; half /= 2)
        add_tallies(all, all, half, half);
    return true;
}

/* False if the column needs another pass. Its origin and unit are then set for that. */
static bool settle(const veche_lines *lines, veche_tallies all, int64_t j, int pass,
                   veche_column *column) {
    const double least = all.least[j], greatest = all.greatest[j];
    if (!(least < greatest)) {
        *column = (veche_column){least, greatest, least == greatest ? least : 0, 0};
        return true;
    }
    const double shift = all.sum[j] / all.weight[j], square = all.squares[j] / all.weight[j];
    const double variance = square > shift * shift ? square - shift * shift : 0;
    *column = (veche_column){least, greatest, lines->origins[j] + shift / lines->units[j],
                             sqrt(variance) / lines->units[j]};
    if (pass == 2 ||
        (square <= MOST_CANCELLATION * variance && square > 1 / ORDINARY && square < ORDINARY))
        return true;
    const double half_range = fmax(greatest / 2 - least / 2, DBL_MIN);
    lines->origins[j] = pass == 0 ? least + half_range : column->mean;
    lines->units[j] = ldexp(0.5, -ilogb(half_range));
    return false;
}

veche_column *veche_summarize_weighted_columns(veche_call *call, const veche_matrix *x,
                                               const double *weights) {
    veche_column *columns = veche_alloc(call, x->cols, sizeof *columns);
    const int64_t mark = veche_mark(call);
    tally_job job = {.weights = weights};
    if (!veche_make_lines(call, x, !weights, &job.lines))
        return NULL;
    const int64_t grain = veche_max(veche_ceil_div(job.lines.count, MOST_CHUNKS), LEAST_GRAIN);
    job.length = veche_round_up(job.lines.width, VECHE_LINE_PADDING);
    const veche_loop loop = {job.lines.count, grain, 0.15 * (double)job.length, 0};
    job.tallies =
        veche_alloc(call, veche_chunk_count(loop) * N_TALLIES * job.length, sizeof(double));
    for (int64_t j = 0; j < x->cols; j++) {
        job.lines.origins[j] = isnan(veche_at(x, 0, j)) ? 0 : veche_at(x, 0, j);
        job.lines.units[j] = 1;
    }
    bool settled = false;
    for (int pass = 0; !settled; pass++) {
        if (!tally_columns(call, loop, &job))
            return NULL;
        settled = true;
        for (int64_t j = 0; j < x->cols; j++)
            settled &= settle(&job.lines, tallies_of(&job, 0), j, pass, &columns[j]);
    }
    veche_release(call, mark);
    return columns;
}
