"""What comes before and after the simulation of a Gram matrix's states."""

import numpy as np
from numpy.typing import ArrayLike

from . import _arrays, _shapes
from ._arrays import Array

# The most overlaps that are held as complex numbers at once.
_BLOCK = 2**20


def stack(
    sizes: _shapes.Sizes, named: dict[str, ArrayLike], W: ArrayLike | None
) -> tuple[Array, Array | None, int, int]:
    """One call's inputs and weights for one table or two, and the rows of the first and last."""
    tables = [_arrays.numbers(name, value) for name, value in named.items()]
    w = None if W is None else _arrays.numbers("W", W)
    batch = _shapes.leading_axes("W", None if w is None else w.shape, sizes.n_weights, "weights")
    others = "W"
    for name, table in zip(named, tables, strict=True):
        if not _shapes.leading_axes(name, table.shape, sizes.n_inputs, "inputs"):
            raise ValueError(f"{name} has shape {table.shape}; it must have an axis of rows")
        batch = _shapes.broadcast(table.shape[:-2], batch, (name, others))
        others = "A with W"
    weights = [w] if w is not None and sizes.n_weights else []
    dtype = _arrays.working_type(*(array.dtype for array in tables + weights))
    x = np.concatenate([_arrays.dense(t, (*batch, t.shape[-2]), dtype) for t in tables], -2)
    return x, None if w is None else w[..., None, :], tables[0].shape[-2], tables[-1].shape[-2]


def fidelities(a: Array, b: Array) -> Array:
    result = np.empty((*a.shape[:-1], b.shape[-2]), a.real.dtype)
    step = max(256, _BLOCK // max(1, b.size // b.shape[-1]))
    for first in range(0, a.shape[-2], step):
        rows = np.s_[..., first : first + step, :]
        overlaps = a[rows].conj() @ b.mT
        np.add(np.square(overlaps.real), np.square(overlaps.imag), out=result[rows])
    return result
