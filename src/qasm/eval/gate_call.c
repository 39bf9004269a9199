/* Executes a gate call: appends a built-in gate or the body of a defined one, and then rewrites the
 * appended calls for the modifiers and for any enclosing condition. */
#include "qasm/eval/eval.h"

/* Gives the gate's qubits at one index of the broadcast, and checks that they all differ. */
static qs_status list_qubits(qs_reader *r, const qs_statement *s, size_t index, uint16_t *qubits) {
    for (size_t i = 0; i < s->operands.count; i++) {
        const qs_qasm_operand *operand = &r->syntax.operands.items[s->operands.first + i];
        size_t qubit = 0;
        QS_TRY(qs_broadcast_element(r, operand, index, &qubit));
        for (size_t k = 0; k < i; k++)
            if (qubits[k] == qubit)
                return qs_refuse(
                    r, operand->place,
                    "\"%.*s\" gives the gate a qubit that it has already; they must differ",
                    QS_QUOTE(operand->source.name));
        qubits[i] = (uint16_t)qubit;
    }
    return QS_OK;
}

/* An identity gate on idle qubits is left out, so that they stay idle. On other qubits it counts as
 * a use like any gate, so that a measurement before it is not final. */
static bool can_be_left_out(const qs_reader *r, const qs_statement *s, const uint16_t *qubits) {
    if (!s->gate.is_identity)
        return false;
    for (size_t i = 0; i < s->operands.count; i++)
        if (!qs_qubit_is_idle(r, qubits[i]))
            return false;
    return true;
}

static qs_status use_qubits(qs_reader *r, const uint16_t *qubits, size_t count) {
    uint32_t wires = 0;
    for (size_t i = 0; i < count; i++) {
        unsigned wire = 0;
        QS_TRY(qs_use_qubit(r, qubits[i], &wire));
        wires |= 1U << wire;
    }
    return qs_defer_touch(r, wires);
}

static qs_status evaluate_argument(qs_reader *r, const qs_statement *s, size_t index,
                                   qs_value *out) {
    return qs_evaluate_as(r, r->syntax.expressions.items[s->arguments.first + index],
                          (qs_type){.kind = QS_TYPE_FLOAT}, out);
}

static qs_status emit_native(qs_reader *r, const qs_statement *s, const uint16_t *qubits) {
    const qs_gate *gate = s->gate.native;
    qs_gate_call call = {.gate = gate, .matrix = s->gate.matrix};
    for (unsigned i = 0; i < gate->n_angles; i++) {
        qs_value angle;
        QS_TRY(evaluate_argument(r, s, i, &angle));
        QS_TRY(qs_value_node(r->circuit, angle, &call.angles[i], r->err));
    }
    for (unsigned i = 0; i < gate->n_controls; i++)
        call.controls.wires |= 1U << qs_wire_of(r, qubits[i]);
    call.controls.values = call.controls.wires;
    for (unsigned i = 0; i < gate->n_targets; i++)
        call.targets[i] = qs_wire_of(r, qubits[gate->n_controls + i]);
    for (size_t i = gate->n_controls + gate->n_targets; i < s->gate.n_qubits; i++)
        call.pauli.z |= 1U << qs_wire_of(r, qubits[i]);
    return qs_emit(r, call);
}

/* Applies a statement's modifiers to the calls from `first` on, the last modifier first. The
 * modifiers' control qubits lie just before `qubits`. */
static qs_status apply_modifiers(qs_reader *r, const qs_statement *s, const uint16_t *qubits,
                                 size_t first) {
    for (size_t i = s->modifiers.count; i--;) {
        const qs_gate_modifier *modifier = &r->syntax.modifiers.items[s->modifiers.first + i];
        uint32_t wires = 0;
        for (unsigned k = 0; k < modifier->n_controls; k++)
            wires |= 1U << qs_wire_of(r, *--qubits);
        const qs_controls controls = {wires, modifier->kind == QS_CTRL ? wires : 0};
        if (modifier->kind == QS_POW)
            QS_TRY(qs_rewrite_power(r, first, modifier->exponent));
        else
            QS_TRY(wires ? qs_rewrite_controlled(r, first, controls)
                         : qs_rewrite_inverse(r, first));
    }
    return QS_OK;
}

/* Executes the body of a defined gate, with its arguments as new local variables. */
static qs_status expand(qs_reader *r, const qs_statement *s, const uint16_t *qubits) {
    const qs_definition *gate = &s->gate;
    const size_t outer = r->first_local, first_local = r->locals.count;
    QS_TRY(qs_add_locals(r, gate->n_locals));
    for (size_t i = 0; i < gate->n_angles; i++)
        QS_TRY(evaluate_argument(r, s, i, &r->locals.items[first_local + i]));
    for (size_t i = 0; i < gate->n_qubits; i++)
        r->locals.items[first_local + gate->n_angles + i] = qs_integer(qubits[i]);
    r->first_local = first_local;
    r->call_depth++;
    r->unitary_depth += !gate->resets;
    QS_TRY(qs_execute_nested(r, gate->body));
    r->unitary_depth -= !gate->resets;
    r->call_depth--;
    r->first_local = outer;
    r->locals.count = first_local;
    return QS_OK;
}

qs_status qs_execute_gate(qs_reader *r, const qs_statement *s) {
    size_t size = 0, n_controls = 0;
    QS_TRY(qs_reader_count_operations(r, s->modifiers.count));
    for (size_t i = 0; i < s->modifiers.count; i++)
        n_controls += r->syntax.modifiers.items[s->modifiers.first + i].n_controls;
    QS_TRY(qs_broadcast_size(r, s, &size));
    if (size > 1 && s->operands.count > n_controls + s->gate.n_qubits)
        return qs_refuse(r, s->place,
                         "gphase acts on no qubit, so it cannot take a whole register");
    QS_TRY(qs_check_repeated_cost(r, s->gate.body.cost, size));
    /* Qubits are marked as used, and conditions are applied, at the outermost call of a gate that
     * has no reset. The body of a gate that resets is executed as if it stood in place of the
     * call. */
    const bool outermost = !r->unitary_depth && !s->gate.resets;
    for (size_t index = 0; index < size; index++) {
        uint16_t qubits[QS_MAX_WIRES] = {0};
        QS_TRY(list_qubits(r, s, index, qubits));
        if (outermost && can_be_left_out(r, s, qubits))
            continue;
        if (outermost)
            QS_TRY(use_qubits(r, qubits, s->operands.count));
        const size_t first = r->circuit->calls.count;
        const uint16_t *own = qubits + n_controls;
        QS_TRY(s->gate.native ? emit_native(r, s, own) : expand(r, s, own));
        QS_TRY(apply_modifiers(r, s, own, first));
        if (outermost)
            QS_TRY(qs_rewrite_conditional(r, first));
    }
    return QS_OK;
}
