/* Each feature of OpenQASM gives the same state, global phase included, as the plain gates that it
 * stands for. */
#include "support/expect.h"
#include "support/qasm.h"

#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define V2 "OPENQASM 2.0; include \"qelib1.inc\"; qreg q[3]; qreg r[2];"
#define V3 "OPENQASM 3; include 'stdgates.inc'; qubit[3] q; qubit[2] r; input float t;"

static qs_circuit *on_generic_state(const char *head, const char *statements) {
    char text[2048];
    snprintf(text, sizeof text,
             "%s u3(1, 2, 3) q[0]; u3(2, 1, 0.3) q[1]; u3(0.8, -1, 2) q[2]; u3(1.3, 0.2, 1) r[0];"
             "u3(2.2, 3, 1) r[1]; cx q[0], r[1]; cx q[2], q[1];\n%s",
             head, statements);
    qs_circuit *circuit = qasm_read(text);
    expect_ok(qs_circuit_state(circuit, err));
    return circuit;
}

static void same_in(const char *head, const char *text, const char *plain) {
    qasm_expect_same(on_generic_state(head, text), on_generic_state(head, plain), text);
}

static void same(const char *text, const char *plain) {
    same_in(V3, text, plain);
}

/* Checks an expression's value, by comparing a rotation by it with the library's own rotation by
 * the expected number. */
static void angle_is(const char *version, const char *expression, double value) {
    char text[512];
    snprintf(text, sizeof text, "%s qreg q[1]; ry(%s) q;", version, expression);
    qs_circuit *read = qasm_read(text), *built = NULL;
    qs_angle angle;
    expect_ok(qs_circuit_create(1, &built, err));
    expect_ok(qs_angle_constant(built, value, &angle, err));
    expect_ok(qs_circuit_gate(built, "ry", &angle, 1, (unsigned[]){0}, 1, NULL, err));
    expect_ok(qs_circuit_state(built, err));
    expect_ok(qs_circuit_state(read, err));
    qasm_expect_same(read, built, text);
}

TEST(gates_that_other_readers_get_wrong) {
    qs_circuit *circuit = qasm_read("OPENQASM 2.0;\ninclude \"qelib1.inc\";\n"
                                    "gate flip u { sx u; sx u; }\n"
                                    "gate couple(t) u,v { flip u; h v; rzz(t) u,v; }\n"
                                    "qreg a[1]; qreg b[1];\ncouple(0.6) a[0],b[0];\n");
    expect_ok(qs_circuit_expval(circuit, "Z0", err));
    expect_ok(qs_circuit_expval(circuit, "X1", err));
    expect_ok(qs_circuit_expval(circuit, "Y1", err));
    double *outputs = qasm_outputs(circuit);
    expect_near(outputs[0], -1, 1e-12);
    expect_near(outputs[1], cos(0.6), 1e-12);
    expect_near(outputs[2], -sin(0.6), 1e-12);
    free(outputs);
    qs_circuit_destroy(circuit);
}

