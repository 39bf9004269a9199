"""Runs a tape with shots. Its groups of measurements are the rows of one batch.

Where a group's wires have fewer outcomes than there are shots, and nothing needs the shots one by
one, the library gives the outcomes' probabilities and one multinomial draw gives their counts.
Otherwise the library draws every shot.
"""

import copy
import functools
from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np
import pennylane as qml
from pennylane.measurements import SampleMP
from pennylane.ops import LinearCombination

from ... import _shapes
from .._caching import cache
from .._operators.steps import Labels
from .._running import columns
from .._running.jobs import Execution
from .._tapes.structure import Output
from .._tapes.translation import Translation
from .._tapes.walk import Walk
from .groups import Estimates, Group, Grouping
from .statistics import Draw, mask_of, word_means

# The angles of an RZ and then an RY that rotate each Pauli's eigenbasis to the Z basis.
_BASIS_CHANGES = {"X": (0.0, -np.pi / 2), "Y": (-np.pi / 2, -np.pi / 2), "Z": (0.0, 0.0)}

# A job has as many groups as give this many shots or probabilities, and at least one.
_MOST_NUMBERS = 2**22

# Probabilities are rounded to multiples of this. A multinomial draw takes different paths at 0 and
# at 1/2 than just beside them, so otherwise a device's last bits would change a seed's counts.
_GRID = 2.0**-40

_PLAN_BYTES = 4096  # the size of the smallest plan, with its key

# The first shot, and the one after the last, for each entry of a shot vector.
Bins = tuple[tuple[int, int], ...]


