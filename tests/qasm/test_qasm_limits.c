/* OpenQASM that asks for too much work is refused before it has taken much time or memory. */
#include "support/expect.h"
#include "support/qasm.h"
#include "support/qasm_refusal.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

TEST(huge_requests_are_refused_at_once) {
    static const qasm_mistake cases[] = {
        {"bit[65] wide; wide = 1;", 15, "65 bits at once"},
        {"qreg r[4094];", 6, "4097 qubits; the most is 4096"},
        {"qreg r[30]; h q; h r;", 18, "33 qubits in use; the most is 32"},
        {"qreg r[4000]; for i in [0:9999] reset r;", 15, "the most is 16777216"},
        {"qreg r[99]; bit[99] d; d = measure r; d = measure r;", 39, "33 qubits in use"},
        {"#pragma braket unitary([[0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0", 58, "4 qubits at most"},
        {"qubit[9223372036854775807] r;", 28, "the most is 4096"},
        {"bit[1000000000] d;", 17, "the most is 4096"},
        {"input array[float, 2 ** 40] x;", 29, "the most is 1048576"},
        {"ctrl(4000000000) @ x q;", 1, "32 wires"},
        {"pow(1) @ pow(1e300) @ pow(1e300) @ h q;", 1, "statements here; the most is 16777216"},
        {"pow(1e15) @ h q;", 1, "the most is 16777216"},
        {"for i in [0:9999] for j in [0:9999] h q;", 1, "the most is 16777216"},
        {"for i in [9:9] for j in [0:10 ** i] h q;", 1, "the most is 16777216"},
        {"for i in [-9223372036854775807 - 1:9223372036854775807] { }", 1, "the most is"},
        {"qreg r[15]; h r; for i in [1:40] { h q[0]; reset q[0]; }", 18, "needs 56 wires"},
        {"for i in [1:2000] { h q[0]; reset q[0]; } qreg r[15]; h r;", 55, "16 qubits in use"},
        {"bit[40] d; for i in [0:39] d[i] = measure q[0]; if (d[0]) x q;", 53, "only the 15 bits"},
        {"qreg r[15]; h r; for i in [1:3000000] { h q[0]; reset q[0]; }", 18, "1001 wires or more"},
        {"bit[25] d; for i in [0:24] d[i] = measure q[0]; if (d % 2 == 5) x q;", 49,
         "from measurements"},
        {"bit[12] d; for i in [0:11] { d[i] = measure q[0]; } if (d % 2) x q;", 53, "1024 cases"},
        {"bit[70] d; d[69] = measure q[0]; if (d == 1) x q;", 38, "bit 69"},
        {"qubit[2] r; gate g a, b, c, d, e { swap a, b; swap c, d; h e; } "
         "pow(0.5) @ g q[0], q[1], q[2], r[0], r[1];",
         69, "4 qubits at most"},
    };
    qasm_all_refused(QS_ERR_LIMIT, cases, COUNT(cases));
    qasm_refused(QS_ERR_LIMIT, "\nx $4096;", 3, "$4096");
}

TEST(endless_measurements_are_refused_soon) {
    static const char *const texts[] = {QASM_HEAD "for i in [1:3000000] c[0] = !c[0];",
                                        QASM_HEAD "for i in [1:3000000] { h q[0]; reset q[0]; }"};
    for (size_t i = 0; i < COUNT(texts); i++)
        qasm_refused_within(16 << 20, QS_ERR_LIMIT, texts[i], 1, "more than 16384 resets and");
}

/* Returns a text that defines gates g0 to g<height>. g0 has the body `base`, and each later gate
 * calls the previous one `calls` times, under the modifiers `prefix`. Line 2 is `call`. */
static char *tower(const char *base, unsigned height, size_t calls, const char *prefix,
                   const char *call) {
    char *text = NULL, piece[96];
    qasm_append(&text, "input float t; qubit[20] q; gate g0(n) a {", 1);
    qasm_append(&text, base, 1);
    for (unsigned i = 1; i <= height; i++) {
        snprintf(piece, sizeof piece, "} gate g%u(n) a {", i);
        qasm_append(&text, piece, 1);
        snprintf(piece, sizeof piece, "%s g%u(n) a;", prefix, i - 1);
        qasm_append(&text, piece, calls);
    }
    qasm_append(&text, "}\n", 1);
    qasm_append(&text, call, 1);
    return text;
}

/* Frees the text. */
static void explodes(char *text, unsigned column, const char *words) {
    qasm_refused(QS_ERR_LIMIT, text, column, words);
    free(text);
}

