#include "compile/mixed/passes.h"

#include <string.h>

/* A group looks past at most this many ops that it cannot take, which keeps the cost linear. */
enum { MOST_WAITING = 96 };

/* Moves the ops that a group takes to the front of those from its `first` up to `end`. An op that
 * has to wait blocks its wires. */
static void fill_group(qs_mixed_op *ops, uint32_t end, unsigned most_wires, qs_op_group *group) {
    uint32_t blocked = 0;
    for (uint32_t i = group->first; i < end && i - group->first - group->count < MOST_WAITING;
         i++) {
        const qs_mixed_op op = ops[i];
        const uint32_t next = group->first + group->count;
        if (op.kind == QS_MIXED_CONTRACTIONS || op.wire_set & blocked ||
            qs_bit_count(group->wire_set | op.wire_set) > most_wires) {
            blocked |= op.wire_set;
            continue;
        }
        memmove(ops + next + 1, ops + next, (i - next) * sizeof *ops);
        ops[next] = op;
        group->wire_set |= op.wire_set;
        group->count++;
    }
}

qs_status qs_group_mixed_ops(qs_mixed_op *ops, qs_mixed_range range, unsigned most_wires,
                             uint32_t always, qs_op_groups *groups, qs_error *err) {
    const uint32_t end = range.first + range.count;
    for (uint32_t first = range.first; first < end;) {
        qs_op_group group = {.first = first, .wire_set = always};
        if (ops[first].kind == QS_MIXED_CONTRACTIONS)
            group = (qs_op_group){first, 1, always | ops[first].wire_set};
        else
            fill_group(ops, end, most_wires, &group);
        QS_TRY(qs_array_push(groups, err, group));
        first += group.count;
    }
    return QS_OK;
}
