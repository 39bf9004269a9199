/* The twins of gates. A gate gets one if a chosen column reaches it and it is in the outputs' light
 * cone. All other gates are copied, and fuse as they did before. */
#include "base/integers.h"
#include "circuit/channels.h"
#include "tangent/builder.h"

#include <stdlib.h>

static const qs_complex_nodes *entries_of(const qs_builder *self, const qs_gate_call *call) {
    return self->from->entry_nodes.items + call->matrix;
}

/* A channel is linear, so it acts rightly on the part of a density matrix that holds the tangent.
 * But no gate can add the tangent of a channel itself to that part. */
static void check_channel(qs_builder *self, const qs_gate_call *call) {
    bool moves = false;
    for (size_t i = 0; i < qs_channel_n_strengths(call); i++)
        moves |= qs_builder_moves(self, qs_channel_strength(self->from, call, i));
    for (size_t e = 0; call->matrix_depends && e >> 2 * call->gate->n_targets < call->count; e++)
        moves |= qs_builder_moves(self, entries_of(self, call)[e].re) ||
                 qs_builder_moves(self, entries_of(self, call)[e].im);
    if (moves)
        QS_BUILD(self,
                 qs_fail(self->err, QS_ERR_LIMIT,
                         "it reaches the parameters of %s, which have only first derivatives, "
                         "in reverse mode",
                         call->gate->name));
}

static bool use_nodes(qs_builder *self, const qs_gate_call *call) {
    bool moves = false;
    for (unsigned i = 0; i < call->gate->n_angles; i++)
        moves |= qs_builder_use(self, call->angles[i]);
    for (size_t e = 0; call->matrix_depends && !(e >> 2 * call->gate->n_targets); e++) {
        moves |= qs_builder_use(self, entries_of(self, call)[e].re);
        moves |= qs_builder_use(self, entries_of(self, call)[e].im);
    }
    return moves;
}

/* A twin joins its wires to the tangent wire, which every output reads. So the compiler could not
 * leave out a needless twin. A matrix of parameters is never needless, as its tangent may change
 * the state's norm. */
void qs_builder_read_gates(qs_builder *self) {
    const qs_circuit *from = self->from;
    self->has_twin = calloc(from->calls.count + 1, sizeof *self->has_twin);
    if (!self->has_twin) {
        QS_BUILD(self, qs_fail_memory(self->err, "a tangent circuit"));
        return;
    }
    uint32_t cone = qs_output_wires(from);
    for (size_t i = from->calls.count; i--;) {
        const qs_gate_call *call = &from->calls.items[i];
        if (from->outputs_state || call->matrix_depends || qs_call_wires(call) & cone) {
            cone |= qs_call_wires(call);
            if (qs_gate_is_channel(call->gate))
                check_channel(self, call);
            else
                self->has_twin[i] = use_nodes(self, call);
        }
    }
}

static void append(qs_builder *self, qs_gate_call call) {
    const uint32_t wires = qs_call_wires(&call);
    self->coupled_last =
        qs_bit_count(wires) > 1 ? self->coupled_last | wires : self->coupled_last & ~wires;
    QS_BUILD(self, qs_circuit_append(self->to, &call, wires, 1, NULL, self->err));
}

static qs_controls with_control(qs_controls controls, unsigned wire, unsigned value) {
    return (qs_controls){controls.wires | 1U << wire, controls.values | value << wire};
}

/* A rotation by `multiple` times an angle. */
typedef struct rotation {
    qs_pauli pauli;
    qs_controls controls;
    double multiple;
} rotation;

static void rotate(qs_builder *self, rotation r, uint32_t angle) {
    if (fabs(r.multiple) != 1)
        angle = qs_builder_binary(self, QS_MULTIPLY, angle,
                                  qs_builder_constant(self, fabs(r.multiple)));
    if (angle != QS_NO_NODE)
        append(self, (qs_gate_call){.gate = &qs_pauli_rotation,
                                    .angles = {angle},
                                    .pauli = r.pauli,
                                    .controls = r.controls,
                                    .inverse = r.multiple < 0});
}

/* A step of a gate that has angles, as a rotation. A phase is one about the identity. An excitation
 * is one only between the CNOTs of `gather`. */
static rotation rotation_of(const qs_gate_call *call, const qs_step *step) {
    rotation r = {.controls = call->controls,
                  .multiple = call->inverse ? -step->scale : step->scale};
    const uint32_t first = 1U << call->targets[0];
    uint32_t targets = 0;
    for (unsigned i = 0; i < call->gate->n_targets; i++)
        targets |= 1U << call->targets[i];
    if (step->kind == QS_STEP_PHASE || step->kind == QS_STEP_PHASE_ONE) {
        r.multiple *= -2;
        if (step->kind == QS_STEP_PHASE_ONE)
            r.controls = with_control(r.controls, call->targets[0], 1);
    } else if (qs_gate_is_excitation(call->gate)) {
        r.pauli = (qs_pauli){first, first | call->pauli.z};
        r.controls = qs_excitation_controls(call);
    } else if (step->kind == QS_STEP_PAULI) {
        r.pauli = call->pauli;
    } else {
        r.pauli.x = step->kind == QS_STEP_RZ ? 0 : targets;
        r.pauli.z = step->kind == QS_STEP_RX ? 0 : targets;
    }
    return r;
}

static void gather(qs_builder *self, const qs_gate_call *call) {
    for (unsigned i = 1; qs_gate_is_excitation(call->gate) && i < call->gate->n_targets; i++)
        append(self,
               (qs_gate_call){.gate = qs_gate_find("cx"),
                              .targets = {call->targets[i]},
                              .controls = with_control((qs_controls){0}, call->targets[0], 1)});
}

