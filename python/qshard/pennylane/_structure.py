"""Defines a structure, which is a tape without the values of its angles, and builds its circuit.

Each angle becomes an input column of the circuit if it is batched, and a weight column otherwise.
"""

from collections.abc import Hashable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
from pennylane.exceptions import DeviceError

from .. import _native, _shapes, templates
from .._circuit import Circuit, describe
from ._operations import Labels, Step

# The kinds of parameter: a NumPy value, a framework's scalar, and a framework's array. Columns are
# sorted by kind, so that one call can join all the values of a kind.
PLAIN, SCALAR, ARRAY = range(3)

Word = tuple[tuple[Hashable, str], ...]


class Argument(NamedTuple):
    """The layout of one parameter of a step."""

    per_row: bool
    kind: int
    shape: tuple[int, ...]  # without the batch axis


class Output(NamedTuple):
    name: str  # "expval", "probs" or "state"
    terms: tuple[tuple[Word, float], ...] = ()
    wires: Labels = ()


class Structure(NamedTuple):
    wires: Labels
    steps: tuple[tuple[Step, tuple[Argument, ...]], ...]
    outputs: tuple[Output, ...]

    def arguments(self) -> list[Argument]:
        return [argument for _, arguments in self.steps for argument in arguments]


def description(structure: Structure) -> str:
    """Builds the circuit, and gives its description."""
    if len(structure.wires) > _native.MAX_WIRES:
        raise DeviceError(
            f"{len(structure.wires)} wires, with any that defer a measurement, are not supported "
            f"by qshard.qubit; the most is {_native.MAX_WIRES}"
        )
    circuit = Circuit(max(1, len(structure.wires)))
    index = {label: wire for wire, label in enumerate(structure.wires)}
    angles = _declare(circuit, structure.arguments())
    for step, arguments in structure.steps:
        _append(circuit, index, step, [next(angles) for _ in arguments])
    for output in structure.outputs:
        if output.name == "expval":
            circuit.expval({_paulis(index, word): factor for word, factor in output.terms})
        elif output.name == "probs":
            circuit.probs([index[label] for label in output.wires])
        else:
            circuit.state()
    return describe(circuit)


def _declare(circuit: Circuit, arguments: list[Argument]) -> Iterator[Any]:
    """Declares the circuit's columns in order of kind, and gives each argument's angles in turn."""
    angles = {}
    for place, argument in sorted(enumerate(arguments), key=lambda pair: pair[1].kind):
        columns = circuit.inputs if argument.per_row else circuit.weights
        angles[place] = columns(_shapes.count(argument.shape)).reshape(argument.shape)[()]
    return (angles[place] for place in range(len(arguments)))


def _paulis(index: Mapping[Hashable, int], word: Word) -> str:
    return " ".join(f"{letter}{index[label]}" for label, letter in word) or "I"


def _append(circuit: Circuit, index: Mapping[Hashable, int], step: Step, angles: list[Any]) -> None:
    wires = [index[label] for label in step.wires]
    controls = {index[label]: value for label, value in step.controls}
    how: Any = {"controls": controls, "inverse": step.inverse}
    detail: Any = step.detail
    match step.name:
        case "nothing":
            pass
        case "amplitudes":
            circuit.amplitudes(angles[0], wires, imag=angles[1] if len(angles) == 2 else None)
        case "basis_state":
            circuit.basis_state(angles[0], wires)
        case "unitary":
            matrix = np.frombuffer(detail, np.complex128).reshape(2 ** len(wires), -1)
            circuit.unitary(matrix, wires, **how)
        case "global_phase":
            circuit.gphase(-angles[0], **how)
        case "pauli_rotation":
            word = tuple(zip(step.wires, detail, strict=True))
            circuit.pauli_rotation(angles[0], _paulis(index, word), **how)
        case "rot":
            rotations = list(zip((circuit.rz, circuit.ry, circuit.rz), angles, strict=True))
            for rotation, angle in reversed(rotations) if step.inverse else rotations:
                rotation(angle, wires[0], **how)
        case name if name in templates.__all__:
            options = dict(detail)
            if "pattern" in options:
                options["pattern"] = [[index[a], index[b]] for a, b in options["pattern"]]
            getattr(templates, name)(circuit, angles[0], wires, **options)
        case name:
            getattr(circuit, name)(*angles, *wires, **how)
