/* Where a row lies among a node's spheres.
 *
 * A sphere's farthest row is exactly on its boundary, and must stay inside it on whatever machine
 * the model is opened. So the fit and the prediction share this arithmetic, and it is not that of
 * the tile engine, whose last bits depend on the CPU.
 */
#ifndef VECHE_RECOGNIZE_SPHERES_H
#define VECHE_RECOGNIZE_SPHERES_H

#include <float.h>
#include <math.h>

#include "core/random.h"
#include "veche/recognize.h"

enum { VECHE_SIGNATURE_BITS = 53 }; /* a double holds so many, for sorting */

static inline double veche_sphere_distance(const double *row, const double *center, int64_t d) {
    double sums[4] = {0}, length = 0;
    int64_t j = 0;
    for (; j + 4 <= d; j += 4)
        for (int lane = 0; lane < 4; lane++) {
            const double difference = row[j + lane] - center[j + lane];
            const double square = difference * difference; /* apart, so that it is never fused */
            sums[lane] += square;
        }
    for (; j < d; j++) {
        const double square = (row[j] - center[j]) * (row[j] - center[j]);
        sums[0] += square;
    }
    const double squares = (sums[0] + sums[2]) + (sums[1] + sums[3]);
    if (squares >= DBL_MIN / DBL_EPSILON && squares <= DBL_MAX)
        return sqrt(squares);
    for (j = 0; j < d; j++)
        length = hypot(length, row[j] - center[j]);
    return length;
}

/* How much farther a row is from a node's first pole than from its second. */
static inline double veche_lean(const veche_splitting *model, const veche_split_node *node,
                                const double *row) {
    const int64_t d = model->cols;
    const double *poles = model->centers + node->first_sphere * d;
    return veche_sphere_distance(row, poles, d) - veche_sphere_distance(row, poles + d, d);
}

typedef struct {
    /* A bit for each sphere that holds the row, and a hash for the spheres past the bits. A clash
     * would only merge two overlaps, for the next level to part. */
    int64_t signature;
    int64_t nearest;  /* the sphere with the nearest center */
    int64_t smallest; /* of the spheres that hold the row; -1 if none does */
} veche_place;

static inline veche_place veche_locate(const veche_splitting *model, const veche_split_node *node,
                                       const double *row) {
    veche_place place = {0, node->first_sphere, -1};
    double least = INFINITY;
    for (int64_t bit = 0, s = node->first_sphere; bit < node->n_spheres; bit++, s++) {
        const double distance =
            veche_sphere_distance(row, model->centers + s * model->cols, model->cols);
        place.nearest = distance < least ? s : place.nearest;
        least = distance < least ? distance : least;
        if (!(distance <= model->radii[s]))
            continue;
        place.signature ^=
            bit < VECHE_SIGNATURE_BITS
                ? (int64_t)1 << bit
                : (int64_t)(veche_scramble((uint64_t)bit) >> (64 - VECHE_SIGNATURE_BITS));
        if (place.smallest < 0 || model->radii[s] < model->radii[place.smallest])
            place.smallest = s;
    }
    return place;
}

#endif
