"""Decides which state preparations the library takes as starts. The others are decomposed."""

from collections.abc import Hashable, Sequence

import pennylane as qml
from pennylane import math
from pennylane.operation import Operator, StatePrepBase

from .._arrays.values import is_complex
from .amplitudes import PREPARATIONS
from .pitfalls import is_sparse
from .steps import Step, Taken, does_nothing


def start_places(operations: Sequence[Operator]) -> set[int]:
    """The indices of the operations that become starts.

    These are a preparation that comes first, and later preparations of amplitudes on unused wires.
    The library normalises the later ones, as their decomposition would.
    """
    starts = {0} if operations and isinstance(operations[0], StatePrepBase) else set()
    if not any(isinstance(op, PREPARATIONS) for op in operations[len(starts) :]):
        return starts
    used: set[Hashable] = set()
    for place, op in enumerate(operations):
        if place not in starts and isinstance(op, PREPARATIONS) and not is_sparse(op):
            if used.isdisjoint(op.wires):
                starts.add(place)
            if isinstance(op, qml.StatePrep) and not op.hyperparameters["normalize"]:
                op.decomposition()  # PennyLane raises here unless the norm is nearly 1.
        if not does_nothing(op):
            used.update(op.wires)
    return starts


def start_ids(operations: Sequence[Operator]) -> set[int]:
    """The `id` of each start, for a stopping condition, which is not told an operation's index."""
    return {id(operations[place]) for place in start_places(operations)}


def take_start(op: Operator) -> Taken:
    """Translates a start. Its values are the real parts, and then any imaginary parts."""
    if isinstance(op, qml.BasisState):
        return Taken(Step("basis_state", op.wires.labels), op.data, 1)
    if isinstance(op, PREPARATIONS):
        state = op.data[0].toarray()[0] if is_sparse(op) else op.data[0]
    else:
        state = math.reshape(op.state_vector(), (-1,))
    parts = (math.real(state), math.imag(state)) if is_complex(state) else (state,)
    keeps_length = isinstance(op, StatePrepBase)
    return Taken(Step("amplitudes", op.wires.labels, keeps_length), parts, 1)
