/* Boruvka's algorithm (1926): in each round every component takes its shortest edge to another.
 *
 * Edges are ordered by length and then by their two rows, so the tree is unique, and threads may
 * share what they find in any order. Each row starts with a list of its nearest neighbors, which
 * settles most rounds. It searches again only when its list has run out and it could still beat its
 * component's best edge. Time is about O(n log n) in few columns; memory is O(n d).
 */
#include "hierarchy/spanning_tree.h"

#include <stdatomic.h>

#include "core/memory.h"
#include "distance/search.h"

enum { LISTED = 5, NONE = -1 };

/* A slot's nearest neighbors when the search began. */
typedef struct {
    double distances[LISTED];
    int32_t slots[LISTED];
} neighbor_list;

/* A component is named by one of its slots, its root. */
typedef struct {
    veche_search search;
    int64_t n;
    int32_t *slot_of; /* per row */
    neighbor_list *lists;
    /* Per slot, the nearest slot outside its component. If that is NONE, the length is only a lower
     * bound. One more length, at n, is infinite. */
    int32_t *outside;
    double *lengths;
    int32_t *component;
    int32_t *waiting; /* the slots that must search */

    int32_t *roots, largest;
    int64_t n_roots;
    _Atomic int32_t *best; /* per root, the slot with the first edge known to leave it, or n */
    int32_t *parent, *sizes;
    veche_merge *edges, last_edge; /* per root, the edge by which it joined another */
} forest;

static veche_merge edge_from(const forest *self, int64_t slot) {
    const int32_t *rows = self->search.targets.tree.rows;
    const int64_t a = rows[slot], b = rows[self->outside[slot]];
    return (veche_merge){veche_min(a, b), veche_max(a, b),
                         veche_true_distance(&self->search, self->lengths[slot])};
}

static inline bool beats(const forest *self, int64_t slot, int64_t rival) {
    if (self->lengths[slot] != self->lengths[rival] || rival == self->n)
        return self->lengths[slot] <= self->lengths[rival];
    const veche_merge mine = edge_from(self, slot), other = edge_from(self, rival);
    return mine.a < other.a || (mine.a == other.a && mine.b < other.b);
}

static inline void propose(const forest *self, int64_t slot) {
    _Atomic int32_t *best = &self->best[self->component[slot]];
    int32_t rival = *best;
    while (beats(self, slot, rival) && !atomic_compare_exchange_weak(best, &rival, (int32_t)slot))
        continue;
}

static double length_to_beat(const forest *self, int64_t slot) {
    return self->lengths[atomic_load(&self->best[self->component[slot]])];
}

static void list_chunk(void *argument, veche_chunk chunk) {
    const forest *self = argument;
    veche_batch batch;
    for (int64_t begin = chunk.begin; begin < chunk.end; begin += self->search.batch) {
        veche_search_run(&self->search, begin, chunk.end, &batch, chunk.scratch);
        for (int64_t q = 0, slot = begin; q < batch.count; q++, slot++) {
            neighbor_list *list = &self->lists[slot];
            for (int64_t i = 0; i < LISTED; i++) {
                const int64_t found = q * self->search.k + veche_min(i, self->search.k - 1);
                list->distances[i] = batch.distances[found];
                list->slots[i] = self->slot_of[batch.rows[found]];
            }
            self->outside[slot] = list->slots[0];
            self->lengths[slot] = list->distances[0];
            atomic_init(&self->best[slot], (int32_t)slot);
        }
    }
}

static void search_batch(const forest *self, veche_batch *batch, void *scratch) {
    veche_search_batch(&self->search, batch, scratch);
    for (int64_t q = 0; q < batch->count; q++) {
        const int32_t slot = batch->slots[q];
        self->lengths[slot] = batch->distances[q];
        if (batch->rows[q] != VECHE_NO_ROW) {
            self->outside[slot] = self->slot_of[batch->rows[q]];
            propose(self, slot);
        }
    }
    batch->count = 0;
}

