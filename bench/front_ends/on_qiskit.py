"""Times qshard.qiskit against Qiskit Machine Learning's classes and Aer's estimator, on the CPU.

The circuit is zz_feature_map and real_amplitudes, with their defaults. Qiskit's backward pass takes
the same time for each row, and minutes for all of them, so it is timed on `--rows` and scaled.
Each pair must agree to 1e-8. The exit status is 1 if a ratio misses its target.
"""

import argparse
import functools
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from qiskit.circuit.library import real_amplitudes, zz_feature_map
from qiskit.quantum_info import SparsePauliOp
from qiskit_aer.primitives import EstimatorV2
from qiskit_machine_learning.kernels import FidelityStatevectorKernel
from qiskit_machine_learning.neural_networks import EstimatorQNN

from qshard import qiskit as ours

from .timing import medians

ROWS, POINTS, PARAMETER_SETS = 32, 200, 1000
SECONDS = 0.3  # for each of qshard's steps


class Race(NamedTuple):
    """`ours` does the whole work, and `theirs` its first rows, which are `share` of them."""

    name: str
    target: int
    ours: Callable[[], Any]
    theirs: Callable[[], Any]
    share: float = 1


def races(n_qubits: int, their_rows: int) -> Iterator[Race]:
    rng = np.random.default_rng(0)
    features, ansatz = zz_feature_map(n_qubits), real_amplitudes(n_qubits)
    circuit = features.compose(ansatz)

    roles = {"input_params": features.parameters, "weight_params": ansatz.parameters}
    X, W = rng.random((ROWS, n_qubits)), rng.random(ansatz.num_parameters)
    fast = ours.EstimatorQNN(circuit=circuit, **roles, devices="cpu")
    slow = EstimatorQNN(circuit=circuit, **roles)
    steps = lambda: fast.backward(X, W)[1], lambda: slow.backward(X[:their_rows], W)[1]
    yield Race(f"EstimatorQNN.backward of {ROWS} rows", 300, *steps, their_rows / ROWS)

    points = rng.random((POINTS, n_qubits))
    yield Race(
        f"kernel of {POINTS} points",
        20,
        functools.partial(
            ours.FidelityQuantumKernel(feature_map=features, devices="cpu").evaluate, points
        ),
        functools.partial(FidelityStatevectorKernel(feature_map=features).evaluate, points),
    )

    values = rng.random((PARAMETER_SETS, circuit.num_parameters))

    def estimate(estimator: Any) -> Any:
        return (
            estimator.run([(circuit, SparsePauliOp("Z" * n_qubits), values)]).result()[0].data.evs
        )

    # Aer is faster if it binds the parameters at run time, which it does not do by default.
    for name, options in (
        ("", {}),
        (", binding at run time", {"runtime_parameter_bind_enable": True}),
    ):
        yield Race(
            f"Estimator on {PARAMETER_SETS} sets{name}",
            20,
            functools.partial(estimate, ours.Estimator(devices="cpu")),
            functools.partial(estimate, EstimatorV2(options={"backend_options": options})),
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=2, choices=range(1, ROWS + 1), metavar="N")
    their_rows, met = parser.parse_args().rows, []
    print("| Qubits | Work | Qiskit, ms | qshard, ms | Ratio | Target |\n|---|---|---|---|---|---|")
    for n_qubits in 4, 8:
        for race in races(n_qubits, their_rows):
            times = []
            for _ in range(2):
                start = time.perf_counter()
                expected = race.theirs()
                times.append((time.perf_counter() - start) / race.share)
            np.testing.assert_allclose(race.ours()[: len(expected)], expected, rtol=0, atol=1e-8)
            slow, (fast,) = min(times), medians([race.ours], SECONDS)
            figures = f"{1e3 * slow:.0f} | {1e3 * fast:.2f} | {slow / fast:.0f} | {race.target}"
            print(f"| {n_qubits} | {race.name} | {figures} |", flush=True)
            met.append(slow / fast >= race.target)
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
