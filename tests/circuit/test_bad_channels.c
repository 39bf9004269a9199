/* Channels that break a rule are refused by name: when they are appended if they are constant, and
 * otherwise by the call, which names the row too. */
#include "support/expect.h"
#include "support/target.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define WIRES(...) ((const unsigned[]){__VA_ARGS__})

static qs_circuit *circuit_of(unsigned n_wires) {
    qs_circuit *circuit = NULL;
    expect_ok(qs_circuit_create(n_wires, &circuit, err));
    return circuit;
}

static qs_angle constant(qs_circuit *circuit, double value) {
    qs_angle out;
    expect_ok(qs_angle_constant(circuit, value, &out, err));
    return out;
}

typedef struct bad_strengths {
    const char *name;
    size_t count;
    double bad[4], good[4];
    const char *words;
} bad_strengths;

static const bad_strengths cases[] = {
    {"depolarizing", 1, {1.5}, {1}, "1.5"},
    {"bit_flip", 1, {-0.25}, {0}, "-0.25"},
    {"phase_flip", 1, {1.0009765625}, {1}, "from 0 to 1"},
    {"amplitude_damping", 1, {-1}, {0.5}, "from 0 to 1"},
    {"phase_damping", 1, {2}, {0.5}, "from 0 to 1"},
    {"generalized_amplitude_damping", 2, {0.5, 1.25}, {0.5, 1}, "1.25"},
    {"reset_error", 2, {0.5, 0.75}, {0.7, 0.3}, "add up to 1.25"},
    {"readout_error", 2, {0.5, -0.5}, {1, 1}, "-0.5"},
    {"thermal_relaxation", 4, {1.5, 1, 1, 1}, {1, 1, 2, 0}, "from 0 to 1"},
    {"thermal_relaxation", 4, {0, 0, 1, 1}, {0, 1, 1, 1}, "t1 is 0"},
    {"thermal_relaxation", 4, {0, 1, -1, 1}, {0, 1, 1, 1}, "t2 is -1"},
    {"thermal_relaxation", 4, {0, 1, 2.5, 1}, {0, 0.3, 0.6, 1}, "twice t1"},
    {"thermal_relaxation", 4, {0, 1, 1, -1}, {0, 1, 1, 1}, "time is -1"},
};

TEST(constant_strengths_out_of_range) {
    for (const bad_strengths *c = cases; c < cases + COUNT(cases); c++) {
        qs_circuit *circuit = circuit_of(2);
        qs_angle strengths[4];
        for (size_t i = 0; i < c->count; i++)
            strengths[i] = constant(circuit, c->bad[i]);
        expect_error(QS_ERR_ARGUMENT,
                     qs_circuit_channel(circuit, c->name, strengths, c->count, WIRES(1), 1, err),
                     c->name, c->words);
        assert_false(qs_circuit_is_mixed(circuit));
        qs_circuit_destroy(circuit);
    }
}

/* Runs three rows of which the last has the `bad` parameters, in float32, with outputs and with
 * shots. As shared weights, they have no row to blame. Destroys the circuit. */
static void refused_in_calls(qs_circuit *circuit, const double *good, const double *bad,
                             const char *name, const char *words) {
    enum { ROWS = 3, MOST = 32 };
    const size_t n_inputs = qs_circuit_n_inputs(circuit), n_weights = qs_circuit_n_weights(circuit);
    const size_t count = n_inputs + n_weights;
    float data[ROWS * MOST];
    uint64_t outputs[ROWS * MOST];
    for (size_t i = 0; i < ROWS * count; i++)
        data[i] = (float)(i / count == ROWS - 1 ? bad : good)[i % count];
    FOR_EACH_TARGET(t) {
        qs_simulator *simulator = NULL;
        expect_ok(qs_simulator_create(circuit, &(qs_options){.devices = t->device.name}, &simulator,
                                      err));
        for (int shots = 0; shots < 2; shots++) {
            qs_failure failure;
            qs_batch batch = {.precision = QS_FLOAT32,
                              .inputs = {data, ROWS - 1, n_inputs},
                              .weights = {data, 1, n_weights},
                              .outputs = {outputs, ROWS - 1, qs_circuit_n_outputs(circuit)},
                              .shots = shots ? &(qs_shots){0} : NULL,
                              .failure = &failure};
            expect_ok(qs_simulator_run(simulator, &batch, err));
            batch.inputs.rows = batch.outputs.rows = ROWS;
            batch.weights.data = data + (ROWS - 1) * count;
            expect_error(QS_ERR_ARGUMENT, qs_simulator_run(simulator, &batch, err), name, words,
                         n_inputs ? "row 2" : NULL);
            assert_int_equal(failure.has_row, n_inputs > 0);
        }
        qs_simulator_destroy(simulator);
    }
    qs_circuit_destroy(circuit);
}