class _Series:
    """Groups that share a circuit: any number with Pauli bases, or one with gates of its own."""

    def __init__(self, groups: Sequence[Group], wires: Labels, bins: Bins) -> None:
        self._bins, self._n_groups = bins, len(groups)
        self._statistics = [group.statistics for group in groups]
        statistics = [statistic for group in groups for statistic in group.statistics.values()]
        read = {wire for group in groups for wire in group.basis}
        read.update(wire for statistic in statistics for wire in statistic.wires)
        used = tuple(wire for wire in wires if wire in read) or wires[:1]
        n_shots = bins[-1][1]
        is_counted = used and 2 ** len(used) * len(bins) <= n_shots
        if is_counted and not any(map(_needs_samples, groups)):
            wires = used
            self._outputs: tuple[Output, ...] = (Output("probs", wires=wires),)
            self._shots, self._size = 0, 2 ** len(wires)
        else:
            self._outputs, self._shots, self._size = (), n_shots, n_shots
        self._positions = {wire: place for place, wire in enumerate(reversed(wires))}
        self._change, self._change_values = _basis_change(groups, wires)

        words = [
            (number, place, mask_of(word, self._positions))
            for place, group in enumerate(groups)
            for number, word in group.words.items()
        ]
        self._word_numbers, self._word_groups, masks = np.array(words, np.intp).reshape(-1, 3).T
        self._word_masks = masks.astype(np.uint32)

    def n_bytes(self) -> int:
        statistics = [statistic for group in self._statistics for statistic in group.values()]
        tables = sum(s.eigenvalues.nbytes for s in statistics if s.eigenvalues is not None)
        n_items = len(statistics) + len(self._word_masks) + len(self._change.values)
        changes = sum(piece.n_bytes() for piece in self._change.pieces)
        return tables + changes + cache.BYTES_PER_ITEM * n_items

    def submit(
        self,
        tape: Translation,
        rows: tuple[int, ...],
        execution: Execution,
        estimates: Sequence[Estimates],
    ) -> None:
        """Submits jobs that fill in the estimates as they run."""
        structure = tape.structure(self._outputs, then=self._change)
        n_rows = _shapes.count(rows)
        step = max(1, _MOST_NUMBERS // max(1, n_rows * self._size))
        for first in range(0, self._n_groups, step):
            groups = range(first, min(first + step, self._n_groups))
            values, change = list(tape.values), self._change_values
            if self._n_groups > 1:  # row g * n_rows + r is the tape's row r in group g
                for index in tape.body.inputs.columns:
                    values[index] = np.concatenate([values[index]] * len(groups))
                change = list(change[:, groups].repeat(n_rows, 1))
            take = functools.partial(self._take, groups, rows, execution.rng, estimates)
            job = execution.sampling_job(
                structure, values + change, tape.asks_for_single, self._shots, take
            )
            execution.submit([job])

    def _take(
        self,
        groups: range,
        rows: tuple[int, ...],
        rng: np.random.Generator,
        estimates: Sequence[Estimates],
        result: Any,
    ) -> None:
        """Adds to the estimates what follows from some groups' shots or probabilities."""
        result = result.reshape(len(groups), *rows, self._size)
        if not self._shots:
            result = np.rint(result.astype(np.float64) / _GRID)
            result /= result.sum(-1, keepdims=True)
        words = slice(*self._word_groups.searchsorted((groups.start, groups.stop)))
        for (low, high), (means, statistics) in zip(self._bins, estimates, strict=True):
            if self._shots:
                draw = Draw(result[..., low:high], None, high - low)
            else:
                draw = Draw(np.arange(self._size), rng.multinomial(high - low, result), high - low)
            if words.stop > words.start:
                means[self._word_numbers[words]] = word_means(
                    draw, self._word_groups[words] - groups.start, self._word_masks[words]
                )
            for place, group in enumerate(groups):
                for number, statistic in self._statistics[group].items():
                    statistics[number] = statistic.of(draw.at(place), self._positions)


def _needs_samples(group: Group) -> bool:
    return any(statistic.kind is SampleMP for statistic in group.statistics.values())


def _basis_change(groups: Sequence[Group], wires: Labels) -> tuple[Walk, Any]:
    """The gates that end the groups' circuit, and their values: for several groups, [gate, group].

    Only the angles depend on a Pauli basis, so that tapes in different bases share a structure.
    """
    if groups[0].gates is not None:
        walk = Walk(groups[0].gates)
        walk.values = [copy.copy(value) for value in walk.values]  # they may be the user's arrays
        return walk, walk.values
    letters = [[group.basis.get(wire, "Z") for wire in wires] for group in groups]
    if len(groups) == 1 and set(letters[0]) <= {"Z"}:
        return Walk(), []
    angles = [[angle for letter in row for angle in _BASIS_CHANGES[letter]] for row in letters]
    is_batch = len(groups) > 1
    return _rotations(wires, is_batch), np.transpose(angles) if is_batch else angles[0]


@functools.lru_cache(maxsize=16)
def _rotations(wires: Labels, is_batch: bool) -> Walk:
    """An RZ and an RY on each wire, whose angles are only placeholders."""
    angle = np.zeros(2) if is_batch else 0.0
    return Walk([gate(angle, [wire]) for wire in wires for gate in (qml.RZ, qml.RY)])


class _Plan:
    """All that follows from a tape's measurements, wires and shots."""

    def __init__(self, tape: Translation, bins: Bins) -> None:
        grouping = Grouping(tape.measurements, tape.wires)
        self.readers, self.n_words = grouping.readers, grouping.n_words
        together: dict[Hashable, list[Group]] = {}
        for place, group in enumerate(grouping.groups):
            key = ("Pauli", _needs_samples(group)) if group.gates is None else place
            together.setdefault(key, []).append(group)
        self.series = [_Series(groups, tape.wires, bins) for groups in together.values()]

    def n_bytes(self) -> int:
        return _PLAN_BYTES + sum(series.n_bytes() for series in self.series)


def _plan_for(tape: Translation) -> _Plan:
    bins: Bins = tuple(tape.shots.bins())
    # `measured` stands for the measurements, but for the wires that the device gave them, and for
    # the array of coefficients that a Hamiltonian keeps beside its terms.
    details = [
        np.asarray(mp.obs.coeffs).tobytes()
        if isinstance(mp.obs, LinearCombination)
        else mp.wires.labels
        for mp in tape.measurements
    ]
    key = _Plan, tape.measured, tape.wires, bins, *details
    return cache.kept(key, lambda: _Plan(tape, bins), _Plan.n_bytes)


def plan_with_shots(tape: Translation, execution: Execution) -> Callable[[], list[tuple[Any, ...]]]:
    """Submits the tape's jobs, and returns a function that gives the results after they have run.

    There is one tuple of results for each entry of the shot vector.
    """
    found = _plan_for(tape)
    rows, tape.values = columns.with_equal_rows(tape.body.inputs, tape.values)
    estimates = [Estimates(np.empty((found.n_words, *rows)), {}) for _ in tape.shots]
    for series in found.series:
        series.submit(tape, rows, execution, estimates)
    pairs = list(zip(found.readers, tape.measurements, strict=True))
    return lambda: [tuple(read(entry, mp) for read, mp in pairs) for entry in estimates]
