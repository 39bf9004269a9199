"""Real and complex scalar symbols, and their arithmetic."""

import math
import numbers
import operator
from collections.abc import Callable, Iterable
from typing import Any, NoReturn, Self

import numpy as np
import pennylane as qml
from pennylane.operation import Operator
from pennylane.pauli import PauliSentence, PauliWord

from . import trace
from .errors import ValueNeededError


def needs_value(what: str) -> Callable[..., NoReturn]:
    def refuse(*_: Any, **__: Any) -> NoReturn:
        raise ValueNeededError(f"{what} needs the value of a symbol")

    return refuse


def outer(name: str, *operands: Any) -> "Symbol":
    """Makes a node for a function that no angle can express, which only a `Trace` allows."""
    current = trace.current.get()
    if current is None or any(isinstance(x, ComplexSymbol | complex) for x in operands):
        raise ValueNeededError(f"{name} needs the value of a symbol")
    if name == "trunc":
        current.hashed.clear()
    return Symbol(name, tuple(x if isinstance(x, Symbol) else float(x) for x in operands))


def nodes(roots: Iterable[Any]) -> "list[Symbol]":
    """The symbols among `roots` and within their expressions, each after its operands."""
    done: dict[int, Symbol] = {}
    pending = [root for root in roots if isinstance(root, Symbol)]
    while pending:
        node = pending[-1]
        if missing := [x for x in node.operands if isinstance(x, Symbol) and id(x) not in done]:
            pending += missing
        else:
            done[id(node)] = pending.pop()
    return list(done.values())


def _by_ufunc(ufunc: np.ufunc, *, reflected: bool = False) -> Callable[[Any, Any], Any]:
    def method(self: Any, other: Any) -> Any:
        if not (isinstance(other, numbers.Number | list | tuple) or hasattr(other, "dtype")):
            return NotImplemented
        return _apply(ufunc, self, other, reflected)

    return method


def _apply(ufunc: np.ufunc, symbol: Any, other: Any, reflected: bool) -> Any:
    operands = (other, symbol) if reflected else (symbol, other)
    return symbol._ufunc(ufunc, "__call__", *operands)


_equal = _by_ufunc(np.equal)


class Scalar:
    """What real and complex symbols share: they look like NumPy's scalars, and have no value.

    protocols.py adds the methods through which NumPy and PyTorch find their arithmetic.
    """

    __slots__ = ()

    shape: tuple[int, ...] = ()
    ndim = 0
    size = 1
    device = "cpu"

    __eq__, __ne__ = _equal, _by_ufunc(np.not_equal)
    __lt__, __le__ = _by_ufunc(np.less), _by_ufunc(np.less_equal)
    __gt__, __ge__ = _by_ufunc(np.greater), _by_ufunc(np.greater_equal)
    __mod__, __rmod__ = _by_ufunc(np.remainder), _by_ufunc(np.remainder, reflected=True)
    __floordiv__ = _by_ufunc(np.floor_divide)
    __rfloordiv__ = _by_ufunc(np.floor_divide, reflected=True)
    __hash__ = object.__hash__
    __bool__ = any = all = needs_value("a truth test")
    __float__ = __complex__ = __int__ = __index__ = needs_value("conversion to a number")
    item = tolist = needs_value("conversion to a number")
    __round__ = needs_value("rounding")
    __divmod__ = __rdivmod__ = needs_value("divmod")
    __and__, __rand__ = _by_ufunc(np.bitwise_and), _by_ufunc(np.bitwise_and, reflected=True)
    __or__ = __ror__ = __xor__ = __rxor__ = needs_value("an operation on bits")
    __lshift__ = __rlshift__ = __rshift__ = __rrshift__ = __invert__ = __or__

    def __abs__(self) -> "Symbol":
        return outer("absolute", self)

    def __floor__(self) -> "Symbol":
        return outer("floor", self)

    def __ceil__(self) -> "Symbol":
        return outer("ceil", self)

    def __trunc__(self) -> "Symbol":
        return outer("trunc", self)

    def detach(self) -> "Symbol":
        return outer("detach", self)

    def __pos__(self) -> Self:
        return self

    # A leaf is known by its identity, so a copy must be the symbol itself.
    __copy__ = copy = __pos__

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __repr__(self) -> str:
        # PennyLane hashes an operator's parameters by their text, so each symbol has its own.
        return f"<symbol {id(self):#x}>"


