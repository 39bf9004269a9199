#include "cpu/schedule/tile_conditions.h"

/* Leaves `lane_bit` in at most one of the first `count` conditions, and moves that one to the last
 * of those places. Returns how many are without the bit. */
static uint32_t eliminate(qs_tile_condition *conditions, uint32_t count, uint32_t lane_bit) {
    uint32_t found = 0;
    while (found < count && !(conditions[found].mask & lane_bit))
        found++;
    if (found == count)
        return count;
    const qs_tile_condition pivot = conditions[found];
    conditions[found] = conditions[--count];
    conditions[count] = pivot;
    for (uint32_t c = 0; c < count; c++) {
        if (conditions[c].mask & lane_bit) {
            conditions[c].mask ^= pivot.mask;
            conditions[c].summands ^= pivot.summands;
        }
    }
    return count;
}

void qs_reduce_tile_conditions(qs_tile_condition *conditions, uint32_t count, unsigned lane_bits,
                               qs_coset *space) {
    for (uint32_t c = 0; c < count; c++)
        conditions[c].summands = 1U << c;
    for (uint32_t bit = 0, without_lanes = count; bit < lane_bits; bit++)
        without_lanes = eliminate(conditions, without_lanes, 1U << bit);
    for (qs_tile_condition *condition = conditions; condition < conditions + count; condition++) {
        const uint32_t flipping = qs_dot_each(space->basis, space->dimension, condition->mask);
        condition->shift = flipping ? space->basis[qs_lowest_bit(flipping)] : 0;
        qs_coset_restrict(space, condition->mask, 0);
    }
}
