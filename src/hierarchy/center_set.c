#include "hierarchy/center_set.h"

#include <math.h>
#include <string.h>

#include "core/memory.h"

enum { TOP_EXPONENT = 480, MOST_SHIFT = 1000, MOST_PARTS = 4 };

static const double SHARED_SEARCH_NS = 3e3;

static double share_of(const veche_centers *set, double weight) {
    return set->rule == VECHE_CENTERS_WARD ? 0.5 / weight : 0.5;
}

static void summarize_nodes(const veche_centers *set) {
    for (int64_t i = set->tree.n_nodes - 1; i >= 0; i--) {
        const veche_kd_node node = set->tree.nodes[i];
        const double *shares =
            node.children ? set->node_shares + node.children : set->shares + node.begin;
        double greatest = 0;
        for (int64_t at = 0; at < (node.children ? 2 : node.end - node.begin); at++)
            greatest = shares[at] > greatest ? shares[at] : greatest;
        set->node_shares[i] = greatest;
        set->node_counts[i] = node.end - node.begin;
    }
}

/* Builds the tree on the centers in its first slots, where tree.rows tells which slot has the rest
 * of each cluster, and `names` the name in that slot. Then brings those along. */
static bool rebuild(veche_call *call, veche_centers *set, const int32_t *names) {
    veche_kd_tree *tree = &set->tree;
    const int64_t n = tree->n;
    if (!veche_build_kd_tree(call, tree))
        return false;
    void *spare = veche_alloc(call, n, sizeof *set->clusters);
    if (!spare || !veche_touch(call, spare, n, sizeof *set->clusters))
        return false;
    for (int64_t j = 0; n < set->n_rows && j < tree->d && veche_poll(call, 0); j++) {
        double *residues = set->residues + j * tree->stride;
        for (int64_t i = 0; i < n; i++)
            ((double *)spare)[i] = residues[tree->rows[i]];
        memcpy(residues, spare, (size_t)n * sizeof *residues);
    }
    for (int64_t i = 0; i < n; i++)
        ((veche_cluster *)spare)[i] = set->clusters[tree->rows[i]];
    memcpy(set->clusters, spare, (size_t)n * sizeof *set->clusters);
    if (!veche_poll(call, 0))
        return false;
    for (int64_t i = 0; i < n; i++) {
        tree->rows[i] = names ? names[tree->rows[i]] : tree->rows[i];
        set->slot_of[tree->rows[i]] = (int32_t)i;
        set->shares[i] = share_of(set, set->clusters[i].weight);
    }
    summarize_nodes(set);
    veche_free(call, spare);
    return veche_poll(call, 0);
}

bool veche_tidy_centers(veche_call *call, veche_centers *set) {
    veche_kd_tree *tree = &set->tree;
    const double merged = 1 - (double)set->n_clusters / (double)set->n_rows;
    veche_substage(call, set->stage, merged, merged);
    const int64_t most_empty = tree->n / (tree->d <= VECHE_KD_FEW_COLUMNS ? 3 : 8);
    if (tree->n - set->n_clusters <= most_empty || tree->n <= tree->leaf_size)
        return veche_poll(call, 0);
    int32_t *names = veche_alloc(call, tree->n, sizeof *names);
    if (!names)
        return false;
    memcpy(names, tree->rows, (size_t)tree->n * sizeof *names);
    double *columns = tree->columns;
    int64_t n = 0;
    for (int64_t i = 0; i < tree->n; i++) {
        tree->rows[n] = (int32_t)i;
        n += !isnan(columns[i]);
    }
    for (int64_t j = 0; j < tree->d; j++)
        for (int64_t i = 0; i < n; i++)
            columns[j * tree->stride + i] = columns[j * tree->stride + tree->rows[i]];
    for (int64_t i = n; i < tree->n; i++)
        columns[i] = NAN;
    tree->n = n;
    const bool done = rebuild(call, set, names);
    veche_free(call, names);
    return done;
}

static void set_weights(const double *weights, veche_centers *set) {
    double heaviest = weights ? 0 : 1;
    for (int64_t i = 0; weights && i < set->n_rows; i++)
        heaviest = weights[i] > heaviest ? weights[i] : heaviest;
    const double root = ldexp(1, ilogb(heaviest) / 2), lightest = ldexp(1, -MOST_SHIFT);
    set->root_weight_unit = set->rule == VECHE_CENTERS_WARD ? root : 1;
    for (int64_t i = 0; i < set->n_rows; i++) {
        const double weight = weights ? fmax(weights[i] / root / root, lightest) : 1;
        set->clusters[i] =
            (veche_cluster){weight, .partner = VECHE_NO_CLUSTER, .member = (int32_t)i};
    }
}

