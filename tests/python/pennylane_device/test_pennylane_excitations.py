"""The library's excitations are PennyLane's, with their signs and global phases."""

import numpy as np
import pennylane as qml
import pytest

import qshard as qs
from qshard.pennylane._operators.excitations import as_excitation, decompose_phased_excitation
from reference import assert_close

LABELS = ["c", 4, "a", 0, 2, "b", 1]
START = np.random.default_rng(0).normal(size=(2 ** len(LABELS), 2)) @ [1, 1j]
START /= np.linalg.norm(START)


def state_after(add):
    c = qs.Circuit(len(LABELS))
    c.amplitudes(START)
    add(c)
    c.state()
    return qs.Simulator(c, "cpu").run()


@pytest.mark.parametrize(
    ("kind", "wires"),
    [
        (qml.SingleExcitation, [["b", 4]]),
        (qml.DoubleExcitation, [[1, "c", 0, "a"]]),
        (qml.FermionicSingleExcitation, [[0, "c"]]),
        (qml.FermionicSingleExcitation, [[2, 1, "c", "a"]]),
        (qml.FermionicDoubleExcitation, [[1, 0], ["a", "b"]]),
        (qml.FermionicDoubleExcitation, [[2, "c", 4], [1, "a", "b", 0]]),
    ],
)
def test_an_operator_is_the_gate_that_it_is_translated_to(kind, wires):
    gate = as_excitation(kind(qs.Circuit(1).weights(1)[0], *wires))
    indices = [LABELS.index(label) for label in gate.wires + gate.z_wires]
    found = state_after(lambda c: c._description.add("gate", gate.name, [0.8], indices, [], False))
    assert_close(found, qml.matrix(kind(0.8, *wires), LABELS) @ START)


@pytest.mark.parametrize("wires", [(1, 2), (1, 5), (4, 0), (0, 2, 4, 6), (3, 6, 0, 1)], ids=str)
def test_the_fermionic_methods_are_pennylanes_gates_on_the_wires_between(wires):
    spans = [
        range(a, b + 1) if a < b else range(a, b - 1, -1)
        for a, b in zip(wires[::2], wires[1::2], strict=True)
    ]
    if len(spans) == 1:
        op, method = qml.FermionicSingleExcitation(0.8, *spans), qs.Circuit.single_excitation
    else:
        op, method = qml.FermionicDoubleExcitation(0.8, *spans), qs.Circuit.double_excitation
    found = state_after(lambda c: method(c, 0.8, *wires, fermionic=True))
    assert_close(found, qml.matrix(op, range(len(LABELS))) @ START)


def test_other_operators_are_not_translated():
    class Subclass(qml.SingleExcitation):
        pass

    overlapping = qml.FermionicDoubleExcitation(0.8, [0, 1, 2], [1, 2, 3])
    for op in qml.RY(0.8, 0), Subclass(0.8, [0, 1]), overlapping:
        assert as_excitation(op) is None
        assert decompose_phased_excitation(op) is None


@pytest.mark.parametrize("sign", ["Plus", "Minus"])
@pytest.mark.parametrize(("size", "wires"), [("Single", ["b", 0]), ("Double", [2, "b", 0, 1])])
def test_an_excitation_with_a_phase_decomposes_exactly(size, wires, sign):
    kind = getattr(qml, f"{size}Excitation{sign}")
    assert as_excitation(kind(0.8, wires)) is None
    for angle in 0.8, -7.5:
        parts = qml.tape.QuantumScript(decompose_phased_excitation(kind(angle, wires)))
        assert_close(qml.matrix(parts, wires), kind(angle, wires).matrix())
    symbolic = decompose_phased_excitation(kind(qs.Circuit(1).weights(1)[0], wires))
    assert all(isinstance(part.data[0], qs.Angle) for part in symbolic)
