/* Seeded random numbers: xoshiro256++ (Blackman and Vigna, 2021), seeded through SplitMix64. */
#ifndef VECHE_CORE_RANDOM_H
#define VECHE_CORE_RANDOM_H

#include <stdint.h>

typedef struct {
    uint64_t state[4];
} veche_random;

/* Streams of one seed are independent: give each restart or chunk its own. */
veche_random veche_random_stream(uint64_t seed, uint64_t stream);

uint64_t veche_random_bits(veche_random *random);

/* Uniform on [0, 1). */
double veche_random_uniform(veche_random *random);

/* Uniform on 0, 1, ..., bound - 1, for bound >= 1. */
int64_t veche_random_below(veche_random *random, int64_t bound);

/* Moves a uniform sample of `count` of the n items, in random order, to the front. */
void veche_random_sample(veche_random *random, int64_t *items, int64_t n, int64_t count);

/* SplitMix64's scrambler, which also serves as a hash of one word. */
static inline uint64_t veche_scramble(uint64_t word) {
    word = (word ^ (word >> 30)) * 0xbf58476d1ce4e5b9;
    word = (word ^ (word >> 27)) * 0x94d049bb133111eb;
    return word ^ (word >> 31);
}

#endif
