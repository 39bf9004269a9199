"""Translates a tape into a cached body, the values of its parameters, and its measurements."""

import copy
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pennylane as qml
from pennylane import math
from pennylane.exceptions import DeviceError
from pennylane.measurements import MeasurementProcess, StateMP
from pennylane.tape import QuantumScript
from pennylane.wires import Wires

from ..._native import MAX_MIXED_WIRES, MAX_WIRES
from .._arrays.refusals import UnpreparedError, UnsupportedError
from .._arrays.values import is_hidden
from .._caching import cache
from .._operators.decompose import apply
from .._operators.steps import Controls, Labels
from . import precision, prepare
from .body import Body, body_of
from .deferral import Hidden
from .measurements import Finder
from .model import MIXED_NAME, QUBIT_NAME, Model
from .recycling import recycled
from .structure import Output, Structure, structure_of
from .walk import Walk

# From this many amplitudes in all rows, a gate takes about as long to run as to compile.
_MANY_AMPLITUDES = 2**16

# A density matrix replaces deferral if its index has at least this many bits fewer.
_LEAST_SAVING = 4

# A state of this many wires takes about as long to simulate as PennyLane takes to build its tape.
_QUICK_WIRES = 16

# A density matrix of up to this many wires has higher derivatives, whatever is measured.
_MOST_WIRES_FOR_TANGENTS = 7


class Translation:
    """A tape as the library runs it. `max_diff` is the QNode's option of that name."""

    def __init__(self, tape: QuantumScript, model: Model, finder: Finder, max_diff: int) -> None:
        device_wires, self.readout_prob = model.wires, model.readout_prob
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
        self.is_noisy = self.body.is_mixed or bool(self.readout_prob)
        self.n_deferred = self.body.n_hidden  # the hidden wires that deferral needs

        own = [label for label in self.wires if not isinstance(label, Hidden)]
        if not set(own).issubset(device_wires.labels if device_wires else own) or not all(
            type(label) in (int, str) or not math.is_abstract(label) for label in own
        ):
            raise UnpreparedError  # preparing the tape raises PennyLane's own error
        self.measurements: list[MeasurementProcess] = tape.measurements
        if spans_all:
            self._name_wires(device_wires or _order(tape, walk, self.body, read, own))
        self.selected: Controls = ()  # the wire and the value of each postselected outcome
        if walk.outcomes or self.is_noisy:
            self._refuse_state()
        if walk.outcomes:
            if self.n_deferred and (self.is_noisy or not self._is_better_pure(walk, max_diff)):
                self._recycle(read + walk.outcomes.read_by(tape.measurements))
            self._name_outcomes(walk)

        # A decomposition that uses values may hide a tensor, or widen it.
        if walk.hides_tensors or isinstance(tape, precision.SingleTape):
            self.asks_for_single = precision.asks_for_single(tape)
        else:
            self.asks_for_single = precision.is_single(self.body.widths | self.measured.widths)

    @property
    def is_mixed(self) -> bool:
        """Whether the state is a density matrix, because of noise or of recycled wires."""
        return self.is_noisy or self.body.is_mixed

    @property
    def n_own_wires(self) -> int:
        return len(self.wires) - self.body.n_hidden

    def with_readout_errors(self, outputs: tuple[Output, ...]) -> tuple[Output, ...]:
        if not self.readout_prob:
            return outputs
        factors = np.float64(self.readout_prob).tobytes()
        return Output("readout_error", self.wires, factors=factors), *outputs

    def structure(
        self, outputs: tuple[Output, ...], wires: Labels | None = None, then: Walk | None = None
    ) -> Structure:
        """The tape's gates, and `then`'s, with these outputs. `wires` reorders the tape's wires."""
        body = self.body if then is None else self.body.followed_by(then)
        wires = self.wires if wires is None else wires
        structure = structure_of(body, wires, self.with_readout_errors(outputs))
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
        n_bits = len(self.wires) * (2 if self.body.is_mixed else 1)
        return is_transformed or n_rows << n_bits >= _MANY_AMPLITUDES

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

    def _refuse_state(self) -> None:
        if any(type(mp) is StateMP for mp in self.measurements):
            cause = "noise" if self.is_noisy else "a mid-circuit measurement"
            raise DeviceError(
                f"qml.state() after {cause} is not supported by {QUBIT_NAME}, because the wires "
                f"then have no single state; qml.density_matrix and {MIXED_NAME} give their mixture"
            )

    def _is_better_pure(self, walk: Walk, max_diff: int) -> bool:
        """Whether deferral gives what a density matrix cannot, at a cost that it can afford."""
        # A density matrix would lose digits to the division by a small probability.
        if walk.outcomes.selected and len(self.wires) <= _QUICK_WIRES:
            return True
        is_wide = self.n_own_wires > _MOST_WIRES_FOR_TANGENTS
        return max_diff > 1 and is_wide and len(self.wires) + max_diff - 1 <= MAX_WIRES

    def _recycle(self, read: Labels) -> None:
        """Lets outcomes share wires, if the state is mixed anyway or is then much smaller."""
        body = recycled(self.body, read)
        own = [label for label in self.wires if not isinstance(label, Hidden)]
        wires = (*own, *(label for label in body.wires if isinstance(label, Hidden)))
        is_smaller = 2 * len(wires) + _LEAST_SAVING <= len(self.wires)
        if self.is_noisy or (is_smaller and len(wires) <= MAX_MIXED_WIRES):
            self.body, self.wires = body, wires

    def _name_outcomes(self, walk: Walk) -> None:
        aliases = self.body.aliases
        self.selected = tuple((aliases.get(one, one), bit) for one, bit in walk.outcomes.selected)
        self.measurements = [
            mp if mp.mv is None else walk.outcomes.on_wires(mp, aliases) for mp in self.measurements
        ]


def translated(tape: QuantumScript, model: Model, finder: Finder, max_diff: int) -> Translation:
    """Raises UnsupportedError if only default.qubit can run the tape."""
    try:
        return Translation(tape, model, finder, max_diff)
    except UnpreparedError:
        pass
    try:
        tape = prepare.prepared(tape, model.wires)
        return Translation(tape, model._replace(wires=None), finder, max_diff)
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