/* No expectation depends on the channel's wire, but it is checked all the same. */
TEST(parameters_out_of_range) {
    for (const bad_strengths *c = cases; c < cases + COUNT(cases); c++) {
        for (int shared = 0; shared < 2; shared++) {
            qs_circuit *circuit = circuit_of(2);
            qs_angle strengths[4];
            expect_ok((shared ? qs_circuit_weights : qs_circuit_inputs)(circuit, c->count,
                                                                        strengths, err));
            expect_ok(qs_circuit_channel(circuit, c->name, strengths, c->count, WIRES(1), 1, err));
            expect_ok(qs_circuit_expval(circuit, "Z0", err));
            refused_in_calls(circuit, c->good, c->bad, c->name, c->words);
        }
    }
}

TEST(pauli_errors) {
    qs_circuit *circuit = circuit_of(12);
    qs_angle p[] = {constant(circuit, 0.75), constant(circuit, 0.5)};
    expect_error(QS_ERR_ARGUMENT, qs_circuit_pauli_error(circuit, WORDS("X0", "Z1"), p, 2, err),
                 "pauli_error", "add up to 1.25");
    expect_error(QS_ERR_ARGUMENT, qs_circuit_pauli_error(circuit, WORDS("XZ"), p, 1, err),
                 "pauli_error", "names no wire");
    expect_error(QS_ERR_ARGUMENT, qs_circuit_pauli_error(circuit, WORDS("X0"), p, 2, err),
                 "string 1 is NULL");
    expect_error(QS_ERR_ARGUMENT, qs_circuit_pauli_error(circuit, NULL, NULL, 0, err),
                 "at least 1");
    expect_error(
        QS_ERR_LIMIT,
        qs_circuit_pauli_error(circuit, WORDS("X0 X1 X2 X3 X4 X5 X6 X7 X8 X9 X10"), p, 1, err),
        "11 wires", "the most is 10");
    qs_circuit_destroy(circuit);

    circuit = circuit_of(5);
    expect_ok(qs_circuit_inputs(circuit, 2, p, err));
    expect_ok(qs_circuit_pauli_error(circuit, WORDS("X0 Z1", "Y2"), p, 2, err));
    expect_ok(qs_circuit_bit_probs(circuit, err));
    refused_in_calls(circuit, (double[]){0.1, 0.9}, (double[]){0.25, 1}, "pauli_error", "1.25");
}

TEST(kraus_matrices_must_keep_the_trace) {
    qs_circuit *circuit = circuit_of(2);
    const double leaky[] = {1, 0, 0, 0, 0, 0, 0.5, 0, 0, 0, 0.5, 0, 0, 0, 0, 0};
    expect_error(QS_ERR_ARGUMENT, qs_circuit_kraus(circuit, leaky, 2, WIRES(0), 1, err), "kraus",
                 "keep the trace", "row 1, column 1");
    expect_error(QS_ERR_ARGUMENT, qs_circuit_kraus(circuit, NULL, 0, WIRES(0), 1, err),
                 "at least 1");
    expect_error(QS_ERR_LIMIT, qs_circuit_kraus(circuit, leaky, SIZE_MAX, WIRES(0), 1, err),
                 "kraus");
    expect_ok(
        qs_circuit_kraus(circuit, (double[16]){1, [6] = 0.6, [11] = 0.8}, 2, WIRES(0), 1, err));
    qs_angle entries[8];
    expect_ok(qs_circuit_inputs(circuit, 8, entries, err));
    expect_ok(qs_circuit_kraus_angles(circuit, entries, NULL, 2, WIRES(1), 1, err));
    expect_ok(qs_circuit_expval(circuit, "Z0", err));
    refused_in_calls(circuit, (double[8]){1, 0, 0, 0.6, 0, 0.8}, (double[8]){1, 0, 0, 0.6, 0, 0.7},
                     "Kraus channel whose first wire is 1", "keep the trace");
}

