/* The route for problems whose rows are long. */
#ifndef VECHE_ASSIGNMENT_LARGE_H
#define VECHE_ASSIGNMENT_LARGE_H

#include "assignment/match.h"
#include "assignment/paths.h"

int64_t veche_large_match_bytes(int64_t rows, int64_t cols);

/* Assigns the free rows. `magnitude` is that of the largest finite cost, times the factor. */
veche_match_outcome veche_match_large(veche_call *call, const veche_matching *matching,
                                      double magnitude, void *workspace);

#endif
