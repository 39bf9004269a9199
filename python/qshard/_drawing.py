"""Draws a circuit: chooses the labels of each step of its description, for _diagram to lay out.

A step that holds OpenQASM stands for many operations, which the library lists.
"""

from collections.abc import Iterator

from . import _formulas, _native
from ._description import EXCITATIONS, Description, Operand, Step
from ._diagram import Labels, Symbol, lay_out
from ._formulas import Formula, NativeFormulas

_CONTROL_MARKS = "○●"
_MOST_PAULI_ERRORS = 3  # that a label lists
_BIT_WRITES = {"measure": "measure→c{}", "clear_bit": "0→c{}", "set_bit": "1→c{}"}


class _Angles:
    """The formulas of the angles that the steps so far have made."""

    def __init__(self, input_names: list[str], weight_names: list[str]) -> None:
        self._names = {"inputs": iter(input_names), "weights": iter(weight_names)}
        self._made: list[Formula] = []

    def take_names(self, kind: str, count: int) -> list[str]:
        """The names of the next `count` columns of the "inputs" or the "weights"."""
        return [next(self._names[kind]) for _ in range(count)]

    def add_columns(self, kind: str, count: int) -> None:
        self._made += map(Formula, self.take_names(kind, count))

    def operate(self, operator: str, operands: list[Operand]) -> None:
        self._made.append(_formulas.operate(operator, list(map(self._formula, operands))))

    def text(self, operand: Operand) -> str:
        return self._formula(operand).text

    def _formula(self, operand: Operand) -> Formula:
        return _formulas.constant(operand) if isinstance(operand, float) else self._made[operand]


def _numbered(name: str, wires: list[int]) -> Labels:
    """Labels that give each wire's position, for an operation in which the order matters."""
    return {wire: f"{name}:{i}" if len(wires) > 1 else name for i, wire in enumerate(wires)}


def _modified(labels: Labels, controls: list[list[int]], inverse: bool) -> Labels:
    marks = {wire: _CONTROL_MARKS[value] for wire, value in controls}
    return marks | {wire: label + "†" * inverse for wire, label in labels.items()}


def _on_no_wire(label: str, controls: list[list[int]], n_wires: int) -> Labels:
    """An operation such as a global phase goes on the first wire that is not one of its controls.

    If every wire is a control, the label stands beside the mark on wire 0.
    """
    marks = _modified({}, controls, False)
    wire = next((wire for wire in range(n_wires) if wire not in marks), 0)
    return marks | {wire: marks.get(wire, "") + label}


def _with_angles(name: str, angles: list[str]) -> str:
    return f"{name}({', '.join(angles)})" if angles else name


def _gate(
    name: str,
    angles: list[str],
    wires: list[int],
    controls: list[list[int]],
    inverse: bool,
    n_wires: int,
) -> Labels:
    """Each "c" that starts a gate's name stands for a control, on one of its first wires."""
    base = name.lower().lstrip("c")
    n_own = len(name) - len(base)
    controls = [*controls, *([wire, 1] for wire in wires[:n_own])]
    label = _with_angles(base, angles)
    if not wires:
        return _on_no_wire(label + "†" * inverse, controls, n_wires)
    if n_targets := EXCITATIONS.get(name):
        string = dict.fromkeys(wires[n_targets:], "Z")
        return string | _modified(_numbered(label, wires[:n_targets]), controls, inverse)
    return _modified(dict.fromkeys(wires[n_own:], label), controls, inverse)


