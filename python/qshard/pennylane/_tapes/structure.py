"""Defines a structure, which is a body with its wires and outputs, and builds its circuit."""

import itertools
import weakref
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from pennylane.exceptions import DeviceError
from pennylane.pauli import PauliWord

from ... import _native, _shared
from ..._description import Description, Operand, SharedTerms
from ..._options import Options
from ..._runner import Runner
from .._caching import cache
from .._operators import noise
from .._operators.steps import Labels, Step
from .._symbols import Writer
from .body import Body
from .pieces import Piece

_LONG_SUM = 2**10  # in characters of its words


class Output(NamedTuple):
    """A sum's terms are one string and one array, so that a key with thousands hashes at once."""

    name: str  # "expval", "probs", "state" or "density_matrix", or "readout_error" of all those
    wires: Labels = ()
    words: str = ""  # such as "X{0} Z{1},Y{1}", whose numbers are places in `wires`
    factors: bytes = b""  # a float64 for each word, or the probability of a readout error


def expval_of(terms: Mapping[PauliWord, float]) -> Output:
    wires = tuple(dict.fromkeys(itertools.chain(*terms)))
    fields = {wire: f"{{{place}}}" for place, wire in enumerate(wires)}
    words = ",".join([_paulis(fields, word.items()) for word in terms]) or "I"
    return Output("expval", wires, words, np.array([*terms.values()] or [0], float).tobytes())


class Structure:
    """Structures are cached, and are compared by identity. The circuit's wire i is `wires[i]`."""

    def __init__(self, body: Body, wires: Labels, outputs: tuple[Output, ...]) -> None:
        self.body = body
        self.measured: object = None  # keeps in the cache the work on the tape's measurements
        description = new_description(wires)
        operands: dict[int, range] = {}
        for kind, layout in ("inputs", body.inputs), ("weights", body.weights):
            if count := layout.n_columns():
                first = description.add(kind, count)
                angles = range(first, first + count)
                operands |= {index: angles[columns] for index, columns in layout.columns.items()}
        write(
            description, body, wires, outputs, (operands.get(i, ()) for i in range(len(body.forms)))
        )
        self.text, self._key = description.text(), ""
        self._built: Description | None = description  # until the first runner has taken it

    def n_bytes(self) -> int:
        return cache.BYTES_PER_ITEM + 3 * len(self.text)  # it is also in two keys

    def runner(self, options: Options) -> Runner:
        # Reusing the key spares each call the hashing of a long text.
        head, key = options.key(""), self._key
        if not key.startswith(head):
            key = self._key = head + self.text
        runner, self._built = _shared.lookup(key, self._built), None
        _latest[runner] = self
        return runner


# A structure of any size stays in the cache for as long as its runner lives.
_latest: "weakref.WeakKeyDictionary[Runner, Structure]" = weakref.WeakKeyDictionary()


def structure_of(body: Body, wires: Labels, outputs: tuple[Output, ...]) -> Structure:
    key = body, wires, outputs
    return cache.kept(key, lambda: Structure(*key), Structure.n_bytes)


def new_description(wires: Labels) -> Description:
    if len(wires) > _native.MAX_WIRES:
        raise DeviceError(
            f"{len(wires)} wires, with any that defer a measurement, are not supported "
            f"by qshard; the most is {_native.MAX_WIRES}"
        )
    return Description(max(1, len(wires)))


def write(
    description: Description,
    body: Body,
    wires: Labels,
    outputs: Iterable[Output],
    operands: Iterable[Sequence[Operand]],
) -> None:
    """Appends a body and outputs. `operands` has the angles of each of the body's parameters."""
    index = {label: wire for wire, label in enumerate(wires)}
    index |= {outcome: index[label] for outcome, label in body.aliases.items()}
    remaining = iter(operands)
    for piece in body.pieces:
        given = [next(remaining) for _ in piece.symbols]
        writer = None
        for step, expressions in piece.steps:
            if expressions is None:
                angles = list(itertools.chain(*given))
            else:
                writer = writer or Writer(description, _bound(piece, given))
                angles = list(map(writer.operand, expressions))
            _append(description, index, step, angles)
    for output in outputs:
        places = [index[label] for label in output.wires]
        if output.name == "expval":
            description.add("expval", _terms(output, places))
        elif output.name == "readout_error":
            strengths = 2 * np.frombuffer(output.factors).tolist()
            for place in places:
                description.add("channel", output.name, strengths, [place])
        elif output.name == "state":
            description.add("state")
        else:
            description.add(output.name, places)


