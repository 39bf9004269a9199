"""Postselection without shots, and classical shadows, which are both computed from the state."""

import numpy as np
import pennylane as qml
import pytest

from pennylane_support import assert_close, compare, device, in_each_framework, no_fallback, numbers

pytestmark = no_fallback


def selecting(t):
    qml.StronglyEntanglingLayers(t, range(4))
    m = qml.measure(0, postselect=1, reset=True)
    n = qml.measure(1)
    qml.cond(m & n, qml.RY)(t[0, 0, 0], 2)
    qml.CRX(t[0, 1, 0], [2, 0])
    qml.measure(3, postselect=0)
    return qml.expval(qml.Y(0) + qml.X(2)), qml.var(qml.Z(2)), qml.probs([2, 0]), qml.expval(n)


@in_each_framework
def test_postselection_agrees_with_default_qubit(framework):
    compare(selecting, numbers(1, 4, 3), framework=framework)


def test_each_row_is_postselected_on_its_own_and_each_call_on_its_own_value():
    @qml.qnode(device())
    def program(t, bit):
        qml.RY(t, 0)
        qml.CRY(t, [0, 1])
        qml.measure(0, postselect=bit)
        return qml.expval(qml.Z(1))

    for bit in 0, 1:
        assert_close(program(numbers(3), bit), np.cos(bit * numbers(3)))


def entangle(t):
    qml.StronglyEntanglingLayers(t, ["a", 2, 0])


def test_a_shadow_has_the_bases_of_default_qubit_and_the_right_outcomes():
    t, wires, shots = numbers(2, 3, 3), [0, "a"], 40_000

    def program(shots, name):
        def circuit():
            entangle(t)
            return qml.classical_shadow(wires, seed=3)

        return qml.QNode(circuit, qml.device(name, seed=1), shots=shots)()

    found, expected = program(20, "qshard.qubit"), program(20, "default.qubit")
    assert (found.shape, found.dtype) == (expected.shape, expected.dtype)
    assert (found[1] == expected[1]).all()

    bits, bases = program(shots, "qshard.qubit")
    for pair in np.ndindex(3, 3):
        a, b = ((qml.X, qml.Y, qml.Z)[k](wire) for k, wire in zip(pair, wires, strict=True))
        exact = qml.QNode(
            lambda op: (entangle(t), qml.probs(op=op))[1], qml.device("default.qubit")
        )
        chosen = bits[(bases == pair).all(1)] @ [2, 1]
        assert_close(np.bincount(chosen, minlength=4) / len(chosen), exact(a @ b), 0.03)


@pytest.mark.parametrize("k", [1, 3])
def test_an_estimate_from_a_shadow_is_the_one_that_pennylane_makes_of_its_shots(k):
    observables = [qml.X(0) @ qml.Y("a"), 0.5 * qml.Z(2) - 2 * qml.Y(0) @ qml.Z("a") + qml.I(0)]
    estimate = qml.shadow_expval(observables, k=k, seed=3)

    def program(mp):
        tape = qml.tape.make_qscript(entangle)(numbers(2, 3, 3)).copy(measurements=[mp], shots=500)
        return qml.device("qshard.qubit", seed=1).execute(tape)

    shots = program(qml.classical_shadow(estimate.wires, seed=3))
    expected = qml.ClassicalShadow(*shots, estimate.wires.tolist()).expval(observables, k)
    assert_close(program(estimate), expected, 1e-12)


def test_the_expectation_from_a_shadow_takes_rows_and_a_shot_vector():
    observables = [qml.X(1) @ qml.Y(0), 0.5 * qml.Z(1) + qml.Y(0)]

    def program(t, measure):
        qml.RX(t, 0)
        qml.RY(1.0, 1)
        return measure()

    sampled = qml.QNode(program, device(5, seed=0), shots=[20_000, 30_000])
    exact = qml.QNode(program, device())(numbers(3), lambda: list(map(qml.expval, observables)))
    results = sampled(numbers(3), lambda: qml.shadow_expval(observables, seed=0))
    assert_close(np.array(results), np.array([np.transpose(exact)] * 2), 0.08)
