/* Checks the wire labels that a caller gives, and finds the circuit's wire for each. */
#include "base/integers.h"
#include "circuit/circuit.h"

qs_status qs_circuit_find_wire(qs_circuit *circuit, unsigned label, uint32_t *named, unsigned *wire,
                               qs_error *err) {
    if (label >= circuit->n_labels)
        return qs_fail(err, QS_ERR_ARGUMENT,
                       "wire %u is out of range; the circuit has wires 0 to %u", label,
                       circuit->n_labels - 1);
    const size_t count = qs_max(circuit->n_wires, qs_bit_width(*named));
    for (*wire = 0; *wire < count && circuit->labels[*wire] != label;)
        ++*wire;
    if (*wire == QS_MAX_WIRES)
        return qs_fail(err, QS_ERR_LIMIT,
                       "using wire %u would make %d wires in use; the most is %d, counting every "
                       "wire that a gate, start or output names",
                       label, QS_MAX_WIRES + 1, QS_MAX_WIRES);
    circuit->labels[*wire] = label;
    *named |= 1U << *wire;
    return QS_OK;
}

void qs_circuit_keep_wires(qs_circuit *circuit, uint32_t named) {
    circuit->n_wires = (unsigned)qs_max(circuit->n_wires, qs_bit_width(named));
}

qs_status qs_circuit_claim_wire(qs_circuit *circuit, unsigned label, uint32_t *named,
                                unsigned *wire, qs_error *err) {
    const uint32_t before = *named;
    QS_TRY(qs_circuit_find_wire(circuit, label, named, wire, err));
    if (*named == before)
        return qs_fail(err, QS_ERR_ARGUMENT,
                       "wire %u is used twice; the wires, and any controls, must all differ",
                       label);
    return QS_OK;
}

qs_status qs_circuit_list_wires(qs_circuit *circuit, const unsigned *labels, size_t count,
                                qs_wire_list *list, uint32_t *set, qs_error *err) {
    if (count < 1 || count > circuit->n_labels)
        return qs_fail(err, QS_ERR_ARGUMENT,
                       "%zu wires were given; there must be from 1 to the circuit's %u", count,
                       circuit->n_labels);
    if (!labels)
        return qs_fail(err, QS_ERR_ARGUMENT, "wires is NULL; it must be a valid pointer");
    *set = 0;
    list->count = 0;
    for (size_t i = 0; i < count; i++) {
        unsigned wire = 0;
        QS_TRY(qs_circuit_claim_wire(circuit, labels[i], set, &wire, err));
        list->at[list->count++] = (uint8_t)wire;
    }
    return QS_OK;
}

qs_status qs_circuit_require_bits(const qs_circuit *circuit, qs_error *err) {
    if (!circuit->bits.count && circuit->measures && circuit->mixed)
        return qs_fail(err, QS_ERR_LIMIT,
                       "an outcome of all the measured bits was asked for, but a density matrix of "
                       "up to %d wires cannot hold them all; ask for expectations or for the "
                       "probabilities of some wires, or measure into fewer bits",
                       QS_MAX_MIXED_WIRES);
    if (!circuit->bits.count && circuit->measures)
        return qs_fail(
            err, QS_ERR_LIMIT,
            "an outcome of all the measured bits was asked for, but with the idle qubits "
            "that are measured the circuit has more than the %d wires that can be "
            "simulated; ask for the probabilities of the wires that matter, or measure "
            "only those in the OpenQASM text",
            QS_MAX_WIRES);
    if (!circuit->bits.count)
        return qs_fail(err, QS_ERR_LIMIT,
                       "an outcome of all the circuit's %u wires was asked for, but at most %d "
                       "wires can be simulated, hidden ones included; ask for the probabilities of "
                       "the wires that matter, or measure those in the OpenQASM text",
                       circuit->n_labels, QS_MAX_WIRES);
    return QS_OK;
}
