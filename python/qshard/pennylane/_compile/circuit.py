"""Makes one circuit of a recorded tape, whose columns are the entries of the call's own arrays.

The device's translation does the work. Its parameters are expressions of symbols here, so they are
written into the circuit as angles. Nodes that no angle can express get further columns.
"""

import contextlib
import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pennylane as qml
from pennylane.measurements import ExpectationMP
from pennylane.ops import Conditional, SProd, Sum
from pennylane.queuing import AnnotatedQueue
from pennylane.tape import QuantumScript

from ... import _shared
from ..._description import Operand
from ..._devices import Shard
from ..._options import Options
from .._arrays.frameworks import Framework
from .._arrays.values import is_constant, is_plain, parameters_of, shape_of
from .._measuring.exact import Place, Readout, parts_at
from .._operators.paulis import sentence_of
from .._running.holds import Holds
from .._symbols import Symbol, ValueNeededError, Writer, entries, is_symbolic
from .._symbols.writer import EXPRESSIBLE
from .._tapes import structure
from .._tapes.measurements import Finder
from .._tapes.model import Model
from .._tapes.translation import translated
from .._tapes.walk import Walk
from .formulas import Formulas
from .pipeline import pipeline_of
from .recording import Recording, apply_transforms


class NotOneCircuitError(Exception):
    """The message names what cannot be part of a circuit, as a noun phrase."""


class Circuit:
    def __init__(self, recording: Recording, qnode: Any, options: Options, holds: Holds) -> None:
        tape = _transformed(recording, qnode)
        try:
            self._build(tape, recording, qnode, options)
        except NotOneCircuitError:
            raise
        except Exception as error:
            # Code may fail on symbols in any way. If it fails on values too, the user sees that.
            raise NotOneCircuitError(_culprit(tape, recording, error)) from error
        self._holds = holds

    def _build(self, tape: Any, recording: Recording, qnode: Any, options: Options) -> None:
        model = Model.of(qnode.device)
        tape = model.spelled_out(tape)
        translation = translated(tape, model, Finder(), qnode.execute_kwargs["max_diff"])
        if translation.selected:
            raise NotOneCircuitError("postselection")
        if translation.body.inputs.columns:
            raise NotOneCircuitError("a channel that has a batch of its own")
        body, values = translation.body, [entries(value) for value in translation.values]

        # A measurement with tensors in its coefficients becomes one for each Pauli word.
        self._measurements: list[Any] = []
        self._sums: list[tuple[int, Formulas | None]] = []  # the count of each one's parts
        for given, mp in zip(tape.measurements, translation.measurements, strict=True):
            parts, factors = _constant_parts(mp, recording.line_of(given))
            self._measurements += parts
            self._sums.append((len(parts), Formulas(factors, recording) if factors else None))
        self._readout = readout = Readout(self._measurements, translation)
        self._wires = readout.wires(self._measurements, translation.wires)
        self._places = readout.places and self._joined(readout.places)
        self.is_columns = self._places is not None and not any(f for _, f in self._sums)

        description = structure.new_description(self._wires)
        per_row, shared = _outer_nodes(itertools.chain(*values), recording)
        self._extra_inputs = Formulas(per_row, recording) if per_row else None
        self._extra_weights = Formulas(shared, recording) if shared else None
        bound: list[tuple[Symbol, Operand]] = []
        for kind, own in (
            ("inputs", recording.inputs + per_row),
            ("weights", recording.weights + shared),
        ):
            if own:
                bound += zip(own, itertools.count(description.add(kind, len(own))))
        writer = Writer(description, bound)
        operands = [[writer.operand(entry) for entry in value] for value in values]
        outputs = translation.with_readout_errors(readout.outputs)
        structure.write(description, body, self._wires, outputs, operands)
        self._runner = _shared.lookup(options.key(description.text()), description)

        # The library normalises a start, and default.qubit does so only if asked.
        self._start, self._checks_norm = None, False
        if count := body.n_norm_parameters():
            settings = tape.operations[0].hyperparameters
            if not settings.get("normalize"):
                amplitudes = list(itertools.chain(*values[:count]))
                self._start = Formulas(amplitudes, recording)
                self._checks_norm = bool(settings.get("validate_norm"))

    def _joined(self, places: list[Any]) -> list[Place]:
        """Gives one place for all the terms of each sum."""
        firsts = itertools.accumulate((count for count, _ in self._sums), initial=0)
        return [
            slice(places[first], places[first] + count) if factors else places[first]
            for first, (count, factors) in zip(firsts, self._sums, strict=False)
        ]

    def outputs(self, on: Framework, x: Any, w: Any, rows: tuple[int, ...]) -> Any:
        """Gives the circuit's outputs, [*rows, n_outputs]."""
        inputs, weights = x, w
        if self._extra_inputs:
            inputs = on.xp.concatenate([x, self._extra_inputs(on, x, w)], 1)
        if self._extra_weights:
            weights = on.xp.concatenate([w, self._extra_weights(on, x, w)])
        self._holds.before_running(self._runner)
        y = on.run(self._runner, inputs, weights)
        if self._start is None:
            return y
        norms = (self._start(on, x, w) ** 2).sum(-1)[..., None]
        if self._checks_norm:
            _check_norms(norms, on)
        return self._readout.scaled(y, norms)

    def run(self, on: Framework, x: Any, w: Any, rows: tuple[int, ...]) -> tuple[Any, ...]:
        y = self.outputs(on, x, w, rows)
        parts = self._read(y, on) if self._places is None else parts_at(self._places, y, on)
        if self.is_columns:
            return tuple(parts)
        return tuple(
            (part * factors(on, x, w)).sum(-1) if factors else part
            for part, (_, factors) in zip(parts, self._sums, strict=True)
        )

    def _read(self, y: Any, on: Framework) -> list[Any]:
        """Gives each result or, if it is a sum, its terms along a last axis."""
        with AnnotatedQueue():  # This keeps any new operators off another thread's tape.
            results = iter(self._readout.read(self._measurements, y, self._wires, on))
        return [
            on.xp.stack(list(itertools.islice(results, count)), y.ndim - 1)
            if factors
            else next(results)
            for count, factors in self._sums
        ]

    def report(self) -> list[Shard]:
        return self._runner.report()


