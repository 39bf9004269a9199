"""Defers mid-circuit measurements: an outcome becomes a wire, and a condition becomes controls.

If nothing uses a wire after it is measured, that wire itself holds the outcome. Otherwise a CNOT
copies the outcome to a hidden wire.
"""

import copy
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from pennylane.exceptions import DeviceError
from pennylane.measurements import MeasurementProcess
from pennylane.operation import Operator
from pennylane.ops import Conditional, MeasurementValue, MidMeasure
from pennylane.wires import Wires

from ..._native import MAX_WIRES
from .._arrays.refusals import UnpreparedError, UnsupportedError
from .._operators.steps import Controls, Step

# A state of this many wires is always affordable.
_FEW_WIRES = 24

# On default.qubit, one gate in one shot takes about as long as the library takes for
# _GATE_OVERHEAD amplitudes, plus _SLOWDOWN for each amplitude of default.qubit's own state.
_GATE_OVERHEAD, _SLOWDOWN = 2**17, 16


class Hidden:
    """The label of a wire that the device adds, and that no tape can name."""


@dataclass(frozen=True)
class Spare(Hidden):
    """The label of a wire that holds several outcomes in turn, or a part of a start."""

    name: Hashable


@dataclass(frozen=True, order=True)
class Outcome(Hidden):
    """The label of the wire that holds the outcome of a tape's measurement of this number."""

    number: int


class Outcomes(dict[Any, Outcome]):
    """A tape's outcomes so far, by the `meas_uid` of their measurements."""

    n_measurements = 0
    selected: Controls = ()  # the outcomes that are postselected, with their values

    def measure(self, op: MidMeasure) -> Step:
        """Gives the step of the next measurement. Its detail says whether it resets the wire."""
        if type(op) is not MidMeasure:  # it measures in another basis
            raise UnpreparedError
        outcome = self[op.meas_uid] = Outcome(self.n_measurements)
        self.n_measurements += 1
        if op.postselect is not None:
            self.selected += ((outcome, int(op.postselect)),)
        return Step("measure", (*op.wires.labels, outcome), bool(op.reset))

    def cases(self, op: Operator) -> tuple[tuple[Controls, ...], Operator]:
        """The sets of controls under which an operation's conditions all hold, and its base."""
        cases: list[Controls] = [()]
        while isinstance(op, Conditional):
            outcomes = [self._of(one) for one in op.meas_val.measurements]
            if len(outcomes) > _FEW_WIRES:
                raise UnsupportedError(f"a condition on {len(outcomes)} mid-circuit measurements")
            true = [tuple(zip(outcomes, bits, strict=True)) for bits, v in op.meas_val.items() if v]
            cases = [both for a in cases for b in true if (both := together(a, b)) is not None]
            op = op.base
        # PennyLane orders a condition's measurements by their random identifiers.
        return tuple(sorted(tuple(sorted(case)) for case in cases)), op

    def read_by(self, measurements: Iterable[MeasurementProcess]) -> tuple[Outcome, ...]:
        """The outcomes that are postselected, or that these final measurements need."""
        given = [mp.mv for mp in measurements if mp.mv is not None]
        values = [value for mv in given for value in (mv if isinstance(mv, Sequence) else [mv])]
        outcomes: set[Any] = {self._of(one) for value in values for one in value.measurements}
        return tuple(sorted(outcomes.union(outcome for outcome, _ in self.selected)))

    def on_wires(
        self, mp: MeasurementProcess, aliases: Mapping[Hashable, Hashable]
    ) -> MeasurementProcess:
        """Rewrites a statistic of outcomes to name the wires that hold them."""

        def moved(value: MeasurementValue) -> MeasurementValue:
            outcomes = map(self._of, value.measurements)
            sources = [MidMeasure(Wires([aliases.get(one, one)])) for one in outcomes]
            return MeasurementValue(sources, value.processing_fn if value.has_processing else None)

        mp = copy.copy(mp)
        mp.mv = moved(mp.mv) if isinstance(mp.mv, MeasurementValue) else list(map(moved, mp.mv))
        return mp

    def _of(self, measurement: MidMeasure) -> Outcome:
        if measurement.meas_uid not in self:
            raise DeviceError(
                f"the outcome of a measurement of wire {measurement.wires[0]!r} is used, but that "
                "measurement is not earlier in the circuit"
            )
        return self[measurement.meas_uid]


def together(first: Controls, second: Controls) -> Controls | None:
    """Both sets of controls with each wire once, or None if they contradict each other."""
    merged = dict(first)
    is_possible = all(merged.setdefault(label, bit) == bit for label, bit in second)
    return tuple(merged.items()) if is_possible else None


def wires_in(steps: Iterable[Step]) -> Iterator[Hashable]:
    """The wires that the steps act on or test, with repeats."""
    for step in steps:
        if step.name != "nothing":
            yield from (*step.wires, *(label for label, _ in step.controls))


def aliases_of(steps: Sequence[Step], read: Collection[Hashable]) -> dict[Hashable, Hashable]:
    """Maps each outcome that needs no hidden wire to its wire. `read` are measured at the end."""
    aliases, used_later = {}, set(read)
    for step in reversed(steps):
        if step.name == "measure" and not step.detail and step.wires[0] not in used_later:
            aliases[step.wires[1]] = step.wires[0]
        used_later.update(wires_in([step]))
    return aliases


def is_affordable(n_bits: int, n_wires: int, n_runs: int) -> bool:
    """Whether one state of 2^n_bits entries beats collapsing `n_runs` states of `n_wires`."""
    collapsing = n_runs * (_GATE_OVERHEAD + _SLOWDOWN * 2**n_wires)
    return n_bits <= _FEW_WIRES or (n_bits <= MAX_WIRES and 2**n_bits <= collapsing)
