#ifndef QS_CPU_WALK_H
#define QS_CPU_WALK_H

#include "compile/program.h"

/* Visits the indices that an op acts on (of a pair, that of |0>) nearly in rising order, with one
 * XOR for each: from `first`, visit number k is reached through steps[lowest_bit(k)]. */
typedef struct qs_walk {
    uint32_t first, count;
    uint32_t steps[QS_MAX_WIRES + 1];
} qs_walk;

qs_walk qs_walk_of(const qs_program *program, const qs_op *op);

#endif
