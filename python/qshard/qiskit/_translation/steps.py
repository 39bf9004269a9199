"""The form in which the phases of the translation pass operations to each other."""

from collections.abc import Iterable
from typing import Any, NamedTuple

Wires = tuple[int, ...]
Controls = tuple[tuple[int, int], ...]  # each control's wire, and the value that it must have


class Step(NamedTuple):
    """One call of the Circuit's method `name`, or a "measure" from a qubit to an outcome's wire.

    The wires are in qshard's order, with the most significant bit of a matrix's index first. Angles
    among the arguments are still Qiskit's numbers and expressions.
    """

    name: str
    wires: Wires
    arguments: tuple[Any, ...] = ()
    controls: Controls = ()
    inverse: bool = False

    @property
    def control_wires(self) -> Wires:
        return tuple(wire for wire, _ in self.controls)


def controlled(controls: Controls, steps: Iterable[Step]) -> list[Step]:
    return [step._replace(controls=controls + step.controls) for step in steps]


def when_wires_are(wires: Wires, index: int) -> Controls:
    """The controls for one basis state, whose lowest bit is the first wire, as in Qiskit."""
    return tuple((wire, index >> place & 1) for place, wire in enumerate(wires))
