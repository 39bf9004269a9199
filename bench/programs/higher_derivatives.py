"""Programs whose loss has derivatives in it. Neither Lightning nor the floor can run them."""

from collections.abc import Callable
from typing import Any

import autograd
import pennylane as qml
import torch
from numpy.random import Generator
from pennylane import numpy as pnp

import qshard.pennylane

from .program import MakeDevice, Step, program, torch_step

_against_default_qubit = program(peers=("default.qubit",), has_floor=False)


def _compiled_if_ours(qnode: qml.QNode, inputs: list[str]) -> Callable[..., Any]:
    is_ours = isinstance(qnode.device, qshard.pennylane.QshardQubit)
    return qshard.pennylane.compile(qnode, inputs) if is_ours else qnode


@_against_default_qubit
def heat_equation(device: MakeDevice, rng: Generator, compiles: bool = False) -> Step:
    """A physics-informed loss, whose gradient by the weights needs third derivatives."""
    points = torch.tensor(rng.uniform(size=(128, 2)))
    weights = torch.tensor(rng.normal(size=(2, 2, 6, 3)), requires_grad=True)

    @qml.qnode(device(6))
    def circuit(t: Any, x: Any, w: Any) -> Any:
        for block in w:
            for q in range(6):
                qml.RY((t, x)[q % 2] * (1 + q // 2), q)
            qml.StronglyEntanglingLayers(block, range(6))
        return qml.expval(qml.Z(0))

    u = _compiled_if_ours(circuit, ["t", "x"]) if compiles else circuit

    def loss() -> torch.Tensor:
        t, x = (column.clone().requires_grad_() for column in points.T)
        u_t, u_x = torch.autograd.grad(u(t, x, weights).sum(), (t, x), create_graph=True)
        (u_xx,) = torch.autograd.grad(u_x.sum(), x, create_graph=True)
        return (u_t - 0.1 * u_xx).square().mean()

    return torch_step(loss, [weights])


@_against_default_qubit
def heat_equation_compiled(device: MakeDevice, rng: Generator) -> Step:
    return heat_equation(device, rng, compiles=True)


@_against_default_qubit
def gradient_penalty(device: MakeDevice, rng: Generator) -> Step:
    """A hybrid critic, whose loss holds the norm of its gradient by each row near 1."""

    @qml.qnode(device(6))
    def circuit(inputs: Any, weights: Any) -> Any:
        qml.AngleEmbedding(inputs, range(6), rotation="Y")
        qml.StronglyEntanglingLayers(weights, range(6))
        return [qml.expval(qml.Z(q)) for q in range(6)]

    layer = qml.qnn.TorchLayer(circuit, {"weights": (3, 6, 3)})
    linear = torch.nn.Linear
    critic = torch.nn.Sequential(linear(16, 6), layer, torch.nn.Tanh(), linear(6, 1)).double()
    rows = torch.tensor(rng.normal(size=(64, 16)), requires_grad=True)

    def loss() -> torch.Tensor:
        scores = critic(rows)
        (slopes,) = torch.autograd.grad(scores.sum(), rows, create_graph=True)
        penalty: torch.Tensor = (slopes.norm(dim=1) - 1).square().mean()
        return scores.mean() + 10 * penalty

    return torch_step(loss, critic.parameters())


@_against_default_qubit
def poisson_equation(device: MakeDevice, rng: Generator) -> Step:
    """A physics-informed loss under Autograd, on a circuit that starts from Chebyshev features."""
    points = pnp.array(rng.uniform(-0.9, 0.9, 32))
    weights = pnp.array(rng.normal(size=(3, 5, 3)))

    @qml.qnode(device(5))
    def u(x: Any, w: Any) -> Any:
        for q in range(5):
            qml.RY(2 * (q + 1) * pnp.arccos(x), q)
        qml.StronglyEntanglingLayers(w, range(5))
        return qml.expval(qml.sum(*map(qml.Z, range(5))))

    u_xx = autograd.elementwise_grad(autograd.elementwise_grad(u))

    def loss(w: Any) -> Any:
        return pnp.mean((u_xx(points, w) / 100 + pnp.sin(points)) ** 2)

    return lambda: qml.grad(loss)(weights)
