/* Linear assignment by shortest augmenting paths (Jonker and Volgenant, 1987).
 * O(rows^2 cols) time at worst, and O(cols) memory beyond a transposed copy of a tall matrix. */
#include "assignment/match.h"

#include <math.h>
#include <string.h>

#include "assignment/large.h"
#include "veche/assignment.h"

enum {
    N_ARRAYS = 8,
    TILE = 16,
    TIE_ROWS = 32,
    LARGE_ROWS = 64,
    LARGE_COLS = 700,
    STRIPE = 1024,
    MOST_STRIPES = 256
};

/* Sums of costs below this cannot overflow; larger ones are scaled down. */
static const double SAFE_MAGNITUDE = 0x1p980;

static int64_t padded_length(int64_t rows, int64_t cols) {
    return veche_round_up(veche_max(rows, cols), VECHE_COLUMN_PADDING);
}

static int64_t transposed_length(int64_t rows, int64_t cols) {
    return rows > cols ? veche_round_up(rows * cols, VECHE_COLUMN_PADDING) : 0;
}

static bool is_large(int64_t rows, int64_t cols) {
    return veche_min(rows, cols) >= LARGE_ROWS && veche_max(rows, cols) >= LARGE_COLS;
}

/* The workspace holds the transposed costs, the arrays of a matching, and the large route's own. */
int64_t veche_match_bytes(int64_t rows, int64_t cols) {
    return 8 * (transposed_length(rows, cols) + N_ARRAYS * padded_length(rows, cols)) +
           (is_large(rows, cols)
                ? veche_large_match_bytes(veche_min(rows, cols), veche_max(rows, cols))
                : 0);
}

typedef struct {
    const char *from;
    int64_t rows, cols;
    char *to;
} transpose_job;

static void transpose_chunk(void *argument, veche_chunk chunk) {
    const transpose_job job = *(const transpose_job *)argument;
    for (int64_t top = chunk.begin; top < chunk.end; top += TILE)
        for (int64_t j = 0; j < job.cols; j++)
            for (int64_t i = top; i < veche_min(top + TILE, chunk.end); i++)
                memcpy(job.to + 8 * (j * job.rows + i), job.from + 8 * (i * job.cols + j), 8);
}

/* Lays a problem out in the workspace, with no more rows than columns. */
static veche_matching lay_out(veche_call *call, const void *cost, int64_t rows, int64_t cols,
                              void *workspace) {
    const int64_t length = padded_length(rows, cols);
    double *reals = (double *)workspace + transposed_length(rows, cols);
    int64_t *indices = (int64_t *)(reals + 2 * length);
    if (rows > cols) {
        veche_prepare(call, (veche_loop){rows, 16 * (int64_t)TILE, (double)cols, 0},
                      transpose_chunk, &(transpose_job){cost, rows, cols, workspace});
        cost = workspace;
    }
    return (veche_matching){
        .cost = cost,
        .rows = veche_min(rows, cols),
        .cols = veche_max(rows, cols),
        .factor = 1,
        .price = reals,
        .distance = reals + length,

        .row_of_col = indices,
        .col_of_row = indices + length,
        .reached_from = indices + 2 * length,
        .settled = (veche_settled *)(indices + 3 * length),
    };
}

/* Gives each column to its cheapest row, if that row is still free. A column that may stay unused
 * must keep the price 0, so a wide problem starts from nothing. */
static bool start_from_survey(const veche_matching *m) {
    for (int64_t j = 0; j < padded_length(m->rows, m->cols); j++)
        m->row_of_col[j] = m->col_of_row[j] = -1;
    for (int64_t j = 0; j < m->cols; j++) {
        const int64_t row = m->reached_from[j];
        if (m->rows < m->cols) {
            m->price[j] = 0;
        } else if (m->price[j] == INFINITY) {
            return false;
        } else if (m->col_of_row[row] < 0) {
            m->col_of_row[row] = j;
            m->row_of_col[j] = row;
        }
    }
    if (m->rows == m->cols && m->rows >= TIE_ROWS)
        veche_paths_kernels_float64()->take_ties(m);
    return true;
}

typedef struct {
    const veche_matching *m;
    double magnitudes[MOST_STRIPES];
} survey_job;

static void survey_stripe(void *argument, veche_chunk chunk) {
    survey_job *job = argument;
    job->magnitudes[chunk.index] =
        veche_paths_kernels_float64()->survey(job->m, chunk.begin, chunk.end);
}

static double survey(veche_call *call, const veche_matching *m) {
    if (!is_large(m->rows, m->cols))
        return veche_paths_kernels_float64()->survey(m, 0, m->cols);
    const int64_t n_stripes = veche_min(veche_ceil_div(m->cols, STRIPE), MOST_STRIPES);
    const int64_t width = veche_round_up(veche_ceil_div(m->cols, n_stripes), VECHE_COLUMN_PADDING);
    survey_job job = {.m = m};
    veche_prepare(call, (veche_loop){m->cols, width, 0.3 * (double)m->rows, 0}, survey_stripe,
                  &job);
    double magnitude = 0;
    for (int64_t stripe = 0; stripe < n_stripes; stripe++)
        magnitude = fmax(magnitude, job.magnitudes[stripe]);
    return magnitude;
}

