/* Writes a circuit as OpenQASM 3. Gates on hidden wires are turned back into the measure, reset and
 * if statements that they stand for. */
#include "base/integers.h"
#include "circuit/channels.h"
#include "qasm/write/writer.h"

#include <stdlib.h>

static qs_status check_starts(const qs_circuit *circuit, qs_error *err) {
    if (circuit->starts.count)
        return qs_fail(err, QS_ERR_ARGUMENT,
                       "OpenQASM cannot express the start from amplitudes on wire %u",
                       circuit->labels[circuit->starts.items[0].wires.at[0]]);
    for (size_t i = 0; i < circuit->calls.count; i++)
        if (circuit->calls.items[i].gate == &qs_basis_bit)
            return qs_fail(err, QS_ERR_ARGUMENT,
                           "OpenQASM cannot express the basis state on wire %u, whose bit is a "
                           "parameter; ry(pi * bit) gives the same state",
                           circuit->labels[circuit->calls.items[i].targets[0]]);
    return QS_OK;
}

static qs_status check_bits(const qs_circuit *circuit, qs_error *err) {
    if (circuit->assigns_bits)
        return qs_fail(err, QS_ERR_ARGUMENT,
                       "the circuit cannot be written as OpenQASM again, as it assigns to a bit");
    if (circuit->measures && !circuit->bits.count)
        return qs_fail(err, QS_ERR_LIMIT,
                       "the circuit cannot be written as OpenQASM again: its measurements and its "
                       "gates together take more than %d wires",
                       QS_MAX_WIRES);
    return QS_OK;
}

static uint32_t visible_wires(const qs_circuit *circuit) {
    uint32_t wires = 0;
    for (unsigned wire = 0; wire < circuit->n_wires; wire++)
        if (circuit->labels[wire] < circuit->n_labels)
            wires |= 1U << wire;
    return wires;
}

static void put_register(qs_writer *w, const char *type, unsigned size, const char *name) {
    qs_put_element(w, type, size);
    qs_put(w, " ");
    qs_put(w, name);
    qs_put(w, ";\n");
}

static void put_declarations(qs_writer *w) {
    const qs_circuit *circuit = w->circuit;
    qs_put(w, "OPENQASM 3.0;\ninclude \"stdgates.inc\";\n");
    qs_put_definitions(w);
    for (size_t i = 0; i < circuit->n_inputs + circuit->n_weights; i++)
        put_register(w, "input float", 64, w->names[i]);
    put_register(w, "qubit", circuit->n_labels, w->qubits);
    if (circuit->measures)
        put_register(w, "bit", circuit->bits.count, w->bits);
}

static qs_status open_block(qs_writer *w, unsigned wire, unsigned value) {
    unsigned bit = 0;
    while (bit < QS_MAX_WIRES && w->bit_wire[bit] != wire)
        bit++;
    if (bit == QS_MAX_WIRES)
        return qs_fail(w->err, QS_ERR_ARGUMENT,
                       "the circuit cannot be written as OpenQASM again: an if has measured into a "
                       "bit whose earlier value a later part of that if depends on");
    qs_put_indent(w);
    qs_put(w, value ? "if (" : "if (!");
    qs_put_element(w, w->bits, bit);
    qs_put(w, ") {\n");
    w->open.at[w->open.count++] = (uint8_t)wire;
    w->tested.wires |= 1U << wire;
    w->tested.values |= value << wire;
    w->looks_final &= ~(1U << w->measured[wire]);
    return QS_OK;
}

/* Closes and opens if blocks until they test exactly the hidden wires and values in `wanted`. */
static qs_status enter_conditions(qs_writer *w, qs_controls wanted) {
    while (w->tested.wires & (~wanted.wires | (w->tested.values ^ wanted.values))) {
        const uint32_t kept = ~(1U << w->open.at[--w->open.count]);
        w->tested = (qs_controls){w->tested.wires & kept, w->tested.values & kept};
        qs_put_indent(w);
        qs_put(w, "}\n");
    }
    for (uint32_t rest = wanted.wires & ~w->tested.wires; rest; rest &= rest - 1)
        QS_TRY(open_block(w, qs_lowest_bit(rest), wanted.values >> qs_lowest_bit(rest) & 1));
    return QS_OK;
}

static void put_on_qubit(qs_writer *w, const char *keyword, unsigned qubit) {
    qs_put(w, keyword);
    qs_put_qubit(w, qubit);
    qs_put(w, ";\n");
}

