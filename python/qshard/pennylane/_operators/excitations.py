"""Translates PennyLane's excitations into the library's, each of which costs one op."""

from collections.abc import Hashable
from typing import NamedTuple

import pennylane as qml
from pennylane.operation import Operator
from pennylane.ops.op_math import Controlled


class Excitation(NamedTuple):
    """A gate of the library. It takes the operator's angle as it is, and `wires + z_wires`."""

    name: str
    wires: tuple[Hashable, ...]
    z_wires: tuple[Hashable, ...] = ()


# For each excitation with a phase: the plain one, and the sign of the phase.
PHASED = {
    qml.SingleExcitationPlus: (qml.SingleExcitation, 1),
    qml.SingleExcitationMinus: (qml.SingleExcitation, -1),
    qml.DoubleExcitationPlus: (qml.DoubleExcitation, 1),
    qml.DoubleExcitationMinus: (qml.DoubleExcitation, -1),
}


def as_excitation(op: Operator) -> Excitation | None:
    """Gives the gate that equals an operator, or None if there is none. The angle is not read.

    Operators are matched by exact type, since a subclass may mean something else.
    """
    kind, wires = type(op), op.wires.labels
    if kind is qml.SingleExcitation:
        return Excitation("single_excitation", wires)
    if kind is qml.DoubleExcitation:
        return Excitation("double_excitation", wires)
    if kind is qml.FermionicSingleExcitation:
        return Excitation("fermionic_single_excitation", (wires[0], wires[-1]), wires[1:-1])
    if kind is qml.FermionicDoubleExcitation:
        first, second = (tuple(op.hyperparameters[key]) for key in ("wires1", "wires2"))
        # PennyLane allows the two lists to share wires, and its circuit is then no excitation.
        if set(first).isdisjoint(second):
            ends = first[0], first[-1], second[0], second[-1]
            return Excitation("fermionic_double_excitation", ends, first[1:-1] + second[1:-1])
    return None


def decompose_phased_excitation(op: Operator) -> list[Operator] | None:
    """Decomposes an excitation named Plus or Minus exactly, and gives None for other operators.

    Such a gate is the plain excitation, times exp(+-i angle / 2) on the states that are not mixed.
    So the phase is applied to all states, and taken back from the two that are mixed. The angle is
    only multiplied by constants, so it may be a symbol.
    """
    if type(op) not in PHASED:
        return None
    plain, sign = PHASED[type(op)]
    angle, half = op.data[0], len(op.wires) // 2
    phase = angle * (sign / 2)
    mixed_states = [0] * half + [1] * half, [1] * half + [0] * half
    return [
        plain(angle, op.wires),
        qml.GlobalPhase(-phase),  # GlobalPhase(t) is exp(-i t)
        *(Controlled(qml.GlobalPhase(phase), op.wires, bits) for bits in mixed_states),
    ]
