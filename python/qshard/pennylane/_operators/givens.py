"""Decomposes a trainable unitary matrix into Givens rotations whose angles have gradients.

The angles that zero an entry of a matrix are polar coordinates, which are singular where that entry
is already zero, as in the identity. So the matrix is written as U = Q W, where Q is a fixed,
generic unitary, and W = Q^H U is reduced to a diagonal. W has no zeros except by coincidence.

The gradient is right for any change that keeps U unitary.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import pennylane as qml
from pennylane import math
from pennylane.exceptions import DeviceError
from pennylane.operation import Operator

from .._arrays import frameworks
from .._arrays.refusals import refuse_if
from .._arrays.values import shape_of
from .steps import when_wires_are

# Makes a gate from the index of a basis vector and an angle.
Gate = Callable[[int, Any], Operator]


def basis_rotation(op: Operator) -> list[Operator]:
    """The gates of a BasisRotation. Basis vector i is one particle on wire i.

    On those vectors, PennyLane's template acts as the transpose of its matrix.
    """
    refuse_unless_unitary(op)
    wires = op.wires.labels

    def phase(i: int, angle: Any) -> Operator:
        return qml.PhaseShift(angle, wires[i])

    def rotation(i: int, angle: Any) -> Operator:
        return qml.SingleExcitation(2 * angle, [wires[i], wires[i - 1]])

    generic = _generic_unitary(shape_of(op.data[0])[-1])
    gates = _gates(_left_factor_removed(generic, op.data[0].T), phase, rotation)
    return [*gates, qml.BasisRotation(wires, generic.T)]


def qubit_unitary(op: Operator) -> list[Operator]:
    """The gates of a QubitUnitary. In the order of a Gray code, neighbours differ in one wire."""
    refuse_unless_unitary(op)
    wires = op.wires.labels
    gray = [i ^ (i >> 1) for i in range(2 ** len(wires))]

    def phase(i: int, angle: Any) -> Operator:
        return when_wires_are(wires, gray[i], qml.GlobalPhase(-angle))

    def rotation(i: int, angle: Any) -> Operator:
        bit = gray[i] ^ gray[i - 1]
        target = wires[-bit.bit_length()]
        others = (gray[i] >> 1 & -bit) | (gray[i] & (bit - 1))  # the index without that bit
        gate = qml.RY(2 * angle if gray[i] & bit else -2 * angle, target)
        return when_wires_are([wire for wire in wires if wire != target], others, gate)

    generic, order = _generic_unitary(len(gray)), np.array(gray)
    matrix = _left_factor_removed(generic, op.data[0])[..., order, :][..., order]
    return [*_gates(matrix, phase, rotation), qml.QubitUnitary(generic, wires)]


def refuse_unless_unitary(op: Operator) -> None:
    """Angles describe only a unitary, so the gates for another matrix would be wrong."""
    framework = frameworks.of_array(op.data[0])
    xp, entries = framework.xp, framework.take(math.detach(op.data[0]), is_complex=True)
    if isinstance(op, qml.DiagonalQubitUnitary):
        entries = entries[..., None, None]
    identity = framework.take(np.eye(shape_of(entries)[-1]))
    refuse_if(
        xp.abs(entries @ xp.conj(xp.swapaxes(entries, -1, -2)) - identity) > 1e-4,
        DeviceError(f"the matrix of {op.name} is not unitary, and here it must be"),
    )


def _generic_unitary(size: int) -> Any:
    real, imag = np.random.default_rng(0).normal(size=(2, size, size))
    return np.linalg.qr(real + 1j * imag)[0]


def _left_factor_removed(generic: Any, matrix: Any) -> Any:
    """W = Q^H U, where Q is `generic` and U is `matrix`."""
    take = frameworks.of_array(matrix).take
    return take(generic.conj().T, is_complex=True) @ take(matrix, is_complex=True)


def _gates(matrix: Any, phase: Gate, rotation: Gate) -> list[Operator]:
    """The gates of a unitary without zeros, which may have a batch axis in front.

    `phase(i, p)` multiplies basis vector e[i] by exp(i p). `rotation(i, t)` takes e[i - 1] to
    cos(t) e[i - 1] + sin(t) e[i]. Each pair of them undoes one step of the elimination.
    """
    xp, size = frameworks.of_array(matrix).xp, shape_of(matrix)[-1]

    def argument(z: Any) -> Any:
        return xp.arctan2(xp.imag(z), xp.real(z))

    rows = [matrix[..., i, :] for i in range(size)]
    last_first: list[Operator] = []
    for column in range(size - 1):
        for i in range(size - 1, column, -1):
            above, below = rows[i - 1][..., column], rows[i][..., column]
            p, t = argument(below * xp.conj(above)), xp.arctan2(xp.abs(below), xp.abs(above))
            c, s = xp.cos(t)[..., None], xp.sin(t)[..., None]
            aligned = xp.exp(-1j * p)[..., None] * rows[i]
            rows[i - 1], rows[i] = c * rows[i - 1] + s * aligned, c * aligned - s * rows[i - 1]
            last_first += [phase(i, p), rotation(i, t)]
    return [*(phase(i, argument(row[..., i])) for i, row in enumerate(rows)), *last_first[::-1]]
