/* Many rows are dealt to strips, each with a triangle of its own, and the triangles are merged in
 * order. Many columns are instead shared out within each block. The shape alone decides which, so
 * the bits do not depend on the threads. */
#include "linalg/qr.h"

#include <math.h>
#include <string.h>

#include "core/memory.h"
#include "core/team.h"

enum {
    STRIDE = VECHE_QR_STRIDE,
    GROUP = 64, /* reflections found before the other columns are brought up to date */
    MOST_STRIPS = 64,
    STRIP_CELLS = 1 << 20, /* in all the strips' triangles */
    WIDEST_STRIP = 400
};

static const double FLOP_NS = 0.02, STRIP_TURN_NS = 2e6;

veche_system veche_empty_triangle(veche_call *call, int64_t n_unknowns, int64_t n_targets) {
    const int64_t size = veche_product(n_unknowns + 1, n_unknowns + n_targets);
    return (veche_system){veche_new_zeros(call, size), n_unknowns + 1, n_unknowns, n_targets, true};
}

static int64_t block_cells(const veche_equations *equations) {
    const int64_t n_filled = equations->n_terms + equations->n_targets;
    return (veche_parts(equations->is_complex) * n_filled + equations->n_spare) * STRIDE;
}

int64_t veche_block_bytes(const veche_equations *equations) {
    return block_cells(equations) * (int64_t)sizeof(double);
}

/* (a + ib)(x + iy) = u + iv becomes a x - b y = u, above b x + a y = v. */
static void split_complex(const veche_equations *equations, int64_t count, double *block) {
    const size_t bytes = (size_t)count * sizeof *block;
    for (int64_t j = 0; j < equations->n_terms; j++) {
        double *a = block + 2 * j * STRIDE, *b = a + STRIDE;
        memcpy(a + count, b, bytes);
        memcpy(b + count, a, bytes);
        for (int64_t i = 0; i < count; i++)
            b[i] = -b[i];
    }
    double *targets = block + 2 * equations->n_terms * STRIDE;
    for (int64_t j = 0; j < equations->n_targets; j++) {
        memmove(targets + j * STRIDE, targets + 2 * j * STRIDE, bytes);
        memcpy(targets + j * STRIDE + count, targets + (2 * j + 1) * STRIDE, bytes);
    }
}

int64_t veche_load_block(const veche_equations *equations, int64_t first, int64_t count,
                         double *block) {
    const int64_t parts = veche_parts(equations->is_complex), filled = parts * count;
    const int64_t height = veche_round_up(filled, VECHE_HEIGHT_STEP);
    equations->fill(equations, first, count, block);
    if (equations->is_complex)
        split_complex(equations, count, block);
    if (filled < height)
        for (int64_t j = 0; j < parts * equations->n_terms + equations->n_targets; j++)
            memset(block + j * STRIDE + filled, 0, (size_t)(height - filled) * sizeof *block);
    return height;
}

typedef struct {
    const veche_stack *stack;
    veche_range reflections;
    int64_t first_col;
    bool undo;
} reflect_job;

static void reflect_chunk(void *argument, veche_chunk chunk) {
    const reflect_job *job = argument;
    const veche_range cols = {job->first_col + chunk.begin, job->first_col + chunk.end};
    veche_householder_kernels_float64()->reflect(job->stack, job->reflections, cols, job->undo);
    for (int64_t col = cols.begin; job->stack->promotes && col < cols.end; col++)
        veche_promote(job->stack, job->reflections, col);
}

static bool reflect_from(veche_call *call, reflect_job job) {
    const int64_t flops = 4 * job.stack->height * (job.reflections.end - job.reflections.begin);
    const veche_loop loop = {job.stack->width - job.first_col, 16, (double)flops * FLOP_NS, 0};
    return veche_parallel(call, loop, reflect_chunk, &job);
}

static bool are_empty(const veche_stack *stack, veche_range rows) {
    for (int64_t at = rows.begin * stack->width; at < rows.end * stack->width; at++)
        if (stack->top[at] != 0)
            return false;
    return true;
}

