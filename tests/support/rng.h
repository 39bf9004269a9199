/* Seeded random numbers that are the same on every machine (SplitMix64). */
#ifndef TESTS_RNG_H
#define TESTS_RNG_H

#include <stddef.h>
#include <stdint.h>

typedef struct rng {
    uint64_t state; /* starts as the seed */
} rng;

/* From 0 to bound - 1. */
unsigned rng_below(rng *r, size_t bound);

double rng_between(rng *r, double low, double high);

/* Stores 0 to count - 1 in a random order. */
void rng_permutation(rng *r, unsigned *items, unsigned count);

#endif