bool veche_make_centers(veche_call *call, const veche_matrix *x, const double *weights,
                        veche_center_rule rule, veche_merge *merges, veche_centers *set) {
    const int64_t n = x->rows, d = x->cols;
    veche_extent extent;
    if (!veche_check_matrix(call, x, "X", 0, &extent))
        return false;
    const double scale = exp2(fmin(TOP_EXPONENT - logb(extent.largest), MOST_SHIFT));
    *set = (veche_centers){rule,
                           .n_rows = n,
                           .n_clusters = n,
                           .length_unit = 1 / scale,
                           .merges = merges,
                           .stage = veche_current_stage(call)};
    veche_substage(call, set->stage, 0, 0);
    /* A single query passes over a leaf sooner than a batch does, but pays as much for a box. */
    const int64_t leaf_size =
        veche_kd_leaf_size(d) * (rule == VECHE_CENTERS_WARD || d <= VECHE_KD_FEW_COLUMNS ? 1 : 4);
    if (!veche_load_kd_tree(call, x, scale, leaf_size, &set->tree))
        return false;
    const int64_t most_nodes = veche_kd_most_nodes(&set->tree);
    set->residues = veche_alloc_zeroed(call, set->tree.stride * d, sizeof *set->residues);
    set->clusters = veche_alloc(call, n, sizeof *set->clusters);
    set->shares = veche_alloc_zeroed(call, set->tree.stride, sizeof *set->shares);
    set->node_shares = veche_alloc(call, most_nodes, sizeof *set->node_shares);
    set->node_counts = veche_alloc(call, most_nodes, sizeof *set->node_counts);
    set->slot_of = veche_alloc(call, 2 * n, sizeof *set->slot_of);
    set->scratch = veche_alloc(call, veche_center_kernels_float64()->scratch_size(d), MOST_PARTS);
    if (!set->scratch || !veche_touch(call, set->clusters, n, sizeof *set->clusters))
        return false;
    set_weights(weights, set);
    return rebuild(call, set, NULL);
}

typedef struct {
    const veche_centers *set;
    const int32_t *slots;
    int64_t batch;
} renew_job;

static void renew_chunk(void *argument, veche_chunk chunk) {
    const renew_job *job = argument;
    for (int64_t begin = chunk.begin; begin < chunk.end; begin += job->batch)
        veche_center_kernels_float64()->find_partners(job->set, job->slots + begin,
                                                      veche_min(job->batch, chunk.end - begin),
                                                      job->batch, chunk.scratch);
}

bool veche_renew_partners(veche_call *call, veche_centers *set, double ceiling) {
    const veche_center_kernels *kernels = veche_center_kernels_float64();
    const double *first_column = set->tree.columns;
    int32_t *slots = veche_alloc(call, set->tree.n, sizeof *slots);
    if (!slots)
        return false;
    int64_t count = 0;
    for (int64_t i = 0; i < set->tree.n; i++) {
        slots[count] = (int32_t)i;
        count += !isnan(first_column[i]) && set->clusters[i].cost <= ceiling &&
                 !veche_is_unmerged(set, set->clusters[i].partner);
    }
    renew_job job = {set, slots,
                     set->tree.d <= VECHE_KD_FEW_COLUMNS ? kernels->narrow_batch
                                                         : kernels->wide_batch};
    veche_loop loop = veche_loop_of(count, veche_kd_search_ns(&set->tree));
    loop.grain = veche_round_up(loop.grain, job.batch);
    loop.scratch_size = kernels->scratch_size(set->tree.d);
    const bool done = veche_parallel(call, loop, renew_chunk, &job);
    veche_free(call, slots);
    return done;
}

typedef struct {
    const veche_centers *set;
    int32_t slot;
    int64_t n_parts;
    veche_partial_partner found[MOST_PARTS];
} part_job;

static void search_part(void *argument, veche_chunk chunk) {
    part_job *job = argument;
    const veche_center_kernels *kernels = veche_center_kernels_float64();
    char *scratch = job->set->scratch + chunk.index * kernels->scratch_size(job->set->tree.d);
    job->found[chunk.index] =
        kernels->find_partner(job->set, job->slot, chunk.index, job->n_parts, scratch);
}

