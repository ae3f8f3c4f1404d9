/* The k-d tree behind nearest neighbors, spanning trees and the linkages of centers.
 *
 * It holds a copy of the rows, column by column, reordered so that each node is a run of slots with
 * a tight bounding box. Leaves grow with the number of columns, so that where boxes prune nothing a
 * search costs what a plain pass over tiles does. Building takes O(n d log n) time.
 */
#ifndef VECHE_DISTANCE_KD_TREE_H
#define VECHE_DISTANCE_KD_TREE_H

#include "distance/engine.h"

enum {
    VECHE_KD_MOST_ROWS = 1 << 30, /* numbers of rows and clusters share lanes with float32 values */
    VECHE_KD_MOST_DEPTH = 160,    /* a child has at most 7/8 of its parent's rows */
    VECHE_KD_PADDING = 32,        /* NaNs after each column, so that a tile may overrun it */
    VECHE_KD_FEW_COLUMNS = 8,     /* up to here boxes prune well on any data */
    VECHE_KD_MIXED = -1
};

typedef struct {
    int32_t begin, end; /* slots */
    int32_t children;   /* the first of two, which come after their parent; 0 at a leaf */
    int32_t label;      /* the one that all its rows have in a search, or VECHE_KD_MIXED */
    bool all_equal;     /* then it is a leaf of any size, with its rows in rising order */
} veche_kd_node;

typedef struct {
    veche_dtype dtype;
    int64_t n, d, leaf_size;
    void *columns; /* slot i, column j is at j * stride + i */
    int64_t stride;
    int32_t *rows;         /* the row in each slot */
    const double *stretch; /* what a unit of each column counts for; NULL: ones */
    veche_kd_node *nodes;
    void *boxes; /* per node, the least and the greatest value of each column in turn */
    int64_t n_nodes;
} veche_kd_tree;

/* Fails if x has more than VECHE_KD_MOST_ROWS. */
bool veche_check_searchable(veche_call *call, const veche_matrix *x);

/* Fills the slots with x * scale, in order, and makes room for the nodes. */
bool veche_load_kd_tree(veche_call *call, const veche_matrix *x, double scale, int64_t leaf_size,
                        veche_kd_tree *tree);

/* Reorders the first tree->n slots and makes the nodes. It may be run again on fewer slots. */
bool veche_build_kd_tree(veche_call *call, veche_kd_tree *tree);

/* The leaf size that suits searches by many queries at once. */
int64_t veche_kd_leaf_size(int64_t d);

/* A rough cost of one query in a batch, in nanoseconds. */
double veche_kd_search_ns(const veche_kd_tree *tree);

static inline int64_t veche_kd_most_nodes(const veche_kd_tree *tree) {
    return 2 * (tree->n / (tree->leaf_size / 4)) + 1;
}

typedef struct {
    /* Finds a node's box. If it should split, reorders its slots and returns how many go to the
     * first child; otherwise 0. `spare` and `places` have room for tree->n items. */
    int32_t (*split)(const veche_kd_tree *tree, int64_t node, void *spare, int32_t *places);
} veche_kd_tree_kernels;

VECHE_DECLARE_KERNELS(kd_tree)

#endif
