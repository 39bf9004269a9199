"""Programs with noise, or with so many resets that their states are mixed."""

from typing import Any

import numpy as np
import pennylane as qml
import torch
from numpy.random import Generator
from pennylane import numpy as pnp

from .program import MakeDevice, Step, program, torch_step


@program(peers=("default.mixed",))
def noisy_classifier(device: MakeDevice, rng: Generator) -> Step:
    rows = torch.tensor(rng.normal(size=(32, 5)))
    weights = torch.tensor(rng.normal(size=(3, 5, 3)), requires_grad=True)

    @qml.qnode(device(5))
    def circuit(x: Any, w: Any) -> Any:
        qml.AngleEmbedding(x, range(5))
        qml.StronglyEntanglingLayers(w, range(5))
        return qml.expval(qml.Z(0))

    def depolarize(op: qml.operation.Operator, **_: Any) -> None:
        for q in op.wires:
            qml.DepolarizingChannel(0.02, q)

    noisy = qml.add_noise(circuit, qml.NoiseModel({qml.noise.op_eq(qml.CNOT): depolarize}))
    return torch_step(lambda: noisy(rows, weights).square().sum(), [weights])


@program(peers=("default.mixed",))
def noisy_energy(device: MakeDevice, rng: Generator) -> Step:
    """The gradient of an Ising chain's energy, with thermal relaxation after every gate."""
    terms = [qml.Z(q) @ qml.Z(q + 1) for q in range(5)] + [qml.X(q) for q in range(6)]
    hamiltonian = qml.Hamiltonian([-1.0] * len(terms), terms)

    @qml.qnode(device(6))
    def energy(weights: Any) -> Any:
        qml.BasicEntanglerLayers(weights, range(6), qml.RY)
        return qml.expval(hamiltonian)

    noisy = qml.noise.insert(energy, qml.ThermalRelaxationError, (0.02, 50.0, 40.0, 0.3))
    weights = pnp.array(rng.normal(size=(4, 6)))
    return lambda: qml.grad(noisy)(weights)


@program(peers=("default.mixed",))
def noise_calibration(device: MakeDevice, rng: Generator) -> Step:
    """Fits each wire's strengths of noise to the outcomes of a batch of experiments."""
    angles, observed = torch.tensor(rng.normal(size=(64, 4))), rng.dirichlet(np.ones(16), 64)
    strengths = torch.tensor(rng.uniform(0.01, 0.1, (4, 2)), requires_grad=True)

    @qml.qnode(device(4))
    def outcomes(x: Any, p: Any) -> Any:
        for _ in range(3):
            qml.AngleEmbedding(x, range(4), "Y")
            for q in range(4):
                qml.CZ([q, (q + 1) % 4])
                qml.AmplitudeDamping(p[q, 0], q)
                qml.PhaseFlip(p[q, 1], q)
        return qml.probs(range(4))

    return torch_step(
        lambda: (outcomes(angles, strengths) - torch.tensor(observed)).square().sum(), [strengths]
    )


@program(tolerance=0.5)
def repeated_resets(device: MakeDevice, _: Generator) -> Step:
    """Forty mid-circuit measurements of one wire, which is more than deferral can afford."""

    @qml.qnode(device(4), shots=200)
    def circuit() -> Any:
        for _ in range(40):
            qml.RY(0.3, 0)
            qml.CNOT([0, 3])
            qml.cond(qml.measure(3, reset=True), qml.RX)(0.2, 1)
        return qml.expval(qml.Z(0)), qml.expval(qml.Z(1))

    return circuit


@program(tolerance=0.4)
def repetition_code(device: MakeDevice, _: Generator) -> Step:
    """Twelve rounds of correcting small rotations of three wires, by syndromes on two more."""

    @qml.qnode(device(5), shots=200)
    def circuit() -> Any:
        for _ in range(12):
            for q in range(3):
                qml.RX(0.4, q)
            for pair in (0, 3), (1, 3), (1, 4), (2, 4):
                qml.CNOT(pair)
            left, right = qml.measure(3, reset=True), qml.measure(4, reset=True)
            for q, is_flipped in enumerate((left & ~right, left & right, ~left & right)):
                qml.cond(is_flipped, qml.X)(q)
        return qml.expval(qml.Z(0))

    return circuit
