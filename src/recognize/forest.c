/* The vote of stored decision trees: O(depth) time a row and tree. */
#include <string.h>

#include "core/matrix.h"
#include "core/memory.h"
#include "core/team.h"
#include "veche/recognize.h"

enum { CHUNK_ROWS = 256 }; /* enough to repay fetching a tree */

/* Every child is a later node of its own tree, so that no row visits a node twice. */
static bool is_sound_tree(const veche_forest *forest, int64_t root, int64_t end, int64_t d) {
    bool sound = root >= 0 && root < end && end <= veche_min(forest->n_nodes, INT32_MAX);
    for (int64_t i = root; sound && i < end; i++) {
        const veche_tree_node node = forest->nodes[i];
        sound = node.column < 0 ? node.low >= 0 && node.low < forest->n_classes
                                : node.column < d && veche_min(node.low, node.high) > i &&
                                      veche_max(node.low, node.high) < end;
    }
    return sound;
}

static bool check_forest(veche_call *call, const veche_forest *forest, const veche_matrix *x) {
    if (!veche_check_length(call, forest->n_trees, "roots") ||
        !veche_check_length(call, forest->n_nodes, "nodes") ||
        !veche_check_length(call, veche_product(x->rows, forest->n_classes), "votes"))
        return false;
    bool sound = forest->n_trees > 0 && forest->roots && forest->nodes;
    for (int64_t t = 0; sound && t < forest->n_trees; t++) {
        const int64_t end = t + 1 < forest->n_trees ? forest->roots[t + 1] : forest->n_nodes;
        sound = is_sound_tree(forest, forest->roots[t], end, x->cols);
    }
    return sound || veche_invalid(call, "the forest's nodes do not fit together, or do not fit X");
}

typedef struct {
    const veche_matrix *x;
    const veche_forest *forest;
    int64_t *votes;
} vote_job;

typedef struct {
    int32_t row, node;
} walker;

/* All the rows take a step at a time, so that their loads overlap, and no branch depends on a row:
 * it would be a guess. A row at a leaf leaves the list, by being overwritten. */
static void descend(const vote_job *job, int64_t root, veche_chunk chunk, int32_t *classes) {
    const veche_tree_node *nodes = job->forest->nodes;
    const float *rows = veche_row(job->x, chunk.begin);
    const int64_t d = job->x->cols;
    walker lists[2][CHUNK_ROWS];
    int64_t n = chunk.end - chunk.begin;
    for (int64_t row = 0; row < n; row++)
        lists[0][row] = (walker){(int32_t)row, (int32_t)root};
    for (int64_t turn = 0, n_left = 0; n > 0; turn ^= 1, n = n_left, n_left = 0)
        for (int64_t i = 0; i < n; i++) {
            const walker at = lists[turn][i];
            const veche_tree_node node = nodes[at.node];
            const int32_t is_inner = node.column >= 0;
            const int32_t is_high = rows[at.row * d + (node.column & -is_inner)] > node.threshold;
            classes[at.row] = node.low;
            lists[turn ^ 1][n_left] =
                (walker){at.row, node.low ^ ((node.low ^ node.high) & -is_high)};
            n_left += is_inner;
        }
}

static void vote_chunk(void *argument, veche_chunk chunk) {
    const vote_job *job = argument;
    const int64_t k = job->forest->n_classes, n = chunk.end - chunk.begin;
    int64_t *votes = job->votes + chunk.begin * k;
    int32_t classes[CHUNK_ROWS] = {0};
    memset(votes, 0, (size_t)(n * k) * sizeof *votes);
    for (int64_t t = 0; t < job->forest->n_trees; t++) {
        descend(job, job->forest->roots[t], chunk, classes);
        for (int64_t row = 0; row < n; row++)
            votes[row * k + classes[row]]++;
    }
}

veche_status veche_forest_votes(veche_context *context, const veche_matrix *x,
                                const veche_forest *forest, int64_t *votes) {
    veche_call call = veche_begin(context);
    if (veche_check_matrix(&call, x, "X", VECHE_ALLOW_NO_ROWS, NULL) &&
        (x->dtype == VECHE_FLOAT32 || veche_invalid(&call, "X must be float32")) &&
        veche_check_pointer(&call, forest, "forest") && check_forest(&call, forest, x) &&
        x->rows > 0 && veche_check_pointer(&call, votes, "votes"))
        veche_parallel(&call, (veche_loop){x->rows, CHUNK_ROWS, 50 * (double)forest->n_trees, 0},
                       vote_chunk, &(vote_job){x, forest, votes});
    return veche_end(&call);
}
