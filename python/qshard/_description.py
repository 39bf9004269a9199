"""A circuit as plain data: the steps that build it, and their text for pickles and cache keys.

The text is the JSON of {"format": f, "wires": n, "steps": [...]}. A step is a list:

    ["qasm", text, inputs]                    only as the first step; makes no angles
    ["inputs" or "weights", count]            makes `count` angles
    ["operate", operator, operands]           makes one angle
    ["amplitudes", real, imag, wires]         `imag` is empty for real ones
    ["basis_state", bits, wires]
    ["gate", name, angles, wires, controls, inverse]
    ["unitary", matrix, wires, controls, inverse]      `matrix` is flat: real, imaginary, real, ...
    ["unitary_angles", real, imag, wires, controls, inverse]      row-major; `imag` may be empty
    ["pauli_rotation", angle, paulis, controls, inverse]
    ["channel", name, strengths, wires]
    ["pauli_error", [paulis, ...], probabilities]
    ["kraus", matrices, count, wires]         each is flat, as for "unitary"
    ["kraus_angles", real, imag, count, wires]
    ["mixed_state", real, imag, wires]
    ["expval", [[paulis, coefficient], ...]]
    ["probs", wires]
    ["bit_probs"]
    ["state"]
    ["density_matrix", wires]

Angles are numbered from 0 in the order that the steps make them. Where a step takes an angle, an
integer is such a number and a float is a constant.

`controls` is [[wire, value], ...]. Stored circuits must always load, so no step may change. A new
step, gate or option needs a new FORMAT wherever it is used: that tells older releases to refuse.
A circuit is stored in the lowest format that has all its steps:

    1    everything that is not listed below
    2    the operator "tanh", and the gates of EXCITATIONS, in a "gate" step or in OpenQASM;
         "unitary_angles", and a "unitary" on more than 4 wires; the steps of MIXED_STEPS
"""

import functools
import itertools
import json
import threading
from array import array
from collections.abc import Iterable, Sequence
from typing import Any, NoReturn, Self

from . import _native
from ._shapes import Sizes

FORMAT = 2  # the newest
OUTPUT_STEPS = ("expval", "probs", "bit_probs", "state", "density_matrix")
MIXED_STEPS = ("channel", "pauli_error", "kraus", "kraus_angles", "mixed_state", "density_matrix")

# In the order of qs_operator.
OPERATORS = (
    *("+", "-", "*", "/", "**"),
    *("neg", "sin", "cos", "tan", "asin", "acos", "atan", "exp", "log", "sqrt", "tanh"),
)

# The number of targets of each excitation. The further wires of a fermionic one are its Z string.
EXCITATIONS = {
    "single_excitation": 2,
    "double_excitation": 4,
    "fermionic_single_excitation": 2,
    "fermionic_double_excitation": 4,
}

Step = list[Any]
Operand = int | float

_ANGLE_BYTES = 8

# The first format that has each step, operator or gate, where that is not 1.
_FIRST_FORMATS = dict.fromkeys(
    ["unitary_angles", "wide unitary", "tanh", *EXCITATIONS, *MIXED_STEPS], 2
)
_MOST_UNITARY_WIRES_IN_FORMAT_1 = 4


def _unsigned(numbers: Iterable[int]) -> bytes:
    return array("I", numbers).tobytes()


def _modifiers(controls: list[list[int]], inverse: bool) -> tuple[bytes, bool]:
    return _unsigned([number for pair in controls for number in pair]) if controls else b"", inverse


def refuse_newer(what: str, found: object, known: int) -> NoReturn:
    raise ValueError(
        f"the {what} was saved in format {found!r}, and qshard {_native.VERSION} "
        f"reads format {known}; a newer qshard is needed"
    )


_json = json.JSONEncoder(separators=(",", ":")).encode


class SharedTerms(tuple[tuple[str, float], ...]):
    """The terms of an "expval" step that many circuits have. Their text is made only once."""

    @functools.cached_property
    def text(self) -> str:
        return _json(["expval", self])


