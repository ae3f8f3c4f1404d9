/* The optimal order of a tree's leaves (Bar-Joseph, Gifford and Jaakkola, 2001).
 *
 * cost[u][w] is the least length of an order of the smallest cluster that holds leaves u and w,
 * with those two at its ends. Such an order runs u ... m, k ... w, where m and k end the two
 * children, so cost[u][w] = min cost[u][m] + d(m, k) + cost[k][w]: two (min, +) products. Leaves go
 * by their places in the tree as given, which makes every cluster a range. Nothing is pruned, and
 * the order is exact. O(n^3) time, and 1.25 n^2 numbers beside the distances.
 */
#include "hierarchy/ordering.h"

#include <math.h>

#include "core/memory.h"
#include "hierarchy/tree.h"
#include "hierarchy/triangle.h"

enum { PIECE_ROWS = 64, PIECE_COLS = 128, MIRROR_ROWS = 16 };

typedef struct {
    int64_t begin, end;
} range;

typedef struct {
    range leaves;
    int64_t middle;      /* where the second child begins; a leaf has none */
    int64_t first, last; /* its ends in the best order */
} cluster;

typedef struct {
    veche_triangle distances;
    double scale;
    veche_node *nodes;
    cluster *clusters;
    int64_t *object; /* at each place */
    double *cost;    /* until a cluster's turn, the distances from its first child to its second */
    double *partial; /* a first product */
    int64_t stride;
} ordering;

static int64_t length(range places) {
    return places.end - places.begin;
}

static cluster *child(const ordering *self, int64_t s, int side) {
    return &self->clusters[(int64_t)self->nodes[s].child[side]];
}

/* The leaves that can end a cluster's order when `leaf` begins it. */
static range opposite(const cluster *whole, int64_t leaf) {
    if (length(whole->leaves) == 1)
        return whole->leaves;
    return leaf < whole->middle ? (range){whole->middle, whole->leaves.end}
                                : (range){whole->leaves.begin, whole->middle};
}

static double distance(const ordering *self, int64_t u, int64_t w) {
    const int64_t cell = veche_cell(&self->distances, self->object[u], self->object[w]);
    return self->distances.cells[cell] * self->scale;
}

static void place_leaves(const ordering *self, int64_t n) {
    self->clusters[2 * n - 2].leaves = (range){0, n};
    for (int64_t s = n - 2; s >= 0; s--) {
        cluster *whole = &self->clusters[n + s];
        const int64_t first = (int64_t)self->nodes[s].child[0];
        whole->middle =
            whole->leaves.begin + (first < n ? 1 : (int64_t)self->nodes[first - n].size);
        child(self, s, 0)->leaves = (range){whole->leaves.begin, whole->middle};
        child(self, s, 1)->leaves = (range){whole->middle, whole->leaves.end};
    }
    for (int64_t i = 0; i < n; i++)
        self->object[self->clusters[i].leaves.begin] = i;
}

static void fill_chunk(void *argument, veche_chunk chunk) {
    const ordering *self = argument;
    for (int64_t u = chunk.begin; u < chunk.end; u++) {
        self->cost[u * self->stride + u] = 0;
        for (int64_t w = u + 1; w < self->distances.n; w++)
            self->cost[u * self->stride + w] = distance(self, u, w);
    }
}

static void multiply_pieces(void *argument, veche_chunk chunk) {
    const veche_min_plus *whole = argument;
    const int64_t across = veche_ceil_div(whole->cols, PIECE_COLS);
    for (int64_t piece = chunk.begin; piece < chunk.end; piece++) {
        const int64_t row = piece / across * PIECE_ROWS, col = piece % across * PIECE_COLS;
        veche_ordering_kernels_float64()->multiply(&(veche_min_plus){
            veche_window_at(whole->left, row, 0), veche_window_at(whole->right, 0, col),
            veche_window_at(whole->result, row, col), veche_min(PIECE_ROWS, whole->rows - row),
            whole->depth, veche_min(PIECE_COLS, whole->cols - col)});
    }
}

static bool multiply(veche_call *call, veche_min_plus product) {
    const int64_t n_pieces =
        veche_ceil_div(product.rows, PIECE_ROWS) * veche_ceil_div(product.cols, PIECE_COLS);
    const double all_ns =
        0.04 * (double)product.rows * (double)product.depth * (double)product.cols;
    return veche_parallel(call, veche_loop_of(n_pieces, all_ns / (double)n_pieces), multiply_pieces,
                          &product);
}

static veche_window costs(const ordering *self, range rows, range cols) {
    return veche_window_at((veche_window){self->cost, self->stride}, rows.begin, cols.begin);
}

