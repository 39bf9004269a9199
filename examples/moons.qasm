// The circuit of moons.c. A row of moons.csv gives x0 and x1, and moons_weights.csv the rest.
OPENQASM 3.0;
include "stdgates.inc";

input float[64] x0;
input float[64] x1;
input float[64] w0;
input float[64] w1;
input float[64] w2;
input float[64] w3;
input float[64] w4;
input float[64] w5;
input float[64] w6;
input float[64] w7;

gate layer(a, b, c, d) left, right {
    cry(a) left, right;
    cry(b) right, left;
    ry(c) left;
    ry(d) right;
}

qubit[2] q;
rx(x0) q[0];
rx(x1) q[1];
layer(w0, w1, w2, w3) q[0], q[1];
layer(w4, w5, w6, w7) q[0], q[1];
