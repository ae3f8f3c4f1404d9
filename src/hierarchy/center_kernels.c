/* The cheapest partner of a cluster: for many at once with one in each lane, or for a single one
 * with its targets in the lanes. Rounded centers screen the targets, and whichever pass are costed
 * in full. */
#include "distance/kd_walk.h"
#include "hierarchy/center_set.h"

/* Rounding moves two centers by at most e = eps |center| together, and for any m > 0
 * (distance + e)^2 <= (1 + m) distance^2 + (1 + 1 / m) e^2. Each factor is doubled for safety. */
static const double MARGIN = 1 + 0x1p-9, SLACK = 0x1p11 * DBL_EPSILON * DBL_EPSILON;

typedef struct {
    walk_stack stack;
    vec folds[BLOCK_ROWS * TILE_STRIPS];
    vec queries[]; /* the rounded parts of all strips, and then their residues */
} workspace;

typedef struct {
    kd_walk walk;
    const veche_centers *set;
    const vec *residues;
    ivec name[TILE_STRIPS], newest[TILE_STRIPS]; /* a later name costs double */
    neighbor best[TILE_STRIPS];
} partner_search;

static int64_t scratch_size(int64_t d) {
    return (int64_t)sizeof(workspace) + 2 * d * TILE_STRIPS * (int64_t)sizeof(vec);
}

/* Starts the walk, once the queries are in the workspace. */
INLINE void start_search(walk_shape shape, const veche_centers *set, const int32_t *slots,
                         int64_t count, workspace *work, partner_search *search) {
    search->set = set;
    search->residues = work->queries + shape.strips * shape.d;
    kd_walk *walk = &search->walk;
    *walk = (kd_walk){.tree = &set->tree,
                      .queries = work->queries,
                      .node_shares = set->node_shares,
                      .stack = &work->stack};
    UNROLL
    for (int s = 0; s < shape.strips; s++) {
        for (int lane = 0; lane < LANES; lane++) {
            const int32_t slot = slots[veche_min(s * LANES + lane, count - 1)];
            const int32_t name = set->tree.rows[slot];
            walk->share[s][lane] = set->shares[slot];
            search->name[s][lane] = name;
            search->newest[s][lane] =
                set->rule == VECHE_CENTERS_WARD ? VECHE_NO_CLUSTER : veche_max(name, set->n_rows);
        }
        for (int64_t j = 0; j < shape.d; j++)
            walk->slack[s] +=
                work->queries[s * shape.d + j] * work->queries[s * shape.d + j] * SLACK;
        walk->limit[s] = vec_splat(INFINITY);
        search->best[s] = (neighbor){vec_splat(INFINITY), ivec_splat(VECHE_NO_CLUSTER)};
    }
    start_walk(shape, walk);
}

INLINE unsigned passes_screen(const kd_walk *walk, int s, vec fold, vec target_share) {
    return vec_at_most(fold, walk->limit[s] * (walk->share[s] + target_share) + walk->slack[s]);
}

INLINE void offer(walk_shape shape, partner_search *search, int s, int64_t slot) {
    const veche_centers *set = search->set;
    const double *rounded = (const double *)set->tree.columns + slot,
                 *residue = set->residues + slot;
    vec sum = vec_splat(0);
    for (int64_t j = 0; j < shape.d; j++) {
        const vec gap = (search->walk.queries[s * shape.d + j] - rounded[j * set->tree.stride]) +
                        (search->residues[s * shape.d + j] - residue[j * set->tree.stride]);
        sum += gap * gap;
    }
    const ivec name = ivec_splat(set->tree.rows[slot]);
    const vec cost = sum / (search->walk.share[s] + set->shares[slot]);
    const neighbor found = {vec_select(name > search->newest[s], 2 * cost, cost), name};
    const ivec better = (name != search->name[s]) & comes_before(found, search->best[s]);
    search->best[s] = choose(better, found, search->best[s]);
    search->walk.limit[s] = search->best[s].distance * MARGIN;
}

INLINE void offer_block(walk_shape shape, partner_search *search, const vec *folds, int64_t begin,
                        int64_t count) {
    const double *shares = search->set->shares + begin;
    UNROLL
    for (int s = 0; s < shape.strips; s++) {
        int32_t picked[BLOCK_ROWS], n_picked = 0;
        for (int32_t t = 0; t < count; t++) {
            picked[n_picked] = t;
            n_picked += passes_screen(&search->walk, s, folds[t * shape.strips + s],
                                      vec_splat(shares[t])) != 0;
        }
        for (int32_t i = 0; i < n_picked; i++) {
            const int32_t t = picked[i];
            /* In many columns an offer costs more than a second look at the limit. */
            if (shape.d <= VECHE_KD_FEW_COLUMNS ||
                passes_screen(&search->walk, s, folds[t * shape.strips + s], vec_splat(shares[t])))
                offer(shape, search, s, begin + t);
        }
    }
}

