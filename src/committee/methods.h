/* The consensus methods, and what follows them. Every row of their ballots has a vote. */
#ifndef VECHE_COMMITTEE_METHODS_H
#define VECHE_COMMITTEE_METHODS_H

#include "committee/ballots.h"

/* Fills result->labels with numbers below options->n_clusters, which is between 1 and the number of
 * rows, and whichever of objective, n_iter and converged the method has. */
typedef bool veche_consensus_fn(veche_call *call, const veche_ballots *ballots,
                                const veche_consensus_options *options,
                                veche_consensus_result *result);

veche_consensus_fn veche_synthesize, veche_collective_kmeans, veche_cut_bipartite;

/* It sets result->n_clusters too, and chooses that if options->n_clusters is 0. */
veche_consensus_fn veche_accumulate_evidence;

/* Divides the rows into at most n_groups groups that vote nearly alike. */
bool veche_group_alike(veche_call *call, const veche_ballots *ballots, int64_t n_groups,
                       uint64_t seed, int64_t *labels);

/* Fills those of support, runner_up, stability and agreement that are wanted. Rows may be -1. */
bool veche_assess(veche_call *call, const veche_ballots *ballots, veche_consensus_result *result);

#endif
