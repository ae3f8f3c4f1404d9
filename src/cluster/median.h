/* The weighted median, by quickselect in O(n) time. */
#ifndef VECHE_CLUSTER_MEDIAN_H
#define VECHE_CLUSTER_MEDIAN_H

#include "core/cpu.h"

enum { VECHE_MEDIAN_SLACK = 8 };

typedef struct {
    /* Destroys both arrays, which have room for VECHE_MEDIAN_SLACK more numbers. If exactly half of
     * the total weight lies on each side of an interval, the median is its middle. */
    double (*select)(double *values, double *weights, int64_t n, double total);
} veche_median_kernels;

VECHE_DECLARE_FLOAT64_KERNELS(median)

#endif