TEST(expressions) {
    const double t = -0.4;
    const struct {
        const char *text;
        double value;
    } cases[] = {
        {"1 - 2 - 3", -4},
        {"1 + 2 * 3 ** 2 / 4.0", 5.5},
        {"-2 ** 2", -4},
        {"2 ** 3 ** 0", 2},
        {"2 ** -1", 0.5},
        {"pi*-0.25 + +1", 1 - M_PI_4},
        {"π + τ / 3 + ℇ - euler + tau", 11 * M_PI / 3},
        {".5 + 2. + 1e-1 + 1_0.2_5E+0", 12.85},
        {"0x1F + 0b101 + 0o17 + 1_000", 1051},
        {"6 / 3 + int(7 / 2) + 7 % 4 + mod(5.5, 2)", 9.5},
        {"int(1 << 3 | 5 & 6 ^ 1) + (9 >> 1) + ~2", 14},
        {"(1 < 2) + (2 <= 1) + (3 != 3.0) + (true && !false) + (0 || 2 > 1) + (1 >= 1)", 4},
        {"int[3](7) + uint[2](7) + float(1) / 2 + bool(9) + angle(-pi)", 3.5 + M_PI},
        {"floor(-1.5) + ceiling(1.2) + abs(-3) + pow(2, 0.5)", 3 + M_SQRT2},
        {"9223372036854775807 * 2 / 1e19 + 100000000000000000000 / 1e20", 0x1p64 / 1e19 + 1},
        {"sin(1) + cos(2) * tan(3) - exp(0.5)", sin(1) + cos(2) * tan(3) - exp(0.5)},
        {"arcsin(t) + 2 * arccos(t) + 4 * arctan(t)", asin(t) + 2 * acos(t) + 4 * atan(t)},
        {"sqrt(abs(t)) / log(2 - t) + 2 ** t", sqrt(-t) / log(2 - t) + pow(2, t)},
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        angle_is("input float[64] t;", cases[i].text, cases[i].value);
    angle_is("OPENQASM 2.0;", "1/2 + 2^3 - -2^2 + ln(2) + asin(0.5)", 12.5 + M_LN2 + M_PI / 6);
    angle_is("include \"qelib1.inc\";", "3/2", 1.5);
}

TEST(registers) {
    same("h q;", "h q[0]; h q[1]; h q[2];");
    same("cx q[0:1], r;", "cx q[0], r[0]; cx q[1], r[1];");
    same("crx(t) r[-1], q;", "crx(t) r[1], q[0]; crx(t) r[1], q[1]; crx(t) r[1], q[2];");
    same("cx q[2:-2:0], r[{1, 0}];", "cx q[2], r[1]; cx q[0], r[0];");
    same("cx q[1:], r[:];", "cx q[1], r[0]; cx q[2], r[1];");
    same("let a = r ++ q[1:2]; let b = {a[3], q[0]}; let c = a[1]; cx b[0], c; h b[1];",
         "cx q[2], r[1]; h q[0];");
    same("barrier q, r[0]; barrier; delay[20ns] q; box { x q[0]; } ;", "x q[0];");
    same("qubit[0] none; creg empty[0]; bit[2] c = \"00\"; bit d = false; h q[0b10 ^ 3];",
         "h q[1];");
    qs_circuit *physical = qasm_read("h $2; cx $2, $0;");
    qs_circuit *declared = qasm_read("qubit a; qreg b; qubit c; h c; cx c, a;");
    expect_ok(qs_circuit_state(physical, err));
    expect_ok(qs_circuit_state(declared, err));
    qasm_expect_same(physical, declared, "physical qubits");
}

TEST(definitions_have_their_own_scope) {
    same("gate a(t, u) q, r { rx(t - u) q; cx r, q; } gate b(u) r, q { a(2 * u, 1) q, r; ry(u) r; }"
         "b(t / 3) q[2], q[0];",
         "rx(2 * t / 3 - 1) q[0]; cx q[2], q[0]; ry(t / 3) q[2];");
    same("const float k = 0.3; gate g() a { rx(k * t) a; } g r;", "rx(0.3 * t) r;");
    same("gate rzz(a) k, l { rx(a) l; } rzz(1) r[0], r[1];", "rx(1) r[1];");
    same("gate cp(a) k, l { } cu1(1) r[0], r[1];", "ctrl @ p(1) r[0], r[1];");
    same("gate φάση(θ) 量子 { p(θ) 量子; } φάση(t) q[1];", "p(t) q[1];");
    same("input float x; x q[0]; rx(x) q[0];", "input float y; x q[0]; rx(y) q[0];");
    same_in(V2, "gate prepare(a, b) k { h k; } prepare((0.6-0.1j), -1e-05j) r;", "h r;");
    same_in(V2, "gate pow(input) bit { rx(input) bit; } pow(1) q; opaque delay(a) b; delay(9) r;",
            "rx(1) q;");
}

TEST(loops_and_constants) {
    same("for int i in [0:1] cx q[i], q[i + 1];", "cx q[0], q[1]; cx q[1], q[2];");
    same("const uint n = 5; for uint i in [n / 2:-1:1] { for j in [0:i - 1] { const float a = "
         "pi / 2 ** (i - j); crx(a) q[i], q[j]; } }",
         "crx(pi / 4) q[2], q[0]; crx(pi / 2) q[2], q[1]; crx(pi / 2) q[1], q[0];");
    same("for float a in {0.5, t} ry(a) r[0]; for int i in [1:0] x q;", "ry(0.5 + t) r[0];");
    same("for int i in [0:2] if (i % 2 == 0) h q[i]; else if (true) s q[i];",
         "h q[0]; s q[1]; h q[2];");
    same("gate g a { for int i in [1:2] { rx(i) a; h a; } } inv @ g q[0];",
         "h q[0]; rx(-2) q[0]; h q[0]; rx(-1) q[0];");
}

TEST(controls_and_inverses) {
    same("ctrl(2) @ x q[1], r[0], q[0];", "ccx q[1], r[0], q[0];");
    same("negctrl @ ctrl @ x q[1], r[0], q[0];", "x q[1]; ccx q[1], r[0], q[0]; x q[1];");
    same("ctrl @ gphase(t) q[0]; gphase(1) q[1];", "p(t) q[0]; rz(-2) q[1]; p(2) q[1];");
    same("gate g a { gphase(t); h a; s a; } ctrl @ inv @ g r[0], q[0];",
         "cp(-pi / 2) r[0], q[0]; ch r[0], q[0]; p(-t) r[0];");
    same("inv @ inv @ U(1, 2, t) q[0];", "u3(1, 2, t) q[0];");
}

TEST(whole_powers) {
    same("pow(3) @ t q[0]; pow(0) @ h q[1]; pow(-2.0) @ sx q[2];", "s q[0]; t q[0]; x q[2];");
    same("pow(2 ** 30) @ inv @ crx(t / 2 ** 30) r[0], r[1];", "crx(-t) r[0], r[1];");
    same("gate g a { h a; rz(t) a; } pow(-2) @ g q[0];",
         "rz(-t) q[0]; h q[0]; rz(-t) q[0]; h q[0];");
}

TEST(other_powers_take_the_principal_branch) {
    same("pow(1/2) @ x q[0]; pow(0.25) @ z q[1]; pow(0.5) @ id q[2];", "sx q[0]; t q[1];");
    same("inv @ pow(0.5) @ x q[0]; pow(0.5) @ inv @ x q[1];", "sxdg q[0]; sx q[1];");
    same("pow(0.5) @ c4x q[0], q[1], r[0], r[1], q[2];",
         "ctrl(4) @ sx q[0], q[1], r[0], r[1], q[2];");
    same("pow(0.5) @ p(3 * pi / 2) q[0]; pow(0.5) @ p(-pi) q[1];", "tdg q[0]; s q[1];");
    same("pow(0.5) @ rx(2 * pi) q[0]; pow(0.5) @ gphase(2 * pi + 1);", "gphase(pi / 2 + 0.5);");
    same("pow(0.3) @ ryy(t + 4 * pi) q[0], r[1]; pow(t) @ inv @ p(t + 2 * pi) q[1];",
         "ryy(0.3 * t) q[0], r[1]; p(-t * t) q[1];");
    same("pow(0.3) @ ryy(1) q[0], r[1]; pow(0.3) @ rxx(5) q[0], r[0];",
         "ryy(0.3) q[0], r[1]; rxx(1.5) q[0], r[0];");
    same("pow(0.5) @ p(t + 0.4 - pi) q[0]; pow(0.5) @ inv @ p(t + 0.4 + pi) q[1];", "s q[0:1];");
    same("pow(t) @ y q[0];", "ry(pi * t) q[0]; gphase(pi * t / 2);");
    same("gate g a, b, c, d { h a; cswap a, b, d; pow(0.4) @ cu(1, 2, 3, 4) d, c; negctrl @ rzz(2) "
         "b, a, c; inv @ u2(1, 2) b; } pow(5) @ pow(0.2) @ g r[1], q[0], r[0], q[2];",
         "h r[1]; cswap r[1], q[0], q[2]; pow(0.4) @ cu(1, 2, 3, 4) q[2], r[0];"
         "negctrl @ rzz(2) q[0], r[1], r[0]; inv @ u2(1, 2) q[0];");
}

TEST(files_as_people_save_them) {
    same("h q[0]; // caf\xE9\r\n/* x q;\r\n */ cx\tq[0],\xC2\xA0q[1]; // x q;\rs q[1]; //",
         "h q[0]; cx q[0], q[1]; s q[1];");
    angle_is("\xEF\xBB\xBF// A comment\r\nOPENQASM 2.0;\r\n", "1/4", 0.25);
}

TEST(numbers_do_not_follow_the_locale) {
    expect(setlocale(LC_NUMERIC, "comma"),
           "this needs the locale that CMake makes with localedef and Debian's package locales, "
           "and LOCPATH as ctest sets it");
    assert_string_equal(localeconv()->decimal_point, ",");
    angle_is("", "1.25e-1", 0.125);
    qs_circuit *circuit = qasm_read("qubit q; u3(0.1, 3, -2.5e-20) q;");
    char *text = qasm_write(circuit);
    setlocale(LC_NUMERIC, "C");
    expect(strstr(text, "u3(0.1, 3.0, -2.5e-20) q[0];"), "%s", text);
    free(text);
    qs_circuit_destroy(circuit);
}

static void columns_are(const char *inputs, const char *weights, const char *const *names,
                        size_t count) {
    static const char text[] =
        "input float z; input float _x_10_; input array[float[64], 2] v; input angle[32] _x_2_;"
        "input float y_0; input float y1; input float z0; qubit q;";
    const qs_qasm_options options = {.inputs = names, .n_inputs = count, .any_order = true};
    qs_circuit *circuit = NULL;
    expect_ok(qs_circuit_from_qasm(text, strlen(text), &options, &circuit, err));
    const char *(*const getters[])(const qs_circuit *, size_t) = {qs_circuit_input_name,
                                                                  qs_circuit_weight_name};
    for (size_t kind = 0; kind < COUNT(getters); kind++) {
        char *found = NULL;
        qasm_append(&found, "", 0);
        for (size_t i = 0; getters[kind](circuit, i); i++) {
            qasm_append(&found, " ", i > 0);
            qasm_append(&found, getters[kind](circuit, i), 1);
        }
        assert_string_equal(found, kind ? weights : inputs);
        free(found);
    }
    qs_circuit_destroy(circuit);
}

TEST(names_choose_the_inputs) {
    columns_are("", "z _x_10_ v[0] v[1] _x_2_ y_0 y1 z0", NULL, 0);
    columns_are("z _x_10_ _x_2_", "v[0] v[1] y_0 y1 z0", (const char *[]){"x", "z"}, 2);
    columns_are("v[0] v[1] y_0 y1", "z _x_10_ _x_2_ z0", (const char *[]){"y", "v"}, 2);
    columns_are("v[1] _x_2_", "z _x_10_ v[0] y_0 y1 z0", (const char *[]){"x[2]", "v[1]"}, 2);
}

TEST(a_circuit_grows_beyond_its_names) {
    qs_circuit *circuit = qasm_read("qubit a; input float t; qubit[2] b; ry(t) b[1];");
    assert_string_equal(qs_circuit_weight_name(circuit, 0), "t");
    assert_null(qs_circuit_weight_name(NULL, 0));
    qs_angle added;
    expect_ok(qs_circuit_weights(circuit, 1, &added, err));
    assert_null(qs_circuit_weight_name(circuit, 1));
    expect_error(QS_ERR_ARGUMENT,
                 qs_circuit_amplitudes(circuit, &added, NULL, 1, (unsigned[]){2}, 1, err),
                 "already used");
    expect_ok(qs_circuit_gate(circuit, "ry", &added, 1, (unsigned[]){2}, 1, NULL, err));
    expect_ok(qs_circuit_expval(circuit, "X2", err));
    double *outputs = qasm_outputs(circuit);
    expect_near(outputs[0], sin(-0.4 - 1.4), 1e-12);
    free(outputs);
    qs_circuit_destroy(circuit);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gates_that_other_readers_get_wrong),
        cmocka_unit_test(expressions),
        cmocka_unit_test(registers),
        cmocka_unit_test(definitions_have_their_own_scope),
        cmocka_unit_test(loops_and_constants),
        cmocka_unit_test(controls_and_inverses),
        cmocka_unit_test(whole_powers),
        cmocka_unit_test(other_powers_take_the_principal_branch),
        cmocka_unit_test(files_as_people_save_them),
        cmocka_unit_test(numbers_do_not_follow_the_locale),
        cmocka_unit_test(names_choose_the_inputs),
        cmocka_unit_test(a_circuit_grows_beyond_its_names),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
