/* veche_kmeans and veche_nearest_center, as steps of another call. */
#ifndef VECHE_CLUSTER_KMEANS_H
#define VECHE_CLUSTER_KMEANS_H

#include "core/call.h"
#include "veche/cluster.h"

bool veche_fit_kmeans(veche_call *call, const veche_matrix *x, veche_metric_kind metric,
                      const veche_fit_options *options, veche_fit_result *result);

bool veche_label_by_centers(veche_call *call, const veche_matrix *x, veche_metric_kind metric,
                            const veche_matrix *centers, const int64_t *starts, int64_t *labels);

#endif
