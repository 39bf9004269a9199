/* Compiles the linear form of a program (linear.h).
 *
 * The circuit is lowered once more, with shared factors kept apart from per-row ones, and its ops
 * are given their sides of the matrix. Each of the form's two programs then takes its ops factor by
 * factor, so that they fuse again within a side. */
#include "compile/linear.h"

#include "compile/compile.h"
#include "compile/linear_cut.h"

#include <math.h>
#include <stdlib.h>

typedef struct builder {
    qs_draft whole, rows, columns;
    qs_side *sides;      /* of the whole's fused ops */
    qs_circuit of_basis; /* the columns' circuit, which owns only its nodes */
    uint32_t about_x;    /* the bits whose start was about X, and is about Y in the rows' program */
    qs_linear_form *form;
    qs_error *err;
} builder;

/* Gives `op` copies of its conditions and targets in another draft's program. */
static qs_status copy_masks(builder *self, qs_draft *to, qs_op *op) {
    const qs_program *from = self->whole.program;
    const qs_op old = *op;
    op->first_condition = (uint32_t)to->program->conditions.count;
    op->first_target = (uint32_t)to->program->targets.count;
    for (uint32_t c = 0; c < old.n_conditions; c++)
        QS_TRY(qs_array_push(&to->program->conditions, self->err,
                             from->conditions.items[old.first_condition + c]));
    for (uint32_t t = 0; t < old.n_targets; t++)
        QS_TRY(qs_array_push(&to->program->targets, self->err,
                             from->targets.items[old.first_target + t]));
    return QS_OK;
}

static qs_status copy_op(builder *self, qs_draft *to, qs_fused_op fused) {
    if (fused.op.n_targets) {
        QS_TRY(copy_masks(self, to, &fused.op));
        return qs_array_push(&to->fused_ops, self->err, fused);
    }
    for (uint32_t f = fused.first; f != QS_NONE; f = self->whole.factors.items[f].next) {
        qs_op place = fused.op;
        QS_TRY(copy_masks(self, to, &place));
        QS_TRY(qs_draft_fuse(to, place, self->whole.factors.items[f], self->err));
    }
    return QS_OK;
}

static qs_status copy_side(builder *self, qs_draft *to, qs_side side) {
    for (size_t i = 0; i < self->whole.fused_ops.count; i++)
        if (self->sides[i] == side)
            QS_TRY(copy_op(self, to, self->whole.fused_ops.items[i]));
    return QS_OK;
}

/* Copies either the per-row or the shared factors of the global phase of a state output. */
static qs_status copy_global_phase(builder *self, qs_draft *to, bool per_row) {
    const qs_draft *whole = &self->whole;
    uint32_t f = qs_draft_has_global(whole) ? whole->global.first : QS_NONE;
    for (; f != QS_NONE; f = whole->factors.items[f].next) {
        const qs_factor factor = whole->factors.items[f];
        if (qs_draft_per_row(whole, qs_factor_depends(whole, factor)) == per_row)
            QS_TRY(qs_draft_shift_global(to, factor, self->err));
    }
    return QS_OK;
}

/* While the rows' ops are fused and ordered, a dense op on all bits stands in for the matrix, so
 * that nothing moves across it. No gate call belongs to that op. */
static qs_status add_stand_in(builder *self) {
    qs_program *program = self->rows.program;
    const qs_fused_op stand_in = {.op = {.kind = QS_OP_DENSE,
                                         .first_target = (uint32_t)program->targets.count,
                                         .n_targets = (uint8_t)program->n_bits},
                                  .call = QS_NONE};
    for (unsigned bit = 0; bit < program->n_bits; bit++)
        QS_TRY(qs_array_push(&program->targets, self->err, (qs_target){1U << bit, 1U << bit}));
    return qs_array_push(&self->rows.fused_ops, self->err, stand_in);
}

static void remove_stand_in(builder *self) {
    qs_fused_op *ops = self->rows.fused_ops.items;
    size_t at = 0;
    while (ops[at].call != QS_NONE)
        at++;
    self->form->cut = at;
    for (self->rows.fused_ops.count--; at < self->rows.fused_ops.count; at++)
        ops[at] = ops[at + 1];
}

