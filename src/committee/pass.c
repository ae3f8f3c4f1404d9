#include "committee/pass.h"

#include <math.h>
#include <string.h>

#include "core/memory.h"
#include "core/team.h"

static const double CHUNK_NS = 2e6;

double *veche_make_table(veche_call *call, const veche_ballots *ballots, int64_t width) {
    const int64_t size = veche_product(ballots->n_lines + 1, width);
    veche_fits(call, 8 * (double)size, "use fewer members, or fewer clusters");
    return veche_alloc_zeroed(call, size, sizeof(double));
}

/* Rows go in waves of chunks. Each chunk of a wave adds to its own part of the sums. */
typedef struct {
    const veche_ballots *ballots;
    veche_pass pass;
    veche_visitor *visit;
    const void *job;
    int64_t first_row, table_size;
    double *other_parts; /* the first part is pass.sums */
} wave;

static void visit_chunk(void *argument, veche_chunk chunk) {
    const wave *self = argument;
    veche_row_block block = {self->ballots, .width = self->pass.width, .scores = chunk.scratch};
    if (self->pass.sums) {
        block.sums = chunk.index ? self->other_parts + (chunk.index - 1) * self->table_size
                                 : self->pass.sums;
        block.totals = block.sums + self->table_size - block.width;
        if (self->first_row == 0)
            memset(block.sums, 0, (size_t)self->table_size * sizeof(double));
    }
    for (int64_t at = chunk.begin; at < chunk.end; at += VECHE_BLOCK_ROWS) {
        block.begin = self->first_row + at;
        block.count = veche_min(VECHE_BLOCK_ROWS, chunk.end - at);
        if (self->pass.table)
            veche_pass_kernels_float64()->gather(&block, self->pass.table);
        self->visit(self->job, &block);
    }
}

bool veche_run_pass(veche_call *call, const veche_ballots *ballots, veche_pass pass,
                    veche_visitor *visit, const void *job) {
    const int64_t n = ballots->n_rows, n_hard = ballots->n_hard;
    const int64_t table_size = (ballots->n_lines + 1) * pass.width;
    const int64_t soft_lines =
        n_hard < ballots->n_voters ? ballots->n_lines - ballots->voters[n_hard].first_line : 0;
    const double terms = (double)(n_hard + soft_lines + 1);
    const double row_ns = terms * (pass.table || pass.is_sparse ? 0.05 * (double)pass.width : 0.4);

    /* More parts keep more threads busy, but each must be cleared and added. */
    const double most_parts = pass.sums ? sqrt((double)n * terms / (double)table_size) / 2 : 64;
    int64_t grain =
        veche_min((int64_t)(CHUNK_NS / row_ns) + 1, veche_ceil_div(n, (int64_t)most_parts + 1));
    grain = veche_round_up(grain, VECHE_ROW_PADDING);
    const int64_t n_parts = veche_min((int64_t)most_parts + 1, veche_ceil_div(n, grain));

    wave self = {ballots, pass, visit, job, 0, table_size, NULL};
    if (pass.sums)
        self.other_parts =
            veche_alloc(call, veche_product(n_parts - 1, table_size), sizeof(double));
    const int64_t scratch = 8 * (pass.table ? veche_min(grain, VECHE_BLOCK_ROWS) : 1) * pass.width;
    for (; self.first_row < n; self.first_row += n_parts * grain) {
        const int64_t count = veche_min(n_parts * grain, n - self.first_row);
        if (!veche_parallel(call, (veche_loop){count, grain, row_ns, scratch}, visit_chunk, &self))
            return false;
    }
    for (int64_t part = 0; pass.sums && part < n_parts - 1; part++)
        for (int64_t at = 0; at < table_size; at++)
            pass.sums[at] += self.other_parts[part * table_size + at];
    veche_free(call, self.other_parts);
    return true;
}

static void tally_block(const void *labels, const veche_row_block *block) {
    veche_pass_kernels_float64()->tally(block, (const int64_t *)labels + block->begin);
}

bool veche_count_votes(veche_call *call, const veche_ballots *ballots, const int64_t *labels,
                       int64_t width, double *counts) {
    return veche_run_pass(call, ballots, (veche_pass){width, .sums = counts}, tally_block, labels);
}
