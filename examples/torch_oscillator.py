"""Solves a damped oscillator's equation by a physics-informed loss, and plots the solution.

The model is a circuit u(t). Its loss is the residual of u'' + 2 d u' + f^2 u = 0, with u(0) = 1 and
u'(0) = 0. So it sees no data, and its gradient by the weights is a third derivative.

Usage: python torch_oscillator.py [PLOT.png]
"""

import math
import sys

import torch
from matplotlib.figure import Figure
from torch import Tensor, nn

import qshard as qs

DAMPING, FREQUENCY = 1.0, 10.0
WIRES, BLOCKS, POINTS = 3, 3, 32


def build() -> nn.Module:
    c = qs.Circuit(WIRES)
    (t,) = c.inputs(1)
    for _ in range(BLOCKS):
        for wire, rate in enumerate(c.weights(WIRES)):
            c.ry(rate * t, wire)
        qs.templates.strongly_entangling_layers(c, c.weights(1, WIRES, 3))
    for wire in range(WIRES):
        c.expval(f"Z{wire}")
    return nn.Sequential(qs.torch.QuantumLayer(c), nn.Linear(WIRES, 1)).double()


def derivative(u: Tensor, t: Tensor) -> Tensor:
    """Each row of u depends only on its own t, so the gradient of the sum has all the slopes."""
    return torch.autograd.grad(u.sum(), t, create_graph=True)[0]


def loss_of(model: nn.Module, t: Tensor) -> Tensor:
    u: Tensor = model(t)
    slope = derivative(u, t)
    residual = (derivative(slope, t) + 2 * DAMPING * slope) / FREQUENCY**2 + u
    start = (u[0] - 1) ** 2 + (slope[0] / FREQUENCY) ** 2
    return residual.square().mean() + 0.1 * start.sum()


def exact(t: Tensor) -> Tensor:
    rate = math.sqrt(FREQUENCY**2 - DAMPING**2)
    return (-DAMPING * t).exp() * ((rate * t).cos() + DAMPING / rate * (rate * t).sin())


def plot(t: Tensor, found: Tensor, path: str) -> None:
    figure = Figure(figsize=(6, 4), layout="constrained")
    panel = figure.subplots()
    panel.plot(t, exact(t), color="blue", linewidth=4, label="exact")
    panel.plot(t, found, color="red", linestyle="--", label="circuit")
    panel.set(title="A damped oscillator", xlabel="t", ylabel="u")
    panel.legend()
    figure.savefig(path)


def main(path: str = "oscillator.png") -> None:
    torch.manual_seed(0)
    model = build()
    points = torch.linspace(0, 1, POINTS, dtype=torch.float64, requires_grad=True)[:, None]
    optimizer = torch.optim.LBFGS(model.parameters(), max_iter=50, line_search_fn="strong_wolfe")

    def closure() -> Tensor:
        optimizer.zero_grad()
        loss = loss_of(model, points)
        loss.backward(inputs=list(model.parameters()))
        return loss

    for epoch in range(1, 4):
        optimizer.step(closure)
        print(f"epoch {epoch}: loss {loss_of(model, points):.2e}")

    with torch.no_grad():
        t = torch.linspace(0, 1, 200, dtype=torch.float64)[:, None]
        found = model(t)
    print(f"largest error: {(found - exact(t)).abs().max():.1e}")
    plot(t, found, path)


if __name__ == "__main__":
    main(*sys.argv[1:])