static bool is_about(const qs_draft *draft, const qs_fused_op *fused, unsigned axis) {
    for (uint32_t f = fused->first; f != QS_NONE; f = draft->factors.items[f].next)
        if (draft->factors.items[f].axis != axis)
            return false;
    return true;
}

/* RX(t)|0> is RY(t)|0> with a factor of -i on |1>. So where the whole start can be made real, the
 * rows take RY, and the columns take that factor. */
static void make_start_real(builder *self) {
    qs_draft *rows = &self->rows;
    const qs_fused_op *ops = rows->fused_ops.items, *end = ops + self->form->cut;
    if (self->form->cut > rows->program->n_product_ops || !qs_draft_starts_real(rows))
        return;
    for (const qs_fused_op *fused = ops; fused < end; fused++)
        if (!is_about(rows, fused, QS_AXIS_X) && !is_about(rows, fused, QS_AXIS_Y))
            return;
    self->form->real_start = true;
    for (const qs_fused_op *fused = ops; fused < end; fused++) {
        self->about_x |= is_about(rows, fused, QS_AXIS_X) ? fused->op.x_mask : 0;
        for (uint32_t f = fused->first; f != QS_NONE; f = rows->factors.items[f].next)
            rows->factors.items[f].axis = QS_AXIS_Y;
    }
}

static void find_columns(builder *self) {
    const qs_program *rows = self->rows.program;
    qs_linear_form *form = self->form;
    form->start_bits = (1U << rows->embedded_bits) - 1;
    for (const qs_op *op = rows->ops.items; op < rows->ops.items + form->cut; op++) {
        form->start_bits |= op->x_mask;
        for (uint32_t t = 0; t < op->n_targets; t++)
            form->start_bits |= rows->targets.items[op->first_target + t].x_mask;
    }
    form->n_columns = 1U << qs_bit_count(form->start_bits);
    /* The last embedding has the highest bits, so its padding is the last columns. */
    if (rows->embeddings.count && !form->cut) {
        const qs_embedding last = rows->embeddings.items[rows->embeddings.count - 1];
        form->n_columns = last.count << last.shift;
    }
}

/* Whether each op before the matrix acts on one bit, so that they can all fuse into product ops. */
static bool starts_as_product(const builder *self) {
    for (size_t i = 0; i < self->whole.fused_ops.count; i++) {
        const qs_op *op = &self->whole.fused_ops.items[i].op;
        if (self->sides[i] == QS_BEFORE_MATRIX &&
            (op->n_conditions || qs_bit_count(op->x_mask | op->z_mask) != 1))
            return false;
    }
    return !self->rows.program->embeddings.count;
}

static qs_status make_rows(builder *self) {
    qs_draft *rows = &self->rows;
    QS_TRY(qs_draft_begin(rows, self->whole.circuit, self->whole.program->mode, self->err));
    QS_TRY(qs_draft_place(rows, self->err));
    rows->wires = self->whole.wires;
    QS_TRY(qs_draft_add_outputs(rows, self->err));
    rows->mixed_fusion = starts_as_product(self) ? QS_FUSE_ALWAYS : QS_FUSE_IF_CHEAPER;
    QS_TRY(copy_side(self, rows, QS_BEFORE_MATRIX));
    rows->mixed_fusion = QS_FUSE_IF_CHEAPER;
    QS_TRY(add_stand_in(self));
    QS_TRY(copy_side(self, rows, QS_AFTER_MATRIX));
    QS_TRY(copy_global_phase(self, rows, true));
    QS_TRY(qs_draft_order(rows, self->err));
    remove_stand_in(self);
    make_start_real(self);
    QS_TRY(qs_draft_write(rows, self->err));
    find_columns(self);
    return QS_OK;
}

/* The columns' circuit has the whole's angles and matrices, but no embeddings, and its inputs are
 * the bits of a column's number. Their nodes follow the whole's. */
static qs_status make_basis_circuit(builder *self) {
    const qs_circuit *whole = self->whole.circuit;
    qs_circuit *circuit = &self->of_basis;
    *circuit =
        (qs_circuit){.n_inputs = qs_bit_count(self->form->start_bits),
                     .n_weights = self->whole.program->mode.row_weights ? 0 : whole->n_weights,
                     .n_outputs = (size_t)2 << self->whole.program->n_bits,
                     .outputs_state = whole->outputs_state};
    circuit->calls = whole->calls;
    circuit->entries = whole->entries;
    circuit->entry_nodes = whole->entry_nodes;
    QS_TRY(qs_array_append(&circuit->nodes, whole->nodes.items, whole->nodes.count, self->err));
    for (uint32_t b = 0; b < circuit->n_inputs; b++)
        QS_TRY(
            qs_array_push(&circuit->nodes, self->err,
                          (qs_node){.kind = QS_NODE_INPUT, .depends = QS_ON_INPUTS, .column = b}));
    return QS_OK;
}

