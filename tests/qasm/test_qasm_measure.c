/* Measurements, resets and conditions, and the wires that defer them. */
#include "support/expect.h"
#include "support/qasm.h"
#include "support/target.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Checks the probabilities of the bits after these statements, and again after the circuit has been
 * written and read back. `outcomes` pairs outcomes with probabilities, as in "00 0.5 11 0.5". */
static void gives(const char *statements, const char *outcomes) {
    char *text = NULL;
    qasm_append(&text, "qubit[3] q; bit[3] c; bit d;", 1);
    qasm_append(&text, statements, 1);
    for (int pass = 0; pass < 2; pass++) {
        qs_circuit *circuit = qasm_read(text);
        assert_int_equal(qs_circuit_n_wires(circuit), 3);
        assert_int_equal(qs_circuit_n_bits(circuit), strcspn(outcomes, " "));
        expect_ok(qs_circuit_bit_probs(circuit, err));
        double *rest = qasm_outputs(circuit);
        for (char *at = (char *)outcomes; *at;) {
            const unsigned long outcome = strtoul(at, &at, 2);
            rest[outcome] -= strtod(at, &at);
        }
        for (size_t i = 0; i < qs_circuit_n_outputs(circuit); i++)
            expect(fabs(rest[i]) <= 1e-12, "%s\noutcome %zu is off by %g", text, i, rest[i]);
        free(rest);
        free(text);
        text = qasm_write(circuit);
        qs_circuit_destroy(circuit);
    }
    free(text);
}

TEST(a_bit_names_its_wire_unless_that_has_changed_since) {
    qs_circuit *circuit =
        qasm_read("qubit[3] q; bit[2] c; c[0] = measure q[2]; c[1] = measure q[0]; h q[0];");
    assert_int_equal(qs_circuit_bit_wire(circuit, 0), 2);
    assert_int_equal(qs_circuit_bit_wire(circuit, 1), QS_NO_WIRE);
    assert_int_equal(qs_circuit_bit_wire(circuit, 2), QS_NO_WIRE);
    qs_circuit_destroy(circuit);
}

TEST(the_bits_are_those_measured_in_the_order_declared) {
    gives("x q[0];", "100 1");
    gives("x q[0]; d = measure q[0]; measure q[1] -> c[2];", "01 1");
    gives("x q[0]; c = measure q[2:-1:0];", "001 1");
    gives("h q[0]; d = measure q[0]; bit e = measure q[0];", "00 0.5 11 0.5");
    gives("x q[1]; d = measure q[0]; d = measure q[1];", "1 1");
}

TEST(a_measurement_collapses_what_follows) {
    gives("h q[0]; c[0] = measure q[0]; h q[0]; c[1] = measure q[0];",
          "00 0.25 01 0.25 10 0.25 11 0.25");
    gives("h q[0]; d = measure q[0]; h q[0]; d = measure q[0];", "0 0.5 1 0.5");
}

TEST(resets) {
    gives("h q[0]; cx q[0], q[1]; reset q[0];", "000 0.5 010 0.5");
    gives("h q[0]; d = measure q[0]; reset q; c[0] = measure q[0];", "00 0.5 01 0.5");
    gives("h q[0]; d = measure q[0]; x q[0]; reset q[0]; c[0] = measure q[0];", "00 0.5 01 0.5");
    gives("h q[0]; x q[1]; d = measure q[0]; if (d) reset q; c[0:1] = measure q[0:1];",
          "010 0.5 001 0.5");
    gives("for int i in [1:100] reset q;", "000 1");
}

/* These need more than 32 wires unless hidden ones are used again. */
TEST(many_rounds_on_few_qubits) {
    gives("for i in [1:101] { h q[0]; d = measure q[0]; if (d) x q[0]; if (!d) x q[1];"
          "if (d) x q[1]; } c[0:1] = measure q[0:1];",
          "010 0.5 011 0.5");
    gives("h q[2]; c[2] = measure q[2]; reset q[2]; for i in [1:60] { h q[0]; reset q[0]; }"
          "if (c[2]) x q[1]; d = measure q[1];",
          "00 0.5 11 0.5");
    gives("for i in [1:50] { h q[0]; c[0] = measure q[0]; if (c[0]) { reset q[0]; d = measure q[0];"
          "} } x q[1]; c[0] = measure q[1];",
          "10 1");
    /* Each round takes a 1 to 0 with probability 1/2, so after 45 rounds almost none is left. */
    gives("x q[1]; for i in [1:45] { h q[0]; d = measure q[0]; if (d) reset q[1]; }"
          "c[0] = measure q[1];",
          "00 0.5 01 0.5");
}

