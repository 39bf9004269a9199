/* OpenQASM that is wrong, not supported or too large, and a host without memory. */
#include "support/expect.h"
#include "support/heap.h"
#include "support/qasm.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define HEAD "qubit[3] q; bit[2] c; input float t;\n"

/* `column` is in line 2, or 0 for any place. It is refused before it takes much memory. */
static void refused(qs_status status, const char *text, unsigned column, const char *words) {
    char place[32] = "bad.qasm:";
    if (column)
        snprintf(place, sizeof place, "bad.qasm:2:%u: ", column);
    const qs_qasm_options options = {.file_name = "bad.qasm"};
    qs_circuit *circuit = NULL;
    qs_error err = {""};
    heap_watch(HEAP_NEVER_FAIL);
    const qs_status found = qs_circuit_from_qasm(text, strlen(text), &options, &circuit, &err);
    const heap_report heap = heap_stop();
    expect(found == status && strstr(err.message, place) == err.message &&
               strstr(err.message, words),
           "%.300s\ngives status %d, and \"%s\"", text, found, err.message);
    expect(!circuit && !heap.live_blocks && heap.peak_bytes < 1 << 20, "%.300s\ntakes %zu bytes",
           text, heap.peak_bytes);
    assert_int_equal(qs_circuit_from_qasm(text, strlen(text), NULL, &circuit, NULL), status);
}

typedef struct mistake {
    const char *text;
    unsigned column;
    const char *words;
} mistake;

static void all_refused(qs_status status, const mistake *cases, size_t count) {
    for (size_t i = 0; i < count; i++) {
        char text[512];
        snprintf(text, sizeof text, HEAD "%s", cases[i].text);
        refused(status, text, cases[i].column, cases[i].words);
    }
}

TEST(mistakes) {
    static const mistake cases[] = {
        {"h q[0]", 7, "expected \";\", but the text ends"},
        {"/* é */ hh q;", 9, "\"hh\" is not defined"},
        {"h p;", 3, "\"p\" is not declared"},
        {"h q[3];", 3, "index 3 is out of range"},
        {"h q[0:7];", 7, "index 7 is out of range"},
        {"h q[2:1];", 3, "selects nothing"},
        {"barrier q[-4];", 9, "index -4"},
        {"h q[0.5];", 3, "an integer is needed"},
        {"h q[t];", 3, "input parameter"},
        {"h c;", 3, "names bits"},
        {"rx(q) q;", 4, "names qubits"},
        {"cx q[1], q[1];", 10, "must differ"},
        {"cx q, q[0:1];", 7, "size 2"},
        {"cx q[0];", 1, "takes 2 qubits"},
        {"ctrl @ x q[0];", 8, "takes 2 qubits"},
        {"rx q;", 1, "takes 1 angle"},
        {"gphase(1) q;", 1, "whole register"},
        {"c = measure q;", 1, "must be equal"},
        {"c[0] = measure q;", 1, "as many bits as qubits"},
        {"bit q;", 5, "declared already"},
        {"qubit[0] z;", 7, "at least 1"},
        {"gate g a { g a; }", 12, "not defined"},
        {"gate g a { h q; }", 14, "only its own qubits"},
        {"gate g a { reset a; }", 12, "within a gate"},
        {"gate g(u) a { } rx(u) q;", 20, "not declared"},
        {"gate g(u) a { rx(1 / u) a; }\ng(0) q;", 20, "by zero (in a gate that line 3 calls)"},
        {"rx(sqrt(-1)) q;", 4, "not a real number"},
        {"rx(1e999) q;", 4, "too large"},
        {"rx(1/2) q;", 5, "drops the remainder of 1/2"},
        {"rx(pi ^ 2) q;", 7, "a power is written **"},
        {"for int i in [0:0:1] { }", 17, "step cannot be 0"},
        {"h $0;", 3, "beside declared qubits"},
        {"/* h q;", 1, "no closing */"},
        {"h \xE9;", 3, "not UTF-8"},
        {"OPENQASM 3;", 1, "first statement"},
    };
    all_refused(QS_ERR_ARGUMENT, cases, COUNT(cases));
    refused(QS_ERR_ARGUMENT, "\r\nOPENQASM 4.0;", 10, "OpenQASM 4.0 is not supported");
    refused(QS_ERR_ARGUMENT, "OPENQASM 2.0;\n", 1, "without a qubit");
    refused(QS_ERR_ARGUMENT, "\xFF\xFEO", 0, "not UTF-8");
}

