/* Lists a circuit's operations and the parts of its angles, in the terms that its caller knows.
 *
 * A circuit holds measurements, resets and conditions as gates on hidden wires. This file undoes
 * that deferral: a call that targets a hidden wire writes a bit, and a control on a hidden wire is
 * a test of the bit that was written to that wire. */
#include "base/integers.h"
#include "circuit/circuit.h"

typedef struct traversal {
    const qs_circuit *circuit;
    bool (*visit)(void *context, const qs_operation *operation);
    void *context;
    qs_error *err;
    /* Each write of a bit goes to a new hidden wire. For each hidden wire in the set `written`,
     * these arrays give its bit, and the number of later writes of that bit so far. */
    uint32_t written;
    unsigned bit[QS_MAX_WIRES], age[QS_MAX_WIRES];
} traversal;

/* One operation, with the arrays that it points to. */
typedef struct entry {
    qs_operation operation;
    qs_angle angles[QS_MAX_ANGLES];
    unsigned wires[QS_MAX_WIRES];
    char paulis[QS_MAX_WIRES + 1];
    qs_control controls[QS_MAX_WIRES];
    qs_bit_test conditions[QS_MAX_WIRES];
} entry;

static bool is_hidden(const qs_circuit *circuit, unsigned wire) {
    return circuit->labels[wire] >= circuit->n_labels;
}

static void add_wire(const qs_circuit *circuit, entry *e, unsigned wire) {
    e->wires[e->operation.n_wires++] = circuit->labels[wire];
}

static qs_status report(const traversal *self, entry *e) {
    e->operation.angles = e->angles;
    e->operation.wires = e->wires;
    e->operation.paulis = e->paulis;
    e->operation.modifiers.controls = e->controls;
    e->operation.conditions = e->conditions;
    if (!self->visit(self->context, &e->operation))
        return qs_fail(self->err, QS_ERR_CANCELLED,
                       "the callback stopped the list of the circuit's operations");
    return QS_OK;
}

static void add_angles(const qs_circuit *circuit, const qs_gate_call *call, entry *e) {
    for (unsigned i = 0; i < call->gate->n_angles; i++) {
        uint32_t node = call->angles[i];
        /* A basis state wraps the caller's angle in a node that checks for 0 or 1. */
        if (call->gate == &qs_basis_bit)
            node = circuit->nodes.items[node].a;
        e->angles[e->operation.n_angles++] = (qs_angle){.circuit = circuit->id, .node = node};
    }
}

/* Adds the wires in the order that qs_circuit_gate takes them: the gate's own controls, its
 * targets, and any Z string. Returns the set of the call's controls that are thus accounted for. */
static uint32_t add_wires(const qs_circuit *circuit, const qs_gate_call *call, entry *e) {
    uint32_t own = 0;
    /* A call does not record which controls are its gate's own, but any that are on 1 will do. */
    for (uint32_t rest = call->controls.values;
         rest && e->operation.n_wires < call->gate->n_controls; rest &= rest - 1) {
        const unsigned wire = qs_lowest_bit(rest);
        if (!is_hidden(circuit, wire)) {
            add_wire(circuit, e, wire);
            own |= 1U << wire;
        }
    }
    for (unsigned i = 0; i < call->gate->n_targets; i++) {
        own |= 1U << call->targets[i]; /* the second target of a deferral is also a control */
        if (!is_hidden(circuit, call->targets[i]))
            add_wire(circuit, e, call->targets[i]);
    }
    for (uint32_t rest = call->pauli.x | call->pauli.z; rest; rest &= rest - 1) {
        const unsigned wire = qs_lowest_bit(rest);
        const unsigned x = call->pauli.x >> wire & 1, z = call->pauli.z >> wire & 1;
        if (call->gate == &qs_pauli_rotation)
            e->paulis[e->operation.n_wires] = "IXZY"[x + 2 * z];
        add_wire(circuit, e, wire);
    }
    return own;
}

static void add_controls(const traversal *self, qs_controls controls, entry *e) {
    for (uint32_t rest = controls.wires; rest; rest &= rest - 1) {
        const unsigned wire = qs_lowest_bit(rest), value = controls.values >> wire & 1;
        if (is_hidden(self->circuit, wire))
            e->conditions[e->operation.n_conditions++] =
                (qs_bit_test){.bit = self->bit[wire], .value = value, .age = self->age[wire]};
        else
            e->controls[e->operation.modifiers.n_controls++] =
                (qs_control){.wire = self->circuit->labels[wire], .value = value};
    }
}

