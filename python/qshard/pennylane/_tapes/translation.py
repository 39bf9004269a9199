"""Translates a tape into a cached body, the values of its parameters, and its measurements."""

import copy
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import pennylane as qml
from pennylane import math
from pennylane.exceptions import DeviceError
from pennylane.measurements import MeasurementProcess, StateMP
from pennylane.tape import QuantumScript
from pennylane.wires import Wires

from .._arrays.refusals import UnpreparedError, UnsupportedError
from .._arrays.values import is_hidden
from .._caching import cache
from .._operators.decompose import NAME, apply
from .._operators.steps import Controls, Labels
from . import precision, prepare
from .body import Body, body_of
from .deferral import Outcome
from .measurements import Finder
from .structure import Output, Structure, structure_of
from .walk import Walk

# From this many amplitudes in all rows, a gate takes about as long to run as to compile.
_MANY_AMPLITUDES = 2**16


class Translation:
    """A tape as the library runs it. `device_wires` is None for a device that lists none."""

    def __init__(self, tape: QuantumScript, device_wires: Wires | None, finder: Finder) -> None:
        self.measured = finder.of(tape)
        self.shots = tape.shots
        walk = Walk(tape.operations)
        read = tuple(
            label for mp in tape.measurements if mp.mv is None for label in mp.wires.labels
        )
        spans_all = any(map(prepare.spans_all_wires, tape.measurements))
        if spans_all and walk.outcomes:
            read = tape.wires.labels
        self.body: Body = body_of(walk, read)
        self.wires: Labels = tuple(dict.fromkeys(self.body.wires + read))
        if self.body.has_small_matrices and self._is_large(walk.values):
            walk.fix_constant_matrices()
            self.body = body_of(walk, read)
        self.values = walk.values

        own = [label for label in self.wires if type(label) is not Outcome]
        if not set(own).issubset(device_wires.labels if device_wires else own) or not all(
            type(label) in (int, str) or not math.is_abstract(label) for label in own
        ):
            raise UnpreparedError  # preparing the tape raises PennyLane's own error
        self.measurements: list[MeasurementProcess] = tape.measurements
        if spans_all:
            self._name_wires(device_wires or _order(tape, walk, self.body, read, own))
        self.selected: Controls = ()  # the wire and the value of each postselected outcome
        if walk.outcomes:
            self._name_outcomes(walk)

        # A decomposition that uses values may hide a tensor, or widen it.
        if walk.hides_tensors or isinstance(tape, precision.SingleTape):
            self.asks_for_single = precision.asks_for_single(tape)
        else:
            self.asks_for_single = precision.is_single(self.body.widths | self.measured.widths)

    def structure(
        self, outputs: tuple[Output, ...], wires: Labels | None = None, then: Walk | None = None
    ) -> Structure:
        """The tape's gates, and `then`'s, with these outputs. `wires` reorders the tape's wires."""
        body = self.body if then is None else self.body.followed_by(then)
        structure = structure_of(body, self.wires if wires is None else wires, outputs)
        structure.measured = self.measured
        return structure

    def convert_to_numpy(self, finder: Finder) -> None:
        """Replaces the tensors among the values, and in the measurements, with NumPy's arrays."""
        self.values = math.unwrap(self.values)
        alone = QuantumScript([], self.measurements, self.shots)
        alone = apply(qml.transforms.convert_to_numpy_parameters, alone)
        self.measurements, self.measured = alone.measurements, finder.of(alone)

    def _is_large(self, values: list[Any]) -> bool:
        """Whether running the tape may take longer than compiling it. A transform hides rows."""
        n_rows = max((values[index].shape[0] for index in self.body.inputs.columns), default=1)
        is_transformed = any(is_hidden(values[index]) for index in self.body.tensors)
        return is_transformed or n_rows << len(self.wires) >= _MANY_AMPLITUDES

    def _name_wires(self, wires: Wires) -> None:
        """Gives these wires to each measurement that names none."""

        def named(mp: MeasurementProcess) -> MeasurementProcess:
            mp = copy.copy(mp)
            mp._wires = wires
            return mp

        self.wires = tuple(dict.fromkeys(self.wires + wires.labels))
        self.measurements = [
            self.measured.once((place, wires.labels), lambda mp=mp: named(mp))  # type: ignore[misc]
            if prepare.spans_all_wires(mp)
            else mp
            for place, mp in enumerate(self.measurements)
        ]

    def _name_outcomes(self, walk: Walk) -> None:
        aliases = self.body.aliases
        self.selected = tuple((aliases.get(one, one), bit) for one, bit in walk.outcomes.selected)
        if any(type(mp) is StateMP for mp in self.measurements):
            raise DeviceError(
                f"qml.state() after a mid-circuit measurement is not supported by {NAME}, because "
                "the wires then have no single state; qml.density_matrix gives their mixture"
            )
        self.measurements = [
            mp if mp.mv is None else walk.outcomes.on_wires(mp, aliases) for mp in self.measurements
        ]


def translated(tape: QuantumScript, device_wires: Wires | None, finder: Finder) -> Translation:
    """Raises UnsupportedError if only default.qubit can run the tape."""
    try:
        return Translation(tape, device_wires, finder)
    except UnpreparedError:
        pass
    try:
        return Translation(prepare.prepared(tape, device_wires), None, finder)
    except UnpreparedError:
        raise UnsupportedError("this circuit's mid-circuit measurements") from None


@dataclass
class _Order:
    wires: Wires


def _order(tape: QuantumScript, walk: Walk, body: Body, read: Labels, own: list[Hashable]) -> Wires:
    """All of a tape's wires, in the order that default.qubit gives them."""

    def make() -> _Order:
        return _Order(prepare.default_order(tape) + Wires(own))

    key = _Order, body, read
    return (
        make() if walk.used_values else cache.kept(key, make, lambda _: cache.bytes_of(key))
    ).wires
