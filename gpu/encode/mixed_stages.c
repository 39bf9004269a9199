#include "gpu/encode/mixed_stages.h"

#include <string.h>

/* The stages so far. Each number here is one more than a stage's, or 0 for none. */
typedef struct stage_list {
    qs_stage_drafts *all;
    size_t last_on[QS_MAX_MIXED_WIRES];
    size_t lone; /* the last stage that has only one wire */
} stage_list;

static qs_status add_stage(stage_list *list, qs_stage_draft added, qs_error *err) {
    QS_TRY(qs_array_push(list->all, err, added));
    for (uint32_t left = added.wire_set; left; left &= left - 1)
        list->last_on[qs_lowest_bit(left)] = list->all->count;
    return QS_OK;
}

/* Puts a one-wire op into the last stage on its wire, if that has a place for it. */
static bool join_last(stage_list *list, const qs_mixed_op *op) {
    if (!list->last_on[op->wires[0]])
        return false;
    qs_stage_draft *last = &list->all->items[list->last_on[op->wires[0]] - 1];
    const unsigned place = last->wires[0] == op->wires[0] ? QS_ON_FIRST : QS_ON_SECOND;
    if (last->ops[place] || qs_stage_contracts(last) ||
        (last->ops[QS_ON_BOTH] && last->ops[QS_ON_BOTH]->trained))
        return false;
    last->ops[place] = op;
    return true;
}

static qs_status add_op(stage_list *list, const qs_mixed_op *op, qs_error *err) {
    const unsigned wire = op->wires[0];
    if (op->kind != QS_MIXED_ONE_WIRE)
        return add_stage(
            list, (qs_stage_draft){{[QS_ON_BOTH] = op}, {wire, op->wires[1]}, op->wire_set}, err);
    if (join_last(list, op))
        return QS_OK;
    if (list->lone <= list->last_on[wire]) {
        list->lone = list->all->count + 1;
        return add_stage(
            list, (qs_stage_draft){{[QS_ON_FIRST] = op}, {wire, QS_NONE}, op->wire_set}, err);
    }
    qs_stage_draft *lone = &list->all->items[list->lone - 1];
    lone->ops[QS_ON_SECOND] = op;
    lone->wires[1] = wire;
    lone->wire_set |= op->wire_set;
    list->last_on[wire] = list->lone;
    list->lone = 0;
    return QS_OK;
}

qs_status qs_gpu_list_stages(const qs_mixed_program *program, qs_mixed_range ops,
                             qs_stage_drafts *out, qs_error *err) {
    stage_list list = {.all = out};
    for (uint32_t i = 0; i < ops.count; i++)
        QS_TRY(add_op(&list, &program->ops.items[ops.first + i], err));
    return QS_OK;
}

/* Counts the stages that can run next on the `usable` wires and, with `moves`, moves them to the
 * front. A stage that has to wait makes its wires unusable. */
static size_t gather(qs_stage_draft *stages, size_t count, uint32_t usable, bool moves) {
    enum { MOST_WAITING = 128 }; /* this keeps the cost linear in the circuit's length */
    size_t taken = 0;
    for (size_t i = 0; usable && i < count && i - taken < MOST_WAITING; i++) {
        const qs_stage_draft own = stages[i];
        if (own.wire_set & ~usable || qs_stage_contracts(&own)) {
            usable &= ~own.wire_set;
            continue;
        }
        if (moves) {
            memmove(stages + taken + 1, stages + taken, (i - taken) * sizeof *stages);
            stages[taken] = own;
        }
        taken++;
    }
    return taken;
}

/* With wires 0 and 1, a tile consists of runs of 16 consecutive coefficients. There are at most 715
 * ways to choose the others. */
size_t qs_gpu_choose_tile(qs_stage_draft *stages, size_t count, unsigned n_wires,
                          unsigned tile_wires, uint32_t *wire_set) {
    if (qs_stage_contracts(stages))
        return 1;
    size_t most = 0;
    for (uint32_t tried = 3; tried >> n_wires == 0; tried += 4) {
        const size_t taken =
            qs_bit_count(tried) == tile_wires ? gather(stages, count, tried, false) : 0;
        if (taken > most) {
            most = taken;
            *wire_set = tried;
        }
    }
    return gather(stages, count, *wire_set, true);
}
