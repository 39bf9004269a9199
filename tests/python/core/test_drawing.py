"""A drawing shows every kind of operation, whether it was appended or read from OpenQASM."""

import re

import numpy as np
import pytest

import qshard as qs
from models import layers_circuit


def test_gates_controls_and_outputs():
    c = qs.Circuit(3)
    x, w = c.inputs(1), c.weights(2)
    c.rx(x[0], 0)
    c.h(2)
    c.cry(w[1], 0, 2)
    c.s(1, controls={2: 0}, inverse=True)
    c.expval({"Z0 Z1": 0.5, "I": -1})
    assert str(c).splitlines() == [
        "0: ──rx(x[0])─────●─────────",
        "                  │",
        "1: ───────────────┼──────s†─",
        "                  │      │",
        "2: ─────h──────ry(w[1])──○──",
        "outputs: <0.5 Z0 Z1 - 1 I>",
    ]


def test_every_other_kind_of_step():
    c = qs.Circuit(3)
    x = c.inputs(2)
    c.amplitudes(x, [1, 0])
    c.basis_state([x[1]], [2])
    c.unitary(np.eye(4), [2, 1])
    c.pauli_rotation(0.5, "X0 I1 Y2")
    c.gphase(1, controls=[0])
    c.probs([2, 0])
    assert str(c).splitlines() == [
        "0: ──amplitudes:1─────────────r[X0 Y2](0.5)──────●─────",
        "          │                         │            │",
        "1: ──amplitudes:0──unitary:1────────┼────────gphase(1)─",
        "                       │            │",
        "2: ─────|x[1]>─────unitary:0──r[X0 Y2](0.5)────────────",
        "outputs: probs(2, 0)",
    ]


def test_an_excitation_numbers_its_wires_and_shows_its_z_string():
    c = qs.Circuit(3)
    c.single_excitation(qs.tanh(c.inputs(1)[0]), 2, 0)
    c.single_excitation(1, 0, 2, fermionic=True, inverse=True)
    assert str(c).splitlines()[::2] == [
        "0: ──single_excitation(tanh(x[0])):1──fermionic_single_excitation(1):0†─",
        "1: ─────────────────┼─────────────────────────────────Z─────────────────",
        "2: ──single_excitation(tanh(x[0])):0──fermionic_single_excitation(1):1†─",
    ]


@pytest.mark.parametrize(
    "text",
    ["2*(x[0]-1)*x[1]", "x[0]-(x[1]-1)", "1/(x[0]*x[1])", "(-x[0])**2", "-x[0]**2", "(-2)**x[0]"],
)
def test_an_expression_reads_as_it_was_written(text):
    c = qs.Circuit(1)
    c.p(qs.sin(eval(text, {"x": c.inputs(2)})), 0)
    assert str(c) == f"0: ──p(sin({text}))─"


def test_an_expression_that_doubles_each_time_is_cut_short():
    c = qs.Circuit(1)
    (x,) = c.inputs(1)
    for _ in range(5000):
        x = x * x
    c.rx(x, 0)
    assert len(str(c)) < 100


def test_a_long_circuit_is_folded_and_loses_nothing():
    c = layers_circuit(11)
    text = c.draw(60)
    assert max(map(len, text.splitlines()[:-1])) <= 60
    assert all(text.count(f"({name})") == 1 for name in c.input_names + c.weight_names)


def test_an_empty_circuit():
    assert str(qs.Circuit(2)) == "0: ─\n1: ─"


@pytest.mark.parametrize(
    ("statements", "labels"),
    [
        (
            "c[0] = measure q; if (c[0]) c[0] = measure q; else x q;",
            ["measure→c0", "measure→c0 if c0", "x if !c0'"],
        ),
        ("c[0] = measure q; c[1] = !c[0];", ["measure→c0", "0→c1", "1→c1 if !c0"]),
        ("c = 1; if (c[0]) gphase(1);", ["1→c0", "0→c1", "gphase(1) if c0"]),
        ("#pragma braket unitary([[0, 1], [1, 0]]) q", ["unitary"]),
        ("sxdg q; u3(1, -2, arcsin(a)**2) q;", ["sxdg", "u3(1, -2, asin(a)**2)"]),
    ],
)
def test_operations_from_openqasm(statements, labels):
    c = qs.Circuit.from_qasm(f"input float a; qubit q; bit[2] c;\n{statements}")
    assert str(c) == f"0: ──{'──'.join(labels)}─"


@pytest.mark.parametrize("step", ["{0} * {0}", "sin({0})"])
def test_an_angle_that_is_too_long_to_write_as_openqasm_is_drawn(step):
    chain = "".join(f"float a{i + 1} = {step.format(f'a{i}')};" for i in range(5000))
    c = qs.Circuit.from_qasm(f"input float a0; qubit q; {chain} rx(a5000) q; h q;")
    with pytest.raises(ValueError, match="OpenQASM"):
        c.to_qasm()
    assert re.fullmatch(r"0: ──rx\(.{1,60}\)──h─", str(c))


def test_a_circuit_that_was_written_and_read_is_drawn_the_same():
    c = qs.Circuit(4)
    c.ccx(0, 3, 1, controls={2: 0})
    c.cswap(3, 0, 2)
    c.cry(-0.25, 1, 3, inverse=True)
    c.gphase(1, controls=[0, 2])
    c.cp(1e-7, 2, 1)
    assert str(qs.Circuit.from_qasm(c.to_qasm())) == str(c)
