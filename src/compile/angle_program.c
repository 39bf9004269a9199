/* Writes the two angle programs, the shared one and the per-row one (angle_records.h).
 *
 * Each fused op gets a quaternion or, if it is dense and not constant, a matrix in one of them. The
 * nodes of the circuit's angle expressions that the op needs are copied there too, so a node that
 * both programs need is computed twice. The amplitudes of the embeddings always go into the per-row
 * program. */
#include "compile/draft.h"

#include <math.h>

typedef struct angle_writer {
    qs_angle_writer nodes;
    qs_draft *draft;
    qs_angle_program *angles;
    bool per_row;
    qs_error *err;
} angle_writer;

static bool belongs_here(const angle_writer *self, const qs_fused_op *fused) {
    return !fused->op.constant && qs_draft_per_row(self->draft, fused->depends) == self->per_row;
}

static bool is_global_phase(const qs_op *op) {
    switch (op->kind) {
    case QS_OP_ROTATION:
    case QS_OP_DENSE:
        return false;
    case QS_OP_PHASE:
        return op->n_conditions == 0;
    }
    __builtin_unreachable();
}

/* Unless the state is the output, the gradient of a global phase is 0, and computing it would only
 * magnify rounding errors. */
static bool is_trained(const angle_writer *self, const qs_fused_op *fused) {
    return qs_draft_trained(self->draft, fused->depends) &&
           (!is_global_phase(&fused->op) || self->draft->program->outputs_state);
}

static void mark_complex(angle_writer *self, const qs_complex_nodes *numbers, size_t count) {
    for (size_t i = 0; i < count; i++) {
        qs_angle_writer_mark(&self->nodes, numbers[i].re, true);
        if (numbers[i].im != QS_NO_NODE)
            qs_angle_writer_mark(&self->nodes, numbers[i].im, true);
    }
}

static void mark_op(angle_writer *self, const qs_fused_op *fused) {
    const qs_draft *draft = self->draft;
    for (uint32_t f = fused->first; f != QS_NONE; f = draft->factors.items[f].next)
        if (draft->factors.items[f].node != QS_NONE)
            qs_angle_writer_mark(&self->nodes, draft->factors.items[f].node,
                                 is_trained(self, fused));
    if (fused->op.n_targets)
        mark_complex(self,
                     draft->circuit->entry_nodes.items +
                         draft->circuit->calls.items[fused->call].matrix,
                     (size_t)1 << 2 * fused->op.n_targets);
}

/* Marks the nodes that this angle program's ops and amplitudes use. */
static void mark_needed_nodes(angle_writer *self) {
    const qs_draft *draft = self->draft;
    for (size_t i = 0; i < draft->fused_ops.count; i++)
        if (belongs_here(self, &draft->fused_ops.items[i]))
            mark_op(self, &draft->fused_ops.items[i]);
    if (self->per_row)
        mark_complex(self, draft->circuit->amplitudes.items, draft->circuit->amplitudes.count);
}

/* Writes the factors of one fused op, whose product is its quaternion. */
static qs_status add_quaternion(angle_writer *self, qs_fused_op *fused) {
    qs_angle_program *angles = self->angles;
    const double half = fused->multiple / 2;
    fused->op.axis = (uint8_t)self->draft->factors.items[fused->first].axis;
    for (uint32_t f = fused->first; f != QS_NONE; f = self->draft->factors.items[f].next) {
        const qs_factor *factor = &self->draft->factors.items[f];
        fused->op.axis = factor->axis == fused->op.axis ? fused->op.axis : QS_ANY_AXIS;
        const double offset = half * factor->offset;
        qs_angle_factor entry = {.axis = factor->axis};
        QS_TRY(factor->node == QS_NONE
                   ? qs_angle_writer_operand(&self->nodes, QS_NONE, false, cos(offset), sin(offset),
                                             &entry.half_angle)
                   : qs_angle_writer_operand(&self->nodes, factor->node, fused->op.trained,
                                             half * factor->scale, offset, &entry.half_angle));
        QS_TRY(qs_array_push(&angles->factors, self->err, entry));
    }
    fused->op.quaternion = angles->n_quaternions++;
    return qs_array_push(&angles->first_factor, self->err, (uint32_t)angles->factors.count);
}

/* Makes the operand for the real or the imaginary part of a complex number. */
static qs_status add_part(angle_writer *self, uint32_t node, qs_operand *out) {
    return node == QS_NO_NODE ? qs_angle_writer_operand(&self->nodes, QS_NONE, false, 0, 0, out)
                              : qs_angle_writer_argument(&self->nodes, node, true, out);
}

/* Lets the latest entry's parts use the numbers of the entry before, if they are the same. Most
 * matrices of parameters then have just four numbers, and a call need not read millions. */
