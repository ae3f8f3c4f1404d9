/* When the indices are defined, and their values where a denominator is 0. */
#ifndef VECHE_VALIDITY_RATIOS_H
#define VECHE_VALIDITY_RATIOS_H

#include <math.h>

#include "core/call.h"

static inline bool veche_check_several(veche_call *call, int64_t n_clusters) {
    return n_clusters > 1 ||
           veche_invalid(call, "there is only one cluster, and the index needs at least two");
}

/* For indices of spread, which would give the best score to a cluster for every row. */
static inline bool veche_check_spread(veche_call *call, int64_t n_clusters, int64_t n_rows) {
    return veche_check_several(call, n_clusters) &&
           (n_clusters < n_rows ||
            veche_invalid(call, "every row is alone in its cluster, so none has a spread"));
}

static inline double veche_silhouette_width(double own, double other) {
    return own == other ? 0 : (other - own) / fmax(own, other);
}

/* Clusters that are not apart at all get the worst score, however tight they are. */
static inline double veche_spread_over_gap(double spread, double gap) {
    return gap > 0 ? spread / gap : INFINITY;
}

#endif
