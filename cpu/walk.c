#include "cpu/walk.h"

/* The indices that combine `basis` in any way, each XORed with `origin`. */
typedef struct subspace {
    uint32_t origin, basis[QS_MAX_WIRES];
    unsigned dimension;
} subspace;

/* Keeps the half where a condition holds. Giving up the lowest vector that the condition sees
 * leaves the others with their highest bits, so the basis stays in rising order. */
static void restrict_to(subspace *space, qs_condition condition) {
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
    if (qs_dot(space->origin, condition.mask) != condition.value)
        space->origin ^= given_up;
}

qs_walk qs_walk_of(const qs_program *program, const qs_op *op) {
    subspace space = {.dimension = program->n_bits};
    for (unsigned b = 0; b < space.dimension; b++)
        space.basis[b] = 1U << b;
    for (uint32_t i = 0; i < op->n_conditions; i++)
        restrict_to(&space, program->conditions.items[op->first_condition + i]);
    if (op->pair)
        restrict_to(&space, (qs_condition){op->side, 0});

    /* Counting up by one flips the lowest set bit of the new count and all below it. */
    qs_walk walk = {.first = space.origin, .count = 1U << space.dimension};
    for (unsigned b = 0; b < space.dimension; b++)
        walk.steps[b] = space.basis[b] ^ (b ? walk.steps[b - 1] : 0);
    return walk;
}