TEST(what_is_not_supported_is_named) {
    static const mistake cases[] = {
        {"while (c == 0) { }", 1, "\"while\" is not supported"},
        {"def f() { }", 1, "\"def\""},
        {"switch (c) { }", 1, "\"switch\""},
        {"defcal x $0 { }", 1, "\"defcal\""},
        {"array[int, 2] a;", 1, "\"array\""},
        {"for int i in [0:1] { break; }", 22, "\"break\""},
        {"#pragma noise", 1, "#pragma"},
        {"include \"mine.inc\";", 9, "mine.inc"},
        {"opaque magic a; magic q;", 17, "opaque"},
        {"input int n;", 7, "float or angle"},
        {"float u;", 7, "declare it with input"},
        {"int n = 1; n += 1;", 12, "assignment"},
        {"c[0] = 1;", 1, "assignment"},
        {"measure q;", 1, "in no bit"},
        {"rx(2im) q;", 4, "complex"},
        {"rx(sizeof(q)) q;", 4, "\"sizeof\""},
        {"rx(c[0]) q;", 4, "only in the condition"},
        {"rx(floor(t)) q;", 4, "input parameter"},
        {"if (t) x q;", 5, "input parameter"},
        {"if (c) { bit d; }", 10, "outside all blocks"},
        {"pow(0.5) @ u2(t, 1) q;", 5, "only with an integer"},
    };
    all_refused(QS_ERR_ARGUMENT, cases, COUNT(cases));
}

TEST(huge_requests_are_refused_at_once) {
    static const mistake cases[] = {
        {"qreg r[30];", 6, "33 qubits; the most is 32"},
        {"qubit[9223372036854775807] r;", 28, "the most is 32"},
        {"bit[1000000000] d;", 17, "the most is 4096"},
        {"input array[float, 2 ** 40] x;", 29, "the most is 1048576"},
        {"ctrl(4000000000) @ x q;", 1, "32 wires"},
        {"pow(1e15) @ h q;", 1, "the most is 16777216"},
        {"for i in [0:9999] for j in [0:9999] h q;", 1, "the most is 16777216"},
        {"for i in [9:9] for j in [0:10 ** i] h q;", 1, "the most is 16777216"},
        {"for i in [-9223372036854775807 - 1:9223372036854775807] { }", 1, "the most is"},
        {"for i in [1:40] { h q[0]; reset q[0]; }", 1, "needs 43 wires"},
        {"bit[12] d; for i in [0:11] { d[i] = measure q[0]; } if (d % 2) x q;", 53, "1024 cases"},
        {"bit[70] d; d[69] = measure q[0]; if (d == 1) x q;", 38, "bit 69"},
        {"qubit[2] r; gate g a, b, c, d, e { swap a, b; swap c, d; h e; } "
         "pow(0.5) @ g q[0], q[1], q[2], r[0], r[1];",
         69, "4 qubits at most"},
    };
    all_refused(QS_ERR_LIMIT, cases, COUNT(cases));
    refused(QS_ERR_LIMIT, "\nx $32;", 3, "$32");
}

/* Each gate calls the one before it so often, each time after `prefix`. */
static char *tower(unsigned height, size_t calls, const char *prefix) {
    char *text = NULL, piece[64];
    qasm_append(&text, "qubit q; gate g0 a { x a; }", 1);
    for (unsigned i = 1; i <= height; i++) {
        snprintf(piece, sizeof piece, "gate g%u a {", i);
        qasm_append(&text, piece, 1);
        snprintf(piece, sizeof piece, "%s g%u a;", prefix, i - 1);
        qasm_append(&text, piece, calls);
        qasm_append(&text, "}", 1);
    }
    snprintf(piece, sizeof piece, "\ng%u q;", height);
    qasm_append(&text, piece, 1);
    return text;
}

TEST(definitions_that_explode_are_refused_at_once) {
    char *texts[] = {tower(24, 2, ""),          tower(300, 3, ""),
                     tower(30, 1, "pow(-2) @"), tower(30, 1, "for i in [0:1]"),
                     tower(100, 1, ""),         tower(99, 1, "")};
    for (size_t i = 0; i < 4; i++)
        refused(QS_ERR_LIMIT, texts[i], 1, "the most is 16777216");
    refused(QS_ERR_LIMIT, texts[4], 1, "nest 100 deep");
    qs_circuit_destroy(qasm_read(texts[5]));
    for (size_t i = 0; i < COUNT(texts); i++)
        free(texts[i]);
}

