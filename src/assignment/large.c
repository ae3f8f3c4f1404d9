/* Large assignment problems, where the time goes to reading rows of costs again and again.
 *
 * Each row keeps a shortlist of its cheapest columns, and paths are sought among those for as long
 * as the lists' floors prove that no other column could matter. If whole rows are still read often,
 * an auction (Bertsekas, 1988) finds prices under which all paths are short. Its prices are only a
 * start, so the result is as exact as on the plain route.
 */
#include "assignment/large.h"

#include <math.h>

enum {
    HEAP_ROOM = 5,        /* events per column */
    BIDS_PER_ROW = 10,    /* a round that needs more has too small a step */
    ROWS_PER_LOSER = 500, /* a round ends this far from complete, because its last bids are slow */
    MOST_RAISES = 8,
    FINER_ROUNDS = 6
};

/* Shorter paths than this share of the largest cost would lead to steps that prices cannot hold. */
static const double SHORTEST_STEP = 0x1p-34;

/* The search reaches a column, or the floor of the row ~id. */
typedef struct {
    double distance;
    int64_t id;
} event;

typedef struct {
    veche_call *call; /* may be NULL */
    double progress;
    const veche_matching *m;
    const veche_paths_kernels *kernels;
    veche_shortlist *lists;
    double *offset; /* per row reached: its paths' distances, less the net costs */
    int64_t *shortcuts;
    event *heap;
    int64_t n_events;
    event goal; /* the nearest free column so far */
} solver;

int64_t veche_large_match_bytes(int64_t rows, int64_t cols) {
    return rows * (int64_t)(sizeof(veche_shortlist) + sizeof(double)) +
           cols * (int64_t)(sizeof(int64_t) + HEAP_ROOM * sizeof(event));
}

static bool go_on(const solver *s) {
    return veche_go_on(s->call, s->progress);
}

/* On a tie a column comes first, as it may end the search before the floor matters. */
static bool precedes(event a, event b) {
    return (a.distance < b.distance) | ((a.distance == b.distance) & (a.id >= 0) & (b.id < 0));
}

static void push(solver *s, event added) {
    int64_t at = s->n_events++;
    for (; at > 0 && precedes(added, s->heap[(at - 1) / 2]); at = (at - 1) / 2)
        s->heap[at] = s->heap[(at - 1) / 2];
    s->heap[at] = added;
}

static event pop(solver *s) {
    const event top = s->heap[0], last = s->heap[--s->n_events];
    int64_t at = 0;
    for (int64_t child = 1; child < s->n_events; at = child, child = 2 * at + 1) {
        child += precedes(s->heap[child + 1], s->heap[child]);
        if (!precedes(s->heap[child], last))
            break;
        s->heap[at] = s->heap[child];
    }
    s->heap[at] = last;
    return top;
}

static inline void follow_pair(solver *s, int64_t row, int64_t col, double cost) {
    const veche_matching *m = s->m;
    const event reached = {cost - m->price[col] + s->offset[row], col};
    if (reached.distance >= s->goal.distance || reached.distance >= m->distance[col])
        return;
    m->distance[col] = reached.distance;
    m->reached_from[col] = row;
    if (m->row_of_col[col] < 0)
        s->goal = reached;
    else
        push(s, reached);
}

static void follow_list(solver *s, int64_t row) {
    const veche_shortlist *list = &s->lists[row];
    for (int64_t c = 0; c < list->count; c++)
        follow_pair(s, row, list->cols[c], list->costs[c]);
    if (list->floor + s->offset[row] < s->goal.distance)
        push(s, (event){list->floor + s->offset[row], ~row});
}

/* Beyond its floor a row must be read in full, which also renews its list. */
static void follow_row(solver *s, int64_t row) {
    const veche_matching *m = s->m;
    const int64_t count =
        s->kernels->find_shortcuts(m, row, s->offset[row], s->goal.distance, s->shortcuts);
    for (const int64_t *col = s->shortcuts; col < s->shortcuts + count; col++)
        follow_pair(s, row, *col, veche_cost(m, row, *col));
    s->kernels->shortlist(m, row, &s->lists[row]);
}

/* Dijkstra's method on the shortlists. If the heap fills up, it gives up and changes no price. */
static veche_path augment_by_lists(solver *s, int64_t row) {
    const veche_matching *m = s->m;
    veche_path path = {INFINITY, 0};
    int64_t n_settled = 0;
    for (int64_t j = 0; j < veche_round_up(m->cols, VECHE_COLUMN_PADDING); j++)
        m->distance[j] = INFINITY;
    s->n_events = 0;
    s->goal = (event){INFINITY, -1};
    s->offset[row] = 0;
    follow_list(s, row);
    while (s->n_events > 0 && s->heap[0].distance < s->goal.distance) {
        if (s->n_events > (HEAP_ROOM - 1) * m->cols)
            return path;
        const event next = pop(s);
        if (next.id < 0) {
            follow_row(s, ~next.id);
            path.n_scanned++;
            if (!go_on(s))
                return path;
        } else if (next.distance == m->distance[next.id]) {
            const int64_t col = next.id, holder = m->row_of_col[col];
            m->settled[n_settled++] = (veche_settled){col, m->price[col], next.distance};
            m->distance[col] = -INFINITY;
            s->offset[holder] = next.distance - (veche_cost(m, holder, col) - m->price[col]);
            follow_list(s, holder);
        }
    }
    if (s->goal.id >= 0) {
        veche_take_path(m, n_settled, s->goal.id, s->goal.distance);
        path.length = n_settled ? s->goal.distance - m->settled[0].distance : 0;
    }
    return path;
}

