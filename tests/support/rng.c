#include "support/rng.h"

/* In [0, 1). */
static double next(rng *r) {
    r->state += 0x9e3779b97f4a7c15U;
    uint64_t bits = r->state;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebU;
    return (double)((bits ^ (bits >> 31)) >> 11) * 0x1p-53;
}

unsigned rng_below(rng *r, size_t bound) {
    return (unsigned)(next(r) * (double)bound);
}

double rng_between(rng *r, double low, double high) {
    return low + (high - low) * next(r);
}

void rng_permutation(rng *r, unsigned *items, unsigned count) {
    for (unsigned i = 0; i < count; i++) {
        const unsigned j = rng_below(r, i + 1);
        items[i] = i;
        items[i] = items[j];
        items[j] = i;
    }
}
