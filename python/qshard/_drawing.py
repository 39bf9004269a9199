"""A circuit's description as a picture in text."""

import math
from collections.abc import Iterator
from typing import Any

from . import _listing, _native
from ._description import Description, Operand, Step

_LONGEST_ANGLE = 60  # an expression that reuses its parts can be exponentially long
_CONTROL_MARKS = "○●"
_SUM, _PRODUCT, _NEGATION, _POWER, _ATOM = range(5)
_BINDING = {"+": _SUM, "-": _SUM, "*": _PRODUCT, "/": _PRODUCT, "**": _POWER}

_Labels = dict[int, str]  # what one step shows on each of its wires


class _Angles:
    """The text of each angle so far, with how tightly it binds."""

    def __init__(self, input_names: list[str], weight_names: list[str]) -> None:
        self._names = {"inputs": iter(input_names), "weights": iter(weight_names)}
        self._made: list[tuple[str, int]] = []

    def take_names(self, kind: str, count: int) -> list[str]:
        """The names of the next columns. Those that OpenQASM declares make no angles."""
        return [next(self._names[kind]) for _ in range(count)]

    def add_columns(self, kind: str, count: int) -> None:
        self._made += [(name, _ATOM) for name in self.take_names(kind, count)]

    def operate(self, operator: str, operands: list[Operand]) -> None:
        if operator in _BINDING:
            binding = _BINDING[operator]
            left = self.text(operands[0], _ATOM if binding == _POWER else binding)
            text = f"{left}{operator}{self.text(operands[1], binding + 1)}"
        elif operator == "neg":
            text, binding = f"-{self.text(operands[0], _POWER)}", _NEGATION
        else:
            text, binding = f"{operator}({self.text(operands[0])})", _ATOM
        self._made.append((text, binding) if len(text) <= _LONGEST_ANGLE else ("…", _ATOM))

    def text(self, operand: Operand, least_binding: int = _SUM) -> str:
        if isinstance(operand, float):
            text, binding = f"{operand:.4g}", _SUM if math.copysign(1, operand) < 0 else _ATOM
        else:
            text, binding = self._made[operand]
        return text if binding >= least_binding else f"({text})"


def _numbered(name: str, wires: list[int]) -> _Labels:
    """For a step in which the order of the wires matters."""
    return {wire: f"{name}:{i}" if len(wires) > 1 else name for i, wire in enumerate(wires)}


def _modified(labels: _Labels, controls: list[list[int]], inverse: bool) -> _Labels:
    marks = {wire: _CONTROL_MARKS[value] for wire, value in controls}
    return marks | {wire: label + "†" * inverse for wire, label in labels.items()}


def _global(label: str, controls: list[list[int]], n_wires: int) -> _Labels:
    """A phase on no wire goes on one that is free, or else beside a control's mark."""
    marks = _modified({}, controls, False)
    wire = next((wire for wire in range(n_wires) if wire not in marks), 0)
    return marks | {wire: marks.get(wire, "") + label}


def _gate(
    name: str,
    angles: list[str],
    wires: list[int],
    controls: list[list[int]],
    inverse: bool,
    n_wires: int,
) -> _Labels:
    n_own = len(name) - len(name.lower().lstrip("c"))
    controls = [*controls, *([wire, 1] for wire in wires[:n_own])]
    label = name[n_own:] + (f"({', '.join(angles)})" * bool(angles))
    if not wires:
        return _global(label + "†" * inverse, controls, n_wires)
    return _modified(dict.fromkeys(wires[n_own:], label), controls, inverse)


def _labels(step: Step, angles: _Angles, n_wires: int) -> _Labels:
    match step:
        case ["gate", name, operands, wires, controls, inverse]:
            texts = list(map(angles.text, operands))
            return _gate(name, texts, wires, controls, inverse, n_wires)
        case ["pauli_rotation", operand, paulis, controls, inverse]:
            factors = [factor for factor in paulis.split() if factor[0] != "I"]
            label = f"r[{' '.join(factors) or 'I'}]({angles.text(operand)})"
            if not factors:
                return _global(label + "†" * inverse, controls, n_wires)
            return _modified({int(factor[1:]): label for factor in factors}, controls, inverse)
        case ["unitary", _, wires, controls, inverse]:
            return _modified(_numbered("unitary", wires), controls, inverse)
        case ["amplitudes", _, _, wires]:
            return _numbered("amplitudes", wires)
        case ["basis_state", bits, wires]:
            return {wire: f"|{angles.text(bit)}>" for bit, wire in zip(bits, wires, strict=True)}
    return {}


