/* Writes gates with their global phase, using only those gates of stdgates.inc on which all readers
 * agree. */
#include "base/integers.h"
#include "circuit/givens.h"
#include "qasm/write/writer.h"

#include <string.h>

/* The gates that are written under a definition or under another name. stdgates.inc lacks the first
 * three. It has the rest, but readers give them different phases, which controls would expose. */
typedef struct substitute {
    const char *name, *written, *definition;
} substitute;

static const substitute substitutes[] = {
    {"rxx", "rxx", "(a) k, l { cx k, l; rx(a) k; cx k, l; }\n"},
    {"ryy", "ryy", "(a) k, l { cy k, l; ry(a) k; cy k, l; }\n"},
    {"rzz", "rzz", "(a) k, l { cx k, l; rz(a) l; cx k, l; }\n"},
    {"u2", "qshard_u2", "(a, b) k { p(b) k; ry(pi/2) k; p(a) k; }\n"},
    {"u3", "qshard_u3", "(a, b, c) k { p(c) k; ry(a) k; p(b) k; }\n"},
    {"cu", "qshard_cu", "(a, b, c, d) k, l { cp(c) k, l; cry(a) k, l; cp(b) k, l; p(d) k; }\n"},
    {"CX", "cx", NULL},
};

static const char *written_name(const qs_gate *gate) {
    for (size_t i = 0; i < QS_COUNT(substitutes); i++)
        if (*gate->name == *substitutes[i].name && strcmp(gate->name, substitutes[i].name) == 0)
            return substitutes[i].written;
    return gate->name;
}

static bool is_called(const qs_circuit *circuit, const qs_gate *gate) {
    for (size_t i = 0; i < circuit->calls.count; i++)
        if (circuit->calls.items[i].gate == gate)
            return true;
    return false;
}

void qs_put_definitions(qs_writer *w) {
    for (const substitute *s = substitutes; s < substitutes + QS_COUNT(substitutes); s++) {
        if (!s->definition || !is_called(w->circuit, qs_gate_find(s->name)))
            continue;
        qs_put(w, "gate ");
        qs_put(w, s->written);
        qs_put(w, s->definition);
    }
}

void qs_put_indent(qs_writer *w) {
    for (unsigned i = 0; i < w->open.count; i++)
        qs_put(w, "  ");
}

/* Chooses the controls that are written as the gate's own, as in cx. Any that are on 1 will do. */
static uint32_t own_controls(const qs_gate_call *call) {
    return qs_deposit((1U << call->gate->n_controls) - 1, call->controls.values);
}

/* Writes a call's line up to its angles: the modifiers, the name and any opening bracket. */
static void put_head(qs_writer *w, const qs_gate_call *call) {
    qs_put_indent(w);
    for (uint32_t rest = call->controls.wires & ~own_controls(call); rest; rest &= rest - 1)
        qs_put(w, call->controls.values >> qs_lowest_bit(rest) & 1 ? "ctrl @ " : "negctrl @ ");
    const bool sxdg = strcmp(call->gate->name, "sxdg") == 0;
    qs_put(w, call->inverse != sxdg ? "inv @ " : "");
    qs_put(w, sxdg ? "sx" : written_name(call->gate));
    qs_put(w, call->gate->n_angles ? "(" : "");
}

/* Writes the rest of a call's line, after its angles. */
static void put_tail(qs_writer *w, const qs_gate_call *call) {
    const uint32_t own = own_controls(call), groups[] = {call->controls.wires & ~own, own};
    qs_wire_list wires = {0};
    for (size_t g = 0; g < QS_COUNT(groups); g++)
        for (uint32_t rest = groups[g]; rest; rest &= rest - 1)
            wires.at[wires.count++] = (uint8_t)qs_lowest_bit(rest);
    for (unsigned t = 0; t < call->gate->n_targets; t++)
        wires.at[wires.count++] = (uint8_t)call->targets[t];
    qs_put(w, call->gate->n_angles ? ")" : "");
    for (unsigned i = 0; i < wires.count; i++) {
        qs_put(w, i ? ", " : " ");
        qs_put_qubit(w, wires.at[i]);
    }
    qs_put(w, ";\n");
}

static qs_status put_named(qs_writer *w, const qs_gate_call *call) {
    put_head(w, call);
    for (unsigned i = 0; i < call->gate->n_angles; i++) {
        qs_put(w, i ? ", " : "");
        QS_TRY(qs_put_angle(w, call->angles[i], false));
    }
    put_tail(w, call);
    return QS_OK;
}

/* Writes a gate on at most one target, with the constant `angle` if the gate takes one. */
static void put_fixed(qs_writer *w, const char *name, double angle, unsigned target,
                      qs_controls controls) {
    const qs_gate_call call = {
        .gate = qs_gate_find(name), .targets = {target}, .controls = controls};
    put_head(w, &call);
    if (call.gate->n_angles)
        qs_put_number(w, angle);
    put_tail(w, &call);
}

