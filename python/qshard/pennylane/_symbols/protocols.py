"""Gives the classes of symbols the methods through which other libraries find their arithmetic.

The functions behind these methods need the classes, so the classes cannot define them.
"""

import functools
import math
from collections.abc import Callable
from typing import Any

import autoray
import numpy as np

from . import numpy_names, torch_names
from .arrays import Symbols, wrapped
from .scalars import ComplexSymbol, Scalar, Symbol, needs_value

# Arrays and tensors both have these methods, but their arguments or their meanings differ.
_SHARED_METHODS = (
    *("clip", "cumsum", "flatten", "max", "mean", "min", "prod", "repeat", "squeeze", "std"),
    *("sum", "transpose", "var"),
)


def _array_ufunc(_: Any, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
    return numpy_names.apply_ufunc(ufunc, method, inputs, options)


def _array_function(_: Any, function: Any, types: Any, args: Any, options: Any) -> Any:
    return numpy_names.apply_function(function, args, options)


def _torch_function(_: type, function: Any, types: Any, args: Any, options: Any = None) -> Any:
    return torch_names.call(function.__name__, *args, **options or {})


def _method_of_tensor(value: Any, name: str) -> Any:
    if name.startswith("_") or name not in torch_names.FUNCTIONS:
        raise AttributeError(f"symbols have no attribute {name!r}")
    return functools.partial(torch_names.call, name, value)


def _attribute_of_scalar(symbol: Symbol, name: str) -> Any:
    """On a plain array of objects, a ufunc calls the method of its own name on each entry."""
    if name == "T":
        return symbol
    if name in numpy_names.FORMULAS:
        return functools.partial(numpy_names.FORMULAS[name], symbol)
    if name not in torch_names.FUNCTIONS and isinstance(getattr(np, name, None), np.ufunc):
        return needs_value(name)
    return _method_of_tensor(symbol, name)


def _shared_method(name: str) -> Callable[..., Any]:
    """Makes a method behave as PyTorch's if the array stands for a tensor, and else as NumPy's."""
    of_numpy = getattr(np if name in ("mean", "std", "var") else np.ndarray, name)

    def method(self: Symbols, *args: Any, **options: Any) -> Any:
        may_differ = args or options or name in ("std", "var")
        if may_differ and torch_names.stands_for_tensor(self):
            return torch_names.call(name, self, *args, **options)
        return of_numpy(self, *args, **options)

    return method


class _Size(int):
    """An array's `size`, which is a number in NumPy and a method in PyTorch."""

    shape: tuple[int, ...]

    def __call__(self, dim: int | None = None) -> Any:
        return self.shape if dim is None else self.shape[dim]


def _size(array: Symbols) -> _Size:
    size = _Size(math.prod(array.shape))
    size.shape = array.shape
    return size


def _view(array: Symbols, *args: Any, **options: Any) -> Any:
    is_shape = args and isinstance(args[0], int | tuple | list)
    return array.reshape(*args) if is_shape else np.ndarray.view(array, *args, **options)


def install() -> None:
    common = {
        "__array_priority__": 200,  # above JAX's, and below those of PyTorch and of operators
        "__array_function__": _array_function,
        "__torch_function__": classmethod(_torch_function),
    }
    attributes: dict[type, dict[str, Any]] = {
        Scalar: common | {"_ufunc": _array_ufunc},
        # A real symbol has no `__array_ufunc__`, because pennylane.numpy gives a wrong result for
        # a tensor of no axes whose entry has one. Its priority makes NumPy's operators defer to it.
        Symbol: {
            "__array_wrap__": lambda _, array, *context: wrapped(array),
            "__getattr__": _attribute_of_scalar,
        },
        ComplexSymbol: {"__array_ufunc__": _array_ufunc},
        Symbols: {
            **common,
            "__array_ufunc__": _array_ufunc,
            "__getattr__": _method_of_tensor,
            "size": property(_size),
            "view": _view,
            **{name: _shared_method(name) for name in _SHARED_METHODS},
        },
    }
    for kind, own in attributes.items():
        for name, value in own.items():
            setattr(kind, name, value)
    # This makes qml.math call NumPy's functions on scalar symbols, as it does on their arrays.
    autoray.register_backend(Symbol, "numpy")
    autoray.register_backend(ComplexSymbol, "numpy")
