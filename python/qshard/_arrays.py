"""Converts users' NumPy arrays to the dense rows that the library takes, and gradients back."""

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
    """A type from outside NumPy, such as bfloat16, has the kind "V", so ask how it casts."""
    return dtype.kind in "biuf" or (dtype.kind == "V" and np.can_cast(dtype, FLOAT64))


@functools.lru_cache(maxsize=64)
def working_type(*dtypes: np.dtype[Any]) -> np.dtype[Any]:
    return FLOAT32 if _shapes.is_single(*(dtype.name for dtype in dtypes)) else FLOAT64


@functools.lru_cache(maxsize=64)
def call_type(
    sizes: _shapes.Sizes, x: np.dtype[Any] | None, w: np.dtype[Any] | None
) -> np.dtype[Any]:
    """Returns the type in which a call runs, given the types of its inputs and weights."""
    return working_type(*_shapes.deciding(sizes, x, w))


@functools.lru_cache(maxsize=64)
def gradient_type(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """A gradient has its argument's floating type, and is float64 for any other argument."""
    return dtype.newbyteorder("=") if "float" in dtype.name else FLOAT64


def numbers(name: str, value: ArrayLike, *, allow_complex: bool = False) -> Array:
    """Returns `value` as an array of numbers, or raises a ValueError that names the argument."""
    if type(value) is not np.ndarray:
        if isinstance(value, np.ndarray) and np.ma.is_masked(value):
            raise ValueError(f"{name} has masked entries; every entry must be a number")
        try:
            value = np.asarray(value)
        except (TypeError, ValueError, RuntimeError) as error:
            # The RuntimeError comes from a PyTorch tensor that requires a gradient.
            raise refusal(name, value, f"an array of numbers ({error})") from None
    if not (_is_real(value.dtype) or (allow_complex and value.dtype.kind == "c")):
        kinds = "real or complex" if allow_complex else "real"
        raise ValueError(f"{name} has dtype {value.dtype}; it must hold {kinds} numbers")
    return value


def dense(array: Array, batch: Shape, dtype: np.dtype[Any]) -> Array:
    """Broadcasts to the leading axes `batch`, contiguous and aligned. Copies only if it must."""
    if array.shape[:-1] != batch:
        array = np.broadcast_to(array, (*batch, array.shape[-1]))
    array = np.ascontiguousarray(array, dtype)
    return array if array.flags.aligned else array.copy()


def gradient_of(argument: Array, gradient: Array) -> Array:
    """The transpose of `dense`: sums over the broadcast axes, and casts to the argument's type."""
    if gradient.shape != argument.shape:
        axes = _shapes.broadcast_axes(argument.shape, gradient.shape)
        gradient = gradient.sum(axes, dtype=FLOAT64).reshape(argument.shape)
    return gradient.astype(gradient_type(argument.dtype), copy=False)
