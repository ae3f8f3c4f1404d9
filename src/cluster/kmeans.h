/* veche_kmeans, as a step of another call. */
#ifndef VECHE_CLUSTER_KMEANS_H
#define VECHE_CLUSTER_KMEANS_H

#include "core/call.h"
#include "veche/cluster.h"

bool veche_fit_kmeans(veche_call *call, const veche_matrix *x, veche_metric_kind metric,
                      const veche_fit_options *options, veche_fit_result *result);

#endif
