"""Times Simulator.vjp against the same call of the C library, on the CPU and on a GPU, if any.

The arrays are in float32 on the host. Then it times a step of qshard and a matrix product of each
installed framework, in new processes that import and use the two in either order. The exit status
is 1 if the front end misses its share of the C rate.
"""

import functools
import importlib.util
import multiprocessing
import sys
from collections.abc import Callable

import numpy as np
from support.workloads import ROWS, circuit_named

from .timing import LEAST_RATE, medians

SECONDS = 2  # for each workload

Step = Callable[[], object]


def steps(device: str, n_wires: int, rows: int) -> tuple[Step, Step]:
    """Returns a step through the front end, and the same step in C on arrays that are ready."""
    import qshard as qs

    circuit, rng = circuit_named(f"layers-{n_wires}"), np.random.default_rng(0)
    sim = qs.Simulator(circuit, device)
    x, cotangent = rng.random((2, rows, n_wires), np.float32)
    w = rng.random(circuit.n_weights, np.float32)
    y, _, dw = sim.vjp(x, w, cotangent, input_grad=False)
    expected = dw.copy()

    def in_c() -> None:
        sim._runner.run(True, rows, 1, x, w, y, cotangent, None, dw)

    dw[:] = 0
    in_c()
    np.testing.assert_array_equal(dw, expected)
    return functools.partial(sim.vjp, x, w, cotangent, input_grad=False), in_c


def step_of(package: str) -> Step:
    if package == "qshard":
        return steps("cpu", 8, ROWS["cpu"][8])[0]
    if package == "torch":
        import torch

        matrix = torch.ones(512, 512)
        return functools.partial(torch.mm, matrix, matrix)
    import jax

    array = jax.device_put(np.ones((512, 512), np.float32), jax.devices("cpu")[0])
    return lambda: jax.block_until_ready(array @ array)


def time_in_order(*packages: str) -> dict[str, float]:
    runs = {}
    for package in packages:
        runs[package] = step_of(package)
        runs[package]()
    return {package: medians([runs[package]], SECONDS / 2)[0] for package in sorted(runs)}


def main() -> None:
    import qshard as qs

    met = []
    for device in (d.name for d in qs.devices() if d.name in ("cpu", "cuda:0")):
        for n_wires, rows in ROWS[device.removesuffix(":0")].items():
            front_end, c = medians(steps(device, n_wires, rows), SECONDS)
            print(f"layers-{n_wires}, {rows} rows on {device}: {c / front_end:.0%} of the C rate")
            met.append(c / front_end >= LEAST_RATE)

    for framework in filter(importlib.util.find_spec, ("torch", "jax")):
        for order in (framework, "qshard"), ("qshard", framework):
            with multiprocessing.get_context("spawn").Pool(1) as pool:
                times = pool.apply(time_in_order, order)
            figures = ", ".join(f"{name} {1e3 * seconds:.2f} ms" for name, seconds in times.items())
            print(f"{order[0]}, then {order[1]}: {figures}")
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
