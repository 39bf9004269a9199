OPENQASM 3.0;
input float t;
bit[2] b;
#pragma braket verbatim
box{
prx(t, 0.3) $78;
ms(0.1, 0.2, t) $78, $3;
}
inv @ pow(0.5) @ negctrl @ v $3, $140;
#pragma braket unitary([[0.6, -0.8im], [0 - 0.8im, 0.6]]) $3
#pragma braket result expectation z($3) @ x($9)
b[0] = measure $78;
