/* Lowers the channels that have strengths. Their transfer matrices are written in the strengths
 * themselves, and not through Kraus matrices, whose square roots have no derivative at 0. */
#include "circuit/channels.h"

#include "compile/mixed/draft.h"

#include <math.h>
#include <stdlib.h>

/* The transfer matrix of a relaxation: X and Y are multiplied by `coherence`, and Z becomes z Z +
 * shift I. */
static qs_draft_factor relaxation(qs_formula coherence, qs_formula z, qs_formula shift) {
    qs_draft_factor factor = {.kind = QS_FACTOR_MATRIX, .amplification = 1};
    for (unsigned e = 0; e < QS_ONE_WIRE_ENTRIES; e++)
        factor.operands[e] = qs_number_formula(0);
    factor.operands[1] = factor.operands[6] = coherence;
    factor.operands[8] = shift;
    factor.operands[11] = z;
    return factor;
}

qs_status qs_mixed_relax(qs_mixed_draft *draft, unsigned wire, double coherence, double z,
                         double shift) {
    return qs_mixed_add_factor(
        draft, wire,
        relaxation(qs_number_formula(coherence), qs_number_formula(z), qs_number_formula(shift)));
}

/* Strengths that are parameters may leave a channel no inverse, unless the mode bounds them. */
static double amplification_of(const qs_mixed_draft *draft, const qs_gate_call *call) {
    const unsigned weak_noise = draft->program->mode.weak_noise;
    const qs_table table = qs_mixed_table_for(draft, qs_channel_depends(draft->circuit, call));
    return table == QS_SHARED_TABLE && weak_noise ? 1 / (1 - ldexp(1, -(int)weak_noise)) : INFINITY;
}

static qs_formula strength(const qs_mixed_draft *draft, const qs_gate_call *call, size_t i) {
    return qs_node_formula(&draft->formulas, qs_channel_strength(draft->circuit, call, i));
}

static qs_formula complement(qs_formula p) {
    return qs_formula_scaled(p, -1, 1);
}

/* Spells a Pauli string as an index on the set of `wires`, from the lowest, but with the digits of
 * X and Y exchanged. The string then anticommutes with that of an index i just if dot(i, result) is
 * 1. */
static uint32_t exchanged_digits(qs_pauli pauli, uint32_t wires) {
    uint32_t digits = 0;
    for (unsigned shift = 0; wires; wires &= wires - 1, shift += 2) {
        const unsigned x = pauli.x >> qs_lowest_bit(wires) & 1;
        const unsigned z = pauli.z >> qs_lowest_bit(wires) & 1;
        digits |= (z | (x ^ z) << 1) << shift;
    }
    return digits;
}

/* Each event changes the sign of the coefficients whose strings anticommute with its own. */
static void fill_pauli_factors(qs_mixed_draft *draft, const qs_gate_call *call,
                               const qs_digit_map *digits, qs_formula *factors, size_t count) {
    const bool depolarizes = qs_channel_kind_of(call) == QS_DEPOLARIZING;
    const qs_formula shrunk =
        depolarizes
            ? qs_formula_scaled(strength(draft, call, 0), -(double)count / (double)(count - 1), 1)
            : qs_number_formula(1);
    for (size_t k = 0; k < count; k++)
        factors[k] = k ? shrunk : qs_number_formula(1);
    for (size_t i = 0; !depolarizes && i < call->count; i++) {
        const qs_pauli pauli = draft->circuit->pauli_errors.items[call->matrix + i].pauli;
        const uint32_t exchanged = exchanged_digits(qs_digit_pauli(digits, pauli), call->pauli.z);
        const qs_formula change = qs_formula_scaled(strength(draft, call, i), -2, 0);
        for (size_t k = 0; k < count; k++)
            if (qs_dot((uint32_t)k, exchanged))
                factors[k] = qs_formula_sum(&draft->formulas, factors[k], change);
    }
}

static qs_status add_one_wire_diagonal(qs_mixed_draft *draft, const qs_gate_call *call,
                                       qs_formula x, qs_formula y, qs_formula z) {
    qs_draft_factor factor = relaxation(x, z, qs_number_formula(0));
    factor.operands[6] = y;
    factor.amplification = amplification_of(draft, call);
    return qs_mixed_add_factor(draft, qs_lowest_bit(qs_call_wires(call)), factor);
}