/* RY(pi) takes |0> to |1>, and RX(pi) takes it to -i|1>. */
static qs_status add_basis_state(builder *self) {
    for (uint32_t b = 0; b < self->of_basis.n_inputs; b++) {
        const uint32_t bit = qs_linear_index(self->form, 1U << b);
        const qs_factor half_turn = {.axis = self->about_x & bit ? QS_AXIS_X : QS_AXIS_Y,
                                     .node = (uint32_t)self->whole.circuit->nodes.count + b,
                                     .scale = M_PI};
        const qs_op place = {.kind = QS_OP_ROTATION, .x_mask = bit, .z_mask = bit};
        QS_TRY(qs_draft_fuse(&self->columns, place, half_turn, self->err));
    }
    return QS_OK;
}

/* The columns keep their global phase only if the whole does. Otherwise all lose the same one. */
static qs_status make_columns(builder *self) {
    qs_draft *columns = &self->columns;
    const qs_mode mode = {.weight_grads = qs_mode_sums_weights(self->whole.program->mode)};
    QS_TRY(make_basis_circuit(self));
    QS_TRY(qs_draft_begin(columns, &self->of_basis, mode, self->err));
    qs_program *program = columns->program;
    qs_readout identity = {.bits = self->whole.program->n_bits};
    for (unsigned b = 0; b < identity.bits; b++)
        identity.x_masks[b] = identity.z_masks[b] = 1U << b;
    program->n_bits = identity.bits;
    columns->mixed_fusion = QS_FUSE_NEVER;
    QS_TRY(qs_array_push(&program->readouts, self->err, identity));
    QS_TRY(add_basis_state(self));
    QS_TRY(copy_side(self, columns, QS_IN_MATRIX));
    QS_TRY(copy_global_phase(self, columns, false));
    QS_TRY(qs_draft_order(columns, self->err));
    QS_TRY(qs_draft_write(columns, self->err));
    program->outputs_state = true;
    return QS_OK;
}

/* The form is left out unless it takes this share of the work off each row. */
static const double LEAST_SAVING = 0.125;

static qs_status build(builder *self, const qs_circuit *circuit, qs_program *program) {
    qs_mode mode = program->mode;
    mode.linear = QS_LINEAR_NEVER;
    QS_TRY(qs_draft_begin(&self->whole, circuit, mode, self->err));
    self->whole.mixed_fusion = QS_FUSE_NEVER;
    QS_TRY(qs_draft_read(&self->whole, self->err));
    self->sides = malloc((self->whole.fused_ops.count + 1) * sizeof *self->sides);
    self->form = calloc(1, sizeof *self->form);
    if (!self->sides || !self->form)
        return qs_fail_memory(self->err, "a program");
    if (!qs_linear_cut(&self->whole, self->sides))
        return QS_OK;
    QS_TRY(make_rows(self));
    if (program->mode.linear != QS_LINEAR_ALWAYS &&
        self->rows.program->work > (1 - LEAST_SAVING) * program->work)
        return QS_OK;
    QS_TRY(make_columns(self));
    self->form->rows = self->rows.program;
    self->form->columns = self->columns.program;
    program->linear = self->form;
    self->form = NULL;
    self->rows.program = self->columns.program = NULL;
    return QS_OK;
}

qs_status qs_linear_add(const qs_circuit *circuit, qs_program *program, qs_error *err) {
    if (program->mode.linear == QS_LINEAR_NEVER || !qs_linear_is_possible(program))
        return QS_OK;
    builder self = {.err = err};
    const qs_status status = build(&self, circuit, program);
    qs_draft_free(&self.whole);
    qs_draft_free(&self.rows);
    qs_draft_free(&self.columns);
    free(self.of_basis.nodes.items);
    free(self.sides);
    free(self.form);
    return status;
}
