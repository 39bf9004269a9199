/* The conditions of an op in a tile, in the form that lets its loop skip the vectors where they
 * fail.
 *
 * Lane l of a visit to the index i works on i ^ l. A condition whose mask has no lane bits holds or
 * fails for that whole vector, so it halves the vectors to visit. Any other holds in half of the
 * lanes, and which half depends on dot(mask, i). Sums of conditions are conditions too, so Gaussian
 * elimination first leaves as few as possible with lane bits.
 *
 * The op's walk is then restricted to the indices where dot(mask, i) is 0 for every mask. XORing a
 * condition's `shift` into the walk's first index flips that parity along the whole walk. A
 * condition without lane bits thereby chooses one of two walks, by the tile's origin. For one with
 * lane bits both are taken in turn, and along each the same lanes are active. */
#ifndef QS_CPU_SCHEDULE_TILE_CONDITIONS_H
#define QS_CPU_SCHEDULE_TILE_CONDITIONS_H

#include "compile/program.h"

typedef struct qs_tile_condition {
    uint32_t mask;
    uint32_t summands; /* bit c is set if the op's condition c is part of this sum */
    /* This flips dot(mask, i), and the parity of no earlier condition. It is 0 if the earlier
     * conditions leave no index that does so. */
    uint32_t shift;
} qs_tile_condition;

/* Takes an op's conditions with only their masks set, and the `space` of indices that the op would
 * visit without them. It replaces the conditions by sums, of which those without lane bits come
 * first, and restricts the space. */
void qs_reduce_tile_conditions(qs_tile_condition *conditions, uint32_t count, unsigned lane_bits,
                               qs_coset *space);

#endif