@dataclass
class _Terms:
    terms: SharedTerms


def _terms(output: Output, places: list[int]) -> Sequence[tuple[str, float]]:
    """A sum's terms on the circuit's wires. Those of a long sum serve all circuits that have it."""

    def written() -> list[tuple[str, float]]:
        words = output.words.format(*map(str, places)).split(",")
        return list(zip(words, np.frombuffer(output.factors).tolist(), strict=True))

    if len(output.words) < _LONG_SUM:
        return written()
    return cache.kept(
        (output, *places),
        lambda: _Terms(SharedTerms(written())),
        lambda made: 2 * cache.BYTES_PER_ITEM * len(made.terms),
    ).terms


def _bound(piece: Piece, given: list[Sequence[Operand]]) -> Iterable[tuple[Any, Operand]]:
    return zip(itertools.chain(*piece.symbols), itertools.chain(*given), strict=True)


def _paulis(index: Mapping[Hashable, object], word: Iterable[tuple[Hashable, str]]) -> str:
    return " ".join([f"{letter}{index[label]}" for label, letter in word]) or "I"


def _noise_parts(step: Step, wires: list[int], angles: list[Operand]) -> tuple[Any, ...]:
    size = 4 ** len(wires)
    match step.name:
        case "channel":
            return step.detail, angles, wires
        case "pauli_error":
            word = zip(step.wires, step.detail, strict=True)
            return [_paulis(dict(zip(step.wires, wires, strict=True)), word)], angles
        case "kraus":
            numbers = np.frombuffer(step.detail, np.float64).tolist()
            return numbers, len(numbers) // (2 * size), wires
        case "kraus_angles":
            return angles[: step.detail * size], angles[step.detail * size :], step.detail, wires
    return angles[:size], angles[size:], wires


def _append(
    description: Description,
    index: Mapping[Hashable, int],
    step: Step,
    angles: list[Operand],
) -> None:
    add, detail = description.add, step.detail
    if step.name == "global_phase":  # PennyLane's is exp(-i angle)
        step = step._replace(name="gphase", inverse=not step.inverse)
    wires = [index[label] for label in step.wires]
    how = [[index[label], value] for label, value in step.controls], step.inverse
    match step.name:
        case name if name in noise.STEPS:
            add(name, *_noise_parts(step, wires, angles))
        case "nothing":
            pass
        case "measure":
            if wires[0] != wires[1]:
                add("gate", "cx", [], wires, *how)
            if detail:
                add("gate", "cx", [], wires[::-1], *how)
        case "amplitudes":
            add("amplitudes", angles[: 2 ** len(wires)], angles[2 ** len(wires) :], wires)
        case "basis_state":
            add("basis_state", angles, wires)
        case "unitary":
            add("unitary", np.frombuffer(detail, np.float64).tolist(), wires, *how)
        case "unitary_angles":
            count = 4 ** len(wires)
            add("unitary_angles", angles[:count], angles[count:], wires, *how)
        case "diagonal":
            for bits, angle in zip(np.ndindex(*[2] * len(wires)), angles, strict=True):
                controls = how[0] + list(map(list, zip(wires, bits, strict=True)))
                add("gate", "gphase", [angle], [], controls, step.inverse)
        case "pauli_rotation":
            add(
                "pauli_rotation",
                angles[0],
                _paulis(index, zip(step.wires, detail, strict=True)),
                *how,
            )
        case "rot":
            rotations = list(zip(("rz", "ry", "rz"), angles, strict=True))
            for name, angle in reversed(rotations) if step.inverse else rotations:
                add("gate", name, [angle], wires, *how)
        case name:
            add("gate", name, angles, wires, *how)