/* Where the triangle has no rows yet, the block's own take their place. It then shrinks, which
 * saves a square system a third of its work, but leaves no Q. */
static bool fold_block(veche_call *call, veche_stack stack, int64_t n_unknowns, bool keeps_q) {
    const veche_householder_kernels *kernels = veche_householder_kernels_float64();
    for (int64_t j = 0; j < n_unknowns && stack.height > 0; j += GROUP) {
        const veche_range group = {j, veche_min(j + GROUP, n_unknowns)};
        const bool few_left = stack.width - group.end <= GROUP;
        stack.promotes = !keeps_q && !few_left && group.end - j == GROUP && stack.height >= GROUP &&
                         are_empty(&stack, group);
        kernels->factor(&stack, group, few_left ? stack.width : group.end);
        if (!few_left && !reflect_from(call, (reflect_job){&stack, group, group.end, false}))
            return false;
        stack.height -= stack.promotes ? GROUP : 0;
    }
    double *unfitted = stack.top + n_unknowns * stack.width;
    for (int64_t j = n_unknowns; j < stack.width; j++)
        unfitted[j] = hypot(unfitted[j], kernels->length(stack.block + j * STRIDE, stack.height));
    return true;
}

/* A block, and the couplings after it. */
static int64_t workspace_bytes(const veche_equations *equations) {
    const int64_t n_unknowns = veche_parts(equations->is_complex) * equations->n_terms;
    return veche_block_bytes(equations) + VECHE_PANEL * n_unknowns * (int64_t)sizeof(double);
}

static veche_stack load_stack(const veche_equations *equations, int64_t first, int64_t end,
                              const veche_system *triangle, double *workspace) {
    const int64_t count = veche_min(end - first, veche_block_rows(equations));
    return (veche_stack){.top = triangle->data,
                         .width = veche_system_width(triangle),
                         .block = workspace,
                         .height = veche_load_block(equations, first, count, workspace),
                         .vectors = workspace,
                         .couplings = workspace + block_cells(equations)};
}

static bool fold_rows(veche_call *call, const veche_equations *equations, veche_range rows,
                      const veche_system *triangle, double *workspace) {
    const veche_span stage = veche_current_stage(call);
    for (int64_t i = rows.begin; i < rows.end; i += veche_block_rows(equations)) {
        veche_substage(call, stage, (double)i / (double)rows.end, (double)i / (double)rows.end);
        const veche_stack stack = load_stack(equations, i, rows.end, triangle, workspace);
        if (!fold_block(call, stack, triangle->n_unknowns, false))
            return false;
    }
    return true;
}

static bool reduce_in_order(veche_call *call, const veche_equations *equations,
                            const veche_system *triangle) {
    double *workspace = veche_alloc(call, workspace_bytes(equations), 1);
    const veche_range rows = {0, equations->n_rows};
    const bool done = workspace && fold_rows(call, equations, rows, triangle, workspace);
    veche_free(call, workspace);
    return done;
}

static void fill_from_system(const veche_equations *self, int64_t first, int64_t count,
                             double *block) {
    const veche_system *system = self->source;
    const int64_t width = veche_system_width(system);
    veche_householder_kernels_float64()->transpose(system->data + first * width, count, width,
                                                   block);
}

bool veche_merge_triangles(veche_call *call, const veche_system *other,
                           const veche_system *triangle) {
    const veche_equations equations = {.n_rows = other->n_rows,
                                       .n_terms = other->n_unknowns,
                                       .n_targets = other->n_targets,
                                       .fill = fill_from_system,
                                       .source = other};
    return reduce_in_order(call, &equations, triangle);
}

typedef struct {
    const veche_equations *equations;
    const veche_system *strips;
    int64_t first_row, turn_rows;
} strips_job;

