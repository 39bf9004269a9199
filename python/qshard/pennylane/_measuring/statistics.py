"""Computes statistics of shots from their packed outcomes, which hold one bit for each wire."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pennylane.measurements import CountsMP, ExpectationMP, ProbabilityMP, SampleMP, VarianceMP

from .._operators.steps import Labels

KINDS = ExpectationMP, VarianceMP, ProbabilityMP, CountsMP, SampleMP

# The parities of this many outcomes are taken at a time, so that they stay in the CPU's cache.
_MOST_PARITIES = 2**17

# The position of each wire's bit in a packed outcome, counted from the least significant.
Positions = Mapping[Hashable, int]


class Draw(NamedTuple):
    """Shots, either in the order in which they were drawn or as the count of every outcome.

    In the first form `outcomes` is [..., n_shots] and `counts` is None. In the second `outcomes` is
    [n], which holds 0 to n - 1, and `counts` is [..., n].
    """

    outcomes: NDArray[Any]
    counts: NDArray[np.int64] | None
    n_shots: int

    def at(self, index: Any) -> "Draw":
        """Indexes the first of the leading axes."""
        if self.counts is None:
            return Draw(self.outcomes[index], None, self.n_shots)
        return Draw(self.outcomes, self.counts[index], self.n_shots)

    def mean(self, values: NDArray[Any]) -> Any:
        """The mean over the shots, of an array that has a value for each entry of `outcomes`."""
        return (values if self.counts is None else values * self.counts).sum(-1) / self.n_shots


def mask_of(wires: Iterable[Hashable], positions: Positions) -> int:
    return sum(1 << positions[wire] for wire in wires)


def word_means(draw: Draw, groups: NDArray[np.intp], masks: NDArray[np.uint32]) -> Any:
    """The mean of each Pauli word, as [n_words, *rows], from a draw of [n_groups, *rows] shots.

    Word i is measured in `groups[i]`. It is -1 where an outcome has odd parity under `masks[i]`.
    """
    if draw.counts is None:
        draw = draw._replace(outcomes=draw.outcomes.astype(np.uint32))
    one_group = (draw.outcomes if draw.counts is None else draw.counts)[0]
    masks = masks.reshape(-1, *[1] * one_group.ndim)
    odd = np.empty((len(masks), *one_group.shape[:-1]))
    step = max(1, _MOST_PARITIES // max(1, one_group.size))
    for first in range(0, len(masks), step):
        words = slice(first, first + step)
        part = draw.at(groups[words])
        odd[words] = part.mean(np.bitwise_count(part.outcomes & masks[words]) & 1)
    return 1 - 2 * odd


@dataclass(frozen=True)
class Statistic:
    """A measurement in the Z basis. Its results have the types and shapes of default.qubit's.

    A shot's bits on `wires` make an index, with the first wire as the most significant bit. If
    `is_parity` is true, the index is their parity instead. The shot's value is `eigenvalues[index]`
    or, without eigenvalues, the bits themselves.
    """

    kind: type  # one of KINDS
    wires: Labels
    eigenvalues: NDArray[Any] | None = None
    is_parity: bool = False
    all_outcomes: bool = False  # whether counts list the values that no shot had
    dtype: Any = None  # of samples

    def of(self, draw: Draw, positions: Positions) -> Any:
        if self.kind is SampleMP and self.eigenvalues is None:
            bits = draw.outcomes[..., None] >> np.array([positions[w] for w in self.wires], int)
            bits &= 1
            return np.asarray(bits, self.dtype)
        index = self._index(draw.outcomes, positions)
        if self.kind is ProbabilityMP:
            return _histogram(index, draw.counts, 2 ** len(self.wires)) / draw.n_shots
        if self.kind is CountsMP:
            return self._counts(index, draw.counts)
        assert self.eigenvalues is not None
        values = self.eigenvalues[index]
        if self.kind is SampleMP:
            return np.asarray(values, self.dtype)
        mean = draw.mean(values)
        return mean if self.kind is ExpectationMP else draw.mean(abs(values - mean[..., None]) ** 2)

    def _index(self, outcomes: NDArray[Any], positions: Positions) -> Any:
        if self.is_parity:
            return np.bitwise_count(outcomes & mask_of(self.wires, positions)) & 1
        places = [positions[wire] for wire in self.wires]
        lowest = min(places, default=0)
        if places[::-1] == list(range(lowest, lowest + len(places))):
            return (outcomes >> lowest) & (2 ** len(places) - 1)
        index = np.zeros_like(outcomes)
        for place in places:
            index = (index << 1) | ((outcomes >> place) & 1)
        return index

    def _counts(self, index: NDArray[Any], counts: NDArray[np.int64] | None) -> Any:
        """A dictionary of how often each value came, or a list of those for a batch."""
        if index.ndim > 1:
            return [self._counts(row, None) for row in index]
        if counts is not None and counts.ndim > 1:
            return [self._counts(index, row) for row in counts]
        values = index if self.eigenvalues is None else self.eigenvalues[index]
        if counts is None:
            seen, totals = np.unique(values, return_counts=True)
        else:
            seen, places = np.unique(values[counts > 0], return_inverse=True)
            totals = np.bincount(places, counts[counts > 0]).astype(np.int64)
        if self.eigenvalues is None:
            size = 2 ** len(self.wires)  # adding this keeps the leading zeros
            keys: Any = [np.str_(f"{size + number:b}"[1:]) for number in seen.tolist()]
            every: Any = (f"{size + number:b}"[1:] for number in range(size))
        else:
            keys, every = seen, self.eigenvalues
        result = dict.fromkeys(every if self.all_outcomes else (), np.int64(0))
        return result | dict(zip(keys, totals, strict=True))


def _histogram(index: NDArray[Any], counts: NDArray[np.int64] | None, size: int) -> Any:
    """The number of shots at each index below `size`, for each row."""
    rows = (index if counts is None else counts).shape[:-1]
    starts = size * np.arange(rows[0])[:, None] if rows else 0
    weights = None if counts is None else counts.ravel()
    total = np.bincount((index + starts).ravel(), weights, size * (rows[0] if rows else 1))
    return total.reshape(*rows, size)
