/* Appending gates to a circuit. */
#include "circuit/circuit.h"

static qs_status add_control(qs_circuit *circuit, qs_gate_call *call, qs_control control,
                             uint32_t *used, qs_error *err) {
    unsigned wire = 0;
    QS_TRY(qs_circuit_claim_wire(circuit, control.wire, used, &wire, err));
    if (control.value > 1)
        return qs_fail(err, QS_ERR_ARGUMENT,
                       "the control on wire %u has the value %u; it must be 0 or 1", control.wire,
                       control.value);
    call->controls.wires |= 1U << wire;
    call->controls.values |= control.value << wire;
    return QS_OK;
}

static qs_status add_wires(qs_circuit *circuit, qs_gate_call *call, const unsigned *wires,
                           size_t n_wires, uint32_t *used, qs_error *err) {
    const qs_gate *gate = call->gate;
    for (unsigned i = 0; i < gate->n_controls; i++)
        QS_TRY(add_control(circuit, call, (qs_control){wires[i], 1}, used, err));
    for (size_t i = 0; i < n_wires - gate->n_controls; i++) {
        unsigned wire = 0;
        QS_TRY(qs_circuit_claim_wire(circuit, wires[gate->n_controls + i], used, &wire, err));
        if (i < gate->n_targets)
            call->targets[i] = (uint8_t)wire;
        else
            call->pauli.z |= 1U << wire;
    }
    return QS_OK;
}

qs_status qs_circuit_append(qs_circuit *circuit, qs_gate_call *call, uint32_t used, size_t n_gates,
                            const qs_modifiers *modifiers, qs_error *err) {
    QS_REQUIRE_KNOWN(modifiers);
    if (modifiers) {
        if (modifiers->n_controls && !modifiers->controls)
            return qs_fail(err, QS_ERR_ARGUMENT,
                           "controls is NULL, but n_controls is %zu; it must be a valid pointer",
                           modifiers->n_controls);
        for (size_t i = 0; i < modifiers->n_controls; i++)
            QS_TRY(add_control(circuit, call, modifiers->controls[i], &used, err));
        call->inverse = modifiers->inverse;
    }
    QS_TRY(qs_circuit_check_room(circuit->n_gates, n_gates, "gates", err));
    QS_TRY(qs_array_push(&circuit->calls, err, *call));
    circuit->n_gates += n_gates;
    circuit->used_wires |= used;
    circuit->mixed |= qs_gate_is_channel(call->gate);
    qs_circuit_keep_wires(circuit, used);
    return QS_OK;
}

static qs_status append(qs_circuit *circuit, qs_gate_call *call, uint32_t used,
                        const qs_angle *angles, const qs_modifiers *modifiers, qs_error *err) {
    for (unsigned i = 0; i < call->gate->n_angles; i++) {
        QS_TRY(qs_circuit_check_angle(circuit, angles[i], err));
        call->angles[i] = angles[i].node;
    }
    return qs_circuit_append(circuit, call, used, 1, modifiers, err);
}

qs_status qs_gate_check_count(const qs_gate *gate, const char *noun, unsigned needed, size_t given,
                              qs_error *err) {
    if (given != needed)
        return qs_fail(err, QS_ERR_ARGUMENT, "%s takes %u %s%s, but was given %zu", gate->name,
                       needed, noun, needed == 1 ? "" : "s", given);
    return QS_OK;
}

qs_status qs_circuit_gate(qs_circuit *circuit, const char *name, const qs_angle *angles,
                          size_t n_angles, const unsigned *wires, size_t n_wires,
                          const qs_modifiers *modifiers, qs_error *err) {
    QS_REQUIRE(circuit);
    QS_REQUIRE(name);
    const qs_gate *gate = qs_gate_find(name);
    if (!gate)
        return qs_fail(err, QS_ERR_ARGUMENT,
                       "unknown gate \"%.100s\"; gates are named as in OpenQASM 3's stdgates.inc, "
                       "such as h, rx and cx, or are sxdg, rxx, ryy, rzz, gphase, "
                       "single_excitation, double_excitation, fermionic_single_excitation or "
                       "fermionic_double_excitation",
                       name);
    QS_TRY(qs_gate_check_count(gate, "angle", gate->n_angles, n_angles, err));
    if (!qs_gate_takes_z_string(gate) || n_wires < gate->n_targets)
        QS_TRY(qs_gate_check_count(gate, "wire", gate->n_controls + gate->n_targets, n_wires, err));
    if (gate->n_angles)
        QS_REQUIRE(angles);
    if (gate->n_controls || gate->n_targets)
        QS_REQUIRE(wires);
    qs_gate_call call = {.gate = gate};
    uint32_t used = 0;
    QS_TRY(qs_about(gate->name, add_wires(circuit, &call, wires, n_wires, &used, err), err));
    return qs_about(gate->name, append(circuit, &call, used, angles, modifiers, err), err);
}

qs_status qs_circuit_pauli_rotation(qs_circuit *circuit, qs_angle angle, const char *paulis,
                                    const qs_modifiers *modifiers, qs_error *err) {
    QS_REQUIRE(circuit);
    QS_REQUIRE(paulis);
    qs_gate_call call = {.gate = &qs_pauli_rotation};
    uint32_t used = 0;
    QS_TRY(qs_circuit_parse_pauli(circuit, paulis, &used, &call.pauli, err));
    return qs_about(call.gate->name, append(circuit, &call, used, &angle, modifiers, err), err);
}
