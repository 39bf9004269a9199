"""Classical bits, variables and expressions, as functions of the outcomes of measurements.

A measurement is deferred, so its outcome is a wire that nothing changes afterwards. Every classical
value is then a truth table over some of those wires, and a condition is a few sets of controls.
"""

import functools
import operator
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from qiskit.circuit import ClassicalRegister, Clbit
from qiskit.circuit.classical import expr, types

from .steps import Controls, Wires

_MOST_OUTCOMES = 20  # that one value may depend on
_MOST_CASES = 1024

_OPERATORS: dict[str, Callable[..., Any]] = {
    "LOGIC_NOT": operator.not_,
    "BIT_NOT": operator.invert,
    "NEGATE": operator.neg,
    "LOGIC_AND": operator.and_,
    "BIT_AND": operator.and_,
    "LOGIC_OR": operator.or_,
    "BIT_OR": operator.or_,
    "BIT_XOR": operator.xor,
    "EQUAL": operator.eq,
    "NOT_EQUAL": operator.ne,
    "LESS": operator.lt,
    "LESS_EQUAL": operator.le,
    "GREATER": operator.gt,
    "GREATER_EQUAL": operator.ge,
    "SHIFT_LEFT": operator.lshift,
    "SHIFT_RIGHT": operator.rshift,
    "ADD": operator.add,
    "SUB": operator.sub,
    "MUL": operator.mul,
    "DIV": lambda a, b: a / b if isinstance(a, float) else a // b,
}


class Value(NamedTuple):
    """`table[i, j, ...]` is the value where the wires, in rising order, hold i, j, and so on."""

    wires: Wires
    table: NDArray[np.object_]  # of Python's numbers, since a register may have any width


def constant(number: Any) -> Value:
    return Value((), np.array(number, dtype=object))


def outcome(wire: int) -> Value:
    return Value((wire,), np.array([0, 1], dtype=object))


FALSE, TRUE = constant(0), constant(1)


def apply(function: Callable[..., Any], *values: Value) -> Value:
    """A function of values. The result has only the wires that it really depends on."""
    wires = sorted({wire for value in values for wire in value.wires})
    if len(wires) > _MOST_OUTCOMES:
        raise ValueError(
            f"a condition depends on {len(wires)} measurements; at most {_MOST_OUTCOMES} can be"
        )
    tables = (v.table.reshape([2 if wire in v.wires else 1 for wire in wires]) for v in values)
    table = np.asarray(np.frompyfunc(function, len(values), 1)(*tables), dtype=object)
    for axis in reversed(range(len(wires))):
        if np.array_equal(low := table.take(0, axis), table.take(1, axis)):
            table = np.asarray(low, dtype=object)
            del wires[axis]
    return Value(tuple(wires), table)


def both(a: Value, b: Value) -> Value:
    return apply(lambda x, y: int(bool(x and y)), a, b)


def negation(a: Value) -> Value:
    return apply(lambda x: int(not x), a)


def cases(condition: Value) -> list[Controls]:
    """Sets of controls, of which exactly one holds where the condition does."""
    found: list[Controls] = []

    def split(controls: Controls, wires: Wires, table: NDArray[np.bool_]) -> None:
        if table.all():
            found.append(controls)
            if len(found) > _MOST_CASES:
                raise ValueError(f"a condition splits into more than {_MOST_CASES} cases")
        elif table.any() and np.array_equal(table[0], table[1]):
            split(controls, wires[1:], table[0])
        elif table.any():
            for bit in 0, 1:
                split((*controls, (wires[0], bit)), wires[1:], table[bit])

    split((), condition.wires, condition.table.astype(bool))
    return found


class Memory:
    """The value of each classical bit and variable at one place in the circuit.

    A block has Clbit objects of its own, so methods take `clbits`, which gives their numbers.
    """

    def __init__(self, n_bits: int) -> None:
        self.bits = [FALSE] * n_bits
        self._variables: dict[expr.Var, Value] = {}

    def read(self, node: Any, clbits: Mapping[Clbit, int]) -> Value:
        """The value of an expression, a bit, a register, or a pair of one and a number."""
        read = functools.partial(self.read, clbits=clbits)
        match node:
            case Clbit():
                return self.bits[clbits[node]]
            case ClassicalRegister():
                bits = [read(bit) for bit in reversed(list(node))]
                return functools.reduce(
                    functools.partial(apply, lambda a, b: 2 * a + b), bits, FALSE
                )
            case tuple((target, number)):
                return apply(lambda a: int(a == number), read(target))
            case expr.Var() if not node.standalone:
                return read(node.var)
            case expr.Var() if node in self._variables:
                return self._variables[node]
            case expr.Value() if node.type.kind is not types.Duration:
                return _typed(node, lambda a: a, constant(node.value))
            case expr.Cast():
                cast = bool if node.type.kind is types.Bool else lambda a: a
                return _typed(node, cast, read(node.operand))
            case expr.Unary():
                return _typed(node, _OPERATORS[node.op.name], read(node.operand))
            case expr.Binary():
                return _typed(node, _OPERATORS[node.op.name], read(node.left), read(node.right))
            case expr.Index():
                return _typed(node, operator.rshift, read(node.target), read(node.index))
        raise ValueError(f"the classical expression {node} has no value that can be simulated")

    def write(self, target: Any, value: Value, where: Value, clbits: Mapping[Clbit, int]) -> None:
        """Stores a value in a bit, a register or a variable, where the condition holds."""

        def merged(old: Value) -> Value:
            if where is TRUE:
                return value
            return apply(lambda holds, new, kept: new if holds else kept, where, value, old)

        match target:
            case Clbit():
                self.bits[clbits[target]] = merged(self.bits[clbits[target]])
            case ClassicalRegister():
                for place, bit in enumerate(target):
                    digit = apply(lambda a, k: a >> k & 1, value, constant(place))
                    self.write(bit, digit, where, clbits)
            case expr.Var() if not target.standalone:
                self.write(target.var, value, where, clbits)
            case expr.Var():
                self._variables[target] = merged(self._variables.get(target, value))
            case _:
                whole, index = self.read(target.target, clbits), self.read(target.index, clbits)
                changed = apply(lambda a, k, bit: a & ~(1 << k) | bit << k, whole, index, value)
                self.write(target.target, changed, where, clbits)


def _typed(node: expr.Expr, function: Callable[..., Any], *operands: Value) -> Value:
    """Applies the function, and wraps the result into the node's type. A truth value is 0 or 1."""
    if node.type.kind is types.Float:
        return apply(lambda *numbers: float(function(*numbers)), *operands)
    size = 2 ** getattr(node.type, "width", 1)
    return apply(lambda *numbers: int(function(*numbers)) % size, *operands)
