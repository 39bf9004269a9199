"""The Circuit class. Each method checks its arguments and adds a step to a Description."""

import math
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Self, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _checks, _drawing, _native, _pickling
from ._angles import Angle, AngleLike, Angles, operand, real_number
from ._channels import Channels
from ._checks import refusal
from ._description import Description, Operand
from ._gates import Gates, Modifiers

if TYPE_CHECKING:
    from qiskit.quantum_info import SparsePauliOp

_MAX_COLUMNS = 2**24

_Matrix = ArrayLike | Iterable[Iterable[AngleLike | complex]]


class Circuit(Gates, Channels):
    """A circuit on `n_wires` wires, which start as |0>. Wire 0 is the most significant bit.

    A gate takes its angles, then its wires, and optionally `controls` and `inverse`. A call that
    raises leaves the circuit as it was. Outputs are measured after the last gate, whenever they
    were declared.

    A channel takes its strengths, which are angles, and then its wires. A circuit with a channel is
    simulated as a density matrix.
    """

    def __init__(self, n_wires: int) -> None:
        n_wires = _checks.integer("n_wires", n_wires, 1, _native.MAX_DECLARED_WIRES)
        self._description = Description(n_wires)

    @classmethod
    def from_qasm(cls, text: str, inputs: Iterable[str] = ()) -> Self:
        """Reads OpenQASM 2 or 3. The circuit has no outputs yet, and takes further gates.

        The `input` parameters named in `inputs` are inputs and the rest weights, each in the order
        declared, so `inputs` must list them in that order. A name stands for itself or for a
        vector: "x" takes x[0], x[1], ... and Qiskit's `_x_0_`, `_x_1_`, ... Final measurements
        collapse nothing: they only choose the bits that `probs()` and `Simulator.sample` give.
        """
        if not isinstance(text, str) or (text.endswith(".qasm") and ";" not in text):
            raise refusal("text", text, "the OpenQASM itself as a string, as Path.read_text gives")
        names = _checks.sequence("inputs", inputs, 'names, such as ["x"]')
        names = [_checks.text(f"inputs[{i}]", name, "x") for i, name in enumerate(names)]
        self = cls.__new__(cls)
        self._description = Description.from_qasm(text, names, any_order=False)
        return self

    @classmethod
    def from_qiskit(cls, circuit: Any, inputs: Iterable[Any] = (), noise_model: Any = None) -> Self:
        """Translates a `QuantumCircuit`, with the errors of an Aer `NoiseModel` if one is given.

        Qubit k is wire k. The parameters in `inputs` are the inputs, in that order, and the rest
        of `circuit.parameters` are the weights. The circuit has no outputs yet. Final measurements
        collapse nothing; other measurements, and resets, may take further wires after the qubits.
        """
        from .qiskit._translation.writing import from_qiskit

        return from_qiskit(cls, circuit, inputs, noise_model)

    def to_qasm(self) -> str:
        """The circuit, without its outputs, as OpenQASM 3. Inputs are declared before weights."""
        return self._description.to_qasm()

    @property
    def n_wires(self) -> int:
        """The wires that gates can act on."""
        return self._description.n_wires

    @property
    def n_inputs(self) -> int:
        """The length of the inputs' last axis."""
        return self._description.sizes.n_inputs

    @property
    def n_weights(self) -> int:
        """The length of the weights' last axis."""
        return self._description.sizes.n_weights

    @property
    def n_outputs(self) -> int:
        """The length of the outputs' last axis."""
        return self._description.sizes.n_outputs

    @property
    def input_names(self) -> list[str]:
        """A name for each column of the inputs."""
        return self._description.column_names("inputs")

    @property
    def weight_names(self) -> list[str]:
        """A name for each column of the weights."""
        return self._description.column_names("weights")

    def inputs(self, *shape: int | tuple[int, ...]) -> Angles:
        """Appends inputs, which differ from row to row, and gives their angles in this shape."""
        return self._columns("inputs", shape)

    def weights(self, *shape: int | tuple[int, ...]) -> Angles:
        """Appends weights, which rows share, and gives their angles in this shape."""
        return self._columns("weights", shape)

    def amplitudes(
        self,
        values: Iterable[AngleLike | complex],
        wires: Iterable[int] | None = None,
        *,
        imag: Iterable[AngleLike] | None = None,
    ) -> None:
        """Starts unused wires, by default all, from amplitudes: zero-padded and normalised."""
        items = _checks.sequence("values", values, "amplitudes")
        real, imaginary = self._complex_operands("values", items, imag)
        self._description.add("amplitudes", real, imaginary, self._wires(wires))

    def basis_state(self, bits: Iterable[AngleLike], wires: Iterable[int] | None = None) -> None:
        """Starts unused wires, by default all, from bits. These may be inputs or weights."""
        operands, chosen = self._operands("bits", bits), self._wires(wires)
        if len(operands) != len(chosen):
            raise ValueError(f"bits has {len(operands)} items; it needs {len(chosen)}, one a wire")
        self._description.add("basis_state", operands, chosen)

    def mixed_state(
        self, matrix: _Matrix, wires: Iterable[int] | None = None, *, imag: _Matrix | None = None
    ) -> None:
        """Starts up to 10 unused wires, by default all, from a density matrix.

        Its entries are given as for `unitary`. It must be Hermitian and have a trace of 1.
        """
        chosen = self._matrix_wires(wires)
        parts = self._matrix_operands("matrix", _square("matrix", matrix, chosen), imag, chosen)
        self._description.add("mixed_state", *parts, chosen)

    def unitary(
        self,
        matrix: _Matrix,
        wires: Iterable[int],
        *,
        imag: _Matrix | None = None,
        **how: Unpack[Modifiers],
    ) -> None:
        """Appends a unitary matrix on up to 10 wires, whose entries are numbers or angles.

        With `imag`, the matrix is `matrix + 1j * imag`. One that has angles is checked in each
        call. The gradient by an entry is that of the outputs without normalisation.
        """
        chosen = self._matrix_wires(wires)
        entries, modifiers = _square("matrix", matrix, chosen), self._modifiers(how)
        if imag is None and entries.dtype != object:
            self._description.add("unitary", entries.view(np.float64).tolist(), chosen, *modifiers)
            return
        parts = self._matrix_operands("matrix", entries, imag, chosen)
        self._description.add("unitary_angles", *parts, chosen, *modifiers)

    def pauli_rotation(self, angle: AngleLike, paulis: str, **how: Unpack[Modifiers]) -> None:
        """Appends exp(-i angle P / 2) for a Pauli string P such as "X0 Y2"."""
        self._description.add(
            "pauli_rotation",
            operand(self, "angle", angle),
            _checks.text("paulis", paulis, "X0 Y1"),
            *self._modifiers(how),
        )

    def pauli_error(self, probabilities: Mapping[str, AngleLike]) -> None:
        """Applies at most one Pauli string, each with its probability: {"X0 Z1": p, "Y0": q}."""
        if not isinstance(probabilities, Mapping):
            raise refusal("probabilities", probabilities, 'a dict such as {"X0 Z1": 0.1}')
        self._description.add(
            "pauli_error",
            [_checks.text("a Pauli string of probabilities", key, "X0") for key in probabilities],
            [operand(self, f"the probability of {key!r}", p) for key, p in probabilities.items()],
        )

    def channel(
        self,
        kraus_matrices: ArrayLike | Sequence[_Matrix],
        wires: Iterable[int],
        *,
        imag: ArrayLike | Sequence[_Matrix] | None = None,
    ) -> None:
        """Appends the channel that takes rho to the sum of K rho adjoint(K), on up to 10 wires.

        Each K is given as for `unitary`. The sum of adjoint(K) K must be the identity.
        """
        chosen, name = self._matrix_wires(wires), "kraus_matrices"
        entries = _square(name, kraus_matrices, chosen, is_list=True)
        count = len(entries) // 4 ** len(chosen)
        if imag is None and entries.dtype != object:
            self._description.add("kraus", entries.view(np.float64).tolist(), count, chosen)
            return
        parts = self._matrix_operands(name, entries, imag, chosen, is_list=True)
        self._description.add("kraus_angles", *parts, count, chosen)

    def expval(self, observable: "str | Mapping[str, float] | SparsePauliOp") -> None:
        """Appends an output: the expectation of "Z0 X1", or of a sum {"Z0 X1": 0.5, "I": -1}.

        It also takes Qiskit's `SparsePauliOp`, in which the rightmost letter is wire 0.
        """
        if isinstance(observable, str):
            observable = {observable: 1.0}
        elif any(kind.__module__.startswith("qiskit.") for kind in type(observable).__mro__):
            from .qiskit._translation.observables import on_wires, terms_of

            observable = on_wires(terms_of(observable))
        if not isinstance(observable, Mapping):
            raise refusal("observable", observable, 'a Pauli string, or a dict such as {"Z0": 0.5}')
        terms = [
            [
                _checks.text("a Pauli string of observable", paulis, "Z0 Z1"),
                real_number(f"the coefficient of {paulis!r}", coefficient),
            ]
            for paulis, coefficient in observable.items()
        ]
        self._description.add("expval", terms)

    def probs(self, wires: Iterable[int] | None = None) -> None:
        """Appends an output for each outcome of the wires, by default all: its probability.

        If the circuit's OpenQASM measures, the default is the bits that it measures into.
        """
        if wires is None and self._description.is_from_qasm:
            self._description.add("bit_probs")
        else:
            self._description.add("probs", self._wires(wires))

    def state(self) -> None:
        """Makes the complex state the only output."""
        self._description.add("state")

    def density_matrix(self, wires: Iterable[int] | None = None) -> None:
        """Makes the density matrix of the wires, by default all, the only output.

        On k wires it gives the 4^k complex entries, row after row.
        """
        self._description.add("density_matrix", self._wires(wires))

    def draw(self, width: int = 100) -> str:
        """The circuit as text, folded to `width` columns. `print(circuit)` shows the same."""
        width = _checks.integer("width", width, 1, sys.maxsize)
        return _drawing.draw(self._description, self.input_names, self.weight_names, width)

    def __str__(self) -> str:
        return self.draw()

    def __getstate__(self) -> Any:
        return _pickling.pack(self, self._description.text(), "_description")

    def __setstate__(self, state: Any) -> None:
        self._description = Description.from_text(_pickling.unpack(self, state))

    def __repr__(self) -> str:
        return f"<Circuit: {self._description.sizes}>"

    def _columns(self, kind: str, shape: tuple[Any, ...]) -> Angles:
        if len(shape) == 1 and isinstance(shape[0], tuple):
            shape = shape[0]
        lengths = [_checks.integer(f"a length of {kind}", n, 0, _MAX_COLUMNS) for n in shape]
        count = math.prod(lengths)
        if not lengths or count > _MAX_COLUMNS:
            expected = f"one or more lengths, whose product is at most {_MAX_COLUMNS}"
            raise refusal(f"the shape of {kind}", shape, expected)
        angles = np.empty(lengths, dtype=object)
        first = self._description.add(kind, count)
        angles.reshape(-1)[:] = [Angle(self, first + i) for i in range(count)]
        return angles

    def _operands(self, name: str, values: Any) -> list[Operand]:
        items = _checks.sequence(name, values, "angles or numbers")
        return [operand(self, f"{name}[{i}]", item) for i, item in enumerate(items)]

    def _complex_operands(
        self, name: str, items: list[Any], imag: Any
    ) -> tuple[list[Operand], list[Operand]]:
        """The real and imaginary parts. Without `imag`, any complex numbers give the latter."""
        if imag is None and any(map(np.iscomplexobj, items)):
            imag = [item.imag if np.iscomplexobj(item) else 0.0 for item in items]
            items = [item.real if np.iscomplexobj(item) else item for item in items]
        real = self._operands(name, items)
        imaginary = [] if imag is None else self._operands("imag", imag)
        if imag is not None and len(imaginary) != len(real):
            raise ValueError(f"imag has {len(imaginary)} items; it needs {len(real)}, like {name}")
        return real, imaginary

    def _matrix_operands(
        self, name: str, entries: NDArray[Any], imag: Any, wires: list[int], is_list: bool = False
    ) -> tuple[list[Operand], list[Operand]]:
        """The real and imaginary parts of what `_square` gave, and of the user's `imag`."""
        if imag is not None:
            imag = _real_where_possible(_square("imag", imag, wires, is_list))
        return self._complex_operands(name, _real_where_possible(entries), imag)

    def _matrix_wires(self, wires: Iterable[int] | None) -> list[int]:
        chosen, most = self._wires(wires), _native.MAX_UNITARY_WIRES
        if len(chosen) > most:
            raise refusal("wires", chosen, f"at most {most} wires for a matrix")
        return chosen

    def _wires(self, wires: Iterable[int] | None) -> list[int]:
        return _checks.wires("wires", range(self.n_wires) if wires is None else wires, self.n_wires)

    def _modifiers(self, how: Modifiers) -> tuple[Any, bool]:
        for name in how.keys() - Modifiers.__optional_keys__:
            raise TypeError(f"a gate has no option {name!r}; its options are controls and inverse")
        controls, inverse = how.get("controls"), _checks.flag("inverse", how.get("inverse", False))
        if controls is None:
            return [], inverse
        if not isinstance(controls, Mapping):
            controls = dict.fromkeys(_checks.wires("controls", controls, self.n_wires), 1)
        pairs = []
        for wire, value in controls.items():
            bit = int(value) if isinstance(value, bool | np.bool_) else value
            pairs.append(
                [
                    _checks.integer("a wire of controls", wire, 0, self.n_wires - 1),
                    _checks.integer(f"controls[{wire}]", bit, 0, 1),
                ]
            )
        return pairs, inverse

    def _gate_wires(self, name: str, wires: dict[str, int]) -> list[int]:
        last = self.n_wires - 1
        return [_checks.integer(f"{name}: {key}", value, 0, last) for key, value in wires.items()]

    def _gate(self, name: str, how: Modifiers, angles: dict[str, AngleLike], **wires: int) -> None:
        self._description.add(
            "gate",
            name,
            [operand(self, f"{name}: {key}", value) for key, value in angles.items()],
            self._gate_wires(name, wires),
            *self._modifiers(how),
        )

    def _channel(self, name: str, strengths: dict[str, AngleLike], *wires: int) -> None:
        self._description.add(
            "channel",
            name,
            [operand(self, f"{name}: {key}", value) for key, value in strengths.items()],
            [_checks.integer(f"{name}: wire", wire, 0, self.n_wires - 1) for wire in wires],
        )

    def _excitation(
        self, name: str, how: Modifiers, angle: AngleLike, fermionic: bool, **wires: int
    ) -> None:
        if not _checks.flag(f"{name}: fermionic", fermionic):
            self._gate(name, how, {"angle": angle}, **wires)
            return
        operands = [operand(self, f"{name}: angle", angle)]
        targets = self._gate_wires(name, wires)
        string = _jordan_wigner_string(targets)
        controls, inverse = self._modifiers(how)
        # The gate acts only where a control has its value, so Z on that wire is a constant sign.
        for wire, value in controls:
            if wire in string:
                string.remove(wire)
                inverse ^= value == 1
        self._description.add(
            "gate", f"fermionic_{name}", operands, [*targets, *sorted(string)], controls, inverse
        )


