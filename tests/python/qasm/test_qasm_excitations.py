"""OpenQASM has the library's excitations, unless a text takes their names for itself."""

import numpy as np
import pytest

import qshard as qs
from reference import assert_close

# The qubits are first used out of order, so the reader has to renumber them.
START = "qubit[6] q;" + "".join(f"u3({0.5 + i / 3}, {i}, 1) q[{i}];" for i in [4, 1, 5, 0, 3, 2])

# A gate's name and qubits in OpenQASM, and its wires and `fermionic` in Python.
CALLS = [
    ("single_excitation", [3, 0], [3, 0], False),
    ("double_excitation", [3, 0, 4, 1], [3, 0, 4, 1], False),
    ("fermionic_single_excitation", [0, 3, 2, 1], [0, 3], True),
    ("fermionic_double_excitation", [0, 1, 3, 4], [0, 1, 3, 4], True),
]


def state_of(c, weights=None):
    c.state()
    return qs.Simulator(c, "cpu").run(None, weights)


@pytest.mark.parametrize("angle", ["0.8", "t"])
@pytest.mark.parametrize(
    ("modifiers", "times"), [("", 1), ("inv @", -1), ("pow(3) @", 3), ("pow(0.25) @ inv @", -0.25)]
)
@pytest.mark.parametrize(("name", "qubits", "wires", "fermionic"), CALLS)
def test_a_call_is_the_gate(name, qubits, wires, fermionic, modifiers, times, angle):
    operands = ", ".join(f"q[{i}]" for i in [5, *qubits])
    text = f"input float t; {START} negctrl @ {modifiers} {name}({angle}) {operands};"
    expected = qs.Circuit.from_qasm(START)
    gate = getattr(expected, name.removeprefix("fermionic_"))
    gate(0.8 * times, *wires, fermionic=fermionic, controls={5: 0})
    assert_close(state_of(qs.Circuit.from_qasm(text), [0.8]), state_of(expected))


def test_a_measured_qubit_in_the_z_string_is_written_and_read_back():
    text = (
        "qubit[3] q; bit[2] c; ry(1) q; c[0] = measure q[1];"
        "if (c[0]) fermionic_single_excitation(0.6) q[0], q[2], q[1]; c[1] = measure q[0];"
    )
    by_hand = text.replace("fermionic_", "").replace("q[2], q[1]", "q[2]")
    circuits = [qs.Circuit.from_qasm(version) for version in (by_hand, text)]
    circuits.append(qs.Circuit.from_qasm(circuits[1].to_qasm()))
    for c in circuits:
        c.probs()
        assert_close(qs.Simulator(c, "cpu").run(), qs.Simulator(circuits[0], "cpu").run())


@pytest.mark.parametrize("name", [name for name, *_ in CALLS])
def test_a_text_may_use_the_name_for_its_own_gate_or_parameter(name):
    own_gate = f"input float t; gate {name}(a) k {{ ry(a) k; }} qubit q; {name}(t) q;"
    parameter = f"input float {name}; qubit q; ry({name}) q;"
    for text in own_gate, parameter:
        assert_close(state_of(qs.Circuit.from_qasm(text), [0.8]), [np.cos(0.4), np.sin(0.4)])


@pytest.mark.parametrize(
    ("call", "words"),
    [
        ("single_excitation(1) q[0], q[1], q[2]", "takes 2 qubits here, but was given 3"),
        ("fermionic_double_excitation(1) q[0], q[1], q[2]", "takes 4 qubits here, but was given 3"),
        ("fermionic_single_excitation(1) q[0], q[1], q[0]", "they must differ"),
        (
            "pow(0.5) @ fermionic_single_excitation(1) q[0], q[1], q[2], q[3], q[4]",
            "this one has 5",
        ),
    ],
)
def test_the_wrong_qubits_are_refused(call, words):
    with pytest.raises(ValueError, match=words):
        qs.Circuit.from_qasm(f"qubit[5] q; {call};")