static qs_status lower_pauli_channel(qs_mixed_draft *draft, const qs_gate_call *call,
                                     const qs_digit_map *digits) {
    const uint32_t wires = call->pauli.z;
    const unsigned n_wires = qs_bit_count(wires);
    const size_t count = (size_t)1 << 2 * n_wires;
    qs_formula *factors = calloc(qs_max(count, QS_DIGITS), sizeof *factors);
    if (!factors)
        return qs_fail_memory(draft->err, "a channel");
    fill_pauli_factors(draft, call, digits, factors, count);
    qs_status status = QS_OK;
    if (n_wires == 1)
        status = add_one_wire_diagonal(draft, call, factors[1], factors[2], factors[3]);
    else if (n_wires == 2)
        status = qs_mixed_add_permutation(draft, qs_lowest_bit(wires), qs_bit_width(wires) - 1,
                                          QS_PERMUTE_NOT, factors, amplification_of(draft, call));
    else
        status = qs_mixed_add_diagonal(draft, wires, factors);
    free(factors);
    return status;
}

static qs_status add_relaxation(qs_mixed_draft *draft, const qs_gate_call *call,
                                qs_formula coherence, qs_formula z, qs_formula shift) {
    qs_draft_factor factor = relaxation(coherence, z, shift);
    factor.amplification = amplification_of(draft, call);
    return qs_mixed_add_factor(draft, call->targets[0], factor);
}

/* Damping by g multiplies X and Y by sqrt(1 - g). Unless g is a constant, that is a factor of its
 * own kind, which knows what to do at g = 1. */
static qs_status add_damping(qs_mixed_draft *draft, const qs_gate_call *call, qs_formula z,
                             qs_formula shift) {
    const qs_formula rest = complement(strength(draft, call, 0));
    if (rest.node == QS_NONE)
        return add_relaxation(draft, call, qs_number_formula(sqrt(rest.offset)), z, shift);
    const bool is_all = qs_formula_is(z, 1);
    const qs_draft_factor root = {.kind = QS_FACTOR_ROOT,
                                  .amplification = is_all ? amplification_of(draft, call) : 1,
                                  .operands = {rest}};
    QS_TRY(qs_mixed_add_factor(draft, call->targets[0], root));
    return add_relaxation(draft, call, qs_number_formula(1), z, shift);
}

/* Returns exp(-time / lifetime). */
static qs_formula decay(qs_formulas *formulas, qs_formula time, qs_formula lifetime) {
    const qs_formula ratio = qs_formula_binary(formulas, QS_DIVIDE, time, lifetime);
    return qs_formula_unary(formulas, QS_EXP, qs_formula_scaled(ratio, -1, 0));
}

qs_status qs_mixed_lower_channel(qs_mixed_draft *draft, const qs_gate_call *call,
                                 const qs_digit_map *digits) {
    qs_formulas *formulas = &draft->formulas;
    const qs_formula zero = qs_number_formula(0), one = qs_number_formula(1);
    qs_formula s[QS_MAX_ANGLES] = {zero, zero, zero, zero};
    for (unsigned i = 0; i < call->gate->n_angles; i++)
        s[i] = strength(draft, call, i);
    const qs_formula flipped = qs_formula_scaled(s[0], -2, 1);
    switch (qs_channel_kind_of(call)) {
    case QS_PAULI_ERROR:
    case QS_DEPOLARIZING:
        return lower_pauli_channel(draft, call, digits);
    case QS_BIT_FLIP:
        return add_one_wire_diagonal(draft, call, one, flipped, flipped);
    case QS_PHASE_FLIP:
        return add_one_wire_diagonal(draft, call, flipped, flipped, one);
    case QS_PHASE_DAMPING:
        return add_damping(draft, call, one, zero);
    case QS_AMPLITUDE_DAMPING:
    case QS_GENERALIZED_DAMPING:
        return add_damping(draft, call, complement(s[0]),
                           qs_formula_product(formulas, s[0], qs_formula_scaled(s[1], -2, 1)));
    case QS_THERMAL_RELAXATION: {
        const qs_formula z = decay(formulas, s[3], s[1]), coherence = decay(formulas, s[3], s[2]);
        return add_relaxation(draft, call, coherence, z,
                              qs_formula_product(formulas, complement(z), flipped));
    }
    case QS_RESET:
        return qs_mixed_relax(draft, call->targets[0], 0, 0, 1);
    case QS_RESET_ERROR:
    case QS_READOUT_ERROR: {
        const qs_formula kept = complement(qs_formula_sum(formulas, s[0], s[1]));
        const qs_formula excess = qs_formula_sum(formulas, s[0], qs_formula_scaled(s[1], -1, 0));
        if (qs_channel_kind_of(call) == QS_RESET_ERROR)
            return add_relaxation(draft, call, kept, kept, excess);
        /* Whichever of X, Y and Z is measured has the shift. */
        qs_draft_factor factor = relaxation(kept, kept, qs_formula_scaled(excess, -1, 0));
        factor.operands[0] = factor.operands[4] = factor.operands[8];
        factor.amplification = qs_channel_depends(draft->circuit, call) ? INFINITY : 1;
        return qs_mixed_add_factor(draft, call->targets[0], factor);
    }
    case QS_KRAUS:
    case QS_MIXED_STATE:
        break;
    }
    return qs_mixed_lower_matrices(draft, call);
}