def _square(name: str, matrix: Any, wires: list[int], is_list: bool = False) -> NDArray[Any]:
    """The entries of a matrix, or of a list of matrices, in row-major order.

    They are complex numbers, or objects if any is an angle.
    """
    try:
        entries = np.asarray(matrix)
        if entries.dtype != object or not any(isinstance(item, Angle) for item in entries.flat):
            entries = entries.astype(np.complex128)
    except (TypeError, ValueError, OverflowError):
        raise refusal(name, matrix, "an array of numbers or angles") from None
    needed = (2 ** len(wires),) * 2
    if entries.shape[is_list:] != needed:
        what = f"a list of matrices of shape {needed}" if is_list else needed
        raise ValueError(f"{name} has shape {entries.shape}; on wires {wires} it needs {what}")
    return entries.ravel()


def _real_where_possible(entries: NDArray[Any]) -> list[Any]:
    return [x.real if isinstance(x, complex) and not x.imag else x for x in entries.tolist()]


def _jordan_wigner_string(targets: list[int]) -> set[int]:
    """The wires that get a Z in a fermionic excitation, with the orbitals in the wires' order."""
    pairs = list(zip(targets[::2], targets[1::2], strict=True))
    # Exchanging the wires of one pair negates the fermionic operator, but leaves PennyLane's gate
    # as it is. So a falling pair could mean either sign.
    if len(pairs) == 2 and any(low > high for low, high in pairs):
        raise ValueError(
            f"a fermionic double_excitation was given the wires {targets}; it needs first < second "
            "and third < fourth, as exchanging two fermions changes the sign of the angle"
        )
    string: set[int] = set()
    for pair in pairs:
        string ^= set(range(min(pair), max(pair)))
    return string - set(targets)


def describe(circuit: Circuit) -> str:
    """Returns the text of the circuit's description, which later changes do not affect."""
    if not isinstance(circuit, Circuit):
        raise refusal("circuit", circuit, "a qshard.Circuit")
    return circuit._description.text()
