#ifndef QS_CPU_SCHEDULE_WALK_H
#define QS_CPU_SCHEDULE_WALK_H

#include "compile/tile.h"

/* Visits a subspace nearly in rising order, with one XOR for each index: from `first`, visit number
 * k is reached through steps[lowest_bit(k)]. */
typedef struct qs_walk {
    uint32_t first, count;
    uint32_t steps[QS_MAX_TILE_BITS + 1];
} qs_walk;

qs_walk qs_walk_of(const qs_coset *space);

#endif