static void fold_strip(void *argument, veche_chunk chunk) {
    const strips_job *job = argument;
    const int64_t first = job->first_row + chunk.index * job->turn_rows;
    const veche_range rows = {first, veche_min(first + job->turn_rows, job->equations->n_rows)};
    veche_call alone = veche_begin_alone();
    fold_rows(&alone, job->equations, rows, job->strips + chunk.index, chunk.scratch);
    veche_end(&alone);
}

bool veche_reduce(veche_call *call, const veche_equations *equations,
                  const veche_system *triangle) {
    const int64_t n = equations->n_rows, width = veche_system_width(triangle);
    const int64_t cells = triangle->n_rows * width, block_rows = veche_block_rows(equations);
    /* A merge costs as much as `width` rows, so a strip must have many more. */
    const int64_t affordable = veche_min(n / (2048 + 16 * width), STRIP_CELLS / cells);
    if (affordable < 2 || width > WIDEST_STRIP)
        return reduce_in_order(call, equations, triangle);

    const int64_t mark = veche_mark(call);
    const int64_t n_strips = veche_min(affordable - affordable % 2, MOST_STRIPS);
    veche_system *strips = veche_alloc(call, n_strips, sizeof *strips);
    if (!strips)
        return false;
    for (int64_t s = 0; s < n_strips; s++)
        strips[s] = veche_empty_triangle(call, triangle->n_unknowns, triangle->n_targets);

    /* The strips take turns at the rows, so that no turn delays a cancel. */
    const double block_ns = VECHE_QR_ROWS * (2 * (double)cells * FLOP_NS + 0.3 * (double)width);
    const int64_t blocks_each = veche_ceil_div(n, n_strips * block_rows);
    const int64_t n_turns = (int64_t)((double)blocks_each * block_ns / STRIP_TURN_NS) + 1;
    const int64_t turn_blocks = veche_ceil_div(blocks_each, n_turns);
    const veche_loop loop = {n_strips, 1, (double)turn_blocks * block_ns,
                             workspace_bytes(equations)};
    const veche_span stage = veche_current_stage(call);
    strips_job job = {equations, strips, 0, turn_blocks * block_rows};
    for (int64_t turn = 0; turn < n_turns; turn++, job.first_row += n_strips * job.turn_rows) {
        veche_substage(call, stage, (double)turn / (double)n_turns,
                       (double)(turn + 1) / (double)n_turns);
        if (!veche_parallel(call, loop, fold_strip, &job))
            return false;
    }
    veche_substage(call, stage, 1, 1);
    for (int64_t s = 0; s < n_strips; s++)
        if (!veche_merge_triangles(call, strips + s, triangle))
            return false;
    veche_release(call, mark);
    return true;
}

veche_stack *veche_reduce_keeping_q(veche_call *call, const veche_equations *equations,
                                    const veche_system *triangle) {
    const int64_t n = equations->n_rows, block_rows = veche_block_rows(equations);
    const int64_t n_blocks = veche_ceil_div(n, block_rows);
    const int64_t cells = veche_round_up(workspace_bytes(equations), 64) / (int64_t)sizeof(double);
    double *workspaces = veche_alloc(call, veche_product(n_blocks, cells), sizeof(double));
    veche_stack *stacks = veche_alloc(call, n_blocks, sizeof *stacks);
    const veche_span stage = veche_current_stage(call);
    for (int64_t b = 0; stacks && b < n_blocks; b++) {
        veche_substage(call, stage, (double)b / (double)n_blocks, (double)b / (double)n_blocks);
        stacks[b] = load_stack(equations, b * block_rows, n, triangle, workspaces + b * cells);
        if (!fold_block(call, stacks[b], triangle->n_unknowns, true) ||
            (b > 0 && !veche_poll(call, 0)))
            return NULL;
    }
    return stacks;
}

bool veche_multiply_q(veche_call *call, veche_stack stack, double *top, double *block) {
    stack.top = top;
    stack.block = memset(block, 0, (size_t)(stack.width * STRIDE) * sizeof *block);
    return reflect_from(call, (reflect_job){&stack, {0, stack.width}, 0, true});
}
