#include "cpu/mixed/fusion.h"

#include <string.h>

/* A search for ops that fit a budget ends when it has passed over this many others. */
enum { LOOKAHEAD = 96 };

/* Whether a fused op is a single op of this kind that can still take a partner. */
static bool is_single(const qs_fused_op *fused, qs_mixed_op_kind kind) {
    return fused && fused->op->kind == kind && !fused->permutation &&
           (kind == QS_MIXED_ONE_WIRE || !fused->op->trained);
}

/* A permutation takes the one-wire op before it if there is one, and otherwise the one after it. So
 * in a layer of rotations and a ring of CNOTs, every op finds a partner. The one-wire op moves to
 * the permutation's place in the list, and passes no op on its wire as it does. */
size_t qs_fuse_mixed_ops(const qs_mixed_op *ops, size_t count, bool pairs, qs_fused_op *fused) {
    qs_fused_op *latest[QS_MAX_MIXED_WIRES] = {0}; /* the last fused op on each wire */
    for (size_t i = 0; i < count; i++) {
        const qs_mixed_op *op = &ops[i];
        qs_fused_op *own = &fused[i];
        *own = (qs_fused_op){.op = op};
        if (!pairs || op->kind == QS_MIXED_CONTRACTIONS)
            continue;
        qs_fused_op *before = latest[op->wires[0]];
        if (op->kind == QS_MIXED_ONE_WIRE && is_single(before, QS_MIXED_PERMUTATION)) {
            *before = (qs_fused_op){op, before->op, .permutes_first = true};
            own->op = NULL;
            continue;
        }
        if (is_single(own, QS_MIXED_PERMUTATION)) {
            if (!is_single(before, QS_MIXED_ONE_WIRE))
                before = latest[op->wires[1]];
            if (is_single(before, QS_MIXED_ONE_WIRE)) {
                *own = (qs_fused_op){before->op, op, .permutes_first = false};
                before->op = NULL;
            }
        }
        for (uint32_t wires = op->wire_set; wires; wires &= wires - 1)
            latest[qs_lowest_bit(wires)] = own;
    }
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (fused[i].op)
            fused[kept++] = fused[i];
    return kept;
}

size_t qs_take_fused_ops(qs_fused_op *fused, size_t count, qs_wire_budget *budget, bool moves) {
    qs_fused_op passed[LOOKAHEAD];
    size_t n_taken = 0, n_passed = 0;
    uint32_t blocked = budget->forbidden;
    for (size_t i = 0; i < count && n_passed < LOOKAHEAD; i++) {
        const uint32_t wires = qs_fused_wires(fused[i]), all = budget->used | wires;
        if (wires & blocked || qs_bit_count(all) > budget->most ||
            qs_bit_count(all & ~budget->known) > budget->most_unknown) {
            blocked |= wires;
            passed[n_passed++] = fused[i];
            continue;
        }
        budget->used = all;
        if (moves)
            fused[n_taken] = fused[i];
        n_taken++;
    }
    if (moves)
        memcpy(fused + n_taken, passed, n_passed * sizeof *passed);
    return n_taken;
}