static qs_status start_from(qs_circuit *circuit, const double *real, qs_error *err) {
    qs_angle entries[4];
    for (size_t i = 0; i < COUNT(entries); i++)
        entries[i] = constant(circuit, real[i]);
    return qs_circuit_mixed_state(circuit, entries, NULL, WIRES(0), 1, err);
}

TEST(a_mixed_start_must_be_a_density_matrix) {
    qs_circuit *circuit = circuit_of(1);
    expect_error(QS_ERR_ARGUMENT, start_from(circuit, (double[]){0.5, 0.1, 0.2, 0.5}, err),
                 "mixed_state", "Hermitian");
    expect_error(QS_ERR_ARGUMENT, start_from(circuit, (double[]){0.5, 0, 0, 1}, err),
                 "trace is 1.5");
    expect_error(QS_ERR_ARGUMENT, start_from(circuit, (double[]){0.5, 0.6, 0.6, 0.5}, err),
                 "eigenvalue");
    expect_ok(start_from(circuit, (double[]){0.5, 0.5, 0.5, 0.5}, err));
    expect_error(QS_ERR_ARGUMENT, start_from(circuit, (double[]){1, 0, 0, 0}, err), "already used");
    qs_circuit_destroy(circuit);

    static const double bad[][4] = {{0.5, 0.1, 0.2, 0.5}, {0.5, 0, 0, 1}};
    for (size_t i = 0; i < COUNT(bad); i++) {
        qs_angle entries[4];
        circuit = circuit_of(1);
        expect_ok(qs_circuit_inputs(circuit, 4, entries, err));
        expect_ok(qs_circuit_mixed_state(circuit, entries, NULL, WIRES(0), 1, err));
        expect_ok(qs_circuit_density_matrix(circuit, WIRES(0), 1, err));
        refused_in_calls(circuit, (double[]){0.3, 0.1, 0.1, 0.7}, bad[i], "mixed_state on wire 0",
                         i ? "trace" : "Hermitian");
    }
}

/* These rules are those of any circuit, but a mixed program keeps them in its own way. */
TEST(starts_and_angles_outside_the_light_cone) {
    static const char *const words[] = {"all zero", "0 or 1", "finite", "not unitary"};
    static const double good[] = {1, 0, 0, 1}, bad[][4] = {{0}, {0.5}, {-1}, {1, 1, 1, 1}};
    for (size_t i = 0; i < COUNT(words); i++) {
        qs_circuit *circuit = circuit_of(2);
        qs_angle x[4];
        expect_ok(qs_circuit_inputs(circuit, 4, x, err));
        if (i == 2)
            expect_ok(qs_angle_unary(circuit, QS_LOG, *x, x, err));
        expect_ok(i == 0   ? qs_circuit_amplitudes(circuit, x, NULL, 2, WIRES(1), 1, err)
                  : i == 1 ? qs_circuit_basis_state(circuit, x, WIRES(1), 1, err)
                  : i == 2 ? qs_circuit_gate(circuit, "rx", x, 1, WIRES(1), 1, NULL, err)
                           : qs_circuit_unitary_angles(circuit, x, NULL, WIRES(1), 1, NULL, err));
        expect_ok(qs_circuit_channel(circuit, "reset", NULL, 0, WIRES(1), 1, err));
        expect_ok(qs_circuit_expval(circuit, "Z0", err));
        refused_in_calls(circuit, good, bad[i], words[i], words[i]);
    }
}