static bool find_costs(veche_call *call, const ordering *self, const cluster *left,
                       const cluster *right) {
    const range us = left->leaves, ws = right->leaves;
    const veche_window partial = {self->partial, length(ws)};
    for (int64_t u = us.begin; u < us.end;) {
        const range ms = opposite(left, u), half = opposite(left, ms.begin);
        multiply(call, (veche_min_plus){costs(self, half, ms), costs(self, ms, ws),
                                        veche_window_at(partial, u - us.begin, 0), length(half),
                                        length(ms), length(ws)});
        u = half.end;
    }
    for (int64_t w = ws.begin; w < ws.end;) {
        const range ks = opposite(right, w), half = opposite(right, ks.begin);
        if (!multiply(call, (veche_min_plus){veche_window_at(partial, 0, ks.begin - ws.begin),
                                             costs(self, ks, half), costs(self, us, half),
                                             length(us), length(ks), length(half)}))
            return false;
        w = half.end;
    }
    for (int64_t top = us.begin; top < us.end; top += MIRROR_ROWS) {
        for (int64_t w = ws.begin; w < ws.end; w++)
            for (int64_t u = top; u < veche_min(top + MIRROR_ROWS, us.end); u++)
                self->cost[w * self->stride + u] = self->cost[u * self->stride + w];
        if (length(ws) > MIRROR_ROWS && !veche_poll(call, 0))
            return false;
    }
    return veche_poll(call, 0);
}

static bool choose_ends(veche_call *call, const ordering *self, cluster *root) {
    double least = INFINITY;
    for (int64_t u = 0; u < root->middle && veche_poll(call, 0); u++)
        for (int64_t w = root->middle; w < root->leaves.end; w++)
            if (self->cost[u * self->stride + w] < least) {
                least = self->cost[u * self->stride + w];
                root->first = u;
                root->last = w;
            }
    return call->status == VECHE_OK;
}

/* Turns a cluster the way that its ends say, and finds the ends of its children. */
static bool orient(veche_call *call, const ordering *self, int64_t s) {
    const cluster *whole = &self->clusters[self->distances.n + s];
    veche_node *node = &self->nodes[s];
    if (whole->first >= whole->middle)
        *node = (veche_node){{node->child[1], node->child[0]}, node->height, node->size};
    cluster *left = child(self, s, 0), *right = child(self, s, 1);
    left->first = whole->first;
    right->last = whole->last;

    const range ms = opposite(left, left->first), ks = opposite(right, right->last);
    const double *from_first = self->cost + left->first * self->stride;
    const double *from_last = self->cost + right->last * self->stride;
    double least = INFINITY;
    for (int64_t m = ms.begin; m < ms.end && veche_poll(call, 0); m++)
        for (int64_t k = ks.begin; k < ks.end; k++) {
            const double total = from_first[m] + distance(self, m, k) + from_last[k];
            if (total < least) {
                least = total;
                left->last = m;
                right->first = k;
            }
        }
    return call->status == VECHE_OK;
}

static double work_at(const ordering *self, int64_t s) {
    return (double)length(child(self, s, 0)->leaves) * (double)length(child(self, s, 1)->leaves) *
           self->nodes[s].size;
}

static bool order(veche_call *call, const veche_source *source, double *linkage) {
    /* An odd number of cache lines to a row spreads a column over the whole cache. */
    const int64_t n = source->n, stride = veche_round_up(n, 16) + 8;
    ordering self = {.nodes = (veche_node *)linkage, .stride = stride};
    if (!veche_fits(call, 1.75 * (double)n * (double)stride * sizeof(double),
                    "leave out optimal_ordering"))
        return false;
    self.clusters = veche_alloc_zeroed(call, 2 * n - 1, sizeof *self.clusters);
    self.object = veche_alloc(call, n, sizeof *self.object);
    self.cost = veche_alloc(call, n * stride, sizeof *self.cost);
    self.partial = veche_alloc(call, n * n / 4, sizeof *self.partial);
    if (!self.partial || !veche_view_triangle(call, source, &self.distances))
        return false;
    self.scale = veche_triangle_scale(&self.distances, false);
    place_leaves(&self, n);
    if (!veche_parallel(call, veche_loop_of(n, (double)n), fill_chunk, &self))
        return false;

    double all_work = 0, work = 0;
    for (int64_t s = 0; s < n - 1; s++)
        all_work += work_at(&self, s);
    for (int64_t s = 0; s < n - 1; s++) {
        veche_stage(call, work / all_work, work / all_work);
        work += work_at(&self, s);
        if (!find_costs(call, &self, child(&self, s, 0), child(&self, s, 1)))
            return false;
    }
    bool going = choose_ends(call, &self, &self.clusters[2 * n - 2]);
    for (int64_t s = n - 2; going && s >= 0; s--)
        going = orient(call, &self, s);
    return going;
}

veche_status veche_order_leaves(veche_context *context, const veche_objects *objects,
                                double *linkage) {
    veche_call call = veche_begin(context);
    veche_source source;
    veche_stage(&call, 0, 0);
    if (veche_open_source(&call, objects, &source) && veche_check_tree(&call, linkage, source.n) &&
        source.n > 2)
        order(&call, &source, linkage);
    return veche_end(&call);
}