TEST(definitions_that_explode_are_refused_at_once) {
    const char *const too_many = "statements here; the most is 16777216";
    explodes(tower("x a;", 24, 2, "", "g24(0) q[0];"), 1, too_many);
    explodes(tower("x a;", 300, 3, "", "g300(0) q[0];"), 1, too_many);
    explodes(tower("x a;", 30, 1, "pow(-2) @", "g30(0) q[0];"), 1, too_many);
    explodes(tower("x a;", 30, 1, "for i in [0:1]", "g30(0) q[0];"), 1, too_many);
    explodes(tower("x a;", 30, 2, "if (n > 0)", "g30(1) q[0];"), 1, too_many);
    explodes(tower("x a;", 19, 2, "", "g19(0) q;"), 1, too_many);
    explodes(tower("x a;", 22, 2, "", "g22(0) q[0]; g22(0) q[1];"), 14, too_many);
    explodes(tower("x a;", 100, 1, "", "g100(0) q[0];"), 1, "nest 100 deep");

    const char *const too_long = "operations here; the most is 134217728";
    explodes(tower("pow(0.3) @ h a;", 20, 2, "", "g20(0) q[0];"), 1, too_long);
    explodes(tower("x a;", 21, 2, "inv @ inv @ inv @", "g21(0) q[0];"), 1, too_long);
    char *sum = NULL;
    qasm_append(&sum, "rx(n", 1);
    qasm_append(&sum, " + n", 400);
    qasm_append(&sum, ") a;", 1);
    explodes(tower(sum, 16, 2, "", "g16(t) q[0];"), 1,
             "terms of angles here; the most is 16777216");
    free(sum);
}

TEST(counts_that_are_not_constants_have_a_low_limit) {
    char *texts[] = {tower("x a;", 40, 1, "for i in [1:n]", "g40(2) q[0];"),
                     tower("x a;", 40, 1, "pow(n) @", "g40(2) q[0];"),
                     tower("for i in [1:n] x a;", 22, 2, "", "g22(100) q[0];"),
                     tower("pow(n) @ x a;", 22, 2, "", "g22(100) q[0];"),
                     tower("rx(t * t * t * t * t * t * t * t * t * t) a;", 40, 1, "for i in [1:n]",
                           "g40(2) q[0];")};
    for (size_t i = 0; i < COUNT(texts); i++) {
        qasm_refused_within((size_t)128 << 20, QS_ERR_LIMIT, texts[i], 1,
                            "counts that are not constants");
        free(texts[i]);
    }
}

TEST(long_circuits_from_short_texts_are_read) {
    char *texts[] = {tower("x a;", 99, 1, "", "g99(0) q[0];"),
                     tower("rx(2 * n) a;", 19, 2, "", "g19(t) q[0];"),
                     tower("rx(t) a; rz(1) a;", 0, 0, "", "inv @ pow(600000) @ g0(0) q[0];"),
                     tower("", 0, 0, "", "for i in [1:60000] { g0(0) q[0:19]; if (i < 0) x q; }"),
                     tower("", 0, 0, "",
                           "for k in [1:100] for i in [1:19] for j in [0:i - 1] "
                           "cp(pi / 2 ** (i - j)) q[i], q[j];")};
    for (size_t i = 0; i < COUNT(texts); i++) {
        qs_circuit_destroy(qasm_read(texts[i]));
        free(texts[i]);
    }
}

TEST(a_text_that_is_planned_first_runs_once) {
    qs_circuit *circuit = qasm_read("qubit q; bit c; x q; c = measure q; if (c) ry(1) q;"
                                    "for i in [1:100000] { } ry(1) q;");
    expect_ok(qs_circuit_expval(circuit, "Z0", err));
    double *outputs = qasm_outputs(circuit);
    expect_near(outputs[0], -cos(2), 1e-12);
    free(outputs);
    qs_circuit_destroy(circuit);
}

TEST(deep_nesting_is_refused_and_long_sums_are_not) {
    static const char *const nests[][2] = {{"rx(", "("},    {"rx(", "-"},           {"rx(", "2**"},
                                           {"rx(", "sin("}, {"rx(", "int["},        {"", "{"},
                                           {"", "if (c) "}, {"", "for i in [0:1] "}};
    char *text = NULL;
    for (size_t i = 0; i < COUNT(nests); i++) {
        qasm_append(&text, QASM_HEAD, 1);
        qasm_append(&text, nests[i][0], 1);
        qasm_append(&text, nests[i][1], 100000);
        qasm_refused(QS_ERR_LIMIT, text, 0, "nest 100 deep");
        *text = '\0';
    }
    qasm_append(&text, QASM_HEAD "input float k; rx(k", 1);
    qasm_append(&text, " + k", 100000);
    qasm_append(&text, ") q[0];\n", 1);
    qs_circuit *circuit = qasm_read(text);
    char *written = qasm_write(circuit);
    assert_non_null(strstr(written, strstr(text, "rx(")));
    free(written);
    free(text);
    qs_circuit_destroy(circuit);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(huge_requests_are_refused_at_once),
        cmocka_unit_test(endless_measurements_are_refused_soon),
        cmocka_unit_test(definitions_that_explode_are_refused_at_once),
        cmocka_unit_test(counts_that_are_not_constants_have_a_low_limit),
        cmocka_unit_test(long_circuits_from_short_texts_are_read),
        cmocka_unit_test(a_text_that_is_planned_first_runs_once),
        cmocka_unit_test(deep_nesting_is_refused_and_long_sums_are_not),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