static void put_measure(qs_writer *w, unsigned qubit, unsigned bit) {
    qs_put_indent(w);
    qs_put_element(w, w->bits, bit);
    put_on_qubit(w, " = measure ", qubit);
}

/* A hidden wire is cleared for another bit, so no later test of it is one of its old bit. */
static qs_status forget_wire(qs_writer *w, unsigned wire) {
    for (unsigned bit = 0; bit < QS_MAX_WIRES; bit++)
        w->bit_wire[bit] = w->bit_wire[bit] == wire ? 0 : w->bit_wire[bit];
    return w->tested.wires >> wire & 1 ? enter_conditions(w, (qs_controls){0}) : QS_OK;
}

static qs_status put_call(qs_writer *w, qs_gate_call call) {
    if (call.gate == &qs_deferred_copy)
        return QS_OK;
    const uint32_t visible = w->visible;
    if (qs_call_is_channel(&call, QS_RESET) && !(visible >> call.targets[0] & 1))
        return forget_wire(w, call.targets[0]);
    const uint32_t own = call.gate == &qs_deferred_reset ? 1U << call.targets[1] : 0;
    const uint32_t hidden = call.controls.wires & ~visible & ~own;
    QS_TRY(enter_conditions(w, (qs_controls){hidden, call.controls.values & hidden}));
    call.controls = (qs_controls){call.controls.wires & visible, call.controls.values & visible};
    w->looks_final &= ~qs_call_wires(&call);

    if (call.gate == &qs_deferred_measure) {
        put_measure(w, call.targets[1], call.bit);
        w->bit_wire[call.bit] = (uint8_t)call.targets[0];
        w->measured[call.targets[0]] = (uint8_t)call.targets[1];
        w->looks_final |= hidden ? 0 : 1U << call.targets[1];
    } else if (call.gate == &qs_deferred_reset || qs_call_is_channel(&call, QS_RESET)) {
        qs_put_indent(w);
        put_on_qubit(w, "reset ", call.targets[0]);
    } else if (qs_gate_is_channel(call.gate)) {
        return qs_fail(w->err, QS_ERR_ARGUMENT,
                       "OpenQASM cannot express %s; its only channel is reset", call.gate->name);
    } else {
        return qs_put_gate(w, &call);
    }
    return QS_OK;
}

static qs_status put_circuit(qs_writer *w, size_t max_terms) {
    const qs_circuit *circuit = w->circuit;
    QS_TRY(check_starts(circuit, w->err));
    QS_TRY(check_bits(circuit, w->err));
    QS_TRY(qs_writer_check_terms(w, max_terms));
    QS_TRY(qs_writer_choose_names(w));
    w->visible = visible_wires(circuit);
    put_declarations(w);
    for (size_t i = 0; i < circuit->calls.count; i++)
        QS_TRY(put_call(w, circuit->calls.items[i]));
    QS_TRY(enter_conditions(w, (qs_controls){0}));
    /* The statements that made these measurements non-final left no gate, so an id stands for
     * them. */
    for (; w->looks_final; w->looks_final &= w->looks_final - 1)
        put_on_qubit(w, "id ", qs_lowest_bit(w->looks_final));
    for (unsigned bit = 0; circuit->measures && bit < circuit->bits.count; bit++)
        if (w->visible >> circuit->bits.at[bit] & 1)
            put_measure(w, circuit->bits.at[bit], bit);
    return QS_OK;
}

qs_status qs_qasm_write(const qs_circuit *circuit, size_t max_terms, char *text, size_t capacity,
                        size_t *length, qs_error *err) {
    qs_writer writer = {.circuit = circuit, .err = err, .text = text, .capacity = capacity};
    const qs_status status = put_circuit(&writer, max_terms);
    free(writer.spellings);
    free((void *)writer.names);
    free(writer.pieces.items);
    *length = status == QS_OK ? writer.length : 0;
    if (status != QS_OK && capacity)
        *text = '\0'; /* part of a circuit could be mistaken for the whole */
    return status;
}

qs_status qs_circuit_to_qasm(const qs_circuit *circuit, char *text, size_t capacity, size_t *length,
                             qs_error *err) {
    QS_REQUIRE(circuit);
    QS_REQUIRE(length);
    if (capacity)
        QS_REQUIRE(text);
    return qs_qasm_write(circuit, QS_MAX_ITEMS, text, capacity, length, err);
}
