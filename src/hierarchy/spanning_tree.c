/* Boruvka's algorithm (1926): in each round every component takes its shortest edge to another.
 *
 * Edges are ordered by length and then by their two rows, so the tree is unique, and threads may
 * share bounds in any order. Each row starts with a list of its nearest neighbors, which settles
 * most rounds. It searches again only when its list has run out and it could still beat its
 * component's best edge. Time is about O(n log n) in few columns; memory is O(n d).
 */
#include "hierarchy/spanning_tree.h"

#include <stdatomic.h>
#include <string.h>

#include "core/sets.h"
#include "distance/search.h"

enum { LISTED = 4, NONE = -1 };

/* A slot's nearest slots outside its component, nearest first. Where a slot is NONE, the distance
 * is only a lower bound. */
typedef struct {
    double distances[LISTED];
    int32_t slots[LISTED];
} neighbor_list;

typedef struct {
    veche_search search;
    int64_t n;
    int32_t *slot_of; /* per row */
    neighbor_list *lists;
    int32_t *component; /* per slot; a component is named by its root in `sets` */
    veche_sets sets;
    int32_t *roots, largest;
    int64_t n_roots;
    _Atomic double *shortest; /* per root, the shortest edge known to leave it */
    int32_t *chosen;          /* per root: the slot with that edge; after joining, the new root */
    int32_t *waiting;         /* the slots that must search */
} forest;

static double shortest_from(const forest *self, int64_t slot) {
    return atomic_load_explicit(&self->shortest[self->component[slot]], memory_order_relaxed);
}

static void propose(const forest *self, int64_t slot) {
    const double distance = self->lists[slot].distances[0];
    double known = shortest_from(self, slot);
    while (distance < known &&
           !atomic_compare_exchange_weak(&self->shortest[self->component[slot]], &known, distance))
        continue;
}

static void search_batch(const forest *self, veche_batch *batch, void *scratch) {
    const int64_t k = self->search.k;
    veche_search_batch(&self->search, batch, scratch);
    for (int64_t q = 0; q < batch->count; q++) {
        neighbor_list *list = &self->lists[batch->slots[q]];
        for (int64_t i = 0; i < LISTED; i++) {
            const int32_t row = i < k ? batch->rows[q * k + i] : VECHE_NO_ROW;
            list->distances[i] = batch->distances[q * k + veche_min(i, k - 1)];
            list->slots[i] = row == VECHE_NO_ROW ? NONE : self->slot_of[row];
        }
        if (list->slots[0] != NONE)
            propose(self, batch->slots[q]);
    }
    batch->count = 0;
}

static void search_chunk(void *argument, veche_chunk chunk) {
    const forest *self = argument;
    veche_batch batch;
    batch.count = 0;
    for (int64_t i = chunk.begin; i < chunk.end; i++) {
        const int32_t slot = self->waiting[i];
        batch.slots[batch.count] = slot;
        batch.limits[batch.count] = shortest_from(self, slot);
        batch.count += self->lists[slot].distances[0] <= batch.limits[batch.count];
        if (batch.count == self->search.batch || (batch.count > 0 && i + 1 == chunk.end))
            search_batch(self, &batch, chunk.scratch);
    }
}

/* The largest component sits a round out: it would cost the most, and the others still halve. */
static bool search_where_needed(veche_call *call, forest *self) {
    int64_t count = 0;
    for (int64_t slot = 0; slot < self->n; slot++) {
        const neighbor_list *list = &self->lists[slot];
        self->waiting[count] = (int32_t)slot;
        count += (list->slots[0] == NONE) & (list->distances[0] <= shortest_from(self, slot)) &
                 (self->component[slot] != self->largest);
    }
    return veche_parallel(call, veche_search_loop(&self->search, count), search_chunk, self);
}

static veche_merge edge_from(const forest *self, int64_t slot) {
    const int32_t *rows = self->search.targets.tree.rows;
    const int64_t a = rows[slot], b = rows[self->lists[slot].slots[0]];
    return (veche_merge){veche_min(a, b), veche_max(a, b),
                         veche_true_distance(&self->search, self->lists[slot].distances[0])};
}

static void choose_edges(const forest *self) {
    for (int64_t i = 0; i < self->n_roots; i++)
        self->chosen[self->roots[i]] = NONE;
    for (int64_t slot = 0; slot < self->n; slot++) {
        const neighbor_list *list = &self->lists[slot];
        if (list->distances[0] != shortest_from(self, slot) || list->slots[0] == NONE)
            continue;
        int32_t *chosen = &self->chosen[self->component[slot]];
        if (*chosen != NONE) {
            const veche_merge mine = edge_from(self, slot), rival = edge_from(self, *chosen);
            if (rival.a < mine.a || (rival.a == mine.a && rival.b < mine.b))
                continue;
        }
        *chosen = (int32_t)slot;
    }
}

