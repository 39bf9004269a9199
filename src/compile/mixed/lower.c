/* Lowers the steps of each gate (circuit/gates.h) to rotations of one wire, CNOTs and CZs. A global
 * phase has no effect on a density matrix. */
#include "compile/draft.h"
#include "compile/mixed/draft.h"

#include <math.h>

/* A rotation under k controls takes 2^k rotations. From this many on, contractions are cheaper. */
enum { DENSE_CONTROLS = 8 };

/* The rotation by a constant angle. At a multiple of a quarter turn, its entries are exact. */
static qs_draft_factor fixed_rotation(unsigned axis, double angle) {
    double c = cos(angle), s = sin(angle);
    if (fabs(angle) > 1 && fmin(fabs(c), fabs(s)) < 1e-15) {
        c = round(c);
        s = round(s);
    }
    const unsigned from = 1 + (axis + 1) % QS_AXES, to = 1 + (axis + 2) % QS_AXES;
    qs_square m = {.size = QS_DIGITS, .at = {1}};
    m.at[(size_t)5 * (axis + 1)] = 1;
    m.at[(size_t)5 * from] = m.at[(size_t)5 * to] = c;
    m.at[QS_DIGITS * to + from] = s;
    m.at[QS_DIGITS * from + to] = -s;
    return qs_constant_factor(&m);
}

static qs_status rotate(qs_mixed_draft *draft, unsigned wire, unsigned axis, qs_formula angle) {
    if (angle.node == QS_NONE)
        return qs_mixed_add_factor(draft, wire, fixed_rotation(axis, angle.offset));
    return qs_mixed_add_factor(
        draft, wire, (qs_draft_factor){.kind = axis, .amplification = 1, .operands = {angle}});
}

static qs_status turn(qs_mixed_draft *draft, unsigned wire, unsigned axis, double radians) {
    return rotate(draft, wire, axis, qs_number_formula(radians));
}

/* Appends a CNOT or a CZ. Each changes the sign of two Pauli strings: CNOT exchanges X Z and -Y Y,
 * and CZ exchanges X Y and -Y X. */
static qs_status couple(qs_mixed_draft *draft, unsigned permutation, unsigned control,
                        unsigned target) {
    const unsigned negated =
        QS_DIGIT_X + 4 * (permutation == QS_PERMUTE_CZ ? QS_DIGIT_Y : QS_DIGIT_Z);
    qs_formula signs[QS_PERMUTATION_ENTRIES];
    for (unsigned k = 0; k < QS_PERMUTATION_ENTRIES; k++)
        signs[k] =
            qs_number_formula(k == negated || QS_PERMUTED(permutation, k) == negated ? -1 : 1);
    return qs_mixed_add_permutation(draft, control, target, permutation, signs, 1);
}

/* The gate that reverses a rotation of `target` about an axis where `control` is 1. */
static qs_status reverse_where(qs_mixed_draft *draft, unsigned control, unsigned target,
                               unsigned axis) {
    return couple(draft, axis == QS_AXIS_X ? QS_PERMUTE_CZ : QS_PERMUTE_CNOT, control, target);
}

static qs_status rotate_densely(qs_mixed_draft *draft, unsigned wire, unsigned axis,
                                qs_controls controls, qs_formula angle) {
    const qs_formula half = qs_formula_scaled(angle, 0.5, 0);
    const qs_formula c = qs_formula_unary(&draft->formulas, QS_COS, half);
    const qs_formula s = qs_formula_unary(&draft->formulas, QS_SIN, half);
    qs_formula parts[8];
    for (size_t e = 0; e < 4; e++) {
        const double complex times_sine = -I * qs_pauli_entry(axis + 1, e >> 1 & 1, e & 1);
        parts[2 * e] = e % 3 ? qs_formula_scaled(s, creal(times_sine), 0) : c;
        parts[2 * e + 1] = qs_formula_scaled(s, cimag(times_sine), 0);
    }
    return qs_mixed_add_kraus(
        draft, (qs_formula_matrices){parts, 1, &(uint8_t){(uint8_t)wire}, 1, false}, controls);
}

/* The projector of k controls is the mean of 2^k signed strings of Z, so the rotation is a product
 * of as many, about the axis times each string. In the order of the Gray code, one gate leads from
 * each string to the next (Möttönen and others, "Quantum circuits for general multiqubit gates",
 * 2004). */
