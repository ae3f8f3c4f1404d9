/* The k nearest targets of a batch of queries, with one query in each lane. */
#include "distance/pool.h"
#include "distance/search.h"

/* Up to this k, all lanes insert into sorted lists together. Beyond it each query has a pool. */
enum { MOST_SORTED = 8 * (LANES > 4 ? 8 : 4) };

typedef struct {
    walk_stack stack;
    vec folds[BLOCK_ROWS * TILE_STRIPS];
    neighbor lists[MOST_SORTED * TILE_STRIPS]; /* k for each strip */
    pool pools[VECHE_MOST_BATCH];
    members spare;
    vec queries[]; /* and after these, the pools' members and the batch's results */
} workspace;

static int64_t most_queries(const veche_search *search) {
    return veche_min(search->batch, search->queries.tree.n);
}

static int64_t pool_room(const veche_search *search) {
    const int64_t fullest = veche_min(2 * search->k + BLOCK_ROWS, search->targets.tree.n);
    return search->k > MOST_SORTED ? fullest + LANES : 0;
}

static int64_t scratch_size(const veche_search *search) {
    const int64_t n_reals = search->batch * search->targets.matrix->cols +
                            (most_queries(search) + 1) * 2 * pool_room(search);
    return (int64_t)sizeof(workspace) + n_reals * (int64_t)sizeof(real) +
           most_queries(search) * search->k * (int64_t)(sizeof(double) + sizeof(int32_t));
}

static void lay_out(const veche_search *search, veche_batch *batch, workspace *work) {
    const int64_t room = pool_room(search);
    real *next = (real *)work->queries + search->batch * search->targets.matrix->cols;
    work->spare = (members){next, (lane_int *)(next + room)};
    next += 2 * room;
    for (int64_t q = 0; room > 0 && q < most_queries(search); q++, next += 2 * room)
        work->pools[q] = (pool){{next, (lane_int *)(next + room)}, 0, NAN};
    batch->distances = (double *)next;
    batch->rows = (int32_t *)(batch->distances + batch->count * search->k);
}

/* Shifts each lane's list from the back, until no lane has anything left to move. */
INLINE void insert(neighbor *list, int64_t k, neighbor found) {
    neighbor here = list[k - 1];
    ivec moves = comes_before(found, here);
    int64_t i = k - 1;
    for (; i > 0 && (i % 16 || mask_bits(moves)); i--) {
        const neighbor ahead = list[i - 1];
        const ivec ahead_moves = comes_before(found, ahead);
        list[i].distance = vec_min(here.distance, vec_max(ahead.distance, found.distance));
        list[i].row = ivec_select(ahead_moves, ahead.row, ivec_select(moves, found.row, here.row));
        here = ahead;
        moves = ahead_moves;
    }
    list[i] = choose(moves, found, here);
}

INLINE vec insert_all(neighbor *restrict list, int64_t k, const neighbor *found, int count) {
    for (int i = 0; i < count; i++)
        insert(list, k, found[i]);
    return list[k - 1].distance;
}

/* This and offer_to_pools return each lane's farthest distance. The lists that a spanning tree
 * asks for get a constant k, which keeps them in registers. */
static vec offer_to_lists(neighbor *list, int64_t k, const neighbor *found, int count) {
    return k == 1   ? insert_all(list, 1, found, count)
           : k == 5 ? insert_all(list, 5, found, count)
                    : insert_all(list, k, found, count);
}

/* A pool is first thinned as soon as it can be, since a walk needs a limit. */
static vec offer_to_pools(workspace *work, int64_t first, int64_t n_queries, int64_t k,
                          const neighbor *found, int count) {
    vec farthest = vec_splat(0);
    for (int64_t lane = 0; lane < veche_min(LANES, n_queries - first); lane++) {
        pool self = work->pools[first + lane];
        for (int i = 0; i < count; i++) {
            const real distance = found[i].distance[lane];
            const lane_int row = found[i].row[lane];
            self.all.distances[self.size] = distance;
            self.all.rows[self.size] = row;
            self.size += !(distance > self.limit) & (row != VECHE_NO_ROW);
        }
        pool *kept = &work->pools[first + lane];
        kept->size = self.size;
        if (self.size >= (isnan(self.limit) ? k : 2 * k))
            thin_pool(kept, k, k - 1, work->spare);
        farthest[lane] = isnan(kept->limit) ? INFINITY : kept->limit;
    }
    return farthest;
}

