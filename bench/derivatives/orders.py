"""Times derivatives by one input, up to the third order, each against the order below it.

Usage: python -m derivatives.orders [DEVICES]

The circuits are two workloads, and a shallow solver of differential equations whose one input turns
every wire in every second layer. A step gives a derivative by the first input and its gradient by
the weights, in float32 on host arrays.
The exit status is 1 if order 1 or 2 costs more than MOST_RATIO times the one below.
"""

import functools
import itertools
import sys
from collections.abc import Callable

import numpy as np
from front_ends.timing import medians
from support.workloads import circuit_named

import qshard as qs

MOST_RATIO, SECONDS, N_LAYERS = 2.5, 0.3, 4
ROWS = {4: 4096, 8: 512, 12: 32}  # on the CPU, by the number of wires
MORE_ON_GPU = 64


def solver(n_wires: int) -> qs.Circuit:
    c = qs.Circuit(n_wires)
    (x,) = c.inputs(1)
    for layer in range(N_LAYERS):
        for wire in range(n_wires) if layer % 2 == 0 else ():
            c.ry(x * (wire + 1) / n_wires, wire)
        qs.templates.strongly_entangling_layers(c, c.weights(1, n_wires, 3))
    c.expval("Z0")
    return c


def steps(circuit: qs.Circuit, devices: str, rows: int) -> list[Callable[[], object]]:
    """Returns a step for each order from 0 to 3, as PyTorch and JAX would call the library."""
    rng = np.random.default_rng(0)
    runner, made = qs.Simulator(circuit, devices)._runner, []
    w = rng.random(circuit.n_weights, np.float32)
    cotangent = rng.random((rows, circuit.n_outputs), np.float32)
    for _ in range(4):
        x = rng.random((rows, runner.sizes.n_inputs), np.float32)
        arrays = x, w, np.empty_like(cotangent), cotangent, None, np.empty_like(w)
        made.append(functools.partial(runner.run, True, rows, 1, *arrays))
        runner = runner.tangent([0], False)
    return made


def main(devices: str = "cpu") -> None:
    met = []
    for family, n_wires in itertools.product(("layers", "reupload", "solver"), ROWS):
        name, rows = f"{family}-{n_wires}", ROWS[n_wires] * (1 if devices == "cpu" else MORE_ON_GPU)
        circuit = solver(n_wires) if family == "solver" else circuit_named(name)
        times = medians(steps(circuit, devices, rows), SECONDS)
        ratios = [higher / lower for lower, higher in itertools.pairwise(times)]
        figures = ", ".join(f"{ratio:.2f}" for ratio in ratios)
        print(f"{name}, {rows} rows: {1e3 * times[0]:.2f} ms, and then times {figures}")
        met.append(max(ratios[:2]) <= MOST_RATIO)
    sys.exit(not all(met))


if __name__ == "__main__":
    main(*sys.argv[1:2])
