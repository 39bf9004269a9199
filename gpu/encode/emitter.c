#include "gpu/encode/emitter.h"

#include <stdlib.h>

enum {
    BLOCK_SLOTS = QS_GPU_MANY_REGISTER_BITS,
    LEAST_BLOCK = 3 /* a block costs as much as two rotations */
};

static qs_instruction gate_instruction(const qs_op *op, unsigned action) {
    return (qs_instruction){.code = action | (op->per_row ? QS_IS_PER_ROW : 0), .gate = op->gate};
}

qs_status qs_gpu_emit_starts(qs_gpu_emitter *self) {
    qs_instruction starts[QS_MAX_WIRES];
    for (unsigned bit = 0; bit < QS_MAX_WIRES; bit++)
        starts[bit] = (qs_instruction){.code = QS_DO_NOTHING};
    for (size_t i = 0; i < self->code->program->n_product_ops; i++) {
        const qs_op *op = &self->code->program->ops.items[i];
        const uint32_t position = qs_layout_position(&self->layout, op->x_mask);
        starts[qs_lowest_bit(position ? position : op->x_mask)] =
            gate_instruction(op, QS_DO_ROTATE);
    }
    return qs_gpu_add_table(self->tables, starts, sizeof starts, &self->code->sweep.starts,
                            self->err);
}

static qs_status add_conditions(qs_gpu_emitter *self, const qs_op *local, const qs_op *whole,
                                unsigned *place) {
    const unsigned register_bits = self->code->shape.register_bits;
    qs_gpu_condition conditions[QS_MAX_WIRES];
    for (uint32_t i = 0; i < local->n_conditions; i++) {
        const qs_condition condition = self->tiling->conditions.items[local->first_condition + i];
        const uint32_t mask = qs_layout_mask(&self->layout, condition.mask);
        conditions[i] = (qs_gpu_condition){
            mask >> register_bits << 16,
            self->code->program->conditions.items[whole->first_condition + i].mask};
        for (uint32_t j = 0; j < 1U << register_bits; j++)
            conditions[i].in_tile |= (uint32_t)(qs_dot(mask, j) == condition.value) << j;
    }
    return qs_gpu_add_table(self->tables, conditions, local->n_conditions * sizeof *conditions,
                            place, self->err);
}

static qs_status add_flush(qs_gpu_emitter *self) {
    qs_instruction flush = {.code = QS_DO_FLUSH | self->n_staged << QS_COUNT_SHIFT};
    QS_TRY(qs_gpu_add_table(self->tables, self->staged, self->n_staged * sizeof *self->staged,
                            &flush.list, self->err));
    self->n_staged = 0;
    return qs_array_push(&self->instructions, self->err, flush);
}

