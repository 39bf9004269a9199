"""Angles as the short formulas that a drawing shows, with only the brackets that they need."""

import math
from typing import NamedTuple

from . import _native
from ._description import OPERATORS

_LONGEST = 60  # characters; an expression that reuses its parts can be exponentially long
_SUM, _PRODUCT, _NEGATION, _POWER, _ATOM = range(5)
_PRECEDENCE = {"+": _SUM, "-": _SUM, "*": _PRODUCT, "/": _PRODUCT, "**": _POWER}


class Formula(NamedTuple):
    """The text of an angle, and the precedence of its outermost operator."""

    text: str
    precedence: int = _ATOM

    def as_operand(self, least_precedence: int) -> str:
        return self.text if self.precedence >= least_precedence else f"({self.text})"


def constant(value: float) -> Formula:
    return Formula(f"{value:.4g}", _SUM if math.copysign(1, value) < 0 else _ATOM)


def operate(operator: str, operands: list[Formula]) -> Formula:
    if operator in _PRECEDENCE:
        precedence = _PRECEDENCE[operator]
        left = operands[0].as_operand(_ATOM if precedence == _POWER else precedence)
        result = Formula(f"{left}{operator}{operands[1].as_operand(precedence + 1)}", precedence)
    elif operator == "neg":
        result = Formula(f"-{operands[0].as_operand(_POWER)}", _NEGATION)
    else:
        result = Formula(f"{operator}({operands[0].text})")
    return result if len(result.text) <= _LONGEST else Formula("…")


class NativeFormulas:
    """The formulas for the angles of one of the library's circuits, each worked out once."""

    def __init__(self, circuit: "_native.Circuit", names: dict[str, list[str]]) -> None:
        """`names` has the names of the columns, under "inputs" and "weights"."""
        self._circuit = circuit
        self._names = names
        self._known: dict[bytes, Formula] = {}

    def text(self, angle: bytes) -> str:
        known = self._known
        pending = [angle]  # an expression can be deeper than Python's recursion limit
        while pending:
            current = pending.pop()
            if current in known:
                continue
            match _native.inspect_angle(self._circuit, current):
                case float(value):
                    known[current] = constant(value)
                case (kind, column):
                    known[current] = Formula(self._names[kind][column])
                case (operator, a, b) if a in known and b in known:
                    known[current] = operate(OPERATORS[operator], [known[a], known[b]])
                case (_, a, b):
                    pending += [current, a, b]
        return known[angle].text
