"""Runs a recorded tape that cannot be one circuit, by giving the device a copy for each row.

The copies have values in place of the symbols, so they may do whatever a QNode may: take shots,
go through any transform, or have operations whose decompositions depend on those values.

A copy is made by unpickling, which reaches every symbol within an operator. PennyLane's own
`bind_new_parameters` misses some, and hides the errors of constructors.
"""

import io
import itertools
import math
import pickle
import warnings
from collections.abc import Callable
from typing import Any

import pennylane as qml
from pennylane.measurements import MeasurementProcess
from pennylane.operation import Operator
from pennylane.queuing import AnnotatedQueue
from pennylane.tape import QuantumScript

from ..._devices import Shard
from .._arrays.frameworks import Framework
from .._symbols import ComplexSymbol, entries, is_symbolic
from .formulas import Formulas
from .pipeline import pipeline_of
from .recording import Recording

_COPIED = (Operator, MeasurementProcess, list, tuple, dict, str, int)


class _Pickler(pickle.Pickler):
    """Pickles operators and their containers. It refers to all else by its place in `outside`."""

    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.outside: list[Any] = []

    def persistent_id(self, value: Any) -> int | None:
        if isinstance(value, _COPIED) and not isinstance(value, qml.pauli.PauliWord):
            return None
        self.outside.append(value)
        return len(self.outside) - 1

    def reducer_override(self, value: Any) -> Any:
        # These constructors check and normalise values, which they could not do for symbols.
        if isinstance(value, qml.BasisState | qml.StatePrep) and is_symbolic(value.data[0]):
            return type(value)._unflatten, value._flatten()
        return NotImplemented


class _Unpickler(pickle.Unpickler):
    def __init__(self, data: bytes, find: Callable[[int], Any]) -> None:
        super().__init__(io.BytesIO(data))
        self._find = find

    def persistent_load(self, place: Any) -> Any:
        return self._find(place)


class Replay:
    is_columns = False

    def __init__(self, recording: Recording, qnode: Any, device: Any, cause: str) -> None:
        self._cause = cause  # It is empty once the user has been told.
        self._qnode, self._device, self._shots = qnode, device, recording.tape.shots
        pickler = _Pickler(file := io.BytesIO())
        pickler.dump((recording.tape.operations, recording.tape.measurements))
        self._data, self._outside = file.getvalue(), pickler.outside

        symbolic = {id(value): _entries(value) for value in self._outside if is_symbolic(value)}
        varying = recording.depending_on_inputs(itertools.chain(*symbolic.values()))
        # The entries of the values that all rows share, and those of the others.
        tables: tuple[list[Any], list[Any]] = [], []
        # For each symbolic value, by its `id`: which table has its entries, and where they begin.
        self._places: dict[int, tuple[bool, int]] = {}
        for key, own in symbolic.items():
            per_row = not varying.isdisjoint(own)
            self._places[key] = per_row, len(tables[per_row])
            tables[per_row].extend(own)
        self._formulas = [Formulas(table, recording) for table in tables]

    def run(self, on: Framework, x: Any, w: Any, rows: tuple[int, ...]) -> Any:
        if rows == (0,):
            raise ValueError("the inputs have no rows, and this QNode needs at least one")
        shared, per_row = (formulas(on, x, w) for formulas in self._formulas)
        has_rows = self._formulas[1].has_rows
        with AnnotatedQueue():  # This keeps the new operators off any other tape.
            tapes = [
                self._tape((shared, per_row[row] if has_rows else None))
                for row in range(math.prod(rows))
            ]
        qnode = self._qnode
        results = qml.execute(
            tapes,
            self._device,
            diff_method=qnode.diff_method,
            interface=on.name,
            transform_program=pipeline_of(qnode),
            gradient_kwargs=qnode.gradient_kwargs,
            **qnode.execute_kwargs | {"cache": False},
        )
        if self._cause:
            message = f"compile cannot make one circuit of {self._cause}"
            warnings.warn(f"{message}, so it runs a tape for each row, more slowly", stacklevel=3)
            self._cause = ""
        result = _stacked(results) if rows else results[0]
        return result if len(tapes[0].measurements) > 1 else (result,)

    def report(self) -> list[Shard]:
        return list(self._device.report())

    def _tape(self, tables: tuple[Any, Any]) -> QuantumScript:
        def find(place: int) -> Any:
            value = self._outside[place]
            if id(value) not in self._places:
                return value
            per_row, first = self._places[id(value)]
            table = tables[per_row]
            if isinstance(value, ComplexSymbol):
                return table[first] + 1j * table[first + 1]
            if not value.shape:
                return table[first]
            return table[first : first + value.size].reshape(value.shape)

        tape = QuantumScript(*_Unpickler(self._data, find).load(), self._shots)
        parameters = tape.get_parameters(trainable_only=False)
        tape.trainable_params = qml.math.get_trainable_indices(parameters)
        return tape


def _entries(value: Any) -> list[Any]:
    return [value.real, value.imag] if isinstance(value, ComplexSymbol) else entries(value)


def _stacked(rows: Any) -> Any:
    if isinstance(rows[0], tuple | list):
        return tuple(map(_stacked, zip(*rows, strict=True)))
    # PennyLane gives a list of counts for a batch.
    return list(rows) if isinstance(rows[0], dict) else qml.math.stack(list(rows))
