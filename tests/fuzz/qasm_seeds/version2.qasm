OPENQASM 2.0;
include "qelib1.inc";
opaque delay(t) a;
gate pair(t, u) a, b { u3(t^2, -u/3, ln(2)) a; rzz(pi*-0.5) a, b; }
qreg q[3]; creg c[2]; creg d[1];
h q; pair(1e-1, .5) q[0], q[2]; barrier q;
measure q[0] -> c[1]; if (c == 2) rccx q[0], q[1], q[2];
reset q[0]; measure q[2] -> d[0];
