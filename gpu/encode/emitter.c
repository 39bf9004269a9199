/* A sweep is written stage by stage, with an exchange before each stage but the first. Within a
 * stage, each group of ops (grouping.h) becomes one instruction. A flush is written
 * whenever the pending overlaps have no room for the next instruction's, and at the end. */
#include "gpu/encode/emitter.h"

#include "gpu/encode/grouping.h"
#include "gpu/encode/joins.h"

#include <stdlib.h>
#include <string.h>

enum { BLOCK_SIZE = QS_GPU_MANY_REGISTER_BITS };

static qs_instruction op_instruction(const qs_op *op, unsigned action) {
    return (qs_instruction){.code = action | (op->per_row ? QS_IS_PER_ROW : 0),
                            .number = op->quaternion};
}

qs_status qs_gpu_emit_product_ops(qs_gpu_emitter *self) {
    qs_instruction product_ops[QS_MAX_WIRES];
    for (unsigned bit = 0; bit < QS_MAX_WIRES; bit++)
        product_ops[bit] = (qs_instruction){.code = QS_DO_NOTHING};
    for (size_t i = 0; i < self->code->program->n_product_ops; i++) {
        const qs_op *op = &self->code->program->ops.items[i];
        const uint32_t position = qs_layout_position(&self->layout, op->x_mask);
        product_ops[qs_lowest_bit(position ? position : op->x_mask)] =
            op_instruction(op, QS_DO_ROTATE);
    }
    return qs_gpu_add_bytes(self->constants, product_ops, sizeof product_ops,
                            &self->code->sweep.product_ops, self->err);
}

static uint32_t place_mask(const qs_gpu_emitter *self, uint32_t whole_mask) {
    return qs_gpu_place_mask(self->addresses, &self->layout, whole_mask);
}

/* Writes an op's conditions. `local` is the op on the indices of a tile, and `whole` is the same op
 * on those of the whole state. */
static qs_status add_conditions(qs_gpu_emitter *self, const qs_op *local, const qs_op *whole,
                                unsigned *offset) {
    const unsigned register_bits = self->code->shape.register_bits;
    qs_gpu_condition conditions[QS_MAX_WIRES];
    for (uint32_t i = 0; i < local->n_conditions; i++) {
        const qs_condition condition = self->tiling->conditions.items[local->first_condition + i];
        const uint32_t mask = qs_layout_mask(&self->layout, condition.mask);
        conditions[i] = (qs_gpu_condition){
            0, place_mask(self,
                          self->code->program->conditions.items[whole->first_condition + i].mask)};
        for (uint32_t j = 0; j < 1U << register_bits; j++)
            conditions[i].registers |= (uint32_t)(qs_dot(mask, j) == condition.value) << j;
    }
    return qs_gpu_add_bytes(self->constants, conditions, local->n_conditions * sizeof *conditions,
                            offset, self->err);
}

static qs_status add_flush(qs_gpu_emitter *self) {
    qs_instruction flush = {.code = QS_DO_FLUSH | self->n_pending << QS_COUNT_SHIFT};
    QS_TRY(qs_gpu_add_bytes(self->constants, self->pending, self->n_pending * sizeof *self->pending,
                            &flush.list, self->err));
    self->n_pending = 0;
    return qs_array_push(&self->instructions, self->err, flush);
}

/* Gives an instruction `count` entries of the pending overlaps. Entry i will be flushed to the
 * accumulators 3 * numbers[i] + axis. */
static qs_status add_pending(qs_gpu_emitter *self, const uint32_t *numbers, unsigned count,
                             qs_instruction *instruction) {
    const qs_gpu_module module = self->code->module;
    if (self->n_pending + count > QS_PENDING_ENTRIES(module.dense, module.precision == QS_FLOAT64))
        QS_TRY(add_flush(self));
    instruction->code |= self->n_pending << QS_PENDING_SHIFT;
    for (unsigned i = 0; i < count; i++)
        self->pending[self->n_pending++] = numbers[i];
    return QS_OK;
}

static const qs_op *local_op(const qs_gpu_emitter *self, const qs_pass *pass, qs_placed_op placed) {
    return &self->tiling->ops.items[pass->first + placed.op];
}