def _binary(
    name: str, of_reals: Callable[[Any, Any], Any], *, reflected: bool = False
) -> Callable[["Symbol", Any], Any]:
    def method(self: "Symbol", other: Any) -> Any:
        if type(other) is not float and type(other) is not Symbol:
            number = _number(other)
            if not isinstance(number, float):
                return _mixed(name, self, other, reflected)
            other = number
        return of_reals(other, self) if reflected else of_reals(self, other)

    return method


def _unary(name: str) -> Callable[["Symbol"], "Symbol"]:
    return lambda self: Symbol(name, (self,))


_COMPARISONS = frozenset(("equal", "not_equal", "less", "less_equal", "greater", "greater_equal"))


def _is_boolean(value: Any) -> bool:
    """Whether it is a comparison, or a product of comparisons."""
    while type(value) is Symbol and value.operator == "*" and _is_boolean(value.operands[1]):
        value = value.operands[0]
    return type(value) is Symbol and value.operator in _COMPARISONS


def _refuse_two_booleans(a: Any, b: Any) -> None:
    """NumPy's sum of two booleans is their "or" but a reduction counts them, and both come here."""
    if _is_boolean(a) and _is_boolean(b):
        raise ValueNeededError(
            "adding or subtracting two comparisons of symbols is ambiguous; multiply each by 1.0"
        )


# In these five, at least one operand is a Symbol, and the other is a Symbol or a float.


def _add(a: Any, b: Any) -> Any:
    _refuse_two_booleans(a, b)
    if type(a) is float:
        a, b = b, a
    return a if type(b) is float and b == 0 else Symbol("+", (a, b))


def _subtract(a: Any, b: Any) -> Any:
    _refuse_two_booleans(a, b)
    if type(b) is float and b == 0:
        return a
    return -b if type(a) is float and a == 0 else Symbol("-", (a, b))


def _multiply(a: Any, b: Any) -> Any:
    if type(a) is float:
        a, b = b, a
    if type(b) is not float:
        return Symbol("*", (a, b))
    if a.operator == "*" and type(a.operands[1]) is float and 1e-9 < abs(b * a.operands[1]) < 1e9:
        a, b = a.operands[0], b * a.operands[1]
    return a if b == 1 and not _is_boolean(a) else Symbol("*", (a, b))


def _divide(a: Any, b: Any) -> Any:
    is_power_of_two = type(b) is float and abs(math.frexp(b)[0]) == 0.5
    return _multiply(a, 1 / b) if is_power_of_two else Symbol("/", (a, b))


def _power(a: Any, b: Any) -> Any:
    if type(b) is float and b in (1, 2):
        return a if b == 1 else Symbol("*", (a, a))
    return Symbol("**", (a, b))


