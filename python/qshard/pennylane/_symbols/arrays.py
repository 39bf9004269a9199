"""Arrays of symbols, and conversions between them and other arrays."""

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from .._arrays.values import framework_of, is_constant
from . import trace
from .errors import ValueNeededError
from .scalars import ComplexSymbol, Scalar, Symbol, nodes, outer


class TrainedValueError(Exception):
    """A tensor would become a constant of the circuit, and so lose its gradient."""


class Symbols(np.ndarray[Any, np.dtype[np.object_]]):
    """An array whose entries are real symbols or real numbers. It has at least one axis.

    protocols.py adds the methods through which NumPy and PyTorch find its arithmetic.
    """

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
    def dtype(self) -> Any:
        """A user's function sees the type of the numbers that the symbols stand for."""
        return np.dtype(object) if trace.current.get() is None else Symbol.dtype

    def dot(self, other: Any) -> Any:  # type: ignore[override]
        return np.dot(self, other)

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
        array = np.asarray(value)
        return array.dtype.hasobject and any(map(is_symbolic, array.flat))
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
    if name not in ("autograd", "torch", "jax") or not hasattr(type(value), "ndim"):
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
    if not (isinstance(value, np.ndarray) and np.asarray(value).dtype.hasobject):
        return value
    if not value.ndim:
        return value.item()
    if set(map(type, value.flat)) - {Symbol, float}:
        entries(value)  # This refuses complex entries.
    return value.view(Symbols)


def each(function: Callable[..., Any], *arrays: Any) -> Any:
    """Applies a function of scalars to arrays that broadcast."""
    return wrapped(np.frompyfunc(function, len(arrays), 1)(*plain(arrays)))


def leaf_ids(value: Any) -> frozenset[int]:
    return frozenset(id(node) for node in nodes(entries(value)) if node.operator is None)
