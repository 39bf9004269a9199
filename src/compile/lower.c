/* Turns the steps of each gate into factors on the state's indices. */
#include "circuit/givens.h"
#include "compile/draft.h"

#include <float.h>
#include <math.h>

typedef struct lowering {
    qs_draft *draft;
    qs_wires *wires;
    qs_error *err;
} lowering;

static qs_factor fixed(double radians) {
    return (qs_factor){.node = QS_NONE, .offset = radians};
}

static qs_controls with_control(qs_controls controls, unsigned wire) {
    return (qs_controls){controls.wires | 1U << wire, controls.values | 1U << wire};
}

/* `extra` is one more condition, unless its mask is zero. */
static qs_status emit(lowering *self, uint32_t x_mask, uint32_t z_mask, qs_controls controls,
                      qs_condition extra, qs_factor factor) {
    qs_program *program = self->draft->program;
    const size_t first = program->conditions.count;
    const uint32_t values = controls.values ^ self->wires->flips;
    for (uint32_t rest = controls.wires; rest; rest &= rest - 1) {
        const unsigned wire = qs_lowest_bit(rest);
        const qs_condition condition = {self->wires->z_mask[wire], values >> wire & 1};
        QS_TRY(qs_array_push(&program->conditions, self->err, condition));
    }
    if (extra.mask)
        QS_TRY(qs_array_push(&program->conditions, self->err, extra));
    const qs_op place = {.x_mask = x_mask,
                         .z_mask = z_mask,
                         .first_condition = (uint32_t)first,
                         .n_conditions = (uint32_t)(program->conditions.count - first)};
    return qs_draft_fuse(self->draft, place, factor, self->err);
}

static const qs_condition always = {0};
static const qs_controls no_controls = {0};

/* exp(i angle) under the controls. */
static qs_status lower_phase(lowering *self, qs_controls controls, qs_factor angle) {
    if (!controls.wires &&
        (self->draft->program->outputs_state || !qs_factor_may_fail(self->draft, angle)))
        return qs_draft_shift_global(self->draft, qs_factor_about(QS_AXIS_Z, -2, angle), self->err);
    if (qs_bit_count(controls.wires) != 1)
        return emit(self, 0, 0, controls, always, qs_factor_about(QS_AXIS_Z, -2, angle));
    /* Up to a global phase this is RZ on the control, which can fuse with its neighbours. */
    QS_TRY(qs_draft_shift_global(self->draft, qs_factor_about(QS_AXIS_Z, -1, angle), self->err));
    const qs_placed_pauli z = qs_wires_place(self->wires, (qs_pauli){.z = controls.wires});
    return emit(self, 0, z.z, no_controls, always,
                qs_factor_about(QS_AXIS_Z, controls.values ? z.sign : -z.sign, angle));
}

/* exp(-i angle P / 2) under the controls. On indices, any Pauli string is like one of one wire. */
static qs_status lower_rotation(lowering *self, qs_pauli pauli, qs_controls controls,
                                qs_factor angle) {
    const qs_placed_pauli p = qs_wires_place(self->wires, pauli);
    if (!p.x && !p.z)
        return lower_phase(self, controls, qs_factor_about(QS_AXIS_Z, -0.5, angle));
    if (!p.x || p.imaginary)
        return emit(self, p.x, p.z, controls, always,
                    qs_factor_about(p.x ? QS_AXIS_Y : QS_AXIS_Z, p.sign, angle));

    /* Both ends of a pair have the same sign under Z^z: RX where it is +, its inverse where -. */
    const uint32_t z_mask = self->wires->z_mask[qs_lowest_bit(pauli.x)];
    QS_TRY(emit(self, p.x, z_mask, controls, (qs_condition){p.z, 0},
                qs_factor_about(QS_AXIS_X, p.sign, angle)));
    if (!p.z)
        return QS_OK;
    return emit(self, p.x, z_mask, controls, (qs_condition){p.z, 1},
                qs_factor_about(QS_AXIS_X, -p.sign, angle));
}

static qs_status lower_flip(lowering *self, unsigned target, qs_controls controls) {
    if (qs_bit_count(controls.wires) > 1) {
        QS_TRY(lower_rotation(self, (qs_pauli){.x = 1U << target}, controls, fixed(M_PI)));
        return lower_phase(self, controls, fixed(M_PI_2));
    }
    if (controls.wires)
        qs_wires_cnot(self->wires, qs_lowest_bit(controls.wires), target);
    if (!controls.values)
        qs_wires_flip(self->wires, target);
    return QS_OK;
}

static qs_status lower_swap(lowering *self, unsigned a, unsigned b, qs_controls controls) {
    qs_wires_cnot(self->wires, b, a);
    QS_TRY(lower_flip(self, b, with_control(controls, a)));
    qs_wires_cnot(self->wires, b, a);
    return QS_OK;
}

