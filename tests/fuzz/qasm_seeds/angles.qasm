input angle w;
const angle a = 3 * pi / 2;
const angle[4] k = angle[4]("0110");
stretch s;
qubit[2] q;
if (2 * a == pi && k < 3) rx((a + a) / 2) q[0];
delay[s] q;
for angle[8] b in {0.3, -k} crx(-w / 3 + b * 5) q[0], q[1];
rz(w / a + k / angle[6](0.2)) q[1];
