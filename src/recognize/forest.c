/* The vote of stored decision trees: O(depth) time a row and tree. */
#include <string.h>

#include "core/matrix.h"
#include "core/memory.h"
#include "core/team.h"
#include "veche/recognize.h"

enum {
    WALKERS = 8,     /* rows that descend side by side, so that their loads overlap */
    CHUNK_ROWS = 512 /* enough to repay fetching a tree */
};

/* Every child is a later node of its own tree, so that no row visits a node twice. */
static bool is_sound_tree(const veche_forest *forest, int64_t root, int64_t end, int64_t d) {
    bool sound = root >= 0 && root < end && end <= forest->n_nodes;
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

static void descend(const vote_job *job, int64_t root, int64_t begin, int64_t count) {
    const veche_tree_node *nodes = job->forest->nodes;
    const float *rows = veche_row(job->x, begin);
    const int64_t d = job->x->cols;
    int64_t at[WALKERS];
    for (int w = 0; w < count; w++)
        at[w] = root;
    for (bool moved = true; moved;) {
        moved = false;
        for (int w = 0; w < count; w++) {
            const veche_tree_node node = nodes[at[w]];
            if (node.column < 0)
                continue;
            const int64_t is_high = rows[w * d + node.column] > node.threshold;
            at[w] = node.low + is_high * (node.high - node.low); /* a branch would be a guess */
            moved = true;
        }
    }
    for (int w = 0; w < count; w++)
        job->votes[(begin + w) * job->forest->n_classes + nodes[at[w]].low]++;
}

static void vote_chunk(void *argument, veche_chunk chunk) {
    const vote_job *job = argument;
    const int64_t k = job->forest->n_classes;
    memset(job->votes + chunk.begin * k, 0,
           (size_t)((chunk.end - chunk.begin) * k) * sizeof *job->votes);
    for (int64_t t = 0; t < job->forest->n_trees; t++)
        for (int64_t i = chunk.begin; i < chunk.end; i += WALKERS)
            descend(job, job->forest->roots[t], i, veche_min(chunk.end - i, WALKERS));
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
