#include "cpu/schedule/walk.h"

qs_walk qs_walk_of(const qs_coset *space) {
    /* Counting up by one flips the lowest set bit of the new count and all below it. */
    qs_walk walk = {.first = space->origin, .count = space->empty ? 0 : 1U << space->dimension};
    for (unsigned b = 0; b < space->dimension; b++)
        walk.steps[b] = space->basis[b] ^ (b ? walk.steps[b - 1] : 0);
    return walk;
}
