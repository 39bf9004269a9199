"""Times a gradient of a long circuit on qshard.qubit, and of one with ten times the gates."""

from collections.abc import Callable
from typing import Any

import jax
import numpy as np
import pennylane as qml
import torch
from support.command import print_header, print_row

from .floor import Floor
from .race import OURS, seconds_of

ROTATIONS = 200, 2000


def chain(weights: Any) -> Any:
    for i, weight in enumerate(weights):
        qml.RY(weight, i % 4)
        qml.CZ([i % 4, (i + 1) % 4])
    return qml.expval(qml.Z(0))


def _in_jax(qnode: Any, weights: Any) -> Callable[[], Any]:
    """The weights are a list, as JAX would compile the gradient of each index into an array."""
    scalars = list(map(jax.numpy.array, weights))
    return lambda: jax.block_until_ready(jax.grad(qnode)(scalars))


# Each makes a step from a QNode and its weights.
STEPS: dict[str, Callable[[Any, Any], Callable[[], Any]]] = {
    "Autograd": lambda f, w: lambda: qml.grad(f)(qml.numpy.array(w)),
    "PyTorch": lambda f, w: lambda: f(torch.tensor(w, requires_grad=True)).backward(),
    "JAX": _in_jax,
}


def best_seconds(device: qml.devices.Device, framework: str) -> list[float]:
    """The best of six steps for each length. The lengths take turns."""
    qnode, rng = qml.QNode(chain, device), np.random.default_rng(0)
    steps = [STEPS[framework](qnode, rng.normal(size=count)) for count in ROTATIONS]
    return list(np.min([list(map(seconds_of, steps)) for _ in range(6)], 0))


def main() -> None:
    gates = [f"{2 * count} gates, ms" for count in ROTATIONS]
    print_header("Framework", "Device", *gates, "Ratio")
    for framework in STEPS:
        for name, device in (OURS, qml.device(OURS, wires=4)), ("floor", Floor(4)):
            short, long = best_seconds(device, framework)
            print_row(
                framework, name, f"{1e3 * short:.1f}", f"{1e3 * long:.1f}", f"{long / short:.1f}"
            )


if __name__ == "__main__":
    main()