class Description:
    """A circuit's steps, and the library's circuit `native`, which has accepted each of them."""

    def __init__(self, n_wires: int) -> None:
        self.n_wires = n_wires
        self.native = _native.circuit(n_wires)
        self.steps: list[Step] = []
        self._angles = bytearray()  # the qs_angle of each numbered angle
        self._is_state = False
        self._format = 1
        # Without the lock, the angles of two threads could get the same number.
        self._lock = threading.RLock()

    @classmethod
    def from_text(cls, text: str) -> Self:
        try:
            data = json.loads(text)
            if data["format"] in range(1, FORMAT + 1):
                return cls._from_steps(data["wires"], data["steps"])
        except (ValueError, TypeError, LookupError, OverflowError) as error:
            raise ValueError(f"the circuit's description is damaged: {error}") from error
        refuse_newer("circuit", data["format"], FORMAT)

    @classmethod
    def _from_steps(cls, n_wires: int, steps: Iterable[Step]) -> Self:
        self = cls(n_wires)
        for step in steps:
            if step[0] == "qasm" and not self.steps:
                self = cls.from_qasm(*step[1:])
                if self.n_wires != n_wires:
                    raise ValueError(f"its OpenQASM has {self.n_wires} wires, and not {n_wires}")
            else:
                self.add(*step)
        return self

    @classmethod
    def from_qasm(cls, text: str, inputs: list[str], *, any_order: bool = True) -> Self:
        """Reads OpenQASM as the first step.

        A stored circuit may list its inputs in any order, so that is allowed by default. The
        columns are always in the order of the text's declarations.
        """
        encoded = str.encode(text, errors="surrogatepass")
        native = _native.from_qasm(encoded, tuple(inputs), any_order)
        self = cls(_native.sizes(native)[0])
        self.native = native
        self.steps.append(["qasm", text, inputs])
        # A text may define its own gate of such a name, so only its operations can tell.
        if any(name in text for name in EXCITATIONS):
            for operation in _native.operations(native):
                self._raise_format(operation[0])
        return self

    @property
    def is_from_qasm(self) -> bool:
        return bool(self.steps) and self.steps[0][0] == "qasm"

    def to_qasm(self) -> str:
        return _native.to_qasm(self.native)

    def column_names(self, kind: str) -> list[str]:
        """The names of the "inputs" or "weights": those from OpenQASM, or else x[i] or w[i]."""
        weights = kind == "weights"
        return [
            _native.column_name(self.native, weights, column) or f"{'xw'[weights]}[{column}]"
            for column in range(self.sizes.n_weights if weights else self.sizes.n_inputs)
        ]

    def text(self) -> str:
        parts = []
        for is_shared, run in itertools.groupby(self.steps, lambda s: type(s[-1]) is SharedTerms):
            steps = list(run)
            parts += [step[1].text for step in steps] if is_shared else [_json(steps)[1:-1]]
        head = _json({"format": self._format, "wires": self.n_wires})[:-1]
        return f'{head},"steps":[{",".join(parts)}]}}'

    def with_state_output(self) -> Self:
        """Returns a copy whose only output is the state."""
        kept = [step for step in self.steps if step[0] not in OUTPUT_STEPS]
        return self._from_steps(self.n_wires, [*kept, ["state"]])

    @property
    def sizes(self) -> Sizes:
        n_wires, n_bits, n_inputs, n_weights, columns = _native.sizes(self.native)
        n_outputs = columns // 2 if self._is_state else columns
        return Sizes(n_wires, n_inputs, n_weights, n_outputs, self._is_state, n_bits)

    def add(self, *step: Any) -> int:
        """Appends a step, unless it is refused. Returns the number of the first angle it makes."""
        with self._lock:
            first = len(self._angles) // _ANGLE_BYTES
            self._apply(step)
            self.steps.append(list(step))
        return first

    def _angle(self, operand: Operand) -> bytes:
        if isinstance(operand, float):
            return _native.constant(self.native, operand)
        if not 0 <= operand < len(self._angles) // _ANGLE_BYTES:
            raise ValueError(f"there is no angle {operand}")
        return bytes(self._angles[operand * _ANGLE_BYTES : (operand + 1) * _ANGLE_BYTES])

    def _all(self, operands: Sequence[Operand]) -> bytes:
        if len(operands) == 1:
            return self._angle(operands[0])
        # A matrix may have millions of entries, which are usually consecutive columns.
        if operands and type(first := operands[0]) is int:
            end = first + len(operands)
            is_known = first >= 0 and end * _ANGLE_BYTES <= len(self._angles)
            if is_known and set(map(type, operands)) == {int} and operands == [*range(first, end)]:
                return bytes(self._angles[first * _ANGLE_BYTES : end * _ANGLE_BYTES])
        return b"".join(map(self._angle, operands))

    def _raise_format(self, name: str) -> None:
        """Raises the format to one that has the step, operator or gate of this name."""
        if name in _FIRST_FORMATS:
            self._format = max(self._format, _FIRST_FORMATS[name])

    def _apply(self, step: tuple[Any, ...]) -> None:
        circuit = self.native
        match step:
            case ("inputs" | "weights" as kind, count):
                self._angles += _native.columns(circuit, kind == "weights", count)
            case ("operate", operator, operands):
                angles = map(self._angle, operands)
                self._angles += _native.operate(circuit, OPERATORS.index(operator), *angles)
                self._raise_format(operator)
            case ("gate", name, operands, wires, controls, inverse):
                how = _modifiers(controls, inverse)
                _native.gate(circuit, name, self._all(operands), _unsigned(wires), how)
                self._raise_format(name)
            case ("amplitudes", real, imag, wires):
                _native.amplitudes(circuit, self._all(real), self._all(imag), _unsigned(wires))
            case ("basis_state", bits, wires):
                _native.basis_state(circuit, self._all(bits), _unsigned(wires))
            case ("unitary", matrix, wires, controls, inverse):
                how = _modifiers(controls, inverse)
                _native.unitary(circuit, array("d", matrix).tobytes(), _unsigned(wires), how)
                if len(wires) > _MOST_UNITARY_WIRES_IN_FORMAT_1:
                    self._raise_format("wide unitary")
            case ("unitary_angles" as name, real, imag, wires, controls, inverse):
                parts, how = (self._all(real), self._all(imag)), _modifiers(controls, inverse)
                _native.unitary_angles(circuit, *parts, _unsigned(wires), how)
                self._raise_format(name)
            case ("pauli_rotation", operand, paulis, controls, inverse):
                how = _modifiers(controls, inverse)
                _native.pauli_rotation(circuit, self._angle(operand), paulis, how)
            case ("expval", terms):
                _native.expval(circuit, tuple(map(tuple, terms)))
            case ("probs", wires):
                _native.probs(circuit, _unsigned(wires))
            case ("bit_probs",):
                _native.bit_probs(circuit)
            case ("state",):
                _native.state(circuit)
                self._is_state = True
            case _:
                self._apply_mixed(step)
                self._raise_format(step[0])

    def _apply_mixed(self, step: tuple[Any, ...]) -> None:
        circuit = self.native
        match step:
            case ("channel", name, strengths, wires):
                _native.channel(circuit, name, self._all(strengths), _unsigned(wires))
            case ("pauli_error", paulis, probabilities):
                _native.pauli_error(circuit, tuple(paulis), self._all(probabilities))
            case ("kraus", matrices, count, wires):
                _native.kraus(circuit, array("d", matrices).tobytes(), count, _unsigned(wires))
            case ("kraus_angles", real, imag, count, wires):
                parts = self._all(real), self._all(imag)
                _native.kraus_angles(circuit, *parts, count, _unsigned(wires))
            case ("mixed_state", real, imag, wires):
                _native.mixed_state(circuit, self._all(real), self._all(imag), _unsigned(wires))
            case ("density_matrix", wires):
                _native.density_matrix(circuit, _unsigned(wires))
                self._is_state = True
            case _:
                raise ValueError(f"the step {step[0]!r} is unknown, or has the wrong parts")
