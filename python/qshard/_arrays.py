"""NumPy's arrays of any kind to the library's dense rows, and back."""

import functools
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _shapes
from ._checks import refusal
from ._shapes import Shape

Array = NDArray[Any]

FLOAT32, FLOAT64 = np.dtype(np.float32), np.dtype(np.float64)


@functools.cache
def complex_type(real: np.dtype[Any]) -> np.dtype[Any]:
    return np.result_type(real, np.complex64)


@functools.lru_cache(maxsize=64)
def _is_real(dtype: np.dtype[Any]) -> bool:
    """Types from outside NumPy, such as bfloat16, have no kind, but do say how they cast."""
    return dtype.kind in "biuf" or (dtype.kind == "V" and np.can_cast(dtype, FLOAT64))


@functools.lru_cache(maxsize=64)
def working_type(*dtypes: np.dtype[Any]) -> np.dtype[Any]:
    return FLOAT32 if _shapes.is_single(*(dtype.name for dtype in dtypes)) else FLOAT64


@functools.lru_cache(maxsize=64)
def call_type(
    sizes: _shapes.Sizes, x: np.dtype[Any] | None, w: np.dtype[Any] | None
) -> np.dtype[Any]:
    """The type in which a call runs, given those of its inputs and weights."""
    return working_type(*_shapes.deciding(sizes, x, w))


@functools.lru_cache(maxsize=64)
def gradient_type(dtype: np.dtype[Any]) -> np.dtype[Any]:
    return dtype.newbyteorder("=") if "float" in dtype.name else FLOAT64


def numbers(name: str, value: ArrayLike, *, allow_complex: bool = False) -> Array:
    if type(value) is not np.ndarray:
        if isinstance(value, np.ndarray) and np.ma.is_masked(value):
            raise ValueError(f"{name} has masked entries; every entry must be a number")
        try:
            value = np.asarray(value)
        except (TypeError, ValueError, RuntimeError) as error:  # the last from a tensor in a graph
            raise refusal(name, value, f"an array of numbers ({error})") from None
    if not (_is_real(value.dtype) or (allow_complex and value.dtype.kind == "c")):
        kinds = "real or complex" if allow_complex else "real"
        raise ValueError(f"{name} has dtype {value.dtype}; it must hold {kinds} numbers")
    return value


def dense(array: Array, batch: Shape, dtype: np.dtype[Any]) -> Array:
    """The array with these leading axes, as the library reads it. It is copied only if need be."""
    if array.shape[:-1] != batch:
        array = np.broadcast_to(array, (*batch, array.shape[-1]))
    array = np.ascontiguousarray(array, dtype)
    return array if array.flags.aligned else array.copy()


def gradient_of(argument: Array, gradient: Array) -> Array:
    """Undoes `dense`: sums over the axes that were broadcast, and gives the argument's type."""
    if gradient.shape != argument.shape:
        axes = _shapes.spread_axes(argument.shape, gradient.shape)
        gradient = gradient.sum(axes, dtype=FLOAT64).reshape(argument.shape)
    return gradient.astype(gradient_type(argument.dtype), copy=False)