/* Keeps the sums of `count` gates, by their lines, until the next flush. */
static qs_status stage_sums(qs_gpu_emitter *self, const uint32_t *gates, unsigned count,
                            qs_instruction *instruction) {
    if (self->n_staged + count > QS_STAGED_GATES)
        QS_TRY(add_flush(self));
    instruction->code |= self->n_staged << QS_STAGED_SHIFT;
    for (unsigned i = 0; i < count; i++)
        self->staged[self->n_staged++] = gates[i];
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

static qs_status add_op(qs_gpu_emitter *self, const qs_pass *pass, qs_placed_op placed) {
    const qs_op *op = local_op(self, pass, placed), *whole = whole_op(self, pass, placed);
    const unsigned rotation = (op->n_conditions ? QS_DO_CONTROLLED : QS_DO_ROTATE) + placed.slot;
    qs_instruction instruction = gate_instruction(op, op->x_mask ? rotation : QS_DO_PHASE);
    instruction.z_mask = whole->z_mask;
    instruction.code |= op->n_conditions << QS_COUNT_SHIFT | flags_of(pass, op);
    if (op->n_conditions)
        QS_TRY(add_conditions(self, op, whole, &instruction.list));
    const uint32_t line =
        op->gate + (op->per_row ? self->code->program->shared_angles.n_trained : 0);
    if (instruction.code & QS_IS_TRAINED && (!op->per_row || self->code->module.wide))
        QS_TRY(stage_sums(self, &line, 1, &instruction));
    return qs_array_push(&self->instructions, self->err, instruction);
}

/* How many of these ops, from the first, could be one block. */
static size_t count_block(const qs_gpu_emitter *self, const qs_pass *pass, const qs_placed_op *ops,
                          size_t most) {
    size_t count = 0;
    for (uint32_t slots = 0; count < most; slots |= 1U << ops[count++].slot) {
        const qs_op *op = local_op(self, pass, ops[count]);
        if (!op->x_mask || op->n_conditions || op->per_row || slots >> ops[count].slot & 1)
            break;
    }
    return count;
}

/* If one of its ops is undone, all are. That changes no sum that follows. */
static qs_status add_block(qs_gpu_emitter *self, const qs_pass *pass, const qs_placed_op *ops,
                           size_t count) {
    qs_instruction block = {.code = QS_DO_BLOCK, .gate = self->code->blocks.count++};
    uint32_t gates[BLOCK_SLOTS], trained[BLOCK_SLOTS];
    qs_slot_masks z_masks = {{0}};
    for (unsigned slot = 0; slot < BLOCK_SLOTS; slot++)
        gates[slot] = trained[slot] = QS_NONE;
    for (const qs_placed_op *placed = ops; placed < ops + count; placed++) {
        const qs_op *op = whole_op(self, pass, *placed);
        gates[placed->slot] = op->gate;
        trained[placed->slot] = op->trained ? op->gate : QS_NONE;
        z_masks.of_slot[placed->slot] = op->z_mask;
        block.code |= flags_of(pass, op);
    }
    QS_TRY(qs_array_append(&self->block_gates, gates, BLOCK_SLOTS, self->err));
    if (self->code->module.wide)
        QS_TRY(qs_gpu_add_table(self->tables, &z_masks, sizeof z_masks, &block.list, self->err));
    if (block.code & QS_IS_TRAINED)
        QS_TRY(stage_sums(self, trained, BLOCK_SLOTS, &block));
    return qs_array_push(&self->instructions, self->err, block);
}

static qs_status add_stage(qs_gpu_emitter *self, const qs_pass *pass, size_t next, size_t end) {
    while (next < end) {
        const qs_placed_op *ops = self->schedule.ops.items + next;
        const size_t count = count_block(self, pass, ops, end - next);
        QS_TRY(count < LEAST_BLOCK ? add_op(self, pass, *ops) : add_block(self, pass, ops, count));
        next += count < LEAST_BLOCK ? 1 : count;
    }
    return QS_OK;
}

static qs_status add_exchange(qs_gpu_emitter *self, const qs_layout *to) {
    const qs_exchange map = qs_gpu_exchange(self->code->shape, &self->layout, to);
    qs_instruction exchange = {.code = QS_DO_EXCHANGE};
    self->layout = *to;
    QS_TRY(qs_gpu_add_table(self->tables, &map, sizeof map, &exchange.list, self->err));
    return qs_array_push(&self->instructions, self->err, exchange);
}

qs_status qs_gpu_emit_sweep(qs_gpu_emitter *self, const qs_pass *pass, bool returns,
                            qs_bytecode *out) {
    const qs_layout first = self->layout;
    const qs_schedule *schedule = &self->schedule;
    QS_TRY(qs_schedule_ops(qs_pass_ops(self->tiling, pass), self->code->shape.register_bits, &first,
                           &self->schedule, self->err));
    self->instructions.count = 0;
    for (size_t s = 0; s < schedule->stages.count; s++) {
        const qs_stage *stage = &schedule->stages.items[s];
        if (s > 0)
            QS_TRY(add_exchange(self, &stage->layout));
        QS_TRY(add_stage(self, pass, s > 0 ? stage[-1].end : 0, stage->end));
    }
    /* The instructions of a backward sweep run from the last step to the first. */
    const size_t count = self->instructions.count;
    for (size_t step = 0; step < qs_min(count, qs_backward_range_of(0, 0, returns).first_undone);
         step++)
        self->instructions.items[count - 1 - step].code &= ~(unsigned)QS_IS_UNDONE;
    if (returns && schedule->stages.count > 1)
        QS_TRY(add_exchange(self, &first));
    if (self->n_staged)
        QS_TRY(add_flush(self));
    if (!self->instructions.count)
        QS_TRY(
            qs_array_push(&self->instructions, self->err, (qs_instruction){.code = QS_DO_NOTHING}));
    out->count = (unsigned)self->instructions.count;
    return qs_gpu_add_array(self->tables, self->instructions, &out->place, self->err);
}

void qs_gpu_emitter_free(qs_gpu_emitter *self) {
    free(self->instructions.items);
    free(self->block_gates.items);
    qs_schedule_free(&self->schedule);
}
