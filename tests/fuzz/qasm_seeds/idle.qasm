OPENQASM 2.0;
include "hqslib1_dev.inc";
opaque delay_12(t) k;
gate load(a, b) k { reset k; U1q(0.8, 1) k; }
qreg q[156];
creg c[156];
creg d[2];
reset q;
load(+, r) q[78];
delay(120.0) q;
RZZ(0.2*pi) q[78], q[3];
order2 q[3], q[4];
measure q[9] -> d[0];
if (d[0] == 0) load(0.6, 0.8j) q[3];
if (d[0] == 0) d[1] = d[0] ^ ~d[1];
delay_12(4) q[9];
measure q -> c;