static void put_cnot(qs_writer *w, unsigned control, unsigned target) {
    put_fixed(w, "cx", 0, target, (qs_controls){1U << control, 1U << control});
}

/* Writes the Clifford gates that turn a Pauli string into Z on the pivot: a change of basis on each
 * wire, and then CNOTs that gather the parity. With `undo`, writes their inverse. */
static void put_parity(qs_writer *w, qs_pauli pauli, unsigned pivot, bool undo) {
    const char *const turn_y = undo ? "sxdg" : "sx";
    for (unsigned half = 0; half < 2; half++) {
        for (uint32_t rest = pauli.x | pauli.z; rest; rest &= rest - 1) {
            const unsigned wire = qs_lowest_bit(rest);
            if (half == undo && pauli.x >> wire & 1)
                put_fixed(w, pauli.z >> wire & 1 ? turn_y : "h", 0, wire, (qs_controls){0});
            if (half != undo && wire != pivot)
                put_cnot(w, wire, pivot);
        }
    }
}

static qs_status put_pauli_rotation(qs_writer *w, qs_gate_call call) {
    const uint32_t wires = call.pauli.x | call.pauli.z;
    if (!wires) {
        call.gate = qs_gate_find("gphase");
        put_head(w, &call);
        qs_put(w, "-0.5*");
        QS_TRY(qs_put_angle(w, call.angles[0], true));
        put_tail(w, &call);
        return QS_OK;
    }
    call.gate = qs_gate_find("rz");
    call.targets[0] = qs_lowest_bit(wires);
    put_parity(w, call.pauli, call.targets[0], false);
    QS_TRY(put_named(w, &call));
    put_parity(w, call.pauli, call.targets[0], true);
    return QS_OK;
}

static void put_fan_out(qs_writer *w, const qs_gate_call *call) {
    for (unsigned i = 1; i < call->gate->n_targets; i++)
        put_cnot(w, call->targets[0], call->targets[i]);
}

/* Writes an excitation as a controlled ry of its first target, between CNOTs from that target onto
 * the others. CNOTs from the Z string onto the first target give the sign, since X RY(t) X is
 * RY(-t). No CNOT needs the gate's controls, so the text compiles to one op again. */
static qs_status put_excitation(qs_writer *w, const qs_gate_call *call) {
    const qs_gate_call rotation = {.gate = qs_gate_find("ry"),
                                   .angles = {call->angles[0]},
                                   .targets = {call->targets[0]},
                                   .controls = qs_excitation_controls(call),
                                   .inverse = call->inverse != (call->gate->steps[0].scale < 0)};
    put_fan_out(w, call);
    put_parity(w, call->pauli, call->targets[0], false);
    QS_TRY(put_named(w, &rotation));
    put_parity(w, call->pauli, call->targets[0], true);
    put_fan_out(w, call);
    return QS_OK;
}

/* Writes a matrix as Givens rotations, each of which is a controlled rz, ry and rz, and a phase. */
static qs_status put_unitary(qs_writer *w, const qs_gate_call *call) {
    const unsigned n_bits = call->gate->n_targets;
    if (call->matrix_depends)
        return qs_fail(w->err, QS_ERR_ARGUMENT,
                       "OpenQASM cannot express a unitary whose entries depend on parameters");
    if (n_bits > QS_MAX_GIVENS_WIRES)
        return qs_fail(w->err, QS_ERR_LIMIT,
                       "a unitary on %u wires cannot be written as OpenQASM; the most is %d",
                       n_bits, QS_MAX_GIVENS_WIRES);
    qs_givens_product product;
    qs_givens_factor(w->circuit->entries.items + call->matrix, n_bits, call->inverse, &product);
    for (const qs_givens *g = product.rotations; g < product.rotations + product.count; g++)
        for (unsigned i = 0; i < QS_COUNT(g->angles); i++)
            if (g->angles[i] != 0)
                put_fixed(w, i == 1 ? "ry" : "rz", g->angles[i], call->targets[n_bits - 1 - g->bit],
                          qs_call_in_state(call, g->state, g->bit));
    if (product.phase != 0)
        put_fixed(w, "gphase", product.phase, 0,
                  qs_call_in_state(call, product.last_state, n_bits));
    return QS_OK;
}

qs_status qs_put_gate(qs_writer *w, const qs_gate_call *call) {
    if (call->gate == &qs_pauli_rotation)
        return put_pauli_rotation(w, *call);
    if (qs_gate_is_excitation(call->gate))
        return put_excitation(w, call);
    if (call->gate->steps[0].kind != QS_STEP_MATRIX)
        return put_named(w, call);
    return put_unitary(w, call);
}
