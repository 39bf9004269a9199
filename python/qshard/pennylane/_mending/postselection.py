"""Raises an error where postselection would give NaN, or a wrong gradient."""

from typing import Any

import numpy as np
import pennylane as qml
from pennylane import math
from pennylane.devices.qubit import apply_operation
from pennylane.exceptions import DeviceError
from pennylane.operation import Operation, Operator
from pennylane.ops import Conditional, MidMeasure
from pennylane.tape import QuantumScript

from .._arrays.values import parts_of
from .._measuring.state import refuse_if_impossible


class _Guard(Operation):
    """An operation before a projector, which checks that the projection will not be zero."""

    def __init__(self, projector: qml.Projector, single: bool) -> None:
        super().__init__(wires=projector.wires)
        self.projector, self.single = projector, single

    def map_wires(self, wire_map: dict[Any, Any]) -> "_Guard":
        return _Guard(self.projector.map_wires(wire_map), self.single)


@apply_operation.register
def _check(op: _Guard, state: Any, is_state_batched: bool = False, **_: Any) -> Any:
    length = math.norm(math.detach(apply_operation(op.projector, state, is_state_batched)))
    refuse_if_impossible(length, op.single)
    return state


def guarded(tape: QuantumScript, single: bool) -> QuantumScript:
    """Guards each postselection in a tape that default.qubit has preprocessed into projectors."""
    operations = []
    for op in tape.operations:
        operations += [_Guard(op, single), op] if isinstance(op, qml.Projector) else [op]
    return tape.copy(operations=operations) if len(operations) > len(tape.operations) else tape


def refuse_if_no_shot_is_left(tape: QuantumScript, result: Any) -> None:
    """Refuses a statistic of no shots, which is NaN. Empty samples and counts are valid."""
    if not (tape.shots and any(map(_postselects, tape.operations))):
        return
    if any(np.isnan(math.to_numpy(leaf)).any() for leaf in qml.pytrees.flatten(result)[0]):
        raise ValueError(
            "postselection discarded every shot, so the circuit has no result; the outcome's "
            "probability is 0, or too small for this number of shots"
        )


def refuse_shift_rule(tape: QuantumScript) -> None:
    """Refuses a parameter that can change the probability of a postselection.

    The result is then a ratio of two expectation values, for which shift rules do not hold.
    """
    if not any(map(_postselects, tape.operations)):
        return
    trained = {tape.par_info[index]["op_idx"] for index in tape.trainable_params}
    cone: set[Any] = set()  # the wires that can affect a later postselection
    for place, op in reversed(list(enumerate(tape.operations))):
        if _postselects(op) or not cone.isdisjoint(op.wires):
            if place in trained:
                raise DeviceError(
                    f"{op.name} can change the probability of a postselection, so no shift rule "
                    'gives its gradient; use diff_method="backprop" without shots, or "finite-diff"'
                )
            conditions = [part.meas_val for part in parts_of(op) if isinstance(part, Conditional)]
            cone.update(op.wires, *(condition.wires for condition in conditions))


def _postselects(op: Operator) -> bool:
    if isinstance(op, Conditional):
        return _postselects(op.base)
    is_selecting = isinstance(op, MidMeasure) and op.postselect is not None
    return is_selecting or isinstance(op, qml.Projector)
