/* Checking the wires that a caller names. */
#include "circuit/circuit.h"

qs_status qs_circuit_claim_wire(const qs_circuit *circuit, unsigned wire, uint32_t *used,
                                qs_error *err) {
    if (wire >= circuit->n_visible)
        return qs_fail(err, QS_ERR_ARGUMENT,
                       "wire %u is out of range; the circuit has wires 0 to %u", wire,
                       circuit->n_visible - 1);
    if (*used >> wire & 1)
        return qs_fail(err, QS_ERR_ARGUMENT,
                       "wire %u is used twice; the wires, and any controls, must all differ", wire);
    *used |= 1U << wire;
    return QS_OK;
}

qs_status qs_circuit_list_wires(const qs_circuit *circuit, const unsigned *wires, size_t n_wires,
                                qs_wire_list *list, uint32_t *set, qs_error *err) {
    if (n_wires < 1 || n_wires > circuit->n_visible)
        return qs_fail(err, QS_ERR_ARGUMENT,
                       "%zu wires were given; there must be from 1 to the circuit's %u", n_wires,
                       circuit->n_visible);
    if (!wires)
        return qs_fail(err, QS_ERR_ARGUMENT, "wires is NULL; it must be a valid pointer");
    *set = 0;
    *list = (qs_wire_list){.count = (unsigned)n_wires};
    for (size_t i = 0; i < n_wires; i++) {
        QS_TRY(qs_circuit_claim_wire(circuit, wires[i], set, err));
        list->at[i] = (uint8_t)wires[i];
    }
    return QS_OK;
}
