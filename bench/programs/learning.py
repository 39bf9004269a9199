"""Programs of machine learning, under Autograd and PyTorch."""

import itertools
from typing import Any

import numpy as np
import pennylane as qml
import torch
from numpy.random import Generator
from pennylane import numpy as pnp

import qshard.pennylane

from .program import MakeDevice, Step, program, torch_step


def _is_ours(qnode: qml.QNode) -> bool:
    return isinstance(qnode.device, qshard.pennylane.QshardQubit)


@program()
def sample_by_sample(device: MakeDevice, rng: Generator, compiles: bool = False) -> Step:
    """A classifier that loops over its rows, with its gates written out."""
    data, weights = rng.normal(size=(16, 4)), pnp.array(rng.normal(size=(3, 4, 3)))

    @qml.qnode(device(4))
    def circuit(x: Any, w: Any) -> Any:
        for q in range(4):
            qml.RY(x[q], q)
        for layer, q in itertools.product(range(3), range(4)):
            qml.Rot(w[layer, q, 0], w[layer, q, 1], w[layer, q, 2], q)
            qml.CNOT([q, (q + 1) % 4])
        return qml.expval(qml.Z(0))

    if compiles and _is_ours(circuit):
        fast = qshard.pennylane.compile(circuit, inputs=["x"])
        return lambda: qml.grad(lambda w: ((fast(data, w) - np.sign(data[:, 0])) ** 2).sum())(
            weights
        )

    def loss(w: Any) -> Any:
        return sum((circuit(x, w) - np.sign(x[0])) ** 2 for x in data)

    return lambda: qml.grad(loss)(weights)


@program(has_floor=False)
def sample_by_sample_compiled(device: MakeDevice, rng: Generator) -> Step:
    """The peers keep their loop, which `compile` makes one batch."""
    return sample_by_sample(device, rng, compiles=True)


@program()
def kernel_by_pairs(device: MakeDevice, rng: Generator, compiles: bool = False) -> Step:
    data = rng.normal(size=(6, 6))

    def feature_map(x: Any) -> None:
        for repeat, q in itertools.product(range(3), range(6)):
            qml.H(q)
            qml.RZ(x[q], q)
            qml.CRY(x[q] * repeat, [q, (q + 1) % 6])

    @qml.qnode(device(6))
    def overlap(a: Any, b: Any) -> Any:
        feature_map(a)
        qml.adjoint(feature_map)(b)
        return qml.probs(range(6))

    if compiles and _is_ours(overlap):
        fast, n = qshard.pennylane.compile(overlap, inputs=["a", "b"]), len(data)
        return lambda: fast(data.repeat(n, 0), np.tile(data, (n, 1)))[:, 0].reshape(n, n)

    return lambda: qml.kernels.kernel_matrix(data, data, lambda a, b: overlap(a, b)[0])


@program(has_floor=False)
def kernel_by_pairs_compiled(device: MakeDevice, rng: Generator) -> Step:
    """The peers keep their loop, which `compile` makes one batch."""
    return kernel_by_pairs(device, rng, compiles=True)


@program()
def shifted_generator(device: MakeDevice, rng: Generator) -> Step:
    """A generator that asks for parameter-shift, as it would on hardware."""
    noise = torch.tensor(rng.uniform(size=5))
    weights = torch.tensor(rng.uniform(size=(6, 5)), requires_grad=True)

    @qml.qnode(device(5), diff_method="parameter-shift")
    def generator(z: Any, w: Any) -> Any:
        for angles in (z, *w):
            for q in range(5):
                qml.RY(angles[q], q)
            for q in range(4):
                qml.CZ([q, q + 1])
        return qml.probs(range(5))

    return torch_step(lambda: generator(noise, weights).square().sum(), [weights])


