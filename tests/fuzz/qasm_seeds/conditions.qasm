bit[3] c; output bit d;
h $0; h $1; c[0] = measure $0; c[2] = measure $1; bit e = measure $2;
if (c != "101" && !(int[3](c) < 0 || ~c >> 1 == 2)) { x $2; reset $0; d = measure $1; }
else if (e ^ c[0]) { delay[10dt] $1; c[1] = measure $2; } else cx $1, $3;