/* Where the tree prunes little, a search is long enough to share among threads. */
bool veche_renew_partner(veche_call *call, veche_centers *set, int32_t name) {
    veche_cluster *cluster = veche_cluster_named(set, name);
    if (veche_is_unmerged(set, cluster->partner))
        return true;
    const double search_ns = 0.06 * (double)set->slots_met * (double)set->tree.d;
    part_job job = {set, set->slot_of[name], .n_parts = 1};
    if (search_ns > SHARED_SEARCH_NS)
        job.n_parts = veche_min(veche_thread_count(call), MOST_PARTS);
    const veche_loop loop = {job.n_parts, 1, search_ns / (double)job.n_parts, 0};
    if (!veche_parallel(call, loop, search_part, &job))
        return false;
    veche_partial_partner best = job.found[0];
    for (const veche_partial_partner *next = job.found + 1; next < job.found + job.n_parts; next++)
        if (next->cost < best.cost || (next->cost == best.cost && next->partner < best.partner))
            best = *next;
    cluster->cost = best.cost;
    cluster->partner = best.partner;
    set->slots_met = best.slots_met;
    return true;
}

/* Lists the nodes from the root to a slot's leaf, and returns how many they are. */
static int find_path(const veche_kd_tree *tree, int32_t slot, int32_t *path) {
    int length = 0;
    for (int32_t node = 0;;) {
        path[length++] = node;
        const int32_t first = tree->nodes[node].children;
        if (!first)
            return length;
        node = first + (slot >= tree->nodes[first].end);
    }
}

static void vacate(const veche_centers *set, int32_t slot) {
    int32_t path[VECHE_KD_MOST_DEPTH];
    for (int step = find_path(&set->tree, slot, path) - 1; step >= 0; step--)
        if (--set->node_counts[path[step]] == 0)
            set->node_shares[path[step]] = NAN;
    ((double *)set->tree.columns)[slot] = NAN;
}

static void widen_boxes(const veche_kd_tree *tree, int32_t slot) {
    int32_t path[VECHE_KD_MOST_DEPTH];
    bool widened = true;
    for (int step = find_path(tree, slot, path) - 1; step >= 0 && widened; step--) {
        double *range = (double *)tree->boxes + 2 * tree->d * path[step];
        widened = false;
        for (int64_t j = 0; j < tree->d; j++, range += 2) {
            const double value = ((const double *)tree->columns)[j * tree->stride + slot];
            widened |= (value < range[0]) | (value > range[1]);
            range[0] = value < range[0] ? value : range[0];
            range[1] = value > range[1] ? value : range[1];
        }
    }
}

/* Moves a center by a fraction of the way to another. The residue is Knuth's exact error of a sum.
 */
static void move_center(const veche_centers *set, int64_t slot, int64_t toward, double fraction) {
    double *rounded = set->tree.columns, *residues = set->residues;
    for (int64_t j = 0; j < set->tree.d; j++) {
        const int64_t a = j * set->tree.stride + slot, b = j * set->tree.stride + toward;
        const double gap = (rounded[b] - rounded[a]) + (residues[b] - residues[a]);
        const double step = residues[a] + fraction * gap;
        const double sum = rounded[a] + step, taken = sum - rounded[a];
        residues[a] = (rounded[a] - (sum - taken)) + (step - taken);
        rounded[a] = sum;
    }
}

int32_t veche_merge_with_partner(veche_centers *set, int32_t name) {
    const int32_t partner = veche_cluster_named(set, name)->partner;
    const veche_cluster a = *veche_cluster_named(set, name), b = *veche_cluster_named(set, partner);
    const double weight = a.weight + b.weight;
    double cost = a.cost;
    if (set->rule == VECHE_CENTERS_WARD) /* rounding must not put a merge below its parts */
        cost = fmax(cost, fmax(a.own_cost, b.own_cost));
    const int64_t index = set->n_rows - set->n_clusters--;
    set->merges[index] =
        (veche_merge){a.member, b.member, sqrt(cost) * set->root_weight_unit * set->length_unit};

    /* The heavier one's slot is nearer to the new center, so its boxes grow less. */
    const int32_t kept = set->slot_of[a.weight >= b.weight ? name : partner];
    const int32_t vacated = set->slot_of[name] + set->slot_of[partner] - kept;
    move_center(set, kept, vacated,
                set->rule == VECHE_CENTERS_MEDIAN ? 0.5 : set->clusters[vacated].weight / weight);
    widen_boxes(&set->tree, kept);
    vacate(set, vacated);

    const int32_t merged = (int32_t)(set->n_rows + index);
    set->clusters[kept] = (veche_cluster){weight, cost, cost, VECHE_NO_CLUSTER, a.member};
    set->shares[kept] = share_of(set, weight);
    set->tree.rows[kept] = merged;
    set->slot_of[merged] = kept;
    set->slot_of[name] = set->slot_of[partner] = VECHE_NO_SLOT;
    return merged;
}