class Symbol(Scalar):
    """A real number. It is a leaf if `operator` is None, and else a function of its operands.

    The operator is one of `OPERATORS`, or a name from `outer`. A product or a sum of a symbol and
    a float has the float second.
    """

    __slots__ = ("operands", "operator")

    dtype = np.dtype(np.float64)
    imag = 0.0

    def __init__(
        self, operator: str | None = None, operands: "tuple[Symbol | float, ...]" = ()
    ) -> None:
        self.operator = operator
        self.operands = operands

    __add__, __radd__ = _binary("add", _add), _binary("add", _add, reflected=True)
    __sub__, __rsub__ = _binary("sub", _subtract), _binary("sub", _subtract, reflected=True)
    __mul__, __rmul__ = _binary("mul", _multiply), _binary("mul", _multiply, reflected=True)
    __truediv__ = _binary("truediv", _divide)
    __rtruediv__ = _binary("truediv", _divide, reflected=True)
    __pow__, __rpow__ = _binary("pow", _power), _binary("pow", _power, reflected=True)

    # These three make the assumptions that `Trace` lists. Without a trace they assume nothing.

    def __hash__(self) -> int:
        if (current := trace.current.get()) is None:
            if trace.is_unhashable.get():
                raise ValueNeededError("a hash needs the value of a symbol")
            return id(self) >> 4
        current.assume("bit", id(self), self)
        current.hashed.add(id(self))
        return 0

    def __eq__(self, other: object) -> Any:
        current = trace.current.get()
        if current is not None and id(self) in current.hashed:
            return True
        return _equal(self, other)

    def __bool__(self) -> bool:  # type: ignore[override]
        current = trace.current.get()
        if current is not None and self.operator in ("equal", "greater_equal", "less_equal"):
            subject, number = self.operands
            test = (self.operator, number) if type(number) is float else None
            if test in (("greater_equal", 0), ("less_equal", 1)):
                current.assume(f"{self.operator} {number:g}", id(subject), subject)
                return True
            if test and (self.operator == "greater_equal" or test == ("equal", 1)):
                kind = "not 1" if self.operator == "equal" else f"below {number}"
                current.assume(kind, id(subject), subject)
                return False
        raise ValueNeededError("a truth test needs the value of a symbol")

    def __repr__(self) -> str:
        """Equal expressions have one text, so that PennyLane's hash of a rounded angle repeats."""
        texts: dict[int, str] = {}
        for node in nodes([self]):
            parts = [texts.get(id(x)) or repr(x) for x in node.operands]
            digest = hash(f"{node.operator}{parts}") if parts else id(node)
            texts[id(node)] = f"<symbol {digest:#x}>"
        return texts[id(self)]

    def __neg__(self) -> Any:
        return _multiply(self, -1.0)

    sin, cos, tan = _unary("sin"), _unary("cos"), _unary("tan")
    arcsin, arccos, arctan = _unary("asin"), _unary("acos"), _unary("atan")
    exp, log, sqrt, tanh = _unary("exp"), _unary("log"), _unary("sqrt"), _unary("tanh")
    conjugate = conj = Scalar.__pos__

    @property
    def real(self) -> Self:
        return self

    def astype(self, dtype: Any, **_: Any) -> Any:
        kind = np.dtype(dtype).kind
        if kind in "iu":
            return outer("trunc", self)
        if kind not in "fcO":
            raise ValueNeededError(f"conversion to {np.dtype(dtype)} needs the value of a symbol")
        return ComplexSymbol(self, 0.0) if kind == "c" else self * 1.0


def _complex_binary(name: str, *, reflected: bool = False) -> Callable[[Any, Any], Any]:
    return lambda self, other: _mixed(name, self, other, reflected)


class ComplexSymbol(Scalar):
    """A complex number. Each part is a `Symbol` or a float, and is 0.0 where that is known."""

    __slots__ = ("_parts",)

    dtype = np.dtype(np.complex128)

    def __init__(self, real: Any, imag: Any) -> None:
        self._parts = real, imag
        if (current := trace.current.get()) is not None:
            current.unread[id(self)] = self

    def _part(self, place: int) -> Any:
        if (current := trace.current.get()) is not None:
            current.unread.pop(id(self), None)
        return self._parts[place]

    @property
    def real(self) -> Any:
        return self._part(0)

    @property
    def imag(self) -> Any:
        return self._part(1)

    __add__, __radd__ = _complex_binary("add"), _complex_binary("add", reflected=True)
    __sub__, __rsub__ = _complex_binary("sub"), _complex_binary("sub", reflected=True)
    __mul__, __rmul__ = _complex_binary("mul"), _complex_binary("mul", reflected=True)
    __truediv__ = _complex_binary("truediv")
    __rtruediv__ = _complex_binary("truediv", reflected=True)
    __pow__ = __rpow__ = needs_value("a complex power")

    def __neg__(self) -> "ComplexSymbol":
        return ComplexSymbol(-self.real, -self.imag)

    def conjugate(self) -> "ComplexSymbol":
        return ComplexSymbol(self.real, -self.imag)

    conj = conjugate

    def exp(self) -> "ComplexSymbol":
        length = np.exp(self.real)
        return ComplexSymbol(_times(length, np.cos(self.imag)), _times(length, np.sin(self.imag)))

    def astype(self, dtype: Any, **_: Any) -> Any:
        return self if np.dtype(dtype).kind in "cO" else self.real.astype(dtype)

    # NumPy takes an array of objects for real, and would say that its imaginary part is zero.
    __array__ = needs_value("an array of complex numbers")


