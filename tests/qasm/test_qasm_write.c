/* What is written as OpenQASM reads back as the same circuit. */
#include "support/expect.h"
#include "support/qasm.h"
#include "support/stock.h"
#include "support/textbook.h"

#include <stdlib.h>
#include <string.h>

enum { WIRES = 6, N_KINDS = TEXTBOOK_N_GATES + 8 };

/* Makes a finite angle that uses every operator, both to the left and to the right of others. */
static angle random_angle(model *m, rng *r, angle x, angle w) {
    const angle c = model_constant(m, rng_between(r, -1, 1)), two = model_constant(m, 2);
    const angle leaves[] = {x, w, c};
    angle a = leaves[rng_below(r, 3)];
    for (unsigned i = rng_below(r, 5); i; i--) {
        const angle b = model_binary(m, rng_below(r, 3), leaves[rng_below(r, 3)], x);
        const angle positive = model_binary(m, QS_SUBTRACT, two, model_unary(m, QS_SIN, a));
        const angle choices[] = {
            model_binary(m, rng_below(r, 3), a, b),
            model_binary(m, rng_below(r, 3), b, a),
            model_binary(m, QS_DIVIDE, b, model_binary(m, QS_MULTIPLY, positive, two)),
            model_binary(m, QS_POWER, model_binary(m, QS_POWER, positive, c), w),
            model_binary(m, QS_POWER, model_unary(m, QS_NEGATE, b), two),
            model_unary(m, QS_NEGATE, a),
            model_unary(m, QS_SIN + rng_below(r, QS_TANH - QS_COS + 2),
                        model_binary(m, QS_DIVIDE, x, positive))};
        a = choices[rng_below(r, COUNT(choices))];
    }
    return a;
}

static void add_step(model *m, rng *r, unsigned kind, angle x, angle w) {
    const wire_list wires = stock_wires(r, WIRES, WIRES);
    step s = {.inverse = rng_below(r, 2), .n_controls = rng_below(r, 3)};
    memcpy(s.wires, wires.at, sizeof s.wires);
    for (size_t i = 0; i < s.n_controls; i++)
        s.controls[i] = (qs_control){wires.at[WIRES - 1 - i], rng_below(r, 2)};
    for (size_t i = 0; i < COUNT(s.angles); i++)
        s.angles[i] = random_angle(m, r, x, w);
    if (kind < TEXTBOOK_N_GATES) {
        s.gate = textbook_gates[kind].name;
    } else if (kind >= N_KINDS - UNITARY_WIRES) {
        const unitary u = unitary_random(r, N_KINDS - kind, rng_below(r, N_UNITARY_KINDS));
        model_unitary(m, &u, s);
        return;
    } else {
        for (unsigned i = 0; i <= kind - TEXTBOOK_N_GATES; i++)
            pauli_append(&s.paulis, "IXYZ"[rng_below(r, 4)], wires.at[i]);
    }
    model_step(m, s);
}

TEST(every_gate_reads_back) {
    const qs_qasm_options options = {.inputs = (const char *[]){"x"}, .n_inputs = 1};
    for (unsigned seed = 0; seed < 20; seed++) {
        rng r = {seed};
        model *m = model_new(WIRES, "seed %u", seed);
        const angle w = model_weight(m), x = model_input(m);
        stock_scramble(m, &r);
        for (unsigned kind = 0; kind < N_KINDS; kind++)
            add_step(m, &r, kind, x, w);
        for (unsigned i = 0; i < TEXTBOOK_N_EXCITATIONS; i++)
            stock_excite(m, &r, &textbook_excitations[i], random_angle(m, &r, x, w), seed % 3);
        model_state(m);
        qs_circuit *built = model_circuit(m), *read = NULL;
        char *text = qasm_write(built);
        expect_ok(qs_circuit_from_qasm(text, strlen(text), &options, &read, err));
        expect_ok(qs_circuit_state(read, err));
        qasm_expect_same(read, built, m->name);
        free(text);
        model_free(m);
    }
}