def _transformed(recording: Recording, qnode: Any) -> QuantumScript:
    """Applies the QNode's transforms, which must give one tape and leave its result alone."""
    if recording.tape.shots:
        raise NotOneCircuitError("a QNode with shots")
    # Some transforms change the tape that they are given, and a replay may still need this one.
    given = recording.tape.copy(copy_operations=True)
    pairs = zip(given, recording.tape, strict=True)
    recording.lines.update({id(copy): recording.line_of(item) for copy, item in pairs})
    tape, count = None, len(recording.tape.measurements)
    result = tuple(object() for _ in range(count)) if count > 1 else object()
    with contextlib.suppress(Exception):
        (one,), finish = apply_transforms(pipeline_of(qnode), given)
        tape = one if finish((result,))[0] == result and not one.shots else None
    if tape is None:
        raise NotOneCircuitError("the QNode's transforms")
    for op in tape.operations:
        if op.batch_size is not None:
            raise NotOneCircuitError(
                f"{op.name} ({recording.line_of(op)}), which has a batch of its own"
            )
    return tape


def _culprit(tape: QuantumScript, recording: Recording, error: Exception) -> str:
    for op in tape.operations:
        try:
            Walk([op.base if isinstance(op, Conditional) else op])
        except Exception:
            return f"{op.name} ({recording.line_of(op)})"
    return f"this QNode ({error})"


def _constant_parts(mp: Any, line: str) -> tuple[Sequence[Any], list[Any]]:
    """Gives measurements without symbols and, if their results must be added up, their factors."""
    if mp.obs is None or _is_constant(mp.obs):
        return [mp], []
    if type(mp) is ExpectationMP:
        with contextlib.suppress(ValueNeededError):
            factors, observables = zip(*_terms(mp.obs), strict=True)
            return list(map(ExpectationMP, observables)), list(factors)
    raise NotOneCircuitError(f"the observable {mp.obs.name} ({line})")


def _is_constant(op: Any) -> bool:
    return all(is_plain(value) and not is_symbolic(value) for value in parameters_of(op))


def _terms(op: Any) -> list[tuple[Any, Any]]:
    """Writes an observable as a sum of real factors times constant observables."""
    if _is_constant(op):
        return [(1.0, op)]
    if sentence := sentence_of(op):
        return [
            (entries(qml.math.real(factor))[0], word.operation(op.wires))
            for word, factor in sentence.items()
        ]
    if isinstance(op, Sum):
        return [term for operand in op.operands for term in _terms(operand)]
    if isinstance(op, SProd) and not shape_of(op.scalar):
        return [(entries(op.scalar)[0] * factor, term) for factor, term in _terms(op.base)]
    raise ValueNeededError


def _outer_nodes(roots: Iterator[Any], recording: Recording) -> tuple[list[Symbol], list[Symbol]]:
    """The outermost nodes that no angle can express: those that vary by row, and the others."""
    found, seen, pending = [], set(), list(roots)
    while pending:
        node = pending.pop()
        if isinstance(node, Symbol) and node.operator is not None and node not in seen:
            seen.add(node)
            if node.operator in EXPRESSIBLE:
                pending += node.operands
            else:
                found.append(node)
    per_row = recording.depending_on_inputs(found)
    return [n for n in found if n in per_row], [n for n in found if n not in per_row]


def _check_norms(norms: Any, on: Framework) -> None:
    """Makes PennyLane's check of the amplitudes, unless a transform hides their values."""
    if on.name == "torch":
        norms = norms.detach()
    if on.name == "autograd" or is_constant(norms):
        lengths = np.sqrt(qml.math.toarray(norms)).ravel()
        if (wrong := np.flatnonzero(abs(lengths - 1) > 1e-5)).size:
            raise ValueError(
                f"the amplitudes in row {wrong[0]} have the norm {lengths[wrong[0]]}; it must be 1 "
                "unless the embedding has normalize=True"
            )
