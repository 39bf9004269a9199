/* Appending output columns to a circuit. */
#include "circuit/circuit.h"

#include <math.h>

/* `sole` names the new output if it must be the only one, and is otherwise NULL. */
static qs_status check_columns(const qs_circuit *circuit, size_t columns, const char *sole,
                               qs_error *err) {
    if (circuit->outputs_state || circuit->density.count)
        sole = circuit->outputs_state ? "state" : "density matrix";
    if (sole && circuit->n_outputs)
        return qs_fail(err, QS_ERR_ARGUMENT,
                       "the %s must be a circuit's only output, and this one has %zu columns "
                       "of output already",
                       sole, circuit->n_outputs);
    if (columns > QS_MAX_OUTPUTS - circuit->n_outputs)
        return qs_fail(
            err, QS_ERR_LIMIT,
            "cannot add %zu output columns to the circuit's %zu; it may have %zu at most", columns,
            circuit->n_outputs, QS_MAX_OUTPUTS);
    return QS_OK;
}

qs_status qs_circuit_expval(qs_circuit *circuit, const char *paulis, qs_error *err) {
    QS_REQUIRE(circuit);
    QS_REQUIRE(paulis);
    return qs_circuit_expval_sum(circuit, &(qs_term){paulis, 1}, 1, err);
}

qs_status qs_circuit_expval_sum(qs_circuit *circuit, const qs_term *terms, size_t n_terms,
                                qs_error *err) {
    QS_REQUIRE(circuit);
    if (n_terms == 0)
        return qs_fail(err, QS_ERR_ARGUMENT, "a sum of 0 terms was given; it needs at least 1");
    QS_REQUIRE(terms);
    QS_TRY(check_columns(circuit, 1, NULL, err));
    QS_TRY(qs_circuit_check_room(circuit->terms.count, n_terms, "terms", err));
    QS_TRY(qs_array_reserve(&circuit->terms, n_terms, err));

    /* The terms are written past the end of the array, and become part of it only once all of them
     * have passed their checks. */
    qs_output_term *added = circuit->terms.items + circuit->terms.count;
    uint32_t named = 0;
    for (size_t i = 0; i < n_terms; i++) {
        if (!terms[i].paulis)
            return qs_fail(err, QS_ERR_ARGUMENT,
                           "term %zu: paulis is NULL; it must be a valid pointer", i);
        if (!isfinite(terms[i].coefficient))
            return qs_fail(err, QS_ERR_ARGUMENT,
                           "term %zu: the coefficient is %g; it must be finite", i,
                           terms[i].coefficient);
        QS_TRY(qs_circuit_parse_pauli(circuit, terms[i].paulis, &named, &added[i].pauli, err));
        added[i].coefficient = terms[i].coefficient;
        added[i].output = (uint32_t)circuit->n_outputs;
    }
    circuit->terms.count += n_terms;
    circuit->n_outputs++;
    qs_circuit_keep_wires(circuit, named);
    return QS_OK;
}

static qs_status add_probs(qs_circuit *circuit, const qs_wire_list *wires, qs_error *err) {
    const qs_probs_output probs = {.wires = *wires, .column = (uint32_t)circuit->n_outputs};
    QS_TRY(check_columns(circuit, (size_t)1 << wires->count, NULL, err));
    QS_TRY(qs_circuit_check_room(circuit->probs.count, 1, "lists of probabilities", err));
    QS_TRY(qs_array_push(&circuit->probs, err, probs));
    circuit->n_outputs += (size_t)1 << wires->count;
    qs_circuit_keep_wires(circuit, qs_wire_set(wires));
    return QS_OK;
}

qs_status qs_circuit_probs(qs_circuit *circuit, const unsigned *wires, size_t n_wires,
                           qs_error *err) {
    QS_REQUIRE(circuit);
    qs_wire_list list;
    uint32_t set = 0;
    QS_TRY(
        qs_about("probs", qs_circuit_list_wires(circuit, wires, n_wires, &list, &set, err), err));
    return add_probs(circuit, &list, err);
}

qs_status qs_circuit_bit_probs(qs_circuit *circuit, qs_error *err) {
    QS_REQUIRE(circuit);
    QS_TRY(qs_about("probs", qs_circuit_require_bits(circuit, err), err));
    return add_probs(circuit, &circuit->bits, err);
}

qs_status qs_circuit_state(qs_circuit *circuit, qs_error *err) {
    QS_REQUIRE(circuit);
    if (circuit->mixed && !circuit->density.count)
        return qs_fail(err, QS_ERR_ARGUMENT,
                       "the circuit has a channel or a mixed start, so its state is not pure; ask "
                       "for the density matrix");
    if (qs_circuit_defers(circuit))
        return qs_fail(err, QS_ERR_ARGUMENT,
                       "the circuit resets a qubit or measures one before its end, so it has no "
                       "one state; ask for probabilities, expectations or shots");
    if (circuit->n_labels > QS_MAX_WIRES)
        return qs_fail(err, QS_ERR_LIMIT,
                       "the state spans all the circuit's %u wires, used or not, but at most %d "
                       "wires can be simulated",
                       circuit->n_labels, QS_MAX_WIRES);
    const size_t columns = (size_t)2 << circuit->n_wires;
    QS_TRY(check_columns(circuit, columns, "state", err));
    circuit->n_outputs = columns;
    circuit->outputs_state = true;
    return QS_OK;
}

static qs_status add_density_matrix(qs_circuit *circuit, const unsigned *wires, size_t n_wires,
                                    qs_error *err) {
    if (n_wires > QS_MAX_MIXED_WIRES)
        return qs_fail(err, QS_ERR_LIMIT, "%zu wires were given; the most is %d", n_wires,
                       QS_MAX_MIXED_WIRES);
    qs_wire_list list;
    uint32_t set = 0;
    QS_TRY(qs_circuit_list_wires(circuit, wires, n_wires, &list, &set, err));
    const size_t columns = (size_t)2 << 2 * n_wires;
    QS_TRY(check_columns(circuit, columns, "density matrix", err));
    circuit->n_outputs = columns;
    circuit->density = list;
    circuit->mixed = true;
    qs_circuit_keep_wires(circuit, set);
    return QS_OK;
}

qs_status qs_circuit_density_matrix(qs_circuit *circuit, const unsigned *wires, size_t n_wires,
                                    qs_error *err) {
    QS_REQUIRE(circuit);
    return qs_about("density_matrix", add_density_matrix(circuit, wires, n_wires, err), err);
}