static veche_match_outcome solve(veche_call *call, veche_matching *m) {
    double magnitude = survey(call, m);
    if (magnitude > SAFE_MAGNITUDE && magnitude < INFINITY) {
        m->factor *= 0x1p-44;
        magnitude = survey(call, m);
    }
    if (call && call->status != VECHE_OK)
        return VECHE_MATCH_CANCELLED;
    if (magnitude == INFINITY)
        return VECHE_MATCH_BAD_COST;
    if (!start_from_survey(m))
        return VECHE_MATCH_INFEASIBLE;
    if (is_large(m->rows, m->cols))
        return veche_match_large(call, m, magnitude, m->settled + m->cols);

    const veche_paths_kernels *kernels = veche_paths_kernels_float64();
    for (int64_t row = 0; row < m->rows; row++) {
        if (m->col_of_row[row] < 0 && kernels->augment(m, row).length == INFINITY)
            return VECHE_MATCH_INFEASIBLE;
        if (m->cols >= LARGE_COLS && !veche_go_on(call, (double)row / (double)m->rows))
            return VECHE_MATCH_CANCELLED;
    }
    return VECHE_MATCHED;
}

static veche_match_outcome match(veche_call *call, veche_costs costs, bool maximize,
                                 void *workspace, int64_t *col_of_row) {
    veche_matching m = lay_out(call, costs.data, costs.rows, costs.cols, workspace);
    m.is_integer = costs.is_integer;
    m.factor = maximize ? -1 : 1;
    const veche_match_outcome outcome = solve(call, &m);
    const int64_t *partners = costs.rows > costs.cols ? m.row_of_col : m.col_of_row;
    for (int64_t i = 0; outcome == VECHE_MATCHED && i < costs.rows; i++)
        col_of_row[i] = partners[i];
    return outcome;
}

veche_match_outcome veche_match(veche_call *call, const double *cost, int64_t rows, int64_t cols,
                                bool maximize, void *workspace, int64_t *col_of_row) {
    return match(call, (veche_costs){cost, 1, rows, cols, false}, maximize, workspace, col_of_row);
}

/* Wide integers take two rounds of Gabow's cost scaling (1985), each exact in float64. The first
 * solves for the high halves. What is left of the costs, net of its prices, is never negative and
 * sums to less than `cap` over its assignment, so no optimum uses a term above the cap, and cutting
 * such terms down changes nothing. A column's price is the term for leaving it out. */
static bool leave_low_halves(veche_call *call, const int64_t *cost, int64_t rows, int64_t cols,
                             bool maximize, void *workspace, double *part) {
    const double HALF = 0x1p32;
    const int64_t flip = maximize ? -1 : 0; /* ~x reverses the order and cannot overflow */
    for (int64_t i = 0; i < rows && veche_go_on(call, 0); i++)
        for (int64_t at = i * cols; at < (i + 1) * cols; at++)
            part[at] = (double)((cost[at] ^ flip) >> 32);
    veche_matching m = lay_out(call, part, rows, cols, workspace);
    if (solve(call, &m) != VECHE_MATCHED)
        return false;

    const double cap = (double)m.rows * HALF;
    double *least = m.distance;
    for (int64_t i = 0; i < m.rows; i++)
        least[i] = veche_cost(&m, i, m.col_of_row[i]) - m.price[m.col_of_row[i]];
    for (int64_t i = 0; i < rows && veche_go_on(call, 0); i++)
        for (int64_t j = 0, at = i * cols; j < cols; j++, at++) {
            const double price = m.price[rows > cols ? i : j];
            const double high = part[at] - price - least[rows > cols ? j : i];
            const double rest = high * HALF + (uint32_t)(cost[at] ^ flip);
            part[at] = fmin(rest, cap) + (rows == cols ? 0 : fmax(price * HALF, -cap));
        }
    return true;
}

veche_match_outcome veche_match_integers(veche_call *call, const int64_t *cost, int64_t rows,
                                         int64_t cols, bool maximize, void *workspace,
                                         int64_t *col_of_row) {
    const veche_match_outcome outcome =
        match(call, (veche_costs){cost, 1, rows, cols, true}, maximize, workspace, col_of_row);
    if (outcome != VECHE_MATCH_BAD_COST)
        return outcome;
    double *part = (double *)workspace + veche_match_bytes(rows, cols) / 8;
    return leave_low_halves(call, cost, rows, cols, maximize, workspace, part)
               ? veche_match(call, part, rows, cols, false, workspace, col_of_row)
               : VECHE_MATCH_CANCELLED;
}
