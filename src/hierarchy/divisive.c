/* DIANA (Kaufman and Rousseeuw, 1990, chapter 6), on a distance matrix that is only read.
 *
 * Each object keeps the sum of its distances within its cluster, so a split reads only the
 * distances of the objects that leave. Diameters are put together afterward, from the leaves up.
 * Even and lopsided trees alike take O(n^2) time. Among equals, the lowest object leaves first.
 */
#include <math.h>
#include <string.h>

#include "core/memory.h"
#include "hierarchy/tree.h"
#include "hierarchy/triangle.h"

/* A sum that has shrunk by this factor through subtraction is added up afresh. */
static const double MOST_CANCELLATION = 1024;

typedef struct {
    int64_t object;
    double to_all, to_splinter; /* sums of distances within the cluster */
    double last_added;          /* to_all, when it last came from additions alone */
    bool is_gone;
} member;

/* A run of the members, which are in rising order within it. */
typedef struct {
    int64_t begin, end;
    int64_t parent; /* its place in the list of clusters */
} cluster;

typedef struct {
    veche_triangle matrix;
    double scale;
    member *members, *spare;
} division;

static double distance(const division *self, const member *x, const member *y) {
    return x == y ? 0 : self->matrix.cells[veche_cell(&self->matrix, x->object, y->object)];
}

static bool add_up_all(veche_call *call, const division *self) {
    const int64_t n = self->matrix.n;
    double *sums = veche_alloc_zeroed(call, n, sizeof *sums);
    for (int64_t i = 0; i < n && veche_poll(call, 0); i++) {
        const double *later = veche_later(&self->matrix, i);
        double sum = sums[i];
        for (int64_t j = i + 1; j < n; j++) {
            sum += later[j - i - 1] * self->scale;
            sums[j] += later[j - i - 1] * self->scale;
        }
        self->members[i] = (member){i, .to_all = sum, .last_added = sum};
    }
    return call->status == VECHE_OK;
}

/* The member who gains most by leaving, or -1 if none gains. One always leaves first. */
static int64_t next_to_leave(const member *members, int64_t count, int64_t n_gone) {
    const double n_others = (double)(count - n_gone - 1), n_splinter = (double)veche_max(n_gone, 1);
    int64_t best = n_gone == 0 ? 0 : -1;
    double best_gain = 0;
    for (int64_t i = 0; n_others > 0 && i < count; i++) {
        const member *m = &members[i];
        const double gain = (m->to_all - m->to_splinter) * n_splinter - m->to_splinter * n_others;
        if (gain > best_gain && !m->is_gone) {
            best_gain = gain;
            best = i;
        }
    }
    return best;
}

/* Moves the splinter group to the front and returns its size, or 0 after a failure. `widest` gets
 * the greatest distance from that group to any member. */
static int64_t split(veche_call *call, const division *self, member *members, int64_t count,
                     double *widest) {
    int64_t n_gone = 0;
    double most = 0;
    for (int64_t next; (next = next_to_leave(members, count, n_gone)) >= 0; n_gone++) {
        member *leaver = &members[next];
        leaver->is_gone = true;
        for (member *m = members; m < members + count; m++) {
            const double between = distance(self, leaver, m);
            m->to_splinter += between * self->scale;
            most = between > most ? between : most;
        }
        if (!veche_poll(call, 0))
            return 0;
    }
    *widest = most;

    member *front = self->spare, *back = front + n_gone;
    for (const member *m = members; m < members + count; m++)
        if (m->is_gone)
            *front++ = (member){m->object, m->to_splinter, .last_added = m->to_splinter};
        else
            *back++ = (member){m->object, m->to_all - m->to_splinter, .last_added = m->last_added};
    memcpy(members, self->spare, (size_t)count * sizeof *members);
    return n_gone;
}

static bool repair_sums(veche_call *call, const division *self, member *members, int64_t count) {
    for (member *m = members; m < members + count; m++) {
        if (m->to_all * MOST_CANCELLATION >= m->last_added)
            continue;
        double sum = 0;
        for (const member *other = members; other < members + count; other++)
            sum += distance(self, m, other) * self->scale;
        m->to_all = m->last_added = sum;
        if (!veche_poll(call, 0))
            return false;
    }
    return true;
}

/* Split s is merge n - 2 - s, so that parts come before their whole. */
static bool divide(veche_call *call, const division *self, veche_merge *merges) {
    const int64_t n = self->matrix.n;
    cluster *clusters = veche_alloc(call, n - 1, sizeof *clusters);
    if (!clusters || !add_up_all(call, self))
        return false;
    clusters[0] = (cluster){0, n, 0};
    double pairs_parted = 0;
    for (int64_t s = 0, n_listed = 1; s < n - 1; s++) {
        const int64_t begin = clusters[s].begin, count = clusters[s].end - begin;
        member *members = self->members + begin;
        double widest;
        const int64_t n_gone = split(call, self, members, count, &widest);
        if (n_gone == 0 || !repair_sums(call, self, members + n_gone, count - n_gone))
            return false;
        merges[n - 2 - s] = (veche_merge){members[0].object, members[n_gone].object, widest};
        if (n_gone > 1)
            clusters[n_listed++] = (cluster){begin, begin + n_gone, s};
        if (count - n_gone > 1)
            clusters[n_listed++] = (cluster){begin + n_gone, begin + count, s};
        pairs_parted += (double)n_gone * (double)(count - n_gone);
        const double done = pairs_parted / (double)veche_pair_count(n);
        veche_stage(call, done, done);
    }
    for (int64_t s = n - 2; s > 0; s--) {
        veche_merge *whole = &merges[n - 2 - clusters[s].parent];
        whole->height = fmax(whole->height, merges[n - 2 - s].height);
    }
    return true;
}

static bool build(veche_call *call, const veche_source *source, double *linkage) {
    const int64_t n = source->n;
    division self = {.members = veche_alloc(call, n, sizeof(member)),
                     .spare = veche_alloc(call, n, sizeof(member))};
    veche_merge *merges = veche_alloc(call, n - 1, sizeof *merges);
    if (!merges || !veche_view_triangle(call, source, &self.matrix))
        return false;
    self.scale = veche_triangle_scale(&self.matrix, false);
    return divide(call, &self, merges) && veche_sort_merges(call, merges, n - 1) &&
           veche_write_tree(call, merges, n, linkage);
}

veche_status veche_divisive(veche_context *context, const veche_objects *objects, double *linkage) {
    veche_call call = veche_begin(context);
    veche_source source;
    veche_stage(&call, 0, 0);
    if (veche_open_source(&call, objects, &source) && source.n > 1 &&
        veche_check_pointer(&call, linkage, "linkage"))
        build(&call, &source, linkage);
    return veche_end(&call);
}