TEST(names_and_counts) {
    qs_circuit *circuit = circuit_of(2);
    const qs_angle p = constant(circuit, 0.1);
    expect_error(QS_ERR_ARGUMENT,
                 qs_circuit_channel(circuit, "depolarising", &p, 1, WIRES(0), 1, err),
                 "unknown channel", "depolarizing");
    expect_error(QS_ERR_ARGUMENT, qs_circuit_channel(circuit, "reset", &p, 1, WIRES(0), 1, err),
                 "reset takes 0 strengths");
    expect_error(QS_ERR_ARGUMENT,
                 qs_circuit_channel(circuit, "bit_flip", &p, 1, WIRES(0, 1), 2, err),
                 "bit_flip takes 1 wire");
    expect_error(QS_ERR_ARGUMENT,
                 qs_circuit_channel(circuit, "depolarizing", &p, 1, WIRES(1, 1), 2, err),
                 "depolarizing", "twice");
    qs_circuit_destroy(circuit);
}

TEST(a_mixed_circuit_has_no_state) {
    qs_circuit *pure = circuit_of(1), *mixed = circuit_of(1);
    expect_ok(qs_circuit_state(pure, err));
    expect_error(QS_ERR_ARGUMENT, qs_circuit_channel(pure, "reset", NULL, 0, WIRES(0), 1, err),
                 "reset", "density matrix");
    expect_error(QS_ERR_ARGUMENT, qs_circuit_density_matrix(pure, WIRES(0), 1, err), "only output");
    expect_ok(qs_circuit_channel(mixed, "reset", NULL, 0, WIRES(0), 1, err));
    expect_error(QS_ERR_ARGUMENT, qs_circuit_state(mixed, err), "density matrix");
    expect_ok(qs_circuit_density_matrix(mixed, WIRES(0), 1, err));
    expect_error(QS_ERR_ARGUMENT, qs_circuit_expval(mixed, "Z0", err), "only output");
    qs_circuit_destroy(pure);
    qs_circuit_destroy(mixed);
}

TEST(sixteen_wires_are_too_many) {
    qs_circuit *circuit = circuit_of(16);
    for (unsigned wire = 0; wire < 16; wire++)
        expect_ok(qs_circuit_gate(circuit, "h", NULL, 0, &wire, 1, NULL, err));
    expect_ok(qs_circuit_channel(circuit, "bit_flip", (qs_angle[]){constant(circuit, 0.1)}, 1,
                                 WIRES(0), 1, err));
    qs_simulator *simulator = NULL;
    uint64_t outcome = 0;
    expect_ok(qs_simulator_create(circuit, &(qs_options){.devices = "cpu"}, &simulator, err));
    const qs_batch batch = {.outputs = {&outcome, 1, 1}, .shots = &(qs_shots){0}};
    expect_error(QS_ERR_LIMIT, qs_simulator_run(simulator, &batch, err), "density matrix",
                 "16 wires", "the most is 15");
    qs_simulator_destroy(simulator);
    qs_circuit_destroy(circuit);
}

TEST(openqasm_has_no_channel_but_reset) {
    qs_circuit *circuit = circuit_of(2);
    char text[256];
    size_t length = 0;
    expect_ok(qs_circuit_channel(circuit, "reset", NULL, 0, WIRES(1), 1, err));
    expect_ok(qs_circuit_to_qasm(circuit, text, sizeof text, &length, err));
    assert_non_null(strstr(text, "\nreset q[1];\n"));
    expect_ok(qs_circuit_channel(circuit, "phase_damping", (qs_angle[]){constant(circuit, 0.1)}, 1,
                                 WIRES(0), 1, err));
    expect_error(QS_ERR_ARGUMENT, qs_circuit_to_qasm(circuit, text, sizeof text, &length, err),
                 "OpenQASM", "phase_damping");
    qs_circuit_destroy(circuit);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(constant_strengths_out_of_range),
                                       cmocka_unit_test(parameters_out_of_range),
                                       cmocka_unit_test(pauli_errors),
                                       cmocka_unit_test(kraus_matrices_must_keep_the_trace),
                                       cmocka_unit_test(a_mixed_start_must_be_a_density_matrix),
                                       cmocka_unit_test(starts_and_angles_outside_the_light_cone),
                                       cmocka_unit_test(names_and_counts),
                                       cmocka_unit_test(a_mixed_circuit_has_no_state),
                                       cmocka_unit_test(sixteen_wires_are_too_many),
                                       cmocka_unit_test(openqasm_has_no_channel_but_reset)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
