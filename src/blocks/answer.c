/* A block's side of a fit.
 *
 * A block is answered as a run of slabs, whose replies merge as those of blocks do. Each is
 * checked, packed and measured while it is in the cache, so a request reads the block from memory
 * once, and needs no memory that grows with it.
 */
#include <inttypes.h>
#include <math.h>

#include "cluster/lloyd_blocks.h"
#include "cluster/soft/soft_blocks.h"
#include "core/memory.h"
#include "identify/polynomials.h"

enum { SLAB_NUMBERS = 1 << 16, FEWEST_SLAB_ROWS = 2048, NUMBERS_PER_MERGED = 16 };

static bool merge_plainly(veche_call *call, const veche_request *request, const double *later,
                          double *reply) {
    (void)call;
    for (int64_t i = 0; i < request->n_sums + request->n_least; i++)
        reply[i] = i < request->n_sums ? reply[i] + later[i] : fmin(reply[i], later[i]);
    return true;
}

static const struct {
    veche_answerer *answer;
    veche_merger *merge;
} QUESTIONS[] = {
    [VECHE_ASK_EXTENT] = {veche_answer_extent, merge_plainly},
    [VECHE_ASK_ROWS] = {veche_answer_rows, merge_plainly},
    [VECHE_ASK_TALLIES] = {veche_answer_tallies, merge_plainly},
    [VECHE_ASK_CENSUS] = {veche_answer_census, merge_plainly},
    [VECHE_ASK_FARTHEST] = {veche_answer_farthest, veche_merge_farthest},
    [VECHE_ASK_MOMENTS] = {veche_answer_moments, merge_plainly},
    [VECHE_ASK_PLACEMENT] = {veche_answer_placement, merge_plainly},
    [VECHE_ASK_BOUNDS] = {veche_answer_bounds, merge_plainly},
    [VECHE_ASK_TRIANGLE] = {veche_answer_triangle, veche_merge_triangle},
};

static void clear_reply(const veche_request *request, double *reply) {
    for (int64_t i = 0; i < request->n_sums + request->n_least; i++)
        reply[i] = i < request->n_sums ? 0 : INFINITY;
}

static bool check_reply(veche_call *call, const veche_request *request, const double *reply,
                        int64_t size) {
    return veche_check_pointer(call, reply, "reply") &&
           (size == request->n_sums + request->n_least ||
            veche_invalid(call, "reply_size is not the one that came with the request"));
}

/* veche_check_matrix, but with the row's place in the whole table. */
static bool check_values(veche_call *call, const veche_matrix *x, const char *name,
                         int64_t first_row, veche_extent *extent) {
    *extent = veche_matrix_kernels_for(x->dtype)->measure(x->data, x->rows * x->cols);
    if (isfinite(extent->largest) && !extent->has_gaps)
        return true;
    int64_t cell = 0;
    while (isfinite(veche_get(x->data, x->dtype, cell)))
        cell++;
    return veche_invalid(call,
                         "%s is not finite at row %" PRId64 ", column %" PRId64
                         "; replace the value or drop the row",
                         name, first_row + cell / x->cols, cell % x->cols);
}

static bool check_block(veche_call *call, const veche_table_block *block,
                        const veche_request *request) {
    if (!veche_check_pointer(call, block, "block") ||
        !veche_check_shape(call, &block->x, "X", VECHE_ALLOW_NO_ROWS) ||
        (block->y.data && !veche_check_shape(call, &block->y, "y", VECHE_ALLOW_NO_ROWS)))
        return false;
    if (block->first_row < 0 || block->first_row > INT64_C(1) << 52)
        return veche_invalid(call, "first_row must be between 0 and 2^52");
    if (block->y.data && block->y.rows != block->x.rows)
        return veche_invalid(call, "X has %" PRId64 " rows, but y has %" PRId64, block->x.rows,
                             block->y.rows);
    return (block->x.cols == request->cols && block->x.dtype == request->dtype) ||
           veche_invalid(call, "the block at row %" PRId64 " lacks the columns or dtype of the fit",
                         block->first_row);
}

static bool cut_slab(veche_call *call, veche_table_block block, int64_t begin, int64_t end,
                     veche_slab *slab) {
    veche_extent unwanted;
    block.first_row += begin;
    block.x = veche_row_range(&block.x, begin, end);
    block.y = block.y.data ? veche_row_range(&block.y, begin, end) : block.y;
    block.labels = block.labels ? block.labels + begin : NULL;
    slab->block = block;
    return check_values(call, &block.x, "X", block.first_row, &slab->extent) &&
           (!block.y.data || check_values(call, &block.y, "y", block.first_row, &unwanted));
}

static void answer(veche_call *call, const veche_request *request, const veche_table_block *block,
                   double *reply) {
    const int64_t n = block->x.rows, size = request->n_sums + request->n_least;
    const int64_t numbers = veche_max(SLAB_NUMBERS, NUMBERS_PER_MERGED * size);
    const int64_t step = veche_max(numbers / block->x.cols, FEWEST_SLAB_ROWS);
    double *own = veche_alloc(call, size, sizeof *own);
    const int64_t mark = veche_mark(call);
    clear_reply(request, reply);
    for (int64_t begin = 0; begin < n && veche_poll(call, 0); begin += step) {
        const int64_t end = veche_min(begin + step, n);
        veche_stage(call, (double)begin / (double)n, (double)begin / (double)n);
        veche_slab slab;
        clear_reply(request, own);
        if (cut_slab(call, *block, begin, end, &slab) &&
            QUESTIONS[request->question].answer(call, request, &slab, own))
            QUESTIONS[request->question].merge(call, request, own, reply);
        veche_release(call, mark);
    }
}

veche_status veche_answer(veche_context *context, const double *request, int64_t request_size,
                          const veche_table_block *block, double *reply, int64_t reply_size) {
    veche_call call = veche_begin(context);
    veche_request asked;
    if (veche_read_request(&call, request, request_size, &asked) &&
        check_reply(&call, &asked, reply, reply_size) && check_block(&call, block, &asked))
        answer(&call, &asked, block, reply);
    return veche_end(&call);
}

veche_status veche_merge_replies(veche_context *context, const double *request,
                                 int64_t request_size, const double *later, double *reply,
                                 int64_t reply_size) {
    veche_call call = veche_begin(context);
    veche_request asked;
    if (veche_read_request(&call, request, request_size, &asked) &&
        check_reply(&call, &asked, reply, reply_size) && veche_check_pointer(&call, later, "later"))
        QUESTIONS[asked.question].merge(&call, &asked, later, reply);
    return veche_end(&call);
}