def _imported(read: Description, names: list[str]) -> Iterator[tuple[_Labels, list[int]]]:
    """The labels of each operation of some OpenQASM, with the bits that it sets or tests."""
    try:
        text = read.to_qasm()
    except ValueError:  # it has no listing, and is drawn as one block
        yield dict.fromkeys(range(read.n_wires), "OpenQASM"), []
        return
    for name, angles, wires, controls, inverse, bit, conditions in _listing.operations(text, names):
        texts = [angle if len(angle) <= _LONGEST_ANGLE else "…" for angle in angles]
        label = name if bit is None else f"measure→c{bit}"
        labels = _gate(label, texts, wires, controls, inverse, read.n_wires)
        if conditions:
            tests = (f"{'' if value else '!'}c{tested}" for tested, value in conditions)
            labels[wires[-1] if wires else min(labels)] += f" if {' '.join(tests)}"
        yield labels, [tested for tested, _ in conditions] + ([] if bit is None else [bit])


def _output(step: Step) -> str | None:
    match step:
        case ["expval", terms]:
            parts = (
                paulis if factor == 1 else f"{factor:.4g} {paulis}" for paulis, factor in terms
            )
            return f"<{' + '.join(parts).replace('+ -', '- ')}>"
        case ["probs", wires]:
            return f"probs({', '.join(map(str, wires))})"
        case ["bit_probs"]:
            return "probs"
        case ["state"]:
            return "state"
    return None


def _cells(column: list[_Labels], n_wires: int) -> list[str]:
    """A column's piece of each line: even lines are wires, and odd ones lie between them."""
    width = max(len(label) for labels in column for label in labels.values())
    cells = [""] * (2 * n_wires - 1)
    for labels in column:
        for line in range(2 * min(labels), 2 * max(labels) + 1):
            cells[line] = "│" if line % 2 else labels.get(line // 2, "┼")
    return [cell.center(width + 2, " " if line % 2 else "─") for line, cell in enumerate(cells)]


def _folded(columns: list[list[str]], margins: list[str], width: int) -> Iterator[str]:
    blocks: list[list[Any]] = [[margins]]
    used = len(margins[0])
    for cells in columns:
        if used + len(cells[0]) > width and len(blocks[-1]) > 1:
            blocks.append([margins])
            used = len(margins[0])
        blocks[-1].append(cells)
        used += len(cells[0])
    for block in blocks:
        lines = ("".join(pieces).rstrip() for pieces in zip(*block, strict=True))
        yield "\n".join(line for line in lines if line)


def _columns(steps: list[tuple[_Labels, list[int]]], n_wires: int) -> list[list[_Labels]]:
    """Puts each step in the first column after all that it crosses, or shares a bit with."""
    columns: list[list[_Labels]] = []
    first_free = [0] * n_wires
    bits_free: dict[int, int] = {}
    for labels, bits in steps:
        span = slice(min(labels), max(labels) + 1)
        column = max(first_free[span] + [bits_free.get(bit, 0) for bit in bits])
        first_free[span] = [column + 1] * (span.stop - span.start)
        bits_free.update(dict.fromkeys(bits, column + 1))
        if column == len(columns):
            columns.append([])
        columns[column].append(labels)
    return columns


def _shown_wires(steps: list[tuple[_Labels, list[int]]], n_wires: int) -> list[int]:
    """A circuit that has more wires than can be used is drawn without its idle ones."""
    if n_wires <= _native.MAX_WIRES:
        return list(range(n_wires))
    return sorted({wire for labels, _ in steps for wire in labels}) or [0]


def draw(
    description: Description, input_names: list[str], weight_names: list[str], width: int
) -> str:
    angles = _Angles(input_names, weight_names)
    steps: list[tuple[_Labels, list[int]]] = []
    outputs = []
    for step in description.steps:
        if step[0] == "qasm":
            read = Description.from_qasm(*step[1:])
            names = angles.take_names("inputs", read.sizes.n_inputs)
            names += angles.take_names("weights", read.sizes.n_weights)
            steps += _imported(read, names)
        elif step[0] in ("inputs", "weights"):
            angles.add_columns(*step)
        elif step[0] == "operate":
            angles.operate(*step[1:])
        elif output := _output(step):
            outputs.append(output)
        elif labels := _labels(step, angles, description.n_wires):
            steps.append((labels, []))

    wires = _shown_wires(steps, description.n_wires)
    rows = {wire: row for row, wire in enumerate(wires)}
    steps = [({rows[wire]: text for wire, text in labels.items()}, bits) for labels, bits in steps]
    columns = _columns(steps, len(wires))
    digits = len(str(wires[-1]))
    margins = [
        " " * (digits + 3) if line % 2 else f"{wires[line // 2]:{digits}}: ─"
        for line in range(2 * len(wires) - 1)
    ]
    picture = "\n\n".join(
        _folded([_cells(column, len(wires)) for column in columns], margins, width)
    )
    return f"{picture}\noutputs: {', '.join(outputs)}" if outputs else picture
