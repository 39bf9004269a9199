"""Conditions, powers, controls and adjoints, nested at random, against plain matrices.

The oracle shares nothing with PennyLane. It multiplies matrices on all of the wires, and follows
each sequence of mid-circuit outcomes separately.
"""

import functools
import itertools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pennylane as qml
import pytest
import scipy.linalg

from pennylane_support import device, mix, plain, random_unitary, value_and_gradients
from reference import assert_close

N_WIRES = 6
ALL = np.eye(2**N_WIRES)
PAULIS = {
    "X": np.array([[0, 1], [1, 0]]),
    "Y": np.array([[0, -1j], [1j, 0]]),
    "Z": np.diag([1, -1]),
}


def on(wire, matrix):
    return np.kron(np.kron(np.eye(2**wire), matrix), np.eye(2 ** (N_WIRES - 1 - wire)))


def word(letters, wires):
    return functools.reduce(np.matmul, map(on, wires, (PAULIS[letter] for letter in letters)))


def turn(angle, pauli):
    return np.cos(angle / 2) * ALL - 1j * np.sin(angle / 2) * pauli


def projector(wire, bit):
    return on(wire, np.diag([1 - bit, bit]))


def principal_power(matrix, z):
    triangle, vectors = scipy.linalg.schur(matrix, "complex")
    phases = np.angle(np.diag(triangle))
    phases[phases < -np.pi + 1e-9] = np.pi
    return (vectors * np.exp(1j * z * phases)) @ vectors.conj().T


class Node(NamedTuple):
    """`queue` and `matrix` take the angles and the outcomes so far."""

    queue: Callable
    matrix: Callable
    has_root: bool = True  # whether the device must take its fractional powers


def leaf(rng, wires):
    a, b = wires[:2]
    k = rng.integers(2)
    energy = qml.dot([0.7, 0.4, -0.9], [qml.I(a), qml.Z(a), qml.Z(a) @ qml.Z(b)])

    def evolved(t, _):
        return np.exp(-0.7j * t[k]) * turn(0.8 * t[k], word("Z", [a])) @ turn(-1.8 * t[k], zz)

    zz, unitary = word("ZZ", [a, b]), random_unitary(1, rng.integers(99))
    choices = [
        Node(lambda t, _: qml.RX(t[k], a), lambda t, _: turn(t[k], word("X", [a]))),
        Node(
            lambda t, _: qml.PhaseShift(t[k], a),
            lambda t, _: on(a, np.diag([1, np.exp(1j * t[k])])),
        ),
        Node(lambda t, _: qml.GlobalPhase(t[k]), lambda t, _: np.exp(-1j * t[k]) * ALL),
        Node(
            lambda t, _: qml.IsingXY(t[k], [a, b]),
            lambda t, _: turn(-t[k] / 2, word("XX", [a, b])) @ turn(-t[k] / 2, word("YY", [a, b])),
        ),
        Node(lambda t, _: qml.evolve(energy, t[k]), evolved),
        Node(lambda t, _: qml.ApproxTimeEvolution(energy, t[k], 2), evolved, False),
        Node(lambda t, _: qml.CommutingEvolution(energy, t[k]), evolved, False),
        Node(lambda *_: qml.Y(a), lambda *_: word("Y", [a])),
        Node(lambda *_: qml.S(a), lambda *_: on(a, np.diag([1, 1j]))),
        Node(lambda *_: qml.QubitUnitary(unitary, a), lambda *_: on(a, unitary)),
    ]
    return choices[rng.integers(len(choices))]


CONDITIONS = [
    lambda m: m[0],
    lambda m: m[-1] == 0,
    lambda m: m[0] + m[-1] == 1,
    lambda m: 2 * m[0] * m[-1],
]


