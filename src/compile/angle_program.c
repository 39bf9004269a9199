/* Writes the two angle programs, the shared one and the per-row one (angle_records.h).
 *
 * Each fused op gets a quaternion or, if it is dense and not constant, a matrix in one of them. The
 * nodes of the circuit's angle expressions that the op needs are copied there too, so a node that
 * both programs need is computed twice. The amplitudes of the embeddings always go into the per-row
 * program. */
#include "base/operators.h"
#include "compile/draft.h"
#include "compile/edges.h"

#include <math.h>
#include <stdlib.h>

typedef struct angle_writer {
    qs_draft *draft;
    qs_angle_program *angles;
    bool per_row;
    uint32_t *sources; /* for each node of the circuit: its source here, or QS_NONE */
    bool *trained;     /* for each node: whether a wanted gradient flows through it */
    qs_error *err;
} angle_writer;

enum { NEEDED = 0 }; /* in `sources`: the node is needed, but has no number yet */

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

static void mark(angle_writer *self, uint32_t node, bool trained) {
    self->sources[node] = NEEDED;
    self->trained[node] |= trained;
}

static void mark_complex(angle_writer *self, const qs_complex_nodes *numbers, size_t count) {
    for (size_t i = 0; i < count; i++) {
        mark(self, numbers[i].re, true);
        if (numbers[i].im != QS_NO_NODE)
            mark(self, numbers[i].im, true);
    }
}

static void mark_op(angle_writer *self, const qs_fused_op *fused) {
    const qs_draft *draft = self->draft;
    for (uint32_t f = fused->first; f != QS_NONE; f = draft->factors.items[f].next)
        if (draft->factors.items[f].node != QS_NONE)
            mark(self, draft->factors.items[f].node, is_trained(self, fused));
    if (fused->op.n_targets)
        mark_complex(self,
                     draft->circuit->entry_nodes.items +
                         draft->circuit->calls.items[fused->call].matrix,
                     (size_t)1 << 2 * fused->op.n_targets);
}

/* Marks the nodes that this angle program's ops and amplitudes use. A node's arguments are
 * earlier nodes, so one loop from the last node to the first reaches them all. */
static void mark_needed_nodes(angle_writer *self) {
    const qs_draft *draft = self->draft;
    const qs_node *nodes = draft->circuit->nodes.items;
    for (size_t i = 0; i < draft->circuit->nodes.count; i++) {
        self->sources[i] = QS_NONE;
        self->trained[i] = false;
    }
    for (size_t i = 0; i < draft->fused_ops.count; i++)
        if (belongs_here(self, &draft->fused_ops.items[i]))
            mark_op(self, &draft->fused_ops.items[i]);
    if (self->per_row)
        mark_complex(self, draft->circuit->amplitudes.items, draft->circuit->amplitudes.count);
    for (size_t i = draft->circuit->nodes.count; i--;) {
        if (self->sources[i] == NEEDED && nodes[i].kind == QS_NODE_OPERATOR) {
            self->trained[i] &= nodes[i].op != QS_BIT;
            mark(self, nodes[i].a, self->trained[i]);
            mark(self, nodes[i].b, self->trained[i]);
        }
    }
}

/* Makes the operand `first * node + second`; `node` may be QS_NONE. The operand gets an edge if
 * what uses it is `trained`, and the node depends on parameters whose gradient is wanted. */
static qs_status add_operand(angle_writer *self, uint32_t node, bool trained, double first,
                             double second, qs_operand *out) {
    *out = (qs_operand){QS_NONE, (unsigned)self->angles->numbers.count, QS_NONE};
    if (node != QS_NONE) {
        out->source = self->sources[node];
        self->angles->reads_weights |=
            self->draft->circuit->nodes.items[node].kind == QS_NODE_WEIGHT;
        if (trained &&
            qs_draft_trained(self->draft, self->draft->circuit->nodes.items[node].depends))
            out->edge = QS_UNNUMBERED_EDGE;
    }
    const double numbers[] = {first, second};
    return qs_array_append(&self->angles->numbers, numbers, 2, self->err);
}

