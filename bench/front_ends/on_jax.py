"""Times qshard.jax against the same calls of the C library, on the CPU and on a GPU, if any.

A step gives the outputs and the weights' gradient, in float32, from data that is on the device. In
JAX that is a forward call and then a backward call. The C calls go through the package's private
layer, on raw pointers. The exit status is 1 if a target is missed.
"""

import ctypes
import sys
import time
from collections.abc import Callable
from typing import Any

import jax
import numpy as np
from support.workloads import ROWS, STEPS_BETWEEN_WAITS, circuit_named

import qshard as qs
from qshard import _runner

from .timing import LEAST_RATE, MOST_COST, medians

KINDS = {"cpu": "cpu", "gpu": "cuda"}  # by JAX's platform
SECONDS = 3  # for each workload


def wait_for_gpu(gpu: int) -> Callable[[], None]:
    """Returns a function that waits for the GPU. JAX cannot wait for work that it did not queue."""
    driver = ctypes.CDLL("libcuda.so.1")
    handle, context = ctypes.c_int(), ctypes.c_void_p()

    def call(name: str, *arguments: Any) -> None:
        if status := getattr(driver, name)(*arguments):
            sys.exit(f"{name} gave error {status}")

    def wait() -> None:
        call("cuCtxPushCurrent_v2", context)
        call("cuCtxSynchronize")
        call("cuCtxPopCurrent_v2", ctypes.byref(context))

    call("cuDeviceGet", ctypes.byref(handle), gpu)
    call("cuDevicePrimaryCtxRetain", ctypes.byref(context), handle)
    return wait


def measure(device: Any, n_wires: int, rows: int) -> bool:
    """Prints a line, and says whether both targets are met."""
    circuit = circuit_named(f"layers-{n_wires}")
    name, place, wait = "cpu", None, lambda: None
    if device.platform == "gpu":
        gpu = device.local_hardware_id
        name, place, wait = f"cuda:{gpu}", _runner.CudaPlace(gpu, 0), wait_for_gpu(gpu)
    g = qs.jax.function(circuit, name)
    runner = qs.Simulator(circuit, name)._runner

    rng = np.random.default_rng(0)
    shapes = [(rows, n_wires), (circuit.n_weights,), (rows, n_wires)]
    arrays = [
        jax.device_put(np.float32(rng.uniform(-1, 1, s)), device) for s in shapes + shapes[1:]
    ]
    x, w, cotangent, dw, y = jax.block_until_ready(arrays)
    forward = [a.unsafe_buffer_pointer() for a in (x, w, y)]
    backward = [*forward, cotangent.unsafe_buffer_pointer(), None, dw.unsafe_buffer_pointer()]
    repeats = STEPS_BETWEEN_WAITS[KINDS[device.platform]]

    def in_c(*calls: list[Any]) -> None:
        for pointers in calls * repeats:
            runner.run(True, rows, 1, *pointers, cuda=place)
        wait()

    @jax.jit
    def step(x: jax.Array, w: jax.Array, cotangent: jax.Array) -> tuple[jax.Array, jax.Array]:
        outputs, pull_back = jax.vjp(lambda w: g(x, w), w)
        return outputs, pull_back(cotangent)[0]

    def in_jax() -> Any:
        return jax.block_until_ready([step(x, w, cotangent) for _ in range(repeats)])[-1]

    start = time.perf_counter()
    found = in_jax()
    first = time.perf_counter() - start
    in_c(forward, backward)
    for result, expected in zip(found, (y + 0, dw + 0), strict=True):
        np.testing.assert_allclose(result, expected, rtol=0, atol=1e-4 * np.abs(expected).max())

    runs = [in_jax, lambda: in_c(forward, backward), lambda: in_c(backward)]
    ours, both, vjp = (seconds / repeats for seconds in medians(runs, SECONDS))
    is_met = both / ours >= LEAST_RATE and ours / vjp <= MOST_COST
    print(
        f"{name:7} layers-{n_wires:<2} {rows:6} {first:7.2f} {rows / ours:9.3g} {rows / both:9.3g}"
        f" {both / ours:7.0%} {ours / vjp:10.2f} {both / vjp:8.2f}{'' if is_met else '  missed'}",
        flush=True,
    )
    return is_met


def main() -> None:
    devices = jax.devices("cpu")[:1]
    if jax.default_backend() == "gpu":
        devices += jax.devices("cuda")[:1]
    print(f"JAX {jax.__version__}; rates are rows a second")
    print(f"Targets: JAX/C at least {LEAST_RATE:.0%}; JAX's step at most {MOST_COST} times C's vjp")
    print("device  workload    rows first s  JAX rate    C rate   JAX/C   step/vjp     in C")
    met = [measure(d, *workload) for d in devices for workload in ROWS[KINDS[d.platform]].items()]
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
