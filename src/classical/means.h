/* What the Euclidean methods share. They work on float64 rows, scaled if they are extreme. */
#ifndef VECHE_CLASSICAL_MEANS_H
#define VECHE_CLASSICAL_MEANS_H

#include "cluster/alternate.h"

static inline double veche_squared_gap(const double *a, const double *b, int64_t d) {
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int64_t j = 0; j < d; j++)
        sum += (a[j] - b[j]) * (a[j] - b[j]);
    return sum;
}

/* Rows are summed about the first one, so that a far offset costs no digits. Start with zeros. */
typedef struct {
    const double *first;
    double *sum, *mean, mass;
} veche_running_mean;

static inline void veche_add_to_mean(veche_running_mean *rows, const double *row, int64_t d,
                                     double copies) {
    rows->first = rows->first ? rows->first : row;
    rows->mass += copies;
    const double mass = rows->mass, *first = rows->first;
    double *restrict sum = rows->sum, *restrict mean = rows->mean;
    for (int64_t j = 0; j < d; j++) {
        sum[j] += copies * (row[j] - first[j]);
        mean[j] = first[j] + sum[j] / mass;
    }
}

/* veche_open_fit, for a method with no weights. `wide` is the rows in the units of the fit. */
static inline bool veche_open_wide_fit(veche_call *call, const veche_matrix *x,
                                       const veche_fit_options *options, veche_fit_result *result,
                                       veche_fit *fit, veche_matrix *wide) {
    if (!veche_open_fit(call, x, options, result, 0, fit))
        return false;
    if (options->sample_weight)
        return veche_invalid(call, "this method takes no sample_weight; repeat rows instead");
    result->n_iter = 0;
    result->converged = true;
    return veche_convert(call, x, VECHE_FLOAT64, fit->rows.scale, wide);
}

#endif
