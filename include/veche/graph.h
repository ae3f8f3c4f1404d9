/* Clustering on the graph that joins each row to its nearest neighbors.
 *
 * Equal rows make one node, with their total weight. A row of weight 0 is only labeled, as the
 * nearest node is. If the graph falls into more pieces than n_clusters, whole pieces are joined.
 */
#ifndef VECHE_GRAPH_H
#define VECHE_GRAPH_H

#include "distance.h"

typedef struct {
    int64_t n_clusters;
    int64_t n_neighbors;         /* 0: the method's default, or fewer if the clusters are small */
    const veche_metric *metric;  /* NULL: Euclidean */
    const double *sample_weight; /* one per row, or NULL */
    double gamma;                /* how fast a spectral affinity falls with the distance */
} veche_graph_options;

VECHE_API veche_graph_options veche_default_graph_options(int64_t n_clusters);

/* The caller sets the pointers, and the fit sets the rest. */
typedef struct {
    int64_t *labels; /* one per row, numbered by first appearance */
    /* Room for one per row, or NULL. The n_peaks - 1 masses of the merges between peaks, heaviest
     * first; infinite for the pieces of the graph, which never meet. */
    double *masses;
    int64_t n_clusters; /* fewer than were asked for only if the nodes are fewer */
    int64_t n_peaks;
} veche_peaks_result;

/* Each row climbs the graph to a peak of density, and the slightest peaks are merged. */
VECHE_API veche_status veche_density_peaks(veche_context *context, const veche_matrix *x,
                                           const veche_graph_options *options,
                                           veche_peaks_result *result);

enum { VECHE_SPECTRAL_NEIGHBORS = 10 }; /* the default */

/* The input of spectral clustering's eigenproblem, which is left to a sparse eigensolver. The
 * caller sets the pointers, for n rows and m neighbors, and the call sets the rest. Nodes are
 * numbered piece by piece, in the order of a breadth-first search. */
typedef struct {
    int64_t *node_of_row; /* n */
    int64_t *piece;       /* n: per node */
    /* The rest are filled only if the pieces are fewer than both n_clusters and n_nodes.
     * Otherwise the pieces are the clusters. */
    int64_t *level;       /* n: per node, its steps from the first node of its piece */
    double *weights;      /* n: per node, relative to the heaviest */
    double *root_degrees; /* n: the diagonal of D^1/2, which is an eigenvector */
    /* The normalized affinities D^-1/2 A D^-1/2, as compressed sparse rows. */
    int64_t *starts;  /* n + 1 */
    int64_t *columns; /* 2 n m */
    double *values;   /* 2 n m */
    int64_t n_nodes, n_pieces;
} veche_affinities;

VECHE_API veche_status veche_spectral_affinities(veche_context *context, const veche_matrix *x,
                                                 const veche_graph_options *options,
                                                 veche_affinities *result);

#endif
