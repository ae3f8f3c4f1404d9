#include "cluster/medoids.h"
#include "core/vector_words.h"

enum { STEP = VECHE_MEDOID_STEP, PREFETCH = 4 * STEP };

/* The step of a row that starts at `begin`. The last is copied, to be padded. */
INLINE const real *step_of(const real *row, int64_t begin, int64_t n, real spare[STEP]) {
    if (begin + STEP <= n)
        return row + begin;
    for (int64_t i = 0; i < STEP; i += LANES)
        vec_store(spare + i,
                  vec_load_up_to(row + veche_min(begin + i, n), veche_max(n - begin - i, 0), 0));
    return spare;
}

INLINE uint64_t below(vec a, vec b) {
    return ~vec_at_most(b, a) & ((1U << LANES) - 1);
}

/* Only objects that have the candidate nearer than their runner-up change any medoid's loss. */
static double price(const veche_medoids *search, const void *row, double *losses, int64_t *slot) {
    const real *shares = search->shares, *least = search->least, *second = search->second;
    const int32_t *nearest = search->nearest;
    const int64_t n = search->source.n;
    real spare[STEP], relief[STEP];
    vec gain = vec_splat(0);
    memcpy(losses, search->removal, (size_t)search->count * sizeof *losses);
    for (int64_t begin = 0; begin < n; begin += STEP) {
        const real *distances = step_of(row, begin, n, spare);
        uint64_t closer = 0;
        vec step_gain = vec_splat(0);
        const int64_t ahead = begin + PREFETCH + STEP <= n ? begin + PREFETCH : 0;
        UNROLL
        for (int64_t i = 0; i < STEP; i += LANES) {
            const vec distance = vec_load(distances + i), share = vec_load(shares + begin + i);
            const vec own = vec_load(least + begin + i), next = vec_load(second + begin + i);
            const vec farther = vec_max(distance, own);
            __builtin_prefetch((const real *)row + ahead + i);
            step_gain += share * (farther - distance);
            vec_store(relief + i, share * (next - farther));
            closer |= below(distance, next) << i;
        }
        gain += step_gain;
        for (; closer; closer &= closer - 1)
            losses[nearest[begin + __builtin_ctzll(closer)]] -= relief[__builtin_ctzll(closer)];
    }
    double loss = INFINITY;
    *slot = 0;
    for (int64_t m = 0; m < search->count; m++)
        if (losses[m] < loss) {
            loss = losses[m];
            *slot = m;
        }
    return loss - vec_sum(gain);
}

static double change(const veche_medoids *search, const void *row, int64_t slot) {
    const real *shares = search->shares, *least = search->least, *second = search->second;
    const real *distances = row;
    const int32_t *nearest = search->nearest;
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int64_t i = 0; i < search->source.n; i++) {
        const real own = least[i], next = second[i],
                   left = nearest[i] == (int32_t)slot ? next : own;
        sum += (double)shares[i] * ((double)(distances[i] < left ? distances[i] : left) - own);
    }
    return sum;
}

static int64_t admit(veche_medoids *search, const void *row, int64_t slot) {
    real *least = search->least, *second = search->second, spare[STEP];
    int32_t *nearest = search->nearest, *runner_up = search->runner_up;
    const int64_t n = search->source.n;
    const words leaving = words_splat((int32_t)slot);
    int64_t n_stale = 0;
    for (int64_t begin = 0; begin < n; begin += STEP) {
        const real *distances = step_of(row, begin, n, spare);
        uint64_t closer = 0, unaffected = 0;
        for (int64_t i = 0; i < STEP; i += LANES)
            closer |= below(vec_load(distances + i), vec_load(second + begin + i)) << i;
        for (int64_t i = 0; i < STEP; i += WORD_LANES)
            unaffected |= (words_differ(words_load(nearest + begin + i), leaving) &
                           words_differ(words_load(runner_up + begin + i), leaving))
                          << i;
        for (uint64_t stale = ~unaffected; stale; stale &= stale - 1)
            search->stale[n_stale++] = begin + __builtin_ctzll(stale);
        for (closer &= unaffected; closer; closer &= closer - 1) {
            const int64_t i = begin + __builtin_ctzll(closer);
            const real distance = distances[i - begin], own = least[i];
            const int32_t promoted = -(int32_t)(distance < own),
                          swap = promoted & (nearest[i] ^ (int32_t)slot);
            least[i] = distance < own ? distance : own;
            second[i] = distance > own ? distance : own;
            nearest[i] ^= swap;
            runner_up[i] = (int32_t)slot ^ swap;
        }
    }
    return n_stale;
}

static void rank(veche_medoids *search, const void *block, const int64_t *objects,
                 int64_t n_objects) {
    for (int64_t begin = 0; begin < n_objects; begin += LANES) {
        const int64_t n_lanes = veche_min(n_objects - begin, LANES);
        vec least = vec_splat(INFINITY), second = least;
        ivec nearest = ivec_splat(0), runner_up = ivec_splat(-1);
        for (int64_t m = 0; m < search->count; m++) {
            const vec distance = vec_load_up_to((const real *)block + m * STEP + begin, n_lanes, 0);
            const ivec slot = ivec_splat((lane_int)m), wins = distance < least;
            runner_up = ivec_select(distance < second, ivec_select(wins, nearest, slot), runner_up);
            nearest = ivec_select(wins, slot, nearest);
            second = vec_min(second, vec_max(least, distance));
            least = vec_min(least, distance);
        }
        for (int64_t lane = 0; lane < n_lanes; lane++) {
            const int64_t i = objects[begin + lane];
            ((real *)search->least)[i] = least[lane];
            ((real *)search->second)[i] = second[lane];
            search->nearest[i] = (int32_t)nearest[lane];
            search->runner_up[i] = (int32_t)runner_up[lane];
        }
    }
}

static void sum_total(veche_medoids *search) {
    const real *shares = search->shares, *least = search->least;
    double total = 0;
    for (int64_t begin = 0; begin < search->padded; begin += STEP) {
        vec sum = vec_splat(0);
        for (int64_t i = begin; i < begin + STEP; i += LANES)
            sum += vec_load(shares + i) * vec_load(least + i);
        total += search->step_totals[begin / STEP] = vec_sum(sum);
    }
    search->total = total;
}

static void sum_removals(veche_medoids *search) {
    const real *shares = search->shares, *least = search->least, *second = search->second;
    double *removal = search->removal;
    memset(removal, 0, (size_t)search->count * sizeof *removal);
    for (int64_t i = 0; i < search->source.n; i++)
        removal[search->nearest[i]] += shares[i] * (second[i] - least[i]);
}

const veche_medoid_kernels VECHE_KERNEL_TABLE(medoid) = {price, change,    admit,
                                                         rank,  sum_total, sum_removals};
