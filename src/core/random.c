#include "core/random.h"

static const uint64_t GOLDEN_GAMMA = 0x9e3779b97f4a7c15;

static uint64_t rotate_left(uint64_t word, int bits) {
    return (word << bits) | (word >> (64 - bits));
}

veche_random veche_random_stream(uint64_t seed, uint64_t stream) {
    veche_random random;
    uint64_t counter = veche_scramble(seed + GOLDEN_GAMMA) ^ stream;
    for (int i = 0; i < 4; i++) {
        counter += GOLDEN_GAMMA;
        random.state[i] = veche_scramble(counter);
    }
    return random;
}

uint64_t veche_random_bits(veche_random *random) {
    uint64_t *s = random->state;
    const uint64_t result = rotate_left(s[0] + s[3], 23) + s[0], carried = s[1] << 17;
    s[2] ^= s[0];
    s[3] ^= s[1];
    s[1] ^= s[2];
    s[0] ^= s[3];
    s[2] ^= carried;
    s[3] = rotate_left(s[3], 45);
    return result;
}

double veche_random_uniform(veche_random *random) {
    return (double)(veche_random_bits(random) >> 11) * 0x1p-53;
}

int64_t veche_random_below(veche_random *random, int64_t bound) {
    /* The lowest 2^64 mod bound values would make small results likelier. */
    const uint64_t biased = -(uint64_t)bound % (uint64_t)bound;
    uint64_t bits = veche_random_bits(random);
    while (bits < biased)
        bits = veche_random_bits(random);
    return (int64_t)(bits % (uint64_t)bound);
}

void veche_random_sample(veche_random *random, int64_t *items, int64_t n, int64_t count) {
    for (int64_t i = 0; i < count; i++) {
        const int64_t chosen = i + veche_random_below(random, n - i), item = items[chosen];
        items[chosen] = items[i];
        items[i] = item;
    }
}
