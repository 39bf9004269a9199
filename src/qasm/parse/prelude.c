/* Each gate has the matrix that its vendor's SDK gives it, with the global phase. */
#include "qasm/parse/prelude.h"

#include "base/array.h"

/* The constants, the rest of both standard includes, and the gates that Qiskit and pytket assume
 * with them. */
static const char COMMON[] =
    "const float pi = 3.141592653589793; const float π = pi;"
    "const float tau = 2 * pi; const float τ = tau;"
    "const float euler = 2.718281828459045; const float ℇ = euler;"
    "const bool false = 0; const bool true = 1;"
    "gate U(a, b, c) q { u3(a, b, c) q; }"
    "gate u(a, b, c) q { u3(a, b, c) q; }"
    "gate u0(time) q {}"
    "gate cu1(a) k, q { cp(a) k, q; }"
    "gate cu3(a, b, c) k, q { ctrl @ u3(a, b, c) k, q; }"
    "gate cs k, q { ctrl @ s k, q; }"
    "gate csdg k, q { ctrl @ sdg k, q; }"
    "gate csx k, q { ctrl @ sx k, q; }"
    "gate c3sqrtx k, l, m, q { ctrl(3) @ sx k, l, m, q; }"
    "gate c3x k, l, m, q { ctrl(3) @ x k, l, m, q; }"
    "gate c4x k, l, m, n, q { ctrl(4) @ x k, l, m, n, q; }"
    "gate rccx k, l, q { ctrl @ negctrl @ z k, l, q; ctrl(2) @ y k, l, q; }"
    "gate rc3x k, l, m, q {"
    "  ctrl(2) @ negctrl @ rz(-pi) k, l, m, q; ctrl(3) @ ry(-pi) k, l, m, q; }"
    "gate ecr k, l { cx k, l; rx(pi / 2) l; rz(pi / 2) k; x k; gphase(pi / 4); }"
    "gate iswap k, l { s k; s l; cz k, l; swap k, l; }";

static const char BRAKET[] =
    "gate i q { id q; }"
    "gate si q { sdg q; }"
    "gate ti q { tdg q; }"
    "gate v q { sx q; }"
    "gate vi q { sxdg q; }"
    "gate phaseshift(a) q { p(a) q; }"
    "gate prx(a, b) q { rz(-b) q; rx(a) q; rz(b) q; }"
    "gate gpi(a) q { x q; rz(2 * a) q; }"
    "gate gpi2(a) q { prx(pi / 2, a) q; }"
    "gate cnot k, q { cx k, q; }"
    "gate ccnot k, l, q { ccx k, l, q; }"
    "gate cv k, q { csx k, q; }"
    "gate cphaseshift(a) k, l { cp(a) k, l; }"
    "gate cphaseshift00(a) k, l { negctrl(2) @ gphase(a) k, l; }"
    "gate cphaseshift01(a) k, l { negctrl @ p(a) k, l; }"
    "gate cphaseshift10(a) k, l { negctrl @ p(a) l, k; }"
    "gate xx(a) k, l { rxx(a) k, l; }"
    "gate yy(a) k, l { ryy(a) k, l; }"
    "gate zz(a) k, l { rzz(a) k, l; }"
    "gate xy(a) k, l { cx k, l; crx(-a) l, k; cx k, l; }"
    "gate pswap(a) k, l { cx k, l; p(a) l; cx l, k; cx k, l; }"
    "gate ms(a, b, c) k, l { rz(-a) k; rz(-b) l; rxx(c) k, l; rz(a) k; rz(b) l; }";

/* hqslib1.inc's c3sqrtx is the inverse of qelib1.inc's. */
static const char QUANTINUUM[] =
    "gate Rz(a) q { rz(a) q; }"
    "gate U1q(a, b) q { rz(-b) q; rx(a) q; rz(b) q; }"
    "gate ZZ k, l { rzz(pi / 2) k, l; }"
    "gate RZZ(a) k, l { rzz(a) k, l; }"
    "gate Rxxyyzz(a, b, c) k, l { rxx(a) k, l; ryy(b) k, l; rzz(c) k, l; }"
    "opaque Rxxyyzz_zphase(a, b, c, d, e) k, l;"
    "gate c3sqrtx k, l, m, q { ctrl(3) @ sxdg k, l, m, q; }";

const qs_prelude_part qs_prelude[] = {
    {0, COMMON, NULL},
    {QS_BRAKET, BRAKET, "Amazon Braket's gates are known in version 3 without a standard include"},
    {QS_QUANTINUUM, QUANTINUUM, "Quantinuum's gates are known after include \"hqslib1.inc\""},
};

const qs_include *qs_include_find(qs_word name) {
    static const qs_include includes[] = {
        {"stdgates.inc", 3, 0},
        {"qelib1.inc", 2, 0},
        {"braket_gates.inc", 3, QS_BRAKET},
        {"hqslib1.inc", 2, QS_QUANTINUUM},
        {"hqslib1_dev.inc", 2, QS_QUANTINUUM | QS_QUANTINUUM_DEV},
    };
    for (size_t i = 0; i < QS_COUNT(includes); i++)
        if (qs_word_is(name, includes[i].name))
            return &includes[i];
    return NULL;
}
