"""Programs that measure something other than a constant sum of Pauli words."""

from typing import Any

import numpy as np
import pennylane as qml
import torch
from numpy.random import Generator
from pennylane import numpy as pnp

from .program import MakeDevice, Step, program, torch_step


def _layers(weights: Any) -> None:
    qml.StronglyEntanglingLayers(weights, range(weights.shape[1]))


# Lightning's adjoint method has no gradient by a coefficient.
@program(peers=("default.qubit",))
def trained_coefficients(device: MakeDevice, rng: Generator) -> Step:
    words = [qml.Z(q) @ qml.Z(q + 1) for q in range(5)] + [qml.X(q) for q in range(6)]

    @qml.qnode(device(6))
    def energy(weights: Any, coefficients: Any) -> Any:
        _layers(weights)
        return qml.expval(qml.Hamiltonian(coefficients, words))

    arguments = pnp.array(rng.normal(size=(2, 6, 3))), pnp.array(rng.normal(size=len(words)))
    return lambda: qml.grad(energy)(*arguments)


@program()
def hermitian_labels(device: MakeDevice, rng: Generator) -> Step:
    """A classifier that uploads its data repeatedly, and measures the state of each row's label."""
    rows, labels = rng.uniform(-1, 1, (8, 3)), rng.integers(2, size=8)
    label_states = [np.diag([1.0, 0.0]), np.diag([0.0, 1.0])]

    @qml.qnode(device(1))
    def fidelity(weights: Any, x: Any, label: int) -> Any:
        for w in weights:
            qml.Rot(*x, 0)
            qml.Rot(*w, 0)
        return qml.expval(qml.Hermitian(label_states[label], 0))

    def loss(w: Any) -> Any:
        return sum((1 - fidelity(w, x, y)) ** 2 for x, y in zip(rows, labels, strict=True))

    weights = pnp.array(rng.normal(size=(3, 3)))
    return lambda: qml.grad(loss)(weights)


@program()
def projector_kernel(device: MakeDevice, rng: Generator) -> Step:
    data, wires = rng.normal(size=(5, 8)), range(8)

    @qml.qnode(device(8))
    def kernel(a: Any, b: Any) -> Any:
        qml.AngleEmbedding(a, wires)
        qml.adjoint(qml.AngleEmbedding)(b, wires)
        return qml.expval(qml.Projector([0] * 8, wires))

    return lambda: qml.kernels.kernel_matrix(data, data, kernel)


@program()
def energy_variance(device: MakeDevice, rng: Generator) -> Step:
    """How far a state is from an eigenstate of a spin chain."""
    chain = qml.spin.heisenberg("chain", [8], coupling=[1.0, 0.8, 0.5])

    @qml.qnode(device(8))
    def variance(weights: Any) -> Any:
        _layers(weights)
        return qml.var(chain)

    weights = rng.normal(size=(3, 8, 3))
    return lambda: variance(weights)


# Lightning's adjoint method has no gradient of a state.
@program(peers=("default.qubit",))
def state_fidelity(device: MakeDevice, rng: Generator) -> Step:
    target = torch.tensor(rng.normal(size=256) + 1j * rng.normal(size=256))
    target /= target.norm()

    @qml.qnode(device(8))
    def state(weights: Any) -> Any:
        _layers(weights)
        return qml.state()

    weights = torch.tensor(rng.normal(size=(3, 8, 3)), requires_grad=True)
    return torch_step(lambda: (target.conj() * state(weights)).sum().abs() ** 2, [weights])


@program()
def reduced_state(device: MakeDevice, rng: Generator) -> Step:
    @qml.qnode(device(10))
    def density_matrix(weights: Any) -> Any:
        _layers(weights)
        return qml.density_matrix([0, 1, 2])

    weights = rng.normal(size=(3, 10, 3))
    return lambda: density_matrix(weights)


@program()
def field_sweep(device: MakeDevice, rng: Generator) -> Step:
    """The energy of a chain of spins, whose Hamiltonian has another field in every call."""

    @qml.qnode(device(6))
    def energy(weights: Any, field: float) -> Any:
        qml.BasicEntanglerLayers(weights, range(6), rotation=qml.RY)
        couplings = sum(-1.0 * qml.Z(q) @ qml.Z(q + 1) for q in range(5))
        return qml.expval(couplings + sum(field * qml.X(q) for q in range(6)))

    weights = pnp.array(rng.normal(size=(2, 6)))
    return lambda: qml.grad(energy, argnums=0)(weights, rng.uniform())


# Lightning has no postselection without shots.
@program(peers=("default.qubit",))
def heralded_state(device: MakeDevice, rng: Generator) -> Step:
    @qml.qnode(device(8))
    def circuit(weights: Any) -> Any:
        _layers(weights)
        qml.measure(0, postselect=1)
        return qml.expval(qml.Z(1))

    weights = pnp.array(rng.normal(size=(3, 8, 3)))
    return lambda: qml.grad(circuit)(weights)