static void share_numbers(qs_angle_program *angles, qs_operand parts[2]) {
    if (!angles->entries.count)
        return;
    const qs_operand *before = angles->entries.items + angles->entries.count - 2;
    const double *own = angles->numbers.items + parts[0].number;
    for (unsigned i = 0; i < 4; i++)
        if (own[i] != angles->numbers.items[before[0].number + i])
            return;
    angles->numbers.count -= 4;
    parts[0].number = before[0].number;
    parts[1].number = before[1].number;
}

static qs_status add_matrix(angle_writer *self, qs_fused_op *fused) {
    qs_angle_program *angles = self->angles;
    const qs_circuit *circuit = self->draft->circuit;
    const qs_gate_call *call = &circuit->calls.items[fused->call];
    fused->op.first_entry = (uint32_t)(angles->entries.count / 2);
    for (size_t e = 0; !(e >> 2 * fused->op.n_targets); e++) {
        const qs_entry_source from = qs_draft_entry_source(call, fused->flips, e);
        const qs_complex_nodes nodes = circuit->entry_nodes.items[call->matrix + from.entry];
        qs_operand parts[2];
        QS_TRY(add_part(self, nodes.re, &parts[0]));
        QS_TRY(add_part(self, nodes.im, &parts[1]));
        angles->numbers.items[parts[1].number] *= from.sign;
        angles->numbers.items[parts[1].number + 1] *= from.sign;
        share_numbers(angles, parts);
        QS_TRY(qs_array_append(&angles->entries, parts, 2, self->err));
    }
    return qs_array_push(&angles->matrices, self->err,
                         (qs_angle_matrix){fused->op.first_entry, fused->op.n_targets});
}

static qs_status add_ops(angle_writer *self, bool trained) {
    for (size_t i = 0; i < self->draft->fused_ops.count; i++) {
        qs_fused_op *fused = &self->draft->fused_ops.items[i];
        if (belongs_here(self, fused) && is_trained(self, fused) == trained) {
            fused->op.per_row = self->per_row;
            fused->op.trained = trained;
            QS_TRY(fused->op.n_targets ? add_matrix(self, fused) : add_quaternion(self, fused));
        }
    }
    return QS_OK;
}

/* Gives what an embedding's constant amplitudes are divided by. If all its amplitudes are
 * constants, that is the largest magnitude, which brings them into float32's range. Otherwise it is
 * 1. */
static double scale_of(const qs_circuit *circuit, const qs_amplitude_start *start) {
    double largest = 0;
    for (size_t i = 0; i < 2 * start->count; i++) {
        const uint32_t node = qs_start_node(circuit, start, i);
        if (node != QS_NO_NODE && circuit->nodes.items[node].depends)
            return 1;
        largest =
            node == QS_NO_NODE ? largest : fmax(largest, fabs(circuit->nodes.items[node].value));
    }
    return largest;
}

static qs_status add_amplitude_part(angle_writer *self, uint32_t node, double scale) {
    qs_operand part;
    QS_TRY(add_part(self, node, &part));
    self->angles->numbers.items[part.number + 1] /= scale;
    self->draft->program->trains_embeddings |= part.edge != QS_NONE;
    return qs_array_push(&self->angles->amplitudes, self->err, part);
}

static qs_status add_amplitudes(angle_writer *self) {
    const qs_circuit *circuit = self->draft->circuit;
    for (size_t s = 0; s < circuit->starts.count; s++) {
        const qs_amplitude_start *start = &circuit->starts.items[s];
        const double scale = scale_of(circuit, start);
        for (size_t i = 0; i < 2 * start->count; i++)
            QS_TRY(add_amplitude_part(self, qs_start_node(circuit, start, i), scale));
    }
    return QS_OK;
}

static qs_status fill_angle_program(angle_writer *self) {
    qs_angle_program *angles = self->angles;
    mark_needed_nodes(self);
    QS_TRY(qs_angle_writer_add_nodes(&self->nodes));
    QS_TRY(qs_array_push(&angles->first_factor, self->err, 0));
    QS_TRY(add_ops(self, true));
    angles->n_trained = angles->n_quaternions;
    angles->n_trained_entries = (uint32_t)(angles->entries.count / 2);
    QS_TRY(add_ops(self, false));
    return self->per_row ? add_amplitudes(self) : QS_OK;
}

static qs_status write_angle_program(qs_draft *draft, bool per_row, qs_error *err) {
    qs_program *program = draft->program;
    angle_writer self = {.draft = draft,
                         .angles = per_row ? &program->row_angles : &program->shared_angles,
                         .per_row = per_row,
                         .err = err};
    QS_TRY(qs_angle_writer_begin(&self.nodes, draft->circuit, program->mode, self.angles, err));
    return qs_angle_writer_end(&self.nodes, fill_angle_program(&self));
}

qs_status qs_draft_write_angles(qs_draft *draft, qs_error *err) {
    QS_TRY(write_angle_program(draft, false, err));
    return write_angle_program(draft, true, err);
}