TEST(deep_nesting_is_refused_and_long_sums_are_not) {
    static const char *const nests[][2] = {{"rx(", "("},    {"rx(", "-"},           {"rx(", "2**"},
                                           {"rx(", "sin("}, {"rx(", "int["},        {"", "{"},
                                           {"", "if (c) "}, {"", "for i in [0:1] "}};
    char *text = NULL;
    for (size_t i = 0; i < COUNT(nests); i++) {
        qasm_append(&text, HEAD, 1);
        qasm_append(&text, nests[i][0], 1);
        qasm_append(&text, nests[i][1], 100000);
        refused(QS_ERR_LIMIT, text, 0, "nest 100 deep");
        *text = '\0';
    }
    qasm_append(&text, HEAD "input float k; rx(k", 1);
    qasm_append(&text, " + k", 100000);
    qasm_append(&text, ") q[0];\n", 1);
    qs_circuit *circuit = qasm_read(text);
    char *written = qasm_write(circuit);
    assert_non_null(strstr(written, strstr(text, "rx(")));
    free(written);
    free(text);
    qs_circuit_destroy(circuit);
}

TEST(bad_arguments) {
    qs_circuit *circuit = NULL;
    qs_qasm_options options = {.n_inputs = 1};
    expect_error(QS_ERR_ARGUMENT, qs_circuit_from_qasm(NULL, 1, NULL, &circuit, err), "text");
    expect_error(QS_ERR_ARGUMENT, qs_circuit_from_qasm("", 0, NULL, NULL, err), "out");
    expect_error(QS_ERR_ARGUMENT, qs_circuit_from_qasm(NULL, 0, NULL, &circuit, err), "line 1");
    expect_error(QS_ERR_ARGUMENT, qs_circuit_from_qasm("qubit q;\0x q;", 13, NULL, &circuit, err),
                 "column 9", "control character");
    expect_error(QS_ERR_ARGUMENT, qs_circuit_from_qasm("", 0, &options, &circuit, err), "NULL");
    options.inputs = (const char *[]){"theta"};
    expect_error(QS_ERR_ARGUMENT, qs_circuit_from_qasm(HEAD, strlen(HEAD), &options, &circuit, err),
                 "\"theta\"", "declares t");
}

static qs_status read_and_write(char *written, size_t capacity, qs_error *err) {
    static const char text[] =
        HEAD "input array[float, 40] x; let a = q[1:2] ++ q[0]; gate g(u) k { rx(u * t) k; h k; }"
             "for int i in [0:39] inv @ pow(2) @ g(x[i]) a[i % 3]; pow(0.3) @ swap q[0], q[1];"
             "c = measure q[0:1]; if (c != 2) { reset q[2]; g(1) q; } c[0] = measure q[2];";
    const qs_qasm_options options = {.inputs = (const char *[]){"x"}, .n_inputs = 1};
    qs_circuit *circuit = NULL;
    size_t length = 0;
    qs_status status = qs_circuit_from_qasm(text, strlen(text), &options, &circuit, err);
    if (status == QS_OK)
        status = qs_circuit_to_qasm(circuit, written, capacity, &length, err);
    qs_circuit_destroy(circuit);
    return status;
}

TEST(each_allocation_fails) {
    char written[64];
    heap_watch(HEAP_NEVER_FAIL);
    expect_ok(read_and_write(written, sizeof written, err));
    const size_t count = heap_stop().allocations;
    assert_true(count > 30);
    for (size_t failing = 0; failing < count; failing++) {
        qs_error err = {""};
        heap_watch(failing);
        const qs_status status = read_and_write(written, sizeof written, &err);
        const size_t leaked = heap_stop().live_bytes;
        expect(status == QS_ERR_MEMORY && mentions(err.message, "memory") && !leaked,
               "allocation %zu fails: status %d, %zu bytes leak: %s", failing, status, leaked,
               err.message);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(mistakes),
        cmocka_unit_test(what_is_not_supported_is_named),
        cmocka_unit_test(huge_requests_are_refused_at_once),
        cmocka_unit_test(definitions_that_explode_are_refused_at_once),
        cmocka_unit_test(deep_nesting_is_refused_and_long_sums_are_not),
        cmocka_unit_test(bad_arguments),
        cmocka_unit_test(each_allocation_fails),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
