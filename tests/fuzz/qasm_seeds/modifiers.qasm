input float t; qubit[4] q;
gate g a, b { h a; cu(1, 2, 3, 4) a, b; for i in [1:2] ryy(i) a, b; }
ctrl(2) @ inv @ pow(-2) @ g q[0], q[1], q[2], q[3];
pow(1/3) @ g q[0:1], q[3:-1:2]; pow(t) @ ctrl @ x q[0], q[1]; pow(0.5) @ p(t) q; /* end */
