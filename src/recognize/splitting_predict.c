/* Recognizing rows with splitting etalons: O(kd) time a row and level. */
#include <inttypes.h>

#include "core/matrix.h"
#include "core/memory.h"
#include "core/team.h"
#include "recognize/spheres.h"

static bool is_within(int64_t first, int64_t count, int64_t total) {
    return first >= 0 && first <= total && count >= 0 && count <= total - first;
}

/* A node's spheres and branches follow the last node's, and every branch leads to a later node, so
 * that no row meets a sphere twice. */
static bool is_sound_node(const veche_splitting *model, int64_t index) {
    const veche_split_node *node = model->nodes + index;
    if (node->n_spheres < 1 || !is_within(node->first_sphere, node->n_spheres, model->n_spheres) ||
        !is_within(node->first_branch, node->n_branches, model->n_branches))
        return false;
    if (index > 0 && (node->first_sphere < node[-1].first_sphere + node[-1].n_spheres ||
                      node->first_branch < node[-1].first_branch + node[-1].n_branches))
        return false;
    for (int64_t b = node->first_branch; b < node->first_branch + node->n_branches; b++) {
        const int64_t next = model->branches[b].next;
        if (next >= 0 ? next <= index || next >= model->n_nodes : -1 - next >= model->n_classes)
            return false;
    }
    if (node->kind == VECHE_SPLIT_BY_POLES)
        return node->n_spheres == 2 && node->n_branches == 2;
    return node->kind == VECHE_SPLIT_BY_SPHERES || node->kind == VECHE_SPLIT_NO_MORE;
}

static bool check_model(veche_call *call, const veche_splitting *model, int64_t d) {
    if (model->cols != d)
        return veche_invalid(call, "X has %" PRId64 " columns and the model has %" PRId64, d,
                             model->cols);
    if (!veche_check_length(call, model->n_nodes, "nodes") ||
        !veche_check_length(call, model->n_spheres, "radii") ||
        !veche_check_length(call, model->n_branches, "branches"))
        return false;
    bool sound = model->n_nodes > 0 && model->nodes && model->centers && model->radii &&
                 model->classes && (model->branches || model->n_branches == 0);
    for (int64_t s = 0; sound && s < model->n_spheres; s++)
        sound = is_within(model->classes[s], 1, model->n_classes);
    for (int64_t i = 0; sound && i < model->n_nodes; i++)
        sound = is_sound_node(model, i) && (i % 1024 != 0 || veche_poll(call, 0));
    return sound || veche_invalid(call, "the model's spheres and branches do not fit together");
}

typedef struct {
    const veche_matrix *x;
    const veche_splitting *model;
    bool reject;
    int64_t *labels;
} predict_job;

static const veche_split_branch *find_branch(const veche_splitting *model,
                                             const veche_split_node *node, int64_t signature) {
    for (int64_t low = node->first_branch, high = low + node->n_branches; low < high;) {
        const int64_t middle = low + (high - low) / 2;
        if (model->branches[middle].signature == signature)
            return model->branches + middle;
        if (model->branches[middle].signature < signature)
            low = middle + 1;
        else
            high = middle;
    }
    return NULL;
}

static int64_t recognize(const veche_splitting *model, const double *row, bool reject) {
    int64_t next = 0;
    while (next >= 0) {
        const veche_split_node *node = model->nodes + next;
        if (node->kind == VECHE_SPLIT_BY_POLES) {
            const bool second = veche_lean(model, node, row) > model->radii[node->first_sphere];
            next = model->branches[node->first_branch + second].next;
            continue;
        }
        const veche_place place = veche_locate(model, node, row);
        if (place.smallest < 0 && reject)
            return -1;
        if (place.smallest < 0 || node->kind == VECHE_SPLIT_NO_MORE)
            return model->classes[place.nearest];
        const veche_split_branch *branch = find_branch(model, node, place.signature);
        if (!branch)
            return model->classes[place.smallest];
        next = branch->next;
    }
    return -1 - next;
}

static void predict_chunk(void *argument, veche_chunk chunk) {
    const predict_job *job = argument;
    double *row = chunk.scratch;
    for (int64_t i = chunk.begin; i < chunk.end; i++) {
        for (int64_t j = 0; j < job->x->cols; j++)
            row[j] = veche_at(job->x, i, j);
        job->labels[i] = recognize(job->model, row, job->reject);
    }
}

veche_status veche_splitting_predict(veche_context *context, const veche_matrix *x,
                                     const veche_splitting *model, bool reject, int64_t *labels) {
    veche_call call = veche_begin(context);
    if (veche_check_matrix(&call, x, "X", VECHE_ALLOW_NO_ROWS, NULL) &&
        veche_check_pointer(&call, model, "model") && check_model(&call, model, x->cols) &&
        x->rows > 0 && veche_check_pointer(&call, labels, "labels")) {
        const double n_spheres = (double)model->n_classes * log2((double)model->n_nodes + 1);
        veche_loop loop = veche_loop_of(x->rows, n_spheres * (4 + 0.4 * (double)x->cols));
        loop.scratch_size = x->cols * (int64_t)sizeof(double);
        veche_parallel(&call, loop, predict_chunk, &(predict_job){x, model, reject, labels});
    }
    return veche_end(&call);
}
