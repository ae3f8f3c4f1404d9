#include "committee/mixture_1d/sample.h"

#include <float.h>
#include <math.h>

#include "core/memory.h"
#include "core/sort.h"

/* Values closer than this share of the range count as one, so that every cell has a width. */
static const double RESOLUTION = 1e-13;

bool veche_sort_sample(veche_call *call, const double *x, int64_t n, veche_sample *sample) {
    double *values = veche_alloc(call, n, sizeof *values);
    double *below = veche_alloc(call, n + 1, sizeof *below);
    const int64_t mark = veche_mark(call);
    double *known = veche_alloc(call, n, sizeof *known);
    int64_t *order = veche_alloc(call, n, sizeof *order);
    if (!order)
        return false;
    int64_t count = 0;
    for (int64_t i = 0; i < n; i++)
        if (!isnan(x[i]))
            known[count++] = x[i];
    if (count == 0)
        return veche_invalid(call, "x has only gaps; a mixture needs at least one value");
    if (!veche_argsort(call, known, count, order))
        return false;

    const double least = known[order[0]];
    double half_range = known[order[count - 1]] / 2 - least / 2;
    if (half_range < DBL_MIN) /* a constant, which gets a cell that its last digits can tell */
        half_range = fmax(0.5, 1e-9 * fabs(least));
    *sample = (veche_sample){0, values, below, 1, least, half_range};
    for (int64_t i = 0; i < count; i++) {
        const double value = (known[order[i]] / 2 - least / 2) / half_range;
        const double gap = i > 0 ? value - values[sample->n_distinct - 1] : 1;
        if (gap < RESOLUTION)
            continue;
        sample->step = gap < sample->step ? gap : sample->step;
        values[sample->n_distinct] = value;
        below[sample->n_distinct++] = (double)i;
    }
    below[sample->n_distinct] = (double)count;
    veche_release(call, mark);
    return true;
}