static void note_write(traversal *self, unsigned wire, unsigned bit) {
    if (self->written >> wire & 1)
        return;
    for (uint32_t rest = self->written; rest; rest &= rest - 1)
        self->age[qs_lowest_bit(rest)] += self->bit[qs_lowest_bit(rest)] == bit;
    self->written |= 1U << wire;
    self->bit[wire] = bit;
}

static qs_status report_call(traversal *self, const qs_gate_call *call) {
    const qs_gate *gate = call->gate;
    if (gate == &qs_deferred_copy)
        return QS_OK;
    if (qs_gate_is_channel(gate) && gate->n_targets && is_hidden(self->circuit, call->targets[0])) {
        self->written &= ~(1U << call->targets[0]); /* the wire is cleared for another bit */
        self->age[call->targets[0]] = 0;
        return QS_OK;
    }
    entry e = {.operation = {.name = gate->name, .modifiers.inverse = call->inverse}};
    add_angles(self->circuit, call, &e);
    const uint32_t own = add_wires(self->circuit, call, &e);
    add_controls(self, (qs_controls){call->controls.wires & ~own, call->controls.values}, &e);
    if (gate->n_targets && is_hidden(self->circuit, call->targets[0])) {
        /* An assignment appends `id` on a fresh hidden wire, and then `x` under the cases in which
         * the value is 1. */
        if (gate != &qs_deferred_measure)
            e.operation.name = gate->steps[0].kind == QS_STEP_FLIP ? "set_bit" : "clear_bit";
        e.operation.bit = call->bit;
        note_write(self, call->targets[0], call->bit);
    }
    return report(self, &e);
}

qs_status qs_circuit_operations(const qs_circuit *circuit,
                                bool (*visit)(void *context, const qs_operation *operation),
                                void *context, qs_error *err) {
    QS_REQUIRE(circuit);
    QS_REQUIRE(visit);
    traversal self = {.circuit = circuit, .visit = visit, .context = context, .err = err};
    for (size_t i = 0; i < circuit->starts.count; i++) {
        const qs_wire_list *wires = &circuit->starts.items[i].wires;
        entry e = {.operation.name = "amplitudes"};
        for (unsigned k = 0; k < wires->count; k++)
            add_wire(circuit, &e, wires->at[k]);
        QS_TRY(report(&self, &e));
    }
    for (size_t i = 0; i < circuit->calls.count; i++)
        QS_TRY(report_call(&self, &circuit->calls.items[i]));
    for (unsigned bit = 0; circuit->measures && bit < circuit->bits.count; bit++) {
        if (is_hidden(circuit, circuit->bits.at[bit]))
            continue;
        entry e = {.operation = {.name = "measure", .bit = bit}};
        add_wire(circuit, &e, circuit->bits.at[bit]);
        QS_TRY(report(&self, &e));
    }
    return QS_OK;
}

qs_status qs_angle_inspect(const qs_circuit *circuit, qs_angle angle, qs_angle_parts *out,
                           qs_error *err) {
    QS_REQUIRE(circuit);
    QS_REQUIRE(out);
    QS_TRY(qs_circuit_check_angle(circuit, angle, err));
    const qs_node *node = &circuit->nodes.items[angle.node];
    switch (node->kind) {
    case QS_NODE_CONSTANT:
        *out = (qs_angle_parts){.kind = QS_ANGLE_CONSTANT, .value = node->value};
        break;
    case QS_NODE_INPUT:
        *out = (qs_angle_parts){.kind = QS_ANGLE_INPUT, .column = node->column};
        break;
    case QS_NODE_WEIGHT:
        *out = (qs_angle_parts){.kind = QS_ANGLE_WEIGHT, .column = node->column};
        break;
    case QS_NODE_OPERATOR:
        *out = (qs_angle_parts){.kind = QS_ANGLE_OPERATOR,
                                .op = (qs_operator)node->op,
                                .a = {.circuit = circuit->id, .node = node->a},
                                .b = {.circuit = circuit->id, .node = node->b}};
        break;
    }
    return QS_OK;
}