static qs_status rotate_under(qs_mixed_draft *draft, unsigned wire, unsigned axis,
                              qs_controls controls, qs_formula angle) {
    const unsigned k = qs_bit_count(controls.wires);
    if (k >= DENSE_CONTROLS)
        return rotate_densely(draft, wire, axis, controls, angle);
    uint32_t string = 0;
    for (uint32_t i = 1; i <= 1U << k; i++) {
        const double share = ldexp(qs_dot(string, controls.values) ? -1 : 1, -(int)k);
        QS_TRY(rotate(draft, wire, axis, qs_formula_scaled(angle, share, 0)));
        const uint32_t next = i >> k ? string : qs_deposit(i & -i, controls.wires);
        if (next)
            QS_TRY(reverse_where(draft, qs_lowest_bit(next), wire, axis));
        string ^= next;
    }
    return QS_OK;
}

/* Applies X to the controls that must be 0. */
static qs_status flip_zeros(qs_mixed_draft *draft, qs_controls controls) {
    for (uint32_t rest = controls.wires & ~controls.values; rest; rest &= rest - 1)
        QS_TRY(turn(draft, qs_lowest_bit(rest), QS_AXIS_X, M_PI));
    return QS_OK;
}

/* Multiplies by exp(i angle) where the controls hold. That is RZ of one control under the others,
 * and half the phase where those hold. */
static qs_status lower_phase(qs_mixed_draft *draft, qs_controls controls, qs_formula angle) {
    if (qs_bit_count(controls.wires) == 2 && angle.node == QS_NONE && fabs(angle.offset) == M_PI) {
        QS_TRY(flip_zeros(draft, controls));
        QS_TRY(couple(draft, QS_PERMUTE_CZ, qs_lowest_bit(controls.wires),
                      qs_bit_width(controls.wires) - 1));
        return flip_zeros(draft, controls);
    }
    for (; controls.wires; angle = qs_formula_scaled(angle, 0.5, 0)) {
        const unsigned wire = qs_lowest_bit(controls.wires);
        const double sign = controls.values >> wire & 1 ? 1 : -1;
        controls = (qs_controls){controls.wires & ~(1U << wire), controls.values & ~(1U << wire)};
        QS_TRY(rotate_under(draft, wire, QS_AXIS_Z, controls, qs_formula_scaled(angle, sign, 0)));
    }
    return QS_OK;
}

static unsigned axis_of(qs_pauli pauli, unsigned wire) {
    return !(pauli.x >> wire & 1) ? QS_AXIS_Z : pauli.z >> wire & 1 ? QS_AXIS_Y : QS_AXIS_X;
}

/* Takes the letter of one wire out of a string, and leaves that of the pivot as it is. With `undo`,
 * puts it back. */
static qs_status gather_letter(qs_mixed_draft *draft, qs_pauli pauli, unsigned wire, unsigned pivot,
                               bool undo) {
    const unsigned axis = axis_of(pauli, wire), pivot_axis = axis_of(pauli, pivot);
    if (axis == QS_AXIS_X && pivot_axis != QS_AXIS_Z)
        return couple(draft, QS_PERMUTE_CNOT, pivot, wire);
    /* This quarter turn takes the letter to Z. */
    const unsigned about = axis == QS_AXIS_X ? QS_AXIS_Y : QS_AXIS_X;
    const double radians = axis == QS_AXIS_Z ? 0 : axis == QS_AXIS_X ? -M_PI_2 : M_PI_2;
    QS_TRY(turn(draft, wire, about, undo ? 0 : radians));
    QS_TRY(reverse_where(draft, wire, pivot, pivot_axis));
    return turn(draft, wire, about, undo ? -radians : 0);
}

/* Applies exp(-i angle P / 2) where the controls hold. */
static qs_status lower_rotation(qs_mixed_draft *draft, qs_pauli pauli, qs_controls controls,
                                qs_formula angle) {
    const uint32_t wires = pauli.x | pauli.z;
    if (!wires)
        return lower_phase(draft, controls, qs_formula_scaled(angle, -0.5, 0));
    const unsigned pivot = qs_lowest_bit(wires);
    const uint32_t others = wires & (wires - 1);
    for (uint32_t rest = others; rest; rest &= rest - 1)
        QS_TRY(gather_letter(draft, pauli, qs_lowest_bit(rest), pivot, false));
    QS_TRY(rotate_under(draft, pivot, axis_of(pauli, pivot), controls, angle));
    for (unsigned wire = qs_bit_width(others); wire--;)
        if (others >> wire & 1)
            QS_TRY(gather_letter(draft, pauli, wire, pivot, true));
    return QS_OK;
}

