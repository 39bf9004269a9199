#include "support/qasm.h"

#include "support/expect.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

qs_circuit *qasm_read(const char *text) {
    qs_circuit *circuit = NULL;
    qs_error err = {""};
    const qs_status status = qs_circuit_from_qasm(text, strlen(text), NULL, &circuit, &err);
    expect(status == QS_OK, "%s\nis refused: %s", text, err.message);
    return circuit;
}

char *qasm_write(const qs_circuit *circuit) {
    size_t length = 0;
    expect_ok(qs_circuit_to_qasm(circuit, NULL, 0, &length, err));
    char *text = allocate(length + 1, 1);
    expect_ok(qs_circuit_to_qasm(circuit, text, length + 1, &length, err));
    assert_int_equal(strlen(text), length);
    return text;
}

double *qasm_outputs(const qs_circuit *circuit) {
    const size_t n_inputs = qs_circuit_n_inputs(circuit), n_weights = qs_circuit_n_weights(circuit);
    double *data = allocate(n_inputs + n_weights + 1, sizeof *data);
    for (size_t i = 0; i < n_inputs + n_weights; i++)
        data[i] = i < n_inputs ? 0.7 + (double)i : -0.4 - (double)(i - n_inputs);
    double *outputs = allocate(qs_circuit_n_outputs(circuit), sizeof *outputs);
    const qs_batch batch = {.inputs = {data, 1, n_inputs},
                            .weights = {data + n_inputs, 1, n_weights},
                            .outputs = {outputs, 1, qs_circuit_n_outputs(circuit)}};
    qs_simulator *simulator = NULL;
    expect_ok(qs_simulator_create(circuit, &(qs_options){.devices = "cpu"}, &simulator, err));
    expect_ok(qs_simulator_run(simulator, &batch, err));
    qs_simulator_destroy(simulator);
    free(data);
    return outputs;
}

void qasm_expect_same(qs_circuit *actual, qs_circuit *expected, const char *what) {
    assert_int_equal(qs_circuit_n_outputs(actual), qs_circuit_n_outputs(expected));
    double *found = qasm_outputs(actual), *wanted = qasm_outputs(expected);
    for (size_t i = 0; i < qs_circuit_n_outputs(actual); i++)
        expect(fabs(found[i] - wanted[i]) <= 1e-12, "%s\noutput %zu is %.15g, and not %.15g", what,
               i, found[i], wanted[i]);
    free(found);
    free(wanted);
    qs_circuit_destroy(actual);
    qs_circuit_destroy(expected);
}

void qasm_append(char **text, const char *piece, size_t times) {
    char *longer = allocate((*text ? strlen(*text) : 0) + times * strlen(piece) + 1, 1);
    char *end = stpcpy(longer, *text ? *text : "");
    while (times--)
        end = stpcpy(end, piece);
    free(*text);
    *text = longer;
}
