/* Lowers the steps of each gate (circuit/gates.h) to factors, which act on indices of the state and
 * not on wires. X, CNOT and SWAP give no factor: they only change the wire map. */
#include "compile/draft.h"

#include <math.h>

typedef struct lowering {
    qs_draft *draft;
    qs_wire_map *wires;
    qs_error *err;
} lowering;

/* Appends the conditions of an op, and gives the op their range. Each control becomes a condition
 * through the wire map, and `extra` is one more condition unless its mask is zero. */
static qs_status add_conditions(lowering *self, qs_controls controls, qs_condition extra,
                                qs_op *op) {
    qs_program *program = self->draft->program;
    op->first_condition = (uint32_t)program->conditions.count;
    const uint32_t values = controls.values ^ self->wires->flips;
    for (uint32_t rest = controls.wires; rest; rest &= rest - 1) {
        const unsigned wire = qs_lowest_bit(rest);
        const qs_condition condition = {self->wires->z_mask[wire], values >> wire & 1};
        QS_TRY(qs_array_push(&program->conditions, self->err, condition));
    }
    if (extra.mask)
        QS_TRY(qs_array_push(&program->conditions, self->err, extra));
    op->n_conditions = (uint32_t)program->conditions.count - op->first_condition;
    return QS_OK;
}

/* Passes on a factor with these masks and conditions. */
static qs_status emit(lowering *self, uint32_t x_mask, uint32_t z_mask, qs_controls controls,
                      qs_condition extra, qs_factor factor) {
    qs_op place = {.kind = QS_OP_ROTATION, .x_mask = x_mask, .z_mask = z_mask};
    QS_TRY(add_conditions(self, controls, extra, &place));
    if (self->draft->program->real)
        return qs_draft_fuse_real(self->draft, place, factor, self->err);
    return qs_draft_fuse(self->draft, place, factor, self->err);
}

static const qs_condition always = {0};
static const qs_controls no_controls = {0};

/* Multiplies by exp(i angle) where the controls hold. A global phase is dropped unless the state is
 * the output, or its angle may be undefined and must therefore be computed. */
static qs_status lower_phase(lowering *self, qs_controls controls, qs_factor angle) {
    const qs_program *program = self->draft->program;
    if (!controls.wires &&
        (program->outputs_state ? !program->real : !qs_factor_may_fail(self->draft, angle)))
        return qs_draft_shift_global(self->draft, qs_factor_about(QS_AXIS_Z, -2, angle), self->err);
    if (qs_bit_count(controls.wires) != 1 || program->real)
        return emit(self, 0, 0, controls, always, qs_factor_about(QS_AXIS_Z, -2, angle));
    /* A phase under one control is RZ on that control times a global phase. In that form it can
     * fuse with the control's other rotations. */
    QS_TRY(qs_draft_shift_global(self->draft, qs_factor_about(QS_AXIS_Z, -1, angle), self->err));
    const qs_placed_pauli z = qs_wire_map_place(self->wires, (qs_pauli){.z = controls.wires});
    return emit(self, 0, z.z, no_controls, always,
                qs_factor_about(QS_AXIS_Z, controls.values ? z.sign : -z.sign, angle));
}

/* Applies exp(-i angle P / 2) where the controls hold. On indices, a Pauli string is sign * X^x
 * Z^z, so it mixes the indices i and i ^ x as a one-wire rotation would. It is about Z if x is 0,
 * and about Y if dot(x, z) is 1. */
static qs_status lower_rotation(lowering *self, qs_pauli pauli, qs_controls controls,
                                qs_factor angle) {
    const qs_placed_pauli p = qs_wire_map_place(self->wires, pauli);
    if (!p.x && !p.z)
        return lower_phase(self, controls, qs_factor_about(QS_AXIS_Z, -0.5, angle));
    if (!p.x || p.imaginary)
        return emit(self, p.x, p.z, controls, always,
                    qs_factor_about(p.x ? QS_AXIS_Y : QS_AXIS_Z, p.sign, angle));

    /* Here dot(x, z) is 0, so Z^z gives both amplitudes of a pair the same sign. The rotation is RX
     * on the pairs where that sign is +, and the inverse of RX on the others. */
    const uint32_t z_mask = self->wires->z_mask[qs_lowest_bit(pauli.x)];
    QS_TRY(emit(self, p.x, z_mask, controls, (qs_condition){p.z, 0},
                qs_factor_about(QS_AXIS_X, p.sign, angle)));
    if (!p.z)
        return QS_OK;
    return emit(self, p.x, z_mask, controls, (qs_condition){p.z, 1},
                qs_factor_about(QS_AXIS_X, -p.sign, angle));
}

/* X and CNOT change the wire map. With more controls, X is i * RX(pi) where the controls hold. */
static qs_status lower_flip(lowering *self, unsigned target, qs_controls controls) {
    if (qs_bit_count(controls.wires) > 1) {
        QS_TRY(lower_rotation(self, (qs_pauli){.x = 1U << target}, controls, qs_fixed_angle(M_PI)));
        return lower_phase(self, controls, qs_fixed_angle(M_PI_2));
    }
    if (controls.wires)
        qs_wire_map_cnot(self->wires, qs_lowest_bit(controls.wires), target);
    if (!controls.values)
        qs_wire_map_flip(self->wires, target);
    return QS_OK;
}

/* SWAP is three CNOTs, of which only the middle one needs the gate's controls. */
static qs_status lower_swap(lowering *self, unsigned a, unsigned b, qs_controls controls) {
    qs_wire_map_cnot(self->wires, b, a);
    QS_TRY(lower_flip(self, b, qs_with_control(controls, a)));
    qs_wire_map_cnot(self->wires, b, a);
    return QS_OK;
}