static void search_chunk(void *argument, veche_chunk chunk) {
    const forest *self = argument;
    veche_batch batch;
    batch.count = 0;
    for (int64_t i = chunk.begin; i < chunk.end; i++) {
        const int32_t slot = self->waiting[i];
        const double limit = length_to_beat(self, slot);
        batch.slots[batch.count] = slot;
        batch.limits[batch.count] = limit;
        batch.count += self->lengths[slot] <= limit;
        if (batch.count == self->search.batch || (batch.count > 0 && i + 1 == chunk.end))
            search_batch(self, &batch, chunk.scratch);
    }
}

/* Marks the nodes that lie within one component, which its searches then skip whole. */
static void label_nodes(const forest *self) {
    veche_kd_node *nodes = self->search.targets.tree.nodes;
    for (int64_t i = self->search.targets.tree.n_nodes - 1; i >= 0; i--) {
        veche_kd_node *node = &nodes[i];
        const int32_t label = self->component[node->begin];
        int32_t differences = 0;
        if (node->children)
            differences =
                (nodes[node->children].label ^ label) | (nodes[node->children + 1].label ^ label);
        else
            for (int64_t slot = node->begin; slot < node->end; slot++)
                differences |= self->component[slot] ^ label;
        node->label = differences ? VECHE_KD_MIXED : label;
    }
}

/* The largest component sits a round out: it would cost the most, and the others still halve. */
static bool search_where_needed(veche_call *call, forest *self) {
    int64_t count = 0;
    for (int64_t slot = 0; slot < self->n; slot++) {
        self->waiting[count] = (int32_t)slot;
        count += (self->outside[slot] == NONE) & (self->component[slot] != self->largest) &
                 (self->lengths[slot] <= length_to_beat(self, slot));
    }
    label_nodes(self);
    return veche_parallel(call, veche_search_loop(&self->search, count), search_chunk, self);
}

static int32_t chosen_component(const forest *self, int32_t root) {
    return root == self->largest ? root : self->component[self->outside[self->best[root]]];
}

/* Hangs each root on the component that it chose. The order of edges leaves no cycle but that of
 * two which chose each other, and there the lower stays a root. */
static void hook_chunk(void *argument, veche_chunk chunk) {
    forest *self = argument;
    for (int64_t i = chunk.begin; i < chunk.end; i++) {
        const int32_t root = self->roots[i], chosen = chosen_component(self, root);
        const bool stays = (chosen_component(self, chosen) == root) & (root < chosen);
        self->parent[root] = stays ? root : chosen;
        if (root != self->largest)
            *(root < self->n - 1 ? &self->edges[root] : &self->last_edge) =
                edge_from(self, self->best[root]);
    }
}

/* Points each old root at its new one, and keeps the new ones. */
static void settle_roots(forest *self) {
    int32_t *parent = self->parent, *sizes = self->sizes;
    int64_t n_roots = 0;
    for (int64_t i = 0; i < self->n_roots; i++) {
        const int32_t old = self->roots[i];
        int32_t root = parent[parent[parent[old]]]; /* most paths are no longer */
        if (parent[root] != root) {
            while (parent[root] != root)
                root = parent[root];
            for (int32_t at = old, next; at != root; at = next) {
                next = parent[at];
                parent[at] = root;
            }
        }
        parent[old] = root;
        sizes[root] += sizes[old] & -(root != old);
        self->roots[n_roots] = old;
        n_roots += root == old;
    }
    self->n_roots = n_roots;
    self->largest = self->roots[0];
    for (int64_t i = 0; i < n_roots; i++) {
        const int32_t root = self->roots[i];
        atomic_store_explicit(&self->best[root], (int32_t)self->n, memory_order_relaxed);
        self->largest = sizes[root] > sizes[self->largest] ? root : self->largest;
    }
}

static void rename_chunk(void *argument, veche_chunk chunk) {
    const forest *self = argument;
    for (int64_t slot = chunk.begin; slot < chunk.end; slot++)
        self->component[slot] = self->parent[self->component[slot]];
}

