"""Adds the expressions of symbols to a circuit's description."""

from collections.abc import Iterable

from ..._description import OPERATORS, Description, Operand
from .scalars import Symbol

EXPRESSIBLE = frozenset(OPERATORS)


class Writer:
    """Writes each node of an expression once.

    `bound` pairs each leaf, and each node that no angle can express, with its operand.
    """

    def __init__(self, description: Description, bound: Iterable[tuple[Symbol, Operand]]) -> None:
        self._description = description
        self._bound = {id(pair[0]): pair for pair in bound}  # hashing a symbol is slow
        self._written: dict[Symbol, Operand] = {}

    def operand(self, entry: Symbol | float) -> Operand:
        """Returns what a step takes for this entry. An unbound leaf raises `KeyError`."""
        if not isinstance(entry, Symbol):
            return float(entry)
        if entry.operator not in EXPRESSIBLE:
            return self._bound[id(entry)][1]
        written = self._written
        # A long sum is a deep expression, so this keeps its own stack.
        pending = [entry]
        while pending:
            node = pending[-1]
            if node in written:
                pending.pop()
                continue
            operands: list[Operand] = []
            for part in node.operands:
                if not isinstance(part, Symbol):
                    operands.append(part)
                elif part.operator not in EXPRESSIBLE:
                    operands.append(self._bound[id(part)][1])
                elif part in written:
                    operands.append(written[part])
                else:
                    pending.append(part)
            if pending[-1] is node:
                written[node] = self._description.add("operate", node.operator, operands)
        return written[entry]
