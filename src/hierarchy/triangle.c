#include "hierarchy/triangle.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "core/memory.h"
#include "hierarchy/scan.h"

enum { COPY_BYTES = 4 << 20 }; /* threads that fault in the same huge page clear it twice */

static const char REMEDY[] = "single, Ward, centroid and median linkage of rows need no matrix";

static bool lay_out(veche_call *call, const veche_source *source, double *cells,
                    veche_triangle *triangle) {
    int64_t *offset = veche_alloc(call, source->n, sizeof *offset);
    for (int64_t i = 0; offset && i < source->n; i++)
        offset[i] = veche_row_offset(source, i);
    *triangle = (veche_triangle){source->n, cells, offset, source->largest};
    return offset != NULL;
}

/* Lays a triangle over a condensed matrix. Fails if a distance has overflowed. */
static bool adopt_triangle(veche_call *call, double *condensed, int64_t n,
                           veche_triangle *triangle) {
    const veche_matrix values = {condensed, 1, veche_pair_count(n), VECHE_FLOAT64};
    veche_source source = {n, VECHE_OBJECT_CONDENSED, .distances = values};
    if (!veche_largest_distance(call, &values, &source.largest))
        return false;
    if (isinf(source.largest))
        return veche_invalid(call, "a distance between rows is infinite; rescale X");
    return lay_out(call, &source, condensed, triangle);
}

double veche_triangle_scale(const veche_triangle *triangle, bool squares) {
    const int highest = squares ? 300 : 700;
    const int exponent = triangle->largest > 0 ? ilogb(triangle->largest) : 0;
    if (exponent >= -highest && exponent <= highest)
        return 1;
    return ldexp(1, (int)veche_min(highest - exponent, DBL_MAX_EXP - 1));
}

typedef struct {
    const veche_source *from;
    const veche_triangle *to;
} copy_job;

static void copy_chunk(void *argument, veche_chunk chunk) {
    const copy_job *job = argument;
    const veche_matrix *given = &job->from->distances;
    for (int64_t i = chunk.begin; i < chunk.end; i++) {
        const int64_t first = veche_row_offset(job->from, i) + i + 1, count = job->to->n - i - 1;
        double *to = veche_later(job->to, i);
        if (given->dtype == VECHE_FLOAT64)
            memcpy(to, (const double *)given->data + first, (size_t)count * sizeof *to);
        else
            for (int64_t j = 0; j < count; j++)
                to[j] = ((const float *)given->data)[first + j];
    }
}

bool veche_copy_triangle(veche_call *call, const veche_source *source, veche_triangle *triangle) {
    const int64_t n = source->n;
    if (!veche_fits(call, (double)veche_pair_count(n) * sizeof(double), REMEDY))
        return false;
    double *cells = veche_alloc(call, veche_pair_count(n), sizeof *cells);
    if (source->form == VECHE_OBJECT_ROWS) {
        const veche_space *space = &source->space;
        return veche_store_distances(call, &space->formula, &space->targets, &space->targets, true,
                                     cells) &&
               adopt_triangle(call, cells, n, triangle);
    }
    const veche_source layout = {n, VECHE_OBJECT_CONDENSED, .largest = source->largest};
    const veche_loop loop = {n - 1, n > VECHE_CACHED_ROWS ? COPY_BYTES / (4 * n) + 1 : n,
                             0.2 * (double)n, 0};
    return lay_out(call, &layout, cells, triangle) &&
           veche_parallel(call, loop, copy_chunk, &(copy_job){source, triangle});
}

bool veche_view_triangle(veche_call *call, const veche_source *source, veche_triangle *triangle) {
    if (source->form == VECHE_OBJECT_ROWS || source->distances.dtype != VECHE_FLOAT64)
        return veche_copy_triangle(call, source, triangle);
    return lay_out(call, source, (double *)source->distances.data, triangle);
}