/* Under several controls, X is Z between two quarter turns. */
static qs_status lower_flip(qs_mixed_draft *draft, unsigned target, qs_controls controls) {
    if (qs_bit_count(controls.wires) > 1) {
        QS_TRY(turn(draft, target, QS_AXIS_Y, -M_PI_2));
        QS_TRY(lower_phase(draft, qs_with_control(controls, target), qs_number_formula(M_PI)));
        return turn(draft, target, QS_AXIS_Y, M_PI_2);
    }
    if (controls.wires)
        QS_TRY(couple(draft, QS_PERMUTE_CNOT, qs_lowest_bit(controls.wires), target));
    return turn(draft, target, QS_AXIS_X, controls.values ? 0 : M_PI);
}

static qs_status lower_swap(qs_mixed_draft *draft, unsigned a, unsigned b, qs_controls controls) {
    QS_TRY(couple(draft, QS_PERMUTE_CNOT, b, a));
    QS_TRY(lower_flip(draft, b, qs_with_control(controls, a)));
    return couple(draft, QS_PERMUTE_CNOT, b, a);
}

static qs_status fan_out(qs_mixed_draft *draft, const qs_gate_call *call) {
    for (unsigned i = 1; i < call->gate->n_targets; i++)
        QS_TRY(couple(draft, QS_PERMUTE_CNOT, call->targets[0], call->targets[i]));
    return QS_OK;
}

static qs_status lower_excitation(qs_mixed_draft *draft, const qs_gate_call *call,
                                  qs_formula angle) {
    const uint32_t first = 1U << call->targets[0];
    QS_TRY(fan_out(draft, call));
    QS_TRY(lower_rotation(draft, (qs_pauli){first, first | call->pauli.z},
                          qs_excitation_controls(call), angle));
    return fan_out(draft, call);
}

static qs_status lower_step(qs_mixed_draft *draft, const qs_gate_call *call, const qs_step *step) {
    const qs_factor factor = qs_step_angle(draft->circuit, call, step);
    const qs_formula angle = {factor.node, factor.scale, factor.offset};
    const uint32_t targets = qs_call_targets(call);
    switch (step->kind) {
    case QS_STEP_RX:
    case QS_STEP_RY:
    case QS_STEP_RZ: {
        const qs_pauli pauli = {step->kind == QS_STEP_RZ ? 0 : targets,
                                step->kind == QS_STEP_RX ? 0 : targets};
        return lower_rotation(draft, pauli, call->controls, angle);
    }
    case QS_STEP_PAULI:
        return lower_rotation(draft, call->pauli, call->controls, angle);
    case QS_STEP_PHASE:
        return lower_phase(draft, call->controls, angle);
    case QS_STEP_PHASE_ONE:
        return lower_phase(draft, qs_with_control(call->controls, call->targets[0]), angle);
    case QS_STEP_FLIP:
        return lower_flip(draft, call->targets[0], call->controls);
    case QS_STEP_SWAP:
        return lower_swap(draft, call->targets[0], call->targets[1], call->controls);
    case QS_STEP_EXCITATION:
    case QS_STEP_FERMIONIC:
        return lower_excitation(draft, call, angle);
    case QS_STEP_MATRIX:
        return qs_mixed_lower_matrices(draft, call);
    case QS_STEP_CHANNEL:
    case QS_STEP_END:
        break;
    }
    return QS_OK;
}

qs_status qs_mixed_lower_gate(qs_mixed_draft *draft, const qs_gate_call *call) {
    for (unsigned s = 0; s < QS_MAX_STEPS; s++) {
        const qs_step *step = &call->gate->steps[call->inverse ? QS_MAX_STEPS - 1 - s : s];
        if (step->kind != QS_STEP_END)
            QS_TRY(lower_step(draft, call, step));
    }
    return QS_OK;
}