def is_zero(part: Any) -> bool:
    """Whether a part of a complex symbol is zero for all values."""
    return not isinstance(part, Symbol) and bool(part == 0)


def _number(value: Any) -> float | complex | None:
    """Converts a plain number to Python's, and gives None for anything else."""
    if isinstance(value, (int, float)):
        return float(value)
    if isinstance(value, np.ndarray) and value.ndim == 0 and value.dtype.kind in "biufc":
        value = value.item()
    if isinstance(value, numbers.Real | np.bool_):
        return float(value)
    return complex(value) if isinstance(value, numbers.Complex) else None


def _times(a: Any, b: Any) -> Any:
    return 0.0 if is_zero(a) or is_zero(b) else a * b


_UFUNCS: dict[str, Any] = {
    "add": np.add,
    "sub": np.subtract,
    "mul": np.multiply,
    "truediv": np.divide,
    "pow": np.power,
}


def _mixed(name: str, symbol: Scalar, other: Any, reflected: bool) -> Any:
    """Applies an arithmetic operator, unless both operands are real scalars."""
    scalar = other if isinstance(other, Scalar) else _number(other)
    if scalar is not None:
        return _of_complex(name, scalar, symbol) if reflected else _of_complex(name, symbol, scalar)
    if isinstance(other, Operator | PauliWord | PauliSentence):
        return _with_operator(name, symbol, other, reflected)
    if isinstance(other, list | tuple) or hasattr(other, "dtype"):
        return _apply(_UFUNCS[name], symbol, other, reflected)
    return NotImplemented


def _of_complex(name: str, left: Any, right: Any) -> ComplexSymbol:
    a, b, c, d = left.real, left.imag, right.real, right.imag
    if name == "mul":
        return ComplexSymbol(_times(a, c) - _times(b, d), _times(a, d) + _times(b, c))
    if name == "truediv":
        if not is_zero(d):
            product = _of_complex("mul", left, right.conjugate())
            a, b, c = product.real, product.imag, _times(c, c) + d * d
        return ComplexSymbol(0.0 if is_zero(a) else a / c, 0.0 if is_zero(b) else b / c)
    if name == "pow":
        raise ValueNeededError("a complex power needs the value of a symbol")
    combine = getattr(operator, name)
    return ComplexSymbol(combine(a, c), combine(b, d))


def _with_operator(name: str, symbol: Any, op: Any, reflected: bool) -> Any:
    """Does what PennyLane's operators do with a number, as they do not take a symbol for one."""
    if isinstance(op, PauliWord | PauliSentence):
        op = op.operation()
    if name == "mul" or (name == "truediv" and reflected):
        return qml.s_prod(symbol if name == "mul" else 1 / symbol, op, lazy=False)
    if name == "pow" and reflected:
        return qml.pow(op, symbol)
    if name in ("add", "sub"):
        multiple = qml.s_prod(symbol, qml.Identity(op.wires))
        combine = getattr(operator, name)
        return combine(op, multiple) if reflected else combine(multiple, op)
    return NotImplemented
