/* Starting centers. */
#ifndef VECHE_CLUSTER_SEEDING_H
#define VECHE_CLUSTER_SEEDING_H

#include "cluster/rows.h"
#include "core/random.h"

/* Chooses k rows of z that are spread out, and writes the c-th at centers + c * stride. */
bool veche_seed_centers(veche_call *call, const veche_rows *rows, int64_t k, bool cityblock,
                        veche_random *random, double *centers, int64_t stride);

#endif
