qubit[3] q; bit[20] c; input float t;
for i in [0:39] { ry(t) q[0]; c[i % 4] = measure q[0]; if (c[0]) { reset q[0]; c[5] = measure q[1]; } }
