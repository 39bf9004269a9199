"""Divides a tape's measurements into groups that share their shots, as default.qubit does.

Measurements without an observable make one group. Pauli words share a group where PennyLane's
colouring finds that they commute on every wire. Any other observable has a group of its own. The
expectation of a sum is the sum of its terms', which are grouped among themselves in the same way.
Like default.qubit, this takes no notice of a Hamiltonian's `grouping_indices`.
"""

import functools
import itertools
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pennylane as qml
from pennylane.measurements import (
    CountsMP,
    ExpectationMP,
    MeasurementProcess,
    ProbabilityMP,
    SampleMeasurement,
    SampleMP,
)
from pennylane.operation import Operator
from pennylane.ops.op_math import CompositeOp
from pennylane.pauli import PauliWord
from pennylane.wires import Wires

from .._arrays.refusals import UnsupportedError
from .._operators.paulis import sentence_of
from .._operators.pitfalls import shares_a_wire
from .._operators.steps import Labels
from .statistics import KINDS, Statistic
from .terms import Term, as_given, operator_of, terms_of


class Estimates(NamedTuple):
    """What the groups gave, for one entry of a shot vector."""

    word_means: Any  # [n_words, *rows]
    statistics: dict[int, Any]


# A reader takes the estimates, and the measurement of the present call.
Reader = Callable[[Estimates, MeasurementProcess], Any]


@dataclass
class Group:
    """Its words and statistics are by their numbers in `Estimates`."""

    basis: dict[Hashable, str] = field(default_factory=dict)  # the Pauli letter of each wire
    gates: Sequence[Operator] | None = None  # in place of a basis, the gates that change to it
    words: dict[int, Labels] = field(default_factory=dict)  # the wires of each word
    statistics: dict[int, Statistic] = field(default_factory=dict)


class _Member(NamedTuple):
    """A word's mean, or else a statistic, that needs the wires of `word` in that word's basis."""

    word: PauliWord
    number: int
    statistic: Statistic | None = None


class Grouping:
    """The groups of a tape's measurements, and a reader for each measurement."""

    def __init__(self, measurements: Sequence[MeasurementProcess], wires: Labels) -> None:
        self.groups: list[Group] = []
        self.n_words = 0
        self._numbers, self._wires = itertools.count(), wires
        self._is_alone = len(measurements) == 1
        # A user can compare the samples of a mid-circuit outcome with any others, shot by shot.
        self._joins_samples = any(type(mp) is SampleMP and mp.mv is not None for mp in measurements)
        self._joint: list[_Member] = []
        self._commuting: list[_Member] = []
        self.readers = [self._add(mp) for mp in measurements]
        if self._joint:
            self._add_group(self._joint)
        self._add_groups(self._commuting)

    def _add(self, mp: MeasurementProcess) -> Reader:
        if not isinstance(mp, SampleMeasurement):
            raise UnsupportedError(f"the measurement {type(mp).__name__}")
        if type(mp) is ExpectationMP and mp.obs is not None:
            total = _Total()
            self._add_mean(total, (1.0, as_given(mp.obs)), self._is_alone, self._commuting)
            return total.reader()
        number, own = next(self._numbers), type(mp) in KINDS
        word, factor = _word_of(mp)
        if word is None:
            gates, eigenvalues = _eigenbasis(mp.obs)
            statistic = self._statistic(mp, mp.wires.labels, eigenvalues)
            self.groups.append(Group(gates=gates, statistics={number: statistic}))
        else:
            if factor is None:
                has_values = mp.obs is None and not isinstance(mp.mv, list)
                table = mp.eigvals() if has_values else None
                statistic = self._statistic(mp, mp.wires.labels, table)
            else:
                table = [factor, -factor] if word else [factor]
                statistic = self._statistic(mp, tuple(word), table, is_parity=True)
            is_joint = mp.obs is None or (self._joins_samples and isinstance(mp, SampleMP))
            (self._joint if is_joint else self._commuting).append(_Member(word, number, statistic))
        if own:
            return lambda estimates, _: estimates.statistics[number]
        wires = Wires(self._wires)
        return lambda estimates, mp: _processed(mp, estimates.statistics[number], wires)

    def _statistic(
        self, mp: MeasurementProcess, wires: Labels, eigenvalues: Any, is_parity: bool = False
    ) -> Statistic:
        if type(mp) not in KINDS:  # the user's own measurement gets the bits of all the wires
            return Statistic(SampleMP, self._wires)
        return Statistic(
            type(mp),
            wires,
            None if eigenvalues is None else np.array(eigenvalues).ravel(),
            is_parity,
            all_outcomes=type(mp) is CountsMP and mp.all_outcomes,
            dtype=mp._dtype if type(mp) is SampleMP else None,
        )

    def _add_mean(self, total: "_Total", term: Term, is_alone: bool, words: list[_Member]) -> None:
        """Adds a term's expectation to `total`. If the term is one word, that joins `words`."""
        scale, observable = term
        terms = terms_of(observable, is_alone)
        if len(terms) > 1:
            own_words: list[_Member] = []
            for factor, part in terms:
                self._add_mean(total, (scale * factor, part), False, own_words)
            self._add_groups(own_words)
            return
        ((factor, part),) = terms
        if isinstance(part, PauliWord):
            words.append(_Member(part, self.n_words))
            total.words[self.n_words] = complex(scale * factor).real
            self.n_words += 1
        else:
            number, (gates, eigenvalues) = next(self._numbers), _eigenbasis(part)
            statistic = Statistic(ExpectationMP, part.wires.labels, np.array(eigenvalues).ravel())
            self.groups.append(Group(gates=gates, statistics={number: statistic}))
            total.statistics[number] = complex(scale * factor).real

    def _add_groups(self, members: list[_Member]) -> None:
        for places in _partition(tuple(member.word for member in members)):
            self._add_group([members[place] for place in places])

    def _add_group(self, members: list[_Member]) -> None:
        group = Group()
        for word, number, statistic in members:
            if any(group.basis.setdefault(wire, letter) != letter for wire, letter in word.items()):
                raise UnsupportedError(
                    "samples of a mid-circuit outcome beside ones that do not commute"
                )
            if statistic is None:
                group.words[number] = tuple(word)
            else:
                group.statistics[number] = statistic
        self.groups.append(group)


