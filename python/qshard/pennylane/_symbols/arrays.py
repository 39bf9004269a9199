"""Arrays of symbols, and NumPy's functions of symbols.

NumPy moves, adds and multiplies the entries of an array of objects by itself. This file supplies
the functions that NumPy lacks for objects, and those that it would answer wrongly.
"""

import functools
import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from .scalars import ComplexSymbol, Scalar, Symbol, ValueNeededError, needs_value


class Symbols(np.ndarray[Any, np.dtype[np.object_]]):
    """An array whose entries are real symbols or real numbers. It has at least one axis."""

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        return apply_ufunc(ufunc, method, inputs, options)

    def __array_function__(self, function: Any, types: Any, args: Any, options: Any) -> Any:
        return apply_function(function, args, options)

    def __getitem__(self, index: Any) -> Any:
        item = super().__getitem__(index)
        return item[()] if isinstance(item, np.ndarray) and not item.ndim else item

    def __repr__(self) -> str:
        # PennyLane hashes an operator's parameters by their text, so no entry may be left out.
        return f"Symbols({plain(self).tolist()})"

    __str__ = __repr__

    @property  # type: ignore[misc]
    def imag(self) -> Any:
        entries(self)  # This refuses a complex number that was assigned to an entry.
        return np.zeros(self.shape)

    def astype(self, dtype: Any, *_: Any, **__: Any) -> Any:
        if np.dtype(dtype).kind not in "fO":
            raise ValueNeededError(f"conversion to {np.dtype(dtype)} needs the values of symbols")
        return self.copy()

    def dot(self, other: Any) -> Any:  # type: ignore[override]
        return np.dot(self, other)

    # NumPy's own statistics convert their result to its dtype, which for a symbol is float64.

    def mean(self, axis: Any = None, *, keepdims: bool = False) -> Any:  # type: ignore[override]
        total = np.sum(self, axis, keepdims=keepdims)
        return total / (self.size // np.size(total))

    def var(self, axis: Any = None, *, ddof: int = 0, keepdims: bool = False) -> Any:  # type: ignore[override]
        total = np.sum((self - np.mean(self, axis, keepdims=True)) ** 2, axis, keepdims=keepdims)
        return total / (self.size // np.size(total) - ddof)

    def std(self, axis: Any = None, **options: Any) -> Any:  # type: ignore[override]
        return np.sqrt(np.var(self, axis, **options))

    def unwrap(self) -> Any:
        """Gives a plain array. The ufuncs of pennylane.numpy call this on each operand."""
        return plain(self)


def fresh(shape: tuple[int, ...]) -> Any:
    """Makes new leaves: a `Symbol` for the shape (), and else `Symbols`."""
    if not shape:
        return Symbol()
    count = math.prod(shape)
    return np.fromiter((Symbol() for _ in range(count)), object, count).reshape(shape).view(Symbols)


def is_symbolic(value: Any) -> bool:
    """Whether the value is a symbol, or an array with a symbol in it."""
    if isinstance(value, np.ndarray):
        return value.dtype.hasobject and any(map(is_symbolic, np.asarray(value).flat))
    return isinstance(value, Scalar)


def entries(value: Any) -> list[Symbol | float]:
    """The entries of a real symbol, number or array, in row-major order."""
    if type(value) is Symbol:
        return [value]
    array = np.asarray(value)
    if array.dtype.kind in "biuf":
        return list(array.astype(float).ravel().tolist())
    return [entry if type(entry) is Symbol else _real(entry) for entry in array.flat]


def _real(entry: Any) -> Symbol | float:
    if isinstance(entry, np.ndarray):
        return entries(entry.item())[0]
    if isinstance(entry, ComplexSymbol | complex | np.complexfloating):
        raise ValueNeededError("an array of symbols cannot hold complex numbers")
    return float(entry)


def plain(value: Any) -> Any:
    """Replaces symbols and their arrays with NumPy's own arrays, also within lists and tuples."""
    if isinstance(value, Scalar):
        return np.fromiter([value], object, 1).reshape(())
    if type(value) in (list, tuple):
        return type(value)(map(plain, value))
    return np.asarray(value) if isinstance(value, np.ndarray) else value


def wrapped(value: Any) -> Any:
    """Undoes `plain` for a result."""
    if type(value) in (list, tuple):
        return type(value)(map(wrapped, value))
    if not (isinstance(value, np.ndarray) and value.dtype.hasobject):
        return value
    if not value.ndim:
        return value.item()
    if set(map(type, value.flat)) - {Symbol, float}:
        entries(value)  # This refuses complex entries.
    return value.view(Symbols)


def _method(name: str) -> Callable[[Any], Any]:
    def apply(x: Any) -> Any:
        if not hasattr(type(x), name):
            raise ValueNeededError(f"the {name} of a complex number needs the value of a symbol")
        return getattr(x, name)()

    return apply


# The formula of each ufunc, for scalars of which at least one is a symbol.
_FORMULAS: dict[str, Callable[..., Any]] = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "divide": operator.truediv,
    "power": operator.pow,
    "float_power": operator.pow,
    "negative": operator.neg,
    "positive": operator.pos,
    **{name: _method(name) for name in ("sin", "cos", "tan", "arcsin", "arccos", "arctan")},
    **{name: _method(name) for name in ("exp", "log", "sqrt", "tanh", "conjugate")},
    "square": lambda x: x * x,
    "reciprocal": lambda x: 1 / x,
    "hypot": lambda x, y: np.sqrt(x * x + y * y),
    "exp2": lambda x: 2**x,
    "expm1": lambda x: np.exp(x) - 1,
    "log1p": lambda x: np.log(1 + x),
    "log2": lambda x: np.log(x) / math.log(2),
    "log10": lambda x: np.log(x) / math.log(10),
    "sinh": lambda x: (np.exp(x) - np.exp(-x)) / 2,
    "cosh": lambda x: (np.exp(x) + np.exp(-x)) / 2,
    "arctanh": lambda x: np.log((1 + x) / (1 - x)) / 2,
    "expit": lambda x: (np.tanh(x / 2) + 1) / 2,  # SciPy's name for the sigmoid
    **dict.fromkeys(("deg2rad", "radians"), lambda x: x * (math.pi / 180)),
    **dict.fromkeys(("rad2deg", "degrees"), lambda x: x * (180 / math.pi)),
}

# NumPy's own loops over objects are right for these, and can also reduce and accumulate.
_OWN_LOOPS = frozenset(("add", "subtract", "multiply", "divide", "matmul", "vecdot", "matvec"))


_SCALARS = (Scalar, np.generic, float, int, complex)


def _of_scalars(ufunc: np.ufunc, *operands: Any) -> Any:
    if not (isinstance(operands[0], Scalar) or isinstance(operands[-1], Scalar)):
        return ufunc(*operands).item()
    if ufunc.__name__ not in _FORMULAS:
        raise ValueNeededError(f"{ufunc.__name__} needs the value of a symbol")
    return _FORMULAS[ufunc.__name__](
        *[x.item() if isinstance(x, np.generic) else x for x in operands]
    )


def apply_ufunc(ufunc: np.ufunc, method: str, inputs: Any, options: dict[str, Any]) -> Any:
    is_scalar = isinstance(inputs[0], _SCALARS) and isinstance(inputs[-1], _SCALARS)
    if is_scalar and method == "__call__" and not options:
        return _of_scalars(ufunc, *inputs)
    options = {name: plain(value) for name, value in options.items()}
    if options.get("dtype") is not None and np.dtype(options["dtype"]).kind == "f":
        del options["dtype"]
    if any(not out.dtype.hasobject for out in options.get("out", ())):
        raise ValueNeededError("storing into an array of numbers needs the value of a symbol")
    if ufunc.__name__ not in _OWN_LOOPS:
        ufunc = np.frompyfunc(functools.partial(_of_scalars, ufunc), ufunc.nin, ufunc.nout)
    return wrapped(getattr(ufunc, method)(*plain(inputs), **options))


def _is_real(value: Any) -> Any:
    return np.equal(value.imag, 0)


def _real_if_close(value: Any, tol: float = 100) -> Any:
    return value.real if _is_real(value).all() else value


_FUNCTIONS: dict[Any, Callable[..., Any]] = {
    np.shape: operator.attrgetter("shape"),
    np.ndim: operator.attrgetter("ndim"),
    np.real: operator.attrgetter("real"),
    np.imag: operator.attrgetter("imag"),
    np.isreal: _is_real,
    np.iscomplex: lambda value: ~_is_real(value),
    np.isrealobj: lambda value: not isinstance(value, ComplexSymbol),
    np.iscomplexobj: lambda value: isinstance(value, ComplexSymbol),
    np.real_if_close: _real_if_close,
    np.mean: Symbols.mean,
    np.var: Symbols.var,
    np.std: Symbols.std,
    np.astype: lambda value, dtype, **_: value.astype(dtype),
    **{function: needs_value(function.__name__) for function in (np.angle, np.nan_to_num)},
}


def apply_function(function: Any, args: Any, options: dict[str, Any]) -> Any:
    if function in _FUNCTIONS:
        return _FUNCTIONS[function](*args, **options)
    try:
        return wrapped(function(*plain(args), **{k: plain(v) for k, v in options.items()}))
    except TypeError as error:  # NumPy has the function only for arrays of numbers.
        raise ValueNeededError(f"{function.__name__} needs the value of a symbol") from error


_OF_ARRAYS = frozenset(
    ("T", "dot", "flatten", "mean", "prod", "ravel", "reshape", "squeeze", "sum", "transpose")
)


def attribute_of_scalar(symbol: Symbol, name: str) -> Any:
    """Gives a symbol some methods of arrays, and one for each ufunc, for loops over objects."""
    if name in _FORMULAS:
        return functools.partial(_FORMULAS[name], symbol)
    if isinstance(getattr(np, name, None), np.ufunc):
        return needs_value(name)
    if name not in _OF_ARRAYS:
        raise AttributeError(f"a symbol has no attribute {name!r}")
    found = getattr(plain(symbol).view(Symbols), name)
    return (lambda *a, **k: wrapped(found(*a, **k))) if callable(found) else wrapped(found)
