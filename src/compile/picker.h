/* Takes a list of ops in rounds. An op may pass those that wait if it commutes with them. */
#ifndef QS_COMPILE_PICKER_H
#define QS_COMPILE_PICKER_H

#include "compile/program.h"

enum { QS_MAX_WAITING = 96 }; /* keeps the cost linear in the ops */

/* Ops in the order that they are to act, with the conditions that they point to. */
typedef struct qs_op_list {
    const qs_op *ops;
    size_t count;
    const qs_condition *conditions;
} qs_op_list;

/* It starts all zero but for its list, and is done after a round that leaves nothing waiting. */
typedef struct qs_picker {
    qs_op_list list;
    size_t n_seen, n_waiting;
    uint32_t waiting[QS_MAX_WAITING];
} qs_picker;

/* Offers each op that could act next to `take`, which says whether it took it. */
void qs_picker_round(qs_picker *picker, bool (*take)(void *context, uint32_t op), void *context);

#endif
