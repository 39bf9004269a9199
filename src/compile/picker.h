/* List scheduling: goes through a list of ops in rounds, and in each round offers the caller every
 * op that is ready. An op is ready if it commutes with all earlier ops that are still waiting. The
 * passes of a tiling, the CPU's gate groups and the GPU's stages are each one such round. */
#ifndef QS_COMPILE_PICKER_H
#define QS_COMPILE_PICKER_H

#include "compile/program.h"

enum { QS_MAX_WAITING = 96 }; /* ends a round, which keeps the cost linear in the ops */

/* Ops in the order in which they are to act, with the array that their `first_condition`
 * indexes. */
typedef struct qs_op_list {
    const qs_op *ops;
    size_t count;
    const qs_condition *conditions;
} qs_op_list;

/* Set `list` and leave the rest zero. All ops are taken after a round that leaves `n_waiting` at
 * 0. */
typedef struct qs_picker {
    qs_op_list list;
    size_t n_seen, n_waiting;
    uint32_t waiting[QS_MAX_WAITING];
} qs_picker;

/* Runs one round. `take` gets the index of each ready op, and returns whether it takes that op. */
void qs_picker_round(qs_picker *picker, bool (*take)(void *context, uint32_t op), void *context);

#endif