INLINE void find_in_lanes(int strips, int64_t d, const veche_centers *set, const int32_t *slots,
                          int64_t count, workspace *work) {
    const walk_shape shape = {strips, d, .ward = true};
    const int64_t stride = set->tree.stride;
    gather_queries(shape, set->tree.columns, 1, stride, slots, count, work->queries);
    gather_queries(shape, set->residues, 1, stride, slots, count, work->queries + strips * d);
    partner_search search;
    start_search(shape, set, slots, count, work, &search);
    for (const veche_kd_node *leaf; (leaf = next_leaf(shape, &search.walk));)
        for (int64_t begin = leaf->begin; begin < leaf->end; begin += BLOCK_ROWS) {
            const int64_t n_targets = veche_min(BLOCK_ROWS, leaf->end - begin);
            fold_slots(shape, &search.walk, begin, n_targets, work->folds);
            offer_block(shape, &search, work->folds, begin, n_targets);
        }
    for (int64_t q = 0; q < count; q++) {
        veche_cluster *cluster = &set->clusters[slots[q]];
        cluster->cost = search.best[q / LANES].distance[q % LANES];
        cluster->partner = (int32_t)search.best[q / LANES].row[q % LANES];
    }
}

static void find_partners(const veche_centers *set, const int32_t *slots, int64_t count,
                          int64_t batch, void *scratch) {
    if (batch > (int64_t)NARROW_STRIPS * LANES)
        find_in_lanes(TILE_STRIPS, set->tree.d, set, slots, count, scratch);
    else if (set->tree.d == 2)
        find_in_lanes(NARROW_STRIPS, 2, set, slots, count, scratch);
    else
        find_in_lanes(NARROW_STRIPS, set->tree.d, set, slots, count, scratch);
}

enum { RUN_STRIPS = 4, RUN_SLOTS = RUN_STRIPS * LANES };

/* One query against RUN_STRIPS vectors of slots. */
INLINE void offer_run(walk_shape shape, partner_search *search, int64_t begin) {
    const veche_centers *set = search->set;
    const double *targets = (const double *)set->tree.columns + begin;
    vec folds[RUN_STRIPS] = {0};
    for (int64_t j = 0; j < shape.d; j++) {
        UNROLL
        for (int64_t s = 0; s < RUN_STRIPS; s++) {
            const vec gap =
                vec_load(targets + j * set->tree.stride + s * LANES) - search->walk.queries[j];
            folds[s] += gap * gap;
        }
    }
    /* The nearest goes first, so that it shuts out the rest even if they come in falling order. */
    for (uint32_t left = ~0U;;) {
        uint32_t passed = 0, nearest = 0;
        UNROLL
        for (int64_t s = 0; s < RUN_STRIPS; s++) {
            const vec shares = vec_load(set->shares + begin + s * LANES);
            passed |= passes_screen(&search->walk, 0, folds[s], shares) << (s * LANES);
        }
        left &= passed;
        if (!left)
            return;
        double values[RUN_SLOTS], least = INFINITY;
        memcpy(values, folds, sizeof values);
        for (uint32_t bits = left; bits; bits &= bits - 1) {
            const uint32_t at = (uint32_t)__builtin_ctz(bits);
            nearest = values[at] < least ? at : nearest;
            least = values[at] < least ? values[at] : least;
        }
        offer(shape, search, 0, begin + nearest);
        left &= ~(1U << nearest);
    }
}

/* Runs start on a whole vector and may pass the leaf's end: a slot offered twice does no harm. */
static veche_partial_partner find_partner(const veche_centers *set, int32_t slot, int64_t part,
                                          int64_t n_parts, void *scratch) {
    workspace *work = scratch;
    const walk_shape shape = {1, set->tree.d, .ward = true};
    for (int64_t j = 0; j < shape.d; j++) {
        work->queries[j] =
            vec_splat(((const double *)set->tree.columns)[j * set->tree.stride + slot]);
        work->queries[shape.d + j] = vec_splat(set->residues[j * set->tree.stride + slot]);
    }
    partner_search search;
    start_search(shape, set, &slot, 1, work, &search);
    int64_t slots_met = 0;
    for (const veche_kd_node *leaf; (leaf = next_leaf(shape, &search.walk));) {
        const int64_t first = leaf->begin - leaf->begin % LANES;
        const int64_t n_runs = veche_ceil_div(leaf->end - first, RUN_SLOTS);
        for (int64_t run = n_runs * part / n_parts; run < n_runs * (part + 1) / n_parts; run++)
            offer_run(shape, &search, first + run * RUN_SLOTS);
        slots_met += leaf->end - leaf->begin;
    }
    return (veche_partial_partner){search.best[0].distance[0], (int32_t)search.best[0].row[0],
                                   slots_met};
}

const veche_center_kernels VECHE_KERNEL_TABLE(center) = {(int64_t)NARROW_STRIPS * LANES,
                                                         (int64_t)TILE_STRIPS * LANES, scratch_size,
                                                         find_partners, find_partner};
