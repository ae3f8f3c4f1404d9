/* k-means++ (Arthur and Vassilvitskii, 2007). O(nkd) time, O(n) memory. */
#include "cluster/seeding.h"

#include <math.h>

#include "core/memory.h"

bool veche_seed_centers(veche_call *call, const veche_rows *rows, int64_t k, bool cityblock,
                        veche_random *random, double *centers, int64_t stride) {
    const int64_t mark = veche_mark(call), n = rows->count, d = rows->cols;
    double *means = veche_alloc_zeroed(call, 3 * d, sizeof *means);
    double *nearest = veche_alloc(call, n, sizeof *nearest), total = rows->total_weight;
    if (!nearest || (rows->extent.has_gaps && !veche_row_moments(call, rows, means, means + d)))
        return false;
    for (int64_t c = 0; c < k; c++) {
        double *center = centers + c * stride, left = total * veche_random_uniform(random);
        int64_t i = 0;
        for (; i < n - 1 && (left -= veche_row_weight(rows, i) * (c ? nearest[i] : 1)) >= 0; i++)
            continue;
        const void *z = veche_read_row(rows, i, means + 2 * d);
        for (int64_t j = 0; j < d; j++)
            center[j] =
                isnan(veche_get(z, rows->dtype, j)) ? means[j] : veche_get(z, rows->dtype, j);
        for (i = 0, total = 0; i < n; i++) {
            z = veche_read_row(rows, i, means + 2 * d);
            double sum = 0;
            for (int64_t j = 0; j < d; j++) {
                const double gap = fabs(veche_get(z, rows->dtype, j) - center[j]);
                sum += isnan(gap) ? 0 : cityblock ? gap : gap * gap;
            }
            nearest[i] = c == 0 || sum < nearest[i] ? sum : nearest[i];
            total += veche_row_weight(rows, i) * nearest[i];
        }
        if (!veche_poll(call, 0))
            return false;
    }
    veche_release(call, mark);
    return true;
}