static qs_status lower_matrix(lowering *self, const qs_gate_call *call) {
    const unsigned n_bits = call->gate->n_targets;
    qs_givens_product product;
    qs_givens_factor(self->draft->circuit->entries.items + call->matrix, n_bits, call->inverse,
                     &product);
    for (const qs_givens *g = product.rotations; g < product.rotations + product.count; g++) {
        const uint32_t target = 1U << call->targets[n_bits - 1 - g->bit];
        for (unsigned i = 0; i < QS_COUNT(g->angles); i++)
            if (g->angles[i] != 0)
                QS_TRY(lower_rotation(self, (qs_pauli){i == 1 ? target : 0, target},
                                      qs_call_in_state(call, g->state, g->bit),
                                      fixed(g->angles[i])));
    }
    if (product.phase == 0)
        return QS_OK;
    return lower_phase(self, qs_call_in_state(call, product.last_state, n_bits),
                       fixed(product.phase));
}

/* Takes one operation with a constant off the outside of an angle, if its operator is in the range
 * given. */
static bool peel(const qs_circuit *circuit, qs_factor *angle, qs_operator first, qs_operator last) {
    const qs_node *node = &circuit->nodes.items[angle->node];
    if (node->kind != QS_NODE_OPERATOR)
        return false;
    if (node->op == QS_NEGATE) {
        angle->scale = -angle->scale;
        angle->node = node->a;
        return true;
    }
    const qs_node *a = &circuit->nodes.items[node->a], *b = &circuit->nodes.items[node->b];
    if (node->op < first || node->op > last ||
        (b->depends && (a->depends || node->op == QS_DIVIDE)))
        return false;
    const double constant = b->depends ? a->value : b->value;
    if (node->op >= QS_MULTIPLY) {
        const double scale =
            node->op == QS_MULTIPLY ? angle->scale * constant : angle->scale / constant;
        if (fabs(scale) < 4 * FLT_MIN || fabs(scale) > FLT_MAX / 4)
            return false;
        angle->scale = scale;
    } else if (node->op == QS_SUBTRACT && !b->depends) {
        angle->offset -= angle->scale * constant;
    } else {
        angle->offset += angle->scale * constant;
        angle->scale = node->op == QS_SUBTRACT ? -angle->scale : angle->scale;
    }
    angle->node = b->depends ? node->b : node->a;
    return true;
}

/* Folds k * x + c into the factor. It stops short of k * (x + c), which multiplied out would lose
 * the digits that x + c cancels. */
static qs_factor step_angle(const qs_circuit *circuit, const qs_gate_call *call,
                            const qs_step *step) {
    const double scale = call->inverse ? -step->scale : step->scale;
    if (step->angle == QS_FIXED_ANGLE)
        return fixed(scale);
    qs_factor angle = {.node = call->angles[step->angle], .scale = scale};
    if (circuit->nodes.items[angle.node].kind == QS_NODE_CONSTANT)
        return fixed(scale * circuit->nodes.items[angle.node].value);
    enum { MOST = 8 }; /* or gates all along one long expression would cost its length squared */
    unsigned peeled = 0;
    while (peeled < MOST && peel(circuit, &angle, QS_ADD, QS_SUBTRACT))
        peeled++;
    while (peeled < MOST && peel(circuit, &angle, QS_MULTIPLY, QS_DIVIDE))
        peeled++;
    return angle;
}

static qs_status lower_step(lowering *self, const qs_gate_call *call, const qs_step *step) {
    if (step->kind == QS_STEP_END)
        return QS_OK;
    const qs_factor angle = step_angle(self->draft->circuit, call, step);
    uint32_t targets = 0;
    for (unsigned i = 0; i < call->gate->n_targets; i++)
        targets |= 1U << call->targets[i];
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
        return lower_phase(self, with_control(call->controls, call->targets[0]), angle);
    case QS_STEP_FLIP:
        return lower_flip(self, call->targets[0], call->controls);
    case QS_STEP_MATRIX:
        return lower_matrix(self, call);
    default:
        return lower_swap(self, call->targets[0], call->targets[1], call->controls);
    }
}

qs_status qs_draft_lower(qs_draft *draft, qs_error *err) {
    lowering self = {.draft = draft, .wires = &draft->wires, .err = err};
    for (size_t i = 0; i < draft->circuit->calls.count; i++) {
        const qs_gate_call *call = &draft->circuit->calls.items[i];
        if (qs_call_wires(call) & ~draft->placed) /* the gate is outside the light cone */
            continue;
        for (unsigned s = 0; s < QS_MAX_STEPS; s++)
            QS_TRY(lower_step(&self, call,
                              &call->gate->steps[call->inverse ? QS_MAX_STEPS - 1 - s : s]));
    }
    return QS_OK;
}
