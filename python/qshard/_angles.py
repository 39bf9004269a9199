"""Symbolic angles, their arithmetic, and the elementary functions of them.

An `Angle` is only a number in its circuit's description. Each operation on angles appends a step
to that description, and returns a new `Angle` for the step's result.
"""

import math
import numbers
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NoReturn, Protocol, TypeAlias, overload

import numpy as np
from numpy.typing import NDArray

from ._checks import refusal
from ._description import Operand

if TYPE_CHECKING:
    from ._circuit import Circuit


def real_number(name: str, value: Any, expected: str = "a finite real number") -> float:
    if isinstance(value, np.ndarray) and value.ndim == 0:
        value = value[()]
    try:
        if isinstance(value, numbers.Real | np.bool_) and math.isfinite(value):
            return float(value)
    except OverflowError:
        pass
    raise refusal(name, value, expected)


def operand(circuit: "Circuit", name: str, value: Any) -> Operand:
    """Converts an angle or a number to the form in which a step of `circuit` stores it."""
    if isinstance(value, np.ndarray) and value.ndim == 0:
        value = value[()]
    if not isinstance(value, Angle):
        return real_number(name, value, "one angle: a finite real number, or a symbolic one")
    if value._circuit is not circuit:
        raise ValueError(f"{name} belongs to another circuit; it must come from this one")
    return value._number


def _binary(operator: str, *, reflected: bool = False) -> Callable[["Angle", "AngleLike"], "Angle"]:
    def method(self: "Angle", other: Any) -> Any:
        if isinstance(other, np.ndarray):
            return NotImplemented  # NumPy then applies the operator to each element
        operands = [self._number, operand(self._circuit, f"the operand of {operator}", other)]
        return self._derive(operator, operands[::-1] if reflected else operands)

    return method


def _unary(operator: str) -> Callable[["Angle"], "Angle"]:
    return lambda self: self._derive(operator, [self._number])


class Angle:
    """An expression in one circuit's inputs and weights. It has a value only when the circuit runs.

    Angles come from `Circuit.inputs` and `Circuit.weights`, and from arithmetic on other angles.
    """

    __slots__ = ("_circuit", "_number")

    def __init__(self, circuit: "Circuit", number: int) -> None:
        self._circuit = circuit
        self._number = number

    def __getstate__(self) -> tuple["Circuit", int]:
        return self._circuit, self._number

    def __setstate__(self, state: tuple["Circuit", int]) -> None:
        self._circuit, self._number = state

    def _derive(self, operator: str, operands: list[Operand]) -> "Angle":
        return Angle(self._circuit, self._circuit._description.add("operate", operator, operands))

    __add__, __radd__ = _binary("+"), _binary("+", reflected=True)
    __sub__, __rsub__ = _binary("-"), _binary("-", reflected=True)
    __mul__, __rmul__ = _binary("*"), _binary("*", reflected=True)
    __truediv__, __rtruediv__ = _binary("/"), _binary("/", reflected=True)
    __pow__, __rpow__ = _binary("**"), _binary("**", reflected=True)
    __neg__ = _unary("neg")

    # On an array of objects, np.sin and the like call the method of the same name on each element.
    sin, cos, tan = _unary("sin"), _unary("cos"), _unary("tan")
    arcsin, arccos, arctan = _unary("asin"), _unary("acos"), _unary("atan")
    exp, log, sqrt = _unary("exp"), _unary("log"), _unary("sqrt")
    tanh = _unary("tanh")

    def __pos__(self) -> "Angle":
        return self

    def __bool__(self) -> NoReturn:
        raise ValueError("a symbolic angle has no value until a call, so it is not true or false")

    def __eq__(self, other: object) -> bool:
        if isinstance(other, numbers.Number):
            raise ValueError(f"a symbolic angle has no value until a call to compare with {other}")
        return NotImplemented

    __hash__ = object.__hash__

    def __repr__(self) -> str:
        return f"<angle {self._number}>"


AngleLike: TypeAlias = Angle | float | np.floating[Any] | np.integer[Any]
Angles: TypeAlias = NDArray[Any]


class _Function(Protocol):
    @overload
    def __call__(self, value: Angle, /) -> Angle: ...
    @overload
    def __call__(self, value: float, /) -> float: ...
    @overload
    def __call__(self, value: Angles, /) -> Angles: ...


def _function(name: str) -> _Function:
    def of_one(value: Any) -> Angle | float:
        if isinstance(value, Angle):
            return value._derive(name, [value._number])
        number = real_number(f"the argument of {name}", value, "an angle or a finite real number")
        try:
            return float(getattr(math, name)(number))
        except (ValueError, OverflowError):
            raise refusal(f"the argument of {name}", value, "one with a finite result") from None

    def function(value: Any, /) -> Any:
        return np.frompyfunc(of_one, 1, 1)(value)

    function.__name__ = function.__qualname__ = name
    function.__doc__ = (
        f"Returns the {name} of an angle or a number, or of each element of an array."
    )
    return function


sin, cos, tan = _function("sin"), _function("cos"), _function("tan")
asin, acos, atan = _function("asin"), _function("acos"), _function("atan")
exp, log, sqrt = _function("exp"), _function("log"), _function("sqrt")
tanh = _function("tanh")
