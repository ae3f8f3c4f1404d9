#include "classical/rows.h"

#include <math.h>

#include "core/memory.h"

int64_t veche_take_costliest(double *costs, int64_t n) {
    int64_t costliest = 0;
    for (int64_t i = 1; i < n; i++)
        costliest = costs[i] > costs[costliest] ? i : costliest;
    costs[costliest] = -INFINITY;
    return costliest;
}

double *veche_distance_matrix(veche_call *call, const veche_formula *formula,
                              const veche_matrix *x) {
    const int64_t n = x->rows;
    void *stored = veche_alloc(call, veche_product(n, n), veche_dtype_size(x->dtype));
    veche_strips packed;
    veche_matrix wide;
    if (!veche_pack(call, x, NULL, n, &packed) ||
        !veche_store_tiles(call, (veche_pairs){formula, x, &packed, false}, stored) ||
        !veche_convert(call, &(veche_matrix){stored, n, n, x->dtype}, VECHE_FLOAT64, 1, &wide))
        return NULL;
    double *distances = (double *)wide.data, total = 0;
    for (int64_t i = 0; i < n * n; i++)
        total += distances[i];
    if (isfinite(total))
        return distances;
    veche_record(call, VECHE_INVALID_INPUT, "the distances overflow; divide X by a constant");
    return NULL;
}

bool veche_farthest_first(veche_call *call, const veche_formula *formula, const veche_matrix *x,
                          int64_t count, int64_t *rows) {
    const int64_t mark = veche_mark(call), n = x->rows;
    double *nearest = veche_alloc(call, n, sizeof *nearest); /* -1 once taken */
    void *distances = veche_alloc(call, n, veche_dtype_size(x->dtype));
    veche_strips packed;
    if (!veche_pack(call, x, NULL, n, &packed))
        return false;
    for (int64_t step = 0, last = 0; step < count; step++) {
        veche_distance_block(formula, x, &packed,
                             &(veche_block){last, last + 1, 0, n, distances, n, false});
        double farthest = -1;
        for (int64_t i = 0, taken = step > 0 ? last : -1; i < n; i++) {
            const double distance = i == taken ? -1 : veche_get(distances, x->dtype, i);
            nearest[i] = step <= 1 || distance < nearest[i] ? distance : nearest[i];
            if (nearest[i] > farthest) {
                farthest = nearest[i];
                last = i;
            }
        }
        rows[step] = last;
        if (!veche_poll(call, 0))
            return false;
    }
    veche_release(call, mark);
    return true;
}
