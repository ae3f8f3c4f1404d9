#include "cluster/blocks.h"

#include "core/memory.h"

enum { UNITS = VECHE_MOST_PARTS - 3, OFFSETS, FACTORS };

double *veche_ask_rows(veche_call *call, const veche_rows *rows, veche_request request) {
    const double units[] = {rows->dtype, rows->scale};
    request.parts[UNITS] = (veche_part){units, 2};
    request.parts[OFFSETS] = (veche_part){rows->offsets, rows->cols};
    request.parts[FACTORS] = (veche_part){rows->factors, rows->cols};
    request.cols = rows->cols;
    request.dtype = rows->x.dtype;
    return veche_ask(call, rows->blocks, &request);
}

veche_rows veche_rows_of(const veche_request *request, const veche_slab *slab) {
    const double *units = request->parts[UNITS].data;
    return (veche_rows){.x = slab->block.x,
                        .extent = slab->extent,
                        .count = slab->block.x.rows,
                        .cols = request->cols,
                        .dtype = (veche_dtype)units[0],
                        .scale = units[1],
                        .offsets = request->parts[OFFSETS].data,
                        .factors = request->parts[FACTORS].data};
}

/* The reply of VECHE_ASK_EXTENT. */
enum { N_ROWS, NEGATED_LARGEST, SMALLEST };

bool veche_survey_blocks(veche_call *call, const veche_blocks *blocks, veche_rows *rows) {
    rows->blocks = blocks;
    const double *reply =
        veche_ask_rows(call, rows, (veche_request){VECHE_ASK_EXTENT, 1, .n_least = 2});
    if (!reply)
        return false;
    rows->extent = (veche_extent){-reply[NEGATED_LARGEST], reply[SMALLEST], false};
    rows->total_weight = reply[N_ROWS];
    rows->weight_scale = 1;
    return reply[N_ROWS] > 0 || veche_invalid(call, "the blocks have no rows");
}

bool veche_answer_extent(veche_call *call, const veche_request *request, const veche_slab *slab,
                         double *reply) {
    (void)call, (void)request;
    reply[N_ROWS] = (double)slab->block.x.rows;
    reply[NEGATED_LARGEST] = -slab->extent.largest;
    reply[SMALLEST] = slab->extent.smallest;
    return true;
}

double *veche_fetch_rows(veche_call *call, const veche_rows *rows, const double *places,
                         int64_t count) {
    return veche_ask_rows(
        call, rows,
        (veche_request){VECHE_ASK_ROWS, count * rows->cols, .parts = {{places, count}}});
}

bool veche_answer_rows(veche_call *call, const veche_request *request, const veche_slab *slab,
                       double *reply) {
    const veche_rows view = veche_rows_of(request, slab), *rows = &view;
    const veche_part places = request->parts[0];
    void *buffer = veche_alloc(call, rows->cols, sizeof(double));
    for (int64_t p = 0; buffer && p < places.size; p++) {
        const double i = places.data[p] - (double)slab->block.first_row;
        if (!(i >= 0 && i < (double)rows->count))
            continue;
        const void *z = veche_read_row(rows, (int64_t)i, buffer);
        for (int64_t j = 0; j < rows->cols; j++)
            reply[p * rows->cols + j] = veche_get(z, rows->dtype, j);
    }
    return buffer != NULL;
}