/* Proposes each slot's first listed neighbor that is still outside its component. */
static void advance_chunk(void *argument, veche_chunk chunk) {
    const forest *self = argument;
    const int32_t *component = self->component;
    for (int64_t slot = chunk.begin; slot < chunk.end; slot++) {
        if (self->outside[slot] == NONE)
            continue;
        const neighbor_list *list = &self->lists[slot];
        if (self->lengths[slot] > list->distances[LISTED - 1]) { /* from a later search */
            if (component[self->outside[slot]] == component[slot])
                self->outside[slot] = NONE;
            else
                propose(self, slot);
            continue;
        }
        unsigned foreign = 0;
        for (int i = 0; i < LISTED; i++)
            foreign |= (unsigned)(component[list->slots[i]] != component[slot]) << i;
        const int first = __builtin_ctz(foreign | 1U << (LISTED - 1));
        self->lengths[slot] = list->distances[first];
        self->outside[slot] = foreign ? list->slots[first] : NONE;
        if (foreign)
            propose(self, slot);
    }
}

static void start_chunk(void *argument, veche_chunk chunk) {
    const forest *self = argument;
    for (int64_t slot = chunk.begin; slot < chunk.end; slot++) {
        self->slot_of[self->search.targets.tree.rows[slot]] = (int32_t)slot;
        self->component[slot] = self->roots[slot] = (int32_t)slot;
        self->sizes[slot] = 1;
    }
}

/* Leaves each slot as a component that has chosen its nearest neighbor. */
static bool start_forest(veche_call *call, const veche_space *space, forest *self) {
    const int64_t n = self->n;
    if (!veche_make_search(call, space, veche_min(LISTED, n - 1), &self->search))
        return false;
    self->slot_of = veche_alloc(call, n, sizeof *self->slot_of);
    self->lists = veche_alloc(call, n, sizeof *self->lists);
    self->outside = veche_alloc(call, n, sizeof *self->outside);
    self->lengths = veche_alloc(call, n + 1, sizeof *self->lengths);
    self->search.labels = self->component = veche_alloc(call, n, sizeof *self->component);
    self->waiting = veche_alloc(call, n, sizeof *self->waiting);
    self->roots = veche_alloc(call, n, sizeof *self->roots);
    self->best = veche_alloc(call, n, sizeof *self->best);
    self->parent = veche_alloc(call, n, sizeof *self->parent);
    self->sizes = veche_alloc(call, n, sizeof *self->sizes);
    if (!self->sizes || !veche_parallel(call, veche_loop_of(n, 2), start_chunk, self) ||
        !veche_parallel(call, veche_search_loop(&self->search, n), list_chunk, self))
        return false;
    self->lengths[n] = INFINITY;
    self->search.k = 1;
    return true;
}

bool veche_spanning_tree(veche_call *call, const veche_space *space, veche_merge *edges) {
    const int64_t mark = veche_mark(call), n = space->targets.rows;
    if (n < 2)
        return true;
    veche_space own = *space;
    own.queries = own.targets;
    forest self = {.n = n, .n_roots = n, .largest = NONE, .edges = edges};
    const veche_span stage = veche_current_stage(call);
    veche_substage(call, stage, 0, 0.5);
    if (!start_forest(call, &own, &self))
        return false;
    while (veche_parallel(call, veche_loop_of(self.n_roots, 5), hook_chunk, &self)) {
        settle_roots(&self);
        if (self.n_roots == 1) {
            if (self.roots[0] < n - 1) /* the last root took no edge, so its place is free */
                edges[self.roots[0]] = self.last_edge;
            break;
        }
        const double done = 1 - 0.5 * log((double)self.n_roots) / log((double)n);
        veche_substage(call, stage, done, done);
        veche_parallel(call, veche_loop_of(n, 0.5), rename_chunk, &self);
        veche_parallel(call, veche_loop_of(n, 3), advance_chunk, &self);
        search_where_needed(call, &self);
    }
    veche_release(call, mark);
    return call->status == VECHE_OK;
}
