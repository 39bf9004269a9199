/* A circuit lists its operations as its caller gave them, and never shows a hidden wire. */
#include "support/expect.h"
#include "support/qasm.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct transcript {
    const qs_circuit *circuit;
    FILE *file;
} transcript;

/* Prints an angle with its operator's number first, as in op2(x0,w1). */
/* NOLINTNEXTLINE(misc-no-recursion): the angles of these tests are shallow. */
static void print_angle(const transcript *t, qs_angle angle) {
    qs_angle_parts parts;
    expect_ok(qs_angle_inspect(t->circuit, angle, &parts, err));
    if (parts.kind == QS_ANGLE_CONSTANT) {
        fprintf(t->file, "%g", parts.value);
    } else if (parts.kind != QS_ANGLE_OPERATOR) {
        fprintf(t->file, "%c%zu", parts.kind == QS_ANGLE_INPUT ? 'x' : 'w', parts.column);
    } else {
        fprintf(t->file, "op%d(", (int)parts.op);
        print_angle(t, parts.a);
        fputc(',', t->file);
        print_angle(t, parts.b);
        fputc(')', t->file);
    }
}

static bool print_operation(void *context, const qs_operation *op) {
    const transcript *t = context;
    fprintf(t->file, "%s%s%s", op->modifiers.inverse ? "inv " : "", op->name, op->paulis);
    for (size_t i = 0; i < op->n_angles; i++) {
        fputc(':', t->file);
        print_angle(t, op->angles[i]);
    }
    for (size_t i = 0; i < op->n_wires; i++)
        fprintf(t->file, " %u", op->wires[i]);
    for (size_t i = 0; i < op->modifiers.n_controls; i++)
        fprintf(t->file, " q%u=%u", op->modifiers.controls[i].wire,
                op->modifiers.controls[i].value);
    if (op->bit)
        fprintf(t->file, " >%u", op->bit);
    for (const qs_bit_test *c = op->conditions; c < op->conditions + op->n_conditions; c++)
        fprintf(t->file, " c%u%.*s=%u", c->bit, (int)c->age, "'''", c->value);
    fputc(';', t->file);
    return true;
}

/* Destroys the circuit. */
static void expect_list(qs_circuit *circuit, const char *expected) {
    char *text = NULL;
    size_t length = 0;
    transcript t = {circuit, open_memstream(&text, &length)};
    assert_non_null(t.file);
    expect_ok(qs_circuit_operations(circuit, print_operation, &t, err));
    fclose(t.file);
    assert_string_equal(text, expected);
    free(text);
    qs_circuit_destroy(circuit);
}

TEST(starts_and_gates_keep_the_callers_wires_and_angles) {
    qs_circuit *c = NULL;
    qs_angle x[2], w, half, sum;
    const qs_modifiers how = {.controls = &(qs_control){7, 0}, .n_controls = 1, .inverse = true};
    expect_ok(qs_circuit_create(100, &c, err));
    expect_ok(qs_circuit_inputs(c, 2, x, err));
    expect_ok(qs_circuit_weights(c, 1, &w, err));
    expect_ok(qs_angle_constant(c, 0.5, &half, err));
    expect_ok(qs_angle_binary(c, QS_SUBTRACT, x[1], half, &sum, err));
    expect_ok(qs_circuit_basis_state(c, x, (unsigned[]){7}, 1, err));
    expect_ok(qs_circuit_amplitudes(c, x, NULL, 2, (unsigned[]){90, 3}, 2, err));
    expect_ok(qs_circuit_gate(c, "crx", &sum, 1, (unsigned[]){3, 90}, 2, &how, err));
    expect_ok(qs_circuit_pauli_rotation(c, w, "Z7 Y90 X3", NULL, err));
    expect_ok(
        qs_circuit_unitary(c, (double[]){0, 0, 1, 0, 1, 0, 0, 0}, (unsigned[]){50}, 1, &how, err));
    expect_list(c, "amplitudes 90 3;basis_state:x0 7;inv crx:op1(x1,0.5) 3 90 q7=0;"
                   "pauli_rotationZYX:w0 7 90 3;inv unitary 50 q7=0;");
}

TEST(a_z_string_follows_the_targets) {
    expect_list(
        qasm_read("qubit[6] q; double_excitation(1) q[5], q[0], q[3], q[2];"
                  "inv @ ctrl @ fermionic_single_excitation(2) q[1], q[3], q[0], q[5], q[4];"),
        "double_excitation:1 5 0 3 2;inv fermionic_single_excitation:2 3 0 4 5 q1=1;");
}

TEST(measurements_resets_and_conditions) {
    expect_list(qasm_read("qubit[3] q; bit[3] c; h q[0]; c[1] = measure q[0]; reset q[0];"
                          "if (c[1]) cx q[2], q[1]; else reset q[1]; c[0] = measure q[2];"),
                "h 0;measure 0 >1;reset 0;cx 2 1 c1=1;reset 1 c1=0;measure 2;");
}

TEST(a_condition_may_test_an_earlier_value_of_a_bit) {
    expect_list(qasm_read("qubit q; bit c; c = measure q; if (c) c = measure q; else x q;"),
                "measure 0;measure 0 c0=1;x 0 c0'=0;");
}

TEST(assignments_and_bits_that_are_in_no_outcome) {
    expect_list(qasm_read("qubit q; bit tk_SCRATCH_BIT; bit[2] c; c = 2; c[0] = measure q;"
                          "tk_SCRATCH_BIT = !c[0]; if (tk_SCRATCH_BIT) h q;"),
                "clear_bit;set_bit >1;measure 0;clear_bit >2;set_bit >2 c0=0;h 0 c2=1;");
    expect_list(qasm_read("qubit[40] q; bit[40] c; c = measure q; h q[9]; h q[5];"),
                "measure 9;h 9;measure 5 >1;h 5;");
}

static bool stop(void *calls, const qs_operation *op __attribute__((unused))) {
    ++*(int *)calls;
    return false;
}

TEST(stopping_and_bad_arguments) {
    qs_circuit *c = qasm_read("qubit q; h q; x q;");
    qs_angle_parts parts;
    int calls = 0;
    assert_int_equal(qs_circuit_operations(c, stop, &calls, NULL), QS_ERR_CANCELLED);
    assert_int_equal(calls, 1);
    expect_error(QS_ERR_ARGUMENT, qs_circuit_operations(NULL, stop, NULL, err), "circuit");
    expect_error(QS_ERR_ARGUMENT, qs_circuit_operations(c, NULL, NULL, err), "visit");
    expect_error(QS_ERR_ARGUMENT, qs_angle_inspect(c, (qs_angle){0}, &parts, err), "unset");
    expect_error(QS_ERR_ARGUMENT, qs_angle_inspect(c, (qs_angle){0}, NULL, err), "out");
    qs_circuit_destroy(c);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(starts_and_gates_keep_the_callers_wires_and_angles),
        cmocka_unit_test(a_z_string_follows_the_targets),
        cmocka_unit_test(measurements_resets_and_conditions),
        cmocka_unit_test(a_condition_may_test_an_earlier_value_of_a_bit),
        cmocka_unit_test(assignments_and_bits_that_are_in_no_outcome),
        cmocka_unit_test(stopping_and_bad_arguments),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
