#include "distance/kd_tree.h"

#include <inttypes.h>
#include <math.h>

#include "core/memory.h"

enum { LINE = 16 }; /* a whole number of cache lines in either dtype */

int64_t veche_kd_leaf_size(int64_t d) {
    return d <= 4 ? 32 : d <= 16 ? 64 : 128;
}

double veche_kd_search_ns(const veche_kd_tree *tree) {
    const double rows_met = fmin((double)tree->n, 50 * exp2((double)tree->d));
    return 30 + 0.03 * rows_met * (double)tree->d;
}

bool veche_check_searchable(veche_call *call, const veche_matrix *x) {
    return x->rows <= VECHE_KD_MOST_ROWS ||
           veche_invalid(call, "%" PRId64 " rows are too many to search; the most is %d", x->rows,
                         VECHE_KD_MOST_ROWS);
}

typedef struct {
    const veche_matrix *x;
    double scale;
    const veche_kd_tree *tree;
} load_job;

static void load_chunk(void *argument, veche_chunk chunk) {
    const load_job *job = argument;
    const veche_matrix x = *job->x;
    const veche_kd_tree tree = *job->tree;
    const double scale = job->scale;
    for (int64_t j = 0; j < tree.d; j++)
        for (int64_t i = chunk.begin; i < chunk.end; i++)
            veche_set(tree.columns, x.dtype, j * tree.stride + i,
                      i < x.rows ? veche_at(&x, i, j) * scale : NAN);
    for (int64_t i = chunk.begin; i < chunk.end; i++)
        tree.rows[i] = (int32_t)i;
}

bool veche_load_kd_tree(veche_call *call, const veche_matrix *x, double scale, int64_t leaf_size,
                        veche_kd_tree *tree) {
    if (!veche_check_searchable(call, x))
        return false;
    const size_t size = veche_dtype_size(x->dtype);
    *tree = (veche_kd_tree){x->dtype, x->rows, x->cols, .leaf_size = leaf_size};
    /* An odd number of lines keeps the columns from crowding into a few sets of the cache. */
    tree->stride = (veche_ceil_div(tree->n + VECHE_KD_PADDING, LINE) | 1) * LINE;
    tree->columns = veche_alloc(call, veche_product(tree->stride, tree->d), size);
    tree->rows = veche_alloc(call, tree->stride, sizeof *tree->rows);
    tree->nodes = veche_alloc(call, veche_kd_most_nodes(tree), sizeof *tree->nodes);
    tree->boxes = veche_alloc(call, veche_product(veche_kd_most_nodes(tree), 2 * tree->d), size);
    veche_loop loop = veche_loop_of(tree->stride, (double)tree->d);
    loop.grain = veche_round_up(loop.grain, LINE);
    return veche_parallel(call, loop, load_chunk, &(load_job){x, scale, tree});
}

typedef struct {
    const veche_kd_tree *tree;
    int64_t first_node;
    void *spare;
    int32_t *places;
} level_job;

/* Leaves in `children` the size of the first child, until the children are made. */
static void split_chunk(void *argument, veche_chunk chunk) {
    const level_job *job = argument;
    const veche_kd_tree_kernels *kernels = veche_kd_tree_kernels_for(job->tree->dtype);
    for (int64_t i = job->first_node + chunk.begin; i < job->first_node + chunk.end; i++)
        job->tree->nodes[i].children = kernels->split(job->tree, i, job->spare, job->places);
}

static void add_node(veche_kd_tree *tree, int32_t begin, int32_t end) {
    tree->nodes[tree->n_nodes++] = (veche_kd_node){begin, end, .label = VECHE_KD_MIXED};
}

bool veche_build_kd_tree(veche_call *call, veche_kd_tree *tree) {
    const int64_t mark = veche_mark(call);
    level_job job = {.tree = tree};
    job.spare = veche_alloc(call, tree->n, veche_dtype_size(tree->dtype));
    job.places = veche_alloc(call, tree->n, sizeof *job.places);
    tree->n_nodes = 0;
    add_node(tree, 0, (int32_t)tree->n);
    for (int64_t level_rows = tree->n; level_rows > 0;) {
        const int64_t level_end = tree->n_nodes, count = level_end - job.first_node;
        const double node_ns = 0.5 * (double)(tree->d + 3) * (double)level_rows / (double)count;
        if (!veche_parallel(call, veche_loop_of(count, node_ns), split_chunk, &job))
            return false;
        for (level_rows = 0; job.first_node < level_end; job.first_node++) {
            veche_kd_node *node = &tree->nodes[job.first_node];
            if (!node->children)
                continue;
            const int32_t middle = node->begin + node->children;
            node->children = (int32_t)tree->n_nodes;
            add_node(tree, node->begin, middle);
            add_node(tree, middle, node->end);
            level_rows += node->end - node->begin;
        }
    }
    veche_release(call, mark);
    return true;
}
