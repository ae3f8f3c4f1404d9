#include "cluster/lloyd_blocks.h"

#include <string.h>

#include "core/memory.h"

enum { CENTERS, MOVED, ANCHORS }; /* the parts of a request */

static double *ask(veche_call *call, const veche_lloyd *lloyd, veche_request request) {
    const veche_rows *rows = lloyd->assigner.rows;
    request.parts[CENTERS] = (veche_part){lloyd->centers, lloyd->assigner.k * rows->cols};
    request.parts[MOVED] =
        (veche_part){(const double *)lloyd->moved, lloyd->n_moved * VECHE_FAR_ROW_SIZE};
    return veche_ask_rows(call, rows, request);
}

/* Sets both `rows` and `lloyd`, which refers to them. */
static bool label_slab(veche_call *call, const veche_request *request, const veche_slab *slab,
                       veche_rows *rows, veche_lloyd *lloyd) {
    *rows = veche_rows_of(request, slab);
    const veche_part centers = request->parts[CENTERS], moved = request->parts[MOVED];
    *lloyd = (veche_lloyd){
        .labels = veche_alloc(call, veche_round_up(rows->count, VECHE_ROW_STEP), sizeof(int32_t))};
    if (!veche_make_assigner(call, rows, centers.size / rows->cols, false, &lloyd->assigner))
        return false;
    void *scratch = veche_alloc(call, lloyd->assigner.scratch_size, 1);
    veche_set_centers(&lloyd->assigner, centers.data);
    for (int64_t begin = 0; begin < rows->count; begin += VECHE_ROW_STEP) {
        if (begin % (16 * (int64_t)VECHE_ROW_STEP) == 0 && !veche_poll(call, 0))
            return false;
        memcpy(lloyd->labels + begin, veche_assign_step(&lloyd->assigner, begin, scratch),
               VECHE_ROW_STEP * sizeof *lloyd->labels);
    }
    for (int64_t m = 0; m < moved.size / VECHE_FAR_ROW_SIZE; m++) {
        const veche_far_row move = ((const veche_far_row *)moved.data)[m];
        const int64_t i = (int64_t)move.row - slab->block.first_row;
        if (i >= 0 && i < rows->count)
            lloyd->labels[i] = (int32_t)move.label;
    }
    return true;
}

bool veche_ask_tallies(veche_call *call, const veche_lloyd *lloyd, const veche_tally_layout *layout,
                       double *tallies) {
    const int64_t k = lloyd->assigner.k, size = k * layout->stride;
    const veche_part anchors = {layout->anchors, k * layout->rows->cols};
    double *reply =
        ask(call, lloyd, (veche_request){VECHE_ASK_TALLIES, size, .parts[ANCHORS] = anchors});
    if (!reply)
        return false;
    memcpy(tallies, reply, (size_t)size * sizeof *reply);
    veche_free(call, reply);
    return true;
}

bool veche_answer_tallies(veche_call *call, const veche_request *request, const veche_slab *slab,
                          double *reply) {
    void *buffer = veche_alloc(call, request->cols, sizeof(double));
    veche_rows rows;
    veche_lloyd lloyd;
    if (!label_slab(call, request, slab, &rows, &lloyd))
        return false;
    const veche_tally_layout layout = {&rows, (double *)request->parts[ANCHORS].data,
                                       request->n_sums / lloyd.assigner.k};
    veche_means_kernels_for(rows.dtype)
        ->enter_rows(&layout, lloyd.labels, 0, rows.count, buffer, reply);
    return true;
}

double *veche_ask_census(veche_call *call, const veche_lloyd *lloyd) {
    const int64_t k = lloyd->assigner.k;
    return ask(call, lloyd, (veche_request){VECHE_ASK_CENSUS, k, .n_least = k});
}

bool veche_answer_census(veche_call *call, const veche_request *request, const veche_slab *slab,
                         double *reply) {
    veche_rows rows;
    veche_lloyd lloyd;
    if (!label_slab(call, request, slab, &rows, &lloyd))
        return false;
    for (int64_t i = 0; i < rows.count; i++)
        veche_count_row(reply, lloyd.assigner.k, lloyd.labels[i], slab->block.first_row + i);
    return true;
}

double *veche_ask_farthest(veche_call *call, const veche_lloyd *lloyd) {
    const int64_t k = lloyd->assigner.k;
    return ask(call, lloyd,
               (veche_request){VECHE_ASK_FARTHEST, k, .n_least = k * VECHE_FAR_ROW_SIZE});
}

bool veche_answer_farthest(veche_call *call, const veche_request *request, const veche_slab *slab,
                           double *reply) {
    veche_rows rows;
    veche_lloyd lloyd;
    const double *list = label_slab(call, request, slab, &rows, &lloyd)
                             ? veche_list_farthest(call, &lloyd, slab->block.first_row)
                             : NULL;
    if (list)
        memcpy(reply, list, (size_t)(request->n_sums + request->n_least) * sizeof *reply);
    return list != NULL;
}

bool veche_merge_farthest(veche_call *call, const veche_request *request, const double *later,
                          double *reply) {
    const int64_t k = request->n_sums;
    veche_far_row *copy = veche_alloc(call, k, sizeof *copy);
    if (!copy)
        return false;
    veche_far_row *merged = (veche_far_row *)(reply + k);
    const veche_far_row *first = memcpy(copy, merged, (size_t)k * sizeof *copy);
    const veche_far_row *second = (const veche_far_row *)(later + k);
    for (int64_t c = 0; c < k; c++) {
        reply[c] += later[c];
        merged[c] = first->negated_distance <= second->negated_distance ? *first++ : *second++;
    }
    return true;
}
