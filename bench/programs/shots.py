"""Programs that measure with shots."""

from typing import Any

import networkx
import numpy as np
import pennylane as qml
from numpy.random import Generator
from pennylane import numpy as pnp

from . import molecule
from .program import MakeDevice, Step, program


@program(tolerance=0.1)
def sampled_energy(device: MakeDevice, rng: Generator) -> Step:
    lih = molecule.lithium_hydride()
    hamiltonian = lih.hamiltonian()

    @qml.qnode(device(lih.n_wires), shots=1000)
    def energy(weights: Any) -> Any:
        lih.ansatz(weights)
        return qml.expval(hamiltonian)

    weights = rng.normal(size=lih.n_excitations) / 10
    return lambda: energy(weights)


@program(tolerance=0.005)
def million_shots(device: MakeDevice, _: Generator) -> Step:
    @qml.qnode(device(1), shots=1_000_000)
    def circuit(angle: float) -> Any:
        qml.RX(angle, 0)
        return qml.expval(qml.Z(0))

    return lambda: circuit(0.7)


@program(tolerance=0.15)
def counted_cuts(device: MakeDevice, rng: Generator) -> Step:
    """The mean size of the cuts that QAOA proposes, from the counts of their bit strings."""
    edges = list(networkx.random_regular_graph(3, 8, seed=1).edges)

    @qml.qnode(device(8), shots=10_000)
    def circuit(angles: Any) -> Any:
        for wire in range(8):
            qml.H(wire)
        for gamma, beta in angles:
            for edge in edges:
                qml.IsingZZ(gamma, edge)
            for wire in range(8):
                qml.RX(2 * beta, wire)
        return qml.counts()

    def mean_cut(counts: dict[str, int]) -> float:
        cuts = [sum(bits[a] != bits[b] for a, b in edges) for bits in counts]
        return np.average(cuts, weights=list(counts.values()))

    angles = rng.uniform(size=(2, 2))
    return lambda: mean_cut(circuit(angles))


@program(tolerance=0.015)
def born_machine(device: MakeDevice, rng: Generator) -> Step:
    """A generative model's histogram."""

    @qml.qnode(device(9), shots=20_000)
    def circuit(weights: Any) -> Any:
        qml.StronglyEntanglingLayers(weights, range(9))
        return qml.probs()

    weights = rng.normal(size=(4, 9, 3))
    return lambda: circuit(weights)


@program(tolerance=0.05)
def sampled_bits(device: MakeDevice, rng: Generator) -> Step:
    @qml.qnode(device(10), shots=5000)
    def circuit(weights: Any) -> Any:
        qml.BasicEntanglerLayers(weights, range(10))
        return qml.sample()

    weights = rng.normal(size=(3, 10))
    return lambda: circuit(weights).mean(axis=0)


@program(tolerance=0.5)
def shifted_shots(device: MakeDevice, rng: Generator) -> Step:
    """The gradient of an Ising chain's sampled energy, as it would be taken on hardware."""
    hamiltonian = qml.spin.transverse_ising("chain", [4], coupling=1.0, h=0.5)

    @qml.qnode(device(4), shots=1000, diff_method="parameter-shift")
    def energy(weights: Any) -> Any:
        for layer in weights:
            for wire in range(4):
                qml.RY(layer[wire], wire)
            for wire in range(3):
                qml.CNOT([wire, wire + 1])
        return qml.expval(hamiltonian)

    weights = pnp.array(rng.normal(size=(3, 4)))
    return lambda: qml.grad(energy)(weights)


@program(tolerance=0.5)
def random_bases(device: MakeDevice, rng: Generator) -> Step:
    """A classical shadow by hand: each call takes one shot, in a new basis for every wire."""

    @qml.qnode(device(6), shots=1)
    def circuit(angles: Any, bases: Any) -> Any:
        for wire in range(6):
            qml.RY(angles[wire], wire)
        for wire in range(5):
            qml.CNOT([wire, wire + 1])
        return [qml.expval((qml.X, qml.Y, qml.Z)[basis](wire)) for wire, basis in enumerate(bases)]

    angles = rng.uniform(size=6)
    return lambda: np.mean([circuit(angles, bases) for bases in rng.integers(3, size=(40, 6))])


@program(tolerance=0.2)
def teleportation(device: MakeDevice, _: Generator) -> Step:
    @qml.qnode(device(3), shots=1000)
    def circuit(angle: float) -> Any:
        qml.RY(angle, 0)
        qml.H(1)
        qml.CNOT([1, 2])
        qml.CNOT([0, 1])
        qml.H(0)
        phase, flip = qml.measure(0), qml.measure(1)
        qml.cond(flip, qml.X)(2)
        qml.cond(phase, qml.Z)(2)
        return qml.expval(qml.Z(2)), qml.expval(flip)

    return lambda: circuit(0.7)


# Lightning has no classical shadows.
@program(peers=("default.qubit",), tolerance=0.5)
def classical_shadow(device: MakeDevice, rng: Generator) -> Step:
    observables = [qml.Z(q) @ qml.X(q + 1) for q in range(5)]

    @qml.qnode(device(6), shots=2000)
    def circuit(weights: Any) -> Any:
        qml.BasicEntanglerLayers(weights, range(6))
        return qml.shadow_expval(observables)

    weights = rng.normal(size=(2, 6))
    return lambda: circuit(weights)