/* Lists hold finished distances, since two folds that differ can finish as a tie. */
INLINE vec to_distance(walk_shape shape, const veche_formula *formula, vec fold) {
    if (shape.fold >= VECHE_FOLD_WHOLE_POWERS)
        return vec_pow(fold, (real)(1 / formula->p));
    if (formula->divisor != 0)
        return vec_min(fold / (real)formula->divisor, vec_splat((real)formula->cap));
    return formula->root ? vec_sqrt(fold) : fold;
}

/* A little above the greatest fold that finishes at or below a distance. */
INLINE vec to_limit(walk_shape shape, const veche_formula *formula, vec distance) {
    if (shape.fold >= VECHE_FOLD_WHOLE_POWERS)
        return vec_select(distance < INFINITY,
                          vec_pow(distance * (real)1.001, (real)formula->p) * (real)1.001,
                          distance);
    if (formula->divisor != 0)
        return distance * (real)(formula->divisor * 1.001);
    return formula->root ? distance * distance * (1 + 4 * REAL_EPSILON) : distance;
}

/* Offers a block of folds to the lists. It first picks out those within the limits, without a
 * branch, since no predictor could learn which they are. */
INLINE void offer_block(walk_shape shape, const veche_search *search, const veche_batch *batch,
                        workspace *work, kd_walk *walk, int64_t begin, int64_t count) {
    const int64_t k = search->k;
    const int32_t *rows = search->targets.tree.rows + begin;
    const int32_t *labels = search->labels ? search->labels + begin : rows;
    for (int s = 0; s < shape.strips; s++) {
        int32_t picked[BLOCK_ROWS], n_picked = 0;
        for (int32_t t = 0; t < count; t++) {
            vec *fold = &work->folds[t * shape.strips + s];
            picked[n_picked] = t;
            n_picked +=
                (vec_at_most(*fold, walk->limit[s]) & mask_bits(walk->label[s] != labels[t])) != 0;
        }
        if (!n_picked)
            continue;
        neighbor found[BLOCK_ROWS];
        for (int32_t i = 0; i < n_picked; i++) {
            const int32_t t = picked[i];
            const vec distance =
                to_distance(shape, walk->formula, work->folds[t * shape.strips + s]);
            found[i] =
                choose(walk->label[s] != labels[t], (neighbor){distance, ivec_splat(rows[t])},
                       (neighbor){vec_splat(INFINITY), ivec_splat(VECHE_NO_ROW)});
        }
        const vec farthest =
            k <= MOST_SORTED
                ? offer_to_lists(work->lists + s * k, k, found, n_picked)
                : offer_to_pools(work, (int64_t)s * LANES, batch->count, k, found, n_picked);
        walk->limit[s] = to_limit(shape, walk->formula, farthest);
    }
}

INLINE void start_lists(walk_shape shape, const veche_search *search, const veche_batch *batch,
                        workspace *work, kd_walk *walk) {
    const int64_t k = search->k;
    UNROLL
    for (int s = 0; s < shape.strips; s++) {
        real limits[LANES];
        lane_int labels[LANES];
        for (int lane = 0; lane < LANES; lane++) {
            const int64_t q = veche_min(s * LANES + lane, batch->count - 1);
            limits[lane] = (real)batch->limits[q];
            labels[lane] = search->labels ? search->labels[batch->slots[q]] : VECHE_NO_ROW;
        }
        walk->limit[s] = to_limit(shape, walk->formula, vec_load(limits));
        walk->label[s] = ivec_load(labels);
        for (int64_t i = 0; k <= MOST_SORTED && i < k; i++)
            work->lists[s * k + i] = (neighbor){vec_load(limits), ivec_splat(VECHE_NO_ROW)};
    }
}

INLINE void walk_tree(walk_shape shape, const veche_search *search, const veche_batch *batch,
                      workspace *work) {
    const veche_kd_tree *queries = &search->queries.tree;
    kd_walk walk = {.tree = &search->targets.tree,
                    .formula = &search->formula,
                    .queries = work->queries,
                    .stack = &work->stack};
    gather_queries(shape, queries->columns, 1, queries->stride, batch->slots, batch->count,
                   work->queries);
    start_lists(shape, search, batch, work, &walk);
    start_walk(shape, &walk);
    for (const veche_kd_node *leaf; (leaf = next_leaf(shape, &walk));) {
        /* Of equal rows only the first k can win, and one more if the query is among them. */
        const int64_t end =
            leaf->all_equal ? veche_min(leaf->end, leaf->begin + search->k + 1) : leaf->end;
        for (int64_t begin = leaf->begin; begin < end; begin += BLOCK_ROWS) {
            const int64_t count = veche_min(BLOCK_ROWS, end - begin);
            fold_slots(shape, &walk, begin, count, work->folds);
            offer_block(shape, search, batch, work, &walk, begin, count);
        }
    }
}

