"""Decomposes a tape as default.mixed does, for a transform that then adds noise to its gates.

The device otherwise leaves a tape as it is until it runs, so the noise would miss the gates within
an operation that default.mixed does not take whole.
"""

from collections.abc import Sequence
from typing import Any

import pennylane as qml
from pennylane.devices import default_mixed, preprocess
from pennylane.operation import Operator
from pennylane.ops import Conditional
from pennylane.ops.op_math import Exp, Pow
from pennylane.tape import QuantumScript

from .._arrays.values import parts_of
from .._operators import amplitudes, templates
from .._operators.decompose import decompose_once, expanded, is_final
from .._operators.steps import strip_modifiers, with_modifiers
from .._tapes import precision
from .._tapes.prepare import private_queue
from .shifts import as_pauli_rotation


def transforms_of(device: Any) -> list[Any]:
    """A transformed device's layers, innermost first. Each has a `transform` and arguments."""
    is_transformed = hasattr(device, "original_device")
    return [*transforms_of(device.original_device), device] if is_transformed else []


def adds_noise(layer: Any) -> bool:
    return layer.transform in (qml.add_noise, qml.noise.insert)


def _needs_own_rule(op: Operator) -> bool:
    """Whether PennyLane's decomposition of the operation may be wrong."""
    base, controls, _ = strip_modifiers(op)
    return (bool(controls) and isinstance(base, qml.ApproxTimeEvolution)) or any(
        isinstance(part, Conditional | Exp)
        or (isinstance(part, Pow) and not isinstance(part.z, int))
        or templates.is_mended(part)
        or amplitudes.is_trained_preparation(part)
        for part in parts_of(op)
    )


def _is_left_whole(op: Operator) -> bool:
    if default_mixed.stopping_condition(op) or isinstance(op, Conditional):
        return True
    if _needs_own_rule(op):
        return is_final(op) and not as_pauli_rotation(strip_modifiers(op)[0])
    return not op.has_decomposition


def _decompose(op: Operator) -> Sequence[Operator]:
    base, controls, inverse = strip_modifiers(op)
    if rotation := as_pauli_rotation(base):
        return with_modifiers(controls, inverse, [rotation])
    return decompose_once(op, 0) if _needs_own_rule(op) else list(op.decomposition())


def _as_on_default_mixed(tape: QuantumScript) -> Any:
    with private_queue():
        tape = expanded(precision.marked(tape), _is_left_whole, _decompose)
    return (tape,), preprocess.null_postprocessing


as_on_default_mixed = qml.transform(_as_on_default_mixed)
