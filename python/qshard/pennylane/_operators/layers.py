"""Writes out the steps of the four commonest templates, only to save time in a first call.

PennyLane's decomposition gives the same steps, but constructing its operators takes longer than all
the rest of that call. No template needs to be here for its repeated calls to be fast.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pennylane as qml
from pennylane.operation import Operator

from .steps import Labels, Step

_AXES = {qml.StronglyEntanglingLayers: 3, qml.BasicEntanglerLayers: 2}
_AXES |= {qml.AngleEmbedding: 1, qml.IQPEmbedding: 1}
_ROTATIONS = {qml.RX: "rx", qml.RY: "ry", qml.RZ: "rz"}
_ENTANGLERS = {qml.CNOT: "x", qml.CY: "y", qml.CZ: "z"}

Steps = Iterator[tuple[Step, Any]]


def steps_of(op: Operator) -> Steps | None:
    """Yields each step with its angles, or gives None for any other operator or options."""
    kind, given = type(op), op.hyperparameters
    if kind not in _AXES or np.ndim(op.data[0]) != _AXES[kind]:
        return None
    if kind is qml.StronglyEntanglingLayers and given["imprimitive"] in _ENTANGLERS:
        weights, wires = np.asarray(op.data[0]).tolist(), op.wires.labels
        return _layers("rot", weights, wires, _ENTANGLERS[given["imprimitive"]], given["ranges"])
    # On two wires, this template's ring has only one of its gates.
    if kind is qml.BasicEntanglerLayers and given["rotation"] in _ROTATIONS and len(op.wires) != 2:
        weights, wires = np.asarray(op.data[0])[..., None].tolist(), op.wires.labels
        return _layers(_ROTATIONS[given["rotation"]], weights, wires, "x", [1] * len(weights))
    if kind is qml.AngleEmbedding and given["rotation"] in _ROTATIONS:
        pairs = zip(op.wires.labels, np.asarray(op.data[0]), strict=False)
        return ((Step(_ROTATIONS[given["rotation"]], (wire,)), (angle,)) for wire, angle in pairs)
    if kind is qml.IQPEmbedding and all(len(set(pair)) == 2 for pair in given["pattern"]):
        return _iqp(dict(zip(op.wires, op.data[0], strict=True)), given)
    return None


def _layers(rotation: str, weights: Any, wires: Labels, entangler: str, ranges: Any) -> Steps:
    rotations = [Step(rotation, (wire,)) for wire in wires]
    for layer, reach in zip(weights, ranges, strict=True):
        yield from zip(rotations, layer, strict=True)
        for i, control in enumerate(wires if len(wires) > 1 else ()):
            yield Step(entangler, (wires[(i + reach) % len(wires)],), None, ((control, 1),)), ()


def _iqp(features: dict[Any, Any], given: dict[str, Any]) -> Steps:
    steps: list[tuple[Step, Any]] = []
    for wire, feature in features.items():
        steps += (Step("h", (wire,)), ()), (Step("rz", (wire,)), (feature,))
    steps += [(Step("rzz", (a, b)), (features[a] * features[b],)) for a, b in given["pattern"]]
    yield from steps * given["n_repeats"]
