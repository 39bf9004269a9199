#include "gpu/encode/grouping.h"

#include <math.h>

enum { LEAST_BLOCK = 3 }; /* a rotation block costs as much as two single rotations, or more */

/* Signs take a word of constant data for each member, which must stay in proportion to the ops. */
enum { MEMBERS_PER_FLIP = 64 };

/* A block that only takes overlaps needs no factors, so its rotations may be of both kinds. */
static bool can_join_block(const qs_op *op, bool per_row, bool only_overlaps) {
    switch (op->kind) {
    case QS_OP_ROTATION:
        return !op->n_conditions && (only_overlaps ? !op->undone : op->per_row == per_row);
    case QS_OP_PHASE:
    case QS_OP_DENSE:
        break;
    }
    return false;
}

/* A phase's factors are all about Z, and a constant one has its cosine and sine as numbers. */
static bool is_sign_flip(const qs_program *program, const qs_op *op) {
    const qs_angle_program *angles = &program->shared_angles;
    if (op->kind != QS_OP_PHASE || op->per_row)
        return false;
    const uint32_t *first = angles->first_factor.items + op->quaternion;
    const qs_operand angle = angles->factors.items[*first].half_angle;
    return first[1] == first[0] + 1 && angle.source == QS_NONE &&
           angles->numbers.items[angle.number] < 0 &&
           fabs(angles->numbers.items[angle.number + 1]) < 1e-15;
}

qs_gpu_group qs_gpu_first_group(const qs_gpu_code *code, qs_op_list list, const qs_placed_op *ops,
                                size_t most, bool backward) {
    const bool narrow =
        !code->module.wide && code->shape.register_bits == QS_GPU_MANY_REGISTER_BITS;
    const bool per_row = narrow && list.ops[ops->op].per_row;
    const bool only_overlaps = code->module.wide && backward && !list.ops[ops->op].undone;
    size_t count = 0;
    while (narrow && count < most && is_sign_flip(code->program, &list.ops[ops[count].op]))
        count++;
    if (count * MEMBERS_PER_FLIP >= (size_t)1 << code->shape.team_bits)
        return (qs_gpu_group){QS_GROUP_SIGNS, count};
    count = 0;
    for (uint32_t used = 0; count < most; used |= 1U << ops[count++].register_bit)
        if (!can_join_block(&list.ops[ops[count].op], per_row, only_overlaps) ||
            used >> ops[count].register_bit & 1)
            break;
    if (count < LEAST_BLOCK)
        return (qs_gpu_group){QS_GROUP_OF_ONE, 1};
    return (qs_gpu_group){per_row ? QS_GROUP_PER_ROW_BLOCK : QS_GROUP_BLOCK, count};
}

/* Estimates the machine instructions of one work-item in a forward sweep. */
static size_t cost_of(const qs_gpu_code *code, qs_op_list list, const qs_schedule *schedule) {
    enum { EXCHANGE = 110 };
    static const size_t costs[] = {[QS_GROUP_OF_ONE] = 170,
                                   [QS_GROUP_BLOCK] = 300,
                                   [QS_GROUP_PER_ROW_BLOCK] = 430,
                                   [QS_GROUP_SIGNS] = 55};
    size_t cost = EXCHANGE * schedule->stages.count, next = 0;
    for (size_t s = 0; s < schedule->stages.count; s++)
        for (const size_t end = schedule->stages.items[s].end; next < end;) {
            const qs_gpu_group group =
                qs_gpu_first_group(code, list, schedule->ops.items + next, end - next, false);
            cost += costs[group.kind];
            next += group.count;
        }
    return cost;
}

qs_status qs_gpu_schedule_narrow(const qs_gpu_code *code, qs_op_list list, const qs_layout *first,
                                 qs_schedule *schedule, qs_error *err) {
    const unsigned register_bits = code->shape.register_bits;
    qs_schedule late = {.delays_phases = true};
    qs_status status = qs_schedule_ops(list, register_bits, first, schedule, err);
    if (status == QS_OK)
        status = qs_schedule_ops(list, register_bits, first, &late, err);
    if (status == QS_OK && cost_of(code, list, &late) < cost_of(code, list, schedule)) {
        const qs_schedule early = *schedule;
        *schedule = late;
        schedule->delays_phases = false;
        late = early;
    }
    qs_schedule_free(&late);
    return status;
}
