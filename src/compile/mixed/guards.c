/* Writes the two guards of a mixed program, which make a row's outputs NaN if its parameters break
 * a rule. They cover the whole circuit, so the rest of the compiler may drop any gate.
 *
 * Each rule has a witness, a formula that is finite just where the rule holds. A guard is the sum
 * of 0 times each of its witnesses. circuit/row_rules.c later finds the cause. */
#include "base/operators.h"
#include "circuit/channels.h"
#include "compile/draft.h"
#include "compile/mixed/draft.h"

typedef struct guards {
    qs_mixed_draft *draft;
    qs_formulas *formulas;
    qs_formula shared, per_row;
} guards;

/* The witness times 0 is a node that nothing else makes. So if that node is not new, a guard has
 * the witness already. */
static void require_finite(guards *self, qs_formula witness) {
    qs_formulas *formulas = self->formulas;
    const size_t n_before = formulas->circuit.nodes.count;
    const qs_formula zero = qs_formula_binary(formulas, QS_MULTIPLY, qs_number_formula(0), witness);
    if (zero.node == QS_NONE || zero.node < n_before)
        return;
    const qs_table table = qs_mixed_table_for(self->draft, qs_formula_depends(formulas, zero));
    qs_formula *guard =
        table == QS_ROW_TABLE || self->draft->mixed->measure.count ? &self->per_row : &self->shared;
    *guard = qs_formula_sum(formulas, *guard, zero);
}

/* The argument must be one that the operator takes. */
static void require(guards *self, unsigned op, qs_formula argument) {
    require_finite(self, qs_formula_unary(self->formulas, op, argument));
}

static void guard_channel(guards *self, const qs_gate_call *call) {
    qs_formulas *formulas = self->formulas;
    const qs_channel_kind kind = qs_channel_kind_of(call);
    const bool is_thermal = kind == QS_THERMAL_RELAXATION;
    qs_formula room = qs_number_formula(1 + QS_STRENGTH_TOLERANCE);
    for (size_t i = 0; i < (is_thermal ? 1 : qs_channel_n_strengths(call)); i++) {
        const qs_formula p =
            qs_node_formula(formulas, qs_channel_strength(self->draft->circuit, call, i));
        require(self, QS_SQRT,
                qs_formula_binary(formulas, QS_SUBTRACT, p, qs_formula_product(formulas, p, p)));
        if (qs_channel_adds_up(kind))
            room = qs_formula_binary(formulas, QS_SUBTRACT, room, p);
    }
    require(self, QS_SQRT, room);
    if (!is_thermal)
        return;
    const qs_formula t1 = qs_node_formula(formulas, call->angles[1]);
    const qs_formula t2 = qs_node_formula(formulas, call->angles[2]);
    const qs_formula most = qs_formula_scaled(t1, 2 * (1 + QS_STRENGTH_TOLERANCE), 0);
    require(self, QS_LOG, t1);
    require(self, QS_LOG, t2);
    require(self, QS_SQRT, qs_formula_binary(formulas, QS_SUBTRACT, most, t2));
    require(self, QS_SQRT, qs_node_formula(formulas, call->angles[3]));
}

/* An angle that is a parameter, times and plus constants, cannot fail. */
static void guard_gate(guards *self, const qs_gate_call *call) {
    for (unsigned i = 0; i < call->gate->n_angles; i++) {
        const qs_step step = {.angle = (int)i, .scale = 1};
        const uint32_t node = qs_step_angle(self->draft->circuit, call, &step).node;
        if (node != QS_NONE && self->formulas->circuit.nodes.items[node].kind == QS_NODE_OPERATOR)
            require_finite(self, qs_node_formula(self->formulas, node));
    }
}

qs_status qs_mixed_write_guards(qs_mixed_draft *draft) {
    const qs_circuit *circuit = draft->circuit;
    guards self = {.draft = draft,
                   .formulas = &draft->formulas,
                   .shared = qs_number_formula(0),
                   .per_row = qs_number_formula(0)};
    for (size_t s = 0; s < circuit->starts.count; s++)
        require(&self, QS_LOG, qs_mixed_amplitude_scale(draft, &circuit->starts.items[s]));
    for (size_t i = 0; i < circuit->calls.count; i++) {
        const qs_gate_call *call = &circuit->calls.items[i];
        if (qs_gate_is_channel(call->gate))
            guard_channel(&self, call);
        else
            guard_gate(&self, call);
    }
    draft->operands.items[0] = self.shared;
    draft->operands.items[1] = self.per_row;
    return draft->formulas.status;
}
