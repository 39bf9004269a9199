/* Turns the fused ops of one pass into loops, with lane swaps where they need them. */
#ifndef QS_CPU_MIXED_LOOPS_H
#define QS_CPU_MIXED_LOOPS_H

#include "cpu/mixed/schedule.h"

/* A tile while its loops are being chosen. */
typedef struct qs_mixed_tile {
    uint32_t wires;
    qs_address_map map; /* to the tile's own cells; the masks of other wires mean nothing */
    unsigned parked[2]; /* the wires of lane bits 0 and 1, and of lane bits 2 and 3 */
} qs_mixed_tile;

uint32_t qs_parked_set(qs_state_shape shape, const qs_mixed_tile *tile);

/* Appends loops for all the fused ops, which it may reorder, and leaves the tile as it is after
 * those. None of the ops is one of contractions. */
qs_status qs_add_mixed_loops(const qs_mixed_program *mixed, qs_fused_op *fused, size_t count,
                             qs_mixed_tile *tile, qs_mixed_schedule *schedule, qs_error *err);

#endif
