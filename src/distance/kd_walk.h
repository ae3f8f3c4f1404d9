/* A walk through a k-d tree by several queries at once, one in each lane. For kernel files only.
 *
 * The walk enters a node if any query could gain from it, so nearby queries share the branches and
 * every row fetched. A box's bound is the fold to its nearest point, by the arithmetic that rows
 * get. Rounding is monotonic, so no row inside can come out below it.
 */
#ifndef VECHE_DISTANCE_KD_WALK_H
#define VECHE_DISTANCE_KD_WALK_H

#include "distance/kd_tree.h"
#include "distance/tile.h"

enum {
    NARROW_STRIPS = LANES >= 8 ? 1 : 2, /* in few columns, more queries would share too little */
    BLOCK_ROWS = 72                     /* whole tiles of either shape */
};

/* The choices that select a copy of the loops. Pass constants; d need not be one. */
typedef struct {
    int strips;
    int64_t d;
    veche_fold fold;
    bool weighted;
    bool ward; /* a fold s counts as (s - slack) / (the query's share + the target's) */
} walk_shape;

/* One in each lane. */
typedef struct {
    vec distance;
    ivec row;
} neighbor;

INLINE ivec comes_before(neighbor a, neighbor b) {
    return (a.distance < b.distance) | ((a.distance == b.distance) & (a.row < b.row));
}

INLINE neighbor choose(ivec mask, neighbor if_set, neighbor otherwise) {
    return (neighbor){vec_select(mask, if_set.distance, otherwise.distance),
                      ivec_select(mask, if_set.row, otherwise.row)};
}

/* Nodes put off for later. */
typedef struct {
    vec bounds[VECHE_KD_MOST_DEPTH * TILE_STRIPS];
    int32_t nodes[VECHE_KD_MOST_DEPTH];
} walk_stack;

typedef struct {
    vec limit[TILE_STRIPS];  /* a query wants what is at or below this; lower it as the walk goes */
    ivec label[TILE_STRIPS]; /* and nothing from a node with this label, unless shape.ward */
    vec share[TILE_STRIPS], slack[TILE_STRIPS];
    const veche_kd_tree *tree;
    const veche_formula *formula;
    const vec *queries;      /* strips, as the tile engine packs them */
    const real *node_shares; /* the greatest in each node; NaN shuts the node */
    walk_stack *stack;
    int64_t depth;
} kd_walk;

INLINE void start_walk(walk_shape shape, kd_walk *walk) {
    for (int s = 0; s < shape.strips; s++)
        walk->stack->bounds[s] = vec_splat(0);
    walk->stack->nodes[0] = 0;
    walk->depth = 1;
}

INLINE vec add_column(walk_shape shape, const kd_walk *walk, int64_t j, vec target, vec query,
                      vec sum) {
    const tile_shape column = {.fold = shape.fold, .weighted = shape.weighted};
    return fold_column(column, walk->formula, j, target, query, (tile_cell){.sum = sum}).sum;
}

/* The bounds of two sibling nodes. NaN, which fails every comparison, marks a lane shut out. */
INLINE void bound_siblings(walk_shape shape, const kd_walk *walk, int64_t first,
                           vec bounds[2][TILE_STRIPS]) {
    const real *boxes = (const real *)walk->tree->boxes + first * 2 * shape.d;
    UNROLL
    for (int s = 0; s < shape.strips; s++)
        bounds[0][s] = bounds[1][s] = vec_splat(0);
    for (int64_t j = 0; j < shape.d; j++) {
        UNROLL
        for (int side = 0; side < 2; side++) {
            const real *range = boxes + 2 * (side * shape.d + j);
            UNROLL
            for (int s = 0; s < shape.strips; s++) {
                const vec query = walk->queries[s * shape.d + j];
                const vec inside =
                    vec_min(vec_max(query, vec_splat(range[0])), vec_splat(range[1]));
                bounds[side][s] = add_column(shape, walk, j, inside, query, bounds[side][s]);
            }
        }
    }
    UNROLL
    for (int side = 0; side < 2; side++) {
        UNROLL
        for (int s = 0; s < shape.strips; s++)
            bounds[side][s] =
                shape.ward ? (bounds[side][s] - walk->slack[s]) /
                                 (walk->share[s] + walk->node_shares[first + side])
                           : vec_select(walk->label[s] == walk->tree->nodes[first + side].label,
                                        vec_splat(NAN), bounds[side][s]);
    }
}

