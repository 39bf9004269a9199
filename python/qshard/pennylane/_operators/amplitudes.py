"""Decomposes a trainable state preparation so that it has a gradient where an amplitude is zero.

This is needed where the library cannot take the amplitudes as a start: under a control or an
adjoint, or on wires that are in use. The unitary M(v) is that of Mottonen et al. (quant-
ph/0407010), as in PennyLane. Its angles are polar coordinates, which are singular at a zero, though
the state M(v)|0> is not. So where v has zeros, the circuit is

    S(v) S(u)^H M(u),    with S(v) = Q M(Q^H v).

Here u equals v, but passes no gradient to the zeros. Q is a fixed, generic rotation of each wire,
so that Q^H v has no zeros. The value of the product is M(v), and it takes |0> to v for any v.
"""

from collections.abc import Hashable, Sequence
from typing import Any

import pennylane as qml
from pennylane import math
from pennylane.operation import Operator

from .._arrays import frameworks
from .._arrays.values import is_complex, is_trained, shape_of, type_name
from .steps import when_wires_are, with_modifiers

PREPARATIONS = (qml.StatePrep, qml.MottonenStatePreparation, qml.MultiplexerStatePreparation)


def is_trained_preparation(op: Operator) -> bool:
    return isinstance(op, PREPARATIONS) and is_trained(op)


def decomposition(op: Operator) -> list[Operator]:
    """The gates of a trainable preparation: M(v) alone, unless v may have a zero."""
    if isinstance(op, qml.StatePrep):
        op.decomposition()  # PennyLane raises here unless the norm is nearly 1.
    v, wires = op.data[0], op.wires.labels
    framework = frameworks.of_array(v)
    xp, v = framework.xp, framework.take(v, is_complex=is_complex(v))
    # Below the square root of the precision, rounding would swamp the gradient of an angle.
    is_zero = xp.abs(math.detach(v)) < (1e-8 if type_name(v) in ("float64", "complex128") else 3e-4)
    if not math.is_abstract(is_zero) and not is_zero.any():
        return _mottonen(xp, v, wires)
    u = xp.where(is_zero, math.detach(v), v)
    undone = with_modifiers((), True, _smooth_preparation(xp, u, wires))
    return [*_mottonen(xp, u, wires), *undone, *_smooth_preparation(xp, v, wires)]


def _smooth_preparation(xp: Any, v: Any, wires: Sequence[Hashable]) -> list[Operator]:
    """The gates of S(v)."""
    rows = shape_of(v)[:-1]
    rotations = [
        qml.Rot(0.7 + 1.3 * k, 1.4 + 0.03 * k, 0.4 + 2.1 * k, w) for k, w in enumerate(wires)
    ]
    for rotation in rotations:
        # This step rotates the wire of the highest index bit, and makes that bit the lowest.
        halves = v.reshape((*rows, 2, -1))
        low, high = halves[..., 0, :], halves[..., 1, :]
        rotated = [a * low + b * high for a, b in rotation.matrix().conj().T.tolist()]
        v = xp.stack(rotated, len(rows) + 1).reshape((*rows, -1))
    return [*_mottonen(xp, v, wires), *rotations]


def _mottonen(xp: Any, v: Any, wires: Sequence[Hashable]) -> list[Operator]:
    """The gates of M(v).

    No intermediate value may have an infinite derivative, not even in the unused branch of a
    `where`, because that would make the gradient NaN.
    """
    real, imag = (xp.real(v), xp.imag(v)) if is_complex(v) else (v, xp.zeros_like(math.detach(v)))
    weights = real * real + imag * imag
    phases = xp.arctan2(imag, xp.where(weights > 0, real, 1.0))

    def root(value: Any) -> Any:
        return xp.where(value > 0, xp.sqrt(xp.where(value > 0, value, 1.0)), 0.0)

    def multiplexed(gate: type[Operator], angles: Any, place: int) -> list[Operator]:
        return [
            when_wires_are(wires[:place], k, gate(angles[..., k], wires[place]))
            for k in range(2**place)
        ]

    y_rotations: list[Operator] = []
    z_rotations: list[Operator] = []
    for place in reversed(range(len(wires))):
        low, high = weights[..., 0::2], weights[..., 1::2]
        weights = low + high
        angles = 2 * xp.arctan2(root(high), xp.where(weights > 0, root(low), 1.0))
        y_rotations[:0] = multiplexed(qml.RY, angles, place)
        z_rotations[:0] = multiplexed(qml.RZ, phases[..., 1::2] - phases[..., 0::2], place)
        phases = (phases[..., 0::2] + phases[..., 1::2]) / 2
    return [*y_rotations, *z_rotations, qml.GlobalPhase(-phases[..., 0])]
