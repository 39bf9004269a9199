"""Times a step of layers-8 on 32 rows against a step of a dense layer, in PyTorch and in JAX.

A step gives the outputs and the parameters' gradient for a given cotangent, in float32, from data
that is on the GPU. The dense layer has as many inputs and outputs as the circuit, and a bias. At
this size a step is nearly all overhead. It is timed with a wait for the GPU after each step, and
after every tenth. The exit status is 1 if a target is missed.
"""

import argparse
import os
import sys
from collections.abc import Callable
from typing import Any

import numpy as np
from support.workloads import STEPS_BETWEEN_WAITS, circuit_named

import qshard as qs

from .timing import medians

ROWS, WIRES = 32, 8
MOST_COST = 2

Step = Callable[[], Any]
# Our step, the dense layer's, and a function that waits for a step's results.
Contenders = tuple[Step, Step, Callable[[Any], object]]


def in_torch(circuit: qs.Circuit, x: Any, w: Any, cotangent: Any) -> Contenders:
    import torch

    x, cotangent = torch.tensor(x, device="cuda"), torch.tensor(cotangent, device="cuda")
    ours = qs.torch.QuantumLayer(circuit, device="cuda")
    ours.load_state_dict({"weight": torch.tensor(w)})

    def step_of(layer: torch.nn.Module) -> Step:
        parameters = list(layer.parameters())

        def step() -> Any:
            y = layer(x)
            return y, *torch.autograd.grad(y, parameters, cotangent)

        return step

    dense = torch.nn.Linear(WIRES, WIRES, device="cuda")
    return step_of(ours), step_of(dense), lambda _: torch.cuda.synchronize()


def in_jax(circuit: qs.Circuit, x: Any, w: Any, cotangent: Any) -> Contenders:
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    import jax

    def step_of(layer: Callable[..., jax.Array], *parameters: Any) -> Step:
        @jax.jit
        def step(x: jax.Array, cotangent: jax.Array, *parameters: jax.Array) -> Any:
            y, pull_back = jax.vjp(lambda *parameters: layer(x, *parameters), *parameters)
            return y, *pull_back(cotangent)

        arguments = jax.device_put((x, cotangent, *parameters), jax.devices("cuda")[0])
        return lambda: step(*arguments)

    dense = step_of(lambda x, matrix, bias: x @ matrix + bias, x[:WIRES], x[0])
    return step_of(qs.jax.function(circuit), w), dense, jax.block_until_ready


FRAMEWORKS = {"torch": in_torch, "jax": in_jax}


def measure(name: str, seconds: float) -> bool:
    """Prints a line for each way of waiting, and says whether both meet the target."""
    circuit, rng = circuit_named(f"layers-{WIRES}"), np.random.default_rng(0)
    shapes = (ROWS, WIRES), (circuit.n_weights,), (ROWS, WIRES)
    arrays = [np.float32(rng.uniform(-1, 1, shape)) for shape in shapes]
    *steps, wait = FRAMEWORKS[name](circuit, *arrays)
    y, _, dw = qs.Simulator(circuit, "cpu").vjp(*arrays)
    for found, expected in zip(steps[0](), (y, dw), strict=True):
        np.testing.assert_allclose(found.tolist(), expected, rtol=0, atol=1e-4)

    def repeated(step: Step, count: int) -> Step:
        def run() -> None:
            for _ in range(count - 1):
                step()
            wait(step())

        return run

    is_met = True
    for count in 1, STEPS_BETWEEN_WAITS["cuda"]:
        ours, dense = (t / count for t in medians([repeated(s, count) for s in steps], seconds))
        print(f"{name:9} {count:15} {1e6 * ours:10.0f} {1e6 * dense:9.0f} {ours / dense:6.2f}")
        is_met &= ours / dense <= MOST_COST
    return is_met


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--frameworks", nargs="+", choices=FRAMEWORKS, default=list(FRAMEWORKS))
    parser.add_argument("--seconds", type=float, default=1.0, help="for each line (%(default)s)")
    options = parser.parse_args()
    print(f"layers-{WIRES} on {ROWS} rows; the target is a ratio of at most {MOST_COST}")
    print("framework steps to a wait  qshard us  dense us  ratio")
    met = [measure(name, options.seconds) for name in options.frameworks]
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