TEST(the_text_is_plain_and_its_names_are_legal) {
    qs_circuit *circuit =
        qasm_read("input float q; input float x; input array[float, 1] θ; input float pi;"
                  "qreg r[2]; creg c[5]; sxdg r[0]; negctrl @ rx(x * -q + θ[0] ** 2) r[1], r[0];"
                  "rzz(0.1 + 0.2) r[0], r[1]; measure r[1] -> c[4];");
    const char *expected = "OPENQASM 3.0;\n"
                           "include \"stdgates.inc\";\n"
                           "gate rzz(a) k, l { cx k, l; rz(a) l; cx k, l; }\n"
                           "input float[64] q;\n"
                           "input float[64] x_0;\n"
                           "input float[64] _θ_0_;\n"
                           "input float[64] pi_0;\n"
                           "qubit[2] q_0;\n"
                           "bit[1] c;\n"
                           "inv @ sx q_0[0];\n"
                           "negctrl @ rx(x_0*(-q) + _θ_0_*_θ_0_) q_0[1], q_0[0];\n"
                           "rzz(0.30000000000000004) q_0[0], q_0[1];\n"
                           "c[0] = measure q_0[1];\n";
    char *text = qasm_write(circuit), head[6] = "?????";
    assert_string_equal(text, expected);
    size_t length = 0;
    expect_ok(qs_circuit_to_qasm(circuit, head, 5, &length, err));
    assert_string_equal(head, "OPEN");
    assert_int_equal(length, strlen(expected));
    expect_error(QS_ERR_ARGUMENT, qs_circuit_to_qasm(circuit, NULL, 5, &length, err), "text");
    expect_error(QS_ERR_ARGUMENT, qs_circuit_to_qasm(circuit, text, 5, NULL, err), "length");
    expect_error(QS_ERR_ARGUMENT, qs_circuit_to_qasm(NULL, text, 5, &length, err), "circuit");
    free(text);
    qs_circuit_destroy(circuit);
}

TEST(a_name_never_passes_to_another_column) {
    qs_circuit *circuit =
        qasm_read("input float t; input float t_0; input array[float, 1] v;"
                  "input float _v_0_; qubit q; qubit k; cu(t, t_0, v[0], _v_0_) q, k;");
    char *text = qasm_write(circuit);
    expect(strstr(text, "cu(t_1, t_0, _v_0__0, _v_0_)"), "%s", text);
    free(text);
    qs_circuit_destroy(circuit);
}

static void refused(qs_circuit *circuit, qs_status status, const char *words) {
    char text[256] = "?";
    size_t length = 1;
    expect_error(status, qs_circuit_to_qasm(circuit, text, sizeof text, &length, err), words);
    assert_true(!*text && !length);
    qs_circuit_destroy(circuit);
}

/* Applies an operator repeatedly to its own result. */
static qs_circuit *iterated(qs_operator op, unsigned times) {
    qs_circuit *circuit = qasm_read("qubit q;");
    qs_angle a;
    expect_ok(qs_circuit_inputs(circuit, 1, &a, err));
    while (times--)
        expect_ok(op <= QS_POWER ? qs_angle_binary(circuit, op, a, a, &a, err)
                                 : qs_angle_unary(circuit, op, a, &a, err));
    expect_ok(qs_circuit_gate(circuit, "rx", &a, 1, (unsigned[]){0}, 1, NULL, err));
    return circuit;
}

TEST(what_cannot_be_expressed_is_named) {
    for (int bits = 0; bits < 2; bits++) {
        qs_circuit *circuit = qasm_read("qubit[2] q;");
        qs_angle x;
        expect_ok(qs_circuit_inputs(circuit, 1, &x, err));
        expect_ok(bits ? qs_circuit_basis_state(circuit, &x, (unsigned[]){1}, 1, err)
                       : qs_circuit_amplitudes(circuit, &x, NULL, 1, (unsigned[]){1}, 1, err));
        refused(circuit, QS_ERR_ARGUMENT, bits ? "basis state on wire 1" : "amplitudes on wire 1");
    }
    refused(qasm_read("qubit q; bit c; h q; c = measure q; if (c) c = measure q; else x q;"),
            QS_ERR_ARGUMENT, "earlier value");
    refused(iterated(QS_ADD, 60), QS_ERR_LIMIT, "16777216");
    refused(iterated(QS_SIN, 100), QS_ERR_LIMIT, "100 deep");
    refused(iterated(QS_TANH, 15), QS_ERR_LIMIT, "100 deep");

    qs_circuit *deepest[] = {iterated(QS_SIN, 98), iterated(QS_TANH, 14)};
    for (size_t i = 0; i < COUNT(deepest); i++) {
        char *text = qasm_write(deepest[i]);
        qs_circuit_destroy(qasm_read(text));
        qs_circuit_destroy(deepest[i]);
        free(text);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_gate_reads_back),
        cmocka_unit_test(the_text_is_plain_and_its_names_are_legal),
        cmocka_unit_test(a_name_never_passes_to_another_column),
        cmocka_unit_test(what_cannot_be_expressed_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
