"""A classifier under JAX, with and without `jax.jit`."""

from collections.abc import Callable
from typing import Any

import jax
import pennylane as qml
from numpy.random import Generator

from .program import MakeDevice, Step, program

jax.config.update("jax_enable_x64", True)


def _classifier(device: MakeDevice, rng: Generator, rows: int, wrap: Callable[[Any], Any]) -> Step:
    @qml.qnode(device(5))
    def circuit(x: Any, weights: Any) -> Any:
        for layer in weights:
            qml.AngleEmbedding(x, range(5), rotation="Y")
            for wire in range(5):
                qml.RX(layer[wire, 0], wire)
                qml.RZ(layer[wire, 1], wire)
                qml.CNOT([wire, (wire + 1) % 5])
        return qml.expval(qml.sum(*map(qml.Z, range(5))))

    def loss(weights: Any, x: Any, targets: Any) -> Any:
        return ((circuit(x, weights) - targets) ** 2).mean()

    arrays = [jax.numpy.array(rng.normal(size=size)) for size in ((3, 5, 2), (rows, 5), rows)]
    gradient = wrap(jax.value_and_grad(loss))
    return lambda: jax.block_until_ready(gradient(*arrays))


@program()
def jax_eager(device: MakeDevice, rng: Generator) -> Step:
    return _classifier(device, rng, 8, lambda function: function)


@program()
def jax_jitted(device: MakeDevice, rng: Generator) -> Step:
    return _classifier(device, rng, 32, jax.jit)
