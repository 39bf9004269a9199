"""Computes measurements with shots. The library samples bits, and PennyLane processes them."""

import copy
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pennylane as qml
from pennylane.measurements import (
    CountsMP,
    ExpectationMP,
    MeasurementProcess,
    ProbabilityMP,
    SampleMeasurement,
)
from pennylane.operation import Operator
from pennylane.wires import Wires

from ._jobs import Execution, Job
from ._paulis import common_basis, sentence_of, shares_shots_with_outcome
from ._refusals import UnsupportedError
from ._translation import Translation
from ._walk import Walk

# The angles of an RZ and then an RY that rotate each Pauli's eigenbasis to the Z basis.
_BASIS_CHANGES = {"X": (0.0, -np.pi / 2), "Y": (-np.pi / 2, -np.pi / 2), "Z": (0.0, 0.0)}

# A function that computes a measurement's result from a range of the shots.
Reader = Callable[[slice], Any]


class _Sampler:
    """Makes a job for each group of a tape's measurements that can share their shots."""

    def __init__(self, tape: Translation, execution: Execution) -> None:
        self.jobs: list[Job] = []
        self._tape, self._execution = tape, execution

    def readers(self, measurements: Sequence[MeasurementProcess]) -> list[Reader]:
        readers: dict[int, Reader] = {}
        joint: dict[int, MeasurementProcess] = {}  # measurements that all share their shots
        words: dict[int, MeasurementProcess] = {}
        for place, mp in enumerate(measurements):
            if not isinstance(mp, SampleMeasurement):
                raise UnsupportedError(f"the measurement {type(mp).__name__}")
            if mp.obs is None:
                joint[place] = mp
            elif type(mp) is not ProbabilityMP and len(sentence_of(mp.obs) or ()) == 1:
                shares_shots = shares_shots_with_outcome(mp, measurements)
                (joint if shares_shots else words)[place] = _with_plain_word(mp)
            elif type(mp) is ExpectationMP and (terms := _terms(mp.obs)):
                readers[place] = self._sum(*terms)
            else:
                readers |= self._group({place: mp}, mp.diagonalizing_gates())
        if joint:
            readers |= self._group(joint, self._basis_change(joint))
        places = list(words)
        for group in _commuting([mp.obs for mp in words.values()]):
            by_place = {places[i]: words[places[i]] for i in group}
            readers |= self._group(by_place, self._basis_change(by_place))
        return [readers[place] for place in range(len(measurements))]

    def _sum(self, factors: Sequence[Any], terms: Sequence[Operator]) -> Reader:
        readers = self.readers([ExpectationMP(term) for term in terms])
        pairs = list(zip(map(np.real, factors), readers, strict=True))
        return lambda shots: sum(factor * read(shots) for factor, read in pairs)

    def _basis_change(self, by_place: dict[int, MeasurementProcess]) -> list[Operator]:
        """The gates that rotate the measurements' common basis to the Z basis.

        Only their angles depend on the basis, so that all groups of measurements run as one batch.
        """
        needed = common_basis(by_place.values())
        if needed is None:
            raise UnsupportedError(
                "samples of a mid-circuit outcome beside ones that do not commute"
            )
        letters = dict.fromkeys(self._tape.wires, "Z") | needed
        return [
            gate(angle, wire)
            for wire, letter in letters.items()
            for gate, angle in zip((qml.RZ, qml.RY), _BASIS_CHANGES[letter], strict=True)
        ]

    def _group(
        self, by_place: dict[int, MeasurementProcess], gates: list[Operator]
    ) -> dict[int, Reader]:
        """Adds one job, which ends with `gates`, and gives a reader for each measurement."""
        tape = self._tape
        then, wires = Walk(gates), Wires(tape.wires)
        job = self._execution.job(
            tape.structure((), then=then),
            [*tape.values, *then.values],
            tape.asks_for_single,
            shots=tape.shots.total_shots,
        )
        self.jobs.append(job)

        def reader(mp: MeasurementProcess) -> Reader:
            def read(shots: slice) -> Any:
                bits = job.result[..., shots, :]
                if not mp.wires and mp.obs is not None:  # a multiple of the identity
                    return np.full(job.rows, mp.process_samples(bits, wires))[()]
                if job.rows != (1,):
                    return mp.process_samples(bits, wires)
                # PennyLane would squeeze a batch of one.
                result = mp.process_samples(bits[0], wires)
                return [result] if isinstance(mp, CountsMP) else np.asarray(result)[None]

            return read

        return {place: reader(mp) for place, mp in by_place.items()}


def plan(tape: Translation, execution: Execution) -> Callable[[], list[tuple[Any, ...]]]:
    """Submits the tape's jobs, and returns a function that gives the results after they have run.

    There is one tuple of results for each entry of the shot vector.
    """
    sampler = _Sampler(tape, execution)
    readers = sampler.readers(tape.measurements)
    execution.submit(sampler.jobs)
    return lambda: [tuple(read(slice(*ends)) for read in readers) for ends in tape.shots.bins()]


def _with_plain_word(mp: MeasurementProcess) -> MeasurementProcess:
    """Rewrites the observable as a Pauli word with one factor on each wire.

    Only that form lists its eigenvalues in the order of the outcomes in the Z basis.
    """
    ((word, factor),) = sentence_of(mp.obs).items()
    plain = copy.copy(mp)
    plain.obs = word.operation(wire_order=mp.wires)
    if factor != 1:
        plain.obs = qml.s_prod(np.real(factor), plain.obs)
    return plain


def _terms(observable: Operator) -> tuple[Sequence[Any], Sequence[Operator]] | None:
    """The coefficients and terms of a sum, which are measured separately, or None for a non-sum."""
    if isinstance(observable, (qml.ops.SProd, qml.ops.Prod)):
        observable = qml.simplify(observable)
    return observable.terms() if isinstance(observable, qml.ops.Sum) else None


def _commuting(words: list[Operator]) -> Any:
    if len(words) < 2:
        return [[0]] * len(words)
    return qml.pauli.compute_partition_indices(words)
