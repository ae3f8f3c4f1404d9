/* One partition from many: the consensus of a committee of clusterings of the same rows.
 *
 * Neither the order of the members nor the names of their clusters affect any result.
 */
#ifndef VECHE_COMMITTEE_H
#define VECHE_COMMITTEE_H

#include "core.h"

/* One clustering: set either `labels` or `memberships`. It may have up to 65535 clusters. */
typedef struct {
    /* Signed integers of any value; -1 abstains. */
    const void *labels;
    int label_size; /* bytes: 1, 2, 4 or 8; 0 means 8 */
    int64_t stride; /* labels from one row to the next; 0 means 1 */

    /* n_rows x n_clusters, not negative. Rows are scaled to sum to 1; a row of zeros, or one with a
     * NaN, abstains. */
    const double *memberships;
    int64_t n_clusters;
} veche_member;

typedef struct {
    const veche_member *members;
    int64_t n_members;
    int64_t n_rows;
    const double *weights; /* per member; NULL for equal ones */
} veche_committee;

typedef enum {
    VECHE_CONSENSUS_AUTO = 0,
    VECHE_CONSENSUS_SYNTHESIS,     /* match the members' clusters, then vote */
    VECHE_CONSENSUS_KMEANS,        /* k-means on the members' outputs */
    VECHE_CONSENSUS_COASSOCIATION, /* average linkage on how often two rows are together */
    VECHE_CONSENSUS_BIPARTITE      /* a spectral cut of the graph of rows and clusters */
} veche_consensus_method;

/* What synthesis minimizes, over the cells b of the matched members' weighted mean. */
typedef enum {
    VECHE_FUNCTIONAL_SQUARED = 0, /* the sum of b (1 - b) */
    VECHE_FUNCTIONAL_ABSOLUTE     /* the sum of min(b, 1 - b) */
} veche_functional;

typedef enum {
    VECHE_STEP_EXACT = 0, /* a member's best matching, given the others */
    VECHE_STEP_BOUND      /* its best matching under a linear bound on the functional */
} veche_step;

typedef struct {
    veche_consensus_method method;
    int64_t n_clusters; /* 0: choose */
    int64_t n_init;     /* starts; 0: 5 for synthesis, and otherwise 10 */
    int64_t max_iter;
    uint64_t seed;
    veche_functional functional; /* synthesis only */
    veche_step step;             /* synthesis only */
    bool weigh_clusters;         /* kmeans only: trust a cluster less if other members split it */
} veche_consensus_options;

VECHE_API veche_consensus_options veche_default_consensus_options(void);

/* The caller sets the pointers. All but `labels` may be NULL. */
typedef struct {
    int64_t *labels;    /* per row; -1 if every member abstains */
    double *support;    /* per row: its own cluster's share of its vote */
    int64_t *runner_up; /* per row: the other cluster with the largest share, or -1 */
    /* Per cluster: the members' mean Jaccard index of their closest cluster. It needs room for
     * options.n_clusters values, or for n_rows if that is 0. */
    double *stability;
    double *agreement; /* per member: its adjusted Rand index with the labels; NaN if it has none */
    /* Coassociation only: the linkage matrix of the rows that have a label. It needs room for
     * (n_rows - 1) x 4 values. */
    double *linkage;

    veche_consensus_method method; /* the one used */
    int64_t n_clusters;            /* may be fewer than were asked for */
    double objective;              /* NaN for a method that has none */
    int64_t n_iter;
    bool converged;
} veche_consensus_result;

/* `options` may be NULL for the defaults. */
VECHE_API veche_status veche_consensus(veche_context *context, const veche_committee *committee,
                                       const veche_consensus_options *options,
                                       veche_consensus_result *result);

/* Fills n_rows x n_clusters shares of the vote. Each member splits its vote on a row among the
 * clusters of `labels` as the rows of its own cluster are split. A row with no vote gets equal
 * shares. */
VECHE_API veche_status veche_vote_shares(veche_context *context, const veche_committee *committee,
                                         const int64_t *labels, int64_t n_clusters, double *shares);

/* Renames the clusters of `labels` so that as many rows as possible agree with `reference`. Both
 * hold numbers from 0 to n - 1, or -1; a number that no row has is no cluster. Clusters left over
 * follow the reference's last number. `aligned` may be `labels`. */
VECHE_API veche_status veche_align(veche_context *context, const int64_t *labels,
                                   const int64_t *reference, int64_t n, int64_t *aligned);

#endif
