"""A stored circuit holds its OpenQASM, so each choice of the reader is part of the format.

The texts here are as pickles hold them. Neither they nor what they stand for may ever change.
"""

import json
import pickle

import numpy as np
import pytest

import qshard as qs
from reference import Dense, assert_close

PI = np.pi
X, W = [0.3, -0.8, 1.1], [0.5, 0.9]

VERSION_2 = """include "qelib1.inc"; qreg a[1]; qreg b[1];
u2(1/2, 2^3) a; h b; cu1(-2^2) a, b; gate h k { U(1, 2, 3) k; } h b;"""

VERSION_3 = """input float _x_1_; input angle[8] x0; input float _x_0_;
input array[float[32], 2] v; qubit[2] q; h q;
const angle back = -pi / 2; crx(back) q[0], q[1];
ctrl @ U(_x_0_, x0, v[0]) q[-1], q[0];
pow(1/2) @ x q[0]; pow(0.5) @ p(-pi) q[1]; pow(0.5) @ p(7 * _x_1_ + 2) q[0];
for int _loop_i_0 in [1:1] ry(_loop_i_0 / 2 + v[1]) q[3 / 2];
negctrl @ gphase(int(6 ^ 3) + int[2](3)) q[0];"""

MEASURED = """qubit[2] q; bit unused; bit[2] c; ry(1) q[0]; c[1] = measure q[0];
if (c == 2) ry(2) q[1]; reset q[0]; c[0] = measure q[1];"""


def load(text, inputs, output, n_wires=2):
    stored = {"format": 1, "wires": n_wires, "steps": [["qasm", text, inputs], [output]]}
    state = json.dumps(stored).encode("raw_unicode_escape").replace(b"\\", b"\\u005c")
    return pickle.loads(b"cqshard\nCircuit\n)\x81V" + state + b"\nb.")


def test_version_2():
    expected = Dense(2)
    expected.u2(0.5, 8, 0)
    expected.h(1)
    expected.cp(-4, 0, 1)
    expected.u3(1, 2, 3, 1)
    assert_close(qs.Simulator(load(VERSION_2, [], "state")).run(), expected.ket.ravel())


def test_version_3():
    expected = Dense(2)
    expected.h(0)
    expected.h(1)
    expected.crx(3 * PI / 2, 0, 1)
    expected.cu(X[1], W[0], W[1], 0, 1, 0)
    expected.sx(0)
    expected.s(1)
    expected.p((7 * X[0] + 2 - 2 * PI) / 2, 0)
    expected.ry(0.5 + X[2], 1)
    expected.gphase(4)
    expected.p(-4, 0)
    c = load(VERSION_3, ["v[1]", "x"], "state")
    assert (c.input_names, c.weight_names) == (["_x_1_", "_x_0_", "v[1]"], ["x0", "v[0]"])
    assert_close(qs.Simulator(c).run(X, W), expected.ket.ravel())


def test_inputs_that_were_stored_in_another_order():
    """Release 0.1 wrote these pickles, of a circuit made with inputs=["b", "a"]."""
    head = b"ccopy_reg\n_reconstructor\np0\n(cqshard\n%s\np1\nc__builtin__\nobject\np2\nNtp3\nRp4\n"
    description = (
        b'V{"format":1,"wires":1,"steps":[["qasm","input float a; input float b; qubit q; '
        b'ry(a + 2 * b) q;",["b","a"]],["expval",[["Z0",1.0]]]]}\np5\n'
    )
    c = pickle.loads(head % b"Circuit" + description + b"b.")
    sim = pickle.loads(head % b"Simulator" + b"(" + description + b"Vcpu\np6\nNNtp7\nb.")
    assert c.input_names == ["a", "b"]
    assert "ry(a+2*b)" in c.draw()
    for opened in qs.Simulator(c), sim:
        assert_close(opened.run([0.3, 0.5]), [np.cos(0.3 + 2 * 0.5)])


def test_measurements():
    one, both = np.sin(0.5) ** 2, (np.sin(0.5) * np.sin(1)) ** 2
    found = qs.Simulator(load(MEASURED, [], "bit_probs")).run()
    assert_close(found, [1 - one, one - both, 0, both])


@pytest.mark.parametrize(
    ("text", "inputs", "n_wires"),
    [
        (MEASURED, [], 3),
        (MEASURED[:-1], [], 2),
        (None, [], 2),
        (MEASURED, [0], 2),
        (MEASURED, 0, 2),
    ],
)
def test_damage_is_refused(text, inputs, n_wires):
    with pytest.raises(ValueError, match="damaged"):
        load(text, inputs, "bit_probs", n_wires)
