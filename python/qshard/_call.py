"""Checks the NumPy arguments of one call, and lays them out for the library."""

import functools

import numpy as np
from numpy.typing import ArrayLike

from . import _arrays, _shapes
from ._arrays import Array
from ._runner import Runner

# A training loop repeats its shapes, and checking them each time would slow a small call.
_layout = functools.lru_cache(maxsize=64)(_shapes.layout)


class Call:
    """The inputs and weights of one call.

    `x` and `w` are the arrays as the user gave them. `inputs` and `weights` are the same values as
    dense rows of the call's `dtype`. Each is None if the user's argument was.
    """

    __slots__ = ("batch", "dtype", "inputs", "layout", "runner", "w", "weights", "x")

    def __init__(self, runner: Runner, x: ArrayLike | None, w: ArrayLike | None) -> None:
        self.runner = runner
        self.x = x = None if x is None else _arrays.numbers("X", x)
        self.w = w = None if w is None else _arrays.numbers("W", w)
        self.layout = layout = _layout(
            runner.sizes, None if x is None else x.shape, None if w is None else w.shape, ("X", "W")
        )
        self.batch = layout.batch
        self.dtype = dtype = _arrays.call_type(
            runner.sizes, None if x is None else x.dtype, None if w is None else w.dtype
        )
        self.inputs = None if x is None else _arrays.dense(x, layout.batch, dtype)
        self.weights = None
        if w is not None:
            weight_axes = w.shape[:-1] if layout.weight_rows == 1 else layout.batch
            self.weights = _arrays.dense(w, weight_axes, dtype)

    def part(self, rows: slice) -> "Call":
        """Returns the call of some of the rows, which have a single leading axis."""
        sizes, count = self.runner.sizes, self.layout.rows
        x = np.empty((count, 0), self.dtype) if self.inputs is None else self.inputs
        w = self.weights
        if w is not None:
            w = w.reshape(self.layout.weight_rows, sizes.n_weights)
            w = w[0] if self.layout.weight_rows == 1 else w[rows]
        return Call(self.runner, x.reshape(count, sizes.n_inputs)[rows], w)

    def new_outputs(self) -> Array:
        sizes = self.runner.sizes
        _shapes.require_outputs(sizes)
        dtype = _arrays.complex_type(self.dtype) if sizes.is_state else self.dtype
        return np.empty((*self.batch, sizes.n_outputs), dtype)
