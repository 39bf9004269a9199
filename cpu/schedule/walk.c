#include "cpu/schedule/walk.h"

/* Giving up the lowest vector that the condition sees
 * leaves the others with their highest bits, so the basis stays in rising order. */
void qs_subspace_restrict(qs_subspace *space, qs_condition condition) {
    uint32_t given_up = 0;
    unsigned kept = 0;
    for (unsigned i = 0; i < space->dimension; i++) {
        const uint32_t vector = space->basis[i];
        if (!qs_dot(vector, condition.mask))
            space->basis[kept++] = vector;
        else if (given_up)
            space->basis[kept++] = vector ^ given_up;
        else
            given_up = vector;
    }
    space->dimension = kept;
    if (qs_dot(space->origin, condition.mask) != condition.value) {
        space->origin ^= given_up;
        space->empty |= !given_up;
    }
}

qs_walk qs_walk_of(const qs_subspace *space) {
    /* Counting up by one flips the lowest set bit of the new count and all below it. */
    qs_walk walk = {.first = space->origin, .count = space->empty ? 0 : 1U << space->dimension};
    for (unsigned b = 0; b < space->dimension; b++)
        walk.steps[b] = space->basis[b] ^ (b ? walk.steps[b - 1] : 0);
    return walk;
}
