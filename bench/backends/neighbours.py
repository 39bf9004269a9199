"""Times how qshard's threads share two cores: with other processes, alone, and with PyTorch's."""

import argparse
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable

from support.command import print_header, print_row
from support.workloads import circuit_named

DEFAULT: dict[str, str] = {}
PASSIVE = {"OMP_WAIT_POLICY": "passive"}
# Bound threads run on the program's own copy of libgomp, where they spin as long as it likes.
SHARED = {"GOMP_CPU_AFFINITY": " ".join(map(str, sorted(os.sched_getaffinity(0))[:2]))}
SPINNING = {"GOMP_SPINCOUNT": "300000"}  # libgomp's own default

LONE_ROWS = {
    "moons": 8192,
    "layers-4": 4096,
    "layers-8": 256,
    "layers-12": 32,
    "layers-16": 1,
    "layers-20": 1,
    "reupload-8": 256,
    "ising-20": 1,
}
# The inputs of a dense layer that PyTorch runs on all its threads.
DENSE_INPUTS = 2048


def step_of(workload: str, rows: int, model: str) -> Callable[[], object]:
    """The model is "numpy", "torch", or "hybrid", which has a dense layer before the circuit."""
    import numpy as np

    import qshard as qs

    circuit = circuit_named(workload)
    if model != "numpy":
        import torch

        layers = torch.nn.Sequential(qs.torch.QuantumLayer(circuit, "cpu"))
        if model == "hybrid":
            layers.insert(0, torch.nn.Linear(DENSE_INPUTS, circuit.n_inputs))
        data = torch.rand(rows, DENSE_INPUTS if model == "hybrid" else circuit.n_inputs)
        return lambda: layers(data).sum().backward()
    random = np.random.default_rng(0).random
    x = random((rows, circuit.n_inputs), np.float32) if circuit.n_inputs else None
    w = random(circuit.n_weights, np.float32)
    simulator = qs.Simulator(circuit, "cpu")
    cotangent = simulator.run(x, w)
    return lambda: simulator.vjp(x, w, cotangent, input_grad=False)


def serve(workload: str, rows: int, model: str) -> None:
    """Reads a duration from each input line, runs steps that long, and prints their mean time."""
    step = step_of(workload, rows, model)
    for line in sys.stdin:
        start, steps = time.perf_counter(), 0
        while (elapsed := time.perf_counter() - start) < float(line):
            step()
            steps += 1
        print(elapsed / steps, flush=True)


def compare(count: int, step: tuple[str, int, str], *settings: dict[str, str]) -> list[float]:
    """Runs `count` processes at once under each setting, and returns the slowest's step times."""
    command = [sys.executable, "-m", __spec__.name, "--serve", *map(str, step)]
    clean = {name: value for name, value in os.environ.items() if "OMP_" not in name}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
    groups = [
        [subprocess.Popen(command, env=clean | setting, **pipes) for _ in range(count)]
        for setting in settings
    ]

    def turn(group: list[subprocess.Popen], seconds: float) -> float:
        time.sleep(0.03)  # until the threads of the last turn have stopped spinning
        for process in group:
            print(seconds, file=process.stdin)
        return max(float(process.stdout.readline()) for process in group)

    for group in groups:
        turn(group, 0.2)
    # A hybrid's turn is long enough to include a change between the two copies of libgomp.
    seconds, rounds = (3.5, 1) if step[2] == "hybrid" else (0.15, 7)
    turns = [[turn(group, seconds) for group in groups] for _ in range(rounds)]
    for process in (process for group in groups for process in group):
        process.communicate()
    return [statistics.median(times) for times in zip(*turns, strict=True)]


def report(title: str, count: int, step: tuple[str, int, str], rival: dict[str, str]) -> None:
    # A process is faster or slower by several percent for all its life, so each setting has three.
    times = [compare(count, step, DEFAULT, rival) for _ in range(3)]
    ours, theirs = map(statistics.mean, zip(*times, strict=True))
    against = " ".join(f"`{name}={value}`" for name, value in rival.items())
    print_row(title, str(count), f"{1e3 * ours:.3g}", against, f"{ours / theirs:.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--serve", nargs=3, help=argparse.SUPPRESS)
    if step := parser.parse_args().serve:
        serve(step[0], int(step[1]), step[2])
        return
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    print_header("Step", "Processes", "ms", "Against", "Times as long")
    report("`layers-8`, 256 rows", 3, ("layers-8", 256, "numpy"), PASSIVE)
    report("the same through PyTorch", 3, ("layers-8", 256, "torch"), PASSIVE)
    for workload, rows in LONE_ROWS.items():
        report(f"`{workload}`, {rows:,} rows", 1, (workload, rows, "numpy"), SPINNING)
    report("`layers-8` through PyTorch", 1, ("layers-8", 256, "torch"), SHARED)
    report("the same after a dense layer", 1, ("layers-8", 256, "hybrid"), SHARED)


if __name__ == "__main__":
    main()