/* A twin commutes with its rotation, but keeps that from fusing with the gates on the twin's far
 * side. So it comes first if nothing before the rotation could fuse with it anyway. A global phase
 * needs a twin only if the state is the output. */
static void write_step(qs_builder *self, const qs_gate_call *call, const qs_step *step) {
    const rotation r = rotation_of(call, step);
    const uint32_t angle =
        step->angle == QS_FIXED_ANGLE ? qs_builder_constant(self, 1) : call->angles[step->angle];
    const uint32_t wires = r.pauli.x | r.pauli.z | r.controls.wires;
    const uint32_t tangent =
        wires || self->from->outputs_state ? qs_builder_tangent(self, angle) : QS_NO_NODE;
    rotation twin = r;
    twin.pauli.x |= 1U << self->wire;
    const bool twin_first = wires & self->coupled_last;
    rotate(self, twin, twin_first ? tangent : QS_NO_NODE);
    rotate(self, r, angle);
    rotate(self, twin, twin_first ? QS_NO_NODE : tangent);
}

static void write_rotations(qs_builder *self, const qs_gate_call *call) {
    gather(self, call);
    for (unsigned s = 0; s < QS_MAX_STEPS; s++) {
        const qs_step *step = &call->gate->steps[call->inverse ? QS_MAX_STEPS - 1 - s : s];
        if (step->kind != QS_STEP_END)
            write_step(self, call, step);
    }
    gather(self, call);
}

/* A step size may have become an input since the matrix was made, so its entries are read again. A
 * matrix of constants can only be a twin that does nothing. */
static void append_matrix(qs_builder *self, qs_gate_call call) {
    const qs_node *nodes = self->to->nodes.items;
    const qs_complex_nodes *entries = self->to->entry_nodes.items + call.matrix;
    call.matrix_depends = 0;
    for (size_t e = 0; self->status == QS_OK && !(e >> 2 * call.gate->n_targets); e++)
        call.matrix_depends |= nodes[entries[e].re].depends |
                               (entries[e].im == QS_NO_NODE ? 0 : nodes[entries[e].im].depends);
    if (call.matrix_depends)
        append(self, call);
}

/* Writes the entries of the twin of a matrix M, in which the tangent wire is the highest bit:
 *
 *      1    -h adjoint(dM)
 *     h dM        1
 *
 * That is unitary up to h^2 for any dM. */
static void write_twin_entries(qs_builder *self, const qs_gate_call *call, qs_complex_nodes *twin) {
    const size_t size = (size_t)1 << call->gate->n_targets;
    const uint32_t zero = qs_builder_constant(self, 0), one = qs_builder_constant(self, 1);
    for (size_t e = 0; e < 4 * size * size; e++)
        twin[e] = (qs_complex_nodes){e % (2 * size + 1) ? zero : one, QS_NO_NODE};
    for (size_t e = 0; e < size * size; e++) {
        const size_t row = size + (call->inverse ? e % size : e / size);
        const size_t column = call->inverse ? e / size : e % size;
        const uint32_t re = qs_builder_tangent(self, entries_of(self, call)[e].re);
        uint32_t im = qs_builder_tangent(self, entries_of(self, call)[e].im);
        im = call->inverse ? qs_builder_unary(self, QS_NEGATE, im) : im;
        const uint32_t minus_re = qs_builder_unary(self, QS_NEGATE, re);
        twin[row * 2 * size + column] = (qs_complex_nodes){re == QS_NO_NODE ? zero : re, im};
        twin[column * 2 * size + row] =
            (qs_complex_nodes){minus_re == QS_NO_NODE ? zero : minus_re, im};
    }
}

/* The halves (psi, h dpsi) must become (M psi, M h dpsi + h dM psi). So M acts on the second half
 * before the twin, and on the first half after it. */
static void write_matrix(qs_builder *self, const qs_gate_call *call) {
    const unsigned n_targets = call->gate->n_targets;
    const size_t count = (size_t)4 << 2 * n_targets;
    if (n_targets == QS_MAX_UNITARY_WIRES)
        QS_BUILD(self, qs_fail(self->err, QS_ERR_LIMIT,
                               "a matrix of parameters takes one more wire for each order, and "
                               "would then act on %u wires; the most is %d",
                               n_targets + 1, QS_MAX_UNITARY_WIRES));
    qs_circuit *to = self->to;
    QS_BUILD(self, qs_circuit_check_room(to->entry_nodes.count, count, "entries", self->err));
    if (QS_BUILD(self, qs_array_reserve(&to->entry_nodes, count, self->err)) != QS_OK)
        return;
    qs_gate_call twin = {.gate = &qs_unitaries[n_targets],
                         .targets = {(uint8_t)self->wire},
                         .matrix = to->entry_nodes.count,
                         .controls = call->controls};
    for (unsigned i = 0; i < n_targets; i++)
        twin.targets[i + 1] = call->targets[i];
    write_twin_entries(self, call, to->entry_nodes.items + twin.matrix);
    to->entry_nodes.count += count;

    qs_gate_call half = *call;
    half.controls = with_control(call->controls, self->wire, 1);
    append_matrix(self, half);
    append_matrix(self, twin);
    half.controls = with_control(call->controls, self->wire, 0);
    append_matrix(self, half);
}

void qs_builder_write_gates(qs_builder *self) {
    self->to->calls.count = self->to->n_gates = 0;
    for (size_t i = 0; self->status == QS_OK && i < self->from->calls.count; i++) {
        const qs_gate_call *call = &self->from->calls.items[i];
        if (self->has_twin[i])
            (call->matrix_depends ? write_matrix : write_rotations)(self, call);
        else if (call->matrix_depends && !qs_gate_is_channel(call->gate))
            append_matrix(self, *call);
        else
            append(self, *call);
    }
}
