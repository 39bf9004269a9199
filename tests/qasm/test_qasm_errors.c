/* OpenQASM that is wrong or unsupported is refused with its place and cause, and a failed
 * allocation is reported. */
#include "support/expect.h"
#include "support/heap.h"
#include "support/qasm_refusal.h"

#include <string.h>

TEST(mistakes) {
    static const qasm_mistake cases[] = {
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
        {"qubit[-1] z;", 7, "at least 0"},
        {"qubit[0] z; h z;", 15, "selects nothing"},
        {"ctrl(0) @ x q;", 6, "at least 1"},
        {"if (c) x q; h q; else z q;", 18, "follows no if"},
        {"gate g a { g a; }", 12, "not defined"},
        {"gate g a { h q; }", 14, "only its own qubits"},
        {"gate g a { measure a -> c; }", 12, "within a gate"},
        {"gate g a { reset a; } gate k a { g a; } inv @ k q;", 47, "has a reset"},
        {"include \"stdgates.inc\"; v q;", 25, "Braket's gates are known"},
        {"duration d = 2 * (5ns) x q;", 24, "expected \";\""},
        {"U1q(1, 2) q;", 1, "after include \"hqslib1.inc\""},
        {"order2 q[0], q[1];", 1, "\"order2\" is not defined"},
        {"#pragma braket unitary([[1, 1], [0, 1]]) q[0]", 1, "not unitary"},
        {"#pragma braket unitary([[1, 0], [0]]) q[0]", 24, "not square"},
        {"#pragma braket unitary([[1, 0], [0, 1], [0, 0]]) q[0]", 24, "not square"},
        {"#pragma braket unitary([[1, 0], [0, 1j]]) q[0]", 37, "0.6 - 0.8im"},
        {"#pragma braket unitary([[1, 0], [0, 1]]) q[0], q[1]", 1, "2 rows cannot act on 2"},
        {"#pragma braket unitary([[1, 0], [0, 1]]) q[0] q[1]", 47, "end of the pragma's line"},
        {"#pragma braket result state_vector; x q;", 37, "end of the pragma's line"},
        {"#pragma braket verbatim x q;", 25, "expected \"box\""},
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
    qasm_all_refused(QS_ERR_ARGUMENT, cases, COUNT(cases));
    qasm_refused(QS_ERR_ARGUMENT, "\r\nOPENQASM 4.0;", 10, "OpenQASM 4.0 is not supported");
    qasm_refused(QS_ERR_ARGUMENT, "OPENQASM 2.0;\n", 1, "without a qubit");
    qasm_refused(QS_ERR_ARGUMENT, "\xFF\xFEO", 0, "not UTF-8");
}

TEST(what_seldom_means_what_it_says_is_refused) {
    static const qasm_mistake cases[] = {
        {"rx(pi / (2 ^ 3)) q;", 12, "a power is written **"},
        {"for i in [0:2] rx(i ^ 2) q;", 21, "a power is written **"},
        {"for i in [0:2] pow(3 ^ i) @ x q;", 22, "a power is written **"},
        {"for i in [0:2 ^ 3 - 1] x q;", 15, "a power is written **"},
        {"const int n = 10 ^ 3;", 18, "a power is written **"},
        {"if (int[2](c) == 2) x q;", 5, "write uint[2]"},
        {"if (3 <= int[2](c)) x q;", 10, "write uint[2]"},
        {"if (c[1] << 1 | c[0]) x q;", 10, "put int() around the bit"},
    };
    qasm_all_refused(QS_ERR_ARGUMENT, cases, COUNT(cases));
}

TEST(what_is_not_supported_is_named) {
    static const qasm_mistake cases[] = {
        {"while (c == 0) { }", 1, "\"while\" is not supported"},
        {"def f() { }", 1, "\"def\""},
        {"switch (c) { }", 1, "\"switch\""},
        {"defcal x $0 { }", 1, "\"defcal\""},
        {"array[int, 2] a;", 1, "\"array\""},
        {"for int i in [0:1] { break; }", 22, "\"break\""},
        {"#pragma noise", 1, "#pragma noise is not"},
        {"pragma braket noise bit_flip(0.1) q[0]", 1, "braket noise bit_flip is not"},
        {"#pragma braket shuffle", 1, "#pragma braket shuffle is not"},
        {"#pragma\nbraket result", 1, "may change"},
        {"@twirl\nbox { }", 1, "@annotation"},
        {"include \"mine.inc\";", 9, "mine.inc"},
        {"opaque magic a; magic q;", 17, "opaque"},
        {"input int n;", 7, "float or angle"},
        {"float u;", 7, "declare it with input"},
        {"int n = 1; n += 1;", 12, "assignment"},
        {"c = 64;", 5, "hold only the integers"},
        {"c = -1;", 5, "hold only the integers"},
        {"c = 0.5;", 5, "hold only the integers"},
        {"c[0] = 2;", 8, "must be 0 or 1"},
        {"c[0] = t;", 8, "input parameter"},
        {"measure q;", 1, "in no bit"},
        {"rx(2im) q;", 4, "complex"},
        {"gate g(u) a { rx(u) a; } g(2j) q;", 28, "complex"},
        {"bit d = 1;", 9, "bits start as 0"},
        {"if (measure q[0]) x q;", 5, "measure into a bit first"},
        {"if (c[0:1] == 1) x q;", 8, "a slice"},
        {"c = measure q[0:1]; if (c[0]) if (c == t) x q;", 37, "input parameter"},
        {"rx(sizeof(q)) q;", 4, "\"sizeof\""},
        {"rx(c[0]) q;", 4, "only in the condition"},
        {"rx(floor(t)) q;", 4, "input parameter"},
        {"if (t) x q;", 5, "input parameter"},
        {"if (c) { bit d; }", 10, "outside all blocks"},
        {"pow(0.5) @ u2(t, 1) q;", 5, "only with an integer"},
    };
    qasm_all_refused(QS_ERR_ARGUMENT, cases, COUNT(cases));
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
    expect_error(QS_ERR_ARGUMENT,
                 qs_circuit_from_qasm(QASM_HEAD, strlen(QASM_HEAD), &options, &circuit, err),
                 "\"theta\"", "declares t");
}

static qs_status read_and_write(char *written, size_t capacity, qs_error *err) {
    static const char text[] = QASM_HEAD
        "input array[float, 40] x; let a = q[1:2] ++ q[0]; gate g(u) k { rx(u * t) k; h k; }"
        "for int i in [0:39] inv @ pow(2) @ g(x[i]) a[i % 3]; pow(0.3) @ swap q[0], q[1];"
        "c = measure q[0:1]; if (c != 2) { reset q[2]; g(1) q; } c[0] = measure q[2];"
        "#pragma braket unitary([[0, 1im], [1, 0]]) q[0]\n"
        /* this loop makes the reader estimate the cost and read again */
        "if (false) for i in [0:99999] { }";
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
        cmocka_unit_test(what_seldom_means_what_it_says_is_refused),
        cmocka_unit_test(what_is_not_supported_is_named),
        cmocka_unit_test(bad_arguments),
        cmocka_unit_test(each_allocation_fails),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