static const qs_op *whole_op(const qs_gpu_emitter *self, const qs_pass *pass, qs_placed_op placed) {
    return &self->code->program->ops.items[self->tiling->whole_ops.items[pass->first + placed.op]];
}

static unsigned flags_of(const qs_pass *pass, const qs_op *op) {
    if (pass->kind != QS_BACKWARD)
        return 0;
    return (op->undone ? QS_IS_UNDONE : 0) | (op->trained ? QS_IS_TRAINED : 0);
}

static unsigned action_of(const qs_op *op, qs_placed_op placed) {
    unsigned action = QS_DO_NOTHING;
    switch (op->kind) {
    case QS_OP_ROTATION:
        action = (op->n_conditions ? QS_DO_CONTROLLED : QS_DO_ROTATE) + placed.register_bit;
        break;
    case QS_OP_PHASE:
        action = QS_DO_PHASE;
        break;
    case QS_OP_DENSE:
        action = QS_DO_DENSE + (1U << placed.register_bit) + (1U << placed.second_bit);
        break;
    }
    return action;
}

/* The number for a flush's list of one of an angle program's sets of generator overlaps. */
static uint32_t accumulators_of(const qs_gpu_emitter *self, uint32_t overlaps, bool per_row) {
    return overlaps + (per_row ? self->code->quads[false].n_overlaps : 0);
}

/* Gives a trained instruction the pending entries for `count` sets of its angle program's generator
 * overlaps, from number `first` on. A narrow circuit's per-row overlaps are never pending. */
static qs_status add_overlaps(qs_gpu_emitter *self, uint32_t first, unsigned count,
                              qs_instruction *instruction) {
    const bool per_row = instruction->code & QS_IS_PER_ROW;
    if (!(instruction->code & QS_IS_TRAINED) || (per_row && !self->code->module.wide))
        return QS_OK;
    uint32_t numbers[QS_QUAD_OVERLAPS];
    for (unsigned i = 0; i < count; i++)
        numbers[i] = accumulators_of(self, first + i, per_row);
    return add_pending(self, numbers, count, instruction);
}

/* The backward sweep must undo a dense op on the ket to find its gradient, so the bra follows. */
static qs_status complete_dense(qs_gpu_emitter *self, const qs_pass *pass, qs_placed_op placed,
                                qs_instruction *instruction) {
    const bool backward = pass->kind == QS_BACKWARD;
    qs_quad_op op;
    QS_TRY(qs_gpu_add_quad_use(self->dense, whole_op(self, pass, placed), backward,
                               placed.register_bit > placed.second_bit, &instruction->number, &op));
    for (unsigned t = 0; t < QS_QUAD_BITS; t++)
        op.z_masks[t] = place_mask(self, op.z_masks[t]);
    QS_TRY(qs_gpu_add_bytes(self->constants, &op, sizeof op, &instruction->detail, self->err));
    instruction->code |= backward ? QS_IS_UNDONE : 0;
    return add_overlaps(self, op.overlaps, QS_QUAD_OVERLAPS, instruction);
}

static qs_status add_op(qs_gpu_emitter *self, const qs_pass *pass, qs_placed_op placed) {
    const qs_op *op = local_op(self, pass, placed), *whole = whole_op(self, pass, placed);
    qs_instruction instruction = op_instruction(op, action_of(op, placed));
    instruction.detail = place_mask(self, whole->z_mask);
    instruction.code |= op->n_conditions << QS_COUNT_SHIFT | flags_of(pass, op);
    if (op->n_conditions)
        QS_TRY(add_conditions(self, op, whole, &instruction.list));
    QS_TRY(op->n_targets ? complete_dense(self, pass, placed, &instruction)
                         : add_overlaps(self, op->quaternion, 1, &instruction));
    return qs_array_push(&self->instructions, self->err, instruction);
}

/* A backward sweep undoes the whole block if it must undo any of the ops. Undoing the others
 * changes none of the overlaps that are taken later. */
