"""Makes pieces. A piece is one operation as steps that hold for all values of its parameters.

PennyLane decomposes a copy of the operation that has symbols for its parameters, so each step's
angles are expressions in those symbols. The library differentiates the expressions. A
decomposition that looks at a value fails on the symbols, and that operation has no piece.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from pennylane.exceptions import DeviceError
from pennylane.operation import Operator
from pennylane.ops.op_math import Evolution

from .. import _symbols
from .._arrays.values import shape_of
from .._caching import cache
from .._caching.snapshots import require_repeatable
from .._operators import decompose, layers, noise
from .._operators.amplitudes import PREPARATIONS
from .._operators.steps import MATRICES, Controls, Step, Taken, strip_modifiers, take
from .._symbols import Symbol, ValueNeededError, trace
from . import keys
from .deferral import Spare, together
from .keys import Form

Angles = Sequence[Symbol | float]


@dataclass(eq=False)
class Piece:
    """Pieces are cached, and are compared by identity."""

    # For each parameter, a symbol for each entry of one row. A step whose angles are None takes all
    # those entries as they are. It needs no symbols, which spares a matrix millions of objects.
    symbols: Sequence[Angles]
    steps: Sequence[tuple[Step, Angles | None]]

    def is_small_matrix(self) -> bool:
        """Whether its parameters are the entries of a small matrix that was given as such."""
        step, angles = self.steps[0] if len(self.steps) == 1 else (None, ())
        return step is not None and angles is None and step.name == "unitary_angles" and step.detail

    def n_bytes(self) -> int:
        matrices = sum(len(step.detail) for step, _ in self.steps if type(step.detail) is bytes)
        items = sum(map(len, self.symbols)) + sum(1 + len(angles or ()) for _, angles in self.steps)
        return matrices + cache.BYTES_PER_ITEM * (1 + items)


def piece_of(op: Operator, forms: Sequence[Form]) -> Piece | None:
    """The piece of an operation whose parameters have these forms, or None if it needs values."""
    base = strip_modifiers(op)[0]
    gate = None if type(base) is Evolution else take(op)  # an evolution's angle is a product
    if gate and len(gate.angles) == len(forms) and not any(form.shape for form in forms):
        return Piece([()] * len(forms), [(gate.step, None)])
    if isinstance(op, PREPARATIONS) or isinstance(base, MATRICES) or noise.is_given_by_matrices(op):
        return None  # this saves making a symbol for each of their entries
    symbols = [_symbols.fresh(form.shape) for form in forms]
    token = trace.is_unhashable.set(True)
    try:
        symbolic = keys.rebuilt(op, iter(symbols))
        steps = list(layers.steps_of(symbolic) or _steps(symbolic))
    except Exception:
        # Code may fail on a symbol in any way. If it fails on values too, the user sees that error.
        return None
    finally:
        trace.is_unhashable.reset(token)
    return Piece([_symbols.entries(value) for value in symbols], steps)


def _steps(op: Operator) -> Iterator[tuple[Step, Angles]]:
    found = decompose.taken_or_parts(op)
    if not isinstance(found, Taken):
        require_repeatable(strip_modifiers(op)[0])
        for part in found:
            yield from _steps(part)
    elif any(len(shape_of(angle)) > found.ndim for angle in found.angles):
        raise ValueNeededError  # the decomposition has made a batch of its own
    else:
        yield found.step, [entry for angle in found.angles for entry in _symbols.entries(angle)]


def piece_of_step(step: Step, forms: Sequence[Form]) -> Piece:
    """The piece of one step, whose angles are the entries of its parameters."""
    return cache.kept(
        (step, *forms), lambda: Piece([()] * len(forms), [(step, None)]), Piece.n_bytes
    )


def controlled_piece(piece: Piece, cases: tuple[Controls, ...]) -> Piece:
    """The piece, applied once under each of these sets of controls."""

    def make() -> Piece:
        steps = [
            part
            for case in cases
            for step, angles in piece.steps
            for part in _controlled(step, angles, case)
        ]
        return Piece(piece.symbols, steps)

    return cache.kept((piece, cases), make, Piece.n_bytes)


def _controlled(
    step: Step, angles: Angles | None, case: Controls
) -> list[tuple[Step, Angles | None]]:
    """A channel takes no controls, so it acts on spare wires, between two controlled swaps.

    Whatever the spare wires hold is never read, so all channels share them without a reset.
    """
    if (controls := together(case, step.controls)) is None:
        return []
    if step.name not in noise.STEPS:
        return [(step._replace(controls=controls), angles)]
    if step.name == "mixed_state":
        raise DeviceError(
            f"QubitDensityMatrix under a condition is not supported by {decompose.NAME}"
        )
    spares = tuple(Spare(("channel", place)) for place in range(len(step.wires)))
    if step.wires == spares:  # an inner condition has moved it there
        return [(step, angles)]
    pairs = zip(step.wires, spares, strict=True)
    swaps = [(Step("swap", pair, controls=controls), ()) for pair in pairs]
    return [*swaps, (step._replace(wires=spares), angles), *swaps]
