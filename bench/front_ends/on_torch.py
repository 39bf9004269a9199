"""Times qshard.torch against the library's own calls, and against default.qubit under torch.

A step is the outputs and the weights' gradient for a given cotangent, in float32, with the data
already on the device: the CPU, and then a GPU if there is one. Contenders must agree, and take
turns. The comparison with default.qubit is left out where PennyLane is not installed. The exit
status is 1 if a target is missed.
"""

import argparse
import importlib.util
import statistics
import sys
import time
from collections.abc import Callable

import torch
from support.workloads import ROWS, STEPS_BETWEEN_WAITS, circuit_named
from torch import Tensor

import qshard as qs
from qshard import _runner

from .timing import LEAST_RATE, MOST_COST

ROUNDS = 10
LEAST_LEAD = 25

Step = Callable[[], tuple[Tensor, Tensor]]


def pennylane_moons() -> Callable[[Tensor, Tensor], Tensor]:
    from support.pennylane_moons import moons_qnode

    circuit = moons_qnode("torch")
    return lambda x, w: torch.stack(circuit(x, w), 1).float()


class Workload:
    def __init__(self, circuit: qs.Circuit, rows: int, device: str) -> None:
        self.circuit, self.rows, self.device = circuit, rows, device
        self.devices = "cuda:0" if device == "cuda" else "cpu"
        self.x = torch.rand(rows, circuit.n_inputs, device=device)
        self.w = torch.rand(circuit.n_weights, device=device, requires_grad=True)
        self.cotangent = torch.randn(rows, circuit.n_outputs, device=device)

    def through_autograd(self, f: Callable[[Tensor, Tensor], Tensor]) -> Step:
        def step() -> tuple[Tensor, Tensor]:
            y = f(self.x, self.w)
            return y, torch.autograd.grad(y, self.w, self.cotangent)[0]

        return step

    def front_end(self) -> Step:
        return self.through_autograd(qs.torch.function(self.circuit, self.devices))

    def library(self, forward_first: bool) -> Step:
        """Returns a step that only makes the C calls, on fixed addresses."""
        runner = qs.Simulator(self.circuit, self.devices)._runner
        y, dw = torch.empty_like(self.cotangent), torch.empty_like(self.w)
        addresses = [array.data_ptr() for array in (self.x, self.w, y, self.cotangent, dw)]
        forward = True, self.rows, 1, *addresses[:3]
        vjp = *forward, addresses[3], None, addresses[4]
        place = None
        if self.device == "cuda":
            place = _runner.CudaPlace(0, torch.cuda.current_stream().cuda_stream)

        def step() -> tuple[Tensor, Tensor]:
            if forward_first:
                runner.run(*forward, cuda=place)
            runner.run(*vjp, cuda=place)
            return y, dw

        return step

    def time(self, step: Step) -> float:
        count = STEPS_BETWEEN_WAITS[self.device]
        start = time.perf_counter()
        for _ in range(count):
            step()
        if self.device == "cuda":
            torch.cuda.synchronize()
        return (time.perf_counter() - start) / count

    def race(self, title: str, steps: dict[str, Step], seconds: float) -> list[float]:
        """Prints each step's median time, and returns the medians."""
        expected, *others = (step() for step in steps.values())
        for other in others:
            torch.testing.assert_close(other, expected, rtol=1e-4, atol=1e-5 * self.rows**0.5)
        times: dict[str, list[float]] = {name: [] for name in steps}
        for _ in range(ROUNDS):
            for name, step in steps.items():
                end = time.perf_counter() + seconds / ROUNDS
                times[name].append(self.time(step))
                while time.perf_counter() < end:
                    times[name].append(self.time(step))
        medians = [statistics.median(found) for found in times.values()]
        print(f"{title}, {self.rows} rows on {self.devices}")
        for name, median in zip(steps, medians, strict=True):
            print(f"  {name:22}{1e3 * median:9.3f} ms{self.rows / median:10.3g} rows/s")
        return medians


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=1.0, help="for each figure (%(default)s)")
    seconds = parser.parse_args().seconds
    torch.manual_seed(0)
    met = []

    for device in ["cpu", "cuda"] if torch.cuda.is_available() else ["cpu"]:
        if device == "cuda":
            print(torch.cuda.get_device_name())
        work = Workload(circuit_named("moons"), 200, device)
        steps = {"qshard.torch": work.front_end(), "C: forward, then vjp": work.library(True)}
        if device == "cpu" and importlib.util.find_spec("pennylane"):
            steps["default.qubit"] = work.through_autograd(pennylane_moons())
        ours, _, *peers = work.race("moons", steps, seconds)
        for peer in peers:
            print(f"  {peer / ours:.1f} times as fast as default.qubit (target {LEAST_LEAD})")
            met.append(peer / ours >= LEAST_LEAD)

        for n_wires, rows in ROWS[device].items():
            work = Workload(circuit_named(f"layers-{n_wires}"), rows, device)
            steps = {
                "qshard.torch": work.front_end(),
                "C: forward, then vjp": work.library(True),
                "C: vjp": work.library(False),
            }
            ours, both, vjp = work.race(f"layers-{n_wires}", steps, seconds)
            print(f"  qshard.torch has {both / ours:.0%} of the C rate (target {LEAST_RATE:.0%})")
            print(
                f"  forward, then backward, costs {ours / vjp:.2f} of a vjp (target {MOST_COST}); "
                f"in C, {both / vjp:.2f}"
            )
            met.append(both / ours >= LEAST_RATE and ours / vjp <= MOST_COST)
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