def tree(rng, wires, depth, n_outcomes):
    kinds = ["adjoint", "control", "integer", "fraction", "sequence"] + ["condition"] * n_outcomes
    kind = rng.choice(kinds) if depth else "leaf"
    if kind == "leaf":
        return leaf(rng, wires)
    n_controls = rng.integers(len(wires) - 1) if kind == "control" else 0
    controls, rest = wires[:n_controls], wires[n_controls:]
    inner, other = (tree(rng, rest, d, n_outcomes) for d in (depth - 1, 0))
    if kind == "adjoint":
        return inner._replace(
            queue=qml.adjoint(inner.queue), matrix=lambda *a: inner.matrix(*a).conj().T
        )
    if n_controls:
        bits = rng.integers(2, size=n_controls).tolist()
        where = functools.reduce(np.matmul, map(projector, controls, bits))
        return inner._replace(
            queue=lambda *a: qml.ctrl(as_one(inner, a), controls, bits),
            matrix=lambda *a: where @ inner.matrix(*a) + ALL - where,
        )
    if kind == "condition":
        holds, has_else = CONDITIONS[rng.integers(len(CONDITIONS))], rng.random() < 0.5
        otherwise = other if has_else else Node(None, lambda *_: ALL)
        return Node(
            lambda t, m: qml.cond(holds(m), inner.queue, otherwise.queue)(t, m),
            lambda t, m: (inner if holds(m) else otherwise).matrix(t, m),
            inner.has_root and not has_else,
        )
    if kind in ("integer", "fraction"):
        is_fraction = kind == "fraction" and inner.has_root
        z = (
            rng.choice([0.5, -0.3, 1.7]).item()
            if is_fraction
            else rng.choice([-2, -1, 0, 3]).item()
        )
        return inner._replace(
            queue=lambda *a: qml.pow(as_one(inner, a), z),
            matrix=lambda *a: principal_power(inner.matrix(*a), z),
        )
    return Node(
        lambda *a: (inner.queue(*a), other.queue(*a)),
        lambda *a: other.matrix(*a) @ inner.matrix(*a),
        False,
    )


def as_one(node, arguments):
    operations = qml.tape.make_qscript(node.queue)(*arguments).operations
    return operations[0] if len(operations) == 1 else qml.prod(*reversed(operations))


class Program:
    """A random start, and then trees with measurements between them."""

    def __init__(self, seed):
        rng = np.random.default_rng(seed)
        self.start = random_unitary(N_WIRES, seed)[0]
        self.measured = [(rng.integers(N_WIRES).item(), rng.random() < 0.5) for _ in range(2)]
        self.trees = [tree(rng, rng.permutation(N_WIRES).tolist(), 4, n) for n in range(3)]
        self.angles = rng.uniform(-9, 9, (2, 2))

    def queue(self, t, is_handed_over):
        qml.StatePrep(self.start, range(N_WIRES))
        outcomes = []
        self.trees[0].queue(t, outcomes)
        for (wire, reset), node in zip(self.measured, self.trees[1:], strict=True):
            outcomes = [*outcomes, qml.measure(wire, reset=reset)]
            node.queue(t, outcomes)
        if is_handed_over:
            qml.QubitUnitary(2 * np.eye(2), 0)
            qml.QubitUnitary(np.eye(2) / 2, 0)
        for wire in range(N_WIRES):
            qml.RX(1.0, wire)
        return qml.probs(range(N_WIRES))

    def expected(self, t):
        if t.ndim == 2:
            return np.stack([self.expected(column) for column in t.T])
        last = functools.reduce(np.matmul, (turn(1.0, word("X", [w])) for w in range(N_WIRES)))
        first, total = self.trees[0].matrix(t, []) @ self.start, 0
        for bits in itertools.product((0, 1), repeat=2):
            state = first
            for n, (wire, reset) in enumerate(self.measured):
                state = projector(wire, bits[n]) @ state
                state = word("X", [wire]) @ state if reset and bits[n] else state
                state = self.trees[n + 1].matrix(t, bits[: n + 1]) @ state
            total += np.abs(last @ state) ** 2
        return total


@pytest.mark.filterwarnings("ignore:qshard.qubit cannot run")
@pytest.mark.parametrize("seed", [*range(40), 100, 126, 129, 140, 210])  # and rare shapes
def test_nested_modifiers(seed):
    program = Program(seed)
    framework = "jit" if seed % 16 == 15 else ["autograd", "torch"][seed % 2]
    t, is_handed_over = program.angles if seed % 3 else program.angles[0], seed % 5 == 4
    method = "parameter-shift" if seed % 9 in (0, 3) and not is_handed_over else "best"
    f = functools.partial(
        qml.QNode(program.queue, device(), diff_method=method), is_handed_over=is_handed_over
    )
    assert_close(f(t), program.expected(t), 1e-10)

    found, (gradient,) = value_and_gradients(framework, f, [t])
    assert_close(plain(found), program.expected(t), 1e-10)
    step = np.random.default_rng(seed).normal(size=t.shape) * 1e-6
    slope = mix(program.expected(t + step)) - mix(program.expected(t - step))
    assert_close((plain(gradient) * step).sum() / 1e-6, slope / 2e-6, 1e-7)
