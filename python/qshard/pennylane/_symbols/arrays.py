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

from .._values import framework_of, is_constant
from . import torch_names, trace
from .scalars import ComplexSymbol, Scalar, Symbol, ValueNeededError, needs_value, nodes, outer


class TrainedValueError(Exception):
    """A tensor would become a constant of the circuit, and so lose its gradient."""


class Symbols(np.ndarray[Any, np.dtype[np.object_]]):
    """An array whose entries are real symbols or real numbers. It has at least one axis."""

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        return apply_ufunc(ufunc, method, inputs, options)

    def __array_function__(self, function: Any, types: Any, args: Any, options: Any) -> Any:
        return apply_function(function, args, options)

    @classmethod
    def __torch_function__(cls, function: Any, types: Any, args: Any, options: Any = None) -> Any:
        return apply_torch_function(function, args, options)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name not in torch_names.FUNCTIONS:
            raise AttributeError(f"an array of symbols has no attribute {name!r}")
        return functools.partial(_call_torch_method, name, self)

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
        kind = np.dtype(dtype).kind
        if kind not in "fiuO":
            raise ValueNeededError(f"conversion to {np.dtype(dtype)} needs the values of symbols")
        return np.trunc(self) if kind in "iu" else self.copy()

    def detach(self) -> Any:
        return each(functools.partial(outer, "detach"), self)

    @property
    def size(self) -> int:
        size = torch_names.Size(math.prod(self.shape))
        size.shape = self.shape
        return size

    def view(self, *args: Any, **options: Any) -> Any:
        is_shape = args and isinstance(args[0], int | tuple | list)
        return self.reshape(*args) if is_shape else super().view(*args, **options)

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


def _shared_method(name: str) -> Callable[..., Any]:
    """Makes a method behave as PyTorch's if the array stands for a tensor, and else as NumPy's."""
    of_numpy = getattr(Symbols, name)

    def method(self: Symbols, *args: Any, **options: Any) -> Any:
        if not args and not options and name not in ("std", "var"):
            return of_numpy(self)
        if torch_names.stands_for_tensor(self):
            return _call_torch_method(name, self, *args, **options)
        return of_numpy(self, *args, **options)

    return method


_STATISTICS = {np.mean: Symbols.mean, np.var: Symbols.var, np.std: Symbols.std}
for _name in torch_names.SHARED_METHODS:
    setattr(Symbols, _name, _shared_method(_name))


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
    array = np.asarray(constant(value))
    if array.dtype.kind in "biuf":
        return list(array.astype(float).ravel().tolist())
    return [entry if type(entry) is Symbol else _real(entry) for entry in array.flat]


def _real(entry: Any) -> Symbol | float:
    if isinstance(entry, np.ndarray):
        return entries(entry.item())[0]
    if isinstance(entry, ComplexSymbol | complex | np.complexfloating):
        raise ValueNeededError("an array of symbols cannot hold complex numbers")
    return float(entry)


def constant(value: Any) -> Any:
    """Converts a framework's tensor to NumPy, unless it is trained. Other values stay the same."""
    name = framework_of(value)
    if name not in ("autograd", "torch", "jax") or not hasattr(value, "shape"):
        return value
    if not is_constant(value):
        raise TrainedValueError
    return value.numpy(force=True) if name == "torch" else np.asarray(value)


def plain(value: Any) -> Any:
    """Replaces symbols and their arrays with NumPy's own arrays, also within lists and tuples."""
    if isinstance(value, Scalar):
        return np.fromiter([value], object, 1).reshape(())
    if type(value) in (list, tuple):
        return type(value)(map(plain, value))
    return np.asarray(value) if isinstance(value, np.ndarray) else constant(value)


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


def each(function: Callable[..., Any], *arrays: Any) -> Any:
    """Applies a function of scalars to arrays that broadcast."""
    return wrapped(np.frompyfunc(function, len(arrays), 1)(*plain(arrays)))


def _method(name: str) -> Callable[[Any], Any]:
    def apply(x: Any) -> Any:
        if not hasattr(type(x), name):
            raise ValueNeededError(f"the {name} of a complex number needs the value of a symbol")
        return getattr(x, name)()

    return apply


_OUTER_UFUNCS = (
    *("absolute", "sign", "floor", "ceil", "trunc", "rint", "remainder", "arctan2"),
    *("maximum", "minimum", "equal", "not_equal", "less", "less_equal", "greater", "greater_equal"),
)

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
    **{name: functools.partial(outer, name) for name in _OUTER_UFUNCS},
    "fabs": abs,
    "floor_divide": lambda x, y: np.rint((x - x % y) / y),
    "clip": lambda x, low, high: np.minimum(np.maximum(x, low), high),
}

