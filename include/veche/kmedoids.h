/* k-medoids: the k objects that leave the least sum of distances to the nearest of them. */
#ifndef VECHE_KMEDOIDS_H
#define VECHE_KMEDOIDS_H

#include "cluster.h"
#include "hierarchy.h"

/* Swaps medoids with other objects until no swap lowers the sum (FasterPAM). A step is one pass
 * over the objects. options->init is NULL or lists the n_clusters objects to start from, by their
 * indices; one without weight, or on top of an earlier one, is replaced. options->tol is not read.
 *
 * `medoids` has room for options->n_clusters, and gets the object at the center of each cluster.
 * result->centers and result->starts are not written. An object that is equally near to several
 * medoids belongs to the one that comes first among the objects. So to place new rows,
 * give veche_nearest the rows of the medoids in their order in the table. */
VECHE_API veche_status veche_kmedoids(veche_context *context, const veche_objects *objects,
                                      const veche_fit_options *options, veche_fit_result *result,
                                      int64_t *medoids);

#endif