static void join_components(forest *self, veche_merge *edges) {
    edges += self->n - self->n_roots;
    for (int64_t i = 0; i < self->n_roots; i++) {
        const int32_t root = self->roots[i], slot = self->chosen[root];
        if (root == self->largest)
            continue;
        const int64_t a = veche_find_root(self->sets, root);
        const int64_t b = veche_find_root(self->sets, self->component[self->lists[slot].slots[0]]);
        if (a != b) {
            veche_join_roots(self->sets, a, b);
            *edges++ = edge_from(self, slot);
        }
    }
    int64_t n_roots = 0, greatest_size = 0;
    for (int64_t i = 0; i < self->n_roots; i++) {
        const int32_t root = self->roots[i];
        self->chosen[root] = (int32_t)veche_find_root(self->sets, root);
        atomic_store_explicit(&self->shortest[root], INFINITY, memory_order_relaxed);
        self->roots[n_roots] = root;
        n_roots += self->chosen[root] == root;
        if (veche_set_size(self->sets, root) > greatest_size) {
            greatest_size = veche_set_size(self->sets, root);
            self->largest = root;
        }
    }
    self->n_roots = n_roots;
}

static void rename_chunk(void *argument, veche_chunk chunk) {
    const forest *self = argument;
    for (int64_t slot = chunk.begin; slot < chunk.end; slot++)
        self->component[slot] = self->chosen[self->component[slot]];
}

/* Drops the neighbors that have joined a slot's component, and proposes the next. */
static void advance_chunk(void *argument, veche_chunk chunk) {
    const forest *self = argument;
    for (int64_t slot = chunk.begin; slot < chunk.end; slot++) {
        neighbor_list *list = &self->lists[slot];
        while (list->slots[0] != NONE && self->component[list->slots[0]] == self->component[slot]) {
            memmove(list->distances, list->distances + 1, (LISTED - 1) * sizeof *list->distances);
            memmove(list->slots, list->slots + 1, (LISTED - 1) * sizeof *list->slots);
            list->slots[LISTED - 1] = NONE;
        }
        if (list->slots[0] != NONE)
            propose(self, slot);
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

static void start_chunk(void *argument, veche_chunk chunk) {
    const forest *self = argument;
    for (int64_t slot = chunk.begin; slot < chunk.end; slot++) {
        self->slot_of[self->search.targets.tree.rows[slot]] = (int32_t)slot;
        self->component[slot] = self->roots[slot] = (int32_t)slot;
        self->lists[slot] = (neighbor_list){.slots = {NONE}};
        atomic_init(&self->shortest[slot], INFINITY);
    }
}

static bool start_forest(veche_call *call, const veche_space *space, forest *self) {
    const int64_t n = space->targets.rows;
    *self = (forest){.n = n, .n_roots = n, .largest = NONE};
    if (!veche_make_search(call, space, LISTED, &self->search))
        return false;
    self->slot_of = veche_alloc(call, n, sizeof *self->slot_of);
    self->lists = veche_alloc(call, n, sizeof *self->lists);
    self->search.labels = self->component = veche_alloc(call, n, sizeof *self->component);
    self->roots = veche_alloc(call, n, sizeof *self->roots);
    self->shortest = veche_alloc(call, n, sizeof *self->shortest);
    self->chosen = veche_alloc(call, n, sizeof *self->chosen);
    self->waiting = veche_alloc(call, n, sizeof *self->waiting);
    return veche_make_sets(call, n, &self->sets) &&
           veche_parallel(call, veche_loop_of(n, 4), start_chunk, self);
}

bool veche_spanning_tree(veche_call *call, const veche_space *space, veche_merge *edges) {
    const int64_t mark = veche_mark(call), n = space->targets.rows;
    veche_space own = *space;
    own.queries = own.targets;
    forest self;
    if (!start_forest(call, &own, &self))
        return false;
    while (self.n_roots > 1) {
        if (!search_where_needed(call, &self))
            return false;
        self.search.k = 1;
        choose_edges(&self);
        join_components(&self, edges);
        if (!veche_parallel(call, veche_loop_of(n, 0.5), rename_chunk, &self) ||
            !veche_parallel(call, veche_loop_of(n, 3), advance_chunk, &self))
            return false;
        label_nodes(&self);
    }
    veche_release(call, mark);
    return true;
}
