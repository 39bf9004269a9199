"""Programs of optimisation, time evolution and the textbook algorithms."""

import itertools
from typing import Any

import networkx
import numpy as np
import pennylane as qml
from numpy.random import Generator
from pennylane import numpy as pnp
from scipy.stats import unitary_group

from .program import MakeDevice, Step, program


@program()
def max_cut(device: MakeDevice, rng: Generator) -> Step:
    cost, mixer = qml.qaoa.maxcut(networkx.random_regular_graph(3, 12, seed=2))

    @qml.qnode(device(12))
    def circuit(angles: Any) -> Any:
        for q in range(12):
            qml.H(q)
        for gamma, beta in angles:
            qml.qaoa.cost_layer(gamma, cost)
            qml.qaoa.mixer_layer(beta, mixer)
        return qml.expval(cost)

    angles = pnp.array(rng.uniform(size=(3, 2)))
    return lambda: qml.grad(circuit)(angles)


@program()
def spin_chain(device: MakeDevice, _: Generator) -> Step:
    chain = qml.spin.heisenberg("chain", [10], coupling=[1.0, 0.8, 0.5])

    @qml.qnode(device(10))
    def circuit(time: Any) -> Any:
        qml.X(3)
        qml.TrotterProduct(chain, time, n=6, order=2)
        return qml.expval(qml.Z(3))

    return lambda: qml.grad(circuit)(pnp.array(0.7))


@program()
def long_chain(device: MakeDevice, rng: Generator) -> Step:
    """Four thousand gates on four wires."""

    @qml.qnode(device(4))
    def circuit(w: Any) -> Any:
        for i in range(len(w)):
            qml.RY(w[i], i % 4)
            qml.CZ([i % 4, (i + 1) % 4])
        return qml.expval(qml.Z(0))

    weights = pnp.array(rng.normal(size=2000))
    return lambda: qml.grad(circuit)(weights)


@program()
def grover_search(device: MakeDevice, rng: Generator) -> Step:
    wires = range(10)

    @qml.qnode(device(10))
    def circuit(marked: Any) -> Any:
        for wire in wires:
            qml.H(wire)
        for _ in range(25):
            qml.FlipSign(marked, wires)
            qml.GroverOperator(wires)
        return qml.probs(wires)

    marked = rng.integers(2, size=10)
    return lambda: circuit(marked)


@program()
def phase_estimation(device: MakeDevice, rng: Generator) -> Step:
    """Each step estimates another phase, to ten bits."""
    estimate = range(1, 11)

    @qml.qnode(device(11))
    def circuit(phase: float) -> Any:
        qml.X(0)
        for wire in estimate:
            qml.H(wire)
        qml.ControlledSequence(qml.PhaseShift(2 * np.pi * phase, 0), control=estimate)
        qml.adjoint(qml.QFT)(estimate)
        return qml.probs(estimate)

    return lambda: circuit(rng.uniform())


@program()
def quantum_volume(device: MakeDevice, rng: Generator) -> Step:
    """Layers of constant two-wire unitaries on shuffled pairs of wires."""
    pairs = [pair for _ in range(10) for pair in rng.permutation(10).reshape(5, 2).tolist()]
    matrices = unitary_group.rvs(4, len(pairs), random_state=rng)

    @qml.qnode(device(10))
    def circuit() -> Any:
        for matrix, pair in zip(matrices, pairs, strict=True):
            qml.QubitUnitary(matrix, pair)
        return qml.probs()

    return circuit


@program(peers=("default.qubit",))
def wide_unitary(device: MakeDevice, rng: Generator) -> Step:
    """One constant unitary on all 7 wires, for 32 rows."""
    matrix, rows = unitary_group.rvs(2**7, random_state=rng), rng.normal(size=(32, 7))

    @qml.qnode(device(7))
    def circuit(x: Any) -> Any:
        qml.AngleEmbedding(x, range(7))
        qml.QubitUnitary(matrix, range(7))
        return qml.expval(qml.Z(0))

    return lambda: circuit(rows)


@program()
def random_states(device: MakeDevice, rng: Generator) -> Step:
    """Layers of one-wire unitaries, which are new in every call."""
    draws = itertools.cycle(unitary_group.rvs(2, 1200, random_state=rng))

    @qml.qnode(device(4))
    def state() -> Any:
        for _ in range(3):
            for q in range(4):
                qml.QubitUnitary(next(draws), q)
            for q in range(3):
                qml.CNOT([q, q + 1])
        return qml.state()

    return state


# Lightning has no evolution under terms that do not commute.
@program(peers=("default.qubit",))
def exact_evolution(device: MakeDevice, rng: Generator) -> Step:
    hamiltonian = qml.spin.heisenberg("chain", [6])

    @qml.qnode(device(6))
    def magnetisation(time: float) -> Any:
        qml.X(0)
        qml.evolve(hamiltonian, time)
        return qml.expval(qml.Z(5))

    return lambda: magnetisation(rng.uniform())


@program()
def barren_plateau(device: MakeDevice, rng: Generator) -> Step:
    """Gradients of circuits whose gates are drawn anew, for a projector given as a matrix."""
    projector = np.diag(np.arange(32) == 0).astype(float)

    @qml.qnode(device(5))
    def circuit(angles: Any, axes: Any) -> Any:
        for q, axis in enumerate(axes):
            qml.RY(np.pi / 4, q)
            (qml.RX, qml.RY, qml.RZ)[axis](angles[q], q)
        for q in range(4):
            qml.CZ([q, q + 1])
        return qml.expval(qml.Hermitian(projector, range(5)))

    gradient = qml.grad(circuit, argnums=0)
    return lambda: [
        gradient(pnp.array(rng.uniform(size=5)), rng.integers(3, size=5)) for _ in range(4)
    ]
