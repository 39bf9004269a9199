/* A walk is a precomputed order for a loop over an affine subspace of the indices. */
#ifndef QS_CPU_SCHEDULE_WALK_H
#define QS_CPU_SCHEDULE_WALK_H

#include "compile/tile.h"

/* Visit number k, counted from 0, is at origin ^ qs_combine(basis, k). For a rising basis that is
 * nearly the order of memory. Each visit costs one XOR: visit 0 is at `first`, and visit k is at
 * the previous index ^ steps[qs_lowest_bit(k)]. */
typedef struct qs_walk {
    uint32_t first, count;
    uint32_t steps[QS_MAX_TILE_BITS + 1];
} qs_walk;

qs_walk qs_walk_of(const qs_coset *space);

#endif