static qs_status add_block(qs_gpu_emitter *self, const qs_pass *pass, const qs_placed_op *ops,
                           size_t count) {
    qs_instruction block = {.code = QS_DO_BLOCK, .number = self->code->blocks.count++};
    uint32_t quaternions[BLOCK_SIZE], trained[BLOCK_SIZE];
    qs_register_masks z_masks = {{0}};
    qs_gpu_emitted_block emitted = {.layout = self->layout};
    for (unsigned register_bit = 0; register_bit < BLOCK_SIZE; register_bit++)
        quaternions[register_bit] = trained[register_bit] = QS_NONE;
    for (const qs_placed_op *placed = ops; placed < ops + count; placed++) {
        const qs_op *op = whole_op(self, pass, *placed);
        quaternions[placed->register_bit] = op->per_row ? QS_NONE : op->quaternion;
        trained[placed->register_bit] =
            op->trained ? accumulators_of(self, op->quaternion, op->per_row) : QS_NONE;
        z_masks.of_bit[placed->register_bit] = place_mask(self, op->z_mask);
        emitted.x_masks[placed->register_bit] = op->x_mask;
        emitted.z_masks[placed->register_bit] = op->z_mask;
        block.code |= flags_of(pass, op);
    }
    QS_TRY(qs_array_append(&self->block_quaternions, quaternions, BLOCK_SIZE, self->err));
    if (self->code->module.wide)
        QS_TRY(qs_gpu_add_bytes(self->constants, &z_masks, sizeof z_masks, &block.list, self->err));
    if (block.code & QS_IS_TRAINED)
        QS_TRY(add_pending(self, trained, BLOCK_SIZE, &block));
    emitted.instruction = self->instructions.count;
    QS_TRY(qs_array_push(&self->blocks, self->err, emitted));
    return qs_array_push(&self->instructions, self->err, block);
}

static qs_status add_per_row_block(qs_gpu_emitter *self, const qs_pass *pass,
                                   const qs_placed_op *ops, size_t count) {
    qs_instruction block = {.code = QS_DO_PER_ROW_BLOCK};
    qs_register_masks numbers = {{QS_NONE, QS_NONE, QS_NONE, QS_NONE}};
    for (const qs_placed_op *placed = ops; placed < ops + count; placed++) {
        const qs_op *op = whole_op(self, pass, *placed);
        numbers.of_bit[placed->register_bit] = op->quaternion;
        block.detail |= (unsigned)op->trained << placed->register_bit;
        block.code |= flags_of(pass, op);
    }
    QS_TRY(qs_gpu_add_bytes(self->constants, &numbers, sizeof numbers, &block.list, self->err));
    return qs_array_push(&self->instructions, self->err, block);
}

static qs_status add_signs(qs_gpu_emitter *self, const qs_pass *pass, const qs_placed_op *ops,
                           size_t count) {
    const qs_gpu_shape shape = self->code->shape;
    const uint32_t members = 1U << shape.team_bits, registers = 1U << shape.register_bits;
    uint32_t negated[1 << QS_GPU_MAX_GROUP_BITS] = {0}, active[1 << QS_GPU_MAX_GROUP_BITS];
    for (const qs_placed_op *placed = ops; placed < ops + count; placed++) {
        const qs_op *op = local_op(self, pass, *placed);
        memset(active, 0xff, members * sizeof *active);
        for (uint32_t c = op->first_condition; c < op->first_condition + op->n_conditions; c++) {
            const qs_condition condition = self->tiling->conditions.items[c];
            const uint32_t mask = qs_layout_mask(&self->layout, condition.mask);
            uint32_t holds = 0;
            for (uint32_t j = 0; j < registers; j++)
                holds |= (uint32_t)(qs_dot(mask, j) == condition.value) << j;
            for (uint32_t m = 0; m < members; m++)
                active[m] &= qs_dot(mask >> shape.register_bits, m) ? ~holds : holds;
        }
        for (uint32_t m = 0; m < members; m++)
            negated[m] ^= active[m];
    }
    qs_instruction signs = {.code = QS_DO_SIGNS};
    QS_TRY(qs_gpu_add_bytes(self->constants, negated, members * sizeof *negated, &signs.list,
                            self->err));
    return qs_array_push(&self->instructions, self->err, signs);
}

