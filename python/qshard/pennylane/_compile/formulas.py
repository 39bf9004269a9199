"""Evaluates expressions of symbols in the user's framework, which can then differentiate them.

The values lie side by side in a table, whose last axis begins with the leaves and the constants.
Each stage gathers its operands from the table, applies one operator to many nodes, and appends the
results. So the number of calls to the framework follows the expressions' depth and not their size.
"""

import operator
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pennylane as qml

from .._arrays.frameworks import Framework
from .._symbols import Symbol
from .._symbols.scalars import nodes
from .recording import Recording

# A chain of one of these operators is evaluated as a single reduction.
_REDUCTIONS = {"+": "sum", "maximum": "amax", "minimum": "amin"}

_OPERATORS: dict[str, Callable[..., Any]] = {
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "**": operator.pow,
    "equal": operator.eq,
    "less": operator.lt,
    "less_equal": operator.le,
    "not_equal": operator.ne,
    "greater": operator.gt,
    "greater_equal": operator.ge,
    "remainder": operator.mod,
    "absolute": abs,
    "detach": qml.math.detach,
}
_RENAMED = {"asin": "arcsin", "acos": "arccos", "atan": "arctan", "rint": "round"}


class Formulas:
    """Computes [len(entries)], or [rows, len(entries)] if an entry depends on an input."""

    def __init__(self, entries: Sequence[Symbol | float], recording: Recording) -> None:
        operands = _with_chains_joined(entries)
        self._x, self._w = (
            np.array([column for column, leaf in enumerate(leaves) if leaf in operands], int)
            for leaves in (recording.inputs, recording.weights)
        )
        self.has_rows = bool(len(self._x))
        leaves = [recording.inputs[i] for i in self._x] + [recording.weights[i] for i in self._w]
        everything = (*entries, *(part for parts in operands.values() for part in parts))
        constants = list(dict.fromkeys(x for x in everything if not isinstance(x, Symbol)))
        self._constants = np.array(constants)
        places: dict[Any, int] = {x: place for place, x in enumerate([*leaves, *constants])}

        depths: dict[Any, int] = {}
        groups: dict[tuple[int, str, int], list[Symbol]] = defaultdict(list)
        for node, parts in operands.items():
            if node.operator is not None:
                depths[node] = 1 + max(depths.get(part, 0) for part in parts)
                groups[depths[node], node.operator, len(parts)].append(node)
        self._stages = []
        for (_, name, _), group in sorted(groups.items(), key=operator.itemgetter(0)):
            gathered = np.array([[places[part] for part in operands[node]] for node in group])
            self._stages.append((name, gathered))
            places |= {node: place for place, node in enumerate(group, len(places))}
        self._results = np.array([places[entry] for entry in entries], int)

    def __call__(self, on: Framework, x: Any, w: Any) -> Any:
        xp = on.xp
        table = xp.concatenate([w[self._w], on.take(self._constants)])
        if self.has_rows:
            table = xp.concatenate([x[:, self._x], table + on.take(np.zeros((x.shape[0], 1)))], 1)
        for name, gathered in self._stages:
            results = on.take(_apply(xp, name, table[..., gathered]))
            table = xp.concatenate([table, results], table.ndim - 1)
        return table[..., self._results]


def _apply(xp: Any, name: str, gathered: Any) -> Any:
    """Applies an operator to operands that lie along the last axis."""
    if name in _REDUCTIONS:
        return getattr(xp, _REDUCTIONS[name])(gathered, gathered.ndim - 1)
    operands = [gathered[..., place] for place in range(gathered.shape[-1])]
    if name == "where":
        return xp.where(operands[0] != 0, *operands[1:])
    return (_OPERATORS.get(name) or getattr(xp, _RENAMED.get(name, name)))(*operands)


def _with_chains_joined(entries: Sequence[Any]) -> dict[Symbol, list[Any]]:
    """Each node's operands, which come before it. (a + b) + c has the operands a, b and c."""
    ordered = nodes(entries)
    uses = Counter(map(id, (*entries, *(part for node in ordered for part in node.operands))))
    operands: dict[Symbol, list[Any]] = {}
    for node in ordered:
        parts: list[Any] = []
        for part in node.operands:
            is_link = (
                node.operator in _REDUCTIONS and getattr(part, "operator", "") == node.operator
            )
            if isinstance(part, Symbol) and is_link and uses[id(part)] == 1:
                chain = operands.pop(part)
                chain += parts
                parts = chain
            else:
                parts.append(part)
        operands[node] = parts
    return operands
