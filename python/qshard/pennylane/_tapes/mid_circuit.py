"""Rewrites mid-circuit measurements into the one form that PennyLane's transforms get right.

Those transforms take every measurement to be in the Z basis, and they see only the outermost
condition of a gate.
"""

import copy
import functools
import itertools
import numbers
import operator
from collections.abc import Iterator
from typing import Any

import numpy as np
import pennylane as qml
from pennylane.exceptions import DeviceError
from pennylane.measurements import MeasurementProcess
from pennylane.operation import Operator
from pennylane.ops import Conditional, MeasurementValue, MidMeasure
from pennylane.tape import QuantumScript

from .._operators.decompose import NAME
from .._operators.steps import with_modifiers


def simplified(tape: QuantumScript) -> QuantumScript:
    """Rewrites a decomposed tape to measure in the Z basis, with at most one condition a gate."""
    rewriter = _Rewriter()
    operations = list(rewriter.operations(iter(tape.operations)))
    measurements = [rewriter.measurement(mp) for mp in tape.measurements]
    return tape.copy(operations=operations, measurements=measurements)


class _Rewriter:
    def __init__(self) -> None:
        # The replacement for each measurement in another basis, by its `meas_uid`.
        self._in_z_basis: dict[Any, MidMeasure] = {}

    def operations(self, remaining: Iterator[Operator]) -> Iterator[Operator]:
        for op in remaining:
            condition, base = self._split(op)
            if not isinstance(base, MidMeasure):
                yield base if condition is None else Conditional(condition, base)
                if (
                    condition is not None
                    and base.batch_size
                    and not any(condition.branches.values())
                ):
                    # Deferral drops a gate that never acts, but the results need its batch's axis.
                    yield qml.RX(np.zeros(base.batch_size), (base.wires or condition.wires)[0])
            elif condition is None:
                yield from self._measure([(None, base)])
            else:
                # `ftqc.cond_measure` records one measurement as two, under opposite conditions.
                otherwise, other = self._split(next(remaining, op))
                if not _is_other_branch(condition, base, otherwise, other):
                    raise DeviceError(f"a measurement under a condition is not supported by {NAME}")
                yield from self._measure([(condition, base), (otherwise, other)])

    def measurement(self, mp: MeasurementProcess) -> MeasurementProcess:
        if mp.mv is None or not self._in_z_basis:
            return mp
        mp = copy.copy(mp)
        is_one = isinstance(mp.mv, MeasurementValue)
        mp.mv = self._value(mp.mv) if is_one else [self._value(value) for value in mp.mv]
        return mp

    def _split(self, op: Operator) -> tuple[MeasurementValue | None, Operator]:
        """Gives the conjunction of an operation's conditions, and the operation within them."""
        conditions = []
        while isinstance(op, Conditional):
            conditions.append(self._value(op.meas_val))
            op = op.base
        return functools.reduce(operator.and_, conditions) if conditions else None, op

    def _measure(self, branches: list[tuple[Any, MidMeasure]]) -> list[Operator]:
        """Rotates to the Z basis, measures, and rotates back unless the wire is reset."""
        (condition, first), *_ = branches
        if condition is None and type(first) is MidMeasure:
            return [first]
        plain = MidMeasure(first.wires, first.reset, first.postselect, first.meas_uid)
        self._in_z_basis |= {op.meas_uid: plain for _, op in branches}

        def rotations(inverse: bool) -> list[Operator]:
            return [
                gate if condition is None else Conditional(condition, gate)
                for condition, op in branches
                for gate in with_modifiers((), inverse, op.diagonalizing_gates())
            ]

        return [*rotations(False), plain, *([] if first.reset else rotations(True))]

    def _value(self, value: MeasurementValue) -> MeasurementValue:
        """The same function of outcomes, in terms of the measurements in the Z basis."""
        if not any(op.meas_uid in self._in_z_basis for op in value.measurements):
            return value
        sources = [self._in_z_basis.get(op.meas_uid, op) for op in value.measurements]
        distinct = list(dict.fromkeys(sources))
        if len(distinct) == len(sources) and not value.has_processing:
            return MeasurementValue(distinct)
        places = [distinct.index(op) for op in sources]
        # The function that `cond_measure` makes cannot take arrays, so it is tabulated here.
        outcomes = itertools.product((0, 1), repeat=len(distinct))
        table = np.array([value.processing_fn(*(bits[i] for i in places)) for bits in outcomes])
        table = table.reshape([2] * len(distinct))
        return MeasurementValue(distinct, lambda *x: table[tuple(np.asarray(b, int) for b in x)])


def _is_other_branch(condition: Any, op: MidMeasure, otherwise: Any, other: Operator) -> bool:
    """Whether two measurements differ only in basis, and exactly one of their conditions holds."""
    if otherwise is None or not isinstance(other, MidMeasure):
        return False
    is_alike = (op.wires, op.reset, op.postselect) == (other.wires, other.reset, other.postselect)
    return is_alike and all((condition ^ otherwise).branches.values())


def _defer(tape: QuantumScript) -> Any:
    """Defers measurements, and keeps the wires that this adds apart from the tape's own.

    PennyLane numbers the new wires after the labels of type `int`, and so may reuse a label that is
    a NumPy integer. A temporary barrier on a higher wire prevents that.
    """
    labels: list[Any] = [label for label in tape.wires if isinstance(label, numbers.Real)]
    if all(isinstance(label, int) for label in labels):
        return qml.defer_measurements(tape)
    barrier = qml.Barrier(int(max(labels)) + 1)
    tapes, finish = qml.defer_measurements(tape.copy(operations=[*tape.operations, barrier]))
    return [one.copy(operations=one.operations[:-1]) for one in tapes], finish


defer = qml.transform(_defer)