# NumPy's own loops over objects are right for these, and can also reduce and accumulate.
_OWN_LOOPS = frozenset(("add", "subtract", "multiply", "divide", "matmul", "vecdot", "matvec"))


_SCALARS = (Scalar, np.generic, float, int, complex)


def _of_scalars(ufunc: np.ufunc, *operands: Any) -> Any:
    if not any(map(is_symbolic, operands)):
        return ufunc(*operands).item()
    if ufunc.__name__ not in _FORMULAS:
        raise ValueNeededError(f"{ufunc.__name__} needs the value of a symbol")
    return _FORMULAS[ufunc.__name__](
        *[x.item() if isinstance(x, np.generic) else x for x in operands]
    )


def apply_ufunc(ufunc: np.ufunc, method: str, inputs: Any, options: dict[str, Any]) -> Any:
    is_scalar = (
        len(inputs) < 3 and isinstance(inputs[0], _SCALARS) and isinstance(inputs[-1], _SCALARS)
    )
    if is_scalar and method == "__call__" and not options:
        return _of_scalars(ufunc, *inputs)
    options = {name: plain(value) for name, value in options.items()}
    if options.get("dtype") is not None and np.dtype(options["dtype"]).kind == "f":
        del options["dtype"]
    if any(not out.dtype.hasobject for out in options.get("out", ())):
        raise ValueNeededError("storing into an array of numbers needs the value of a symbol")
    if ufunc.__name__ not in _OWN_LOOPS:
        # An identity of None lets a reduction, such as `max`, take several axes.
        of_scalars = functools.partial(_of_scalars, ufunc)
        ufunc = np.frompyfunc(of_scalars, ufunc.nin, ufunc.nout, identity=None)
    return wrapped(getattr(ufunc, method)(*plain(inputs), **options))


def _is_real(value: Any) -> Any:
    return np.asarray(value.imag == 0, bool)[()]


def _real_if_close(value: Any, tol: float = 100) -> Any:
    return value.real if _is_real(value).all() else value


def _where(condition: Any, *choices: Any) -> Any:
    if not is_symbolic(condition):
        return wrapped(np.where(plain(condition), *plain(choices)))
    if not choices:
        raise ValueNeededError("where needs the value of a symbol")
    return each(functools.partial(outer, "where"), condition, *choices)


def leaf_ids(value: Any) -> frozenset[int]:
    return frozenset(id(node) for node in nodes(entries(value)) if node.operator is None)


def _allclose(a: Any, b: Any, *_: Any, **__: Any) -> bool:
    """Makes the assumption about norms that `Trace` lists."""
    current = trace.current.get()
    is_norm = isinstance(a, Symbol) and a.operator == "sqrt" and type(b) is float and b == 1
    if current is None or not is_norm:
        raise ValueNeededError("allclose needs the value of a symbol")
    current.assume("norm", leaf_ids(a), a)
    return True


def _round(value: Any, decimals: int = 0) -> Any:
    return np.rint(value * 10.0**decimals) / 10.0**decimals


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
    **_STATISTICS,
    np.allclose: _allclose,
    np.where: _where,
    **dict.fromkeys((np.round, np.around), _round),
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


def _without_tensors(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return (
            list(map(_without_tensors, value))
            if isinstance(value, list)
            else tuple(map(_without_tensors, value))
        )
    return constant(value)


def _call_torch_method(name: str, /, *args: Any, **options: Any) -> Any:
    options = {key: _without_tensors(value) for key, value in options.items()}
    return torch_names.call(name, _without_tensors(args), options)


def apply_torch_function(function: Any, args: Any, options: dict[str, Any] | None) -> Any:
    result = _call_torch_method(function.__name__, *args, **options or {})
    if (current := trace.current.get()) is not None and is_symbolic(result):
        current.tensors |= {id(x): x for x in entries(result)}
    return result


def attribute_of_scalar(symbol: Symbol, name: str) -> Any:
    """Gives a symbol some methods of arrays, and one for each ufunc, for loops over objects."""
    if name == "T":
        return symbol
    if name in _FORMULAS:
        return functools.partial(_FORMULAS[name], symbol)
    if name in torch_names.FUNCTIONS and not name.startswith("_"):
        return functools.partial(_call_torch_method, name, symbol)
    if isinstance(getattr(np, name, None), np.ufunc):
        return needs_value(name)
    raise AttributeError(f"a symbol has no attribute {name!r}")
