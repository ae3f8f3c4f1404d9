/* The route for problems whose rows are long. */
#ifndef VECHE_ASSIGNMENT_LARGE_H
#define VECHE_ASSIGNMENT_LARGE_H

#include "assignment/match.h"
#include "assignment/paths.h"
#include "core/team.h"

static inline bool veche_go_on(veche_call *call, double fraction) {
    return !call || veche_poll(call, fraction);
}

/* Runs a loop on the call's threads, or as one chunk if there is no call. It is a small part of the
 * work, so it reports no progress of its own. */
void veche_prepare(veche_call *call, veche_loop loop, veche_task *task, void *job);

int64_t veche_large_match_bytes(int64_t rows, int64_t cols);

/* Assigns the free rows. `magnitude` is that of the largest finite cost, times the factor. */
veche_match_outcome veche_match_large(veche_call *call, const veche_matching *matching,
                                      double magnitude, void *workspace);

#endif
