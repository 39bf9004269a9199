"""Computes measurements without shots.

The library computes probabilities, and expectation values of sums of Pauli words. For any other
measurement it gives the state, which state.py measures, or a density matrix for density.py.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from pennylane import math
from pennylane.measurements import ExpectationMP, MeasurementProcess, ProbabilityMP, VarianceMP
from pennylane.operation import Operator
from pennylane.ops import MeasurementValue
from pennylane.ops.qubit.observables import BasisStateProjector
from pennylane.pauli import PauliSentence
from pennylane.wires import Wires

from .._arrays.frameworks import Framework
from .._arrays.values import is_complex, is_plain, parameters_of
from .._caching import cache
from .._operators.paulis import hermitian_sentence_of, sentence_of
from .._operators.steps import Labels
from .._running.columns import stacked
from .._running.jobs import Execution
from .._tapes.structure import Output, expval_of
from .._tapes.translation import Translation
from .density import Density
from .observables import Ket, expansion_of, is_hermitian
from .state import Readers, coefficients_of, postselected, wires_of

# A variance needs the square of a sum, and the square of n terms may have n * n terms.
_MOST_TERMS_TO_SQUARE = 64

# A reader takes the outputs, their framework, and the measurement of the present call.
Reader = Callable[[Any, Framework, MeasurementProcess], Any]


# A column of the outputs, or several.
Place = int | slice


@dataclass
class _Part:
    """The reader of a result that is among the outputs as it is."""

    place: Place

    def __call__(self, y: Any, *_: Any) -> Any:
        return y[self.place] if y.ndim == 1 else y[:, self.place]


def parts_at(places: Sequence[Place], y: Any, on: Framework) -> tuple[Any, ...]:
    """Cuts the outputs into parts, which together are all the columns in order."""
    if len(places) == 1 and type(places[0]) is slice:
        return (y,)
    if len(places) == 1 and on.name != "numpy":  # Its gradient is much quicker than an index's.
        return (y.reshape(y.shape[:-1]),)
    if on.name == "torch" and slice not in map(type, places):
        return tuple(map(on.part, y.unbind(-1)))  # One kernel joins all their gradients.
    return tuple([on.part(_Part(place)(y)) for place in places])


class Readout:
    """The outputs that a list of measurements needs, and the way from those to its results.

    If the results are just the outputs, cut into parts, `places` has the columns of each.
    The measurements are those of `tape`, or parts of those.
    """

    def __init__(self, measurements: Sequence[MeasurementProcess], tape: Translation) -> None:
        self.outputs: tuple[Output, ...] = ()
        self._count, self._selected, self._readout_prob = 0, tape.selected, tape.readout_prob
        readers = () if tape.selected else map(self._reader, measurements)
        self._readers = [reader for reader in readers if reader]
        places = [reader.place for reader in self._readers if isinstance(reader, _Part)]
        self.places = places if len(places) == len(measurements) else None
        self._of_state = None
        self._density_wires: Labels = ()
        if len(self._readers) < len(measurements) and tape.is_mixed:
            read = [wire for mp in measurements for wire in mp.wires]
            read += [wire for wire, _ in tape.selected]
            self._density_wires = tuple(dict.fromkeys(read))
            self.outputs, self._readers = (Output("density_matrix", self._density_wires),), []
        elif len(self._readers) < len(measurements):
            self.outputs, self._readers = (Output("state"),), []
            self._of_state = Readers(measurements)

    def wires(self, measurements: Sequence[MeasurementProcess], wires: Labels) -> Labels:
        """Puts a tape's wires in the order that the circuit must have."""
        return wires_of(measurements, wires) if self._of_state else wires

    def scaled(self, y: Any, squared_norms: Any) -> Any:
        """default.qubit does not normalise a start, so its norm counts in values and gradients."""
        return y * (squared_norms**0.5 if self._of_state else squared_norms)

    def read(
        self, measurements: Sequence[MeasurementProcess], y: Any, wires: Labels, on: Framework
    ) -> tuple[Any, ...]:
        if self._of_state:
            ket = Ket(y if wires else y[..., :1], wires, on)
            return self._of_state.read(measurements, postselected(ket, self._selected))
        if self._density_wires:
            density = Density(y, self._density_wires, on, self._readout_prob)
            density.postselect(self._selected)
            return density.read(measurements)
        if self.places is not None:
            return parts_at(self.places, y, on)
        pairs = zip(self._readers, measurements, strict=True)
        return tuple(on.part(read(y, on, mp)) for read, mp in pairs)

    def _add(self, outputs: list[Output], count: int) -> slice:
        cache.charge(cache.BYTES_PER_ITEM * len(outputs))
        self.outputs += tuple(outputs)
        self._count += count
        return slice(self._count - count, self._count)

    def _add_probs(self, wires: Wires) -> slice:
        return self._add([Output("probs", wires.labels)], 2 ** len(wires))

    def _add_words(self, sentence: PauliSentence) -> slice:
        return self._add([expval_of({word: 1.0}) for word in sentence], len(sentence))

    def _reader(self, mp: MeasurementProcess) -> Reader | None:
        if type(mp) is ProbabilityMP and mp.obs is None and mp.wires:
            return _Part(self._add_probs(mp.wires))
        if type(mp) in (ExpectationMP, VarianceMP) and isinstance(mp.mv, MeasurementValue):
            return self._of_outcomes(mp)
        if type(mp) is ExpectationMP:
            return self._mean(sentence_of, mp.obs) or self._mean_of_matrices(mp.obs)
        if type(mp) is VarianceMP and (sentence := hermitian_sentence_of(mp.obs)) is not None:
            # The words of a sum's square are misread in other ways than the sum's own outcomes.
            most_terms = 1 if self._readout_prob else _MOST_TERMS_TO_SQUARE
            return self._variance(mp.obs) if len(sentence) <= most_terms else None
        return None

    def _mean(self, terms_of: Callable[[Any], Any], op: Operator | None) -> Reader | None:
        """Adds the expectation of the Pauli sentence that `terms_of` makes of an observable."""
        if (sentence := terms_of(op)) is None:
            return None
        if all(map(is_plain, sentence.values())):
            terms = {word: complex(factor).real for word, factor in sentence.items()}
            return _Part(self._add([expval_of(terms)], 1).start)

        # Each word has a column, and the framework multiplies them by this call's coefficients.
        columns = self._add_words(sentence)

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
        if isinstance(op, BasisStateProjector):
            bits = "".join(str(int(bit)) for bit in op.data[0])
            column = self._add_probs(op.wires).start + int(bits, 2)
            return lambda y, *_: _Part(column)(y)
        if self._readout_prob or (sentence := expansion_of(op)) is None:
            return None
        columns, factors = self._add_words(sentence), np.real(list(sentence.values()))
        return lambda y, on, _: on.matmul(y[..., columns], on.take(factors))

    def _of_outcomes(self, mp: MeasurementProcess) -> Reader | None:
        """Adds the mean or the variance of a function of mid-circuit outcomes."""
        table = [value for _, value in mp.mv.items()]
        if not all(map(is_plain, table)) or any(map(is_complex, table)):
            return None
        columns, values = self._add_probs(mp.wires), np.array(table, float)

        def moment(power: int, y: Any, on: Framework) -> Any:
            return on.matmul(y[..., columns], on.take(values**power))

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
    key = Readout, named, translation.selected, translation.is_mixed, translation.readout_prob
    readout = measured.once(key, lambda: Readout(measurements, translation))
    wires = readout.wires(measurements, translation.wires)
    job = execution.job(
        translation.structure(readout.outputs, wires),
        translation.values,
        translation.asks_for_single,
        coefficients_of(measurements) if measured.has_tensors else (),
    )
    execution.submit([job])

    def finish() -> tuple[Any, ...]:
        y = job.result if (norms := job.norms()) is None else readout.scaled(job.result, norms)
        return readout.read(measurements, y, wires, job.framework)

    return finish