@program(tolerance=1e-5)
def torch_layer(device: MakeDevice, _: Generator) -> Step:
    """PennyLane's layer for PyTorch, in float32."""

    @qml.qnode(device(6))
    def circuit(inputs: Any, weights: Any) -> Any:
        qml.AngleEmbedding(inputs, range(6))
        qml.StronglyEntanglingLayers(weights, range(6))
        return [qml.expval(qml.Z(q)) for q in range(6)]

    layer, x = qml.qnn.TorchLayer(circuit, {"weights": (4, 6, 3)}), torch.rand(64, 6)
    return torch_step(lambda: layer(x).square().mean(), layer.parameters())


@program()
def amplitude_classifier(device: MakeDevice, rng: Generator) -> Step:
    """A classifier of a batch of 8 by 8 images, which start the state as its amplitudes."""
    images, labels = rng.uniform(size=(16, 64)), rng.choice([-1, 1], 16)

    @qml.qnode(device(6))
    def circuit(x: Any, w: Any) -> Any:
        qml.AmplitudeEmbedding(x, range(6), normalize=True)
        qml.BasicEntanglerLayers(w, range(6), rotation=qml.RY)
        return qml.expval(qml.Z(0))

    weights = pnp.array(rng.normal(size=(4, 6)))
    return lambda: qml.grad(lambda w: pnp.mean((circuit(images, w) - labels) ** 2))(weights)


@program()
def pooling_network(device: MakeDevice, rng: Generator) -> Step:
    """A convolutional network that pools by measuring half of its wires in each layer."""
    features = rng.normal(size=8)

    @qml.qnode(device(8))
    def circuit(x: Any, weights: Any) -> Any:
        wires = list(range(8))
        qml.AngleEmbedding(x, wires, rotation="Y")
        for w in weights:
            for pair in itertools.pairwise(wires):
                qml.U3(*w[0:3], pair[0])
                qml.U3(*w[3:6], pair[1])
                qml.IsingXX(w[6], pair)
                qml.IsingYY(w[7], pair)
                qml.IsingZZ(w[8], pair)
            for kept, measured in zip(wires[::2], wires[1::2], strict=True):
                qml.cond(qml.measure(measured), qml.U3)(*w[9:12], kept)
            wires = wires[::2]
        return qml.expval(qml.Z(0))

    weights = pnp.array(rng.normal(size=(3, 12)))
    return lambda: qml.grad(circuit, argnums=1)(features, weights)


class Beamsplitter(qml.operation.Operation):
    """A user's own gate, of which PennyLane knows only the decomposition."""

    num_wires = 2
    num_params = 1

    @staticmethod
    def compute_decomposition(angle: Any, wires: Any) -> list[qml.operation.Operator]:
        turns = [qml.RY(angle / 2, wires[0]), qml.RY(-angle / 2, wires[1])]
        return [*map(qml.H, wires), qml.CZ(wires), *turns, qml.CZ(wires), *map(qml.H, wires)]


@program()
def own_gate(device: MakeDevice, rng: Generator) -> Step:
    pairs = [(q, q + 1) for top in range(7) for q in range(top, -1, -1)]

    @qml.qnode(device(8))
    def circuit(angles: Any) -> Any:
        qml.X(0)
        for angle, pair in zip(angles, pairs, strict=True):
            Beamsplitter(angle, wires=pair)
        return [qml.expval(qml.Z(q)) for q in range(8)]

    angles = torch.tensor(rng.normal(size=len(pairs)), requires_grad=True)
    return torch_step(lambda: torch.stack(circuit(angles)).square().sum(), [angles])


@program()
def trained_matrices(device: MakeDevice, rng: Generator) -> Step:
    """A convolutional network whose gates are general two-wire unitaries."""
    images = torch.tensor(rng.uniform(size=(32, 256)))
    weights = torch.tensor(rng.normal(size=(3, 15)), requires_grad=True)

    @qml.qnode(device(8))
    def circuit(x: Any, w: Any) -> Any:
        qml.AmplitudeEmbedding(x, range(8), normalize=True)
        for level, stride in enumerate((1, 2, 4)):
            for q in range(0, 8 - stride, stride):
                qml.SpecialUnitary(w[level], [q + stride, q])
        return qml.expval(qml.Z(0))

    return torch_step(lambda: circuit(images, weights).square().sum(), [weights])