/* Each round measures wire 0, which leaves cos(0.3) of its Z. */
static qs_circuit *rounds(unsigned count) {
    char text[256];
    snprintf(text, sizeof text,
             "qubit[2] q; bit[%u] c; for i in [0:%u] { ry(0.3) q[0]; cx q[0], q[1];"
             "c[i] = measure q[1]; if (c[i]) x q[1]; }",
             count, count - 1);
    return qasm_read(text);
}

TEST(bits_that_no_output_reads_take_no_memory) {
    static const unsigned counts[] = {3, 12, 30, 40, 500};
    for (size_t i = 0; i < COUNT(counts); i++) {
        qs_circuit *circuit = rounds(counts[i]);
        assert_int_equal(qs_circuit_is_mixed(circuit), counts[i] > 30);
        expect_ok(qs_circuit_expval(circuit, "Z0", err));
        expect_ok(qs_circuit_expval(circuit, "Z1", err));
        double outputs[2];
        qs_simulator *simulator = NULL;
        expect_ok(qs_simulator_create(
            circuit, &(qs_options){.devices = "cpu", .max_memory = 1 << 20}, &simulator, err));
        expect_ok(qs_simulator_run(simulator, &(qs_batch){.outputs = {outputs, 1, 2}}, err));
        expect_near(outputs[0], pow(cos(0.3), counts[i]), 1e-12);
        expect_near(outputs[1], 1, 1e-12);
        qs_simulator_destroy(simulator);
        qs_circuit_destroy(circuit);
    }
}

TEST(an_outcome_cannot_have_bits_that_were_given_up) {
    qs_circuit *circuit = rounds(40);
    assert_int_equal(qs_circuit_n_bits(circuit), 0);
    expect_error(QS_ERR_LIMIT, qs_circuit_bit_probs(circuit, err), "density matrix", "fewer bits");
    qs_circuit_destroy(circuit);
}

TEST(conditions) {
    const struct {
        const char *text;
        unsigned holds; /* bit n says whether the condition holds for c == n */
    } cases[] = {
        {"c == 6", 0x40},
        {"c != 1", 0xFD},
        {"c == 9", 0},
        {"c == \"011\"", 0x08},
        {"c < 3", 0x07},
        {"c", 0xFE},
        {"!c[0] && c[2]", 0x50},
        {"c[0] || c[-2] == 1", 0xEE},
        {"c[0] ^ c[1] ^ c[2]", 0x96},
        {"(c & 5) == 4", 0x50},
        {"~c == 1", 0x40},
        {"c << 1 == 2", 0x22},
        {"int[3](c) < 0", 0xF0},
        {"int(c) >= 6", 0xC0},
        {"c[1] == true", 0xCC},
        {"uint[3](c) == 6", 0x40},
        {"int[3](c) == 3 || int[3](c) == -1", 0x88},
        {"(int(c[1]) << 1 | c[0]) == 2", 0x44},
        {"(2 ^ c) == 3", 0x02},
        {"c + 7 == 9", 0x04},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        char text[256], outcomes[256] = "";
        snprintf(text, sizeof text,
                 "h q; c = measure q; reset q[0]; if (%s) { x q[0]; } else { z q[0]; }"
                 "d = measure q[0];",
                 cases[i].text);
        for (unsigned c = 0; c < 8; c++)
            snprintf(outcomes + strlen(outcomes), 16, "%s%u%u%u%u 0.125", c ? " " : "", c & 1,
                     c >> 1 & 1, c >> 2, cases[i].holds >> c & 1);
        gives(text, outcomes);
    }
    gives("if (d == 0) x q[0]; if (c == 1) x q[1];", "100 1");
    gives("h q[0]; d = measure q[0]; if (d) { if (!d) x q[1]; else x q[2]; } c = measure q;",
          "0000 0.5 1011 0.5");
}

TEST(a_measurement_under_a_condition_keeps_the_old_bit_elsewhere) {
    gives("h q[0]; x q[1]; d = measure q[0]; c[0] = measure q[1]; if (d) c[0] = measure q[2];",
          "10 0.5 01 0.5");
    gives("h q[0]; d = measure q[0]; if (d) { reset q[0]; h q[0]; d = measure q[0]; x q[1]; }"
          "c[1] = measure q[1];",
          "00 0.5 10 0.25 11 0.25");
}

static double x_of_first(const char *text) {
    qs_circuit *read = qasm_read(text);
    char *written = qasm_write(read);
    qs_circuit *again = qasm_read(written);
    expect_ok(qs_circuit_expval(read, "X0", err));
    expect_ok(qs_circuit_expval(again, "X0", err));
    double *outputs = qasm_outputs(read);
    const double x = outputs[0];
    qasm_expect_same(again, read, written);
    free(outputs);
    free(written);
    return x;
}

