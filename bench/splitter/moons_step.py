"""Times a `moons` step of 200 rows from C, and in PennyLane's default.qubit under jax.jit.

Both take the same float32 data, and must agree. It needs pennylane 0.45.1 and jax 0.10.2.
"""

import argparse
import json
import statistics
import subprocess
import sys
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jax
import numpy as np
from support.pennylane_moons import moons_qnode

ROUNDS = 5
CALLS = 300

# default.qubit asks for complex128, and JAX says that it gets complex64, which is what we want.
warnings.filterwarnings("ignore", "Explicitly requested dtype")

moons = moons_qnode("jax")


@jax.jit
def step(x: jax.Array, w: jax.Array, cotangents: jax.Array) -> tuple[jax.Array, jax.Array]:
    outputs, pull_back = jax.vjp(lambda w: jax.numpy.stack(moons(x, w), axis=1), w)
    return outputs, pull_back(cotangents)[0]


def run_qshard(command: Path) -> dict[str, Any]:
    """Returns the time and arrays of a step. If the program fails, it has printed why."""
    run = subprocess.run([command, "small", "--json"], stdout=subprocess.PIPE, check=False)
    if run.returncode:
        sys.exit(run.returncode)
    report: dict[str, Any] = json.loads(run.stdout)
    return report


def median_seconds(call: Callable[[], object], count: int) -> float:
    times = []
    for _ in range(count):
        start = time.perf_counter()
        jax.block_until_ready(call())
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    default = Path(__file__).parents[2] / "build" / "bench" / "splitter"
    parser.add_argument("--command", type=Path, default=default, help="default: %(default)s")
    command = parser.parse_args().command
    if not command.is_file():
        parser.error(f"{command} is missing; build with -DQSHARD_BENCH=ON, or give --command")

    report = run_qshard(command)
    shapes = {"inputs": (-1, 2), "weights": (-1,), "cotangents": (-1, 2)}
    data = [jax.device_put(np.float32(report[key]).reshape(shape)) for key, shape in shapes.items()]
    first_call = median_seconds(lambda: step(*data), 1)
    for key, result in zip(("outputs", "weight_grads"), step(*data), strict=True):
        np.testing.assert_allclose(np.ravel(result), report[key], rtol=1e-4, atol=1e-4, err_msg=key)

    ours, theirs = [], []
    for _ in range(ROUNDS):
        ours.append(run_qshard(command)["seconds"])
        theirs.append(median_seconds(lambda: step(*data), CALLS))
    print(f"moons, f32, {len(data[0])} rows: values and gradients agree")
    print(f"  qshard from C           {1e6 * min(ours):8.1f} us on {report['devices']}")
    print(
        f"  default.qubit, jax.jit  {1e6 * min(theirs):8.1f} us on {jax.default_backend()}", end=""
    )
    print(f", after a first call of {first_call:.1f} s")
    print(f"  qshard is {min(theirs) / min(ours):.1f} times as fast")


if __name__ == "__main__":
    main()
