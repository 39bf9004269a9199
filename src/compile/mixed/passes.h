/* Gathers the ops of a mixed program into groups that each touch few wires.
 *
 * The tiles of a group are the sets of indices that agree on all other wires, and no op of the
 * group mixes two tiles. So a group can be a pass over a state that does not fit on the chip, or
 * the ops that are applied together in registers. The backward sweep takes the same groups, and
 * their ops, in reverse. */
#ifndef QS_COMPILE_MIXED_PASSES_H
#define QS_COMPILE_MIXED_PASSES_H

#include "compile/mixed/mixed.h"

typedef struct qs_op_group {
    uint32_t first, count; /* its range of the reordered ops */
    uint32_t wire_set;     /* the wires of its ops, and those that every group has */
} qs_op_group;

typedef QS_ARRAY(qs_op_group) qs_op_groups;

/* Reorders the ops in `range` of `ops`, which is the caller's own copy, and appends their groups.
 * Each group has at most `most_wires` wires, which include the set `always` and must leave room for
 * two more. An op of contractions is a group of its own. */
qs_status qs_group_mixed_ops(qs_mixed_op *ops, qs_mixed_range range, unsigned most_wires,
                             uint32_t always, qs_op_groups *groups, qs_error *err);

#endif