@dataclass
class _Total:
    """An expectation, as the coefficients of some words' means and of some statistics."""

    words: dict[int, float] = field(default_factory=dict)
    statistics: dict[int, float] = field(default_factory=dict)

    def reader(self) -> Reader:
        numbers, factors = np.array(list(self.words), int), np.array(list(self.words.values()))
        others = self.statistics.items()

        def read(estimates: Estimates, _: MeasurementProcess) -> Any:
            rest = sum(factor * estimates.statistics[number] for number, factor in others)
            return factors @ estimates.word_means[numbers] + rest

        return read


def _word_of(mp: MeasurementProcess) -> tuple[PauliWord | None, float | None]:
    """The Pauli basis that a measurement needs, or None if it needs some other basis.

    The second result is the word's coefficient, or None if the measurement reads single bits.
    """
    in_z = dict.fromkeys(mp.wires, "Z")
    if mp.obs is None:
        return PauliWord(in_z), None
    sentence = sentence_of(mp.obs) or {}
    if len(sentence) != 1:
        return None, None
    ((word, factor),) = sentence.items()
    if type(mp) in KINDS and type(mp) is not ProbabilityMP:
        return word, complex(factor).real
    # PennyLane orders the eigenvectors of a product on one wire in its own way.
    return None if shares_a_wire(mp.obs, CompositeOp) else PauliWord(in_z | dict(word)), None


@functools.lru_cache(maxsize=16)
def _partition(words: tuple[PauliWord, ...]) -> Sequence[Sequence[int]]:
    """The places of the words in each group. The cache serves sums whose coefficients change."""
    letters = {item for word in words for item in word.items()}
    if len(letters) == len(dict(letters)):  # no wire has two letters
        return [range(len(words))] if words else []
    return qml.pauli.compute_partition_indices(list(map(operator_of, words)))  # type: ignore[no-any-return]


def _eigenbasis(op: Operator) -> tuple[Sequence[Operator], Any]:
    """An observable's diagonalising gates and eigenvalues, for its present parameters."""
    # An operator keeps the Pauli sentence of the coefficients that it was made with.
    op = qml.ops.functions.bind_new_parameters(op, op.data)
    return op.diagonalizing_gates(), op.eigvals()


def _processed(mp: MeasurementProcess, bits: Any, wires: Wires) -> Any:
    """The result of a measurement of the user's own class."""
    if bits.shape[:-2] != (1,):
        return mp.process_samples(bits, wires)
    # PennyLane would squeeze a batch of one.
    result = mp.process_samples(bits[0], wires)
    return [result] if isinstance(mp, CountsMP) else np.asarray(result)[None]
