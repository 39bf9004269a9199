"""Walks a tape's operations once, to find their pieces and collect their parameters.

Once the cache has the pieces, this is all the work that a call does for each operation.
"""

import copy
import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pennylane as qml
from pennylane.allocation import Allocate, Deallocate
from pennylane.operation import Operator, StatePrepBase
from pennylane.ops import Conditional, MidMeasure

from .._arrays.refusals import UnpreparedError
from .._arrays.values import Kind, kind_of, parameters_of, shape_of
from .._caching import cache
from .._caching.cache import Key
from .._caching.snapshots import Camera, Inventory, NoSnapshotError
from .._operators import decompose, matrices, noise
from .._operators.amplitudes import PREPARATIONS
from .._operators.starts import start_places, take_start
from .._operators.steps import Step, Taken
from .deferral import Outcomes, Spare, wires_in
from .keys import Form, Parameters
from .pieces import Piece, controlled_piece, piece_of, piece_of_step


class _NoPiece:
    """The cache's entry for an operation whose decomposition needs its values."""


@dataclass
class _Parts:
    """The cache's entry for such an operation with constant values: what the walk found in it."""

    pieces: list[Piece]
    values: list[Any]
    kinds: list[Kind]
    forms: list[Form]


class Walk(Parameters):
    """The pieces of a list of operations, and their parameters in the same order.

    Raises UnsupportedError if the library cannot run an operation, and UnpreparedError if the
    operations must first be rewritten as a whole.
    """

    def __init__(self, operations: Sequence[Operator] = ()) -> None:
        super().__init__()
        self.pieces: list[Piece] = []
        self.outcomes = Outcomes()
        self.used_values = False  # whether the pieces depend on the value of any parameter
        self._n_unrepeatable = 0  # the operations whose parts may differ in the next call
        starts = dense = None
        for place, op in enumerate(operations):
            kind: type = type(op)
            if _is_preparation(kind):
                starts = start_places(operations) if starts is None else starts
                # PennyLane's own decomposition of a later preparation depends on its values.
                self.used_values |= place > 0 or not isinstance(op, StatePrepBase)
                if place in starts:
                    self._add_taken(take_start(op), op)
                    continue
            elif kind in matrices.TAKEN_TOGETHER:
                dense = matrices.take_together(operations) if dense is None else dense
                if place in dense:
                    self._add_taken(dense[place], op)
                    continue
            self._add_operation(op)

    def fix_constant_matrices(self) -> None:
        """Moves small constant matrices from the values into their pieces.

        The library can then fuse and prune them, but another matrix needs another circuit.
        """
        end = len(self.values)
        for place, piece in reversed(list(enumerate(self.pieces))):
            own = slice(end - len(piece.symbols), end)
            end = own.start
            if not piece.is_small_matrix() or self.forms[end].per_row:
                continue
            if step := matrices.as_constant(piece.steps[0][0], self.values[own]):
                self.pieces[place] = piece_of_step(step, ())
                self.hides_tensors |= any(kind.width for kind in self.kinds[own])
                del self.values[own], self.kinds[own], self.forms[own]

    def _add_operation(self, op: Operator) -> None:
        start = len(self.values)
        try:
            key = self.key(op)
        except (NoSnapshotError, RecursionError, ValueError):
            self.drop_from(start)
            self._n_unrepeatable += 1
            self._add_parts(op)
            return
        piece = cache.find(key) or self._new_piece(op, key, start)
        if type(piece) is Piece:
            self.pieces.append(piece)
        else:
            self._add_by_value(op, key, start)

    def _add_taken(self, taken: Taken, op: Operator) -> None:
        """Adds an operation as one step, with the values of its angles."""
        self._note_tensors(op)
        start = len(self.values)
        for value in taken.angles:
            self.add(value, taken.ndim)
            if len(shape_of(value)) - taken.ndim not in (0, 1):
                raise ValueError(
                    f"{op.name} has a parameter of shape {shape_of(value)}; it must have "
                    f"{taken.ndim} axes, or one more for a batch"
                )
        self.pieces.append(piece_of_step(taken.step, self.forms[start:]))

    def _note_tensors(self, op: Operator) -> None:
        if not self.hides_tensors:
            self.hides_tensors = any(kind_of(value).width for value in parameters_of(op))

    def _new_piece(self, op: Operator, key: Key, start: int) -> Piece | _NoPiece:
        piece = None
        if not any(kind.is_complex or kind.is_odd for kind in self.kinds[start:]):
            before = _inventory(op) if self.camera.has_seen_variables() else None
            piece = piece_of(op, self.forms[start:])
            if before is not None:
                self.camera = Camera()
                try:
                    _inventory(op).ignore_counters(before)
                    key = Parameters().key(op)
                except NoSnapshotError:  # the decomposition has stored a symbol
                    piece = None
        if piece is None:
            return cache.keep(key, _NoPiece(), cache.bytes_of(key))
        return cache.keep(key, piece, cache.bytes_of(key) + piece.n_bytes())

    def _add_by_value(self, op: Operator, key: Key, start: int) -> None:
        """Adds an operation that has no piece. Its parts are cached if its values are constant."""
        self.used_values = True
        is_constant = all(k.framework == "numpy" and not k.is_odd for k in self.kinds[start:])
        key = (key, self.camera.of(self.values[start:])) if is_constant else None
        self.drop_from(start)
        if key is not None and (parts := cache.find(key)):
            self.pieces += parts.pieces
            self.values += parts.values
            self.kinds += parts.kinds
            self.forms += parts.forms
            return
        first, n_unrepeatable = len(self.pieces), self._n_unrepeatable
        self._add_parts(op)
        if key is not None and n_unrepeatable == self._n_unrepeatable:
            # A value may be a view of the user's array, which the user may change.
            values = [copy.copy(value) for value in self.values[start:]]
            parts = _Parts(self.pieces[first:], values, self.kinds[start:], self.forms[start:])
            n_items = len(parts.pieces) + sum(getattr(value, "size", 1) for value in values)
            cache.keep(key, parts, cache.bytes_of(key) + 64 * n_items)

    def _add_parts(self, op: Operator) -> None:
        if isinstance(op, Allocate | Deallocate):
            raise UnpreparedError
        if isinstance(op, MidMeasure):
            self._n_unrepeatable += 1
            self.pieces.append(piece_of_step(self.outcomes.measure(op), ()))
        elif isinstance(op, Conditional):
            self._n_unrepeatable += 1
            self._add_conditional(op)
        elif isinstance(op, qml.QubitDensityMatrix):
            self._n_unrepeatable += 1
            self._add_density_matrix(op)
        else:
            self.used_values = True
            found = decompose.taken_or_parts(op)
            if isinstance(found, Taken):
                self._add_taken(found, op)
                return
            self._note_tensors(op)
            for part in found:
                self._add_operation(part)

    def _add_density_matrix(self, op: Operator) -> None:
        """A wire that is in use cannot start again, so it is swapped with a spare one that does."""
        used = set(wires_in(step for piece in self.pieces for step, _ in piece.steps))
        spares = {wire: Spare((len(self.pieces), wire)) for wire in op.wires if wire in used}
        taken = noise.take_density_matrix(op)
        step = taken.step._replace(wires=tuple(spares.get(wire, wire) for wire in op.wires))
        self._add_taken(taken._replace(step=step), op)
        self.pieces += [piece_of_step(Step("swap", pair), ()) for pair in spares.items()]

    def _add_conditional(self, op: Conditional) -> None:
        cases, base = self.outcomes.cases(op)
        first, n_measurements = len(self.pieces), self.outcomes.n_measurements
        self._add_operation(base)
        if self.outcomes.n_measurements > n_measurements:  # a measurement under a condition
            raise UnpreparedError
        self.pieces[first:] = [controlled_piece(piece, cases) for piece in self.pieces[first:]]


def _inventory(op: Operator) -> Inventory:
    parameters = Parameters()
    parameters.camera = inventory = Inventory()
    parameters.key(op)
    return inventory


@functools.lru_cache(maxsize=1024)
def _is_preparation(kind: type) -> bool:
    return issubclass(kind, (StatePrepBase, *PREPARATIONS))