static qs_status add_group(qs_gpu_emitter *self, const qs_pass *pass, const qs_placed_op *ops,
                           qs_gpu_group group) {
    switch (group.kind) {
    case QS_GROUP_OF_ONE:
        return add_op(self, pass, *ops);
    case QS_GROUP_BLOCK:
        return add_block(self, pass, ops, group.count);
    case QS_GROUP_PER_ROW_BLOCK:
        return add_per_row_block(self, pass, ops, group.count);
    case QS_GROUP_SIGNS:
        return add_signs(self, pass, ops, group.count);
    }
    __builtin_unreachable();
}

static qs_status add_stage(qs_gpu_emitter *self, const qs_pass *pass, size_t next, size_t end) {
    while (next < end) {
        const qs_placed_op *ops = self->schedule.ops.items + next;
        const qs_gpu_group group = qs_gpu_first_group(self->code, qs_pass_ops(self->tiling, pass),
                                                      ops, end - next, pass->kind == QS_BACKWARD);
        QS_TRY(add_group(self, pass, ops, group));
        next += group.count;
    }
    return QS_OK;
}

static qs_status add_exchange(qs_gpu_emitter *self, const qs_layout *to) {
    const qs_exchange map = qs_gpu_exchange(self->code->shape, &self->layout, to);
    qs_instruction exchange = {.code = QS_DO_EXCHANGE};
    self->layout = *to;
    QS_TRY(qs_gpu_add_bytes(self->constants, &map, sizeof map, &exchange.list, self->err));
    return qs_array_push(&self->instructions, self->err, exchange);
}

qs_status qs_gpu_emit_schedule(qs_gpu_emitter *self, const qs_pass *pass, bool keeps_states,
                               qs_bytecode *out) {
    const qs_schedule *schedule = &self->schedule;
    self->instructions.count = self->blocks.count = 0;
    for (size_t s = 0; s < schedule->stages.count; s++) {
        const qs_stage *stage = &schedule->stages.items[s];
        if (s > 0)
            QS_TRY(add_exchange(self, &stage->layout));
        QS_TRY(add_stage(self, pass, s > 0 ? stage[-1].end : 0, stage->end));
    }
    QS_TRY(qs_gpu_join_diagonals(self, pass->kind == QS_BACKWARD));
    /* The instructions of a backward sweep are in reverse, so the last one is the range's entry 0.
     */
    const qs_backward_range range = qs_backward_range_of(0, 0, keeps_states);
    if (range.first_undone > 0 && self->instructions.count)
        self->instructions.items[self->instructions.count - 1].code &= ~(unsigned)QS_IS_UNDONE;
    if (self->n_pending)
        QS_TRY(add_flush(self));
    if (!self->instructions.count)
        QS_TRY(
            qs_array_push(&self->instructions, self->err, (qs_instruction){.code = QS_DO_NOTHING}));
    out->count = (unsigned)self->instructions.count;
    return qs_gpu_add_array(self->constants, self->instructions, &out->offset, self->err);
}

qs_status qs_gpu_emit_sweep(qs_gpu_emitter *self, const qs_pass *pass, bool restores_layout,
                            qs_bytecode *out) {
    qs_schedule *schedule = &self->schedule;
    QS_TRY(qs_gpu_schedule_narrow(self->code, qs_pass_ops(self->tiling, pass), &self->layout,
                                  schedule, self->err));
    if (restores_layout && schedule->stages.count > 1)
        QS_TRY(qs_array_push(&schedule->stages, self->err,
                             (qs_stage){.layout = self->layout, .end = schedule->ops.count}));
    return qs_gpu_emit_schedule(self, pass, restores_layout, out);
}

qs_status qs_gpu_emit_kept_tag(qs_gpu_emitter *self, const uint32_t *order, size_t count) {
    qs_gpu_code *code = self->code;
    uint32_t words[QS_MAX_WIRES + 2] = {qs_gpu_module_index(code->module), code->shape.team_bits};
    memcpy(words + 2, order, count * sizeof *order);
    const uint64_t tag = qs_kept_tag(code->program, words, QS_COUNT(words));
    code->final_ket_pass = code->passes.count;
    return qs_gpu_add_bytes(self->constants, &tag, sizeof tag, &code->sweep.kept_tag, self->err);
}

void qs_gpu_emitter_free(qs_gpu_emitter *self) {
    free(self->instructions.items);
    free(self->blocks.items);
    free(self->joined.items);
    free(self->block_quaternions.items);
    qs_schedule_free(&self->schedule);
}
