"""Rewrites a body's mid-circuit measurements as channels, so that their wires can be used again.

An outcome is *live* from its measurement to the last condition on it, or to the end if a result
needs it. It stays on the measured wire until something else acts there. If it is still live then, a
CNOT copies it to a spare wire, which is reset for another outcome once this one is dead. So the
circuit is mixed, but it has a further wire only for each outcome that is live at the same time.
"""

from collections.abc import Hashable, Iterable

from .._caching import cache
from .._operators.steps import Labels, Step
from .body import Body
from .deferral import Outcome, Spare, wires_in
from .pieces import Piece

# A phase flip of this strength is a measurement whose outcome is forgotten.
_FORGETTING = 0.5


def recycled(body: Body, read: Labels) -> Body:
    """`read` are the wires and the outcomes that the tape's results need."""

    def make() -> Body:
        rewriter = _Rewriter(body, read)
        return Body(rewriter.pieces, body.forms, body.kinds, rewriter.holders)

    return cache.kept(
        (_Rewriter, body, read),
        make,
        lambda made: made.n_bytes() + cache.BYTES_PER_ITEM * len(made.pieces),
    )


class _Rewriter:
    def __init__(self, body: Body, read: Labels) -> None:
        self.pieces: list[Piece] = []
        self.holders: dict[Hashable, Hashable] = {}  # the wire that has each outcome
        # The outcome that a measured wire still has, and whether the wire is yet to be reset.
        self._measured: dict[Hashable, tuple[Outcome, bool]] = {}
        self._spares: dict[Spare, Outcome] = {}  # the latest outcome on each
        self._last_uses = {
            label: place
            for place, piece in enumerate(body.pieces)
            for step, _ in piece.steps
            for label, _ in step.controls
        } | dict.fromkeys(read, len(body.pieces))
        for place, piece in enumerate(body.pieces):
            self._release(wires_in(step for step, _ in piece.steps), place)
            self._add(piece)
        self._release(read, len(body.pieces))

    def _add(self, piece: Piece) -> None:
        first = piece.steps[0][0] if piece.steps else None
        if first and first.name == "measure":
            wire, outcome = first.wires
            assert isinstance(outcome, Outcome)
            self.holders[outcome], self._measured[wire] = wire, (outcome, first.detail)
            self._add_step(Step("nothing", (wire,)))
        else:
            steps = [(self._on_holders(step), angles) for step, angles in piece.steps]
            self.pieces.append(Piece(piece.symbols, steps))

    def _on_holders(self, step: Step) -> Step:
        controls = [(self.holders.get(label, label), bit) for label, bit in step.controls]
        return step._replace(controls=tuple(controls))

    def _release(self, wires: Iterable[Hashable], place: int) -> None:
        """Completes any measurements of these wires, before the piece at `place` acts on them."""
        for wire in wires:
            if wire not in self._measured:
                continue
            outcome, resets = self._measured.pop(wire)
            if self._is_live(outcome, place):
                self.holders[outcome] = spare = self._clean_spare(place)
                self._spares[spare] = outcome
                self._add_step(Step("x", (spare,), controls=((wire, 1),)))
            elif not resets:
                self._add_step(Step("channel", (wire,), "phase_flip"), _FORGETTING)
            if resets:
                self._add_step(Step("channel", (wire,), "reset"))

    def _clean_spare(self, place: int) -> Spare:
        for spare, outcome in self._spares.items():
            if not self._is_live(outcome, place):
                self._add_step(Step("channel", (spare,), "reset"))
                return spare
        return Spare(len(self._spares))

    def _is_live(self, outcome: Outcome, place: int) -> bool:
        return self._last_uses.get(outcome, -1) >= place

    def _add_step(self, step: Step, *angles: float) -> None:
        self.pieces.append(Piece((), [(step, angles)]))
