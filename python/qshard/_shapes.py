"""The rules of shape and precision, on plain tuples and names, for every face to share."""

from collections.abc import Sequence
from typing import NamedTuple

Shape = tuple[int, ...]

SINGLE_TYPES = ("float32", "float16", "bfloat16")


class Sizes(NamedTuple):
    n_wires: int
    n_inputs: int
    n_weights: int
    n_outputs: int  # as users count them: an amplitude is one, and two columns to the library
    is_state: bool
    n_bits: int  # of a sample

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


def is_single(dtype_name: str) -> bool:
    """Whether a call is in float32, given the type of its inputs or, without any, its weights."""
    return dtype_name in SINGLE_TYPES


def count(shape: Sequence[int]) -> int:
    product = 1
    for length in shape:
        product *= length
    return product


def leading_axes(name: str, shape: Sequence[int] | None, columns: int, noun: str) -> Shape:
    """All axes but the last, which must have the circuit's `columns`. None stands for none."""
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
    """Checks the shapes of a call's two arguments, which are None where the argument is."""
    batch = leading_axes(names[0], input_shape, sizes.n_inputs, "inputs")
    models = leading_axes(names[1], weight_shape, sizes.n_weights, "weights")
    if models:
        batch = broadcast(batch, models, names)
    rows = count(batch)
    return Layout(batch, rows, 1 if count(models) == 1 else rows)


def spread_axes(shape: Sequence[int], full: Sequence[int]) -> Shape:
    """The axes of `full` along which an argument of `shape` repeats, and its gradient adds up."""
    padded = (1,) * (len(full) - len(shape)) + tuple(shape)
    return tuple(axis for axis in range(len(full)) if padded[axis] != full[axis])


def require_outputs(sizes: Sizes) -> None:
    if not sizes.n_outputs:
        raise ValueError("the circuit has no outputs; it needs one from expval, probs or state")
