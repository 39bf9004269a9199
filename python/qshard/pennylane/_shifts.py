"""Puts this device's decompositions ahead of those of a gradient transform.

A `diff_method` such as `parameter-shift` decomposes trainable operations before the device sees the
tape. PennyLane's decompositions would then take the wrong root of a power, lose a global phase
under a control, or give NaN for a state preparation.
"""

from collections.abc import Sequence
from typing import Any

import pennylane as qml
from pennylane import math
from pennylane.devices import preprocess
from pennylane.operation import Operator
from pennylane.ops.op_math import Evolution, Exp, SymbolicOp
from pennylane.tape import QuantumScript
from pennylane.transforms.core import Transform

from ._decompose import NAME, apply, decompose_once, is_final
from ._operations import peel, take, under
from ._prepare import alone
from ._values import parameters_of


class GradientTransform(Transform):
    """The same transform as the one that it is made from, but for its first step."""

    def __eq__(self, other: object) -> bool:
        return getattr(other, "tape_transform", None) is self.tape_transform

    def __hash__(self) -> int:
        return hash(self.tape_transform)


def with_own_decompositions(method: Any) -> Any:
    expand = getattr(method, "expand_transform", None)
    if expand is None or isinstance(method, GradientTransform):
        return method

    def expand_both(tape: QuantumScript, *args: Any, **options: Any) -> Any:
        with alone():
            ours = apply(
                preprocess.decompose,
                tape,
                stopping_condition=_is_left,
                skip_initial_state_prep=False,
                decomposer=_decompose,
                name=NAME,
            )
        if ours is not tape:
            parameters = ours.get_parameters(trainable_only=False)
            ours.trainable_params = math.get_trainable_indices(parameters)
        return expand(ours, *args, **options)

    return GradientTransform(
        method.tape_transform,
        expand_transform=expand_both,
        classical_cotransform=method.classical_cotransform,
        final_transform=method.is_final_transform,
    )


def _is_left(op: Operator) -> bool:
    """Whether the gradient transform has a rule for the operation, or decomposes it rightly."""
    base, controls, _ = peel(op)
    if isinstance(base, Exp):
        return is_final(op) and _as_pauli_rotation(base) is None
    if not any(map(math.requires_grad, parameters_of(op))):
        return True
    if controls and isinstance(base, (qml.PauliRot, qml.MultiRZ)):
        return False  # PennyLane fails to find the frequencies of these under a control
    has_rule = not isinstance(op, SymbolicOp) and getattr(op, "grad_method", None) is not None
    return has_rule or is_final(op)


def _decompose(op: Operator) -> Sequence[Operator]:
    base, controls, inverse = peel(op)
    if rotation := _as_pauli_rotation(base):
        return under(controls, inverse, [rotation])
    return decompose_once(op, None)


def _as_pauli_rotation(op: Operator) -> Operator | None:
    """An evolution hides its generator's coefficient from a gradient transform. And when the
    transform asks whether it has a decomposition, it multiplies its time by that in place."""
    taken = take(op) if type(op) is Evolution else None
    if taken is None or taken.step.name != "pauli_rotation":
        return None
    (angle,), step = taken.angles, taken.step
    return (
        qml.PauliRot(angle, step.detail, step.wires) if step.wires else qml.GlobalPhase(angle / 2)
    )