TEST(only_final_measurements_collapse_nothing) {
#define MEASURED "qubit a; qubit b; bit c; gate none k {} h a; c = measure a;"
    expect_near(x_of_first(MEASURED "barrier a; h b;"), 1, 1e-12);
    expect_near(x_of_first(MEASURED "if (c) z b;"), 0, 1e-12);
    expect_near(x_of_first(MEASURED "cz a, b;"), 0, 1e-12);
    expect_near(x_of_first(MEASURED "none a;"), 0, 1e-12);
}

TEST(hidden_wires_cannot_be_named) {
    qs_circuit *circuit = qasm_read("qubit a; h a; reset a; qubit b;");
    const unsigned hidden[] = {2};
    expect_error(QS_ERR_ARGUMENT, qs_circuit_gate(circuit, "x", NULL, 0, hidden, 1, NULL, err),
                 "0 to 1");
    expect_error(QS_ERR_ARGUMENT, qs_circuit_expval(circuit, "Z2", err), "0 to 1");
    expect_error(QS_ERR_ARGUMENT, qs_circuit_probs(circuit, hidden, 1, err), "0 to 1");
    expect_error(QS_ERR_ARGUMENT, qs_circuit_state(circuit, err), "resets", "no one state");
    qs_circuit_destroy(circuit);
}

TEST(a_start_cannot_come_before_a_measurement_that_has_been_read) {
    qs_circuit *circuit = qasm_read("qubit[2] q; bit c = measure q[0]; if (c) x q[1];");
    qs_angle angles[2];
    expect_ok(qs_circuit_inputs(circuit, 2, angles, err));
    expect_error(QS_ERR_ARGUMENT,
                 qs_circuit_amplitudes(circuit, angles, NULL, 2, (unsigned[]){0}, 1, err),
                 "already used");
    qs_circuit_destroy(circuit);
}

static void check_shots(const qs_circuit *circuit, const target *t) {
    enum { SHOTS = 4000 };
    static uint64_t outcomes[SHOTS];
    const qs_batch batch = {.precision = QS_FLOAT32,
                            .outputs = {outcomes, 1, SHOTS},
                            .shots = &(qs_shots){.seeded = true}};
    qs_simulator *simulator = NULL;
    expect_ok(
        qs_simulator_create(circuit, &(qs_options){.devices = t->device.name}, &simulator, err));
    expect_ok(qs_simulator_run(simulator, &batch, err));
    qs_simulator_destroy(simulator);
    double ones = 0;
    for (size_t i = 0; i < SHOTS; i++) {
        expect(outcomes[i] == 4 || outcomes[i] == 3, "%s: shot %zu is wrong", t->name, i);
        ones += outcomes[i] == 3;
    }
    expect_near(ones / SHOTS, 0.25, 5 * sqrt(0.25 * 0.75 / SHOTS));
}

TEST(shots_are_of_the_bits_on_every_device) {
    for (unsigned width = 3; width <= 13; width += 10) {
        char text[256];
        snprintf(text, sizeof text,
                 "qubit[%u] q; bit[4] c; h q[2:]; x q[1]; ry(pi / 3) q[0]; c[3] = measure q[0];"
                 "if (c[3]) x q[1]; c[0] = measure q[1]; c[2] = measure q[0];",
                 width);
        qs_circuit *circuit = qasm_read(text);
        FOR_EACH_TARGET(t) {
            check_shots(circuit, t);
        }
        qs_circuit_destroy(circuit);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_bit_names_its_wire_unless_that_has_changed_since),
        cmocka_unit_test(the_bits_are_those_measured_in_the_order_declared),
        cmocka_unit_test(a_measurement_collapses_what_follows),
        cmocka_unit_test(resets),
        cmocka_unit_test(many_rounds_on_few_qubits),
        cmocka_unit_test(bits_that_no_output_reads_take_no_memory),
        cmocka_unit_test(an_outcome_cannot_have_bits_that_were_given_up),
        cmocka_unit_test(conditions),
        cmocka_unit_test(a_measurement_under_a_condition_keeps_the_old_bit_elsewhere),
        cmocka_unit_test(only_final_measurements_collapse_nothing),
        cmocka_unit_test(hidden_wires_cannot_be_named),
        cmocka_unit_test(a_start_cannot_come_before_a_measurement_that_has_been_read),
        cmocka_unit_test(shots_are_of_the_bits_on_every_device),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
