"""The `moons` workload as a PennyLane user writes it, for default.qubit."""

from typing import Any

import pennylane as qml


def moons_qnode(interface: str) -> qml.QNode:
    """A QNode of the inputs and the eight weights, which gives <Z> of each wire."""

    @qml.qnode(qml.device("default.qubit", wires=2), interface=interface, diff_method="backprop")
    def circuit(x: Any, w: Any) -> Any:
        qml.RX(x[:, 0], 0)
        qml.RX(x[:, 1], 1)
        for layer in w.reshape(2, 4):
            qml.CRY(layer[0], [0, 1])
            qml.CRY(layer[1], [1, 0])
            qml.RY(layer[2], 0)
            qml.RY(layer[3], 1)
        return qml.expval(qml.Z(0)), qml.expval(qml.Z(1))

    return circuit