/* A bit for each query with a <= b. */
INLINE uint64_t at_most(walk_shape shape, const vec *a, const vec *b) {
    uint64_t bits = 0;
    UNROLL
    for (int s = 0; s < shape.strips; s++)
        bits |= (uint64_t)vec_at_most(a[s], b[s]) << (s * LANES);
    return bits;
}

INLINE void put_off(walk_shape shape, kd_walk *walk, int32_t node, const vec *bounds, bool wanted) {
    UNROLL
    for (int s = 0; s < shape.strips; s++)
        walk->stack->bounds[walk->depth * shape.strips + s] = bounds[s];
    walk->stack->nodes[walk->depth] = node;
    walk->depth += wanted;
}

/* The next leaf that some query wants, or NULL. At each fork the queries vote on the order. */
INLINE const veche_kd_node *next_leaf(walk_shape shape, kd_walk *walk) {
    const veche_kd_node *nodes = walk->tree->nodes;
    while (walk->depth > 0) {
        walk->depth--;
        if (!at_most(shape, &walk->stack->bounds[walk->depth * shape.strips], walk->limit))
            continue;
        for (const veche_kd_node *node = &nodes[walk->stack->nodes[walk->depth]];;) {
            const int32_t first = node->children;
            if (!first)
                return node;
            vec bounds[2][TILE_STRIPS];
            bound_siblings(shape, walk, first, bounds);
            const uint64_t left = at_most(shape, bounds[0], walk->limit);
            const uint64_t right = at_most(shape, bounds[1], walk->limit);
            if (!(left | right))
                break;
            const uint64_t for_left = left & (~right | at_most(shape, bounds[0], bounds[1]));
            if (__builtin_popcountll(for_left) >= __builtin_popcountll(right & ~for_left)) {
                put_off(shape, walk, first + 1, bounds[1], right != 0);
                node = &nodes[first];
            } else {
                put_off(shape, walk, first, bounds[0], left != 0);
                node = &nodes[first + 1];
            }
        }
    }
    return NULL;
}

/* Folds the queries against at most BLOCK_ROWS slots: slot begin + t, strip s goes to
 * folds[t * shape.strips + s]. */
INLINE void fold_slots(walk_shape shape, const kd_walk *walk, int64_t begin, int64_t count,
                       vec *folds) {
    const int rows = shape.strips == 1 ? 8 : TILE_ROWS;
    const int64_t stride = walk->tree->stride;
    for (int64_t t = 0; t < count; t += rows) {
        const real *targets = (const real *)walk->tree->columns + begin + t;
        vec sums[8][TILE_STRIPS];
        UNROLL
        for (int r = 0; r < rows; r++) {
            UNROLL
            for (int s = 0; s < shape.strips; s++)
                sums[r][s] = vec_splat(0);
        }
        int64_t j = 0;
        do {
            UNROLL
            for (int r = 0; r < rows; r++) {
                const vec target = vec_splat(targets[j * stride + r]);
                UNROLL
                for (int s = 0; s < shape.strips; s++)
                    sums[r][s] = add_column(shape, walk, j, target, walk->queries[s * shape.d + j],
                                            sums[r][s]);
            }
        } while (++j < shape.d);
        UNROLL
        for (int r = 0; r < rows; r++) {
            UNROLL
            for (int s = 0; s < shape.strips; s++)
                folds[(t + r) * shape.strips + s] = sums[r][s];
        }
    }
}

/* Packs the listed items of an array into strips. Spare lanes repeat the last item. */
INLINE void gather_queries(walk_shape shape, const real *from, int64_t item_step, int64_t col_step,
                           const int32_t *items, int64_t count, vec *strips) {
    for (int64_t q = 0; q < (int64_t)shape.strips * LANES; q++) {
        const real *item = from + items[veche_min(q, count - 1)] * item_step;
        real *lane = (real *)(strips + q / LANES * shape.d) + q % LANES;
        for (int64_t j = 0; j < shape.d; j++)
            lane[j * LANES] = item[j * col_step];
    }
}

#endif
