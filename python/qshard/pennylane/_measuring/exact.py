"""Computes measurements without shots.

The library computes probabilities, and expectation values of sums of Pauli words. For any other
measurement it gives the state, and state.py measures that.
"""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from pennylane import math
from pennylane.measurements import ExpectationMP, MeasurementProcess, ProbabilityMP, VarianceMP
from pennylane.operation import Operator
from pennylane.ops import MeasurementValue
from pennylane.ops.qubit.observables import BasisStateProjector

from .._arrays.frameworks import Framework
from .._arrays.values import is_complex, is_plain, parameters_of
from .._caching import cache
from .._operators.paulis import hermitian_sentence_of, sentence_of
from .._running.columns import stacked
from .._running.jobs import Execution
from .._tapes.structure import Output
from .._tapes.translation import Translation
from .observables import Ket, expansion_of, is_hermitian, product
from .state import Readers, coefficients_of, wires_of

# A variance needs the square of a sum, and the square of n terms may have n * n terms.
_MOST_TERMS_TO_SQUARE = 64

# A reader takes the outputs, their framework, and the measurement of the present call.
Reader = Callable[[Any, Framework, MeasurementProcess], Any]


class Columns:
    """The outputs that a tape's measurements need, as columns of one result, and their readers.

    `readers` is None if a measurement needs the state. `is_combined` says whether some result
    is a sum of several columns with constant factors.
    """

    def __init__(self, measurements: Sequence[MeasurementProcess]) -> None:
        self.outputs: tuple[Output, ...] = ()
        self.is_combined = False
        self._count = 0
        readers = [reader for mp in measurements if (reader := self._reader(mp))]
        self.readers = readers if len(readers) == len(measurements) else None

    def _add(self, outputs: list[Output], count: int) -> slice:
        cache.charge(cache.BYTES_PER_ITEM * sum(1 + len(output.terms) for output in outputs))
        self.outputs += tuple(outputs)
        self._count += count
        return slice(self._count - count, self._count)

    def _reader(self, mp: MeasurementProcess) -> Reader | None:
        if type(mp) is ProbabilityMP and mp.obs is None and mp.wires:
            columns = self._add([Output("probs", wires=mp.wires.labels)], 2 ** len(mp.wires))
            return lambda y, *_: y[..., columns]
        if type(mp) in (ExpectationMP, VarianceMP) and isinstance(mp.mv, MeasurementValue):
            return self._of_outcomes(mp)
        if type(mp) is ExpectationMP:
            return self._mean(sentence_of, mp.obs) or self._mean_of_matrices(mp.obs)
        if type(mp) is VarianceMP and (sentence := hermitian_sentence_of(mp.obs)) is not None:
            return self._variance(mp.obs) if len(sentence) <= _MOST_TERMS_TO_SQUARE else None
        return None

    def _mean(self, terms_of: Callable[[Any], Any], op: Operator | None) -> Reader | None:
        """Adds the expectation of the Pauli sentence that `terms_of` makes of an observable."""
        if (sentence := terms_of(op)) is None:
            return None
        words, factors = [tuple(word.items()) for word in sentence], sentence.values()
        if all(map(is_plain, factors)):
            terms = tuple(zip(words, (complex(factor).real for factor in factors), strict=True))
            column = self._add([Output("expval", terms or (((), 0.0),))], 1).start
            return lambda y, *_: y[column] if y.ndim == 1 else y[:, column]

        # Each word has a column, and the framework multiplies them by this call's coefficients.
        columns = self._add([Output("expval", ((word, 1.0),)) for word in words], len(words))

        def read(y: Any, on: Framework, mp: MeasurementProcess) -> Any:
            factors = [math.real(k) if is_complex(k) else k for k in terms_of(mp.obs).values()]
            return (y[..., columns] * stacked(factors, on)).sum(-1)

        return read

    def _mean_of_matrices(self, op: Operator | None) -> Reader | None:
        """Adds the expectation of a constant observable that is not written in Pauli words.

        The outputs do not depend on its entries, so that a new matrix needs no new circuit.
        """
        if op is None or not (all(map(is_plain, parameters_of(op))) and is_hermitian(op)):
            return None
        self.is_combined = True
        if isinstance(op, BasisStateProjector):
            columns = self._add([Output("probs", wires=op.wires.labels)], 2 ** len(op.wires))
            column = columns.start + int("".join(str(int(bit)) for bit in op.data[0]), 2)
            return lambda y, *_: y[column] if y.ndim == 1 else y[:, column]
        if (sentence := expansion_of(op)) is None:
            return None
        outputs = [Output("expval", ((tuple(word.items()), 1.0),)) for word in sentence]
        columns, factors = self._add(outputs, len(outputs)), np.real(list(sentence.values()))
        return lambda y, on, _: product(y[..., columns], on.take(factors), on)

    def _of_outcomes(self, mp: MeasurementProcess) -> Reader | None:
        """Adds the mean or the variance of a function of mid-circuit outcomes."""
        table = [value for _, value in mp.mv.items()]
        if not all(map(is_plain, table)) or any(map(is_complex, table)):
            return None
        columns = self._add([Output("probs", wires=mp.wires.labels)], len(table))
        values, self.is_combined = np.array(table, float), True

        def moment(power: int, y: Any, on: Framework) -> Any:
            return product(y[..., columns], on.take(values**power), on)

        if type(mp) is ExpectationMP:
            return lambda y, on, _: moment(1, y, on)
        return lambda y, on, _: moment(2, y, on) - moment(1, y, on) ** 2

    def _variance(self, op: Operator) -> Reader:
        mean: Any = self._mean(hermitian_sentence_of, op)
        square: Any = self._mean(lambda op: (terms := hermitian_sentence_of(op)) @ terms, op)
        return lambda *given: square(*given) - mean(*given) ** 2


def plan_exactly(translation: Translation, execution: Execution) -> Callable[[], tuple[Any, ...]]:
    """Submits the tape's job, and returns a function that gives the results after it has run."""
    measurements, measured = translation.measurements, translation.measured
    named = tuple(mp.wires.labels for mp in measurements if mp.obs is None)
    columns = measured.once((Columns, named), lambda: Columns(measurements))
    readers, wires, outputs = columns.readers, translation.wires, columns.outputs
    if readers is None:
        wires, outputs = wires_of(measurements, wires), (Output("state"),)
    job = execution.job(
        translation.structure(outputs, wires),
        translation.values,
        translation.asks_for_single,
        coefficients_of(measurements) if measured.has_tensors else (),
    )
    execution.submit([job])

    def finish() -> tuple[Any, ...]:
        # default.qubit does not normalise a start, so its norm counts in values and gradients.
        y, on, norms = job.result, job.framework, job.norms()
        if readers is None:
            state = y if wires else y[..., :1]
            ket = Ket(state if norms is None else state * norms**0.5, wires, on)
            make = functools.partial(Readers, measurements, is_first_order=True)
            return measured.once(Readers, make).read(measurements, ket)
        y = y if norms is None else y * norms
        if on.name == "torch" and len(readers) == y.shape[-1] and not measured.has_tensors:
            # Each result is one column. With `unbind`, one kernel joins all their gradients.
            return tuple(map(on.part, y.unbind(-1)))
        pairs = zip(readers, measurements, strict=True)
        return tuple(on.part(read(y, on, mp)) for read, mp in pairs)

    return finish
