/* Many merges in one pass along the rows, in place and in parallel.
 *
 * Each row that stays is rewritten over itself. Since a union takes the place of its later part,
 * all else that the row needs is in the rows of absorbed clusters, which no thread writes to.
 */
#include "core/memory.h"
#include "hierarchy/forest.h"

enum { LINE = 8 }; /* distances in a cache line */

typedef struct {
    const veche_forest *forest;
    const veche_merge *pairs;
    int64_t n_pairs;
    veche_unions unions; /* the pairs' parts */
    veche_traits merged; /* the pairs' results */
    uint8_t *stays;      /* per cluster, a bit for it and for each of the next seven */
    int64_t n_left;      /* this and the next two are about the clusters that stay */
    int64_t *old_place;
    int64_t *next_pair; /* the first whose union is no earlier */
} sweep_job;

static veche_unions unions_from(veche_unions unions, int64_t first) {
    return (veche_unions){veche_traits_from(unions.a, first), veche_traits_from(unions.b, first),
                          unions.distance + first};
}

/* The distances from cluster i to the unions from `first` on, which are all later. */
static void fold_pairs(const sweep_job *job, int64_t i, int64_t first, double *to_a, double *to_b) {
    const veche_triangle matrix = job->forest->matrix;
    const veche_merge *pairs = job->pairs + first;
    const int64_t count = job->n_pairs - first, row = matrix.offset[i];
    for (int64_t u = 0; u < count; u++) {
        const double *cell = &matrix.cells[veche_cell(&matrix, i, pairs[u].a)];
        veche_prefetch(cell + LINE); /* the next rows will want the next columns */
        to_a[u] = *cell;
        to_b[u] = matrix.cells[row + pairs[u].b];
    }
    veche_update_kernels_float64()->fold(job->forest->options, unions_from(job->unions, first),
                                         veche_traits_from(job->forest->traits, i), to_a, to_b,
                                         count);
}

/* Rewrites row i for the merges: its cells for later unions, and all of them if i is a union. */
static void update_row(const sweep_job *job, int64_t i, int64_t next, double *scratch) {
    const veche_update_kernels *kernels = veche_update_kernels_float64();
    const veche_forest *forest = job->forest;
    const veche_triangle *matrix = &forest->matrix;
    const bool is_union = job->pairs[next].b == i;
    const int64_t first = next + is_union, count = job->n_pairs - first;
    double *folded = scratch, *spare = folded + count, *absorbed_folded = spare + count;
    double *row = veche_later(matrix, i);
    fold_pairs(job, i, first, spare, folded);
    if (is_union) {
        const int64_t absorbed = job->pairs[next].a;
        const veche_unions own = unions_from(job->unions, next);
        for (int64_t j = absorbed + 1; j < matrix->n; j += LINE)
            veche_prefetch(&matrix->cells[matrix->offset[absorbed] + j]);
        fold_pairs(job, absorbed, first, spare, absorbed_folded);
        kernels->merge(forest->options, own, veche_traits_from(job->merged, first), absorbed_folded,
                       folded, count);
        kernels->merge(forest->options, own, veche_traits_from(forest->traits, i + 1),
                       veche_later(matrix, absorbed) + (i - absorbed), row, matrix->n - i - 1);
    }
    for (int64_t u = 0; u < count; u++)
        row[job->pairs[first + u].b - i - 1] = folded[u];
}

static void sweep_chunk(void *argument, veche_chunk chunk) {
    const sweep_job *job = argument;
    const veche_triangle *matrix = &job->forest->matrix;
    for (int64_t place = chunk.begin; place < chunk.end; place++) {
        const int64_t i = job->old_place[place];
        double *row = veche_later(matrix, i);
        if (job->next_pair[place] < job->n_pairs)
            update_row(job, i, job->next_pair[place], chunk.scratch);
        const double *next_row =
            veche_later(matrix, job->old_place[veche_min(place + 1, job->n_left - 1)]);
        veche_update_kernels_float64()->compact(row, job->stays + i + 1, matrix->n - i - 1,
                                                next_row);
        veche_scan_kernels_float64()->row(&job->forest->scan, chunk.worker, row, place, job->n_left,
                                          NULL);
    }
}

/* Lays the pairs out as the arrays that the kernels take. */
static bool describe_pairs(veche_call *call, sweep_job *job) {
    const int64_t length = job->n_pairs + VECHE_SPARE;
    double *block = veche_alloc_zeroed(call, 6 * length, sizeof *block);
    if (!block)
        return false;
    const veche_traits traits = job->forest->traits, a = {block, block + length};
    const veche_traits b = veche_traits_from(a, 2 * length);
    job->merged = veche_traits_from(a, 4 * length);
    job->unions = (veche_unions){a, b, job->merged.height};
    for (int64_t u = 0; u < job->n_pairs; u++) { /* no reducible method reads its parts' heights */
        a.size[u] = traits.size[job->pairs[u].a];
        b.size[u] = traits.size[job->pairs[u].b];
        job->merged.size[u] = a.size[u] + b.size[u];
        job->merged.height[u] = job->pairs[u].height;
    }
    return true;
}

static bool place_survivors(veche_call *call, sweep_job *job) {
    const int64_t n = job->forest->matrix.n;
    job->stays = veche_alloc_zeroed(call, n + 1, 1);
    job->old_place = veche_alloc(call, n, sizeof *job->old_place);
    job->next_pair = veche_alloc(call, n, sizeof *job->next_pair);
    if (!job->next_pair)
        return false;
    for (int64_t i = 0; i < n; i++)
        job->stays[i] = job->forest->traits.size[i] > 0;
    for (int64_t u = 0; u < job->n_pairs; u++)
        job->stays[job->pairs[u].a] = 0;
    for (int64_t i = n - 1; i >= 0; i--)
        job->stays[i] |= job->stays[i + 1] << 1;
    for (int64_t i = 0, next = 0; i < n; i++) {
        job->old_place[job->n_left] = i;
        job->next_pair[job->n_left] = next;
        job->n_left += job->stays[i] & 1;
        next += next < job->n_pairs && job->pairs[next].b == i;
    }
    return true;
}

bool veche_sweep(veche_call *call, veche_forest *forest, const veche_merge *pairs,
                 int64_t n_pairs) {
    const int64_t mark = veche_mark(call);
    sweep_job job = {forest, pairs, .n_pairs = n_pairs};
    if (!describe_pairs(call, &job) || !place_survivors(call, &job))
        return false;
    veche_loop loop = veche_start_scan(&forest->scan, job.n_left);
    loop.item_ns += (double)n_pairs;
    loop.scratch_size = 3 * n_pairs * (int64_t)sizeof(double);
    if (!veche_parallel(call, loop, sweep_chunk, &job))
        return false;

    for (int64_t u = 0; u < n_pairs; u++)
        veche_note_merge(forest, pairs[u]);
    for (int64_t place = 0; place < job.n_left; place++) {
        const int64_t i = job.old_place[place];
        forest->matrix.offset[place] = forest->matrix.offset[i] + i - place;
        forest->traits.size[place] = forest->traits.size[i];
        forest->traits.height[place] = forest->traits.height[i];
        forest->last_object[place] = forest->last_object[i];
    }
    forest->matrix.n = job.n_left;
    veche_release(call, mark);
    return true;
}