def _labels(step: Step, angles: _Angles, n_wires: int) -> Labels:
    match step:
        case ["gate", name, operands, wires, controls, inverse]:
            texts = list(map(angles.text, operands))
            return _gate(name, texts, wires, controls, inverse, n_wires)
        case ["pauli_rotation", operand, paulis, controls, inverse]:
            factors = [factor for factor in paulis.split() if factor[0] != "I"]
            label = f"r[{' '.join(factors) or 'I'}]({angles.text(operand)})"
            if not factors:
                return _on_no_wire(label + "†" * inverse, controls, n_wires)
            return _modified({int(factor[1:]): label for factor in factors}, controls, inverse)
        case ["unitary" | "unitary_angles", *_, wires, controls, inverse]:
            return _modified(_numbered("unitary", wires), controls, inverse)
        case ["amplitudes", _, _, wires]:
            return _numbered("amplitudes", wires)
        case ["basis_state", bits, wires]:
            return {wire: f"|{angles.text(bit)}>" for bit, wire in zip(bits, wires, strict=True)}
    return _noise_labels(step, angles)


def _noise_labels(step: Step, angles: _Angles) -> Labels:
    match step:
        case ["channel", name, strengths, wires]:
            return dict.fromkeys(wires, _with_angles(name, list(map(angles.text, strengths))))
        case ["pauli_error", strings, probabilities]:
            pairs = zip(strings, map(angles.text, probabilities), strict=True)
            errors = [f"{paulis}: {probability}" for paulis, probability in pairs]
            shown = errors if len(errors) <= _MOST_PAULI_ERRORS else [f"{len(errors)} strings"]
            wires = [int(factor[1:]) for factor in " ".join(strings).split() if factor[0] != "I"]
            return dict.fromkeys(wires, _with_angles("pauli_error", shown))
        case ["kraus" | "kraus_angles", *_, wires]:
            return _numbered("channel", wires)
        case ["mixed_state", _, _, wires]:
            return _numbered("mixed_state", wires)
    return {}


def _qasm_symbols(step: Step, angles: _Angles) -> Iterator[Symbol]:
    """The operations of the OpenQASM in a step, without the gates that were appended to it."""
    read = Description.from_qasm(*step[1:])
    counts = {"inputs": read.sizes.n_inputs, "weights": read.sizes.n_weights}
    formulas = NativeFormulas(
        read.native, {kind: angles.take_names(kind, count) for kind, count in counts.items()}
    )
    for operation in _native.operations(read.native):
        name, arguments, wires, controls, conditions, inverse, bit = operation
        bits = tuple(tested for tested, _, _ in conditions)
        if name in _BIT_WRITES:
            labels = {wires[0] if wires else 0: _BIT_WRITES[name].format(bit)}
            bits += (bit,)
        elif name == "unitary":
            labels = _modified(_numbered(name, wires), controls, inverse)
        else:
            texts = list(map(formulas.text, arguments))
            labels = _gate(name, texts, wires, controls, inverse, read.n_wires)
        if conditions:
            tests = ("!" * (1 - value) + f"c{k}" + "'" * age for k, value, age in conditions)
            labels[wires[-1] if wires else min(labels)] += f" if {' '.join(tests)}"
        yield Symbol(labels, bits)


def _output(step: Step) -> str | None:
    match step:
        case ["expval", terms]:
            parts = (
                paulis if factor == 1 else f"{factor:.4g} {paulis}" for paulis, factor in terms
            )
            return f"<{' + '.join(parts).replace('+ -', '- ')}>"
        case ["probs" | "density_matrix" as name, wires]:
            return f"{name}({', '.join(map(str, wires))})"
        case ["bit_probs"]:
            return "probs"
        case ["state"]:
            return "state"
    return None


def draw(
    description: Description, input_names: list[str], weight_names: list[str], width: int
) -> str:
    angles = _Angles(input_names, weight_names)
    symbols: list[Symbol] = []
    outputs = []
    for step in description.steps:
        if step[0] == "qasm":
            symbols += _qasm_symbols(step, angles)
        elif step[0] in ("inputs", "weights"):
            angles.add_columns(*step)
        elif step[0] == "operate":
            angles.operate(*step[1:])
        elif output := _output(step):
            outputs.append(output)
        elif labels := _labels(step, angles, description.n_wires):
            symbols.append(Symbol(labels))
    picture = lay_out(symbols, description.n_wires, width)
    return f"{picture}\noutputs: {', '.join(outputs)}" if outputs else picture