static void list_chunk(void *job, veche_chunk chunk) {
    const solver *s = job;
    for (int64_t row = chunk.begin; row < chunk.end; row++)
        s->kernels->shortlist(s->m, row, &s->lists[row]);
}

void veche_prepare(veche_call *call, veche_loop loop, veche_task *task, void *job) {
    if (!call) {
        task(job, (veche_chunk){.end = loop.count});
        return;
    }
    const double from = call->stage_from, to = call->stage_to;
    veche_stage(call, from, from);
    veche_parallel(call, loop, task, job);
    veche_stage(call, from, to);
}

static void make_lists(solver *s) {
    veche_prepare(s->call, veche_loop_of(s->m->rows, 0.4 * (double)s->m->cols), list_chunk, s);
}

/* The best column on the row's list, or -1, and its lead, which is negative if the list is stale.
 */
static int64_t best_listed(const solver *s, int64_t row, double *lead) {
    const veche_shortlist *list = &s->lists[row];
    double least = INFINITY, second = list->floor;
    int64_t best = -1;
    for (int64_t c = 0; c < list->count; c++) {
        const double net = list->costs[c] - s->m->price[list->cols[c]];
        const double loser = net > least ? net : least;
        second = loser < second ? loser : second;
        best = net < least ? list->cols[c] : best;
        least = net < least ? net : least;
    }
    *lead = second - least;
    return best;
}

/* Rows outbid each other by at least `step`. True if nearly all came to hold a column. */
static bool hold_round(const solver *s, double step) {
    const veche_matching *m = s->m;
    const int64_t n = m->rows;
    int64_t *waiting = m->reached_from, n_waiting = n, turn = 0;
    for (int64_t i = 0; i < n; i++) {
        waiting[i] = i;
        m->row_of_col[i] = -1;
    }
    for (int64_t bid = 0; bid < BIDS_PER_ROW * n && n_waiting > n / ROWS_PER_LOSER; bid++) {
        turn = (turn > 0 ? turn : n_waiting) - 1;
        const int64_t row = waiting[turn];
        double lead;
        int64_t col = best_listed(s, row, &lead);
        if (!(lead >= 0)) {
            s->kernels->shortlist(m, row, &s->lists[row]);
            col = best_listed(s, row, &lead);
            if (col < 0 || !go_on(s))
                return false;
        }
        /* A huge lead, over forbidden pairs or penalties, would cost the prices their digits. */
        m->price[col] -= fmin(fmax(lead, 0), 1024 * step) + step;
        waiting[turn] = m->row_of_col[col] >= 0 ? m->row_of_col[col] : waiting[--n_waiting];
        m->row_of_col[col] = row;
    }
    return n_waiting <= n / ROWS_PER_LOSER;
}

/* Improves the prices and frees every row. Steps are powers of two, so integer costs stay exact. */
static void hold_auction(solver *s, double path_length, double magnitude) {
    double step = exp2(logb(fmin(path_length, magnitude)));
    for (int raise = 0; !hold_round(s, step) && raise < MOST_RAISES && 8 * step < magnitude;
         raise++)
        step *= 8;
    for (int round = 0; round < FINER_ROUNDS; round++)
        hold_round(s, step /= 4);
    for (int64_t i = 0; i < s->m->rows; i++)
        s->m->row_of_col[i] = s->m->col_of_row[i] = -1;
    make_lists(s);
}

veche_match_outcome veche_match_large(veche_call *call, const veche_matching *matching,
                                      double magnitude, void *workspace) {
    const int64_t n_rows = matching->rows;
    solver s = {call, 0, matching, veche_paths_kernels_float64(), .lists = workspace};
    s.offset = (double *)(s.lists + n_rows);
    s.shortcuts = (int64_t *)(s.offset + n_rows);
    s.heap = (event *)(s.shortcuts + matching->cols);
    make_lists(&s);

    /* A column that may stay unused must keep the price 0, which an auction would lower. */
    bool may_auction = n_rows == matching->cols;
    int64_t n_scanned = 0;
    double longest = 0;
    for (int64_t row = 0; row < n_rows && go_on(&s); row++) {
        if (matching->col_of_row[row] >= 0)
            continue;
        s.progress = (double)row / (double)n_rows;
        veche_path path = augment_by_lists(&s, row);
        n_scanned += path.n_scanned;
        if (path.length == INFINITY && go_on(&s)) {
            path = s.kernels->augment(matching, row);
            n_scanned += path.n_scanned;
            if (path.length == INFINITY)
                return VECHE_MATCH_INFEASIBLE;
        }
        longest = fmax(longest, path.length);
        if (may_auction && n_scanned > n_rows / 2 && longest > magnitude * SHORTEST_STEP) {
            hold_auction(&s, longest, magnitude);
            may_auction = false;
            row = -1;
        }
    }
    return go_on(&s) ? VECHE_MATCHED : VECHE_MATCH_CANCELLED;
}
