"""Times the metric tensor of layers-12 against PennyLane's adjoint_metric_tensor on default.qubit.

Usage: python -m derivatives.metric [DEVICES [LAYERS]]

Both take one row in float64, and must agree. It also times the Jacobian of the state, which is most
of the work. The exit status is 1 if qshard is less than LEAST_SPEEDUP times as fast. With all
six layers PennyLane takes minutes, and its time grows as their square.
"""

import sys
import time
from typing import Any

import numpy as np
import pennylane as qml
from front_ends.timing import medians

import qshard as qs

LEAST_SPEEDUP, SECONDS = 50, 1
N_WIRES = 12


def on_pennylane(x: Any, w: Any) -> tuple[Any, float]:
    """Returns the metric tensor, and the seconds of a single call, as that takes many."""

    @qml.qnode(qml.device("default.qubit", wires=N_WIRES))
    def model(weights: Any) -> Any:
        for wire, feature in enumerate(x.tolist()):
            qml.RX(feature, wire)
        qml.StronglyEntanglingLayers(weights, range(N_WIRES))
        return qml.expval(qml.Z(0))

    start = time.perf_counter()
    metric = qml.adjoint_metric_tensor(model)(qml.numpy.array(w.reshape(-1, N_WIRES, 3)))
    return np.reshape(metric, (w.size, w.size)), time.perf_counter() - start


def main(devices: str = "cpu", n_layers: str = "6") -> None:
    c = qs.Circuit(N_WIRES)
    qs.templates.angle_embedding(c, c.inputs(N_WIRES))
    qs.templates.strongly_entangling_layers(c, c.weights(int(n_layers), N_WIRES, 3))
    c.state()
    sim, rng = qs.Simulator(c, devices), np.random.default_rng(0)
    x, w = rng.uniform(0, np.pi, c.n_inputs), rng.uniform(0, 2 * np.pi, c.n_weights)

    start = time.perf_counter()
    found = sim.metric_tensor(x, w)
    first = time.perf_counter() - start
    ours, jacobian = medians([lambda: sim.metric_tensor(x, w), lambda: sim.jacobian(x, w)], SECONDS)
    expected, theirs = on_pennylane(x, w)
    np.testing.assert_allclose(found, expected, rtol=0, atol=1e-10)
    print(f"Jacobian of the state: {1e3 * jacobian:.1f} ms")
    print(f"metric tensor: {1e3 * ours:.1f} ms, and {1e3 * first:.1f} ms in the first call")
    print(f"adjoint_metric_tensor: {theirs:.2f} s, which is {theirs / ours:.0f} times as long")
    sys.exit(theirs / ours < LEAST_SPEEDUP)


if __name__ == "__main__":
    main(*sys.argv[1:3])
