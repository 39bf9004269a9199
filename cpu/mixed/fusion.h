/* Pairs the ops of a mixed program into fused ops, each of which takes one loop over a state, and
 * reorders those so that they come in runs on few wires. */
#ifndef QS_CPU_MIXED_FUSION_H
#define QS_CPU_MIXED_FUSION_H

#include "compile/mixed/mixed.h"

/* An op, perhaps with a permutation op just before or just after it. Only a one-wire op has such a
 * partner, which is not trained and has that wire among its two. */
typedef struct qs_fused_op {
    const qs_mixed_op *op, *permutation;
    bool permutes_first;
} qs_fused_op;

static inline uint32_t qs_fused_wires(qs_fused_op fused) {
    return fused.op->wire_set | (fused.permutation ? fused.permutation->wire_set : 0);
}

/* Writes the fused ops of `count` ops to `fused`, which has room for as many, and returns their
 * number. Unless `pairs` is set, each op stays alone. */
size_t qs_fuse_mixed_ops(const qs_mixed_op *ops, size_t count, bool pairs, qs_fused_op *fused);

/* Which wires a run of fused ops may use. */
typedef struct qs_wire_budget {
    uint32_t used;      /* the wires that the run has so far */
    uint32_t forbidden; /* those that it may not have */
    uint32_t known;
    unsigned most, most_unknown; /* limits on all its wires, and on those outside `known` */
} qs_wire_budget;

/* Finds the fused ops that can act first and fit the budget, adds their wires to budget->used, and
 * returns their number. If `moves` is set, it also moves them to the front of the list. The ops of
 * each wire keep their order. */
size_t qs_take_fused_ops(qs_fused_op *fused, size_t count, qs_wire_budget *budget, bool moves);

#endif
