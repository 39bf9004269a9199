/* Appending output columns to a circuit. */
#include "circuit/circuit.h"

#include <math.h>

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
    QS_TRY(qs_circuit_check_room(circuit->terms.count, n_terms, "terms", err));
    QS_TRY(qs_array_reserve(&circuit->terms, n_terms, err));

    /* The terms count only once all of them have passed. */
    qs_output_term *added = circuit->terms.items + circuit->terms.count;
    for (size_t i = 0; i < n_terms; i++) {
        if (!terms[i].paulis)
            return qs_fail(err, QS_ERR_ARGUMENT,
                           "term %zu: paulis is NULL; it must be a valid pointer", i);
        if (!isfinite(terms[i].coefficient))
            return qs_fail(err, QS_ERR_ARGUMENT,
                           "term %zu: the coefficient is %g; it must be finite", i,
                           terms[i].coefficient);
        QS_TRY(qs_pauli_parse(terms[i].paulis, circuit->n_wires, &added[i].pauli, err));
        added[i].coefficient = terms[i].coefficient;
        added[i].output = (uint32_t)circuit->n_outputs;
    }
    circuit->terms.count += n_terms;
    circuit->n_outputs++;
    return QS_OK;
}
