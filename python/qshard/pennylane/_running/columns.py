"""Joins the values of a body's parameters into the circuit's inputs or weights."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from autograd.extend import defjvp_argnums, defvjp_argnums, primitive

from .._arrays.frameworks import Framework
from .._arrays.values import is_plain, shape_of
from .._tapes.body import Layout


def with_equal_rows(inputs: Layout, values: list[Any]) -> tuple[tuple[int, ...], list[Any]]:
    """Gives the batch's axis if there is one, and the values with any batch of one broadcast."""
    lengths = {values[index].shape[0] for index in inputs.columns}
    if len(lengths) == 2 and 1 in lengths:
        lengths.remove(1)
        first, values = np.zeros(max(lengths), int), list(values)
        for index in inputs.columns:
            if values[index].shape[0] == 1:
                values[index] = values[index][first]
    if len(lengths) > 1:
        sizes = " and ".join(map(str, sorted(lengths)))
        raise ValueError(f"the operations have batch sizes of {sizes}; they must match")
    return tuple(lengths), values


def joined(layout: Layout, values: list[Any], rows: tuple[int, ...], framework: Framework) -> Any:
    """An array [*rows, columns] of the framework, which is differentiable by the values."""
    dtype = np.float32 if framework.single else np.float64
    if framework.name == "numpy" or not (layout.scalars or layout.arrays):
        array = _in_numpy(layout, rows, dtype, values)
        return array if framework.name in ("numpy", "autograd") else framework.take(array)
    if framework.name == "autograd":
        return _in_autograd(layout, rows, dtype, *[values[index] for index in layout.columns])
    parts = []
    if layout.plain_scalars or layout.plain_arrays:
        plain = layout._replace(scalars=[], arrays=[])
        parts.append(framework.take(_in_numpy(plain, rows, dtype, values)))
    if layout.scalars:
        parts.append(framework.stack([values[index] for index in layout.scalars], len(rows)))
    parts += [framework.take(values[index]) for index in layout.arrays]
    return side_by_side(parts, rows, framework)


def side_by_side(arrays: list[Any], rows: tuple[int, ...], framework: Framework) -> Any:
    """Joins the entries of arrays that the framework has taken, as [*rows, columns]."""
    if not arrays:
        return framework.take(np.empty((*rows, 0)))
    parts = [_flat(array, rows) for array in arrays]
    return parts[0] if len(parts) == 1 else framework.xp.concatenate(parts, len(rows))


def stacked(scalars: list[Any], framework: Framework) -> Any:
    """A vector of scalars, of which some may be the framework's and some NumPy's."""
    places = list(range(len(scalars)))
    layout = Layout([], [], places, [], {place: slice(place, place + 1) for place in places})
    if framework.name != "autograd":
        scalars = [framework.take(k) if is_plain(k) else k for k in scalars]
    return joined(layout, [k.reshape(()) if shape_of(k) else k for k in scalars], (), framework)


def _flat(array: Any, rows: tuple[int, ...]) -> Any:
    if array.ndim == len(rows) + 1:
        return array
    return array.reshape((*rows, math.prod(array.shape[len(rows) :])))


def _in_numpy(layout: Layout, rows: tuple[int, ...], dtype: Any, values: Any) -> Any:
    parts = []
    for scalars, arrays in (layout.plain_scalars, layout.plain_arrays), layout[2:4]:
        if scalars:
            parts.append(np.array([values[index] for index in scalars], dtype).T)
        parts += [_flat(np.asarray(values[index], dtype), rows) for index in arrays]
    return np.concatenate([np.empty((*rows, 0), dtype), *parts], -1)


@primitive
def _in_autograd(layout: Layout, rows: tuple[int, ...], dtype: Any, *ordered: Any) -> Any:
    """One node for all the parameters, which come in the order of their columns.

    The gradient of Autograd's own `stack` or `concatenate` of n values takes a time of order n^2.
    """
    return _in_numpy(layout, rows, dtype, dict(zip(layout.columns, ordered, strict=True)))


def _split(wanted: Sequence[int], _: Any, args: Any, kwargs: Any) -> Callable[[Any], Any]:
    columns: Any = [None, None, None, *args[0].columns.values()]  # for each argument

    def split(gradient: Any) -> list[Any]:
        by_column, parts = gradient.T, []
        for place in wanted:
            value, part = args[place], columns[place]
            shape = getattr(value, "shape", ())
            if len(shape) < gradient.ndim:
                parts.append(by_column[part.start])
            else:
                parts.append(gradient[..., part].reshape(shape))
            if (dtype := getattr(value, "dtype", gradient.dtype)) != gradient.dtype:
                parts[-1] = parts[-1].astype(dtype if dtype.kind == "f" else float)
        return parts

    return split


def _join_tangents(moving: Sequence[int], tangents: Any, _: Any, args: Any, kwargs: Any) -> Any:
    given = dict(zip(moving, tangents, strict=True))
    places = range(3, len(args))
    return _in_autograd(*args[:3], *[given.get(p, np.zeros(shape_of(args[p]))) for p in places])


defvjp_argnums(_in_autograd, _split)
defjvp_argnums(_in_autograd, _join_tangents)
