/* The values of one variable as its three fits see them: distinct, sorted, and mapped to [0, 1]. */
#ifndef VECHE_COMMITTEE_MIXTURE_1D_SAMPLE_H
#define VECHE_COMMITTEE_MIXTURE_1D_SAMPLE_H

#include "core/call.h"

typedef struct {
    int64_t n_distinct;
    double *values;
    double *below; /* below[i] rows lie below values[i]; below[n_distinct] is their total */
    double step;   /* the least gap between values: each stands for a cell this wide */
    double least, half_range;
} veche_sample;

/* Leaves out gaps, and fails if nothing else is there. */
bool veche_sort_sample(veche_call *call, const double *x, int64_t n, veche_sample *sample);

static inline double veche_sample_size(const veche_sample *sample) {
    return sample->below[sample->n_distinct];
}

/* A position in the variable's own units. The range is added in halves, which cannot overflow. */
static inline double veche_sample_unscale(const veche_sample *sample, double position) {
    return sample->least + position * sample->half_range + position * sample->half_range;
}

#endif
