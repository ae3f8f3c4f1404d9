/* The search for k of n objects that leave the least weighted sum of distances to the nearest.
 * k-medoids runs it to the end, and the other fits run it briefly on a sample for their starts.
 *
 * With each object's two nearest medoids at hand, one pass over a candidate's distances prices its
 * swap with every medoid (FasterPAM: Schubert and Rousseeuw, 2021). A batch of candidates is priced
 * in parallel; the promising ones are then priced again and swapped in, best first. O(n) time a
 * candidate beside its distances, and O(n) memory.
 */
#ifndef VECHE_CLUSTER_MEDOIDS_H
#define VECHE_CLUSTER_MEDOIDS_H

#include "core/random.h"
#include "distance/space.h"

enum {
    VECHE_MEDOID_STEP = 64, /* arrays over the objects are padded with zeros to a multiple */
    VECHE_MEDOID_GROUP = 6, /* candidates in a tile of distances */
    VECHE_MEDOID_BATCH = 8 * VECHE_MEDOID_GROUP
};

/* Where the distances come from. Candidates are the space's queries and objects its targets. */
typedef struct {
    const veche_space *space; /* NULL if they are stored */
    veche_matrix stored;
    bool condensed;
    int64_t n;
    const double *weights; /* may be NULL; an object of weight 0 is never drawn */
} veche_medoid_source;

static inline double veche_stored_distance(const veche_medoid_source *source, int64_t i,
                                           int64_t j) {
    if (!source->condensed)
        return veche_at(&source->stored, i, j);
    const int64_t cell = veche_condensed_row(source->n, veche_min(i, j)) + veche_max(i, j);
    return i == j ? 0 : veche_get(source->stored.data, source->stored.dtype, cell);
}

typedef struct {
    veche_medoid_source source;
    veche_dtype dtype;
    int64_t k, count; /* medoids wanted, and chosen so far */
    int64_t *medoids;
    bool *is_medoid;

    /* Per object: its share of the weight, and its two nearest medoids with their distances. */
    void *shares, *least, *second; /* in `dtype` */
    int32_t *nearest, *runner_up;

    double *removal;     /* per medoid: what losing it would add to the total */
    double *step_totals; /* the weighted mean distance, in parts and whole */
    double total;

    int64_t padded;
    veche_strips strips;      /* of the space's targets */
    veche_matrix medoid_rows; /* of its queries */
    void *batch;              /* the distances of the candidates, a padded row each */
    int64_t *stale;           /* objects whose two nearest must be found again */
    double *losses;           /* k numbers of scratch */
} veche_medoids;

bool veche_make_medoids(veche_call *call, veche_medoid_source source, int64_t k,
                        veche_medoids *search);

/* Starts anew from the k objects `given`, or NULL, and goes on by k-means++ (Arthur and
 * Vassilvitskii, 2007), which draws objects in proportion to their distance from the medoids. An
 * object that it could not draw is passed over, so it stops short of k if all are at distance 0. */
bool veche_draw_medoids(veche_call *call, veche_medoids *search, const int64_t *given,
                        veche_random *random);

/* Tries `n_draws` candidates drawn in the same way (Lattanzi and Sohler, 2019). */
bool veche_swap_drawn(veche_call *call, veche_medoids *search, int64_t n_draws,
                      veche_random *random);

/* Tries up to VECHE_MEDOID_BATCH candidates, and tells whether any was swapped in. `prices`, which
 * may be NULL, gets the least change in the total that each offered. */
bool veche_swap_batch(veche_call *call, veche_medoids *search, const int64_t *candidates,
                      int64_t count, double *prices, bool *swapped);

/* The distances of one candidate are a `row`, of n numbers. */
typedef struct {
    /* The best change in the total that a swap could make, and the medoid to give up for it. This
     * is an estimate, since it adds terms that cancel. `losses` is scratch. */
    double (*price)(const veche_medoids *search, const void *row, double *losses, int64_t *slot);
    /* The change that one swap makes, without cancellation. */
    double (*change)(const veche_medoids *search, const void *row, int64_t slot);
    /* Tells the objects of the medoid now in `slot`. Lists and counts those that are stale. */
    int64_t (*admit)(veche_medoids *search, const void *row, int64_t slot);
    /* Finds the two nearest for listed objects, from a count x VECHE_MEDOID_STEP block. */
    void (*rank)(veche_medoids *search, const void *block, const int64_t *objects,
                 int64_t n_objects);
    void (*sum_total)(veche_medoids *search);
    void (*sum_removals)(veche_medoids *search);
} veche_medoid_kernels;

VECHE_DECLARE_KERNELS(medoid)

#endif
