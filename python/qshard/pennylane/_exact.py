"""Computes measurements without shots.

The library computes probabilities, and expectation values of sums of Pauli words. For any other
measurement it gives the state, and _state.py measures that.
"""

from collections.abc import Callable
from typing import Any

from pennylane import math
from pennylane.measurements import ExpectationMP, MeasurementProcess, ProbabilityMP, VarianceMP
from pennylane.pauli import PauliSentence
from pennylane.tape import QuantumScript

from . import _state
from ._frameworks import Framework
from ._jobs import Execution
from ._operations import Labels
from ._paulis import hermitian_sentence_of, sentence_of
from ._structure import Output
from ._values import is_complex, is_plain

# A variance needs the square of a sum, and the square of n terms may have n * n terms.
_MOST_TERMS_TO_SQUARE = 64

Reader = Callable[[Any, Framework], Any]


class _Columns:
    """Collects the outputs that a tape's measurements need, as columns of one result.

    Each public method adds outputs, and returns a function that reads the measurement from them.
    """

    def __init__(self) -> None:
        self.outputs: list[Output] = []
        self.coefficients: list[Any] = []  # the observables' coefficients that are tensors
        self._count = 0

    def _add(self, outputs: list[Output], count: int) -> slice:
        self.outputs += outputs
        self._count += count
        return slice(self._count - count, self._count)

    def probs(self, wires: Labels) -> Reader:
        columns = self._add([Output("probs", wires=wires)], 2 ** len(wires))
        return lambda y, _: y[..., columns]

    def mean(self, sentence: PauliSentence) -> Reader:
        words, factors = [tuple(word.items()) for word in sentence], list(sentence.values())
        if all(map(is_plain, factors)):
            terms = tuple(zip(words, (complex(factor).real for factor in factors), strict=True))
            column = self._add([Output("expval", terms or (((), 0.0),))], 1).start
            return lambda y, _: y[column] if y.ndim == 1 else y[:, column]

        factors = [math.real(factor) if is_complex(factor) else factor for factor in factors]
        self.coefficients += factors
        columns = self._add([Output("expval", ((word, 1.0),)) for word in words], len(words))
        return lambda y, on: (y[..., columns] * on.xp.stack(list(map(on.take, factors)))).sum(-1)

    def variance(self, sentence: PauliSentence) -> Reader:
        mean, square = self.mean(sentence), self.mean(sentence @ sentence)
        return lambda y, framework: square(y, framework) - mean(y, framework) ** 2

    def reader(self, mp: MeasurementProcess) -> Reader | None:
        """Adds the outputs for a measurement, or gives None if the measurement needs the state."""
        if type(mp) is ProbabilityMP and mp.obs is None and mp.wires:
            return self.probs(mp.wires.labels)
        if type(mp) is ExpectationMP and (sentence := sentence_of(mp.obs)) is not None:
            return self.mean(sentence)
        if type(mp) is VarianceMP and (sentence := hermitian_sentence_of(mp.obs)) is not None:
            return self.variance(sentence) if len(sentence) <= _MOST_TERMS_TO_SQUARE else None
        return None


def plan(tape: QuantumScript, execution: Execution) -> Callable[[], tuple[Any, ...]]:
    """Submits the tape's job, and returns a function that gives the results after it has run."""
    columns = _Columns()
    readers = [reader for mp in tape.measurements if (reader := columns.reader(mp))]
    if len(readers) < len(tape.measurements):
        return _plan_from_state(tape, execution)
    single = execution.is_single(tape)
    job = execution.add(
        single, tape.wires.labels, tape.operations, columns.outputs, columns.coefficients
    )
    execution.submit([job])

    def finish() -> tuple[Any, ...]:
        # default.qubit does not normalise a start, so its norm counts in values and gradients.
        norms = job.norms()
        y = job.result if norms is None else job.result * norms
        on = job.framework
        if on.name == "torch" and len(readers) == y.shape[-1] and not columns.coefficients:
            # Each result is one column. With `unbind`, one kernel joins all their gradients.
            return tuple(map(on.part, y.unbind(-1)))
        return tuple(on.part(read(y, on)) for read in readers)

    return finish


def _plan_from_state(tape: QuantumScript, execution: Execution) -> Callable[[], tuple[Any, ...]]:
    wires = _state.wires_of(tape)
    single, coefficients = execution.is_single(tape), _state.coefficients_of(tape)
    job = execution.add(single, wires, tape.operations, [Output("state")], coefficients)
    execution.submit([job])

    def finish() -> tuple[Any, ...]:
        norms = job.norms()
        state = job.result if wires else job.result[..., :1]
        state = state if norms is None else state * norms**0.5
        return _state.read(tape.measurements, state, wires, job.framework)

    return finish