INLINE void walk_as(veche_fold fold, const veche_search *search, const veche_batch *batch,
                    workspace *work) {
    walk_tree((walk_shape){NARROW_STRIPS, search->targets.tree.d, fold, .weighted = true}, search,
              batch, work);
}

static void walk_weighted(const veche_search *search, const veche_batch *batch, workspace *work) {
    const veche_fold fold = search->formula.fold;
    if (fold == VECHE_FOLD_SQUARES)
        walk_as(VECHE_FOLD_SQUARES, search, batch, work);
    else if (fold == VECHE_FOLD_ABSOLUTE)
        walk_as(VECHE_FOLD_ABSOLUTE, search, batch, work);
    else if (fold == VECHE_FOLD_MAXIMUM)
        walk_as(VECHE_FOLD_MAXIMUM, search, batch, work);
    else if (fold == VECHE_FOLD_WHOLE_POWERS)
        walk_as(VECHE_FOLD_WHOLE_POWERS, search, batch, work);
    else
        walk_as(VECHE_FOLD_POWERS, search, batch, work);
}

/* The engine's queries are our targets, so that our queries lie in its lanes. */
INLINE void pass_tiles(int strips, const veche_search *search, const veche_batch *batch,
                       workspace *work) {
    static const veche_formula finished = {0};
    const veche_matrix *targets = search->targets.matrix;
    const walk_shape shape = {.strips = strips, .d = targets->cols};
    const int64_t width = (int64_t)strips * LANES;
    const veche_strips queries = {work->queries, width, shape.d, LANES, targets->dtype};
    kd_walk walk = {.formula = &finished};
    gather_queries(shape, search->queries.matrix->data, shape.d, 1, batch->slots, batch->count,
                   work->queries);
    start_lists(shape, search, batch, work, &walk);
    for (int64_t begin = 0; begin < targets->rows; begin += BLOCK_ROWS) {
        const int64_t count = veche_min(BLOCK_ROWS, targets->rows - begin);
        const veche_block block = {begin, begin + count, 0, width, work->folds, width, false};
        veche_distance_block(&search->formula, targets, &queries, &block);
        for (int64_t i = 0; i < count * strips; i++) /* an overflow can leave NaN */
            work->folds[i] = vec_select(work->folds[i] >= 0, work->folds[i], vec_splat(INFINITY));
        offer_block(shape, search, batch, work, &walk, begin, count);
    }
}

static void find(const veche_search *search, veche_batch *batch, void *scratch) {
    workspace *work = scratch;
    const int64_t d = search->targets.matrix->cols, k = search->k;
    const bool narrow = search->batch == (int64_t)NARROW_STRIPS * LANES;
    lay_out(search, batch, work);

    if (!search->targets.tree.nodes && narrow)
        pass_tiles(NARROW_STRIPS, search, batch, work);
    else if (!search->targets.tree.nodes)
        pass_tiles(TILE_STRIPS, search, batch, work);
    else if (search->formula.weights)
        walk_weighted(search, batch, work);
    else if (!narrow)
        walk_tree((walk_shape){TILE_STRIPS, .d = d}, search, batch, work);
    else if (d == 2)
        walk_tree((walk_shape){NARROW_STRIPS, .d = 2}, search, batch, work);
    else
        walk_tree((walk_shape){NARROW_STRIPS, .d = d}, search, batch, work);

    for (int64_t q = 0; q < batch->count; q++) {
        if (k > MOST_SORTED)
            thin_pool(&work->pools[q], k, 0, work->spare);
        for (int64_t i = 0; k > MOST_SORTED && i < k; i++) {
            batch->distances[q * k + i] = work->pools[q].all.distances[i];
            batch->rows[q * k + i] = (int32_t)work->pools[q].all.rows[i];
        }
        for (int64_t i = 0; k <= MOST_SORTED && i < k; i++) {
            const neighbor *found = &work->lists[q / LANES * k + i];
            batch->distances[q * k + i] = found->distance[q % LANES];
            batch->rows[q * k + i] = (int32_t)found->row[q % LANES];
        }
    }
}

const veche_search_kernels VECHE_KERNEL_TABLE(search) = {
    (int64_t)NARROW_STRIPS * LANES, (int64_t)TILE_STRIPS * LANES, scratch_size, find};
