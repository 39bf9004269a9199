OPENQASM 3; // x
include "stdgates.inc";
input array[float[64], 2] x; input angle θ; input float _w_0_;
const int n = 0x3; qubit[n] q; let a = q[{2, 0}] ++ q[1];
for uint i in [0:n - 2] { const float k = π / 2 ** i; cry(k * sin(x[i]) + abs(θ)) a[i], a[-1]; }
for float f in {0.5, θ} box[2ns] { negctrl @ gphase(f - _w_0_) q[1]; }