/* An excitation is a controlled RY between two sets of CNOTs, which only change the wire map. So it
 * is one factor, whose X mask flips all the targets, and whose Z mask includes any Z string. */
static qs_status lower_excitation(lowering *self, const qs_gate_call *call, qs_factor angle) {
    const unsigned first = call->targets[0];
    const qs_pauli generator = {.x = 1U << first, .z = 1U << first | call->pauli.z};
    qs_wire_map gathered = *self->wires;
    for (unsigned i = 1; i < call->gate->n_targets; i++)
        qs_wire_map_cnot(&gathered, first, call->targets[i]);
    lowering between = {.draft = self->draft, .wires = &gathered, .err = self->err};
    return lower_rotation(&between, generator, qs_excitation_controls(call), angle);
}

/* Each Givens rotation is RZ, RY and RZ on one target, controlled by the other targets. */
static qs_status lower_givens(lowering *self, const qs_gate_call *call,
                              const qs_givens_product *product) {
    const unsigned n_bits = call->gate->n_targets;
    for (const qs_givens *g = product->rotations; g < product->rotations + product->count; g++) {
        const uint32_t target = 1U << call->targets[n_bits - 1 - g->bit];
        for (unsigned i = 0; i < QS_COUNT(g->angles); i++)
            if (g->angles[i] != 0)
                QS_TRY(lower_rotation(self, (qs_pauli){i == 1 ? target : 0, target},
                                      qs_call_in_state(call, g->state, g->bit),
                                      qs_fixed_angle(g->angles[i])));
    }
    if (product->phase == 0)
        return QS_OK;
    return lower_phase(self, qs_call_in_state(call, product->last_state, n_bits),
                       qs_fixed_angle(product->phase));
}

static qs_status lower_matrix(lowering *self, const qs_gate_call *call) {
    const unsigned n_bits = call->gate->n_targets;
    if (!call->matrix_depends && n_bits <= QS_MAX_GIVENS_WIRES) {
        qs_givens_product product;
        qs_givens_factor(self->draft->circuit->entries.items + call->matrix, n_bits, call->inverse,
                         &product);
        if (qs_givens_is_cheaper(&product, n_bits))
            return lower_givens(self, call, &product);
    }
    self->draft->program->real = false;
    qs_op place = {0};
    QS_TRY(add_conditions(self, call->controls, always, &place));
    return qs_draft_add_dense(self->draft, place, call, self->err);
}

static qs_status lower_step(lowering *self, const qs_gate_call *call, const qs_step *step) {
    if (step->kind == QS_STEP_END)
        return QS_OK;
    const qs_factor angle = qs_step_angle(self->draft->circuit, call, step);
    const uint32_t targets = qs_call_targets(call);
    switch (step->kind) {
    case QS_STEP_RX:
        return lower_rotation(self, (qs_pauli){targets, 0}, call->controls, angle);
    case QS_STEP_RY:
        return lower_rotation(self, (qs_pauli){targets, targets}, call->controls, angle);
    case QS_STEP_RZ:
        return lower_rotation(self, (qs_pauli){0, targets}, call->controls, angle);
    case QS_STEP_PAULI:
        return lower_rotation(self, call->pauli, call->controls, angle);
    case QS_STEP_PHASE:
        return lower_phase(self, call->controls, angle);
    case QS_STEP_PHASE_ONE:
        return lower_phase(self, qs_with_control(call->controls, call->targets[0]), angle);
    case QS_STEP_FLIP:
        return lower_flip(self, call->targets[0], call->controls);
    case QS_STEP_EXCITATION:
    case QS_STEP_FERMIONIC:
        return lower_excitation(self, call, angle);
    case QS_STEP_MATRIX:
        return lower_matrix(self, call);
    case QS_STEP_SWAP:
        return lower_swap(self, call->targets[0], call->targets[1], call->controls);
    case QS_STEP_END:
    case QS_STEP_CHANNEL: /* a circuit that has one becomes a mixed program */
        break;
    }
    return QS_OK;
}

/* Lowers the gates in the light cone. It stops early if a real program turns out not to be one. */
static qs_status lower_calls(qs_draft *draft, qs_error *err) {
    lowering self = {.draft = draft, .wires = &draft->wires, .err = err};
    const bool real = draft->program->real;
    for (size_t i = 0; i < draft->circuit->calls.count && draft->program->real == real; i++) {
        const qs_gate_call *call = &draft->circuit->calls.items[i];
        if (qs_call_wires(call) & ~draft->placed) /* the gate is outside the light cone */
            continue;
        for (unsigned s = 0; s < QS_MAX_STEPS; s++)
            QS_TRY(lower_step(&self, call,
                              &call->gate->steps[call->inverse ? QS_MAX_STEPS - 1 - s : s]));
    }
    return draft->program->real ? qs_draft_finish_real(draft, err) : QS_OK;
}

qs_status qs_draft_lower(qs_draft *draft, qs_error *err) {
    qs_program *program = draft->program;
    const qs_wire_map initial = draft->wires;
    program->real = qs_draft_starts_real(draft);
    if (program->real)
        QS_TRY(lower_calls(draft, err));
    if (program->real)
        return QS_OK;
    draft->wires = initial;
    draft->global = (qs_fused_op){0};
    draft->real = (qs_real_lowering){0};
    draft->factors.count = draft->fused_ops.count = 0;
    program->conditions.count = program->targets.count = 0;
    return lower_calls(draft, err);
}