static qs_status add_argument(angle_writer *self, uint32_t index, bool trained, qs_operand *out) {
    const qs_node *node = &self->draft->circuit->nodes.items[index];
    return node->depends ? add_operand(self, index, trained, 1, 0, out)
                         : add_operand(self, QS_NONE, false, 0, node->value, out);
}

/* Numbers the sources, and copies the operator nodes that are needed. */
static qs_status add_nodes(angle_writer *self) {
    const qs_circuit *circuit = self->draft->circuit;
    const size_t n_parameters = circuit->n_inputs + circuit->n_weights;
    for (size_t i = 0; i < circuit->nodes.count; i++) {
        const qs_node *node = &circuit->nodes.items[i];
        if (node->kind == QS_NODE_INPUT) {
            self->sources[i] = node->column;
        } else if (node->kind == QS_NODE_WEIGHT) {
            self->sources[i] = (uint32_t)circuit->n_inputs + node->column;
        } else if (node->kind == QS_NODE_OPERATOR && self->sources[i] == NEEDED) {
            qs_angle_node entry = {.op = node->op};
            QS_TRY(add_argument(self, node->a, self->trained[i], &entry.a));
            QS_TRY(node->op <= QS_POWER ? add_argument(self, node->b, self->trained[i], &entry.b)
                                        : add_operand(self, QS_NONE, false, 0, 0, &entry.b));
            self->sources[i] = (uint32_t)(n_parameters + self->angles->nodes.count);
            QS_TRY(qs_array_push(&self->angles->nodes, self->err, entry));
        }
    }
    return QS_OK;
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
                   ? add_operand(self, QS_NONE, false, cos(offset), sin(offset), &entry.half_angle)
                   : add_operand(self, factor->node, fused->op.trained, half * factor->scale,
                                 offset, &entry.half_angle));
        QS_TRY(qs_array_push(&angles->factors, self->err, entry));
    }
    fused->op.quaternion = angles->n_quaternions++;
    return qs_array_push(&angles->first_factor, self->err, (uint32_t)angles->factors.count);
}

/* Makes the operand for the real or the imaginary part of a complex number. */
static qs_status add_part(angle_writer *self, uint32_t node, qs_operand *out) {
    return node == QS_NO_NODE ? add_operand(self, QS_NONE, false, 0, 0, out)
                              : add_argument(self, node, true, out);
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

static qs_status write_angle_program(angle_writer *self, bool per_row) {
    qs_program *program = self->draft->program;
    qs_angle_program *angles = per_row ? &program->row_angles : &program->shared_angles;
    self->angles = angles;
    self->per_row = per_row;
    mark_needed_nodes(self);
    QS_TRY(add_nodes(self));
    QS_TRY(qs_array_push(&angles->first_factor, self->err, 0));
    QS_TRY(add_ops(self, true));
    angles->n_trained = angles->n_quaternions;
    angles->n_trained_entries = (uint32_t)(angles->entries.count / 2);
    QS_TRY(add_ops(self, false));
    if (per_row)
        QS_TRY(add_amplitudes(self));
    return qs_number_edges(angles, program->n_inputs + program->n_weights + angles->nodes.count,
                           self->err);
}

qs_status qs_draft_write_angles(qs_draft *draft, qs_error *err) {
    angle_writer self = {.draft = draft, .err = err};
    const size_t n_nodes = draft->circuit->nodes.count;
    self.sources = calloc(n_nodes + 1, sizeof *self.sources + sizeof *self.trained);
    if (!self.sources)
        return qs_fail_memory(err, "a program's angles");
    self.trained = (bool *)(self.sources + n_nodes);
    qs_status status = write_angle_program(&self, false);
    if (status == QS_OK)
        status = write_angle_program(&self, true);
    free(self.sources);
    return status;
}
