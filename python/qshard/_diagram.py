"""Lays out labelled operations as a circuit diagram in text, with one line for each wire.

Wire i of those shown is on line 2 i. The odd lines between the wires hold only the vertical bars
that join the wires of one operation.
"""

from collections.abc import Iterator
from typing import NamedTuple

from . import _native

Labels = dict[int, str]  # the text that one operation shows on each of its wires


class Symbol(NamedTuple):
    """One operation in a diagram."""

    labels: Labels
    bits: tuple[int, ...] = ()  # the classical bits that the operation writes or tests


def _shown_wires(symbols: list[Symbol], n_wires: int) -> list[int]:
    """A circuit that has more wires than can be used is drawn without its idle ones."""
    if n_wires <= _native.MAX_WIRES:
        return list(range(n_wires))
    return sorted({wire for symbol in symbols for wire in symbol.labels}) or [0]


def _columns(symbols: list[Symbol], wires: list[int]) -> list[list[Labels]]:
    """Puts each symbol in the first column after all those that it overlaps or shares a bit with.

    In the result, labels are keyed by the wire's position in `wires`.
    """
    positions = {wire: position for position, wire in enumerate(wires)}
    columns: list[list[Labels]] = []
    wire_free_from = [0] * len(wires)
    bit_free_from: dict[int, int] = {}
    for symbol in symbols:
        labels = {positions[wire]: text for wire, text in symbol.labels.items()}
        span = slice(min(labels), max(labels) + 1)
        column = max(wire_free_from[span] + [bit_free_from.get(bit, 0) for bit in symbol.bits])
        wire_free_from[span] = [column + 1] * (span.stop - span.start)
        bit_free_from.update(dict.fromkeys(symbol.bits, column + 1))
        if column == len(columns):
            columns.append([])
        columns[column].append(labels)
    return columns


def _cells(column: list[Labels], n_wires: int) -> list[str]:
    """The part of each line that lies in one column."""
    width = max(len(label) for labels in column for label in labels.values())
    cells = [""] * (2 * n_wires - 1)
    for labels in column:
        for line in range(2 * min(labels), 2 * max(labels) + 1):
            cells[line] = "│" if line % 2 else labels.get(line // 2, "┼")
    return [cell.center(width + 2, " " if line % 2 else "─") for line, cell in enumerate(cells)]


def _folded(columns: list[list[str]], margins: list[str], width: int) -> Iterator[str]:
    """Breaks the columns into sections that fit `width`, each of which repeats the margins."""
    sections = [[margins]]
    used = len(margins[0])
    for cells in columns:
        if used + len(cells[0]) > width and len(sections[-1]) > 1:
            sections.append([margins])
            used = len(margins[0])
        sections[-1].append(cells)
        used += len(cells[0])
    for section in sections:
        lines = ("".join(pieces).rstrip() for pieces in zip(*section, strict=True))
        yield "\n".join(line for line in lines if line)


def lay_out(symbols: list[Symbol], n_wires: int, width: int) -> str:
    wires = _shown_wires(symbols, n_wires)
    digits = len(str(wires[-1]))
    margins = [
        " " * (digits + 3) if line % 2 else f"{wires[line // 2]:{digits}}: ─"
        for line in range(2 * len(wires) - 1)
    ]
    columns = [_cells(column, len(wires)) for column in _columns(symbols, wires)]
    return "\n\n".join(_folded(columns, margins, width))
