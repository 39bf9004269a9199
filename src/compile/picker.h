/* List scheduling: goes through a list of ops in rounds, and in each round offers the caller every
 * op that is ready. An op is ready if it commutes with all earlier ops that are still waiting. The
 * passes of a tiling, the CPU's gate groups and the GPU's stages are each one such round. */
#ifndef QS_COMPILE_PICKER_H
#define QS_COMPILE_PICKER_H

#include "compile/program.h"

enum { QS_MAX_WAITING = 96 }; /* ends a round, which keeps the cost linear in the ops */

/* Set `list` and leave the rest zero. All ops are taken after a round that leaves `n_waiting` at
 * 0. */
typedef struct qs_picker {
    qs_op_list list;
    size_t n_seen, n_waiting;
    uint32_t waiting[QS_MAX_WAITING];
} qs_picker;

/* Runs one round. `take` gets the index of each ready op, and returns whether it takes that op. */
void qs_picker_round(qs_picker *picker, bool (*take)(void *context, uint32_t op), void *context);

/* The index of the earliest op that is not yet taken, or the list's count if there is none. That op
 * is always ready. */
static inline uint32_t qs_picker_next(const qs_picker *picker) {
    return picker->n_waiting ? picker->waiting[0] : (uint32_t)picker->n_seen;
}

/* Takes that op alone, outside of a round. */
void qs_picker_take_next(qs_picker *picker);

#endif
