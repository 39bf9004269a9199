"""Defines a body, which is a tape's operations without their values, and lays out its columns.

The entries of a batched parameter become input columns, and those of any other weight columns.
"""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

from ... import _shapes
from .._arrays.values import Kind
from .._caching import cache
from .._operators import noise
from .._operators.steps import Labels
from . import deferral
from .keys import Form
from .pieces import Piece
from .walk import Walk


class Layout(NamedTuple):
    """The parameters that make up the inputs, or the weights, as indices into a walk's values.

    Columns are in the order of these four lists, so that one call can join the values of each.
    """

    plain_scalars: list[int]
    plain_arrays: list[int]
    scalars: list[int]  # a framework's tensors
    arrays: list[int]
    columns: dict[int, slice]  # of each parameter, in order

    def n_columns(self) -> int:
        return next(reversed(self.columns.values())).stop if self.columns else 0


class Body:
    """Bodies are cached, and are compared by identity."""

    def __init__(
        self,
        pieces: Sequence[Piece],
        forms: Sequence[Form],
        kinds: Sequence[Kind],
        aliases: dict[Hashable, Hashable],
    ) -> None:
        self.pieces, self.forms, self.kinds = tuple(pieces), tuple(forms), tuple(kinds)
        self.aliases = aliases  # the wire of each outcome that has no hidden wire
        steps = [step for piece in dict.fromkeys(pieces) for step, _ in piece.steps]
        labels = dict.fromkeys(
            label for step in steps for label in (*(wire for wire, _ in step.controls), *step.wires)
        )
        self.is_mixed = any(step.name in noise.STEPS for step in steps)
        self.wires: Labels = tuple(label for label in labels if label not in aliases)
        self.n_hidden = sum(isinstance(label, deferral.Hidden) for label in self.wires)
        self.inputs, self.weights = self._layout(per_row=True), self._layout(per_row=False)
        self.tensors = [i for i, kind in enumerate(kinds) if kind.framework != "numpy"]
        self.has_small_matrices = any(map(Piece.is_small_matrix, set(pieces)))
        self.widths = {kind.width for kind in kinds}

    def n_norm_parameters(self) -> int:
        """How many of the first parameters are an embedding that must keep its norm, or 0."""
        first = self.pieces[0] if self.pieces else None
        if first and any(step.name == "amplitudes" and step.detail for step, _ in first.steps[:1]):
            return len(first.symbols)
        return 0

    def followed_by(self, walk: Walk) -> "Body":
        """This body and then a walk's gates, whose values come after this body's."""
        key = self, tuple(walk.pieces), tuple(walk.kinds)

        def make() -> Body:
            forms = [*self.forms, *walk.forms]
            return Body(self.pieces + key[1], forms, self.kinds + key[2], self.aliases)

        return cache.kept(key, make, Body.n_bytes)

    def n_bytes(self) -> int:
        return cache.BYTES_PER_ITEM * (1 + len(self.forms) + len(self.wires)) + 16 * len(
            self.pieces
        )

    def _layout(self, per_row: bool) -> Layout:
        groups: tuple[list[int], ...] = [], [], [], []
        for index, (form, kind) in enumerate(zip(self.forms, self.kinds, strict=True)):
            if form.per_row == per_row:
                groups[2 * (kind.framework != "numpy") + bool(form.shape)].append(index)
        columns, count = {}, 0
        for index in (index for group in groups for index in group):
            size = _shapes.count(self.forms[index].shape)
            columns[index] = slice(count, count + size)
            count += size
        return Layout(groups[0], groups[1], groups[2], groups[3], columns)


def body_of(walk: Walk, read: Labels) -> Body:
    """The body of a walk. `read` are the wires that the tape's final measurements act on."""
    key = tuple(walk.pieces), tuple(walk.kinds), read if walk.outcomes else ()

    def make() -> Body:
        steps = [step for piece in walk.pieces for step, _ in piece.steps] if walk.outcomes else []
        return Body(key[0], walk.forms, key[1], deferral.aliases_of(steps, read))

    return cache.kept(key, make, Body.n_bytes)
