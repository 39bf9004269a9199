"""The rules for the shapes and the precision of a call.

They work on plain tuples and on the names of types, so that every front end can share them.
"""

import functools
from collections.abc import Sequence
from typing import NamedTuple, TypeVar

Shape = tuple[int, ...]
_Argument = TypeVar("_Argument")

# The types whose values float32 holds exactly. The floating ones are given by prefixes of names.
_SHORT_FLOATS = ("float32", "float16", "bfloat16", "float8")
SHORT_INTEGERS = ("bool", "int8", "uint8", "int16", "uint16")


class Sizes(NamedTuple):
    """The sizes of a circuit."""

    n_wires: int
    n_inputs: int
    n_weights: int
    n_outputs: int  # a complex number counts as one output here, and as two columns in the library
    is_state: bool  # whether the output is complex: the state, or a density matrix
    n_bits: int  # the bits in one sample

    def __str__(self) -> str:
        return (
            f"wires={self.n_wires}, inputs={self.n_inputs}, "
            f"weights={self.n_weights}, outputs={self.n_outputs}"
        )


class Layout(NamedTuple):
    """How a call's leading axes become the library's rows."""

    batch: Shape  # the leading axes of both arguments, broadcast
    rows: int
    weight_rows: int  # 1 if all rows share the weights, else `rows`


@functools.lru_cache(maxsize=64)
def is_single(*dtype_names: str) -> bool:
    """Whether a call on arrays of these types runs in float32, and not in float64.

    This is NumPy's promotion: one type must be floating, and float32 must hold all of them exactly.
    """
    others = [name for name in dtype_names if name not in SHORT_INTEGERS]
    return bool(others) and all(name.startswith(_SHORT_FLOATS) for name in others)


def deciding(sizes: Sizes, x: _Argument | None, w: _Argument | None) -> list[_Argument]:
    """Returns the arguments whose types decide a call's precision.

    An argument without columns has no number to round, so it counts only if neither has columns.
    """
    given = [(a, n) for a, n in ((x, sizes.n_inputs), (w, sizes.n_weights)) if a is not None]
    return [argument for argument, columns in given if columns] or [a for a, _ in given[-1:]]


def count(shape: Sequence[int]) -> int:
    product = 1
    for length in shape:
        product *= length
    return product


def leading_axes(name: str, shape: Sequence[int] | None, columns: int, noun: str) -> Shape:
    """Checks that the last axis has the length `columns`, and returns the other axes.

    `shape` is None for an argument that was left out, which is allowed if `columns` is 0.
    """
    if shape is None and not columns:
        return ()
    if shape is None or len(shape) == 0 or shape[-1] != columns:
        came = "is None" if shape is None else f"has shape {tuple(shape)}"
        reason = f"with a column for each of the circuit's {noun}"
        if not columns:
            reason = f"or be None, as the circuit has no {noun}"
        raise ValueError(f"{name} {came}; it must have shape (..., {columns}), {reason}")
    return tuple(shape[:-1])


def broadcast(first: Shape, second: Shape, names: tuple[str, str]) -> Shape:
    extra = len(first) - len(second)
    axes = []
    for a, b in zip((1,) * -extra + first, (1,) * extra + second, strict=True):
        if a != b and a != 1 and b != 1:
            raise ValueError(
                f"{names[0]} has the leading axes {first} and {names[1]} has {second}; "
                "they must broadcast against each other"
            )
        axes.append(b if a == 1 else a)
    return tuple(axes)


def layout(
    sizes: Sizes,
    input_shape: Sequence[int] | None,
    weight_shape: Sequence[int] | None,
    names: tuple[str, str] = ("x", "w"),
) -> Layout:
    """Checks the shapes of a call's inputs and weights. A shape is None if its argument is."""
    batch = leading_axes(names[0], input_shape, sizes.n_inputs, "inputs")
    weight_axes = leading_axes(names[1], weight_shape, sizes.n_weights, "weights")
    if weight_axes:
        batch = broadcast(batch, weight_axes, names)
    rows = count(batch)
    return Layout(batch, rows, 1 if count(weight_axes) == 1 else rows)


def broadcast_axes(shape: Sequence[int], full: Sequence[int]) -> Shape:
    """Returns the axes along which `shape` is broadcast to `full`. A gradient sums over them."""
    padded = (1,) * (len(full) - len(shape)) + tuple(shape)
    return tuple(axis for axis in range(len(full)) if padded[axis] != full[axis])


def require_outputs(sizes: Sizes) -> None:
    if not sizes.n_outputs:
        raise ValueError("the circuit has no outputs; it needs one from expval, probs or state")
