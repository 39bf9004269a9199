/* Giving wires a start other than |0>. */
#include "base/integers.h"
#include "base/operators.h"
#include "circuit/circuit.h"
#include "circuit/row_rules.h"

qs_status qs_circuit_check_unused(const qs_circuit *circuit, uint32_t set, qs_error *err) {
    if (set & circuit->used_wires)
        return qs_fail(err, QS_ERR_ARGUMENT,
                       "wire %u is already used; a start must come before all else on its wires",
                       circuit->labels[qs_lowest_bit(set & circuit->used_wires)]);
    return QS_OK;
}

static qs_status list_fresh_wires(qs_circuit *circuit, const unsigned *wires, size_t n_wires,
                                  qs_wire_list *list, uint32_t *set, qs_error *err) {
    QS_TRY(qs_circuit_list_wires(circuit, wires, n_wires, list, set, err));
    return qs_circuit_check_unused(circuit, *set, err);
}

static bool is_zero(const qs_circuit *circuit, uint32_t node) {
    return node == QS_NO_NODE ||
           (!circuit->nodes.items[node].depends && circuit->nodes.items[node].value == 0);
}

static qs_status add_amplitudes(qs_circuit *circuit, const qs_angle *real, const qs_angle *imag,
                                size_t count, const unsigned *wires, size_t n_wires,
                                qs_error *err) {
    qs_amplitude_start start = {.first = circuit->amplitudes.count, .count = count};
    uint32_t set = 0;
    QS_TRY(list_fresh_wires(circuit, wires, n_wires, &start.wires, &set, err));
    if (count < 1 || count > (size_t)1 << n_wires)
        return qs_fail(err, QS_ERR_ARGUMENT, "%zu were given; %zu wires take from 1 to %zu", count,
                       n_wires, (size_t)1 << n_wires);
    QS_TRY(qs_circuit_check_room(start.first, count, "amplitudes", err));
    QS_TRY(qs_array_reserve(&circuit->amplitudes, count, err));

    /* The amplitudes are written past the end of the array, and become part of it only once all of
     * them have passed their checks. */
    qs_complex_nodes *added = circuit->amplitudes.items + start.first;
    bool all_zero = true;
    for (size_t i = 0; i < count; i++) {
        QS_TRY(qs_circuit_check_angle(circuit, real[i], err));
        if (imag)
            QS_TRY(qs_circuit_check_angle(circuit, imag[i], err));
        added[i] = (qs_complex_nodes){real[i].node, imag ? imag[i].node : QS_NO_NODE};
        all_zero &= is_zero(circuit, added[i].re) && is_zero(circuit, added[i].im);
    }
    if (all_zero)
        return qs_check_amplitudes(count, wires[0], 0, QS_FLOAT64, err);
    QS_TRY(qs_array_push(&circuit->starts, err, start));
    circuit->amplitudes.count += count;
    circuit->used_wires |= set;
    qs_circuit_keep_wires(circuit, set);
    return QS_OK;
}

qs_status qs_circuit_amplitudes(qs_circuit *circuit, const qs_angle *real, const qs_angle *imag,
                                size_t count, const unsigned *wires, size_t n_wires,
                                qs_error *err) {
    QS_REQUIRE(circuit);
    if (count)
        QS_REQUIRE(real);
    return qs_about("amplitudes", add_amplitudes(circuit, real, imag, count, wires, n_wires, err),
                    err);
}

/* Starts one wire from a bit. A constant bit becomes X or the identity, which is exact and costs
 * nothing. Any other bit b becomes RY(pi * b), behind a QS_BIT node that checks b. The caller has
 * reserved room for the node and the gate call. */
static qs_status add_bit(qs_circuit *circuit, uint32_t node, unsigned wire, qs_error *err) {
    const qs_node bit = circuit->nodes.items[node];
    qs_gate_call call = {.gate = qs_gate_find(bit.value > 0.5 ? "x" : "id"), .targets = {wire}};
    if (bit.depends) {
        call.gate = &qs_basis_bit;
        call.angles[0] = (uint32_t)circuit->nodes.count;
        circuit->nodes.items[circuit->nodes.count++] = (qs_node){.kind = QS_NODE_OPERATOR,
                                                                 .depends = bit.depends,
                                                                 .column = circuit->labels[wire],
                                                                 .op = QS_BIT,
                                                                 .a = node,
                                                                 .b = node};
    }
    return qs_circuit_append(circuit, &call, 1U << wire, 1, NULL, err);
}

static qs_status add_bits(qs_circuit *circuit, const qs_angle *bits, const unsigned *wires,
                          size_t n_wires, qs_error *err) {
    qs_wire_list list;
    uint32_t set = 0;
    QS_TRY(list_fresh_wires(circuit, wires, n_wires, &list, &set, err));
    for (size_t i = 0; i < n_wires; i++) {
        QS_TRY(qs_circuit_check_angle(circuit, bits[i], err));
        const qs_node *bit = &circuit->nodes.items[bits[i].node];
        if (!bit->depends)
            QS_TRY(qs_check_bit(bit->value, wires[i], err));
    }
    QS_TRY(qs_circuit_reserve_nodes(circuit, n_wires, err));
    QS_TRY(qs_circuit_check_room(circuit->n_gates, n_wires, "gates", err));
    QS_TRY(qs_array_reserve(&circuit->calls, n_wires, err));
    for (size_t i = 0; i < n_wires; i++)
        QS_TRY(add_bit(circuit, bits[i].node, list.at[i], err));
    return QS_OK;
}

qs_status qs_circuit_basis_state(qs_circuit *circuit, const qs_angle *bits, const unsigned *wires,
                                 size_t n_wires, qs_error *err) {
    QS_REQUIRE(circuit);
    if (n_wires)
        QS_REQUIRE(bits);
    return qs_about("basis_state", add_bits(circuit, bits, wires, n_wires, err), err);
}
